//! The parts of a formula that users have names for: invariants and triggers.

use crate::Formula;
use crate::formula::{Binary, Node, Unary};

impl Formula {
    /// Each `p` without temporal operators of which the formula demands `G p`.
    pub fn invariants(&self) -> Vec<Self> {
        let demands = self.demands().into_iter();
        let plain = demands.filter(|demand| demand.is_always && !self.is_temporal_at(demand.node));
        plain.map(|demand| self.part(demand.node, demand.is_negated)).collect()
    }

    /// Each `p` without temporal operators of which the formula demands `G (p -> ...)`.
    pub fn triggers(&self) -> Vec<Self> {
        let premise = |demand: Demand| match self.nodes[demand.node] {
            Node::Binary(Binary::Implies, premise, _) if demand.is_always && !demand.is_negated => {
                Some(premise)
            }
            _ => None,
        };
        let premises = self.demands().into_iter().filter_map(premise);
        let plain = premises.filter(|&node| !self.is_temporal_at(node));
        plain.map(|node| self.part(node, false)).collect()
    }

    /// The conjuncts of the formula, also those under `G`.
    fn demands(&self) -> Vec<Demand> {
        let mut pending = vec![Demand { node: self.root, is_negated: false, is_always: false }];
        let (mut seen, mut found) = (rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(demand) = pending.pop() {
            if !seen.insert(demand) {
                continue;
            }
            let of = |node| Demand { node, ..demand };
            match (self.nodes[demand.node], demand.is_negated) {
                _ if demand.is_always && !self.is_temporal_at(demand.node) => found.push(demand),
                (Node::Unary(Unary::Not, a), _) => {
                    pending.push(Demand { is_negated: !demand.is_negated, ..of(a) });
                }
                (Node::Unary(Unary::Always, a), false)
                | (Node::Unary(Unary::Eventually, a), true) => {
                    pending.push(Demand { is_always: true, ..of(a) });
                }
                (Node::Binary(Binary::And, a, b), false)
                | (Node::Binary(Binary::Or, a, b), true) => {
                    pending.extend([of(b), of(a)]);
                }
                _ => found.push(demand),
            }
        }
        found
    }

    fn is_temporal_at(&self, node: usize) -> bool {
        self.part(node, false).is_temporal()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    node: usize,
    is_negated: bool,
    is_always: bool,
}
