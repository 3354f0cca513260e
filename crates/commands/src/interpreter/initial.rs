//! Lists the initial states, for a search that lists all states.
//!
//! It halves the widest range of a variable, again and again, and drops each box in which the
//! bounds of some conjunct show it to be false.

use rustc_hash::FxHashMap;
use wherefore_system::{Budget, Halt, Label, Successors};

use super::{all_hold, ask_for_room};
use crate::tuning::{HALVING_WORK, STATES_PER_POLL};
use crate::{Commands, Term};

pub struct InitialStates<'a> {
    model: &'a Commands,
    conjuncts: &'a [Term],
    /// For each variable, the conjuncts that read it.
    readers: Vec<Vec<&'a Term>>,
    pending: Vec<Region>,
    count: usize,
}

/// The states whose variables lie between those of two.
struct Region {
    low: Vec<u64>,
    high: Vec<u64>,
    /// The variable in which it differs from a region that has been tested.
    halved: Option<usize>,
}

impl<'a> InitialStates<'a> {
    pub fn new(model: &'a Commands) -> Self {
        let conjuncts = model.initial.as_ref().map_or(&[][..], |initial| &initial.conjuncts);
        let mut readers = vec![Vec::new(); model.variables.len()];
        for conjunct in conjuncts {
            conjunct.reads().into_iter().for_each(|variable| readers[variable].push(conjunct));
        }
        let [low, high] = match model.initial {
            Some(_) => model.corners(),
            None => [model.default_state(), model.default_state()],
        };
        Self {
            model,
            conjuncts,
            readers,
            pending: vec![Region { low, high, halved: None }],
            count: 0,
        }
    }

    /// Appends those that are left. After the end of a turn it can go on.
    pub fn list(&mut self, out: &mut Successors, budget: &Budget) -> Result<(), Halt> {
        while let Some(region) = self.pending.pop() {
            if self.is_empty(&region) {
                continue;
            }
            if region.low != region.high {
                self.halve(region);
                budget.spend(HALVING_WORK * self.model.variables.len() as u64)?;
            } else if all_hold(self.model, self.conjuncts, &region.low)? {
                out.push(&region.low, Label::default());
                self.count += 1;
                if self.count.is_multiple_of(STATES_PER_POLL) {
                    ask_for_room(self.model, budget)?;
                }
            }
        }
        if self.count == 0 { Err(self.model.no_initial_state().into()) } else { Ok(()) }
    }

    fn is_empty(&self, region: &Region) -> bool {
        let mut known = FxHashMap::default();
        let mut is_false =
            |conjunct: &Term| conjunct.bounds(&region.low, &region.high, &mut known) == [0.0; 2];
        match region.halved {
            Some(index) => self.readers[index].iter().any(|conjunct| is_false(conjunct)),
            None => self.conjuncts.iter().any(is_false),
        }
    }

    fn halve(&mut self, Region { low, high, .. }: Region) {
        let variables = &self.model.variables;
        let width =
            |index: usize| variables[index].field.bits(&high) - variables[index].field.bits(&low);
        let index = (0..variables.len()).rev().max_by_key(|&index| width(index)).unwrap_or(0);
        let field = variables[index].field;
        let middle = field.read(&low).wrapping_add_unsigned(width(index) / 2);
        let (mut below, mut above) = (high.clone(), low.clone());
        field.write(&mut below, middle);
        field.write(&mut above, middle + 1);
        self.pending.push(Region { low: above, high, halved: Some(index) });
        self.pending.push(Region { low, high: below, halved: Some(index) });
    }
}
