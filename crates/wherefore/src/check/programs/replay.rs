//! Runs the inputs of stored traces again.

use wherefore_prover::Task;
use wherefore_system::{Failure, Finding};

use super::{entry, properties};
use crate::check::{lower::lower, open};
use crate::job::Job;
use crate::replay::GONE;

pub(crate) fn replay(job: &mut Job, stored: &[Finding]) -> Result<(), Failure> {
    let (file, language) = open(job)?;
    let program = &lower(job, file, language)?;
    job.read_as(language, "program");
    let all = properties::of(program, &job.sources, job.options.programs.specification.as_ref());
    for finding in stored {
        let Some(((property, blank), trace)) =
            all.iter().find(|it| it.1.id == finding.id).cloned().zip(finding.trace.as_ref())
        else {
            job.results.put(Finding::new(&finding.id).unknown(GONE));
            continue;
        };
        let task = Task {
            program,
            sources: &job.sources,
            entry: entry(job, program)?,
            properties: &[property],
        };
        job.results.put(match wherefore_prover::replay(task, trace, &job.budget)? {
            None => blank.unknown("the trace's inputs are not numbers"),
            Some(run) if task.violated_by(&run.halt).is_some() => {
                blank.violated(run.trace, "replayed on the reference interpreter")
            }
            Some(run) => blank.unknown(format!(
                "the trace no longer violates it: {}",
                run.trace.end.unwrap_or_default()
            )),
        });
    }
    Ok(())
}
