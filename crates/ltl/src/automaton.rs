//! Transition-based generalised Büchi automata.

use wherefore_system::{Budget, Stop};

use crate::Formula;
use crate::translate::{self, Meter};

/// A conjunction of atoms and negated atoms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guard {
    pub required: u64,
    pub forbidden: u64,
}

impl Guard {
    #[inline]
    pub fn admits(self, valuation: u64) -> bool {
        valuation & self.required == self.required && valuation & self.forbidden == 0
    }

    pub(crate) fn implies(self, other: Self) -> bool {
        other.required & !self.required == 0 && other.forbidden & !self.forbidden == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Transition {
    pub target: u32,
    /// The acceptance sets that it belongs to, one bit each.
    pub marks: u64,
    pub guard: Guard,
}

/// A run reads one valuation with each transition. It accepts if it sees each mark of
/// [`Self::all_marks`] infinitely often; if there are none, every infinite run accepts.
#[derive(Clone, Debug)]
pub struct Automaton {
    pub(crate) states: Vec<Vec<Transition>>,
    pub(crate) all_marks: u64,
}

impl Automaton {
    pub const INITIAL: u32 = 0;

    /// Accepts the words that satisfy the formula. With `valuations`, it is smaller, and right only
    /// for words made of them.
    pub fn of_models(
        formula: &Formula,
        valuations: Option<&[u64]>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        translate::infinite_words(formula, true, valuations, &Meter::counting(budget))
    }

    /// Like [`Self::of_models`], for the words that violate the formula.
    pub fn of_violations(
        formula: &Formula,
        valuations: Option<&[u64]>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        translate::infinite_words(formula, false, valuations, &Meter::counting(budget))
    }

    /// Like [`Self::of_violations`], but it gives up when the turn ends.
    pub fn of_violations_in_turn(formula: &Formula, turn: &Budget) -> Result<Self, Stop> {
        translate::infinite_words(formula, false, None, &Meter::spending(turn))
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// The low bits, without gaps.
    pub fn all_marks(&self) -> u64 {
        self.all_marks
    }

    pub fn transitions(&self, state: u32) -> &[Transition] {
        &self.states[state as usize]
    }

    pub fn enabled(&self, state: u32, valuation: u64) -> impl Iterator<Item = &Transition> {
        self.transitions(state).iter().filter(move |transition| transition.guard.admits(valuation))
    }

    /// The set of just the initial state. A set of states is a bit for each, in words.
    pub fn initial_set(&self) -> Vec<u64> {
        let words = 0..self.state_count().div_ceil(64);
        words.map(|word| u64::from(word == 0) << Self::INITIAL).collect()
    }

    /// The states that a letter with one of these valuations leads to from a set.
    pub fn set_after(&self, set: &[u64], valuations: &[u64]) -> Vec<u64> {
        let mut next = vec![0; self.state_count().div_ceil(64)];
        for state in (0..self.state_count() as u32).filter(|&state| has(set, state)) {
            for arc in valuations.iter().flat_map(|&valuation| self.enabled(state, valuation)) {
                add(&mut next, arc.target);
            }
        }
        next
    }

    /// Whether it accepts whatever follows from this state, by a loop that is always enabled.
    pub fn accepts_everything(&self, state: u32) -> bool {
        let free = Transition { target: state, marks: self.all_marks, guard: Guard::default() };
        self.transitions(state).contains(&free)
    }
}

pub(crate) fn has(set: &[u64], state: u32) -> bool {
    set.get(state as usize / 64).is_some_and(|word| word >> (state % 64) & 1 == 1)
}

pub(crate) fn add(set: &mut [u64], state: u32) {
    set[state as usize / 64] |= 1 << (state % 64);
}
