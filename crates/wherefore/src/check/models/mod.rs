//! Checks Promela and PRISM models.

pub(crate) mod prism;
pub(crate) mod promela;
mod replay;

use wherefore_source::{Diagnostic, FileId};
use wherefore_system::Failure;

use crate::job::Job;
use crate::language::Language;
pub(crate) use replay::replay;

pub(crate) fn check(job: &mut Job, file: FileId, language: Language) -> Result<(), Failure> {
    match language {
        Language::Promela => promela::check(job, file),
        _ => prism::check(job, file, language),
    }
}

/// A front end gives up with an error when the budget ends.
pub(crate) fn unread(job: &Job, error: Diagnostic) -> Failure {
    job.budget.check().map_or_else(Failure::Stopped, |()| error.into())
}
