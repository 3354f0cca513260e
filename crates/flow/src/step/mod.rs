//! One round of a main loop as a circuit.
//!
//! The code before the loop runs once, on constants. The variables that are live at the loop's head
//! then become latches, and the body is executed symbolically, with its inner loops unrolled.

mod forks;
mod unroll;
mod words;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use wherefore_circuit::{Circuit, Node, Op};
use wherefore_program::{BlockId, ExprId, ProcId};
use wherefore_smt::Term;
use wherefore_system::Budget;

use crate::tuning::{MAX_LIVE_ENTRIES, MAX_PROPAGATED_ENTRIES};
use crate::{Component, Flow, NodeId, Obstacle, Subject, Unbuilt, build};
use unroll::{State, Unroller};
use words::{Cells, Words};

/// A loop of the entry procedure that is entered only at its head.
pub struct Cycle {
    pub head: BlockId,
    /// The one block that leads back to the head. It does nothing else.
    pub end: BlockId,
    /// Numbers that are wanted of each step. They cannot fail.
    pub probes: Vec<ExprId>,
}

/// An input statement, in one round of the loops around it.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// The block that it starts.
    pub block: BlockId,
    pub when: Node,
    /// An index into the circuit's inputs.
    pub input: usize,
}

/// A circuit that has no constraints and no bad states yet, and what its step does.
#[derive(Debug, Default)]
pub struct Step {
    pub circuit: Circuit,
    /// When the step comes back to the head, if it can.
    pub goes_on: Option<Node>,
    /// By property: when the run ends there.
    pub hits: BTreeMap<usize, Node>,
    /// Nothing is known of a step that meets one of these.
    pub obstacles: Vec<(Obstacle, Node)>,
    /// In the order of execution. The circuit's other inputs are cells that have no value.
    pub reads: Vec<Read>,
    /// When each block is entered, once for each copy of it.
    pub entered: Vec<(ProcId, BlockId, Node)>,
    /// Their values when the step goes on or ends at a property.
    pub probes: Vec<Node>,
}

impl Step {
    pub fn of(subject: Subject<'_>, cycle: &Cycle, budget: &Budget) -> Result<Self, Unbuilt> {
        let (flow, head) = flow_of(subject, cycle, budget)?;
        let order = &flow.routines[0].order;
        let place = order.iter().position(|it| it.nodes()[0] == head).ok_or(UNSETTLED)?;
        let mut setup = Unroller::new(&flow, None, budget);
        setup.arrive(flow.start(), State::default());
        setup.sequence(&order[..place])?;
        let initial = setup.sole_state(head).ok_or(UNSETTLED)?;

        let widths = cycle.probes.iter().map(|&it| subject.program.exprs.ty(it).bits());
        let mut unroller = Unroller::new(&flow, Some(widths.collect()), budget);
        let circuit = &mut unroller.step.circuit;
        let (state, latches) = latches(&flow, head, (&initial, &setup.step.circuit), circuit)?;
        unroller.arrive(head, state);
        unroller.node(head)?;
        if let Component::Loop(_, body) = &order[place] {
            unroller.sequence(body)?;
        }
        unroller.sequence(&order[place + 1..])?;
        let next = unroller.leave(head);
        let mut step = unroller.finish();
        if let Some(next) = next {
            step.goes_on = Some(next.guard(&mut step.circuit.graph));
            let mut words = Words::new(&flow, &mut step.circuit, &next.values);
            let values = latches.iter().map(|(variable, _)| words.variable(*variable));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            for ((_, cells), values) in latches.iter().zip(values) {
                cells.iter().zip(&*values).for_each(|(&it, &next)| step.circuit.set_next(it, next));
            }
        }
        let Circuit { graph, latches, inputs, .. } = &step.circuit;
        tracing::debug!(
            nodes = graph.len(),
            latches = latches.len(),
            inputs = inputs.len(),
            "a step"
        );
        Ok(step)
    }
}

const UNSETTLED: Unbuilt =
    Unbuilt::Inexpressible("a start that ends the run, or depends on a cell that has no value");

/// Edges are not joined, so that each block keeps its node. Also gives the head's.
fn flow_of(
    subject: Subject<'_>,
    cycle: &Cycle,
    budget: &Budget,
) -> Result<(Flow, NodeId), Unbuilt> {
    let mut flow = build::build(subject, Some(cycle), budget)?;
    if flow.routines.len() > 1 {
        return Err(Unbuilt::Inexpressible("recursion"));
    } else if flow.nodes.len() * flow.extents.len() > MAX_LIVE_ENTRIES {
        return Err(Unbuilt::TooLarge);
    }
    let [head, end] = [cycle.head, cycle.end].map(|block| {
        flow.nodes.iter().position(|it| it.procedure == subject.entry && it.block == Some(block))
    });
    flow.probed = end;
    flow.prune(budget)?;
    // Unrolling folds the constants of a step anyway.
    if flow.nodes.iter().map(|node| node.live.len()).sum::<usize>() <= MAX_PROPAGATED_ENTRIES {
        flow.propagate(budget)?;
        flow.prune(budget)?;
    }
    flow.arrange(budget)?;
    Ok((flow, head.ok_or(UNSETTLED)?))
}

/// The state in which a step starts, and its variables that are latches. The others are constants.
fn latches(
    flow: &Flow,
    head: NodeId,
    (initial, setup): (&State, &Circuit),
    circuit: &mut Circuit,
) -> Result<(State, Vec<(Term, Cells)>), Unbuilt> {
    let edges = flow.reachable(head).into_iter().flat_map(|node| &flow.nodes[node].edges);
    let written: FxHashSet<_> = edges.flat_map(|edge| &edge.updates).map(|it| it.0).collect();
    let (mut state, mut latches) = (State::default(), Vec::new());
    for &variable in &flow.nodes[head].live {
        let value = |&cell: &Node| match setup.graph.op(cell) {
            Op::Constant(value) => Ok(Some(value)),
            Op::Input(_) => Ok(None),
            _ => Err(UNSETTLED),
        };
        let values = initial.values.get(&variable).ok_or(UNSETTLED)?;
        let values = values.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        let is_constant = !written.contains(&variable) && values.iter().all(Option::is_some);
        let width = flow.terms.stored_width(variable);
        let cell = |(at, value): (usize, Option<u128>)| match value.filter(|_| is_constant) {
            Some(value) => circuit.graph.constant(width, value),
            None => circuit.latch(words::cell_name(flow, variable, at), width, value),
        };
        let cells: Cells = values.into_iter().enumerate().map(cell).collect();
        if !is_constant {
            latches.push((variable, cells.clone()));
        }
        state.values.insert(variable, cells);
    }
    Ok((state, latches))
}
