//! The tree in the Open-PSA Model Exchange Format. It has negation, but no order.

use std::collections::HashSet;
use std::fmt::Write;

use wherefore_system::safety::{Node, NodeKind};

use super::names::{Names, TOP};
use super::rates::{Rates, note};
use super::{Tree, constant, is_event, needed, symbols};
use crate::markup::escaped;
use crate::text::plain;

struct Writer<'a> {
    tree: &'a Tree<'a>,
    names: Names,
    out: String,
}

pub(in crate::tree) fn mef(tree: &Tree<'_>) -> String {
    let rates = Rates::of(tree);
    let mut notes = tree.notes();
    if tree.used().any(|it| symbols::is_ordered(it.1)) {
        let lost = "Lost: this format has no order and no spares. A priority-AND or a spare gate is \
                    written as an AND, and a priority-OR as its first input.";
        notes.push(lost.into());
    }
    notes.push(note(rates.as_ref()));
    let mut writer = Writer { tree, names: Names::of(tree), out: String::new() };
    let title = crate::safety::subject(tree.analysis.explanation);
    if is_event(&tree.nodes[0]) {
        writer.define(TOP, &title, &writer.reference(0));
    }
    // A gate that nothing uses would be read as a further top event.
    let (mut is_needed, mut defined) = (vec![false; tree.nodes.len()], HashSet::new());
    is_needed[0] = true;
    for (index, node) in tree.used() {
        let name = writer.names.of_node[index].clone();
        if !is_needed[index] || !defined.insert(name.clone()) {
            continue;
        }
        inputs(node).iter().for_each(|&input| is_needed[input] = true);
        let mut label = if name == TOP { title.clone() } else { tree.title(index) };
        if let Some(own) = &node.label {
            label = if label == name { own.clone() } else { format!("{label}: {own}") };
        }
        if is_event(node) {
            writer.event(&name, &label, node, rates.as_ref());
        } else {
            let formula = writer.formula(index, node);
            writer.define(&name, &label, &formula);
        }
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opsa-mef>\n  <define-fault-tree name=\"causes\">\n    {}\n{}  </define-fault-tree>\n</opsa-mef>\n",
        label_element(&notes.join(" ")),
        writer.out
    )
}

/// Those that the format can keep.
fn inputs(node: &Node) -> &[usize] {
    match node.kind {
        _ if constant(node).is_some() => &[],
        NodeKind::PriorityOr => &node.inputs[..1],
        _ => &node.inputs,
    }
}

/// An empty one is not valid.
fn label_element(text: &str) -> String {
    let text = escaped(&plain(text));
    if text.trim().is_empty() { String::new() } else { format!("<label>{text}</label>") }
}

impl Writer<'_> {
    fn reference(&self, index: usize) -> String {
        let kind = if is_event(&self.tree.nodes[index]) { "basic-event" } else { "gate" };
        format!("<{kind} name=\"{}\"/>", self.names.of_node[index])
    }

    fn define(&mut self, name: &str, label: &str, formula: &str) {
        let label = if label == name { String::new() } else { label_element(label) };
        let _ = writeln!(
            self.out,
            "    <define-gate name=\"{name}\">{label}\n      {formula}\n    </define-gate>"
        );
    }

    /// Gives the formula a gate of its own, and refers to that.
    fn helper(&mut self, gate: usize, formula: &str) -> String {
        let name = self.names.helper(gate);
        self.define(&name, "", formula);
        format!("<gate name=\"{name}\"/>")
    }

    fn event(&mut self, name: &str, label: &str, node: &Node, rates: Option<&Rates<'_>>) {
        let mut content = label_element(label);
        if node.kind == NodeKind::Undeveloped {
            content +=
                "<attributes><attribute name=\"flavor\" value=\"undeveloped\"/></attributes>";
        }
        content.extend(rates.and_then(|rates| rates.get(node)).map(|rate| {
            format!("<exponential><float value=\"{rate:e}\"/><system-mission-time/></exponential>")
        }));
        let _ = writeln!(
            self.out,
            "    <define-basic-event name=\"{name}\">{content}</define-basic-event>"
        );
    }

    fn formula(&mut self, index: usize, node: &Node) -> String {
        if let Some(truth) = constant(node) {
            return format!("<constant value=\"{truth}\"/>");
        }
        let mut arguments = Vec::new();
        for (&input, is_repeat) in inputs(node).iter().zip(self.names.repeats(inputs(node))) {
            let reference = self.reference(input);
            arguments.push(if is_repeat { self.helper(index, &reference) } else { reference });
        }
        // The format's exclusive or has two arguments.
        while node.kind == NodeKind::Xor && arguments.len() > 2 {
            let pair = arguments.split_off(arguments.len() - 2).concat();
            arguments.push(self.helper(index, &format!("<xor>{pair}</xor>")));
        }
        let (connective, attribute) = match (node.kind, needed(node)) {
            (NodeKind::Not, _) => ("not", String::new()),
            _ if arguments.len() == 1 => return arguments.concat(),
            (NodeKind::Xor, _) => ("xor", String::new()),
            (_, 1) => ("or", String::new()),
            (_, count) if count == arguments.len() => ("and", String::new()),
            (_, count) => ("atleast", format!(" min=\"{count}\"")),
        };
        let arguments = arguments.join("\n        ");
        format!("<{connective}{attribute}>\n        {arguments}\n      </{connective}>")
    }
}
