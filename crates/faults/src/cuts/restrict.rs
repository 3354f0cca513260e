//! The restricted model of some faults: what is left of a plant when all others are ruled out.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use wherefore_commands::Term;

use super::needs::Needs;
use crate::catalogue::{Fault, View};
use crate::diagram::{Families, Scope};
use crate::plant::{Cut, Plant};

/// Knows which terms cannot change with few faults, so that a restricted model is small.
#[derive(Clone, Copy)]
pub(crate) struct Restrictor<'a> {
    pub plant: &'a Plant,
    pub needs: Option<&'a Needs>,
    pub families: &'a Families,
}

impl Restrictor<'_> {
    /// The goals are parts of the plant's terms, or variables.
    pub(crate) fn restrict(&self, goals: &[Term], view: View<'_>, is_whole: bool) -> Plant {
        let faults = view.only.unwrap_or_default();
        let possible = RefCell::new(FxHashMap::default());
        let known = |term: &Term| {
            let needs = self.needs?;
            let Scope::Block(block) = needs.scopes.of(term) else { return None };
            let mut possible = possible.borrow_mut();
            let states =
                possible.entry(block).or_insert_with(|| self.states_within(needs, block, faults));
            let mut values =
                states.iter().map(|&state| term.value(&needs.blocks[block].states[state]).ok());
            let first = values.next()?;
            first.filter(|_| values.all(|value| value == first))
        };
        self.plant.extract(&Cut { goals, view, known: &known, is_whole, separates: false })
    }

    /// Those of a block that a run with only these faults might reach.
    fn states_within(&self, needs: &Needs, block: usize, faults: &[Fault]) -> Vec<usize> {
        let least = &needs.blocks[block].least;
        (0..least.len())
            .filter(|&it| self.families.count_within(least[it], faults, 1) > 0)
            .collect()
    }
}
