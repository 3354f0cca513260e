//! IC3 with lemmas on whole words, and proofs of liveness.
//!
//! Lemmas on bits must count through a timer value by value. Here `plan` gives the circuit
//! predicates: where a counter lies between the constants that it is compared with, and the
//! `relations` between timers and the `sums` that random runs suggest.
//! IC3 speaks of counters through those alone, and of no word that it has not needed. It proves the
//! sums first, and rules out a lasso by a bound on its ticks. All goals share their lemmas.

mod plan;
mod relations;
mod sums;
mod vocabulary;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wherefore_circuit::{Circuit, Run, Words};
use wherefore_system::{Budget, Failure, Stop};
use wherefore_walk::Walker;

use crate::check::Ticks;
use crate::tuning::{
    FIRST_SAMPLING, MAX_PLANNED, MOST_SAMPLING, REPLANNING_FACTOR, SAMPLING_PATIENCE,
    SAMPLING_PER_NODE,
};
use crate::{Ic3, Outcome, Search};
use plan::{Goal, Plan, near_measures};
use sums::Sum;

/// Proves bad conditions unreachable, also those of lassos. It may find runs, which need not be shortest.
pub struct Lemmas<'a, 'w> {
    circuit: &'a Circuit,
    words: &'a Words,
    /// It may go on by itself between the turns.
    walker: Option<&'a Mutex<Walker<'w>>>,
    /// Each with the bad conditions that it is near.
    sums: Vec<(Sum, Vec<usize>)>,
    /// The bad conditions that have predicates and goals of their own.
    planned: Vec<usize>,
    stage: Option<Stage>,
    /// The runs that sampling has come across.
    found: Vec<(usize, Run)>,
    work: u64,
    /// The work after which the sums are guessed again.
    next_plan: u64,
    /// The work that the walker must have done by then.
    wanted_sampling: u64,
}

/// The work on one plan.
struct Stage {
    ic3: Ic3,
    goals: Vec<Goal>,
    counters: Vec<(Ticks, String)>,
}

impl<'a, 'w> Lemmas<'a, 'w> {
    pub fn new(
        circuit: &'a Circuit,
        words: &'a Words,
        walker: Option<&'a Mutex<Walker<'w>>>,
    ) -> Self {
        Self {
            circuit,
            words,
            walker,
            sums: Vec::new(),
            planned: Vec::new(),
            stage: None,
            found: Vec::new(),
            work: 0,
            next_plan: 0,
            wanted_sampling: 0,
        }
    }

