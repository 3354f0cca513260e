//! Event-driven simulation: only the nodes whose operands have changed are evaluated again. While
//! inputs are held and a timer runs, that is a few nodes in each step, however large the circuit.

use crate::word::binary;
use crate::{Binary, Circuit, Node, Op, mask, signed};

#[derive(Clone, Copy)]
enum Operator {
    Leaf,
    Not,
    Binary(Binary),
    Ite,
    SignExtend,
    /// Also a zero extension, which shifts by nothing.
    Shift(u8),
}

#[derive(Clone, Copy)]
struct Cell {
    operator: Operator,
    width: u8,
    /// Of the last operand.
    operand_width: u8,
    operands: [u32; 3],
}

/// The values of a circuit's nodes in one state under one input, from which it can take steps.
pub struct EventSimulator {
    cells: Vec<Cell>,
    values: Vec<u128>,
    /// By node: the later nodes that read it, and after their numbers the latches that take it.
    readers: Vec<Box<[u32]>>,
    /// A bit for each node that must be evaluated again.
    due: Vec<u64>,
    /// A bit for each word of `due` that is not zero.
    due_words: Vec<u64>,
    inputs: Vec<Node>,
    /// Each with its next.
    latches: Vec<[Node; 2]>,
    constraints: Vec<Node>,
    /// The latches whose next may differ from their value, some of them twice.
    moving: Vec<u32>,
    moved: Vec<(usize, u128)>,
    signature: u64,
    evaluations: u64,
}

impl EventSimulator {
    /// It starts with 0 in every input and latch. It follows the nodes that the circuit uses, and these.
    pub fn new(circuit: &Circuit, watched: impl IntoIterator<Item = Node>) -> Self {
        let graph = &circuit.graph;
        let is_used = graph.support(circuit.roots().chain(watched));
        let mut readers = vec![Vec::new(); graph.len()];
        for node in graph.nodes().filter(|node| is_used[node.index()]) {
            graph.op(node).operands().for_each(|it| readers[it.index()].push(node.index() as u32));
        }
        for (number, latch) in (graph.len() as u32..).zip(&circuit.latches) {
            readers[latch.next.index()].push(number);
        }
        let cell = |node: Node| {
            let (mut operands, mut operand_width) = ([0; 3], 0);
            for (place, operand) in operands.iter_mut().zip(graph.op(node).operands()) {
                (*place, operand_width) = (operand.index() as u32, graph.width(operand) as u8);
            }
            let operator = match graph.op(node) {
                Op::Constant(_) | Op::Input(_) | Op::Latch(_) => Operator::Leaf,
                Op::Not(_) => Operator::Not,
                Op::Binary(operator, ..) => Operator::Binary(operator),
                Op::Ite(..) => Operator::Ite,
                Op::SignExtend(_) => Operator::SignExtend,
                Op::ZeroExtend(_) => Operator::Shift(0),
                Op::Slice { low, .. } => Operator::Shift(low as u8),
            };
            Cell { operator, width: graph.width(node) as u8, operand_width, operands }
        };
        let mut simulator = Self {
            cells: graph.nodes().map(cell).collect(),
            values: graph.nodes().map(|node| graph.as_constant(node).unwrap_or(0)).collect(),
            readers: readers.into_iter().map(Vec::into_boxed_slice).collect(),
            due: vec![0; graph.len().div_ceil(64)],
            due_words: vec![0; graph.len().div_ceil(64 * 64)],
            inputs: circuit.inputs.iter().map(|input| input.node).collect(),
            latches: circuit.latches.iter().map(|latch| [latch.node, latch.next]).collect(),
            constraints: circuit.constraints.clone(),
            moving: (0..circuit.latches.len() as u32).collect(),
            moved: Vec::new(),
            signature: 0,
            evaluations: graph.len() as u64,
        };
        for node in (0..graph.len()).filter(|&node| is_used[node]) {
            simulator.values[node] = simulator.evaluate(node);
        }
        simulator
    }

    pub fn value(&self, node: Node) -> u128 {
        self.values[node.index()]
    }

    pub fn holds(&self, condition: Node) -> bool {
        self.value(condition) == 1
    }

