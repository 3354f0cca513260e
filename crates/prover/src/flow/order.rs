//! The nesting of loops, found from the graph alone, so that loops made of `goto` count too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flow, NodeId};
use crate::Point;

/// Every edge leads to a later component, or to the head of a loop that it is in.
#[derive(Clone, Debug)]
pub(crate) enum Component {
    Node(NodeId),
    /// The head comes first.
    Loop(NodeId, Vec<Component>),
}

impl Component {
    pub(crate) fn nodes(&self) -> Vec<NodeId> {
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
    pub(super) fn arrange(&mut self) {
        let mut predecessors: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
        for (id, node) in self.nodes.iter().enumerate() {
            node.edges.iter().for_each(|edge| predecessors.entry(edge.to).or_default().push(id));
        }
        let mut rank = 0;
        for at in 0..self.routines.len() {
            let (entry, exit) = (self.routines[at].entry, self.routines[at].exit);
            if self.nodes[entry].edges.is_empty() {
                continue;
            }
            let order = self.components(&self.reachable(entry), &predecessors);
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
    }

    /// The nodes of each loop, its head first.
    pub(crate) fn loops(&self) -> Vec<Vec<NodeId>> {
        let components = self.routines.iter().flat_map(|routine| &routine.order);
        components.flat_map(Component::loops).map(Component::nodes).collect()
    }

    /// Kosaraju's algorithm on the graph between these nodes, applied again inside each loop.
    fn components(
        &self,
        nodes: &[NodeId],
        predecessors: &FxHashMap<NodeId, Vec<NodeId>>,
    ) -> Vec<Component> {
        let order = self.reverse_postorder(nodes);
        let positions: FxHashMap<_, _> =
            order.iter().enumerate().map(|(at, &node)| (node, at)).collect();
        let (mut left, mut found): (FxHashSet<_>, _) =
            (nodes.iter().copied().collect(), Vec::new());
        for head in order {
            if !left.remove(&head) {
                continue;
            }
            let (mut body, mut open) = (Vec::new(), vec![head]);
            while let Some(node) = open.pop() {
                for &earlier in
                    predecessors.get(&node).into_iter().flatten().filter(|it| left.remove(it))
                {
                    body.push(earlier);
                    open.push(earlier);
                }
            }
            body.sort_by_key(|node| positions[node]);
            found.push(
                match body.is_empty() && self.nodes[head].edges.iter().all(|it| it.to != head) {
                    true => Component::Node(head),
                    false => Component::Loop(head, self.components(&body, predecessors)),
                },
            );
        }
        found
    }

    fn reverse_postorder(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let (mut left, mut order): (FxHashSet<_>, _) =
            (nodes.iter().copied().collect(), Vec::new());
        for &root in nodes {
            let mut open = Vec::from_iter(left.remove(&root).then_some((root, 0)));
            while let Some((node, next)) = open.pop() {
                let Some(edge) = self.nodes[node].edges.get(next) else {
                    order.push(node);
                    continue;
                };
                open.push((node, next + 1));
                open.extend(left.remove(&edge.to).then_some((edge.to, 0)));
            }
        }
        order.reverse();
        order
    }
}
