//! Galileo, as Storm reads it. It has priority-AND, but no negation.

use std::fmt::Write;

use wherefore_system::explanation::Explanation;

use super::factored::{self, Tree};
use super::figures::{Rates, note};
use super::{Gate, Identifiers, Node, absence_text, gates, notes};
use crate::text::plain;

struct Writer<'a> {
    rates: Option<Rates<'a>>,
    /// The declarations of the names that stand in for rates.
    parameters: String,
    identifiers: Identifiers,
    gates: String,
    events: String,
    gate_count: usize,
}

pub fn galileo(explanation: &Explanation) -> String {
    if let Some(tree) = Tree::for_export(explanation) {
        return factored::galileo(&tree);
    }
    let has_order = explanation.causes.iter().any(|cause| !cause.order.is_empty());
    let rates = Rates::of(explanation).filter(|_| !has_order);
    let mut head = format!("// The causes of {}.\n", comment(&explanation.hazard));
    for line in notes(explanation).into_iter().chain([note(rates.as_ref())]) {
        let _ = writeln!(head, "// {}", comment(&line));
    }
    head += "// Lost: Galileo has no negation, so absences are comments.\n";
    let mut text = "toplevel \"hazard\";\n".to_owned();
    let (parameters, identifiers, gates_text, events) = Default::default();
    let mut writer =
        Writer { rates, parameters, identifiers, gates: gates_text, events, gate_count: 0 };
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
        true if explanation.all_minimal_found => writeln!(text, "\"hazard\" prob=0 dorm=0;"),
        true => writeln!(text, "\"hazard\" {} dorm=0;", writer.law("hazard", None)),
        false => writeln!(text, "\"hazard\" or {};", names.join(" ")),
    };
    head + &writer.parameters + &text + &writer.gates + &writer.events
}

/// Readers look for comment marks inside comments too.
pub(super) fn comment(text: &str) -> String {
    plain(text).replace("/*", "/ *").replace("*/", "* /")
}

impl Writer<'_> {
    /// A basic event must have a rate, so one that is not given is a parameter.
    fn law(&mut self, identifier: &str, rate: Option<f64>) -> String {
        if let Some(rate) = rate {
            return format!("lambda={rate}");
        }
        let _ = writeln!(self.parameters, "param rate_{identifier};");
        format!("lambda=rate_{identifier}")
    }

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
                let law = if matches!(node, Node::Always) {
                    "prob=1".into()
                } else {
                    self.law(&format!("{parent}_event"), None)
                };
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
            let law = self.law(&identifier, self.rates.as_ref().and_then(|rates| rates.get(name)));
            self.events
                .extend((identifier != name).then(|| format!("// {} #{number}\n", comment(name))));
            let _ = writeln!(self.events, "\"{identifier}\" {law} dorm=0;");
        }
        identifier
    }
}
