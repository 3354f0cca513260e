//! The parts of a formula that users have names for: invariants and triggers.

use crate::Formula;
use crate::formula::{Binary, Node, Timed, Unary};

impl Formula {
    /// Each `p` without temporal operators of which the formula demands `G p`.
    pub fn invariants(&self) -> Vec<Self> {
        let demands = self.demands(false).into_iter();
        let plain = demands.filter(|demand| demand.is_always && !self.is_temporal_at(demand.node));
        plain.map(|demand| self.part(demand.node, demand.is_negated)).collect()
    }

    /// Each `p` of which the formula demands `G (p -> ...)`, with or without bounds. It has no
    /// temporal operators, or is timed and shows in a finite run.
    pub fn triggers(&self) -> Vec<Self> {
        let premise = |demand: Demand| match self.nodes[demand.node] {
            Node::Binary(Binary::Implies, premise, _) if demand.is_always && !demand.is_negated => {
                Some(premise)
            }
            _ => None,
        };
        let is_finite = |it: &Self| it.is_timed() && !it.nodes.iter().any(|it| it.is_fixpoint());
        let premises = self.demands(true).into_iter().filter_map(premise);
        let premises = premises.map(|node| self.part(node, false));
        premises.filter(|it| !it.is_temporal() || is_finite(it)).collect()
    }

    /// The bits of the inputs and outputs that a subformula names outside temporal operators.
    pub(crate) fn letters_at(&self, root: usize) -> u64 {
        let mut letters: Vec<u64> = Vec::with_capacity(root + 1);
        for &node in &self.nodes[..=root] {
            letters.push(match node {
                Node::Atom(index) => u64::from(self.atoms[index].is_letter) << index,
                _ if node.is_past() || node.is_future() => 0,
                _ => node.operands().fold(0, |all, operand| all | letters[operand]),
            });
        }
        letters[root]
    }

    /// The atoms at whose lines some `Y` stops.
    pub fn letters_of_yesterday(&self) -> impl Iterator<Item = &crate::Atom> {
        let bits = self.nodes.iter().fold(0, |bits, node| match *node {
            Node::Yesterday(operand) => bits | self.letters_at(operand),
            _ => bits,
        });
        self.atoms.iter().enumerate().filter(move |it| bits >> it.0 & 1 == 1).map(|it| it.1)
    }

    /// The conjuncts of the formula, also those under `G`, and with `in_bounds` under `G[a,b]`.
    fn demands(&self, in_bounds: bool) -> Vec<Demand> {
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
                (Node::Timed(Timed::Release, _, left, a), false)
                    if in_bounds && self.nodes[left] == Node::Constant(false) =>
                {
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
