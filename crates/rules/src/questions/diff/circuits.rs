//! Compares two versions on one circuit, in turns that alternate with the comparison of graphs.

use std::sync::OnceLock;
use std::thread::Scope;

use wherefore_checker::{Portfolio, Share, Symbolic, Threaded};
use wherefore_circuit::Run;
use wherefore_flow::Unbuilt;
use wherefore_system::{Answer, Budget, Entry, Failure, Proof, Results, Stop};

use super::Pair;
use super::miter::{DIFFERS, LOST, Miter, TAKEN};
use super::twins::{APART, Twins};
use crate::questions::runs::{Decision, decide};
use crate::questions::{NO_STEP, symbolic};
use crate::tuning::{MERGED_HEAD_START, MERGED_WEIGHT};

pub(super) struct Circuits<'a> {
    pair: &'a Pair<'a>,
    entry: &'a Entry,
    results: &'a Results,
    /// The one engine that is to run.
    only: Option<Symbolic>,
    miter: OnceLock<Result<Option<Miter>, Stop>>,
    /// Why the circuit will prove nothing.
    pub(super) reason: OnceLock<String>,
}

fn is_reached(decision: &Decision) -> bool {
    matches!(decision, Decision::Reached { .. })
}

impl<'a> Circuits<'a> {
    pub(super) fn new(
        pair: &'a Pair<'a>,
        (entry, results): (&'a Entry, &'a Results),
        only: Option<Symbolic>,
    ) -> Self {
        Self { pair, entry, results, only, miter: OnceLock::new(), reason: OnceLock::new() }
    }

    pub(super) fn join<'s>(&'s self, scope: &'s Scope<'s, '_>, portfolio: &mut Portfolio<'s>) {
        let merged = Threaded::new(scope, "circuit", |turn: &Budget| self.merge(turn));
        portfolio.add(merged, Share { weight: MERGED_WEIGHT, delay: 0 });
        if self.only.is_none() {
            let whole = Threaded::new(scope, "whole circuit", |turn: &Budget| self.wander(turn));
            portfolio.add(whole, Share { weight: 1, delay: MERGED_HEAD_START });
        }
    }

    fn give_up(&self, reason: String) {
        self.reason.get_or_init(|| reason);
    }

    fn miter(&self, turn: &Budget) -> Result<Option<&Miter>, Stop> {
        let build = || {
            // The other engine would wait for one whose turn ended here.
            let unbroken = self.pair.budget.part(None);
            let built = Miter::new(self.pair, &unbroken);
            turn.count(unbroken.work());
            match built {
                Err(Unbuilt::Stopped(stop)) => Err(stop),
                built => Ok(built.map_err(|reason| self.give_up(reason.to_string())).ok()),
            }
        };
        self.miter.get_or_init(build).as_ref().map(Option::as_ref).map_err(|&stop| stop)
    }

    /// Random runs need no guesses, and so never start again.
    fn wander(&self, turn: &Budget) -> Result<(), Failure> {
        let Some(miter) = self.miter(turn)? else { return Ok(()) };
        let engines = [(Symbolic::Random, Share::EVEN)];
        match &decide((&miter.circuit, &[DIFFERS]), &engines, &|_| false, turn)?[DIFFERS] {
            Decision::Reached { engine, run, .. } => self.tell_apart(miter, *engine, run),
            _ => Ok(()),
        }
    }

    fn merge(&self, turn: &Budget) -> Result<(), Failure> {
        let Some(miter) = self.miter(turn)? else { return Ok(()) };
        let engines = match self.only {
            Some(engine) => vec![(engine, Share::EVEN)],
            None => symbolic::at_once(self.pair.systems[1]),
        };
        let suffice = |all: &[Decision]| {
            if is_reached(&all[LOST]) {
                self.pair.is_hindered.get_or_init(|| ());
            }
            is_reached(&all[DIFFERS]) || is_reached(&all[APART])
        };
        let mut twins = Twins::new(miter, turn)?;
        loop {
            let merged = twins.merged();
            tracing::debug!(pairs = twins.pairs().len(), nodes = merged.graph.len(), "merged");
            let all = decide((&merged, &[DIFFERS, LOST, TAKEN, APART]), &engines, &suffice, turn)?;
            if let Decision::Reached { run, .. } = &all[LOST] {
                self.give_up(miter.obstacle(self.pair.systems, run, turn)?);
            }
            match (&all[DIFFERS], &all[APART]) {
                (Decision::Reached { engine, run, .. }, _) => {
                    return self.tell_apart(miter, *engine, run);
                }
                // Where runs are short, the next round finds a shorter difference than chance does.
                (_, Decision::Reached { engine, run, is_shortest }) => {
                    if let Some(longer) = twins.learn(run, turn)?.filter(|_| !is_shortest) {
                        return self.tell_apart(miter, *engine, &longer);
                    }
                }
                (Decision::Unreachable(engine, outputs), Decision::Unreachable(_, latches))
                    if matches!(all[LOST], Decision::Unreachable(..)) =>
                {
                    self.agree(&all[TAKEN], *engine, [outputs, latches], twins.pairs().len());
                    return Ok(());
                }
                _ => return Ok(()),
            }
            turn.spend(0)?;
        }
    }

    fn agree(&self, taken: &Decision, engine: Symbolic, proofs: [&Proof; 2], pairs: usize) {
        let (entry, [outputs, latches]) = (self.entry.clone(), proofs);
        let proof = outputs.clone().qualified(&match pairs {
            0 => ", on one circuit of both versions".into(),
            _ => format!(
                ", on one circuit of both versions; its pairs of variables ({pairs}) stay equal by {}",
                latches.method()
            ),
        });
        match taken {
            Decision::Open => {}
            Decision::Unreachable(..) => self.results.put(entry.unknown(NO_STEP)),
            Decision::Reached { .. } => {
                let entry = Entry { engine: Some(engine.name().into()), ..entry };
                self.results.put(self.pair.agreement(entry, Answer::Holds(proof)));
            }
        }
    }

    fn tell_apart(&self, miter: &Miter, engine: Symbolic, run: &Run) -> Result<(), Failure> {
        let (budget, run) = (self.pair.budget, miter.with_zeros(run));
        if run.confirm(&miter.circuit, DIFFERS, budget).is_err() {
            self.give_up("a difference depends on a variable that has no value".into());
            return Ok(budget.check()?);
        }
        let run = run.tidied(&miter.circuit, DIFFERS, budget)?;
        let witnesses = miter.witnesses(self.pair.systems, &run, budget)?;
        let entry = Entry { engine: Some(engine.name().into()), ..self.entry.clone() };
        match self.pair.violation(&self.pair.inquiries(budget)?, &witnesses, entry)? {
            Some(entry) => self.results.put(entry),
            None => self.give_up("the versions put one text together from different pieces".into()),
        }
        Ok(())
    }
}
