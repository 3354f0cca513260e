//! The lemmas for one bad condition, and the queries about them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_circuit::Lit;
use wherefore_system::Stop;

use super::abstraction::{Detail, Precision};
use super::cube::Cube;
use super::lift::{Lifted, Lifter, Model};
use crate::Problem;
use crate::effort::Effort;
use crate::netlist::Cell;
use crate::solver::Literal;
use crate::tuning::{ACTIVITY_DECAY, QUERIES_PER_SOLVER, WORK_PER_VISIT};
use crate::unroll::{Start, Unrolling};

/// Frame 0 is the initial states. Frame i excludes the cubes of level i and all later levels.
pub(super) struct Frames {
    pub(super) problem: Arc<Problem>,
    bad: usize,
    precision: Option<Precision>,
    levels: Vec<Level>,
    /// Cubes that no run reaches, from the proofs of other conditions.
    unreachable: Vec<Cube>,
    /// The last frame without the constraints, which a bad state need not meet.
    frontier: Option<Unrolling>,
    /// The initial states without the constraints.
    initial: Option<Unrolling>,
    lifter: Lifter,
    /// By gate: how much a latch took part in recent lemmas.
    activity: FxHashMap<usize, f64>,
    bump: f64,
}

#[derive(Default)]
struct Level {
    cubes: Vec<Cube>,
    /// The frame and one step from it. It is built when it is needed.
    unrolling: Option<Unrolling>,
    queries: usize,
    /// Whether the frame has gained a lemma since those of this level were last tried in the next.
    has_changed: bool,
}

impl Frames {
    pub(super) fn new(problem: &Arc<Problem>, bad: usize) -> Self {
        Self {
            problem: Arc::clone(problem),
            bad,
            precision: problem
                .vocabulary
                .as_ref()
                .map(|it| Precision::new(problem.circuit(), it, bad)),
            levels: vec![Level::default()],
            unreachable: Vec::new(),
            frontier: None,
            initial: None,
            lifter: Lifter::default(),
            activity: FxHashMap::default(),
            bump: 1.0,
        }
    }

    pub(super) fn last(&self) -> usize {
        self.levels.len() - 1
    }

    pub(super) fn lemmas(&self) -> usize {
        self.levels.iter().map(|level| level.cubes.len()).sum()
    }

    pub(super) fn level(&self, level: usize) -> &[Cube] {
        &self.levels[level].cubes
    }

    /// The cubes that a frame excludes, apart from those of other proofs.
    pub(super) fn cubes(&self, frame: usize) -> impl Iterator<Item = &Cube> {
        self.levels[frame..].iter().flat_map(|level| &level.cubes)
    }

    /// The lemmas of a level that may now hold in the next. None can if the frame is as it was.
    pub(super) fn take_candidates(&mut self, level: usize) -> Vec<Cube> {
        let level = &mut self.levels[level];
        if std::mem::take(&mut level.has_changed) { level.cubes.clone() } else { Vec::new() }
    }

    pub(super) fn extend(&mut self) {
        self.levels.push(Level::default());
        self.frontier = None;
    }

    /// Frees all that can be built again.
    pub(super) fn suspend(&mut self) {
        self.drop_solvers();
        self.lifter = Lifter::default();
        self.unreachable = Vec::new();
    }

    fn drop_solvers(&mut self) {
        self.levels.iter_mut().for_each(|level| level.unrolling = None);
        (self.frontier, self.initial) = (None, None);
    }

    /// As [`Precision::refine`], for a chain that starts in a sample or else in an initial state.
    pub(super) fn refine(&mut self, chain: &[&[Lit]], sample: Option<usize>, most: Detail) -> bool {
        let problem = &self.problem;
        let starts_with = |lit: Lit| match sample {
            Some(sample) => problem.sample_has(sample, lit),
            None => problem.bits.latches[problem.latch(lit)].initial != Some(lit.is_negated()),
        };
        let precision = self.precision.as_mut();
        let is_refined = precision.is_some_and(|it| it.refine(problem, chain, starts_with, most));
        if is_refined {
            self.drop_solvers();
        }
        is_refined
    }

    /// Takes over those lemmas of other proofs that speak only of this condition's cone.
    pub(super) fn resume(&mut self, unreachable: &[Cube], effort: &Effort) {
        if unreachable.is_empty() {
            return;
        }
        effort.count((self.problem.cells.len() + 10 * unreachable.len()) as u64 * WORK_PER_VISIT);
        let cone = self.problem.cone(self.bad);
        let in_cone = |lit: &Lit| {
            let is_predicate = matches!(self.problem.cells[lit.gate()], Cell::And(_));
            is_predicate || cone.binary_search(&Lit::new(lit.gate(), false)).is_ok()
        };
        let relevant = unreachable.iter().filter(|cube| cube.lits().iter().all(in_cone));
        self.unreachable = relevant.cloned().collect();
    }

