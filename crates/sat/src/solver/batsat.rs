//! batsat, a MiniSat in Rust.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, Var, lbool};
use wherefore_system::Budget;

use super::{Backend, Literal};
use crate::effort::Effort;
use crate::tuning::{BATSAT_CALL, BATSAT_CONFLICT, BATSAT_DECISION, BATSAT_PROPAGATION};

#[derive(Default)]
pub(crate) struct Batsat {
    solver: batsat::Solver<Terminator>,
    buffer: Vec<Lit>,
}

#[derive(Default)]
struct Terminator {
    budget: Option<Budget>,
    conflicts_left: u64,
}

impl Callbacks for Terminator {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.conflicts_left = self.conflicts_left.saturating_sub(1);
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0 || self.budget.as_ref().is_some_and(|it| it.check().is_err())
    }
}

fn lit(literal: Literal) -> Lit {
    Lit::new(Var::unsafe_from_idx(literal.unsigned_abs() - 1), literal > 0)
}

impl Batsat {
    fn load(&mut self, literals: &[Literal]) {
        self.buffer.clear();
        for &literal in literals {
            while self.solver.num_vars() < literal.unsigned_abs() {
                self.solver.new_var_default();
            }
            self.buffer.push(lit(literal));
        }
    }

    fn work(&self) -> u64 {
        self.solver.num_propagations() * BATSAT_PROPAGATION
            + self.solver.num_decisions() * BATSAT_DECISION
            + self.solver.num_conflicts() * BATSAT_CONFLICT
    }

    pub(super) fn needed(&self, assumption: Literal) -> bool {
        self.solver.unsat_core_contains_lit(lit(-assumption))
    }
}

impl Backend for Batsat {
    fn add(&mut self, clause: &[Literal]) {
        self.load(clause);
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    fn solve(&mut self, assumptions: &[Literal], effort: &Effort) -> Option<bool> {
        self.load(assumptions);
        // The callback cannot see propagations, so a conflict is taken to undo a tenth of all.
        let conflict =
            BATSAT_CONFLICT + u64::from(self.solver.num_vars()) * BATSAT_PROPAGATION / 10;
        let conflicts_left = effort.patience.div_ceil(conflict);
        *self.solver.cb_mut() = Terminator { budget: Some(effort.budget.clone()), conflicts_left };
        let before = self.work();
        let answer = self.solver.solve_limited(&self.buffer);
        effort.count(BATSAT_CALL + self.work() - before);
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    fn value(&self, variable: Literal) -> bool {
        self.solver.get_model().get(variable as usize - 1) == Some(&lbool::TRUE)
    }
}
