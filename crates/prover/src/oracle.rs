//! Puts a formula to Z3 in the theory that suits it.

use wherefore_smt::{Answer, Node, Solver, Term, Terms, Theory};

use crate::worker::{GiveUp, Worker};

pub(crate) struct Oracle<'a> {
    pub(crate) worker: &'a Worker<'a>,
    /// In the order of [`Theory`].
    solvers: [Solver; 3],
    /// The work that each theory may take for one question.
    pub(crate) patience: u64,
    /// Whether a model with wrong products will do.
    pub(crate) is_hasty: bool,
    /// Whether questions build on each other, so that Z3 should keep what it learns.
    pub(crate) is_incremental: bool,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(worker: &'a Worker<'a>, patience: u64) -> Self {
        let solvers = [Theory::Integers, Theory::Linear, Theory::BitVectors].map(Solver::new);
        Self { worker, solvers, patience, is_hasty: false, is_incremental: false }
    }

    /// Tries the theories from the quickest to the most exact.
    pub(crate) fn solve(&mut self, terms: &mut Terms, formula: Term) -> Result<Answer, GiveUp> {
        let all = terms.subterms([formula]);
        let has = |test: fn(&Node) -> bool| all.iter().any(|&it| test(terms.node(it)));
        let has_products = has(|it| matches!(it, Node::Product(_)));
        let has_bits = all.iter().any(|&it| terms.is_bitwise(it));
        let is_hard = has_products || has(|it| matches!(it, Node::Modulo(..) | Node::Quotient(..)));
        let theories = [
            (Theory::Linear, true),
            (Theory::Integers, has_products && !self.is_hasty),
            (Theory::BitVectors, has_bits || (is_hard && !self.is_hasty)),
        ];
        for (theory, _) in theories.into_iter().filter(|it| it.1) {
            self.worker.poll_with(terms)?;
            let ask = if self.is_incremental && theory == Theory::BitVectors {
                Solver::solve_incrementally
            } else {
                Solver::solve
            };
            let budget = self.worker.budget;
            match ask(self.solver(theory), terms, formula, budget)? {
                Answer::Unsatisfiable => return Ok(Answer::Unsatisfiable),
                Answer::Satisfiable(mut model) => {
                    if !self.is_hasty {
                        model.recompute(terms);
                    }
                    if model.holds(terms, formula) {
                        return Ok(Answer::Satisfiable(model));
                    }
                }
                Answer::Unknown => {}
            }
        }
        Ok(Answer::Unknown)
    }

    fn solver(&mut self, theory: Theory) -> &mut Solver {
        self.solvers[theory as usize].patience = Some(self.patience);
        &mut self.solvers[theory as usize]
    }

    /// The positions of some of the `parts` that contradict the `background`, if Z3 finds any.
    pub(crate) fn contradiction(
        &mut self,
        terms: &mut Terms,
        background: Term,
        parts: &[Term],
    ) -> Result<Option<Vec<usize>>, GiveUp> {
        self.worker.poll_with(terms)?;
        let budget = self.worker.budget;
        let core = self.solver(Theory::Linear).contradiction(terms, background, parts, budget)?;
        let mut all = terms.subterms(parts.iter().copied().chain([background])).into_iter();
        if core.is_some() || self.is_hasty || !all.any(|it| terms.is_nonlinear(it)) {
            return Ok(core);
        }
        Ok(self.solver(Theory::Integers).contradiction(terms, background, parts, budget)?)
    }
}
