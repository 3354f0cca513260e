//! Steps on a box of states: a range for each slot.
//!
//! Where the ranges leave a branch open, the step is run again for each way. If the branch depends
//! on one input alone, that input's range is split, and both halves stay certain. Otherwise the
//! step forks, and its outcomes blame the slots that were too vague.

mod domain;
mod guards;
mod terms;
mod trail;
mod value;

use smallvec::SmallVec;
use wherefore_system::Budget;

pub(crate) use value::{Origin, Source, Value};

use super::cells::Cells;
use super::control::take_step;
use super::{Input, Label, Recording};
use crate::RuleSystem;
use crate::code::{End, GuardId, Pc, RESUME};
use crate::range::Range;
use trail::Trail;

/// The limit on the tests that follow a fork, for all steps from one box.
const MAX_TESTS: usize = 1 << 16;
const TESTS_PER_RULE: usize = 256;

/// One way in which a step can go.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub(crate) label: Label,
    pub(crate) path: u64,
    /// By position in the state: what was written or narrowed.
    pub(crate) changes: Vec<(u32, Value)>,
    /// Whether every state of the box goes this way, on every input of the label.
    pub(crate) is_certain: bool,
    /// The positions whose ranges left a branch open.
    pub(crate) blamed: SmallVec<[u32; 2]>,
}

impl Outcome {
    /// The box after the step, given the one before it.
    pub(crate) fn after(&self, before: &[Range]) -> Vec<Range> {
        let mut ranges = before.to_vec();
        self.changes.iter().for_each(|&(position, value)| ranges[position as usize] = value.range);
        ranges
    }

    pub(crate) fn change(&self, position: u32) -> Option<Value> {
        self.changes.iter().find(|change| change.0 == position).map(|change| change.1)
    }

    /// The position before the step on which this one's value after it mainly depends.
    pub(crate) fn source_of(&self, position: u32) -> Option<u32> {
        self.change(position).map_or(Some(position), |value| value.origin.position())
    }
}

pub(crate) struct RangeStepper<'a> {
    system: &'a RuleSystem,
    recording: Recording,
    budget: &'a Budget,
    cells: Cells<Value>,
    trail: Trail,
    only_inputs: Option<SmallVec<[Input; 1]>>,
    /// Faults that the term or guard in hand may raise.
    hazards: Vec<terms::Hazard>,
    /// The first open condition of a `Select` in the term in hand.
    open_select: Option<GuardId>,
    /// A condition whose value is taken as given.
    forced: Option<(GuardId, bool)>,
    /// The guards that have been tested for the box in hand.
    pub(crate) tests: usize,
    forked_tests: usize,
}

impl<'a> RangeStepper<'a> {
    pub(crate) fn new(system: &'a RuleSystem, recording: Recording, budget: &'a Budget) -> Self {
        let initial =
            system.code.layout.cells.iter().map(|cell| {
                Value::plain(cell.initial.map_or(Range::of_type(cell.ty), Range::single))
            });
        let (cells, trail, hazards) = (Cells::new(initial.collect()), Trail::default(), Vec::new());
        let (only_inputs, open_select, forced) = (None, None, None);
        Self {
            system,
            recording,
            budget,
            cells,
            trail,
            only_inputs,
            hazards,
            open_select,
            forced,
            tests: 0,
            forked_tests: 0,
        }
    }

    pub(crate) fn load(&mut self, state: impl IntoIterator<Item = Range>) {
        self.cells.undo();
        for ((position, &slot), range) in (0..).zip(&self.system.state.slots).zip(state) {
            self.cells
                .load(slot, Value { range, origin: Origin::Shift(Source::State(position), 0) });
        }
    }

    /// Covers every step from the box, on every input.
    pub(crate) fn outcomes(&mut self) -> Vec<Outcome> {
        self.only_inputs = None;
        self.explore()
    }

    /// Covers the steps on these inputs.
    pub(crate) fn outcomes_on(&mut self, inputs: &[Input]) -> Vec<Outcome> {
        self.only_inputs = Some(inputs.into());
        self.explore()
    }

    fn explore(&mut self) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        self.trail.reset();
        (self.tests, self.forked_tests) = (0, 0);
        loop {
            self.cells.undo();
            let start = self.cells.get(RESUME).range.lo as Pc;
            let (label, path) = take_step(self.system, self.recording, self.budget, self, start);
            if self.trail.is_feasible() {
                outcomes.push(self.outcome(label, path));
            }
            match self.trail.advance(&mut outcomes) {
                Ok(true) if self.budget.check().is_ok() && !self.is_spent() => {}
                Ok(false) => return outcomes,
                _ => return self.gave_up(outcomes, start),
            }
        }
    }

    fn is_spent(&self) -> bool {
        self.forked_tests > MAX_TESTS + TESTS_PER_RULE * self.system.code.rules.len()
    }

    fn outcome(&self, label: Label, path: u64) -> Outcome {
        let positions = &self.system.state.positions;
        let writes = self.cells.writes().map(|(slot, _, value)| (positions[slot as usize], value));
        let changes = match label.end.has_successor() {
            true => writes.filter(|&(position, _)| position != u32::MAX).collect(),
            false => Vec::new(),
        };
        let (is_certain, blamed) = (self.trail.forks() == 0, self.trail.blamed().into());
        Outcome { label, path, changes, is_certain, blamed }
    }

    /// One outcome that stands for all that were not reached.
    fn gave_up(&self, mut outcomes: Vec<Outcome>, start: Pc) -> Vec<Outcome> {
        let mut blamed: SmallVec<_> = outcomes.drain(..).flat_map(|way| way.blamed).collect();
        blamed.sort_unstable();
        blamed.dedup();
        let label = Label { end: End::Unknown(start), ..Label::default() };
        vec![Outcome { label, path: 0, changes: Vec::new(), is_certain: false, blamed }]
    }
}