    fn load(&self, frame: usize, effort: &Effort) -> Result<Unrolling, Stop> {
        effort.count(self.problem.cells.len() as u64 / 4);
        let start = if frame == 0 { Start::Initial } else { Start::Anywhere };
        let mut unrolling = Unrolling::new(&self.problem, start, effort.budget)?;
        // A model must give each a value.
        if let Some((precision, vocabulary)) =
            self.precision.as_ref().zip(self.problem.vocabulary.as_ref())
        {
            unrolling.literals(
                precision.predicates(vocabulary).map(|it| it.latch),
                0,
                effort.budget,
            )?;
        }
        for cube in self.cubes(frame).chain(&self.unreachable).filter(|_| frame > 0) {
            unrolling.add_clause(cube.negation(), 0, effort.budget)?;
        }
        Ok(unrolling)
    }

    /// The last frame, from `frame` on, that has a lemma which excludes the whole cube.
    pub(super) fn excluded_until(
        &self,
        cube: &Cube,
        frame: usize,
        effort: &Effort,
    ) -> Option<usize> {
        (frame..=self.last()).rev().find(|&level| {
            effort.count(self.level(level).len() as u64 * WORK_PER_VISIT);
            self.level(level).iter().any(|known| known.covers(cube))
        })
    }

    /// Excludes a cube from the frames up to `level`. Those before `from` exclude it already.
    pub(super) fn exclude(
        &mut self,
        cube: Cube,
        from: usize,
        level: usize,
        effort: &Effort,
    ) -> Result<(), Stop> {
        debug_assert!((1..=level).contains(&from));
        let is_last = level == self.last();
        let solvers = self.levels[from..=level].iter_mut().filter_map(|it| it.unrolling.as_mut());
        for unrolling in solvers.chain(self.frontier.as_mut().filter(|_| is_last)) {
            unrolling.add_clause(cube.negation(), 0, effort.budget)?;
        }
        for earlier in &mut self.levels[from - 1..=level] {
            effort.count(earlier.cubes.len() as u64 * WORK_PER_VISIT);
            earlier.cubes.retain(|known| !cube.covers(known));
        }
        self.levels[from..=level].iter_mut().for_each(|level| level.has_changed = true);
        self.levels[level].cubes.push(cube);
        Ok(())
    }

    pub(super) fn activity(&self, lit: Lit) -> f64 {
        self.activity.get(&lit.gate()).copied().unwrap_or(0.0)
    }

    pub(super) fn bump(&mut self, cube: &Cube) {
        self.bump /= ACTIVITY_DECAY;
        if self.bump > 1e100 {
            self.activity.values_mut().for_each(|activity| *activity /= self.bump);
            self.bump = 1.0;
        }
        for lit in cube.lits() {
            *self.activity.entry(lit.gate()).or_default() += self.bump;
        }
    }

    /// Bad states, of which at least one is in the last frame.
    pub(super) fn bad_states(&mut self, effort: &Effort) -> Result<Option<Lifted>, Stop> {
        if self.frontier.is_none() {
            self.frontier = Some(self.load(self.last(), effort)?);
        }
        let unrolling = self.frontier.as_mut().expect("just loaded");
        let bad = self.problem.bits.bad[self.bad];
        let literal = unrolling.literal(bad, 0, effort.budget)?;
        if !unrolling.solver.solve(&[literal], effort)? {
            return Ok(None);
        }
        let model = Model { cells: &self.problem.cells, unrolling };
        let mut states = self.lifter.lift(&model, vec![bad], effort);
        self.precision.iter().for_each(|it| it.blur(&self.problem, unrolling, &mut states));
        if let Some((predicate, _)) =
            self.problem.vocabulary.as_ref().and_then(|it| it.conjectures[self.bad])
        {
            states.cube = Cube::from_iter([!predicate]);
        }
        Ok(Some(states))
    }

    fn is_initially_false(&self, lit: Lit) -> bool {
        self.problem.bits.latches[self.problem.latch(lit)].initial == Some(lit.is_negated())
    }

