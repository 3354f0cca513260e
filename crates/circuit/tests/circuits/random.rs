//! Random small circuits, and their meaning by listing all states and inputs.

use std::collections::HashSet;

use fastrand::Rng;
use wherefore_circuit::Binary::{self, *};
use wherefore_circuit::{Circuit, Graph, Node, Simulator};

pub(crate) const OPERATORS: [Binary; 17] =
    [And, Or, Xor, Add, Sub, Mul, Udiv, Urem, Sdiv, Srem, Shl, Lshr, Ashr, Eq, Ult, Slt, Concat];

struct Grower<'a> {
    rng: &'a mut Rng,
    graph: &'a mut Graph,
    leaves: &'a [Node],
}

impl Grower<'_> {
    fn leaf(&mut self) -> Node {
        self.leaves[self.rng.usize(..self.leaves.len())]
    }

    fn word(&mut self, width: u32, depth: u32) -> Node {
        let word = match self.rng.u32(..if depth == 0 { 3 } else { 8 }) {
            0 => self.graph.constant(width, self.rng.u128(..)),
            1 | 2 => self.leaf(),
            3 => {
                let wide = self.word(width + 1, depth - 1);
                self.graph.slice(wide, 1, width)
            }
            _ => {
                let [left, right] = [(); 2].map(|()| self.word(width, depth - 1));
                self.graph.binary(OPERATORS[self.rng.usize(..OPERATORS.len())], left, right)
            }
        };
        self.graph.resize(word, width, self.rng.bool())
    }

    /// True in few states.
    fn rare(&mut self) -> Node {
        let word = self.leaf();
        let other = self.word(self.graph.width(word), 0);
        self.graph.eq(word, other)
    }

    fn rarer(&mut self) -> Node {
        let parts = [self.rare(), self.rare(), self.rare()];
        self.graph.all(parts.into_iter().take(self.rng.usize(1..=3)))
    }

    /// Mostly counts, so that some states are far from the start.
    fn next(&mut self, latch: Node) -> Node {
        let width = self.graph.width(latch);
        let one = self.graph.constant(width, 1);
        let counted = self.graph.add(latch, one);
        let choices = [latch, counted, counted, self.word(width, 2)];
        let [then, otherwise] = [(); 2].map(|()| choices[self.rng.usize(..choices.len())]);
        let condition = if self.rng.bool() { self.rare() } else { self.word(1, 1) };
        self.graph.ite(condition, then, otherwise)
    }
}

pub(crate) fn circuit(seed: u64) -> Circuit {
    let rng = &mut Rng::with_seed(seed);
    let mut circuit = Circuit::default();
    let mut leaves = Vec::new();
    for index in 0..rng.usize(1..=4) {
        let initial = (rng.u32(..5) > 0).then(|| rng.u128(..));
        leaves.push(circuit.latch(format!("x{index}"), rng.u32(1..=3), initial));
    }
    let mut grower = Grower { rng, graph: &mut circuit.graph, leaves: &leaves };
    if grower.rng.u32(..3) == 0 {
        let condition = grower.rare();
        let is_kept = grower.rng.u32(..3) == 0;
        circuit.initial.push(if is_kept { condition } else { grower.graph.not(condition) });
    }
    for index in 0..rng.usize(..=2) {
        leaves.push(circuit.input(format!("in{index}"), rng.u32(1..=2)));
    }
    let mut grower = Grower { rng, graph: &mut circuit.graph, leaves: &leaves };
    for latch in &mut circuit.latches {
        latch.next = grower.next(latch.node);
    }
    for _ in 0..grower.rng.usize(..=2) {
        let forbidden = grower.rarer();
        circuit.constraints.push(grower.graph.not(forbidden));
    }
    for (index, condition) in [(); 4].map(|()| grower.rarer()).into_iter().enumerate() {
        circuit.add_bad(format!("bad{index}"), condition);
    }
    circuit
}

/// All ways to give the words a value.
pub(crate) fn valuations(graph: &Graph, words: impl Iterator<Item = Node>) -> Vec<Vec<u128>> {
    words.fold(vec![vec![]], |rows, word| {
        let values = || 0..1 << graph.width(word);
        rows.iter().flat_map(|row| values().map(|value| [&row[..], &[value]].concat())).collect()
    })
}

/// Shows each reachable state under each input, nearest first, with its number of steps.
pub(crate) fn explore(circuit: &Circuit, mut visit: impl FnMut(usize, &Simulator)) {
    let rows = valuations(&circuit.graph, circuit.inputs.iter().map(|input| input.node));
    let mut layer = valuations(&circuit.graph, circuit.latches.iter().map(|latch| latch.node));
    let mut simulator = Simulator::new(circuit);
    layer.retain(|state| {
        simulator.evaluate(state, &rows[0]);
        simulator.is_initial()
    });
    let mut seen: HashSet<Vec<u128>> = layer.iter().cloned().collect();
    let mut steps = 0;
    while !layer.is_empty() {
        for state in std::mem::take(&mut layer) {
            for row in &rows {
                simulator.evaluate(&state, row);
                visit(steps, &simulator);
                layer.extend(simulator.successor().filter(|next| seen.insert(next.clone())));
            }
        }
        steps += 1;
    }
}

/// For each bad condition, the steps of a shortest run to it.
pub(crate) fn distances(circuit: &Circuit) -> Vec<Option<usize>> {
    let mut distances = vec![None; circuit.bad.len()];
    explore(circuit, |steps, simulator| {
        for (distance, bad) in distances.iter_mut().zip(&circuit.bad) {
            *distance = distance.or(simulator.holds(bad.condition).then_some(steps));
        }
    });
    distances
}
