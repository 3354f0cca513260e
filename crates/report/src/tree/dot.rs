//! The fault tree for Graphviz. Nothing is lost, but gates are shapes with words in them.

use std::fmt::Write;

use wherefore_system::explanation::{Chance, Explanation};

use super::factored::{self, Tree};
use super::{Gate, Node, absence_text, gates, notes};
use crate::figure::chance_text;
use crate::text::plain;

#[derive(Default)]
struct Writer {
    text: String,
    count: usize,
}

pub fn dot(explanation: &Explanation) -> String {
    if let Some(tree) = Tree::of(explanation) {
        return factored::dot(&tree);
    }
    let mut writer = Writer::default();
    let titled = |title: String, chances: &[Chance]| -> Vec<String> {
        std::iter::once(title)
            .chain(chances.iter().map(|it| chance_text(it, explanation.measure, 4)))
            .collect()
    };
    let top =
        writer.add(None, "box", &titled(explanation.hazard.clone(), &explanation.probability));
    let or = writer.add(Some(top), "invhouse", &["OR".into()]);
    for (number, cause) in (1..).zip(&explanation.causes) {
        let mut parent =
            writer.add(Some(or), "box", &titled(format!("cause {number}"), &cause.probability));
        if !cause.absent.is_empty() {
            parent = writer.add(Some(parent), "hexagon", &["INHIBIT".into()]);
            writer.add(
                Some(parent),
                "ellipse",
                &cause.absent.iter().map(|absent| absence_text(cause, absent)).collect::<Vec<_>>(),
            );
        }
        writer.node(parent, &gates(cause));
    }
    writer.add(None, "note", &notes(explanation));
    format!(
        "// The inputs of a PAND happen from left to right.\ndigraph causes {{\n  ordering=out;\n  edge [dir=none];\n{}}}\n",
        writer.text
    )
}

/// The lines as the inside of a quoted string.
pub(super) fn label(lines: &[String]) -> String {
    let escaped = |line: &String| {
        plain(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    lines.iter().map(escaped).collect::<Vec<_>>().join("\\n")
}

impl Writer {
    fn add(&mut self, parent: Option<usize>, shape: &str, lines: &[String]) -> usize {
        self.count += 1;
        let _ =
            writeln!(self.text, "  n{} [shape={shape}, label=\"{}\"];", self.count, label(lines));
        parent.iter().for_each(|parent| _ = writeln!(self.text, "  n{parent} -> n{};", self.count));
        self.count
    }

    fn node(&mut self, parent: usize, node: &Node) {
        let (shape, label) = match node {
            Node::Always => ("house", "always".into()),
            Node::Basic(run) => ("oval", run.label()),
            Node::Undeveloped(count) => ("diamond", format!("{count} events")),
            Node::Gate(gate, _) => {
                ("house", if *gate == Gate::And { "AND" } else { "PAND" }.into())
            }
        };
        let own = self.add(Some(parent), shape, &[label]);
        if let Node::Gate(_, children) = node {
            children.iter().for_each(|child| self.node(own, child));
        }
    }
}
