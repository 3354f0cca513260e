//! Steppers that threads borrow, since making one costs a copy of all cells.

use std::sync::{Mutex, PoisonError};

use wherefore_system::Budget;

use super::{RangeStepper, Recording, Stepper};
use crate::RuleSystem;

pub(crate) struct Steppers<'a> {
    pub(crate) system: &'a RuleSystem,
    pub(crate) recording: Recording,
    pub(crate) budget: &'a Budget,
    concrete: Mutex<Vec<Stepper<'a>>>,
    ranges: Mutex<Vec<RangeStepper<'a>>>,
}

impl<'a> Steppers<'a> {
    pub(crate) fn new(system: &'a RuleSystem, recording: Recording, budget: &'a Budget) -> Self {
        Self { system, recording, budget, concrete: Mutex::default(), ranges: Mutex::default() }
    }

    /// Steppers like these, for states that no run need reach.
    pub(crate) fn speculative(&self) -> Self {
        Self::new(self.system, Recording { is_speculative: true, ..self.recording }, self.budget)
    }

    /// The stepper is in no particular state.
    pub(crate) fn concrete<R>(&self, work: impl FnOnce(&mut Stepper<'a>) -> R) -> R {
        borrow(&self.concrete, || Stepper::new(self.system, self.recording, self.budget), work)
    }

    pub(crate) fn ranges<R>(&self, work: impl FnOnce(&mut RangeStepper<'a>) -> R) -> R {
        borrow(&self.ranges, || RangeStepper::new(self.system, self.recording, self.budget), work)
    }
}

fn borrow<T, R>(
    idle: &Mutex<Vec<T>>,
    make: impl FnOnce() -> T,
    work: impl FnOnce(&mut T) -> R,
) -> R {
    let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let spare = lock().pop();
    let mut item = spare.unwrap_or_else(make);
    let result = work(&mut item);
    lock().push(item);
    result
}
