//! Runs the inputs of stored traces again.

use wherefore_program::interpret::Halt;
use wherefore_prover::Task;
use wherefore_report::Finding;
use wherefore_system::{Entry, Failure};

use super::{entry, properties};
use crate::check::{lower::lower, open};
use crate::job::Job;

pub(crate) fn replay(job: &mut Job, stored: &[Finding]) -> Result<(), Failure> {
    let (file, language) = open(job)?;
    let program = &lower(job, file, language)?;
    job.read_as(language, "program");
    let all = properties::of(program, &job.sources, &job.options.programs);
    let (properties, blanks): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    let task = Task {
        program,
        sources: &job.sources,
        entry: entry(job, program)?,
        properties: &properties,
    };
    for finding in stored {
        let known = blanks.iter().find(|blank| blank.id == finding.id);
        let blank = known.cloned().unwrap_or_else(|| Entry::new(&finding.id));
        let run =
            finding.trace.as_ref().map(|trace| wherefore_prover::replay(task, trace, &job.budget));
        let Some(run) = run.transpose()?.flatten() else {
            job.results
                .put(blank.unknown("the trace cannot be replayed: its inputs are not numbers"));
            continue;
        };
        let end = run.trace.end.clone().unwrap_or_default();
        job.results.put(match task.violated_by(&run.halt).map(|at| &blanks[at]) {
            Some(reached) => {
                // An id has a line, which may have moved; and any violation on this run is no fix.
                let moved = (reached.id != finding.id)
                    .then(|| format!("its trace now reaches {}", reached.id));
                let description = moved.or(blank.description.clone());
                let blank = Entry { description, location: reached.location.clone(), ..blank };
                blank.violated(run.trace, "replayed on the reference interpreter")
            }
            None if matches!(run.halt, Halt::Finished | Halt::AssumptionFailed) => {
                blank.passes(format!("the stored trace alone, which no longer fails: {end}"))
            }
            None => blank.unknown(format!("the trace cannot be replayed: {end}")),
        });
    }
    Ok(())
}
