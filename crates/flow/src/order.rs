//! The nesting of loops, found from the graph alone, so that loops made of `goto` count too.

use rustc_hash::FxHashMap;
use wherefore_graph::Components;
use wherefore_system::{Budget, Stop};

use super::{Flow, NodeId};

/// A place at which a proof needs an invariant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    Loop,
    Entry,
    Return,
}

/// Every edge leads to a later component, or to the head of a loop that it is in.
#[derive(Clone, Debug)]
pub enum Component {
    Node(NodeId),
    /// The head comes first.
    Loop(NodeId, Vec<Component>),
}

impl Component {
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Self::Node(node) => vec![*node],
            Self::Loop(head, body) => {
                [*head].into_iter().chain(body.iter().flat_map(Self::nodes)).collect()
            }
        }
    }

    /// This component if it is a loop, and the loops inside it.
    fn loops(&self) -> Vec<&Self> {
        let Self::Loop(_, body) = self else { return Vec::new() };
        [self].into_iter().chain(body.iter().flat_map(Self::loops)).collect()
    }
}

impl Flow {
    pub(super) fn arrange(&mut self, budget: &Budget) -> Result<(), Stop> {
        let mut rank = 0;
        for at in 0..self.routines.len() {
            let (entry, exit) = (self.routines[at].entry, self.routines[at].exit);
            if self.nodes[entry].edges.is_empty() {
                continue;
            }
            let order = self.components(&self.reachable(entry), budget)?;
            for node in order.iter().flat_map(Component::nodes) {
                rank += 1;
                self.nodes[node].rank = rank;
            }
            for component in order.iter().flat_map(Component::loops) {
                self.nodes[component.nodes()[0]].point = Some(Point::Loop);
            }
            self.nodes[entry].point = Some(Point::Entry);
            if at > 0 {
                rank += 1;
                (self.nodes[exit].point, self.nodes[exit].rank) = (Some(Point::Return), rank);
            }
            self.routines[at].order = order;
        }
        Ok(())
    }

    /// The nodes of each loop, its head first.
    pub fn loops(&self) -> Vec<Vec<NodeId>> {
        let components = self.routines.iter().flat_map(|routine| &routine.order);
        components.flat_map(Component::loops).map(Component::nodes).collect()
    }

    /// The components of the graph between these nodes, and again those inside each loop.
    fn components(&self, nodes: &[NodeId], budget: &Budget) -> Result<Vec<Component>, Stop> {
        let positions: FxHashMap<NodeId, u32> = nodes.iter().copied().zip(0..).collect();
        let arcs = |at: usize| {
            self.nodes[nodes[at]].edges.iter().filter_map(|edge| positions.get(&edge.to).copied())
        };
        let found = Components::new(nodes.len(), 0..nodes.len(), arcs, budget)?;
        let component = |(members, &is_loop): (&[u32], &bool)| {
            let members: Vec<_> = members.iter().rev().map(|&at| nodes[at as usize]).collect();
            Ok(match is_loop {
                true => Component::Loop(members[0], self.components(&members[1..], budget)?),
                false => Component::Node(members[0]),
            })
        };
        found.iter().zip(&found.accepting).rev().map(component).collect()
    }
}
