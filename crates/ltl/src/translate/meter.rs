//! Counts the work of a translation, nearly all of which is comparing transitions.

use std::cell::Cell;

use wherefore_system::{Budget, Stop};

use crate::tuning::{COMPARISON_WORK, TRANSITION_WORK, WORK_LOT};

pub(crate) struct Meter<'a> {
    pub(super) budget: &'a Budget,
    /// Whether the end of a turn ends the translation.
    keeps_turns: bool,
    unreported: Cell<u64>,
}

impl<'a> Meter<'a> {
    pub(crate) fn counting(budget: &'a Budget) -> Self {
        Self { budget, keeps_turns: false, unreported: Cell::new(0) }
    }

    pub(crate) fn spending(budget: &'a Budget) -> Self {
        Self { keeps_turns: true, ..Self::counting(budget) }
    }

    pub(super) fn compare_with(&self, others: usize) -> Result<(), Stop> {
        self.unreported.update(|work| work + TRANSITION_WORK + others as u64 * COMPARISON_WORK);
        if self.unreported.get() >= WORK_LOT {
            let work = self.unreported.take();
            if self.keeps_turns {
                return self.budget.spend(work);
            }
            self.budget.count(work);
        }
        self.budget.check()
    }
}
