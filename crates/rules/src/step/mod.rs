//! One step of a rule system. The control flow is written once, over a domain of values: plain
//! numbers for the concrete engine, ranges for the abstract one.

mod cells;
mod concrete;
mod control;
mod pool;
mod ranges;

use smallvec::SmallVec;

pub(crate) use concrete::Stepper;
pub(crate) use pool::Steppers;
pub(crate) use ranges::{Outcome, RangeStepper};

use crate::RuleSystem;
use crate::alphabet::lines;
use crate::code::{End, RuleId};
use crate::range::Range;

/// In printed text, stands for a number that is not known. No UTF-8 text has this byte.
pub(crate) const UNKNOWN_NUMBER: u8 = 0xFF;

/// What can be seen of a step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub(crate) inputs: SmallVec<[Input; 1]>,
    pub(crate) output: SmallVec<[u8; 16]>,
    /// A bit for each condition, at the input position, at the turn, and at the end of the step. The
    /// last differs only if something is printed after the turn, or the run ends.
    pub(crate) conditions: [u128; 3],
    /// If it differs, the number of lines that are printed before the turn.
    pub(crate) early_lines: u32,
    pub(crate) end: End,
    /// Of a step that never ends: whether it keeps printing, or changing what formulas see.
    pub(crate) is_restless: bool,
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
    /// The states of each node, be the graph concrete.
    pub(crate) regions: bool,
    /// The steps may start from states that no run reaches.
    pub(crate) is_speculative: bool,
}

/// The conditions at the end of a step that has gone on after its turn.
pub(crate) fn final_conditions(system: &RuleSystem, at_turn: u128, now: u128) -> u128 {
    let lasting = system.code.lasting_conditions;
    (now & lasting) | (at_turn & !lasting)
}

impl Label {
    /// `early_bytes` of the output were printed before the turn.
    pub(crate) fn set_final_conditions(&mut self, conditions: u128, early_bytes: usize) {
        self.conditions[2] = conditions;
        if conditions != self.conditions[1] {
            self.early_lines =
                lines(&self.output[..early_bytes.min(self.output.len())]).len() as u32;
        }
    }

    /// False only if no sequence of inputs starts both steps.
    pub(crate) fn may_share_inputs(&self, other: &Self) -> bool {
        self.inputs.iter().zip(&other.inputs).all(|(a, b)| a.range.may_meet(b.range))
    }

    /// Whether a concrete step looks as this one says.
    pub(crate) fn describes(&self, concrete: &Self) -> bool {
        self.end == concrete.end
            && self.inputs.iter().map(|i| i.site).eq(concrete.inputs.iter().map(|i| i.site))
            && self.conditions == concrete.conditions
            && self.is_restless == concrete.is_restless
            && is_instance(&concrete.output, &self.output)
    }
}

/// Whether a printed number, in some format, may have this byte.
pub(crate) fn is_numeral(byte: u8) -> bool {
    byte.is_ascii_hexdigit() || b"-+ xX".contains(&byte)
}

/// Whether an output is the pattern, with numbers for some of its unknown ones.
pub(crate) fn is_instance(output: &[u8], pattern: &[u8]) -> bool {
    // For each length, whether so much of the output fits the pattern up to here.
    let fits = || {
        let mut ends: Vec<bool> = (0..=output.len()).map(|length| length == 0).collect();
        for &byte in pattern {
            let mut next = vec![false; ends.len()];
            for (at, &found) in output.iter().enumerate() {
                let is_digit = byte == UNKNOWN_NUMBER && is_numeral(found);
                next[at + 1] = (ends[at] && found == byte) || (is_digit && (ends[at] || next[at]));
            }
            ends = next;
        }
        ends[output.len()]
    };
    output == pattern || (pattern.contains(&UNKNOWN_NUMBER) && fits())
}
