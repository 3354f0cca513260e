//! Steps in which some inputs are chosen by a scheduler, and the others by chance.

use oxidd::{BooleanFunctionQuant, BooleanOperator};

use crate::relation::{Relation, Transition};
use crate::store::{Error, Set};
use crate::translate::Translator;

pub struct Choices(pub(crate) Vec<Choice>);

pub(crate) struct Choice {
    /// Its steps also read the chosen inputs.
    pub transition: Transition,
    inputs: Set,
    pub input_bits: usize,
}

impl Relation<'_> {
    /// The scheduler picks the event, and for each event these inputs.
    pub fn choices(&self, inputs: &[Vec<usize>]) -> Result<Choices, Error> {
        let bits = self.split.bits.borrow();
        let mut translator = Translator::new(self.store, self.layout, &bits);
        let choice = |transition: &Transition| {
            let chosen = &inputs[transition.event];
            let steps = match chosen.is_empty() {
                true => transition.steps.clone(),
                false => translator
                    .steps(&self.split.events[transition.event], |it| chosen.contains(&it))?,
            };
            Ok(Choice {
                transition: Transition { steps, ..transition.clone() },
                inputs: translator.input_cube(chosen.iter().copied())?,
                input_bits: chosen.iter().map(|&input| bits.input_words[input].len()).sum(),
            })
        };
        self.transitions.iter().map(choice).collect::<Result<_, _>>().map(Choices)
    }

    /// The states of `within` with a choice that may lead into `hoped`, and cannot into `feared`.
    pub fn can_choose(
        &self,
        choices: &Choices,
        [hoped, feared]: [&Set; 2],
        within: &Set,
    ) -> Result<Set, Error> {
        let (store, mut found) = (self.store, self.store.empty());
        for Choice { transition, inputs, .. } in &choices.0 {
            let good = store
                .minus(&self.preimage(hoped, transition)?, &self.preimage(feared, transition)?)?;
            found = store.or(&found, &within.apply_exists(BooleanOperator::And, &good, inputs)?)?;
        }
        Ok(found)
    }
}