    fn walker(&self) -> Option<MutexGuard<'a, Walker<'w>>> {
        self.walker.map(|walker| walker.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn guess_sums(
        &self,
        open: &[usize],
        samples: &[&[u128]],
        budget: &Budget,
    ) -> Result<Vec<(Sum, Vec<usize>)>, Stop> {
        let mut counters = BTreeMap::<usize, Vec<usize>>::new();
        for &bad in open {
            for measure in near_measures(self.circuit, self.words, bad) {
                measure.terms.iter().for_each(|term| counters.entry(term.0).or_default().push(bad));
            }
        }
        let mut sums = Vec::new();
        for (counter, served) in counters {
            let sum = Sum::guess((self.circuit, self.words), counter, samples, budget)?;
            sums.extend(sum.map(|sum| (sum, served)));
        }
        Ok(sums)
    }

    /// Walks until the samples are likely to have every mode, or for one more piece of work.
    fn has_sampled(&mut self, open: &[usize], budget: &Budget) -> Result<bool, Stop> {
        let Some(mut walker) = self.walker() else { return Ok(true) };
        let first = FIRST_SAMPLING + SAMPLING_PER_NODE * self.circuit.graph.len() as u64;
        let wanted = (SAMPLING_PATIENCE * walker.latest_news()).clamp(first, MOST_SAMPLING * first);
        if walker.total_work() >= wanted.max(self.wanted_sampling) {
            return Ok(true);
        }
        walker.seek(open);
        self.found.extend(walker.walk(budget)?);
        Ok(false)
    }

    /// Guesses the sums anew, and starts again if they are now others. It does not end a turn.
    fn plan(&mut self, open: &[usize], budget: &Budget) -> Result<(), Failure> {
        let (circuit, words, own) = (self.circuit, self.words, &budget.part(None));
        let (walker, open) = (self.walker(), &open[..open.len().min(MAX_PLANNED)]);
        let samples = Vec::from_iter(walker.iter().flat_map(|walker| walker.samples()));
        let sums = self.guess_sums(open, &samples, own)?;
        let sampled = walker.as_ref().map_or(0, |walker| walker.total_work());
        // A sum that may lack terms is worth more samples soon.
        let is_whole = sums.iter().all(|it| it.0.has_all_modes(words, &samples));
        self.wanted_sampling = if is_whole { 0 } else { sampled + sampled / 2 };
        self.next_plan = self.work
            + if is_whole { REPLANNING_FACTOR * sampled.max(self.work) } else { sampled / 2 }
            + 1;
        let is_known = |new: &(Sum, _)| self.sums.iter().any(|old| old.0 == new.0);
        if !self.planned.iter().any(|bad| open.contains(bad)) || !sums.iter().all(is_known) {
            tracing::debug!(samples = samples.len(), sums = sums.len(), "a plan");
            let Plan { problem, goals, counters } =
                Plan::new((circuit, words), open, &sums, &samples, own)?;
            let earlier = |bad: usize| match goals[bad] {
                Goal::Ticks { after, .. } | Goal::Pairs { after, .. } => after,
                _ => None,
            };
            self.stage =
                Some(Stage { ic3: Ic3::in_order(Arc::new(problem), earlier), goals, counters });
            (self.sums, self.planned) = (sums, open.into());
        }
        Ok(())
    }
}

impl Search for Lemmas<'_, '_> {
    fn advance(
        &mut self,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure> {
        loop {
            if self.work >= self.next_plan {
                let open = Vec::from_iter((0..self.circuit.bad.len()).filter(|&bad| is_open(bad)));
                if open.is_empty() {
                    return Ok(None);
                } else if self.found.is_empty() && self.has_sampled(&open, budget)? {
                    self.plan(&open, budget)?;
                }
            }
            while let Some((bad, run)) = self.found.pop() {
                if is_open(bad) {
                    return Ok(Some((bad, Outcome::Violated(run))));
                }
            }
            if self.work >= self.next_plan {
                budget.spend(0)?;
                continue;
            }
            let (circuit, stage) = (self.circuit, self.stage.as_mut().expect("just planned"));
            let is_wanted = |bad: usize| match &stage.goals[bad] {
                Goal::Own => is_open(bad) && circuit.lassos.iter().all(|lasso| lasso.bad != bad),
                Goal::Sum(served) => served.iter().any(|&bad| is_open(bad)),
                Goal::Ticks { lasso, .. } => is_open(*lasso),
                Goal::Pairs { served, .. } => is_open(*served),
                Goal::Definition => false,
            };
            let slice = budget.part(None);
            slice.allow(self.next_plan - self.work);
            let outcome = stage.ic3.advance(&is_wanted, &slice);
            self.work += slice.work();
            match outcome {
                Err(Failure::Stopped(Stop::Turn)) => budget.spend(0)?,
                Err(failure) => return Err(failure),
                Ok(None)
                    if self.planned.len() == MAX_PLANNED
                        && !self.planned.iter().any(|&it| is_open(it)) =>
                {
                    self.next_plan = 0;
                }
                Ok(None) => return Ok(None),
                Ok(Some((bad, outcome))) => match (&stage.goals[bad], outcome) {
                    (Goal::Own, Outcome::Violated(run)) => {
                        let initial = run.initial[..circuit.latches.len()].into();
                        return Ok(Some((bad, Outcome::Violated(Run { initial, ..run }))));
                    }
                    (Goal::Own, proof) => return Ok(Some((bad, proof))),
                    (&Goal::Ticks { lasso, counter, .. }, Outcome::Holds(proof)) => {
                        let (ticks, rank) = &stage.counters[counter];
                        let proof = ticks.conclude(&proof, rank).expect("a bound of this counter");
                        return Ok(Some((lasso, Outcome::Holds(proof))));
                    }
                    (_, outcome) => {
                        tracing::debug!(
                            bad,
                            holds = matches!(outcome, Outcome::Holds(_)),
                            "a helper"
                        );
                    }
                },
            }
        }
    }

    fn progress(&self, bad: usize) -> String {
        let Some(stage) = &self.stage else { return String::new() };
        let serves = |goal: &Goal| matches!(goal, Goal::Ticks { lasso, .. } if *lasso == bad);
        stage.ic3.progress(stage.goals.iter().position(serves).unwrap_or(bad))
    }
}
