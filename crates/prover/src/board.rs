//! What the engines share: the task, its flow, the outcomes so far and the lemmas.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use wherefore_flow::{Flow, Goal, Subject};
use wherefore_program::interpret::{Halt, Overflow};
use wherefore_system::Budget;

use crate::tuning::MILLISECOND;
use crate::worker::{GiveUp, Worker};
use crate::{Argument, Doubt, Engine, Outcome, Run, Task};

pub(crate) type Listener<'a> = &'a (dyn Fn(usize, &Outcome) + Sync);

pub(crate) struct Board<'a> {
    pub(crate) task: Task<'a>,
    /// Cancelled when nothing is left to do.
    pub(crate) budget: Budget,
    /// The engines that have not ended.
    pub(crate) active: AtomicUsize,
    /// How many of them may compute at a time.
    lanes: usize,
    listener: Listener<'a>,
    flow: OnceLock<Result<Flow, GiveUp>>,
    has_builder: AtomicBool,
    outcomes: Mutex<Vec<Option<Outcome>>>,
    /// A construct that is not modelled and that some run reaches. Then no proof can exist.
    obstacle: OnceLock<Doubt>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Board<'a> {
    pub(crate) fn new(
        task: Task<'a>,
        budget: &Budget,
        listener: Listener<'a>,
        (engines, lanes): (usize, usize),
    ) -> Self {
        let outcomes = Mutex::new(vec![None; task.properties.len()]);
        let (flow, has_builder, obstacle) = Default::default();
        let (budget, active) = (budget.part(None), engines.into());
        Self { task, budget, active, lanes, listener, flow, has_builder, outcomes, obstacle }
    }

    /// The first engine that asks builds it. The others pass their turns meanwhile.
    pub(crate) fn flow(&self, worker: &Worker<'_>) -> Result<&Flow, GiveUp> {
        let build = || {
            worker.progress(format_args!("preparing the program"));
            let Task { program, entry, .. } = self.task;
            let property_of = &|halt: &Halt| self.task.violated_by(halt);
            Ok(Flow::of(
                Subject { program, entry, overflow: Overflow::Fault, property_of },
                worker.budget,
            )?)
        };
        let flow = match self.has_builder.swap(true, Ordering::Relaxed) {
            false => self.flow.get_or_init(build),
            true => {
                while self.flow.get().is_none() {
                    // With a lane of its own, an engine would use up its share at once.
                    if self.lanes > 1 {
                        std::thread::sleep(std::time::Duration::from_millis(1));
                    }
                    worker.budget.spend(MILLISECOND)?;
                }
                self.flow.wait()
            }
        };
        flow.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn open_properties(&self) -> Vec<usize> {
        let outcomes = lock(&self.outcomes);
        (0..outcomes.len()).filter(|&at| outcomes[at].is_none()).collect()
    }

    pub(crate) fn is_open(&self, goal: Goal) -> bool {
        match goal {
            Goal::Property(at) => lock(&self.outcomes)[at].is_none(),
            Goal::Obstacle(_) => self.obstacle.get().is_none(),
        }
    }

    pub(crate) fn obstacle(&self) -> Option<&Doubt> {
        self.obstacle.get()
    }

    /// Ends an engine that can only prove, once that is pointless.
    pub(crate) fn check_provable(&self) -> Result<(), GiveUp> {
        self.obstacle.get().map_or(Ok(()), |doubt| Err(GiveUp::Because(doubt.clone())))
    }

    /// Takes note of how a run has ended, and says whether that was news.
    pub(crate) fn submit(&self, engine: Engine, run: Run) -> Result<bool, GiveUp> {
        if let Halt::Unsupported(construct) = &run.halt {
            return Ok(self.obstacle.set(Doubt::unmodelled(construct, run.end)).is_ok());
        }
        match self.task.violated_by(&run.halt) {
            Some(property) => self.record(property, Outcome::Violated(engine, Arc::new(run))),
            None => Ok(false),
        }
    }

    pub(crate) fn holds(&self, argument: &Argument) -> Result<(), GiveUp> {
        let mut properties = argument.properties().iter();
        properties.try_for_each(|&at| self.record(at, Outcome::Holds(argument.clone())).map(drop))
    }

    fn record(&self, property: usize, outcome: Outcome) -> Result<bool, GiveUp> {
        let mut outcomes = lock(&self.outcomes);
        match (&outcomes[property], &outcome) {
            (Some(Outcome::Holds(proof)), Outcome::Violated(engine, _))
            | (Some(Outcome::Violated(engine, _)), Outcome::Holds(proof)) => {
                let prover = proof.engine;
                Err(GiveUp::Defect(format!(
                    "engine `{prover}` proved what engine `{engine}` refuted"
                )))
            }
            (Some(_), _) => Ok(false),
            (None, _) => {
                (self.listener)(property, &outcome);
                outcomes[property] = Some(outcome);
                if outcomes.iter().all(Option::is_some) {
                    self.budget.cancel();
                }
                Ok(true)
            }
        }
    }

    pub(crate) fn into_outcomes(self, doubt: &Doubt) -> Vec<Outcome> {
        let outcomes = self.outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
        outcomes
            .into_iter()
            .map(|it| it.unwrap_or_else(|| Outcome::Unknown(doubt.clone())))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::{Script, confirm};

    #[test]
    fn a_proof_of_what_was_refuted_is_a_defect() {
        Worker::on("int main() { assert(0); }", |worker| {
            let argument = Argument::by_execution(worker, 1, false).unwrap();
            assert!(confirm(worker, Script::default()).unwrap());
            let verdict = worker.board.holds(&argument);
            assert!(matches!(verdict, Err(GiveUp::Defect(_))));
        });
    }
}
