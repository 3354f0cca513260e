//! The tree for Graphviz. Gates are shapes with words in them.

use std::fmt::Write;

use wherefore_system::safety::NodeKind;

use super::{Tree, symbols};
use crate::markup::wrapped_at_spaces;
use crate::text::shortened;
use crate::tree::dot::label;

const TEXT_WIDTH: usize = 40;
const NOTE_WIDTH: usize = 100;
/// Graphviz refuses a string of more than 16 KB.
const MAX_TEXT: usize = 1000;

pub(in crate::tree) fn dot(tree: &Tree<'_>) -> String {
    let mut out = "// The inputs of a PAND, a POR and a SPARE count from left to right.\n\
                   digraph causes {\n  ordering=out;\n  edge [dir=none];\n"
        .to_owned();
    let _ = writeln!(out, "  hazard [shape=box, label={}];", quoted(&tree.heading(), TEXT_WIDTH));
    out += "  hazard -> n0;\n";
    for (index, node) in tree.used() {
        let (shape, word) = match node.kind {
            NodeKind::Event => ("oval", None),
            NodeKind::Undeveloped => ("diamond", None),
            _ if node.inputs.is_empty() => ("house", None),
            NodeKind::Or => ("invhouse", Some("OR".into())),
            NodeKind::Vote => ("invhouse", symbols::tag(node)),
            NodeKind::Xor => ("invhouse", Some("XOR".into())),
            NodeKind::PriorityOr => ("invhouse", Some("POR".into())),
            NodeKind::And => ("house", Some("AND".into())),
            NodeKind::PriorityAnd => ("house", Some("PAND".into())),
            NodeKind::Not => ("triangle", Some("NOT".into())),
            NodeKind::Spare => ("box", Some("SPARE".into())),
        };
        let mut texts = Vec::from_iter(word);
        if index > 0 || node.name.is_some() {
            texts.push(tree.title(index));
        }
        texts.extend(tree.label(index).map(String::from));
        texts.extend(tree.figures(index));
        let _ = writeln!(out, "  n{index} [shape={shape}, label={}];", quoted(&texts, TEXT_WIDTH));
        node.inputs.iter().for_each(|input| _ = writeln!(out, "  n{index} -> n{input};"));
    }
    let notes: Vec<String> = tree.key().map(String::from).into_iter().chain(tree.notes()).collect();
    if !notes.is_empty() {
        let _ = writeln!(out, "  notes [shape=note, label={}];", quoted(&notes, NOTE_WIDTH));
    }
    out + "}\n"
}

/// A string for each text, joined by the language's `+`.
fn quoted(texts: &[String], width: usize) -> String {
    let lines = |text: &String| label(&wrapped_at_spaces(&shortened(text, MAX_TEXT), width));
    format!("\"{}\"", texts.iter().map(lines).collect::<Vec<_>>().join("\\n\" + \""))
}
