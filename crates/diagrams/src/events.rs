//! Splits a circuit's step into events, one for each value of its selector. An event of a
//! concurrent model touches few latches, which is what saturation lives on.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use wherefore_circuit::{BitCircuit, Circuit, Graph, Lit, Node, Op, Specialiser};
use wherefore_system::{Budget, Failure, Stop};

use crate::tuning::VISIT_WORK;

pub(crate) struct Split {
    /// The circuit's own, with the nodes of the events.
    pub graph: Graph,
    /// It gains the gates of each condition that is asked for.
    pub bits: RefCell<BitCircuit>,
    pub events: Vec<Event>,
}

pub(crate) struct Event {
    /// Those that read the same inputs are neighbours, so that each input can be quantified early.
    pub parts: Vec<Part>,
}

/// One conjunct of an event.
pub(crate) struct Part {
    pub demand: Demand,
    /// The words that it reads, in rising order.
    pub latches: Vec<usize>,
    pub inputs: Vec<usize>,
}

pub(crate) enum Demand {
    Constraint(Lit),
    /// A latch, and those of its bits that may change, each with its new value.
    Next {
        latch: usize,
        bits: Vec<(usize, Lit)>,
    },
}

impl Split {
    pub(crate) fn new(circuit: &Circuit, budget: &Budget) -> Result<Self, Failure> {
        let (mut circuit, mut events) = (circuit.clone(), Vec::new());
        let mut bits = BitCircuit::with_variables(&circuit)?;
        if let Some(selector) = circuit.selector {
            let mut specialiser = Specialiser::new(&circuit, selector.input);
            let work = circuit.graph.len() as u64 * VISIT_WORK;
            for value in 0..selector.count {
                budget.set_progress(format!("{value} of {} events prepared", selector.count));
                budget.spend(work)?;
                let step = specialiser.specialise(&mut circuit, value as u128, budget)?;
                events.push(Event::new(
                    &circuit,
                    &step.constraints,
                    &step.next,
                    &mut bits,
                    budget,
                )?);
            }
        } else {
            let next = Vec::from_iter(circuit.latches.iter().map(|latch| latch.next));
            events.push(Event::new(&circuit, &circuit.constraints, &next, &mut bits, budget)?);
        }
        Ok(Self { graph: circuit.graph, bits: RefCell::new(bits), events })
    }
}

impl Event {
    fn new(
        circuit: &Circuit,
        constraints: &[Node],
        next: &[Node],
        bits: &mut BitCircuit,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (graph, mut parts) = (&circuit.graph, Vec::new());
        for &constraint in constraints.iter().filter(|&&it| graph.as_constant(it) != Some(1)) {
            let demand = Demand::Constraint(bits.literals(graph, constraint, budget)?[0]);
            parts.push(Part::new(demand, graph, constraint, budget)?);
        }
        for (latch, &next) in next.iter().enumerate() {
            if next != circuit.latches[latch].node {
                let values = bits.literals(graph, next, budget)?.to_vec();
                let all = bits.latch_words[latch].clone().zip(values);
                let changing = all.filter(|&(bit, value)| bits.latches[bit].lit != value).collect();
                parts.push(Part::new(Demand::Next { latch, bits: changing }, graph, next, budget)?);
            }
        }
        parts.sort_by_key(|part| part.inputs.first().copied());
        Ok(Self { parts })
    }

    /// The latch bits that it may change.
    pub(crate) fn written(&self) -> impl Iterator<Item = usize> {
        self.parts
            .iter()
            .flat_map(|part| match &part.demand {
                Demand::Constraint(_) => &[][..],
                Demand::Next { bits, .. } => bits,
            })
            .map(|&(bit, _)| bit)
    }
}

impl Part {
    fn new(demand: Demand, graph: &Graph, root: Node, budget: &Budget) -> Result<Self, Stop> {
        let mut part = Self { demand, latches: Vec::new(), inputs: Vec::new() };
        let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(node) = pending.pop() {
            match graph.op(node) {
                _ if !seen.insert(node) => {}
                Op::Latch(index) => part.latches.push(index),
                Op::Input(index) => part.inputs.push(index),
                op => pending.extend(op.operands()),
            }
        }
        part.latches.sort_unstable();
        part.inputs.sort_unstable();
        budget.spend(seen.len() as u64 * VISIT_WORK).map(|()| part)
    }

    pub(crate) fn written_latch(&self) -> Option<usize> {
        match self.demand {
            Demand::Constraint(_) => None,
            Demand::Next { latch, .. } => Some(latch),
        }
    }
}
