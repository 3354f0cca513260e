//! The Open-PSA Model Exchange Format. It has negation, but no order.

use std::fmt::Write;

use wherefore_system::explanation::Explanation;

use super::factored::{self, Tree};
use super::figures::{Rates, note};
use super::{Identifiers, absence_text, notes, occurrence};
use crate::markup::escaped;

pub fn mef(explanation: &Explanation) -> String {
    if let Some(tree) = Tree::for_export(explanation) {
        return factored::mef(&tree);
    }
    let (mut gates, mut events, mut identifiers) =
        (String::new(), String::new(), Identifiers::default());
    let mut define = |name: &str, label: &str, rate: Option<f64>| {
        let law = rate.map(|rate| {
            format!("<exponential><float value=\"{rate:e}\"/><system-mission-time/></exponential>")
        });
        let _ = writeln!(
            events,
            "    <define-basic-event name=\"{name}\"><label>{}</label>{}</define-basic-event>",
            escaped(label),
            law.unwrap_or_default()
        );
    };
    let (rates, mut causes) = (Rates::of(explanation), Vec::new());
    for (number, cause) in (1..).zip(&explanation.causes) {
        let mut inputs = Vec::new();
        for (position, name) in cause.events.iter().enumerate() {
            let count = occurrence(cause, position).0;
            let (identifier, is_new) = identifiers.of(name, count);
            if is_new {
                define(
                    &identifier,
                    &if count == 1 { name.clone() } else { format!("{name} #{count}") },
                    rates.as_ref().and_then(|rates| rates.get(name)),
                );
            }
            inputs.push(format!("<basic-event name=\"{identifier}\"/>"));
        }
        for (index, absent) in (1..).zip(&cause.absent) {
            let name = format!("cause_{number}_prevented_{index}");
            define(&name, &absence_text(cause, absent)["no ".len()..], None);
            inputs.push(format!("<not><basic-event name=\"{name}\"/></not>"));
        }
        gate(&mut gates, &format!("cause_{number}"), &cause.sentence, "and", &inputs);
        causes.push(format!("<gate name=\"cause_{number}\"/>"));
    }
    let mut top = String::new();
    gate(&mut top, "hazard", &explanation.hazard, "or", &causes);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <!-- Lost: this format has no order, so that is only in the labels. An absence is the negation of\n     \
         a basic event of its own. -->\n\
         <opsa-mef>\n  <define-fault-tree name=\"causes\">\n    <label>{} {}</label>\n{top}{gates}{events}  </define-fault-tree>\n</opsa-mef>\n",
        escaped(&notes(explanation).join(" ")),
        note(rates.as_ref())
    )
}

/// A connective needs two arguments.
fn gate(out: &mut String, name: &str, label: &str, connective: &str, inputs: &[String]) {
    let _ =
        writeln!(out, "    <define-gate name=\"{name}\">\n      <label>{}</label>", escaped(label));
    let _ = match inputs {
        [] => writeln!(out, "      <constant value=\"{}\"/>", connective == "and"),
        [only] => writeln!(out, "      {only}"),
        _ => writeln!(
            out,
            "      <{connective}>\n        {}\n      </{connective}>",
            inputs.join("\n        ")
        ),
    };
    *out += "    </define-gate>\n";
}
