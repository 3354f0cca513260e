//! CaDiCaL under a budget, with its work counted and its size estimated.

use wherefore_system::{Budget, Stop};

use crate::effort::Effort;
use crate::tuning::{
    BYTES_PER_LITERAL, BYTES_PER_VARIABLE, CADICAL_CALL, CADICAL_CONFLICT, CADICAL_LEARNT_LITERAL,
    CADICAL_POLL, CADICAL_START, CADICAL_SWEEP, WORK_PER_LITERAL, WORK_PER_VARIABLE,
};

/// A variable from 1 upwards, or its negative, as in DIMACS.
pub(crate) type Literal = i32;

pub(crate) const TRUE: Literal = 1;
pub(crate) const FALSE: Literal = -1;

pub(crate) struct Solver {
    cadical: cadical::Solver<Terminator>,
    variables: Literal,
    literals: usize,
    /// What switched on the clause of the last query that had its own.
    spent: Option<Literal>,
    /// The work of adding, which the next query counts.
    uncounted: u64,
}

struct Terminator {
    budget: Budget,
    work: u64,
    patience: u64,
    /// The square root of the number of variables.
    scale: u64,
}

impl cadical::Callbacks for Terminator {
    fn terminate(&mut self) -> bool {
        self.work += CADICAL_POLL;
        self.work > self.patience || self.budget.check().is_err()
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, clause: &[i32]) {
        self.work += self.scale * (CADICAL_CONFLICT + clause.len() as u64 * CADICAL_LEARNT_LITERAL);
    }
}

impl Solver {
    pub(crate) fn new() -> Self {
        let mut cadical = cadical::Solver::new();
        cadical.add_clause([TRUE]);
        Self { cadical, variables: TRUE, literals: 1, spent: None, uncounted: CADICAL_START }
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
        self.cadical.add_clause(clause.iter().copied());
    }

    /// Whether there is a model. `Stop::Turn` if the patience is used up.
    pub(crate) fn solve(&mut self, assumptions: &[Literal], effort: &Effort) -> Result<bool, Stop> {
        effort.budget.check()?;
        // Variables that it has eliminated or fixed cost nothing.
        let variables = u64::from(self.cadical.num_variables().unsigned_abs()) + 1;
        self.cadical.set_callbacks(Some(Terminator {
            budget: effort.budget.clone(),
            work: 0,
            // It may take a decision for each variable just to reach a model.
            patience: effort.patience.saturating_add(variables * CADICAL_POLL),
            scale: variables.isqrt(),
        }));
        let answer = self.cadical.solve_with(assumptions.iter().copied());
        let search = self.cadical.get_callbacks().map_or(0, |terminator| terminator.work);
        let adding = std::mem::take(&mut self.uncounted);
        effort.count(adding + CADICAL_CALL + variables * CADICAL_SWEEP + search);
        answer.ok_or_else(|| effort.budget.check().err().unwrap_or(Stop::Turn))
    }

    /// As [`Self::solve`], with a clause that holds for this query alone.
    pub(crate) fn solve_with_clause(
        &mut self,
        assumptions: &[Literal],
        mut clause: Vec<Literal>,
        effort: &Effort,
    ) -> Result<bool, Stop> {
        let active = self.variable();
        if let Some(spent) = self.spent.replace(active) {
            self.add(&[-spent]);
        }
        clause.push(-active);
        self.add(&clause);
        self.solve(&[assumptions, &[active]].concat(), effort)
    }

    /// In the model that was just found, until a clause is added. A variable of no clause is false.
    pub(crate) fn value(&self, literal: Literal) -> bool {
        (self.cadical.value(literal.abs()) == Some(true)) == (literal > 0)
    }

    /// Whether the refutation that was just found needs this assumption.
    pub(crate) fn needed(&self, assumption: Literal) -> bool {
        self.cadical.failed(assumption)
    }

    /// An estimate, without learnt clauses.
    pub(crate) fn bytes(&self) -> usize {
        self.variables as usize * BYTES_PER_VARIABLE + self.literals * BYTES_PER_LITERAL
    }
}
