//! Makes an automaton smaller without changing the words that it accepts.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wherefore_graph::{Components, coarsest_partition};
use wherefore_system::Stop;

use super::{Meter, components_of, low_bits};
use crate::{Automaton, Transition};

pub(super) fn reduce(mut automaton: Automaton, meter: &Meter<'_>) -> Result<Automaton, Stop> {
    let components = components_of(&automaton, meter.budget)?;
    let is_accepting = |state: usize| components.accepting[components.of_node[state] as usize];
    keep_paths_to(&mut automaton, &components, is_accepting);
    simplify_marks(&mut automaton, &components);
    merge_bisimilar(&automaton, meter)
}

/// Removes the transitions after which no goal can be reached.
pub(super) fn keep_paths_to(
    automaton: &mut Automaton,
    components: &Components,
    is_goal: impl Fn(usize) -> bool,
) {
    let component = |state: usize| components.of_node[state] as usize;
    let mut useful = vec![false; components.accepting.len()];
    for state in components.iter().flatten().map(|&state| state as usize) {
        let leads_on = automaton.states[state].iter().any(|t| useful[component(t.target as usize)]);
        useful[component(state)] |= leads_on || is_goal(state);
    }
    for transitions in &mut automaton.states {
        transitions.retain(|transition| useful[component(transition.target as usize)]);
    }
}

/// Marks matter only within an accepting component, and there only those that some transition
/// lacks. So all components can share the same few bits.
fn simplify_marks(automaton: &mut Automaton, components: &Components) {
    let component = |state: usize| components.of_node[state] as usize;
    let mut lacking = vec![0; components.accepting.len()];
    for (state, transitions) in automaton.states.iter().enumerate() {
        let own = component(state);
        for inner in transitions.iter().filter(|t| component(t.target as usize) == own) {
            // One mark that it never carries keeps a rejecting component so.
            lacking[own] |=
                if components.accepting[own] { automaton.all_marks & !inner.marks } else { 1 };
        }
    }
    let count = lacking.iter().map(|marks| marks.count_ones()).max().unwrap_or(0);
    let all_marks = low_bits(count as usize);
    automaton.all_marks = all_marks;
    for transition in automaton.states.iter_mut().flatten() {
        // An entry is marked like the inside, which lets its source merge with the component.
        let target = component(transition.target as usize);
        let used = (0..64).filter(|bit| lacking[target] >> bit & 1 == 1).enumerate();
        let missed = used.filter(|(_, bit)| transition.marks >> bit & 1 == 0);
        let marks = missed.fold(all_marks, |marks, (packed, _)| marks & !(1 << packed));
        transition.marks = if components.accepting[target] { marks } else { 0 };
    }
}

/// Splits the states into classes until each class behaves in one way, and keeps the reachable ones.
fn merge_bisimilar(automaton: &Automaton, meter: &Meter<'_>) -> Result<Automaton, Stop> {
    let of_state =
        |state: usize, classes: &[u32]| behaviour(&automaton.states[state], classes, meter);
    let classes = coarsest_partition(automaton.state_count(), of_state, meter.budget)?;
    let mut states = Vec::new();
    for (state, &class) in classes.iter().enumerate() {
        if class as usize == states.len() {
            states.push(of_state(state, &classes)?);
        }
    }
    Ok(Automaton { states: reachable(states), all_marks: automaton.all_marks })
}

/// Transitions to classes, sorted, without those that another one makes needless.
fn behaviour(
    transitions: &[Transition],
    classes: &[u32],
    meter: &Meter<'_>,
) -> Result<Vec<Transition>, Stop> {
    let to_class = |t: &Transition| Transition { target: classes[t.target as usize], ..*t };
    let mut all: Vec<_> = transitions.iter().map(to_class).collect();
    all.sort_unstable();
    all.dedup();
    let mut kept = Vec::with_capacity(all.len());
    for parallel in all.chunk_by(|a, b| a.target == b.target) {
        for one in parallel {
            meter.compare_with(parallel.len())?;
            let covers = |other: &Transition| {
                other != one && one.guard.implies(other.guard) && one.marks & !other.marks == 0
            };
            kept.extend((!parallel.iter().any(covers)).then_some(*one));
        }
    }
    Ok(kept)
}

fn reachable(mut states: Vec<Vec<Transition>>) -> Vec<Vec<Transition>> {
    let mut order = IndexSet::<_, FxBuildHasher>::from_iter([Automaton::INITIAL]);
    let mut result = Vec::new();
    while let Some(&state) = order.get_index(result.len()) {
        let mut transitions = std::mem::take(&mut states[state as usize]);
        for transition in &mut transitions {
            transition.target = order.insert_full(transition.target).0 as u32;
        }
        result.push(transitions);
    }
    result
}
