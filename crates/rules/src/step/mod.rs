//! One step of a rule system. The control flow is written once, over a domain of values: plain
//! numbers for the concrete engine, ranges for the abstract one.

mod cells;
mod concrete;
mod control;
mod ranges;

use smallvec::SmallVec;

pub(crate) use concrete::Stepper;
pub(crate) use ranges::{Origin, Outcome, RangeStepper, Source, Value};

use crate::code::{End, RuleId};
use crate::range::Range;

/// In printed text, stands for a number that is not known. No UTF-8 text has this byte.
pub(crate) const UNKNOWN_NUMBER: u8 = 0xFF;

/// What can be seen of a step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub(crate) inputs: SmallVec<[Input; 1]>,
    pub(crate) output: SmallVec<[u8; 16]>,
    /// A bit for each condition, at the input position and at the output positions.
    pub(crate) conditions: [u128; 2],
    pub(crate) end: End,
    /// Empty unless [`Recording::rules`] is set.
    pub(crate) marks: Vec<Mark>,
}

/// Any of these values, read at this site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    pub(crate) site: u32,
    pub(crate) range: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mark {
    Fired(RuleId),
    /// The second rule was enabled when the first fired, and did not fire itself.
    Overlap(RuleId, RuleId),
}

/// What a graph keeps beyond what properties need.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Recording {
    pub(crate) rules: bool,
    /// An edge for every input, be it rejected.
    pub(crate) every_input: bool,
}

impl Label {
    /// Whether a concrete step looks as this one says.
    pub(crate) fn describes(&self, concrete: &Self) -> bool {
        self.end == concrete.end
            && self.conditions == concrete.conditions
            && (self.output == concrete.output || self.output.contains(&UNKNOWN_NUMBER))
    }
}
