//! Replays the stored traces of a model.

use wherefore_prism::Prism;
use wherefore_system::{Failure, Finding, Trace};

use super::prism::Study;
use super::promela;
use crate::job::Job;
use crate::language::Language;
use crate::replay::GONE;

pub(crate) fn replay(job: &mut Job, findings: &[Finding]) -> Result<(), Failure> {
    let (file, language) = crate::check::open(job)?;
    if language == Language::Prism {
        let study = Study::read(job, file)?;
        return confirm_each(job, findings, |id, trace| {
            let point = study.point_of_deadlocks(id).ok_or(GONE)?;
            let model = Prism::new(&study.file, point, &job.budget)
                .map_err(|error| error.message().to_owned())?;
            model.replay_deadlock(trace, &job.sources).map(|()| trace.end.clone())
        });
    }
    let model = promela::read(job, file, false)?;
    job.options.models.non_progress = true;
    let properties = promela::properties(job, &model)?;
    confirm_each(job, findings, |id, trace| {
        let property = properties.iter().find(|property| property.id == id).ok_or(GONE)?;
        model.replay(property, trace, job.options.models.fair, &job.sources)
    })
}

/// `confirm` gives what happens at the end of a trace, or why it shows no violation.
fn confirm_each(
    job: &Job,
    findings: &[Finding],
    confirm: impl Fn(&str, &Trace) -> Result<Option<String>, String>,
) -> Result<(), Failure> {
    for stored in findings {
        job.budget.check()?;
        let trace = stored.trace.clone().unwrap_or_default();
        let (description, formula) = (stored.description.clone(), stored.formula.clone());
        let finding = Finding { description, formula, ..Finding::new(&stored.id) };
        job.results.put(match confirm(&stored.id, &trace) {
            Ok(end) => {
                finding.violated(Trace { end, ..trace }, "the stored trace, replayed on the model")
            }
            Err(cause) => finding.unknown(format!("the stored trace does not replay: {cause}")),
        });
    }
    Ok(())
}
