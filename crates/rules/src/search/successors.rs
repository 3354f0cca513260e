//! The steps from one concrete state.

use wherefore_explore::Piece;

use super::packing::{pack, unpack};
use crate::code::{End, extend_path};
use crate::range::Range;
use crate::step::{Input, Label, Outcome, Stepper, Steppers};
use crate::tuning::MAX_TRIED_INPUTS;

pub(super) struct Successor {
    pub(super) label: Label,
    pub(super) path: u64,
    /// Packed. `None` if the run does not go on.
    pub(super) state: Option<Vec<u64>>,
}

pub(super) struct Successors {
    pub(super) steps: Vec<Successor>,
    /// Whether they stand for the steps on all inputs.
    pub(super) is_complete: bool,
    /// A fingerprint of the branches that each input takes.
    pub(super) behaviour: u64,
}

/// The successors of consecutive states.
pub(super) struct Rows<'a> {
    pub(super) steppers: &'a Steppers<'a>,
    pub(super) found: Vec<Successors>,
}

impl Piece for Rows<'_> {
    fn expand<'s>(&mut self, states: impl Iterator<Item = &'s [u64]>) {
        self.found.clear();
        self.found.extend(states.map(|state| Successors::of(self.steppers, state)));
    }
}

impl Successors {
    fn of(steppers: &Steppers, state: &[u64]) -> Self {
        let values = || unpack(state, steppers.system.state.slots.len());
        let mut found = Self { steps: Vec::new(), is_complete: true, behaviour: 0 };
        steppers.concrete(|stepper| {
            stepper.load(values());
            if steppers.system.alphabet.is_uniform {
                return found.add_representatives(stepper);
            }
            let before: Vec<Range> = values().map(Range::single).collect();
            let outcomes = steppers.ranges(|ranges| {
                ranges.load(before.iter().copied());
                ranges.outcomes()
            });
            outcomes.into_iter().for_each(|outcome| found.add_outcome(stepper, &before, outcome));
        });
        let paths = found.steps.iter().map(|step| step.path);
        found.behaviour = paths.fold(0, |hash, path| extend_path(hash ^ path, 1));
        if !steppers.recording.every_input {
            found
                .steps
                .retain(|step| step.label.end != End::Rejected || !step.label.marks.is_empty());
        }
        found
    }

    fn add_representatives(&mut self, stepper: &mut Stepper) {
        let has_tried_all = stepper.for_each_step(|stepper, label, path| {
            // Whether a rejection changes the state may depend on the very value that is stored.
            let is_wide = label.inputs.iter().any(|input| !input.range.is_single());
            self.is_complete &=
                !(is_wide && stepper.has_met_rejection() && stepper.has_stored_input());
            self.add(stepper, label, path);
        });
        self.is_complete &= has_tried_all;
    }

    fn add_outcome(&mut self, stepper: &mut Stepper, before: &[Range], outcome: Outcome) {
        let is_definite = outcome.changes.iter().all(|change| change.1.range.is_single());
        if outcome.is_certain
            && is_definite
            && !outcome.label.output.contains(&crate::step::UNKNOWN_NUMBER)
        {
            let after = outcome.after(before).into_iter().map(|range| range.lo);
            let state = outcome.label.end.has_successor().then(|| pack(after));
            return self.steps.push(Successor { label: outcome.label, path: outcome.path, state });
        }
        let inputs = &outcome.label.inputs;
        let count =
            inputs.iter().fold(1u64, |count, input| count.saturating_mul(input.range.count()));
        let is_enumerated =
            count <= MAX_TRIED_INPUTS && !matches!(outcome.label.end, End::Unknown(_));
        self.is_complete &= is_enumerated;
        for values in combinations(inputs, is_enumerated) {
            let label = stepper.step(&values);
            let is_new = outcome.is_certain || self.steps.iter().all(|step| step.label != label);
            if is_new && outcome.label.inputs.len() == label.inputs.len() && !stepper.wants_input()
            {
                self.add(stepper, label, outcome.path);
            }
        }
    }

    fn add(&mut self, stepper: &Stepper, label: Label, path: u64) {
        let state = label.end.has_successor().then(|| pack(stepper.state()));
        self.steps.push(Successor { label, path, state });
    }
}

fn combinations(inputs: &[Input], all: bool) -> Vec<Vec<i64>> {
    inputs.iter().fold(vec![Vec::new()], |starts, &Input { range, .. }| {
        let mut values: Vec<i64> = match all {
            true => range.values().collect(),
            false => vec![range.lo, range.nearest_to_zero(), range.hi],
        };
        values.dedup();
        let longer =
            starts.iter().flat_map(|start| values.iter().map(|v| [start, &[*v][..]].concat()));
        longer.take(MAX_TRIED_INPUTS as usize).collect()
    })
}
