//! The graph as a minimal Mealy machine, in the DOT form that LearnLib and AALpy read.

use std::collections::BTreeSet;
use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use wherefore_graph::coarsest_partition;
use wherefore_source::Diagnostic;
use wherefore_system::{Budget, Failure};

use super::mealy_inputs::{Symbol, is_ordinary, values_of};
use super::{Edge, Graph, NOWHERE};
use crate::RuleSystem;
use crate::alphabet::lines;
use crate::code::End;
use crate::step::Label;

/// A run that has ended stays in one more state, which answers every input with this.
const ENDED: &str = "ended";
const REJECTED: &str = "rejected";

/// The graph must have an edge for every input. Inputs that no state accepts are left out, and so is
/// what happens before the first input or when reading fails.
pub(crate) fn to_dot(
    system: &RuleSystem,
    graph: &Graph,
    budget: &Budget,
) -> Result<String, Failure> {
    let symbols = Symbol::all(system, graph).map_err(Diagnostic::general)?;
    let outputs: Vec<String> =
        graph.labels.iter().map(|label| output_text(system, label)).collect();
    let mut taken_on: Vec<Vec<&str>> = Vec::new();
    for label in &graph.labels {
        budget.check()?;
        let values = values_of(system, label);
        let is_move = is_ordinary(system, label) && !values.is_empty();
        taken_on.push(
            symbols.iter().filter(|it| is_move && it.fits(&values)).map(|it| &*it.name).collect(),
        );
    }
    let accepted =
        graph.labels.iter().zip(&taken_on).filter(|(label, _)| label.end != End::Rejected);
    let inputs: BTreeSet<&str> = accepted.flat_map(|(_, names)| names.iter().copied()).collect();
    let ended = graph.node_count as u32;
    let target = |edge: Edge| if edge.to == NOWHERE { ended } else { edge.to };
    let moves = |node: u32| -> Vec<(&str, &str, u32)> {
        let mut moves = Vec::new();
        for id in graph.edge_ids(node) {
            let (edge, is_rejected) = (graph.edge(id), graph.label(id).end == End::Rejected);
            let (output, to) =
                (&*outputs[edge.label as usize], if is_rejected { node } else { target(edge) });
            let names = taken_on[edge.label as usize].iter().filter(|name| inputs.contains(*name));
            moves.extend(names.map(|&name| (name, output, to)));
        }
        let covered: BTreeSet<&str> = moves.iter().map(|step| step.0).collect();
        let answer = if node == ended { ENDED } else { REJECTED };
        moves.extend(inputs.difference(&covered).map(|&name| (name, answer, node)));
        moves
    };
    let moves: Vec<_> = (0..=ended).map(moves).collect();
    let prelude = graph.edge_ids(0).find(|&id| system.is_start(&graph.label(id).inputs));
    let first = prelude.map_or(0, |id| target(graph.edge(id)));
    let behaviour = |node: usize, classes: &[u32]| {
        let to_class = |&(input, output, to): &(_, _, u32)| (input, output, classes[to as usize]);
        Ok(BTreeSet::from_iter(moves[node].iter().map(to_class)))
    };
    let classes = coarsest_partition(moves.len(), behaviour, budget)?;
    // By class, the member that stands for it.
    let mut members =
        IndexMap::<_, _, FxBuildHasher>::from_iter([(classes[first as usize], first)]);
    let (mut edges, mut next) = (String::new(), 0);
    while let Some((_, &node)) = members.get_index(next) {
        let mut written = BTreeSet::new();
        for &(input, output, to) in &moves[node as usize] {
            members.entry(classes[to as usize]).or_insert(to);
            let to = members.get_index_of(&classes[to as usize]).expect("just added");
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

fn output_text(system: &RuleSystem, label: &Label) -> String {
    let line = |line: &String| match escaped(&system.names.output_name(line)) {
        // A printed word must not pass for one of the machine's own.
        word if ["-", ENDED, REJECTED, "diverges", "unknown"].contains(&&*word) => {
            format!("%{:02X}{}", word.as_bytes()[0], &word[1..])
        }
        word => word,
    };
    let mut words: Vec<String> = lines(&label.output).iter().map(line).collect();
    words.extend(match label.end {
        End::Next => words.is_empty().then(|| "-".into()),
        End::Rejected | End::Retry => Some(REJECTED.into()),
        End::Error(error) => Some(escaped(&system.error_id(error))),
        End::Fault(fault, _) => Some(fault.property_id().into()),
        End::Finished => Some(ENDED.into()),
        End::Diverges(_) => Some("diverges".into()),
        End::Unknown(_) => Some("unknown".into()),
    });
    words.join(",")
}

/// Readers split a label at its slash and do not undo escapes, so such characters are
/// percent-encoded.
pub(super) fn escaped(text: &str) -> String {
    let encode = |c: char| match c {
        '%' | ',' | '/' | '"' | '\\' | '<' | '>' | '\0'..' ' => format!("%{:02X}", c as u32),
        _ => c.to_string(),
    };
    text.chars().map(encode).collect()
}
