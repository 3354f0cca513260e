//! Puts a formula to Z3 in the theory that suits it.

use std::time::Duration;

use wherefore_smt::{Answer, Solver, Term, Terms, Theory};

use crate::schedule::{GiveUp, Worker};

pub(crate) struct Oracle<'a> {
    pub(crate) worker: &'a Worker<'a>,
    integers: Solver,
    bit_vectors: Solver,
    /// How long each theory may take for one question.
    pub(crate) patience: Duration,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(worker: &'a Worker<'a>, patience: Duration) -> Self {
        let [integers, bit_vectors] = [Theory::Integers, Theory::BitVectors].map(Solver::new);
        Self { worker, integers, bit_vectors, patience }
    }

    /// A model is always one of the formula, bit operations included.
    pub(crate) fn solve(&mut self, terms: &mut Terms, formula: Term) -> Result<Answer, GiveUp> {
        match self.solve_in(Theory::Integers, terms, formula)? {
            Answer::Unknown if needs_bits(terms, formula) => {
                self.solve_in(Theory::BitVectors, terms, formula)
            }
            answer => Ok(answer),
        }
    }

    pub(crate) fn solve_in(
        &mut self,
        theory: Theory,
        terms: &mut Terms,
        formula: Term,
    ) -> Result<Answer, GiveUp> {
        self.worker.poll_with(terms)?;
        let solver =
            if theory == Theory::Integers { &mut self.integers } else { &mut self.bit_vectors };
        solver.patience = Some(self.patience);
        let mut answer = solver.solve(terms, formula, &self.worker.board.budget)?;
        if let Answer::Satisfiable(model) = &mut answer
            && !model.holds(terms, formula)
        {
            answer = Answer::Unknown;
        }
        Ok(answer)
    }

    /// The positions of some of the `parts` that contradict the `background`, if Z3 finds any.
    pub(crate) fn contradiction(
        &mut self,
        terms: &mut Terms,
        background: Term,
        parts: &[Term],
    ) -> Result<Option<Vec<usize>>, GiveUp> {
        self.worker.poll_with(terms)?;
        self.integers.patience = Some(self.patience);
        Ok(self.integers.contradiction(terms, background, parts, &self.worker.board.budget)?)
    }
}

/// Whether integer arithmetic may be too weak for it.
fn needs_bits(terms: &Terms, formula: Term) -> bool {
    let is_hard = |term| {
        terms.is_bitwise(term)
            || terms.is_nonlinear(term)
            || matches!(terms.node(term), wherefore_smt::Node::Modulo(..))
    };
    terms.subterms([formula]).into_iter().any(is_hard)
}