    pub fn state(&self) -> impl Iterator<Item = u128> {
        self.latches.iter().map(|&[latch, _]| self.value(latch))
    }

    /// A hash of the values of all conditions.
    pub fn signature(&self) -> u64 {
        self.signature
    }

    /// How many nodes it has looked at so far.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    pub fn set_input(&mut self, input: usize, value: u128) {
        self.set_leaf(self.inputs[input], value);
        self.settle();
    }

    pub fn set_inputs(&mut self, values: impl IntoIterator<Item = u128>) {
        for (input, value) in values.into_iter().enumerate() {
            self.set_leaf(self.inputs[input], value);
        }
        self.evaluations += self.inputs.len() as u64 / 4;
        self.settle();
    }

    pub fn set_state(&mut self, values: impl IntoIterator<Item = u128>) {
        for (latch, value) in values.into_iter().enumerate() {
            self.set_leaf(self.latches[latch][0], value);
        }
        self.moving.clear();
        self.moving.extend(0..self.latches.len() as u32);
        self.evaluations += self.latches.len() as u64 / 2;
        self.settle();
    }

    /// Takes a step under the same inputs, unless the constraints forbid it.
    pub fn step(&mut self) -> bool {
        if !self.constraints.iter().all(|&constraint| self.holds(constraint)) {
            return false;
        }
        let mut moved = std::mem::take(&mut self.moved);
        moved.clear();
        let next =
            |latch: u32| (latch as usize, self.values[self.latches[latch as usize][1].index()]);
        moved.extend(self.moving.iter().copied().map(next));
        self.moving.clear();
        moved.retain(|&(latch, value)| self.set_leaf(self.latches[latch][0], value));
        self.moved = moved;
        self.settle();
        true
    }

    /// The latches that the last step has changed, with their values.
    pub fn moved(&self) -> &[(usize, u128)] {
        &self.moved
    }

    fn set_leaf(&mut self, leaf: Node, value: u128) -> bool {
        self.set(leaf.index(), value & mask(self.cells[leaf.index()].width.into()))
    }

    /// Whether that is a change.
    #[inline]
    fn set(&mut self, node: usize, value: u128) -> bool {
        if std::mem::replace(&mut self.values[node], value) == value {
            return false;
        }
        if self.cells[node].width == 1 {
            let spread = (node as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            self.signature ^= (spread ^ spread >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        }
        for &reader in &self.readers[node] {
            match reader.checked_sub(self.cells.len() as u32) {
                Some(latch) => self.moving.push(latch),
                None => {
                    let word = reader as usize / 64;
                    self.due[word] |= 1 << (reader % 64);
                    self.due_words[word / 64] |= 1 << (word % 64);
                }
            }
        }
        true
    }

    /// Readers come after what they read, so one pass in order is enough.
    fn settle(&mut self) {
        for group in 0..self.due_words.len() {
            while self.due_words[group] != 0 {
                let word = group * 64 + self.due_words[group].trailing_zeros() as usize;
                while self.due[word] != 0 {
                    let node = word * 64 + self.due[word].trailing_zeros() as usize;
                    self.due[word] &= self.due[word] - 1;
                    self.evaluations += 1;
                    self.set(node, self.evaluate(node));
                }
                self.due_words[group] &= !(1 << (word % 64));
            }
        }
    }

    #[inline]
    fn evaluate(&self, node: usize) -> u128 {
        let Cell { operator, width, operand_width, operands } = self.cells[node];
        let operand = |at: usize| self.values[operands[at] as usize];
        let unmasked = match operator {
            Operator::Leaf => return self.values[node],
            Operator::Ite => return operand(if operand(0) == 1 { 1 } else { 2 }),
            Operator::Binary(Binary::And) => return operand(0) & operand(1),
            Operator::Binary(Binary::Or) => return operand(0) | operand(1),
            Operator::Binary(Binary::Eq) => return (operand(0) == operand(1)).into(),
            Operator::Binary(other) => binary(other, operand(0), operand(1), operand_width.into()),
            Operator::Not => !operand(0),
            Operator::SignExtend => signed(operand(0), operand_width.into()) as u128,
            Operator::Shift(low) => operand(0) >> low,
        };
        unmasked & mask(width.into())
    }
}
