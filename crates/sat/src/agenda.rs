//! The loop of every engine: small steps on one bad condition after another, in rounds.

use std::cell::Cell;
use std::collections::VecDeque;

use wherefore_system::{Budget, Failure, Stop};

use crate::effort::Effort;
use crate::tuning::{
    EASY_SHARE_DIVISOR, FIRST_PATIENCE, HEADROOM, MINOR_PASSES, WORK_BETWEEN_RESERVATIONS,
    WORK_PER_STEP,
};
use crate::{Outcome, Problem};

pub(crate) enum Step {
    Continues,
    Decided(Outcome),
    /// The engine can do no more for this condition.
    Exhausted,
}

pub(crate) trait Stepper {
    /// Patience doubles up to this each time that a query gives up.
    const MOST_PATIENCE: u64;

    /// After a stop, the same step can be tried again.
    fn step(&mut self, bad: usize, effort: &Effort) -> Result<Step, Failure>;

    /// There will be no more steps on this condition.
    fn close(&mut self, bad: usize);

    /// How long to stay with a condition that has had this much work. It gets one step at least.
    fn stay(&self, _bad: usize, _work: u64) -> u64 {
        0
    }
}

struct Task {
    bad: usize,
    work: u64,
    patience: u64,
    /// The condition that must be closed before it starts.
    after: Option<usize>,
    is_minor: bool,
    /// How often it has been passed over since its last stay.
    passes: u32,
}

pub(crate) struct Agenda {
    /// The first is being worked on.
    tasks: VecDeque<Task>,
    /// The work of the first task since it became so.
    stayed: u64,
    /// The latest condition whose query gave up, and how long the others stay until it is back.
    hard: Option<(usize, u64)>,
    work_since_reservation: u64,
}

impl Agenda {
    pub(crate) fn new(problem: &Problem) -> Self {
        Self::in_order(problem, |_| None)
    }

    /// `after` names the earlier condition, if any, that each must wait for.
    pub(crate) fn in_order(problem: &Problem, after: impl Fn(usize) -> Option<usize>) -> Self {
        let task = |bad| Task {
            bad,
            work: 0,
            patience: FIRST_PATIENCE,
            after: after(bad),
            is_minor: problem.circuit().bad[bad].is_minor,
            passes: 0,
        };
        let tasks = (0..problem.bits.bad.len()).map(task).collect();
        Self { tasks, stayed: 0, hard: None, work_since_reservation: 0 }
    }

    pub(crate) fn advance<S: Stepper>(
        &mut self,
        stepper: &mut S,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure> {
        while let Some(&Task { bad, after, .. }) = self.tasks.front() {
            self.hard.take_if(|(hard, _)| *hard == bad);
            if !is_open(bad) {
                self.close(stepper);
                continue;
            } else if after.is_some_and(|after| self.tasks.iter().any(|it| it.bad == after)) {
                self.rotate();
                continue;
            }
            let task = &mut self.tasks[0];
            if task.is_minor && self.stayed == 0 {
                task.passes = (task.passes + 1) % (MINOR_PASSES + 1);
                if task.passes > 0 {
                    self.rotate();
                    continue;
                }
            }
            if self.work_since_reservation >= WORK_BETWEEN_RESERVATIONS {
                budget.reserve(HEADROOM)?;
                self.work_since_reservation = 0;
            }
            let work = Cell::new(WORK_PER_STEP);
            let step = stepper.step(bad, &Effort::new(budget, task.patience, &work));
            let work = work.get();
            budget.count(work);
            task.work += work;
            self.stayed += work;
            self.work_since_reservation += work;
            match step {
                Ok(Step::Decided(outcome)) => {
                    self.close(stepper);
                    return Ok(Some((bad, outcome)));
                }
                Ok(Step::Exhausted) => self.close(stepper),
                Ok(Step::Continues) => {
                    let beside_hard = self.hard.map_or(0, |(_, stay)| stay);
                    if self.stayed >= stepper.stay(bad, task.work).max(beside_hard) {
                        self.rotate();
                    }
                }
                Err(Failure::Stopped(Stop::Turn)) => {
                    task.patience = task.patience.saturating_mul(2).min(S::MOST_PATIENCE);
                    self.hard = Some((bad, work / EASY_SHARE_DIVISOR));
                    self.rotate();
                }
                Err(failure) => return Err(failure),
            }
            budget.spend(0)?;
        }
        Ok(None)
    }

    fn rotate(&mut self) {
        self.tasks.rotate_left(1);
        self.stayed = 0;
    }

    fn close(&mut self, stepper: &mut impl Stepper) {
        if let Some(task) = self.tasks.pop_front() {
            if task.work > 0 {
                tracing::debug!(bad = task.bad, work = task.work, "closed");
            }
            stepper.close(task.bad);
        }
        self.stayed = 0;
    }
}
