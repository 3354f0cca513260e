//! That a counter equals a sum, in a form that a SAT solver can follow.
//!
//! Adding up all terms before and after a step, and comparing each total with the counter, takes a
//! solver a number of cases that grows steeply with the terms. But the equation is kept just if the
//! changes cancel, and in the order in which the step makes them, their running total stays tiny.
//! The checker takes this much arithmetic for granted.

use rustc_hash::FxHashMap;
use wherefore_circuit::{Binary, Circuit, Graph, Node, Op};

/// Two bad conditions that only serve to have their gates made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Balance {
    /// The counter equals the sum.
    pub(super) holds: usize,
    /// The step changes both alike.
    pub(super) cancels: usize,
}

impl Balance {
    /// `terms` makes the terms from the word of each latch.
    pub(crate) fn add(
        circuit: &mut Circuit,
        counter: usize,
        terms: impl Fn(&mut Graph, &[Node]) -> Vec<Node>,
    ) -> Self {
        let (now, next): (Vec<Node>, Vec<Node>) =
            circuit.latches.iter().map(|latch| (latch.node, latch.next)).unzip();
        let graph = &mut circuit.graph;
        let (before, after) = (terms(graph, &now), terms(graph, &next));
        let holds = Self::equation(graph, now[counter], &before);
        let mut changes = Changes::default().between(graph, now[counter], next[counter]);
        for (old, new) in before.into_iter().zip(after) {
            changes.push(Change { moment: moment(graph, new, &next), amount: graph.sub(old, new) });
        }
        changes.sort_by_key(|change| change.moment);
        let zero = graph.constant(graph.width(now[counter]), 0);
        let total = changes.into_iter().fold(zero, |total, it| graph.add(total, it.amount));
        let cancels = graph.eq(total, zero);
        Self {
            holds: circuit.add_bad("holds", holds),
            cancels: circuit.add_bad("cancels", cancels),
        }
    }

    pub(crate) fn equation(graph: &mut Graph, counter: Node, terms: &[Node]) -> Node {
        let zero = graph.constant(graph.width(counter), 0);
        let sum = terms.iter().fold(zero, |sum, &term| graph.add(sum, term));
        graph.eq(counter, sum)
    }
}

struct Change {
    /// Nodes are numbered in the order in which the step makes them.
    moment: Node,
    amount: Node,
}

/// The latest of the latches' next values that a term reads.
fn moment(graph: &Graph, term: Node, next: &[Node]) -> Node {
    let (mut pending, mut latest) = (vec![term], None);
    while let Some(node) = pending.pop() {
        match next.contains(&node) {
            true => latest = latest.max(Some(node)),
            false => pending.extend(graph.op(node).operands()),
        }
    }
    latest.unwrap_or(term)
}

/// For some nodes: an earlier one, and what must be added to that to get them.
#[derive(Default)]
struct Changes(FxHashMap<Node, (Node, Node)>);

impl Changes {
    /// They add up to `new - old`.
    fn between(mut self, graph: &mut Graph, old: Node, new: Node) -> Vec<Change> {
        let is_used = graph.support([new]);
        for node in graph.nodes().filter(|node| is_used.get(node.index()) == Some(&true)) {
            let step = match graph.op(node) {
                _ if graph.width(node) != graph.width(old) => None,
                Op::Binary(Binary::Add, base, amount) => Some((base, amount)),
                Op::Binary(Binary::Sub, base, amount) => Some((base, graph.neg(amount))),
                Op::Ite(condition, then, otherwise) => self
                    .common_base(graph, [then, otherwise])
                    .map(|(base, [then, otherwise])| (base, graph.ite(condition, then, otherwise))),
                _ => None,
            };
            self.0.extend(step.map(|step| (node, step)));
        }
        let (mut node, mut changes) = (new, Vec::new());
        while let Some(&(base, amount)) = self.0.get(&node) {
            changes.push(Change { moment: node, amount });
            node = base;
        }
        changes.push(Change { moment: node, amount: graph.sub(node, old) });
        changes
    }

    fn common_base(&self, graph: &mut Graph, mut nodes: [Node; 2]) -> Option<(Node, [Node; 2])> {
        let mut amounts = [graph.constant(graph.width(nodes[0]), 0); 2];
        while nodes[0] != nodes[1] {
            let later = usize::from(nodes[1] > nodes[0]);
            let &(base, amount) = self.0.get(&nodes[later])?;
            (nodes[later], amounts[later]) = (base, graph.add(amounts[later], amount));
        }
        Some((nodes[0], amounts))
    }
}

#[cfg(test)]
mod tests {
    use wherefore_circuit::Simulator;

    use super::*;

    #[test]
    fn a_step_keeps_the_equation_just_if_the_changes_cancel() {
        let mut outcomes = [0; 2];
        for seed in wherefore_testing::seeds(300) {
            let (mut rng, mut circuit) = (fastrand::Rng::with_seed(seed), Circuit::default());
            let latches = ["count", "a", "b"].map(|name| circuit.latch(name, 2, Some(0)));
            let choices = [(); 4].map(|()| circuit.input("choice", 1));
            for latch in latches {
                let (graph, mut words) = (&mut circuit.graph, vec![latch]);
                for _ in 0..8 {
                    let [a, b] = [(); 2].map(|()| words[rng.usize(..words.len())]);
                    let other = if rng.bool() {
                        graph.constant(2, rng.u128(..))
                    } else {
                        latches[rng.usize(..3)]
                    };
                    words.push(match rng.u8(..8) {
                        0 => other,
                        1 | 2 => graph.add(a, other),
                        3 => graph.sub(a, other),
                        _ => graph.ite(choices[rng.usize(..4)], a, b),
                    });
                }
                circuit.set_next(latch, words[8]);
            }
            let Balance { holds, cancels } =
                Balance::add(&mut circuit, 0, |_, words| words[1..].into());
            let mut simulator = Simulator::new(&circuit);
            for _ in 0..20 {
                let [a, b] = [(); 2].map(|()| rng.u128(..4));
                simulator.evaluate(&[(a + b) % 4, a, b], &choices.map(|_| rng.u128(..2)));
                let next = simulator.successor().unwrap();
                let is_kept = next[0] == (next[1] + next[2]) % 4;
                assert!(simulator.holds(circuit.bad[holds].condition));
                assert_eq!(simulator.holds(circuit.bad[cancels].condition), is_kept, "seed {seed}");
                outcomes[usize::from(is_kept)] += 1;
            }
        }
        assert!(outcomes.iter().all(|&count| count > 0));
    }
}
