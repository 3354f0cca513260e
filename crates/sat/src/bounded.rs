//! Bounded model checking: is there a run of 0 steps to a bad state, of 1 step, of 2?

use std::collections::BTreeSet;
use std::sync::Arc;

use wherefore_system::{Budget, Failure, Stop};

use crate::agenda::{Agenda, Step, Stepper};
use crate::effort::Effort;
use crate::solver::Literal;
use crate::tuning::{LONGEST_PIECE, WORK_PER_VISIT};
use crate::unroll::{Start, Unrolling};
use crate::{Outcome, Problem, Search, counted};

/// Finds a shortest run to each bad condition, and proves nothing.
pub struct Bounded {
    agenda: Agenda,
    base: Base,
}

impl Bounded {
    pub fn new(problem: Arc<Problem>) -> Self {
        Self::up_to(problem, usize::MAX)
    }

    /// Gives up on a condition that no run of at most `steps` steps violates.
    pub fn up_to(problem: Arc<Problem>, steps: usize) -> Self {
        Self { agenda: Agenda::new(&problem), base: Base::new(problem, steps) }
    }
}

impl Search for Bounded {
    fn advance(
        &mut self,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure> {
        self.agenda.advance(&mut self.base, is_open, budget)
    }

    fn progress(&self, bad: usize) -> String {
        self.base.progress(bad)
    }
}

/// One unrolling in which each bad condition is asked for at a depth of its own.
pub(crate) struct Paths {
    problem: Arc<Problem>,
    start: Start,
    unrolling: Option<Unrolling>,
    depths: Vec<usize>,
    /// The depth and the index of each open condition.
    open: BTreeSet<(usize, usize)>,
    /// The number of steps that all runs in the solver take.
    committed: usize,
}

/// What makes a run end in a bad condition at its depth.
pub(crate) struct Query<'a> {
    pub(crate) unrolling: &'a mut Unrolling,
    pub(crate) takes_steps: Literal,
    pub(crate) ends_badly: Literal,
}

impl Paths {
    pub(crate) fn new(problem: Arc<Problem>, start: Start) -> Self {
        let depths = vec![0; problem.bits.bad.len()];
        let open = (0..depths.len()).map(|bad| (0, bad)).collect();
        Self { problem, start, unrolling: None, depths, open, committed: 0 }
    }

    pub(crate) fn depth(&self, bad: usize) -> usize {
        self.depths[bad]
    }

    pub(crate) fn deepen(&mut self, bad: usize) {
        self.close(bad);
        self.depths[bad] += 1;
        self.open.insert((self.depths[bad], bad));
    }

    pub(crate) fn close(&mut self, bad: usize) {
        self.open.remove(&(self.depths[bad], bad));
    }

    pub(crate) fn query(&mut self, bad: usize, effort: &Effort) -> Result<Query<'_>, Stop> {
        let budget = effort.budget;
        let unrolling = match &mut self.unrolling {
            Some(unrolling) => unrolling,
            empty => empty.insert(Unrolling::new(&self.problem, self.start, budget)?),
        };
        // The solver simplifies with a fact, but not with an assumption.
        if let Some(&(least, _)) = self.open.first()
            && least > self.committed
        {
            let taken = unrolling.takes(least, budget)?;
            unrolling.solver.add(&[taken]);
            effort.count(self.problem.cells.len() as u64 * WORK_PER_VISIT);
            self.committed = least;
        }
        let depth = self.depths[bad];
        debug_assert!(depth >= self.committed);
        let takes_steps = unrolling.takes(depth, budget)?;
        let ends_badly = unrolling.literal(self.problem.bits.bad[bad], depth, budget)?;
        Ok(Query { unrolling, takes_steps, ends_badly })
    }
}

/// The search from the initial states, which is also the base of k-induction.
pub(crate) struct Base {
    problem: Arc<Problem>,
    /// No run with fewer steps than its depth violates a condition.
    pub(crate) paths: Paths,
    most_steps: usize,
}

impl Base {
    pub(crate) fn new(problem: Arc<Problem>, most_steps: usize) -> Self {
        Self { paths: Paths::new(Arc::clone(&problem), Start::Initial), problem, most_steps }
    }

    pub(crate) fn progress(&self, bad: usize) -> String {
        match self.paths.depth(bad).checked_sub(1) {
            Some(steps) => format!("no violation within {}", counted(steps, "step")),
            None => "the initial states are not yet checked".into(),
        }
    }
}

impl Stepper for Base {
    const MOST_PATIENCE: u64 = LONGEST_PIECE;

    fn step(&mut self, bad: usize, effort: &Effort) -> Result<Step, Failure> {
        let depth = self.paths.depth(bad);
        let Query { unrolling, takes_steps, ends_badly } = self.paths.query(bad, effort)?;
        if unrolling.solver.solve(&[takes_steps, ends_badly], effort)? {
            let row = |time| {
                let inputs = self.problem.bits.inputs.iter();
                inputs.map(|input| unrolling.value(input.lit, time) == Some(true)).collect()
            };
            let inputs: Vec<Vec<bool>> = (0..=depth).map(row).collect();
            let first = |latch| unrolling.value(latch, 0);
            return Ok(Step::Decided(self.problem.violation(
                bad,
                first,
                &inputs,
                effort.budget,
            )?));
        }
        unrolling.solver.add(&[-takes_steps, -ends_badly]);
        self.paths.deepen(bad);
        tracing::debug!(bad, depth, "no violation");
        Ok(if depth == self.most_steps { Step::Exhausted } else { Step::Continues })
    }

    fn close(&mut self, bad: usize) {
        self.paths.close(bad);
    }
}
