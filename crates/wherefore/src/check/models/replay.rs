//! Finds the stored violations of a model again.

use wherefore_report::Finding;
use wherefore_source::FileId;
use wherefore_system::{Entry, Failure};

use super::room::Room;
use super::{prism, promela};
use crate::job::Job;
use crate::language::Language;
use crate::replay::GONE;

pub(super) const CONFIRMED: &str = "the stored trace, replayed on the model";

pub(crate) fn replay(job: &mut Job, findings: &[Finding]) -> Result<(), Failure> {
    match crate::check::open(job)? {
        (file, Language::Prism) => prism::replay(job, file, findings),
        (file, _) => replay_promela(job, file, findings),
    }
}

fn replay_promela(job: &mut Job, file: FileId, findings: &[Finding]) -> Result<(), Failure> {
    let model = promela::read(job, file)?;
    job.options.models.non_progress = true;
    let (properties, room) = (promela::properties(job, &model)?, Room::new(&job.budget));
    for stored in findings {
        job.budget.check()?;
        let Some(property) = properties.iter().find(|property| property.id == stored.id) else {
            job.results.put(Entry::new(&stored.id).unknown(GONE));
            continue;
        };
        let entry = promela::declared(job, property);
        let outcome = match (&stored.trace, &property.demand) {
            (None, _) => Err("the report has no trace".into()),
            (_, wherefore_promela::Demand::Unsupported(reason)) => Err(reason.message().into()),
            (Some(trace), _) => {
                model.replay(property, trace, job.options.models.fair, &job.sources)
            }
        };
        let outcome = outcome.and_then(|violation| {
            let violated = violation.map(|it| {
                room.violated(entry.clone(), CONFIRMED, it.step_count(), || {
                    model.trace_of(&it, &job.sources)
                })
            });
            violated.transpose()
        });
        job.results.put(concluded(entry, outcome));
    }
    Ok(())
}

/// `outcome` has the violation, or nothing if the trace runs without one, or why it does not run.
pub(super) fn concluded(entry: Entry, outcome: Result<Option<Entry>, String>) -> Entry {
    match outcome {
        Ok(Some(violated)) => violated,
        Ok(None) => entry.passes(
            "only the stored trace was run, and it no longer fails; `check` tries all runs",
        ),
        Err(cause) => entry.unknown(format!("the stored trace cannot be replayed: {cause}")),
    }
}
