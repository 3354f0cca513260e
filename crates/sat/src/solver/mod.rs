//! The two SAT solvers behind one interface.
//!
//! CaDiCaL simplifies its formula, which pays on the few large queries of an unrolling. IC3 asks
//! very many small ones, which the plain search of batsat answers several times sooner.

mod batsat;
mod cadical;

use wherefore_system::Stop;

use crate::effort::Effort;
use crate::tuning::{BYTES_PER_LITERAL, BYTES_PER_VARIABLE, WORK_PER_LITERAL, WORK_PER_VARIABLE};

pub(crate) use self::batsat::Batsat;
pub(crate) use self::cadical::Cadical;

/// A variable from 1 upwards, or its negative, as in DIMACS.
pub(crate) type Literal = i32;

pub(crate) const TRUE: Literal = 1;
pub(crate) const FALSE: Literal = -1;

pub(crate) trait Backend: Default {
    fn add(&mut self, clause: &[Literal]);

    /// Counts its work. None if the budget has ended or the patience is used up.
    fn solve(&mut self, assumptions: &[Literal], effort: &Effort) -> Option<bool>;

    /// In the model that was just found. A variable of no clause is false.
    fn value(&self, variable: Literal) -> bool;
}

pub(crate) struct Solver<B> {
    backend: B,
    variables: Literal,
    literals: usize,
    /// The work of adding, which the next query counts.
    uncounted: u64,
}

impl<B: Backend> Solver<B> {
    pub(crate) fn new() -> Self {
        let mut backend = B::default();
        backend.add(&[TRUE]);
        Self { backend, variables: TRUE, literals: 1, uncounted: 0 }
    }

    pub(crate) fn variable(&mut self) -> Literal {
        self.variables = self.variables.checked_add(1).expect("fewer than 2^31 variables");
        self.uncounted += WORK_PER_VARIABLE;
        self.variables
    }

    pub(crate) fn add(&mut self, clause: &[Literal]) {
        debug_assert!(clause.iter().all(|literal| (1..=self.variables).contains(&literal.abs())));
        self.literals += clause.len();
        self.uncounted += clause.len() as u64 * WORK_PER_LITERAL;
        self.backend.add(clause);
    }

    /// Whether there is a model. `Stop::Turn` if the patience is used up.
    pub(crate) fn solve(&mut self, assumptions: &[Literal], effort: &Effort) -> Result<bool, Stop> {
        effort.budget.check()?;
        effort.count(std::mem::take(&mut self.uncounted));
        let answer = self.backend.solve(assumptions, effort);
        answer.ok_or_else(|| effort.budget.check().err().unwrap_or(Stop::Turn))
    }

    /// In the model that was just found. Adding a clause may end it.
    pub(crate) fn value(&self, literal: Literal) -> bool {
        self.backend.value(literal.abs()) == (literal > 0)
    }

    /// An estimate, without learnt clauses.
    pub(crate) fn bytes(&self) -> usize {
        self.variables as usize * BYTES_PER_VARIABLE + self.literals * BYTES_PER_LITERAL
    }
}

impl Solver<Batsat> {
    /// Whether the refutation that was just found needs this assumption.
    pub(crate) fn needed(&self, assumption: Literal) -> bool {
        self.backend.needed(assumption)
    }
}
