//! Galileo, as Storm reads it. It has priority-AND, but no negation.

use std::fmt::Write;

use wherefore_system::explanation::Explanation;

use super::{Gate, Identifiers, Node, absence_text, caveat, gates, rate_of};
use crate::text::plain;

struct Writer<'a> {
    explanation: &'a Explanation,
    identifiers: Identifiers,
    gates: String,
    events: String,
    gate_count: usize,
}

pub fn galileo(explanation: &Explanation) -> String {
    let mut text = format!(
        "// The causes of {}. {}\n\
         // Lost: Galileo has no negation, so absences are comments; and its basic events are\n\
         // independent and never repaired. So the tree keeps the structure, not the probabilities.\n\
         // A rate is the event's where it is first enabled, or 1 if it has none.\n\
         toplevel \"hazard\";\n",
        comment(&explanation.hazard),
        caveat(explanation)
    );
    let (identifiers, gates_text, events) = Default::default();
    let mut writer = Writer { explanation, identifiers, gates: gates_text, events, gate_count: 0 };
    let mut names = Vec::new();
    for (number, cause) in (1..).zip(&explanation.causes) {
        let name = format!("cause_{number}");
        cause.absent.iter().for_each(|absent| {
            _ = writeln!(
                writer.gates,
                "// {name} also needs {}",
                comment(&absence_text(cause, absent))
            )
        });
        writer.gate(&name, &Node::Gate(Gate::And, vec![gates(cause)]));
        names.push(format!("\"{name}\""));
    }
    let _ = match names.is_empty() {
        true => writeln!(text, "\"hazard\" prob=0 dorm=0;"),
        false => writeln!(text, "\"hazard\" or {};", names.join(" ")),
    };
    text + &writer.gates + &writer.events
}

/// Readers look for comment marks inside comments too.
fn comment(text: &str) -> String {
    plain(text).replace("/*", "/ *").replace("*/", "* /")
}

impl Writer<'_> {
    fn gate(&mut self, name: &str, node: &Node) {
        let (gate, children) = match node {
            Node::Gate(_, children) if matches!(children[..], [Node::Gate(..)]) => {
                return self.gate(name, &children[0]);
            }
            Node::Gate(gate, children) => (*gate, &children[..]),
            other => (Gate::PriorityAnd, std::slice::from_ref(other)),
        };
        let inputs: Vec<String> = children
            .iter()
            .flat_map(|child| self.inputs(name, gate, child))
            .map(|it| format!("\"{it}\""))
            .collect();
        let kind = if gate == Gate::PriorityAnd && inputs.len() > 1 { "pand" } else { "and" };
        let _ = writeln!(self.gates, "\"{name}\" {kind} {};", inputs.join(" "));
    }

    fn inputs(&mut self, parent: &str, gate: Gate, node: &Node) -> Vec<String> {
        match node {
            Node::Basic(run) if run.count == 1 || gate == Gate::PriorityAnd => (run.first
                ..run.first + run.count)
                .map(|number| self.event(run.name, number))
                .collect(),
            Node::Always | Node::Undeveloped(_) => {
                let law = if matches!(node, Node::Always) { "prob=1" } else { "lambda=1" };
                let _ = writeln!(self.events, "\"{parent}_event\" {law} dorm=0;");
                vec![format!("{parent}_event")]
            }
            _ => {
                self.gate_count += 1;
                let name = format!("cause_gate_{}", self.gate_count);
                self.gate(&name, node);
                vec![name]
            }
        }
    }

    fn event(&mut self, name: &str, number: usize) -> String {
        let (identifier, is_new) = self.identifiers.of(name, number);
        if is_new {
            let rate = rate_of(self.explanation, name).unwrap_or(1.0);
            self.events
                .extend((identifier != name).then(|| format!("// {} #{number}\n", comment(name))));
            let _ = writeln!(self.events, "\"{identifier}\" lambda={rate} dorm=0;");
        }
        identifier
    }
}
