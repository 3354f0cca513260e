//! Checks Promela and PRISM models.

pub(crate) mod prism;
pub(crate) mod promela;
mod replay;

use wherefore_source::FileId;
use wherefore_system::{Failure, Finding};

use crate::job::Job;
use crate::language::Language;
pub(crate) use replay::replay;

pub(crate) fn check(job: &mut Job, file: FileId, language: Language) -> Result<(), Failure> {
    match language {
        Language::Prism => prism::check(job, file),
        _ => promela::check(job, file),
    }
}

/// Notes how far the search came in the findings that are still open.
fn note_progress<'a>(job: &Job, ids: impl Iterator<Item = &'a str>, progress: &str) {
    for finding in ids.filter_map(|id| job.results.get(id)).filter(|found| !found.is_answered()) {
        job.results.put(Finding { reason: Some(progress.to_owned()), ..finding });
    }
}

fn unconfirmed(id: &str, cause: &str) -> Failure {
    Failure::Internal(format!("the trace for {id} does not replay: {cause}"))
}
