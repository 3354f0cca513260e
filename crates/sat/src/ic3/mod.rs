//! IC3, also called property directed reachability.
//!
//! Frame i is a set of lemmas that hold in all states within i steps of the start. `block` excludes
//! the bad states from the last frame, by excluding their predecessors from the frames before, and
//! moves lemmas forward. When two frames are equal, they are an inductive invariant. `frames` holds
//! the lemmas and asks the solvers, `lift` widens a predecessor, and `generalise` a lemma.
//!
//! Each bad condition has frames of its own, since those of a hard one would never become equal.
//! The lemmas of each proof serve all the conditions that are still open.
//!
//! A problem with a [`Vocabulary`] is solved under an `abstraction`, with `samples` of its states,
//! and with the lemmas that `pairs` finds.

mod abstraction;
mod block;
mod cube;
mod frames;
mod generalise;
mod lift;
mod pairs;
mod samples;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_circuit::Lit;
use wherefore_system::{Budget, Failure};

use crate::agenda::{Agenda, Step, Stepper};
use crate::check::{Balance, Invariant};
use crate::effort::Effort;
use crate::tuning::{IC3_STAY, IC3_STAY_DIVISOR, IC3_STAY_PER_GATE, PAIRS_FACTOR};
use crate::{Outcome, Problem, Search, counted};
pub(crate) use abstraction::{Predicate, Vocabulary};
use block::{Attempt, Progress};
use cube::Cube;
use pairs::Pairs;
pub(crate) use pairs::Variable;

/// Proves bad conditions unreachable, and finds runs to the others, which need not be shortest.
pub struct Ic3 {
    agenda: Agenda,
    state: State,
}

impl Ic3 {
    pub fn new(problem: Arc<Problem>) -> Self {
        Self::in_order(problem, |_| None)
    }

    /// As in [`Agenda::in_order`].
    pub(crate) fn in_order(problem: Arc<Problem>, after: impl Fn(usize) -> Option<usize>) -> Self {
        let (conditions, agenda) = (problem.bits.bad.len(), Agenda::in_order(&problem, after));
        let attempts = (0..conditions).map(|_| None).collect();
        let state = State {
            problem,
            attempts,
            pairs: FxHashMap::default(),
            tried: FxHashMap::default(),
            current: None,
            unreachable: Vec::new(),
            checked: None,
        };
        Self { agenda, state }
    }
}

impl Search for Ic3 {
    fn advance(
        &mut self,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure> {
        self.agenda.advance(&mut self.state, is_open, budget)
    }

    fn progress(&self, bad: usize) -> String {
        let frames = self.state.attempts[bad].as_ref().map(|attempt| &attempt.frames);
        let (last, lemmas) = frames.map_or((0, 0), |frames| (frames.last(), frames.lemmas()));
        format!("frame {last}, {}", counted(lemmas, "lemma"))
    }
}

struct State {
    problem: Arc<Problem>,
    attempts: Vec<Option<Box<Attempt>>>,
    /// By condition, for those that only stand for such a search.
    pairs: FxHashMap<usize, Pairs>,
    /// By conjecture: how many shared lemmas did not make it inductive.
    tried: FxHashMap<usize, usize>,
    /// The one condition whose frames have solvers.
    current: Option<usize>,
    /// The lemmas of all proofs so far.
    unreachable: Vec<Cube>,
    checked: Option<Invariant>,
}

impl State {
    fn checker(&mut self, effort: &Effort) -> Result<&mut Invariant, Failure> {
        if self.checked.is_none() {
            self.checked = Some(Invariant::new(&self.problem.bits, effort)?);
        }
        Ok(self.checked.as_mut().expect("just made"))
    }

    /// Has it checked that no run reaches these cubes, and then shares them.
    fn adopt(&mut self, cubes: Vec<Cube>, effort: &Effort) -> Result<(), Failure> {
        let problem = Arc::clone(&self.problem);
        let meaning = |lit| problem.vocabulary.as_ref().map_or(lit, |it| it.meaning(lit));
        let lemma = |cube: &Cube| cube.negation().map(meaning).collect();
        let lemmas: Vec<Vec<Lit>> = cubes.iter().map(lemma).collect();
        self.checker(effort)?.strengthen(&problem.bits, &lemmas, effort)?;
        self.unreachable.extend(cubes);
        Ok(())
    }

