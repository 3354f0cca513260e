//! The reference meaning of a circuit: evaluation on words, which knows nothing of bit-blasting.

use wherefore_system::{Budget, Failure};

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
        let Circuit { latches, initial, .. } = self.circuit;
        latches.iter().all(|latch| latch.initial.is_none_or(|it| it == self.value(latch.node)))
            && initial.iter().all(|&condition| self.holds(condition))
    }

    /// The next state, if the constraints allow this step.
    pub fn successor(&self) -> Option<Vec<u128>> {
        let Circuit { latches, constraints, .. } = self.circuit;
        let allowed = constraints.iter().all(|&constraint| self.holds(constraint));
        allowed.then(|| latches.iter().map(|latch| self.value(latch.next)).collect())
    }
}

/// A finite run, given by all that is free in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first value of each latch.
    pub initial: Vec<u128>,
    /// The inputs in each state. There is one row more than there are steps: the last takes no
    /// step, and is what the bad condition reads.
    pub inputs: Vec<Vec<u128>>,
}

impl Run {
    pub fn steps(&self) -> usize {
        self.inputs.len().saturating_sub(1)
    }

    /// Gives the states of the run if it is one of the circuit, and ends in the bad condition.
    /// Otherwise the engine that found it has a defect, and the failure is internal.
    pub fn confirm(
        &self,
        circuit: &Circuit,
        bad: usize,
        budget: &Budget,
    ) -> Result<Vec<Vec<u128>>, Failure> {
        let bad = &circuit.bad[bad];
        let defect = |what: &str| Failure::Internal(format!("the run to `{}` {what}", bad.name));
        if self.initial.len() != circuit.latches.len()
            || self.inputs.is_empty()
            || self.inputs.iter().any(|row| row.len() != circuit.inputs.len())
        {
            return Err(defect("does not fit the circuit"));
        }
        let mut simulator = Simulator::new(circuit);
        let mut states = vec![self.initial.clone()];
        for (step, inputs) in self.inputs.iter().enumerate() {
            budget.check()?;
            simulator.evaluate(&states[step], inputs);
            if step == 0 && !simulator.is_initial() {
                return Err(defect("does not start in an initial state"));
            }
            if step < self.steps() {
                let next = simulator.successor();
                states.push(next.ok_or_else(|| defect(&format!("cannot take step {}", step + 1)))?);
            }
        }
        if simulator.holds(bad.condition) { Ok(states) } else { Err(defect("does not reach it")) }
    }
}
