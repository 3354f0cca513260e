//! The initial states and the steps of a circuit.

use oxidd::BooleanFunctionQuant;
use wherefore_circuit::{Circuit, Node};

use crate::events::Split;
use crate::order::Layout;
use crate::store::{Error, Set, Store};
use crate::translate::Translator;

pub struct Relation<'a> {
    pub store: &'a Store,
    pub(crate) circuit: &'a Circuit,
    pub(crate) split: &'a Split,
    pub(crate) layout: &'a Layout,
    pub(crate) initial: Set,
    /// By their highest levels, from the top down. Those that can never happen are left out.
    pub(crate) transitions: Vec<Transition>,
}

/// The steps of one event.
#[derive(Clone)]
pub(crate) struct Transition {
    /// The value of the selector.
    pub event: usize,
    /// It says nothing of the next value of a bit that is not written.
    pub steps: Set,
    /// The levels of the latch bits that it may change, from the top down.
    pub written: Vec<u32>,
    /// The highest level that it reads or writes.
    pub top: u32,
}

impl<'a> Relation<'a> {
    pub(crate) fn new(
        circuit: &'a Circuit,
        split: &'a Split,
        layout: &'a Layout,
        store: &'a Store,
    ) -> Result<Self, Error> {
        let (initial, transitions) = (store.empty(), Vec::new());
        let mut relation = Self { store, circuit, split, layout, initial, transitions };
        relation.initial = relation.initial_states()?;
        let bits = split.bits.borrow();
        let mut translator = Translator::new(store, layout, &bits);
        for (index, event) in split.events.iter().enumerate() {
            store.note(&format!("{index} of {} events translated", split.events.len()));
            let steps = translator.steps(event, |_| false)?;
            let mut written = Vec::from_iter(event.written().map(|bit| layout.latches[bit]));
            written.sort_unstable();
            let top = written.iter().copied().fold(layout.paired(store.top(&steps)), u32::min);
            if !store.is_empty(&steps) {
                relation.transitions.push(Transition { event: index, steps, written, top });
            }
        }
        relation.transitions.sort_by_key(|transition| transition.top);
        Ok(relation)
    }

    fn initial_states(&self) -> Result<Set, Error> {
        let mut given = Vec::new();
        for (bit, &level) in self.split.bits.borrow().latches.iter().zip(&self.layout.latches) {
            given.extend(bit.initial.map(|value| (level, value)));
        }
        given.sort_unstable();
        let first = self.store.cube(given.into_iter())?;
        self.circuit.initial.iter().try_fold(first, |states, &it| self.satisfying(&states, it))
    }

    pub fn circuit(&self) -> &Circuit {
        self.circuit
    }

    pub fn initial(&self) -> &Set {
        &self.initial
    }

    /// The states of `within` that meet a condition of the circuit's graph, under some input.
    pub fn satisfying(&self, within: &Set, condition: Node) -> Result<Set, Error> {
        let bits = &mut *self.split.bits.borrow_mut();
        let lit = bits.literals(&self.split.graph, condition, &self.store.budget)?[0];
        let mut translator = Translator::new(self.store, self.layout, bits);
        let inputs = translator.input_cube(0..self.circuit.inputs.len())?;
        Ok(translator.restricted(within, lit)?.exists(&inputs)?)
    }

    /// The states of `within` that have a step into `set`.
    pub fn predecessors(&self, set: &Set, within: &Set) -> Result<Set, Error> {
        let mut found = self.store.empty();
        for transition in &self.transitions {
            let own = self.store.and(&self.preimage(set, transition)?, within)?;
            found = self.store.or(&found, &own)?;
        }
        Ok(found)
    }

    /// The states with a path to `goal` over states of `through`. Each event works on what the one
    /// before it has found, which takes far fewer rounds than there are steps.
    pub fn can_reach(&self, through: &Set, goal: &Set) -> Result<Set, Error> {
        let mut found = goal.clone();
        for round in 1.. {
            self.store.note(&format!("round {round} of a search backwards"));
            let before = found.clone();
            for transition in &self.transitions {
                let more = self.store.and(&self.preimage(&found, transition)?, through)?;
                found = self.store.or(&found, &more)?;
            }
            if found == before {
                break;
            }
        }
        Ok(found)
    }
}