    fn certify(&mut self, bad: usize, cubes: Vec<Cube>, effort: &Effort) -> Result<Step, Failure> {
        self.adopt(cubes, effort)?;
        let problem = Arc::clone(&self.problem);
        Ok(Step::Decided(Outcome::Holds(self.checker(effort)?.certify(
            &problem.bits,
            bad,
            effort,
        )?)))
    }

    fn seek_pairs(
        &mut self,
        bad: usize,
        variables: &[Variable],
        effort: &Effort,
    ) -> Result<Step, Failure> {
        let pairs =
            self.pairs.entry(bad).or_insert_with(|| Pairs::new(&self.problem, variables, effort));
        let Some(mut cubes) = pairs.step(&self.unreachable, effort)? else {
            return Ok(Step::Continues);
        };
        effort.count((cubes.len() * self.unreachable.len()) as u64);
        cubes.retain(|cube| !self.unreachable.iter().any(|known| known.covers(cube)));
        tracing::debug!(bad, lemmas = cubes.len(), "pairs are apart");
        self.adopt(cubes, effort).map(|()| Step::Exhausted)
    }

    /// The predicate of a conjecture that has not been tried with all the lemmas that there are now.
    fn untried(&self, bad: usize) -> Option<(Lit, Balance)> {
        let (predicate, balance) = self.problem.vocabulary.as_ref()?.conjectures[bad]?;
        let is_initial =
            self.problem.bits.latches[self.problem.latch(predicate)].initial == Some(true);
        (is_initial && self.tried.get(&bad) != Some(&self.unreachable.len()))
            .then_some((predicate, balance))
    }
}

impl Stepper for State {
    /// A query that gives up may have to start again in a new solver.
    const MOST_PATIENCE: u64 = u64::MAX;

    fn step(&mut self, bad: usize, effort: &Effort) -> Result<Step, Failure> {
        let previous = self.current.replace(bad);
        if let Some(other) = previous.filter(|&other| other != bad)
            && let Some(attempt) = &mut self.attempts[other]
        {
            attempt.frames.suspend();
        }
        let problem = Arc::clone(&self.problem);
        if let Some(vocabulary) = &problem.vocabulary {
            if let Some(variables) = vocabulary.pairings.get(&bad) {
                return self.seek_pairs(bad, variables, effort);
            } else if let Some((predicate, balance)) = self.untried(bad) {
                self.current = None;
                if self.checker(effort)?.is_kept(&problem.bits, balance, effort)? {
                    // The frames so far are full of what had to stand in for it.
                    self.attempts.fill_with(|| None);
                    return self.certify(bad, vec![Cube::from_iter([!predicate])], effort);
                }
                self.tried.insert(bad, self.unreachable.len());
                return Ok(Step::Continues);
            }
        }
        let attempt =
            self.attempts[bad].get_or_insert_with(|| Box::new(Attempt::new(&self.problem, bad)));
        if previous != Some(bad) {
            attempt.frames.resume(&self.unreachable, effort);
        }
        Ok(match attempt.step(effort)? {
            Progress::Continues => Step::Continues,
            Progress::GivesUp => Step::Exhausted,
            Progress::Violated(outcome) => Step::Decided(outcome),
            Progress::Inductive(cubes) => self.certify(bad, cubes, effort)?,
        })
    }

    fn close(&mut self, bad: usize) {
        self.attempts[bad] = None;
        self.pairs.remove(&bad);
    }

    fn stay(&self, bad: usize, work: u64) -> u64 {
        let factor = if self.pairs.contains_key(&bad) { PAIRS_FACTOR } else { 1 };
        let loading = self.problem.cells.len() as u64 * IC3_STAY_PER_GATE;
        (factor * IC3_STAY.max(loading)).max(work / IC3_STAY_DIVISOR)
    }
}
