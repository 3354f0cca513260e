//! SARIF 2.1.0: a result for each property that is violated or unknown, with its trace as a code flow.

use serde_json::{Value, json};
use wherefore_system::{Finding, Location, Step, Verdict};

use crate::text::headline;
use crate::{Batch, Report};

pub fn sarif(batch: &Batch) -> Value {
    let all = batch
        .reports
        .iter()
        .flat_map(|report| report.results.iter().map(move |finding| (report, finding)));
    let findings: Vec<(&Report, &Finding)> =
        all.filter(|entry| entry.1.verdict > Some(Verdict::Holds)).collect();
    let ids: std::collections::BTreeSet<&str> =
        findings.iter().map(|entry| entry.1.id.as_str()).collect();
    let errors: Vec<Value> = batch
        .errors
        .iter()
        .map(|refusal| json!({"level": "error", "message": message(&refusal.message)}))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Wherefore",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>(),
            }},
            "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": errors}],
            "results": findings.iter().map(|(report, finding)| result(report, finding)).collect::<Vec<_>>(),
        }],
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let steps = finding.trace.iter().flat_map(|trace| &trace.steps);
    let place = finding
        .location
        .as_ref()
        .or_else(|| steps.clone().rev().find_map(|step| step.location.as_ref()));
    let whole = || json!({"physicalLocation": {"artifactLocation": {"uri": uri(&report.provenance.input)}}});
    let mut result = json!({
        "ruleId": finding.id,
        "level": if finding.verdict == Some(Verdict::Violated) { "error" } else { "warning" },
        "message": message(&headline(finding)),
        "locations": [place.map_or_else(whole, location)],
    });
    let flow: Vec<Value> = steps
        .map(|step| {
            let mut place = step.location.as_ref().map_or(json!({}), location);
            place["message"] = message(&step_text(step));
            json!({"location": place})
        })
        .collect();
    if !flow.is_empty() {
        result["codeFlows"] = json!([{"threadFlows": [{"locations": flow}]}]);
    }
    result
}

fn step_text(step: &Step) -> String {
    let inputs = step.inputs.iter().map(|input| format!("reads {}", input.name));
    let outputs = step.outputs.iter().map(|output| format!("prints {output}"));
    let changes =
        step.changes.iter().map(|change| format!("{} = {}", change.variable, change.value));
    let parts: Vec<String> = step
        .actor
        .iter()
        .chain(&step.text)
        .cloned()
        .chain(inputs)
        .chain(outputs)
        .chain(changes)
        .collect();
    if parts.is_empty() { "a step".into() } else { parts.join(", ") }
}

/// Brackets would start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn location(place: &Location) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(&place.file)}, "region": {"startLine": place.line.max(1)}}})
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    (if path.starts_with('/') { "file://" } else { "" }).to_owned()
        + &path.bytes().map(encode).collect::<String>()
}
