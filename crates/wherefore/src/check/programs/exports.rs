//! What other tools are given: harnesses, witnesses and SV-COMP's word for the verdict.

use std::path::Path;

use wherefore_prover::{Outcome, Run, Task};
use wherefore_report::Report;
use wherefore_system::Verdict;

use super::{harness, witness};
use crate::job::Job;

pub(super) fn write_violation(job: &Job, task: Task<'_>, run: &Run) {
    let options = &job.options.programs;
    if let Some(path) = &options.harness {
        job.write(path, harness::of(job, task.program, run));
        if !harness::is_faithful(run) {
            job.remark("the run depends on uninitialised or volatile data, on an interrupt, or on a choice of the library or the compiler, which a harness cannot set");
        }
    }
    options
        .witness
        .iter()
        .for_each(|path| write_witness(job, path, witness::of(job, task, Some(run), &[])))
}

pub(super) fn write_proof(job: &Job, task: Task<'_>, outcomes: &[Outcome]) {
    let options = &job.options.programs;
    if let Some(path) = &options.harness {
        job.remark(format!("{} is not written: no violation was found", path.display()));
    }
    options
        .witness
        .iter()
        .for_each(|path| write_witness(job, path, witness::of(job, task, None, outcomes)))
}

fn write_witness(job: &Job, path: &Path, text: Option<String>) {
    let Some(text) = text else {
        job.remark(format!("{} is not written: there is no verdict", path.display()));
        return;
    };
    job.write(path, &text);
}

/// The verdict as SV-COMP spells it.
pub(crate) fn verdict_word(report: &Report) -> String {
    let violated = report.results.iter().find(|result| result.verdict == Some(Verdict::Violated));
    match (violated.map(|result| result.id.as_str()), report.verdict) {
        (Some("no-overflow" | "overflow"), _) => "false(no-overflow)".into(),
        (Some("unreach-call"), _) => "false(unreach-call)".into(),
        (Some(_), _) => "false".into(),
        (None, Verdict::Holds) => "true".into(),
        (None, _) => "unknown".into(),
    }
}