    /// A part of the cube's literals that no initial state meets, if there is one.
    fn apart_from_initial(&mut self, cube: &Cube, effort: &Effort) -> Result<Option<Cube>, Stop> {
        let differs = |&lit: &Lit| self.is_initially_false(lit);
        let by_activity = |a: &Lit, b: &Lit| self.activity(*a).total_cmp(&self.activity(*b));
        if let Some(lit) = cube.lits().iter().copied().filter(differs).max_by(by_activity) {
            return Ok(Some(Cube::from_iter([lit])));
        }
        if self.problem.bits.initial.is_empty() {
            return Ok(None);
        }
        let (unrolling, assumptions) = self.initial_query(cube, effort)?;
        let is_met = unrolling.solver.solve(&assumptions, effort)?;
        let pairs = cube.lits().iter().zip(&assumptions);
        let needed = pairs.filter(|(_, it)| unrolling.solver.needed(**it)).map(|(&lit, _)| lit);
        Ok((!is_met).then(|| needed.collect()))
    }

    pub(super) fn meets_initial(&mut self, cube: &Cube, effort: &Effort) -> Result<bool, Stop> {
        let differs = |&lit: &Lit| self.is_initially_false(lit);
        Ok(!cube.lits().iter().any(differs) && self.apart_from_initial(cube, effort)?.is_none())
    }

    /// A solver whose model is an initial state in the cube.
    pub(super) fn initial_state(
        &mut self,
        cube: &Cube,
        effort: &Effort,
    ) -> Result<Option<&Unrolling>, Stop> {
        let (unrolling, assumptions) = self.initial_query(cube, effort)?;
        Ok(unrolling.solver.solve(&assumptions, effort)?.then_some(unrolling))
    }

    fn initial_query(
        &mut self,
        cube: &Cube,
        effort: &Effort,
    ) -> Result<(&mut Unrolling, Vec<Literal>), Stop> {
        if self.initial.is_none() {
            self.initial = Some(self.load(0, effort)?);
        }
        let unrolling = self.initial.as_mut().expect("just loaded");
        let assumptions = unrolling.literals(cube.lits().iter().copied(), 0, effort.budget)?;
        Ok((unrolling, assumptions))
    }

    fn stepping(&mut self, frame: usize, effort: &Effort) -> Result<&mut Unrolling, Stop> {
        let level = &self.levels[frame];
        if level.unrolling.is_none() || level.queries >= QUERIES_PER_SOLVER {
            let mut unrolling = self.load(frame, effort)?;
            for &constraint in &self.problem.bits.constraints {
                unrolling.add_clause([constraint], 0, effort.budget)?;
            }
            self.levels[frame].unrolling = Some(unrolling);
            self.levels[frame].queries = 0;
        }
        self.levels[frame].queries += 1;
        Ok(self.levels[frame].unrolling.as_mut().expect("just loaded"))
    }

    /// If no step leads into the cube from a state of the frame outside it, gives a cube at least as
    /// large of which that is true. Like the given one, it has no initial state.
    pub(super) fn blocks(
        &mut self,
        frame: usize,
        cube: &Cube,
        effort: &Effort,
    ) -> Result<Option<Cube>, Stop> {
        // A refutation tends to use the earliest assumptions.
        let mut lits: Vec<(f64, Lit)> =
            cube.lits().iter().map(|&it| (self.activity(it), it)).collect();
        lits.sort_by(|a, b| b.0.total_cmp(&a.0));
        let next: Vec<Lit> = lits.iter().map(|&(_, lit)| self.problem.next(lit)).collect();
        let unrolling = self.stepping(frame, effort)?;
        let outside = unrolling.literals(cube.negation(), 0, effort.budget)?;
        let arrives = unrolling.literals(next, 0, effort.budget)?;
        let solver = &mut unrolling.solver;
        if solver.solve_with_clause(&arrives, outside, effort)? {
            return Ok(None);
        }
        let needed = lits.iter().zip(arrives).filter(|&(_, literal)| solver.needed(literal));
        let core: Cube = needed.map(|(&(_, lit), _)| lit).collect();
        let core = self.problem.without_samples(core, lits.iter().map(|it| it.1));
        if !self.meets_initial(&core, effort)? {
            return Ok(Some(core));
        }
        let apart = self.apart_from_initial(cube, effort)?.expect("a cube without initial states");
        Ok(Some(core.lits().iter().chain(apart.lits()).copied().collect()))
    }

    /// The states that lead into the cube as the one does that [`Self::blocks`] has just found.
    pub(super) fn predecessors(&mut self, frame: usize, cube: &Cube, effort: &Effort) -> Lifted {
        let arrives = cube.lits().iter().map(|&lit| self.problem.next(lit));
        let targets = arrives.chain(self.problem.bits.constraints.iter().copied()).collect();
        let unrolling = self.levels[frame].unrolling.as_ref().expect("a query was just made");
        let model = Model { cells: &self.problem.cells, unrolling };
        let mut states = self.lifter.lift(&model, targets, effort);
        self.precision.iter().for_each(|it| it.blur(&self.problem, unrolling, &mut states));
        states
    }
}
