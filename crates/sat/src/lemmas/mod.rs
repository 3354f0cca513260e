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
use std::sync::Arc;

use wherefore_circuit::{Circuit, Run, Words};
use wherefore_system::{Budget, Failure, Stop};
use wherefore_walk::Walker;

use crate::check::Ticks;
use crate::tuning::{
    FIRST_SAMPLING, MOST_SAMPLING, SAMPLING_DIVISOR, SAMPLING_PATIENCE, SAMPLING_PER_NODE,
};
use crate::{Ic3, Outcome, Search};
use plan::{Goal, Plan, near_measures};
use sums::Sum;

/// Proves bad conditions unreachable, also those of lassos. It may find runs, which need not be shortest.
pub struct Lemmas<'a> {
    circuit: &'a Circuit,
    words: &'a Words,
    walker: Option<Walker<'a>>,
    /// Each with the bad conditions that it is near.
    sums: Vec<(Sum, Vec<usize>)>,
    stage: Option<Stage>,
    /// The runs that sampling has come across.
    found: Vec<(usize, Run)>,
    work: u64,
    /// The work after which there are more samples, and the sums are guessed again.
    next_sampling: u64,
}

/// The work on one plan.
struct Stage {
    ic3: Ic3,
    goals: Vec<Goal>,
    counters: Vec<(Ticks, String)>,
}

impl<'a> Lemmas<'a> {
    pub fn new(circuit: &'a Circuit, words: &'a Words, budget: &Budget) -> Self {
        let walker = Walker::new(circuit, words, 1, budget);
        Self {
            circuit,
            words,
            walker,
            sums: Vec::new(),
            stage: None,
            found: Vec::new(),
            work: 0,
            next_sampling: 0,
        }
    }

    /// Walks for so much work, and on while new modes turn up.
    fn walk(&mut self, open: &mut Vec<usize>, effort: u64, budget: &Budget) -> Result<(), Stop> {
        let Some(walker) = &mut self.walker else { return Ok(()) };
        let (own, mut latest_news) = (&budget.part(None), 0);
        while !open.is_empty()
            && own.work() < (SAMPLING_PATIENCE * latest_news).clamp(effort, MOST_SAMPLING * effort)
        {
            let coverage = walker.coverage();
            walker.seek(open);
            self.found.extend(walker.walk(own)?);
            open.retain(|bad| self.found.iter().all(|found| found.0 != *bad));
            latest_news = if walker.coverage() > coverage { own.work() } else { latest_news };
        }
        Ok(())
    }

    fn samples(&self) -> Vec<&[u128]> {
        self.walker.iter().flat_map(Walker::samples).collect()
    }

    fn guess_sums(&self, open: &[usize], budget: &Budget) -> Result<Vec<(Sum, Vec<usize>)>, Stop> {
        let (mut counters, samples) = (BTreeMap::<usize, Vec<usize>>::new(), self.samples());
        for &bad in open {
            for measure in near_measures(self.circuit, self.words, bad) {
                measure.terms.iter().for_each(|term| counters.entry(term.0).or_default().push(bad));
            }
        }
        let mut sums = Vec::new();
        for (counter, served) in counters {
            let sum = Sum::guess((self.circuit, self.words), counter, &samples, budget)?;
            sums.extend(sum.map(|sum| (sum, served)));
        }
        Ok(sums)
    }

    /// Gets more samples, and starts again if the sums are now others. It does not end a turn.
    fn sample(&mut self, mut open: Vec<usize>, budget: &Budget) -> Result<(), Failure> {
        let (circuit, words, own) = (self.circuit, self.words, &budget.part(None));
        let first = FIRST_SAMPLING + SAMPLING_PER_NODE * circuit.graph.len() as u64;
        let effort = first.max(self.work / SAMPLING_DIVISOR);
        let mut sums = Vec::new();
        while own.work() < MOST_SAMPLING * effort {
            self.walk(&mut open, effort.max(own.work()), own)?;
            sums = self.guess_sums(&open, own)?;
            let samples = self.samples();
            if open.is_empty() || sums.iter().all(|it| it.0.has_all_modes(words, &samples)) {
                break;
            }
        }
        self.next_sampling = self.work + own.work() * SAMPLING_DIVISOR + 1;
        let samples = self.samples();
        let is_known = |new: &(Sum, _)| self.sums.iter().any(|old| old.0 == new.0);
        if self.stage.is_none() || !sums.iter().all(is_known) {
            tracing::debug!(samples = samples.len(), sums = sums.len(), "a plan");
            let Plan { problem, goals, counters } =
                Plan::new((circuit, words), &open, &sums, &samples, own)?;
            let earlier = |bad: usize| match goals[bad] {
                Goal::Ticks { after, .. } | Goal::Pairs { after, .. } => after,
                _ => None,
            };
            self.stage =
                Some(Stage { ic3: Ic3::in_order(Arc::new(problem), earlier), goals, counters });
            self.sums = sums;
        }
        Ok(())
    }
}

impl Search for Lemmas<'_> {
    fn advance(
        &mut self,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure> {
        loop {
            if self.work >= self.next_sampling {
                let open = Vec::from_iter((0..self.circuit.bad.len()).filter(|&bad| is_open(bad)));
                self.sample(open, budget)?;
            }
            while let Some((bad, run)) = self.found.pop() {
                if is_open(bad) {
                    return Ok(Some((bad, Outcome::Violated(run))));
                }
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
            slice.allow(self.next_sampling - self.work);
            let outcome = stage.ic3.advance(&is_wanted, &slice);
            self.work += slice.work();
            match outcome {
                Err(Failure::Stopped(Stop::Turn)) => budget.spend(0)?,
                Err(failure) => return Err(failure),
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
