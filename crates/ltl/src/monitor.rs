//! Watches a word for a bad prefix, one letter at a time.

use wherefore_system::{Budget, Stop};

use crate::automaton::{add, has};
use crate::{Automaton, Formula, translate};

/// Its state is a set of automaton states, as [`Self::width`] words of bits.
pub struct Monitor(Option<(Automaton, u32)>);

impl Monitor {
    pub fn new(formula: &Formula, budget: &Budget) -> Result<Self, Stop> {
        translate::bad_prefixes(formula, None, budget).map(Self)
    }

    /// The automaton, and its state after a bad prefix. `None` if the formula has no such prefix.
    pub fn automaton(&self) -> Option<(&Automaton, u32)> {
        self.0.as_ref().map(|(automaton, done)| (automaton, *done))
    }

    pub fn width(&self) -> usize {
        self.0.as_ref().map_or(1, |(automaton, _)| automaton.state_count().div_ceil(64))
    }

    /// The state before the first letter.
    pub fn start(&self) -> Vec<u64> {
        self.0.as_ref().map_or(vec![0], |(automaton, _)| automaton.initial_set())
    }

    pub fn next(&self, state: &[u64], valuation: u64) -> Vec<u64> {
        let Some((automaton, done)) = &self.0 else { return vec![0] };
        let mut next = automaton.set_after(state, &[valuation]);
        if has(state, *done) {
            add(&mut next, *done);
        }
        next
    }

    /// Whether the letters so far are a bad prefix.
    pub fn is_violated(&self, state: &[u64]) -> bool {
        self.0.as_ref().is_some_and(|&(_, done)| has(state, done))
    }
}
