//! Finds the stored violations of a model again.

use wherefore_report::Finding;
use wherefore_source::FileId;
use wherefore_system::{Entry, Failure};

use super::{prism, promela};
use crate::job::Job;
use crate::language::Language;
use crate::replay::GONE;

pub(crate) fn replay(job: &mut Job, findings: &[Finding]) -> Result<(), Failure> {
    match crate::check::open(job)? {
        (file, language) if language == Language::Prism || language.is_tree() => {
            prism::replay(job, (file, language), findings)
        }
        (file, _) => replay_promela(job, file, findings),
    }
}

fn replay_promela(job: &mut Job, file: FileId, findings: &[Finding]) -> Result<(), Failure> {
    let model = promela::read(job, file)?;
    job.options.models.non_progress = true;
    let (properties, publisher) = (promela::properties(job, &model)?, job.publisher());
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
        publisher.stored(entry, outcome);
    }
    Ok(())
}
