//! Runs stored traces, or typed inputs, on the reference semantics.

use wherefore_report::{Finding, InputFile, Report};
use wherefore_rules::{Property, Requirement};
use wherefore_source::Diagnostic;
use wherefore_system::{Entry, Failure, Verdict};

use crate::check::rules;
use crate::job::Job;

pub(crate) const GONE: &str = "the input no longer has this property";

/// Checks the trace of each violation again. The job has the report's input and options.
pub(crate) fn stored(job: &mut Job, report: Report) -> Result<(), Failure> {
    // A model's violation may have no trace.
    let is_model = report.provenance.read_as.as_deref() == Some("model");
    let is_wanted =
        |it: &Finding| it.trace.is_some() || is_model && it.verdict == Some(Verdict::Violated);
    let traced = report.results.into_iter().filter(is_wanted).collect();
    let findings = job.select(traced, |finding: &Finding| &finding.id)?;
    findings.iter().for_each(|entry| job.results.put(Entry::new(&entry.id)));
    match report.provenance.read_as.as_deref() {
        Some("rules") => rule_traces(job, &findings)?,
        Some("program") => crate::check::programs::replay(job, &findings)?,
        Some("model") => crate::check::models::replay(job, &findings)?,
        _ if findings.is_empty() => {}
        _ => {
            return Err(
                Diagnostic::general("the report does not say how its input was read").into()
            );
        }
    }
    for now in InputFile::all_of(&job.sources) {
        if report.provenance.files.iter().all(|then| then.sha256 != now.sha256) {
            job.remark(format!("{} is not as it was when the report was made", now.path));
        }
    }
    Ok(())
}

fn rule_traces(job: &mut Job, findings: &[Finding]) -> Result<(), Failure> {
    let loaded = rules::open(job)?;
    for stored in findings {
        let property = loaded.properties.iter().find(|property| property.entry.id == stored.id);
        // An error may have moved to another line, and so have another id.
        let error =
            Property { entry: Entry::new(&stored.id), requirement: Requirement::Unreachable };
        let property = property.or(stored.formula.is_none().then_some(&error));
        let entry = match property.zip(stored.trace.as_ref()) {
            Some((property, trace)) => {
                wherefore_rules::replay_stored(&loaded.system, property, trace, &job.budget)?
            }
            None => Entry::new(&stored.id).unknown(GONE),
        };
        job.results.put(entry);
    }
    Ok(())
}

/// Feeds inputs to a rule system.
pub(crate) fn typed(job: &mut Job, inputs: &[String]) -> Result<(), Failure> {
    let system = rules::open(job)?.system;
    let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
    job.results.put(wherefore_rules::replay_inputs(&system, &inputs, &job.budget)?);
    Ok(())
}
