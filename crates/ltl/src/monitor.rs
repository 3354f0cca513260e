//! Follows an automaton over a word, one letter at a time.

use std::collections::BTreeMap;

use wherefore_system::{Budget, Stop};

use crate::automaton::{add, has};
use crate::{Automaton, Formula, Observer, Untimed, translate};

/// Its state is the set of states that the automaton may be in, as words of bits. With an observer
/// it is a list of such sets, each followed by the registers that go with it.
pub struct Tracker {
    automaton: Automaton,
    observer: Option<Observer>,
}

impl Tracker {
    /// Tells whether a word can still go on to satisfy the formula.
    pub fn of_models(untimed: Untimed, budget: &Budget) -> Result<Self, Stop> {
        let automaton = Automaton::of_models(&untimed.formula, None, budget)?;
        Ok(Self { automaton, observer: untimed.observer })
    }

    /// The state before the first letter.
    pub fn start(&self) -> Vec<u64> {
        let registers = self.observer.iter().flat_map(Observer::start);
        self.automaton.initial_set().into_iter().chain(registers).collect()
    }

    /// The state after a letter with one of these valuations. It is all zeros if no run is left.
    pub fn next(&self, state: &[u64], valuations: &[u64]) -> Vec<u64> {
        let Some(observer) = &self.observer else {
            return self.automaton.set_after(state, valuations);
        };
        let mut sets = BTreeMap::<Vec<u64>, Vec<u64>>::new();
        for entry in state.chunks(self.entry_width()) {
            // A store of states may have dropped zeros at the end.
            let mut registers = entry.get(self.set_width()..).unwrap_or_default().to_vec();
            registers.resize(observer.registers().len(), 0);
            for (after, seen) in valuations.iter().flat_map(|&it| observer.outcomes(&registers, it))
            {
                let reached = self.automaton.set_after(entry, &[seen]);
                if reached.iter().any(|&word| word != 0) {
                    let set = sets.entry(after).or_insert_with(|| vec![0; reached.len()]);
                    set.iter_mut().zip(reached).for_each(|(word, more)| *word |= more);
                }
            }
        }
        sets.into_iter().flat_map(|(registers, set)| set.into_iter().chain(registers)).collect()
    }

    fn may_be_in(&self, state: &[u64], member: u32) -> bool {
        state.chunks(self.entry_width()).any(|entry| has(entry, member))
    }

    fn set_width(&self) -> usize {
        self.automaton.state_count().div_ceil(64)
    }

    fn entry_width(&self) -> usize {
        self.set_width() + self.observer.as_ref().map_or(0, |it| it.registers().len())
    }
}

/// Watches a word for a bad prefix.
pub struct Monitor(Option<(Tracker, u32)>);

impl Monitor {
    /// For a formula that is not timed. Its states have [`Self::width`] words.
    pub fn new(formula: &Formula, budget: &Budget) -> Result<Self, Stop> {
        Self::of(Untimed { formula: formula.clone(), observer: None }, budget)
    }

    pub fn of(untimed: Untimed, budget: &Budget) -> Result<Self, Stop> {
        let found = translate::bad_prefixes(&untimed.formula, None, budget)?;
        let observer = untimed.observer;
        Ok(Self(found.map(|(automaton, done)| (Tracker { automaton, observer }, done))))
    }

    /// The automaton, and its state after a bad prefix. `None` if the formula has no such prefix.
    pub fn automaton(&self) -> Option<(&Automaton, u32)> {
        self.0.as_ref().map(|(tracker, done)| (&tracker.automaton, *done))
    }

    pub fn width(&self) -> usize {
        self.0.as_ref().map_or(1, |(tracker, _)| tracker.entry_width())
    }

    /// The state before the first letter.
    pub fn start(&self) -> Vec<u64> {
        self.0.as_ref().map_or(vec![0], |(tracker, _)| tracker.start())
    }

    pub fn next(&self, state: &[u64], valuation: u64) -> Vec<u64> {
        let Some((tracker, done)) = &self.0 else { return vec![0] };
        let mut next = tracker.next(state, &[valuation]);
        if self.is_violated(state) {
            next.resize(next.len().max(self.width()), 0);
            add(&mut next, *done);
        }
        next
    }

    /// Whether the letters so far are a bad prefix.
    pub fn is_violated(&self, state: &[u64]) -> bool {
        self.0.as_ref().is_some_and(|(tracker, done)| tracker.may_be_in(state, *done))
    }
}
