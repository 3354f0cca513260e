//! A run to a bad condition: rings of states outwards from the initial ones, and a way back.

use oxidd::BooleanFunction;
use oxidd::util::OptBool;
use wherefore_circuit::{BitCircuit, Run};
use wherefore_system::Failure;

use crate::relation::{Relation, Transition};
use crate::store::{Error, Set};
use crate::translate::Translator;
use crate::tuning::SHORTEST_RUN_WORK;

/// All states so far, after each of a row of images.
struct Rings {
    rings: Vec<Set>,
    is_shortest: bool,
}

fn defect() -> Error {
    Failure::Internal("the diagrams have a state that no run reaches".into()).into()
}

impl Relation<'_> {
    /// `targets` are the reachable states that meet the condition. Also says whether no run is
    /// shorter.
    pub fn run_to(&self, bad: usize, targets: &Set) -> Result<(Run, bool), Error> {
        let (store, budget) = (self.store, &self.store.budget);
        let Rings { rings, is_shortest } = self.rings(targets)?;
        let bits = &mut *self.split.bits.borrow_mut();
        let condition =
            bits.literals(&self.split.graph, self.circuit.bad[bad].condition, budget)?[0];
        let mut ring = rings.len() - 1;
        let mut state = pick(&store.and(&rings[ring], targets)?, &self.layout.latches)?;
        let last = Translator::new(store, self.layout, bits).in_state(&state).literal(condition)?;
        let mut inputs = vec![pick(&last, &self.layout.inputs)?];
        while ring > 0 {
            let target = self.singleton(&state, 0)?;
            if store.is_empty(&store.and(&rings[ring - 1], &target)?) {
                let (transition, sources) = self.way_back(&target, &rings[ring - 1])?;
                let source = pick(&sources, &self.layout.latches)?;
                inputs.push(self.inputs_between(bits, transition, [&source, &state])?);
                state = source;
            }
            ring -= 1;
        }
        inputs.reverse();
        Ok((bits.run(&state, &inputs), is_shortest))
    }

    /// Breadth first for a while. Then each event makes a ring of its own, which is much cheaper.
    fn rings(&self, targets: &Set) -> Result<Rings, Error> {
        let (store, budget) = (self.store, &self.store.budget);
        let patience = budget.work() + budget.work().max(SHORTEST_RUN_WORK);
        let (mut found, mut frontier) = (self.initial.clone(), self.initial.clone());
        let mut rings = Rings { rings: vec![found.clone()], is_shortest: true };
        let is_short_of = |found: &Set| store.and(found, targets).map(|met| store.is_empty(&met));
        while is_short_of(&frontier)? {
            store.note(&format!("a violation exists; ring {} of the way there", rings.rings.len()));
            rings.is_shortest &= budget.work() < patience;
            let before = found.clone();
            for transition in &self.transitions {
                let sources = if rings.is_shortest { &frontier } else { &found };
                found = store.or(&found, &self.image(sources, transition)?)?;
                if !rings.is_shortest {
                    rings.rings.push(found.clone());
                }
            }
            frontier = store.minus(&found, &before)?;
            if store.is_empty(&frontier) {
                return Err(defect());
            }
            rings.rings.push(found.clone());
        }
        Ok(rings)
    }

    fn way_back(&self, target: &Set, ring: &Set) -> Result<(&Transition, Set), Error> {
        for transition in &self.transitions {
            let sources = self.store.and(&self.preimage(target, transition)?, ring)?;
            if !self.store.is_empty(&sources) {
                return Ok((transition, sources));
            }
        }
        Err(defect())
    }

    fn inputs_between(
        &self,
        bits: &BitCircuit,
        transition: &Transition,
        [source, target]: [&[bool]; 2],
    ) -> Result<Vec<bool>, Error> {
        let mut translator = Translator::new(self.store, self.layout, bits).in_state(source);
        let steps = translator.steps(&self.split.events[transition.event], |_| true)?;
        let mut inputs =
            pick(&self.store.and(&steps, &self.singleton(target, 1)?)?, &self.layout.inputs)?;
        if let Some(selector) = self.circuit.selector {
            for (significance, bit) in bits.input_words[selector.input].clone().enumerate() {
                inputs[bit] = (transition.event as u128) >> significance & 1 == 1;
            }
        }
        Ok(inputs)
    }

    /// One state, over the present values or, `below` them, over the next ones.
    fn singleton(&self, state: &[bool], below: u32) -> Result<Set, Error> {
        let levels = self.layout.latches.iter().map(|level| level + below);
        let mut literals = Vec::from_iter(levels.zip(state.iter().copied()));
        literals.sort_unstable();
        self.store.cube(literals.into_iter())
    }
}

/// The values at these levels of one member, with zeros where there is a choice.
fn pick(set: &Set, levels: &[u32]) -> Result<Vec<bool>, Error> {
    let cube = set.pick_cube(|_, _, _| false).ok_or_else(defect)?;
    Ok(levels.iter().map(|&level| cube[level as usize] == OptBool::True).collect())
}
