//! The symbols of IEC 61025. It has none for a priority-OR, which here is an OR with a bar.

use wherefore_system::safety::{Node, NodeKind};

use super::{Tree, is_event};

/// Its path starts at the top of its middle line, where the output is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Symbol {
    pub path: &'static str,
    pub height: u8,
    pub meaning: &'static str,
}

/// No symbol is wider.
pub(crate) const WIDTH: f64 = 48.0;

const fn symbol(path: &'static str, height: u8, meaning: &'static str) -> Symbol {
    Symbol { path, height, meaning }
}

pub(crate) const TRANSFER: Symbol = symbol("M0 0L23 32H-23z", 32, "transfer");
const HOUSE: Symbol = symbol("M0 0L11 9V22H-11V9z", 22, "house event");

fn of_kind(kind: NodeKind) -> Symbol {
    match kind {
        NodeKind::Event => symbol("M0 0A11 11 0 0 0 0 22A11 11 0 0 0 0 0z", 22, "basic event"),
        NodeKind::Undeveloped => symbol("M0 0L17 11L0 22L-17 11z", 22, "undeveloped event"),
        NodeKind::Or => symbol("M0 0Q18 9 18 36Q0 24 -18 36Q-18 9 0 0z", 30, "OR"),
        NodeKind::And => symbol("M-17 32V17A17 17 0 0 1 17 17V32z", 32, "AND"),
        NodeKind::Vote => {
            symbol("M0 0Q21 7 21 38Q0 26 -21 38Q-21 7 0 0z", 32, "vote: at least k of n")
        }
        NodeKind::Not => symbol("M0 0A4 4 0 0 0 0 8A4 4 0 0 0 0 0zM0 8L14 30H-14z", 30, "NOT"),
        NodeKind::Xor => symbol(
            "M0 0Q18 9 18 36Q0 24 -18 36Q-18 9 0 0zM-18 36L0 0M18 36L0 0",
            30,
            "exclusive OR",
        ),
        NodeKind::PriorityAnd => symbol(
            "M-17 32V17A17 17 0 0 1 17 17V32zM-17 32L0 0M17 32L0 0",
            32,
            "priority AND: all, as numbered",
        ),
        NodeKind::PriorityOr => symbol(
            "M0 0Q18 9 18 36Q0 24 -18 36Q-18 9 0 0zM-16 21H16",
            30,
            "priority OR: input 1 before any other",
        ),
        NodeKind::Spare => symbol(
            "M-20 0H20V30H-20zM-20 14H20M-6 14V30M7 14V30",
            30,
            "spare gate: input 1 is the primary",
        ),
    }
}

/// What stands before the inputs of a gate, in words.
pub(super) fn lead(kind: NodeKind) -> &'static str {
    match kind {
        NodeKind::Or => "any of",
        NodeKind::Not => "not",
        NodeKind::Xor => "exclusive OR of",
        NodeKind::PriorityAnd => "priority AND of",
        NodeKind::PriorityOr => "priority OR of",
        NodeKind::Spare => "spare gate of",
        _ => "all of",
    }
}

pub(crate) fn of(node: &Node) -> Symbol {
    if node.inputs.is_empty() && !is_event(node) { HOUSE } else { of_kind(node.kind) }
}

/// What stands in a vote's symbol.
pub(crate) fn tag(node: &Node) -> Option<String> {
    let is_vote = node.kind == NodeKind::Vote && !node.inputs.is_empty();
    is_vote.then(|| format!("{}/{}", super::needed(node), node.inputs.len()))
}

/// Whether the order of its inputs matters.
pub(crate) fn is_ordered(node: &Node) -> bool {
    matches!(node.kind, NodeKind::PriorityAnd | NodeKind::PriorityOr | NodeKind::Spare)
}

/// Those that the tree has, for its legend.
pub(crate) fn used_in(tree: &Tree<'_>, has_transfers: bool) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for symbol in tree.used().map(|it| of(it.1)).chain(has_transfers.then_some(TRANSFER)) {
        if !symbols.contains(&symbol) {
            symbols.push(symbol);
        }
    }
    symbols
}
