//! CaDiCaL.

use wherefore_system::Budget;

use super::{Backend, Literal};
use crate::effort::Effort;
use crate::tuning::{CADICAL_CALL, CADICAL_CONFLICT, CADICAL_POLL, CADICAL_SWEEP};

#[derive(Default)]
pub(crate) struct Cadical(cadical::Solver<Terminator>);

struct Terminator {
    budget: Budget,
    work: u64,
    patience: u64,
    work_per_conflict: u64,
}

impl cadical::Callbacks for Terminator {
    fn terminate(&mut self) -> bool {
        self.work += CADICAL_POLL;
        self.work > self.patience || self.budget.check().is_err()
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, _: &[i32]) {
        self.work += self.work_per_conflict;
    }
}

impl Backend for Cadical {
    fn add(&mut self, clause: &[Literal]) {
        self.0.add_clause(clause.iter().copied());
    }

    fn solve(&mut self, assumptions: &[Literal], effort: &Effort) -> Option<bool> {
        let variables = u64::from(self.0.max_variable().unsigned_abs());
        self.0.set_callbacks(Some(Terminator {
            budget: effort.budget.clone(),
            work: 0,
            // It takes a decision for each variable just to reach a model.
            patience: effort.patience.saturating_add(variables * CADICAL_POLL),
            work_per_conflict: variables.isqrt() * CADICAL_CONFLICT,
        }));
        let answer = self.0.solve_with(assumptions.iter().copied());
        let search = self.0.get_callbacks().map_or(0, |terminator| terminator.work);
        effort.count(CADICAL_CALL + variables * CADICAL_SWEEP + search);
        answer
    }

    fn value(&self, variable: Literal) -> bool {
        self.0.value(variable) == Some(true)
    }
}
