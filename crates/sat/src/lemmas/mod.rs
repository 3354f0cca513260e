//! IC3 with lemmas on whole words, and proofs of liveness.
//!
//! Lemmas on bits must count through a timer value by value. Here `plan` gives the circuit
//! predicates: where a counter lies between the constants that it is compared with, which of two
//! timers runs out first, and that a counter equals one of the `sums` that random runs suggest.
//! IC3 speaks of counters through those alone, and of no word that it has not needed. It proves the
//! sums first, and rules out a lasso by a bound on its ticks. All goals share their lemmas.

mod plan;
mod sums;

use std::sync::Arc;

use wherefore_circuit::{Circuit, Run, Words};
use wherefore_system::{Budget, Failure, Stop};
use wherefore_walk::Walker;

use crate::check::Ticks;
use crate::tuning::{FIRST_SAMPLING, SAMPLING_DIVISOR, SAMPLING_GROWTH, SAMPLING_PER_NODE};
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
        let walker = Walker::new(circuit, words, budget);
        Self { circuit, words, walker, sums: Vec::new(), stage: None, work: 0, next_sampling: 0 }
    }

    /// Starts again if the sums are now others. It does not end a turn.
    fn sample(&mut self, open: &[usize], budget: &Budget) -> Result<(), Failure> {
        let (circuit, words, own) = (self.circuit, self.words, &budget.part(None));
        let first = FIRST_SAMPLING + SAMPLING_PER_NODE * circuit.graph.len() as u64;
        let effort = first.max(self.work / SAMPLING_DIVISOR);
        self.next_sampling = effort * SAMPLING_DIVISOR * SAMPLING_GROWTH;
        if let Some(walker) = &mut self.walker {
            walker.sample_near(open);
            while own.work() < effort {
                walker.walk(own)?;
            }
        }
        let samples = Vec::from_iter(self.walker.iter().flat_map(Walker::samples));
        let mut counters = std::collections::BTreeMap::<usize, Vec<usize>>::new();
        for &bad in open {
            for measure in near_measures(circuit, words, bad) {
                measure.terms.iter().for_each(|term| counters.entry(term.0).or_default().push(bad));
            }
        }
        let mut sums = Vec::new();
        for (counter, served) in counters {
            sums.extend(
                Sum::guess((circuit, words), counter, &samples, own)?.map(|sum| (sum, served)),
            );
        }
        let is_known = |new: &(Sum, _)| self.sums.iter().any(|old| old.0 == new.0);
        if self.stage.is_none() || !sums.iter().all(is_known) {
            tracing::debug!(samples = samples.len(), ?sums, "a plan");
            self.stage = None;
            let Plan { problem, goals, counters } =
                Plan::new((circuit, words), open, &sums, &samples, own)?;
            let earlier = |bad: usize| match goals[bad] {
                Goal::Ticks { after, .. } => after,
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
                self.sample(&open, budget)?;
            }
            let (circuit, stage) = (self.circuit, self.stage.as_mut().expect("just planned"));
            let is_wanted = |bad: usize| match &stage.goals[bad] {
                Goal::Own => is_open(bad) && circuit.lassos.iter().all(|lasso| lasso.bad != bad),
                Goal::Sum(served) => served.iter().any(|&bad| is_open(bad)),
                Goal::Ticks { lasso, .. } => is_open(*lasso),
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
