//! Splitting by cases. Pointers that are stored at uncertain offsets of bytes, as an allocator's
//! are, make formulas that no solver likes. If an input with few values is the cause, the program
//! is executed once for each of them instead.

use wherefore_circuit::Node;

use super::Executor;
use crate::Case;
use crate::tuning::MAX_CASES;

impl Executor<'_> {
    /// The value that the case gives the next input.
    pub(super) fn pinned_input(&self) -> Option<i128> {
        self.case.pins.iter().find(|pin| pin.input == self.inputs.len()).map(|pin| pin.value)
    }

    /// Ends the execution if the first input with few values that has a part in an offset is found.
    pub(super) fn split_on(&mut self, offset: Node) {
        if !self.cases.is_empty() || !self.tangled.insert(offset) {
            return;
        }
        let support = self.words.graph.support([offset]);
        let so_far: i128 = self.case.pins.iter().map(|pin| pin.siblings).product();
        for (at, &input) in self.inputs.iter().enumerate().filter(|it| support[it.1.index()]) {
            let range = self.words.own_range(input);
            if range.count() > 1 && range.count().saturating_mul(so_far) <= MAX_CASES {
                self.cases =
                    range.numbers().map(|value| self.case.with(at, value, range.count())).collect();
                return;
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    /// In the order of execution.
    input: usize,
    value: i128,
    siblings: i128,
}

impl Case {
    /// A pin may change which inputs follow, so the later ones are dropped.
    fn with(&self, input: usize, value: i128, siblings: i128) -> Self {
        let earlier = self.pins.iter().copied().filter(|pin| pin.input < input);
        Self { pins: earlier.chain([Pin { input, value, siblings }]).collect() }
    }
}
