//! The identifiers of a tree's nodes in an export.

use std::collections::HashSet;

use wherefore_system::safety::NodeKind;

use super::{Tree, is_event};
use crate::tree::Identifiers;

pub(super) struct Names {
    /// By node. Nodes for the same event have the same one.
    pub of_node: Vec<String>,
    identifiers: Identifiers,
}

/// The top gate, unless the user has named it.
pub(super) const TOP: &str = "hazard";

impl Names {
    /// Events come first and numbered gates last, so that users' names stay as they are.
    pub(super) fn of(tree: &Tree<'_>) -> Self {
        let mut identifiers = Identifiers::default();
        let mut of_node = vec![String::new(); tree.nodes.len()];
        let mut nodes: Vec<_> = tree.used().collect();
        nodes.sort_by_key(|(_, node)| (node.name.is_none(), !is_event(node)));
        for (index, node) in nodes {
            of_node[index] = match &node.name {
                Some(name) if node.kind == NodeKind::Event => {
                    identifiers.of(name, node.count.unwrap_or(1)).0
                }
                _ if is_event(node) => identifiers.fresh(&tree.title(index), "event"),
                None if index == 0 => TOP.into(),
                _ => identifiers.fresh(&tree.title(index), "gate"),
            };
        }
        Self { of_node, identifiers }
    }

    /// For a gate that only the export has.
    pub(super) fn helper(&mut self, gate: usize) -> String {
        self.identifiers.fresh(&format!("{}_part", self.of_node[gate]), "gate")
    }

    /// For each input, whether an earlier one is the same. Readers refuse such a gate.
    pub(super) fn repeats(&self, inputs: &[usize]) -> Vec<bool> {
        let mut seen = HashSet::new();
        inputs.iter().map(|&input| !seen.insert(&self.of_node[input])).collect()
    }
}
