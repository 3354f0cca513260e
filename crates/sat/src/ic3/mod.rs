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
//! A problem with a [`Vocabulary`] is solved under an `abstraction`, and with `samples` of its states.

mod abstraction;
mod block;
mod cube;
mod frames;
mod generalise;
mod lift;
mod samples;

use std::sync::Arc;

use wherefore_circuit::Lit;
use wherefore_system::{Budget, Failure};

use crate::agenda::{Agenda, Step, Stepper};
use crate::check::Invariant;
use crate::effort::Effort;
use crate::tuning::{IC3_STAY, IC3_STAY_DIVISOR};
use crate::{Certified, Outcome, Problem, Search, counted};
pub(crate) use abstraction::{Detail, Predicate, Vocabulary};
use block::{Attempt, Progress};
use cube::Cube;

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
        let conditions = problem.bits.bad.len();
        let attempts = (0..conditions).map(|_| None).collect();
        let state =
            State { problem, attempts, current: None, unreachable: Vec::new(), checked: None };
        Self { agenda: Agenda::in_order(conditions, after), state }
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
    /// The one condition whose frames have solvers.
    current: Option<usize>,
    /// The lemmas of all proofs so far.
    unreachable: Vec<Cube>,
    checked: Option<Invariant>,
}

impl State {
    fn certify(
        &mut self,
        bad: usize,
        cubes: Vec<Cube>,
        effort: &Effort,
    ) -> Result<Certified, Failure> {
        let bits = &self.problem.bits;
        let checked = match &mut self.checked {
            Some(checked) => checked,
            empty => {
                let mut checked = Invariant::new(bits, effort)?;
                checked.strengthen(bits, &self.problem.constants, effort)?;
                empty.insert(checked)
            }
        };
        let meaning = |lit| self.problem.vocabulary.as_ref().map_or(lit, |it| it.meaning(lit));
        let lemma = |cube: &Cube| cube.negation().map(meaning).collect();
        let lemmas: Vec<Vec<Lit>> = cubes.iter().map(lemma).collect();
        checked.strengthen(bits, &lemmas, effort)?;
        self.unreachable.extend(cubes);
        checked.certify(bits, bad, effort)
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
        let attempt =
            self.attempts[bad].get_or_insert_with(|| Box::new(Attempt::new(&self.problem, bad)));
        if previous != Some(bad) {
            attempt.frames.resume(&self.unreachable, effort);
        }
        Ok(match attempt.step(effort)? {
            Progress::Continues => Step::Continues,
            Progress::GivesUp => Step::Exhausted,
            Progress::Violated(outcome) => Step::Decided(outcome),
            Progress::Inductive(cubes) => {
                Step::Decided(Outcome::Holds(self.certify(bad, cubes, effort)?))
            }
        })
    }

    fn close(&mut self, bad: usize) {
        self.attempts[bad] = None;
    }

    fn stay(work: u64) -> u64 {
        IC3_STAY.max(work / IC3_STAY_DIVISOR)
    }
}
