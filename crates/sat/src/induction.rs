//! k-induction: no run from an initial state is bad within fewer than k steps, and no path from
//! anywhere is first bad after k steps.
//!
//! A shortest run repeats no state, so the path may be required not to. That makes the method
//! complete. It is required only of the pairs of states that some model has made equal.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_circuit::Lit;
use wherefore_system::{Budget, Failure, Stop};

use crate::agenda::{Agenda, Step, Stepper};
use crate::bounded::{Base, Paths, Query};
use crate::check::{InductionClaim, check_induction};
use crate::effort::Effort;
use crate::solver::{Literal, Solver};
use crate::tuning::{LONGEST_PIECE, WORK_PER_LITERAL, WORK_PER_VISIT};
use crate::unroll::Start;
use crate::{Outcome, Problem, Search};

/// Proves bad conditions unreachable, and finds shortest runs to the others.
pub struct Induction {
    agenda: Agenda,
    state: State,
}

impl Induction {
    pub fn new(problem: Arc<Problem>) -> Self {
        Self::up_to(problem, usize::MAX)
    }

    /// Gives up on a condition that neither a run nor an induction of `steps` steps decides.
    pub fn up_to(problem: Arc<Problem>, steps: usize) -> Self {
        let agenda = Agenda::new(&problem);
        let base = Base::new(Arc::clone(&problem), steps);
        let paths = Paths::new(Arc::clone(&problem), Start::Anywhere);
        Self { agenda, state: State { problem, base, paths, attempts: FxHashMap::default() } }
    }
}

impl Search for Induction {
    fn advance(
        &mut self,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure> {
        self.agenda.advance(&mut self.state, is_open, budget)
    }

    fn progress(&self, bad: usize) -> String {
        match self.state.paths.depth(bad).checked_sub(1) {
            Some(depth) => format!("{}, not {depth}-inductive", self.state.base.progress(bad)),
            None => self.state.base.progress(bad),
        }
    }
}

struct State {
    problem: Arc<Problem>,
    base: Base,
    /// The paths from anywhere. The depth of a condition is its k.
    paths: Paths,
    attempts: FxHashMap<usize, Attempt>,
}

/// What is assumed of the paths for one bad condition.
struct Attempt {
    /// Switches on its clauses: the earlier states are good, and those in `distinct` differ.
    active: Literal,
    cone: Vec<Lit>,
    /// The literals of the cone in each state.
    states: Vec<Vec<Literal>>,
    distinct: Vec<(usize, usize)>,
}

impl Stepper for State {
    const MOST_PATIENCE: u64 = LONGEST_PIECE;

    fn step(&mut self, bad: usize, effort: &Effort) -> Result<Step, Failure> {
        let depth = self.paths.depth(bad);
        if self.base.paths.depth(bad) < depth {
            return self.base.step(bad, effort);
        }
        let Query { unrolling, takes_steps, ends_badly } = self.paths.query(bad, effort)?;
        let attempt = self.attempts.entry(bad).or_insert_with(|| {
            effort.count(self.problem.cells.len() as u64 * WORK_PER_VISIT);
            let (active, cone) = (unrolling.solver.variable(), self.problem.cone(bad));
            Attempt { active, cone, states: Vec::new(), distinct: Vec::new() }
        });
        while attempt.states.len() <= depth {
            let cone = attempt.cone.iter().copied();
            attempt.states.push(unrolling.literals(cone, attempt.states.len(), effort.budget)?);
        }
        let solver = &mut unrolling.solver;
        if !solver.solve(&[attempt.active, takes_steps, ends_badly], effort)? {
            let claim = InductionClaim { bad, depth, distinct: &attempt.distinct };
            let proof = check_induction(&self.problem.bits, &claim, effort)?;
            return Ok(Step::Decided(Outcome::Holds(proof)));
        }
        if !attempt.separate_repeats(solver, effort)? {
            solver.add(&[-attempt.active, -ends_badly]);
            tracing::debug!(bad, depth, distinct = attempt.distinct.len(), "not inductive");
            self.paths.deepen(bad);
        }
        Ok(Step::Continues)
    }

    fn close(&mut self, bad: usize) {
        self.base.close(bad);
        self.paths.close(bad);
        self.attempts.remove(&bad);
    }
}

impl Attempt {
    /// Makes each state of the model differ from its last occurrence. False if none repeats.
    fn separate_repeats(&mut self, solver: &mut Solver, effort: &Effort) -> Result<bool, Stop> {
        effort.count((self.states.len() * self.cone.len()) as u64 * WORK_PER_LITERAL);
        let mut last_seen = FxHashMap::default();
        let mut repeats = Vec::new();
        for (time, state) in self.states.iter().enumerate() {
            let values: Vec<bool> = state.iter().map(|&literal| solver.value(literal)).collect();
            repeats.extend(last_seen.insert(values, time).map(|earlier| (earlier, time)));
        }
        for &(earlier, later) in &repeats {
            effort.budget.check()?;
            let mut somewhere = vec![-self.active];
            for (&a, &b) in self.states[earlier].iter().zip(&self.states[later]) {
                if a != b {
                    let differs = solver.variable();
                    solver.add(&[-differs, a, b]);
                    solver.add(&[-differs, -a, -b]);
                    somewhere.push(differs);
                }
            }
            solver.add(&somewhere);
            self.distinct.push((earlier, later));
        }
        Ok(!repeats.is_empty())
    }
}
