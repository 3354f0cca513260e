//! The graph as a minimal Mealy machine, in the DOT form that LearnLib and AALpy read.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use wherefore_system::{Budget, Stop};

use super::{Graph, NOWHERE};
use crate::RuleSystem;
use crate::alphabet::lines;
use crate::code::End;
use crate::step::{Input, Label};

/// A run that has ended stays in one more state, which answers every input with this.
const ENDED: &str = "ended";

/// The graph must have an edge for every input. Inputs that no state accepts are left out.
pub(crate) fn to_dot(system: &RuleSystem, graph: &Graph, budget: &Budget) -> Result<String, Stop> {
    let texts: Vec<(String, String)> = graph
        .labels
        .iter()
        .map(|label| (input_text(system, label), output_text(system, label)))
        .collect();
    let accepted = graph.labels.iter().zip(&texts).filter(|(label, _)| label.end != End::Rejected);
    let inputs: BTreeSet<&str> = accepted.map(|(_, text)| text.0.as_str()).collect();
    let ended = graph.node_count as u32;
    let moves = |node: u32| -> Vec<(&str, &str, u32)> {
        if node == ended {
            return inputs.iter().map(|&input| (input, ENDED, ended)).collect();
        }
        let each = graph.edge_ids(node).map(|id| {
            let (edge, is_rejected) = (graph.edge(id), graph.label(id).end == End::Rejected);
            let (input, output) = &texts[edge.label as usize];
            let to = if is_rejected { node } else { edge.to };
            (input.as_str(), output.as_str(), if to == NOWHERE { ended } else { to })
        });
        each.filter(|step| inputs.contains(step.0)).collect()
    };
    let moves: Vec<_> = (0..=ended).map(moves).collect();
    let classes = coarsest_classes(&moves, budget)?;
    let (mut members, mut numbers) = (vec![0], FxHashMap::from_iter([(classes[0], 0)]));
    let (mut edges, mut next) = (String::new(), 0);
    while let Some(&node) = members.get(next) {
        let mut written = BTreeSet::new();
        for &(input, output, to) in &moves[node as usize] {
            let to = *numbers.entry(classes[to as usize]).or_insert_with(|| {
                members.push(to);
                members.len() - 1
            });
            if written.insert((input, output, to)) {
                let _ = writeln!(edges, "s{next} -> s{to} [label=\"{input}/{output}\"];");
            }
        }
        next += 1;
    }
    let states: String =
        (0..next).map(|n| format!("s{n} [shape=\"circle\" label=\"s{n}\"];\n")).collect();
    Ok(format!(
        "digraph g {{\n{states}{edges}__start0 [label=\"\" shape=\"none\"];\n__start0 -> s0;\n}}\n"
    ))
}

/// Moore's refinement. It also serves a graph that is not deterministic.
fn coarsest_classes(moves: &[Vec<(&str, &str, u32)>], budget: &Budget) -> Result<Vec<usize>, Stop> {
    let (mut classes, mut count) = (vec![0; moves.len()], 1);
    loop {
        budget.check()?;
        let mut numbers = FxHashMap::default();
        let refined = moves.iter().zip(&classes).map(|(moves, &class)| {
            let behaviour: BTreeSet<_> =
                moves.iter().map(|m| (m.0, m.1, classes[m.2 as usize])).collect();
            let fresh = numbers.len();
            *numbers.entry((class, behaviour)).or_insert(fresh)
        });
        classes = refined.collect();
        if std::mem::replace(&mut count, numbers.len()) == numbers.len() {
            return Ok(classes);
        }
    }
}

fn input_text(system: &RuleSystem, label: &Label) -> String {
    let name = |input: &Input| system.input_text(*input);
    escaped(&label.inputs.iter().map(name).collect::<Vec<_>>().join(","))
}

fn output_text(system: &RuleSystem, label: &Label) -> String {
    let mut words: Vec<String> =
        lines(&label.output).iter().map(|line| system.names.output_name(line)).collect();
    words.extend(match label.end {
        End::Next => words.is_empty().then(|| "-".into()),
        End::Rejected | End::Retry => Some("rejected".into()),
        End::Error(error) => Some(system.error_id(error)),
        End::Fault(fault, _) => Some(fault.property_id().into()),
        End::Finished => Some(ENDED.into()),
        End::Diverges(_) => Some("diverges".into()),
        End::Unknown(_) => Some("unknown".into()),
    });
    escaped(&words.join(","))
}

/// Readers split a label at its slash and do not undo escapes, so such characters are
/// percent-encoded.
fn escaped(text: &str) -> String {
    let encode = |c: char| match c {
        '%' | '/' | '"' | '\\' | '<' | '>' | '\0'..' ' => format!("%{:02X}", c as u32),
        _ => c.to_string(),
    };
    text.chars().map(encode).collect()
}
