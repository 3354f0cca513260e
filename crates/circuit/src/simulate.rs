//! The reference meaning of a circuit: evaluation on words, which knows nothing of bit-blasting.

use crate::word::evaluate;
use crate::{Circuit, Node, Op, mask};

/// The values of all nodes in one state under one input.
#[derive(Debug)]
pub struct Simulator<'a> {
    circuit: &'a Circuit,
    values: Vec<u128>,
}

impl<'a> Simulator<'a> {
    pub fn new(circuit: &'a Circuit) -> Self {
        Self { circuit, values: vec![0; circuit.graph.len()] }
    }

    /// Takes a value for each latch and each input. Bits beyond a word's width are ignored.
    pub fn evaluate(&mut self, state: &[u128], inputs: &[u128]) {
        let graph = &self.circuit.graph;
        for node in graph.nodes() {
            let width = graph.width(node);
            self.values[node.index()] = match graph.op(node) {
                Op::Input(index) => inputs[index] & mask(width),
                Op::Latch(index) => state[index] & mask(width),
                op => evaluate(graph, op, width, |operand| self.value(operand))
                    .expect("only inputs and latches lack a value"),
            };
        }
    }

    pub fn value(&self, node: Node) -> u128 {
        self.values[node.index()]
    }

    pub fn holds(&self, condition: Node) -> bool {
        self.value(condition) == 1
    }

    pub fn is_initial(&self) -> bool {
        self.circuit.is_initial(|node| self.value(node))
    }

    /// The next state, if the constraints allow this step.
    pub fn successor(&self) -> Option<Vec<u128>> {
        let Circuit { latches, constraints, .. } = self.circuit;
        let allowed = constraints.iter().all(|&constraint| self.holds(constraint));
        allowed.then(|| latches.iter().map(|latch| self.value(latch.next)).collect())
    }
}
