//! What one step of an engine may spend, and what it has spent.

use std::cell::Cell;

use wherefore_system::{Budget, Stop};

use crate::tuning::GROWTH_BETWEEN_RESERVATIONS;

pub(crate) struct Effort<'a> {
    pub(crate) budget: &'a Budget,
    /// The work after which one query gives up with `Stop::Turn`. It does not depend on the length
    /// of the turns, so neither does anything that an engine finds.
    pub(crate) patience: u64,
    work: &'a Cell<u64>,
}

impl<'a> Effort<'a> {
    pub(crate) fn new(budget: &'a Budget, patience: u64, work: &'a Cell<u64>) -> Self {
        Self { budget, patience, work }
    }

    pub(crate) fn with_patience(&self, patience: u64) -> Self {
        Self { patience, ..*self }
    }

    pub(crate) fn count(&self, work: u64) {
        self.work.set(self.work.get() + work);
    }
}

/// The size at which a growing structure last asked for memory.
#[derive(Default)]
pub(crate) struct Room(usize);

impl Room {
    /// Polls the budget, and now and then asks for as much again, since tables grow by doubling.
    pub(crate) fn grow_to(&mut self, bytes: usize, budget: &Budget) -> Result<(), Stop> {
        if bytes > self.0 + GROWTH_BETWEEN_RESERVATIONS.max(self.0 / 8) {
            budget.reserve(bytes)?;
            self.0 = bytes;
        }
        budget.check()
    }
}
