//! The product of a system with an automaton, which reads the atoms of each step's source.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wherefore_graph::{Components, OUTSIDE};
use wherefore_ltl::{Automaton, Transition};
use wherefore_system::{
    Actors, Budget, Expander, Flags, Halt, Label, Observable, Observer, Stop, Successors, System,
    Witness,
};

/// A state is the automaton's in one word, and then the system's.
pub(super) struct Product<'a> {
    inner: Arc<dyn Observable + 'a>,
    nodes: Vec<Node>,
    acceptance: Option<u64>,
    /// Whether the automaton was once unable to wait at its start.
    has_pruned: AtomicBool,
}

/// A state of the automaton.
struct Node {
    /// Those with marks come first: a depth-first search follows the first step first.
    arcs: Vec<Transition>,
    /// Its component, if that accepts.
    component: Option<u32>,
    /// Whether entering it ends the search.
    is_final: bool,
}

impl<'a> Product<'a> {
    pub(super) fn new(
        inner: Arc<dyn Observable + 'a>,
        automaton: &Automaton,
        ends_early: bool,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (count, all_marks) = (automaton.state_count(), automaton.all_marks());
        let arcs =
            |state| automaton.transitions(state as u32).iter().map(|it| (it.target, it.marks));
        let start = [Automaton::INITIAL as usize].into_iter();
        let components = Components::marked(count, start, all_marks, arcs, budget)?;
        let node = |state: u32| {
            let mut arcs = automaton.transitions(state).to_vec();
            arcs.sort_by_key(|arc| arc.marks == 0);
            let is_final = ends_early && automaton.accepts_everything(state);
            let component = Some(components.of_node[state as usize])
                .filter(|&it| !is_final && it != OUTSIDE && components.accepting[it as usize]);
            Node { arcs, component, is_final }
        };
        let nodes = Vec::from_iter((0..count as u32).map(node));
        let acceptance = nodes.iter().any(|node| node.component.is_some()).then_some(all_marks);
        Ok(Self { inner, nodes, acceptance, has_pruned: false.into() })
    }

    pub(super) fn has_all_states(&self) -> bool {
        !self.has_pruned.load(Relaxed)
    }

    pub(super) fn project(&self, mut witness: Witness) -> Result<Witness, Halt> {
        witness.states.iter_mut().for_each(|state| _ = state.remove(0));
        let (mut expander, mut successors) = (self.inner.expander(), Successors::default());
        for (state, step) in witness.states.iter().zip(&mut witness.steps) {
            successors.truncate(0);
            expander.expand(state, &mut successors)?;
            *step %= successors.len();
        }
        Ok(witness)
    }
}

impl System for Product<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        let mut starts = Successors::default();
        self.inner.initial(&mut starts)?;
        for (state, label) in starts.iter() {
            out.push_joined(&[Automaton::INITIAL.into()], state, label);
        }
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.observer()
    }
}

impl Observable for Product<'_> {
    fn observer(&self) -> Box<dyn Observer + '_> {
        let (arcs, steps) = Default::default();
        Box::new(Pairer { product: self, inner: self.inner.observer(), arcs, steps })
    }

    fn acceptance(&self) -> Option<u64> {
        self.acceptance
    }

    fn component(&self, state: &[u64]) -> Option<u32> {
        self.nodes[state[0] as usize].component
    }
}

/// Gives all the system's steps for the first arc that is enabled, then for the second, and so on.
struct Pairer<'a> {
    product: &'a Product<'a>,
    inner: Box<dyn Observer + 'a>,
    arcs: Vec<&'a Transition>,
    steps: Successors,
}

impl Expander for Pairer<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let Product { nodes, has_pruned, .. } = self.product;
        let (node, state) = (state[0] as u32, &state[1..]);
        let valuation = self.inner.valuation(state)?;
        self.arcs.clear();
        self.arcs.extend(nodes[node as usize].arcs.iter().filter(|it| it.guard.admits(valuation)));
        // Reading first keeps the threads from fighting over the flag.
        if node == Automaton::INITIAL
            && !has_pruned.load(Relaxed)
            && self.arcs.iter().all(|arc| arc.target != node)
        {
            has_pruned.store(true, Relaxed);
        }
        if self.arcs.iter().any(|arc| nodes[arc.target as usize].is_final) {
            return Ok(Flags::REFUTED);
        } else if self.arcs.is_empty() {
            return Ok(Flags::NONE);
        }
        self.steps.truncate(0);
        self.inner.expand(state, &mut self.steps)?;
        for arc in &self.arcs {
            for (target, label) in self.steps.iter() {
                out.push_joined(&[arc.target.into()], target, Label { marks: arc.marks, ..label });
            }
        }
        Ok(Flags::NONE)
    }
}

impl Observer for Pairer<'_> {
    fn valuation(&mut self, state: &[u64]) -> Result<u64, Halt> {
        self.inner.valuation(&state[1..])
    }

    fn actors(&self, step: usize) -> Actors {
        self.inner.actors(step % self.steps.len())
    }
}
