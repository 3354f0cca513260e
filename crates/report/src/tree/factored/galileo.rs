//! The tree in Galileo, as Storm reads it. It has order and spares, but no negation.

use std::collections::HashSet;
use std::fmt::Write;

use wherefore_system::safety::{Node, NodeKind};

use super::names::{Names, TOP};
use super::rates::{Rates, note};
use super::{Tree, constant, is_event, needed, uses};
use crate::safety::subject;
use crate::tree::galileo::comment;

const LOSSES: [(NodeKind, &str); 3] = [
    (
        NodeKind::Not,
        "Lost: Galileo has no negation, so a NOT is written as an event that is certain.",
    ),
    (NodeKind::Xor, "Lost: Galileo has no negation, so an exclusive or is written as an OR."),
    (NodeKind::Spare, "Lost: how often a spare fails while it is dormant. All are written as hot."),
];

pub(in crate::tree) fn galileo(tree: &Tree<'_>) -> String {
    let losses: Vec<&str> = LOSSES.iter().filter(|it| tree.has(it.0)).map(|it| it.1).collect();
    let rates = if losses.is_empty() { Rates::of(tree) } else { None };
    let mut head =
        format!("// The fault tree of {}.\n", comment(&subject(tree.analysis.explanation)));
    let notes = tree.notes().into_iter().chain(losses.into_iter().map(String::from));
    for line in notes.chain([note(rates.as_ref())]) {
        let _ = writeln!(head, "// {}", comment(&line));
    }
    let mut names = Names::of(tree);
    let mut body = match &names.of_node[0] {
        event if is_event(&tree.nodes[0]) => {
            format!("toplevel \"{TOP}\";\n\"{TOP}\" or \"{event}\";\n")
        }
        gate => format!("toplevel \"{gate}\";\n"),
    };
    let uses = uses(&tree.nodes, |node| truth(node).is_none());
    let mut defined = HashSet::new();
    for (index, node) in tree.used().filter(|it| uses[it.0] > 0) {
        let (name, title) = (names.of_node[index].clone(), tree.title(index));
        if !defined.insert(name.clone()) {
            continue;
        }
        for text in (title != name && index > 0).then_some(&title).into_iter().chain(&node.label) {
            let _ = writeln!(body, "// {}", comment(text));
        }
        let definition = if let Some(truth) = truth(node) {
            format!("prob={} dorm=1", u8::from(truth))
        } else if !is_event(node) {
            gate(index, node, &mut names, &mut body)
        } else if let Some(rate) = rates.as_ref().and_then(|rates| rates.get(node)) {
            format!("lambda={rate} dorm=1")
        } else {
            // A basic event must have a rate, so one that is not given is a parameter.
            let _ = writeln!(head, "param rate_{name};");
            format!("lambda=rate_{name} dorm=1")
        };
        let _ = writeln!(body, "\"{name}\" {definition};");
    }
    head + &body
}

/// The value of a gate that is written as a constant.
fn truth(node: &Node) -> Option<bool> {
    constant(node).or((node.kind == NodeKind::Not).then_some(true))
}

fn gate(index: usize, node: &Node, names: &mut Names, body: &mut String) -> String {
    let mut definition = match node.kind {
        _ if node.inputs.len() == 1 => "or".into(),
        NodeKind::And => "and".into(),
        NodeKind::Vote => format!("{}of{}", needed(node), node.inputs.len()),
        NodeKind::PriorityAnd => "pand".into(),
        NodeKind::PriorityOr => "por".into(),
        NodeKind::Spare => "wsp".into(),
        _ => "or".to_owned(),
    };
    for (&input, is_repeat) in node.inputs.iter().zip(names.repeats(&node.inputs)) {
        let mut name = names.of_node[input].clone();
        if is_repeat {
            let helper = names.helper(index);
            let _ = writeln!(body, "\"{helper}\" or \"{name}\";");
            name = helper;
        }
        let _ = write!(definition, " \"{name}\"");
    }
    definition
}
