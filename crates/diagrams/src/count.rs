//! How many states and steps there are.

use oxidd::BooleanFunction;
use oxidd::util::SatCountCache;
use oxidd::util::num::Natural;
use rustc_hash::FxBuildHasher;
use wherefore_system::Count;

use crate::Choices;
use crate::relation::Relation;
use crate::store::{Error, Set};

fn count_of(number: &Natural) -> Count {
    u64::try_from(number).map_or_else(|_| Count::Large(number.to_string()), Count::from)
}

impl Relation<'_> {
    pub fn count(&self, states: &Set) -> Count {
        count_of(&self.solutions(states, self.layout.latches.len()))
    }

    /// The pairs of one of these states and a successor, where a dead end is its own. With
    /// `choices`, a pair counts once for each choice that has it.
    pub fn count_steps(&self, states: &Set, choices: Option<&Choices>) -> Result<Count, Error> {
        let (store, bits) = (self.store, self.layout.latches.len());
        let dead_ends = store.minus(states, &self.predecessors(&store.all, states)?)?;
        let mut total = self.solutions(&dead_ends, bits);
        let Some(choices) = choices else {
            let steps = store.and(states, &self.all_steps()?)?;
            return Ok(count_of(&(total + self.solutions(&steps, 2 * bits))));
        };
        for choice in &choices.0 {
            let variables = bits + choice.transition.written.len() + choice.input_bits;
            total =
                total + self.solutions(&store.and(states, &choice.transition.steps)?, variables);
        }
        Ok(count_of(&total))
    }

    /// Those of all events, over the present and the next value of each latch.
    fn all_steps(&self) -> Result<Set, Error> {
        let (store, mut levels) = (self.store, self.layout.latches.clone());
        levels.sort_unstable_by(|a, b| b.cmp(a));
        let mut all = store.empty();
        for transition in &self.transitions {
            let mut frame = store.all.clone();
            for &level in levels.iter().filter(|it| transition.written.binary_search(it).is_err()) {
                let then = store.node(level + 1, frame.clone(), store.empty())?;
                frame = store.node(level, then, store.node(level + 1, store.empty(), frame)?)?;
                store.step()?;
            }
            all = store.or(&all, &store.and(&transition.steps, &frame)?)?;
            store.poll()?;
        }
        Ok(all)
    }

    /// The set reads no more than so many variables, whose values are counted.
    fn solutions(&self, set: &Set, variables: usize) -> Natural {
        let levels = self.layout.roles.len() as u32;
        let mut cache = SatCountCache::<Natural, FxBuildHasher>::default();
        set.sat_count(levels, &mut cache) >> (levels - variables as u32)
    }
}
