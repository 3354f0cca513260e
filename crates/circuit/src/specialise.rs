//! A circuit's step for one value of an input, such as the selector.

use wherefore_system::{Budget, Stop};

use crate::tuning::{BYTES_PER_NODE, FIRST_RESERVATION, POLL_INTERVAL};
use crate::{Circuit, Graph, Node, Op};

/// Puts constants in the place of one input. The results go into the circuit's own graph, so that
/// all values share what does not read the input, and its bits.
#[derive(Debug)]
pub struct Specialiser {
    input: Node,
    /// The nodes that read the input and that the circuit uses, each after its operands.
    dependent: Vec<Node>,
    /// What each node became under the latest value.
    images: Vec<Node>,
    reserved: usize,
}

/// The parts of a step that may read an input, in the circuit's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Specialised {
    /// A latch that the step leaves alone has its own node here, if folding shows that.
    pub next: Vec<Node>,
    pub constraints: Vec<Node>,
    pub bad: Vec<Node>,
}

impl Specialiser {
    pub fn new(circuit: &Circuit, input: usize) -> Self {
        let graph = &circuit.graph;
        let input = circuit.inputs[input].node;
        let used = graph.support(circuit.roots());
        let mut reads = vec![false; graph.len()];
        reads[input.index()] = true;
        let mut dependent = Vec::new();
        for node in graph.nodes().filter(|node| used[node.index()]) {
            if graph.op(node).operands().any(|operand| reads[operand.index()]) {
                reads[node.index()] = true;
                dependent.push(node);
            }
        }
        Self { input, dependent, images: graph.nodes().collect(), reserved: FIRST_RESERVATION }
    }

    /// Takes time for the nodes that read the input, and for the lists in the result. The circuit
    /// must be the one given to [`Self::new`]; only its graph may have grown.
    pub fn specialise(
        &mut self,
        circuit: &mut Circuit,
        value: u128,
        budget: &Budget,
    ) -> Result<Specialised, Stop> {
        self.substitute(&mut circuit.graph, value, budget)?;
        Ok(Specialised {
            next: circuit.latches.iter().map(|latch| self.image(latch.next)).collect(),
            constraints: circuit.constraints.iter().map(|&node| self.image(node)).collect(),
            bad: circuit.bad.iter().map(|bad| self.image(bad.condition)).collect(),
        })
    }

    /// What a node that the circuit uses became under the latest value.
    pub fn image(&self, node: Node) -> Node {
        self.images[node.index()]
    }

    fn substitute(&mut self, graph: &mut Graph, value: u128, budget: &Budget) -> Result<(), Stop> {
        if graph.len() > self.reserved {
            budget.reserve(graph.len() * BYTES_PER_NODE)?;
            self.reserved = 2 * graph.len();
        }
        self.images[self.input.index()] = graph.constant(graph.width(self.input), value);
        for chunk in self.dependent.chunks(POLL_INTERVAL) {
            budget.check()?;
            for &node in chunk {
                let op = graph.op(node).map(|operand| self.images[operand.index()]);
                self.images[node.index()] = graph.rebuild(op, graph.width(node));
            }
        }
        Ok(())
    }
}

impl Graph {
    /// What a node comes to when each input has its value from the list.
    pub fn with_inputs(&mut self, root: Node, values: &[u128]) -> Node {
        let (used, mut images) = (self.support([root]), Vec::from_iter(self.nodes()));
        for node in self.nodes().filter(|node| used[node.index()]) {
            images[node.index()] = match self.op(node) {
                Op::Input(input) => self.constant(self.width(node), values[input]),
                op => self.rebuild(op.map(|operand| images[operand.index()]), self.width(node)),
            };
        }
        images[root.index()]
    }
}
