//! Checks Promela and PRISM models.

pub(crate) mod prism;
pub(crate) mod promela;
mod replay;
mod room;
mod turns;

use wherefore_source::{Diagnostic, FileId};
use wherefore_system::Failure;

use crate::job::Job;
use crate::language::Language;
pub(crate) use replay::replay;

pub(crate) fn check(job: &mut Job, file: FileId, language: Language) -> Result<(), Failure> {
    match language {
        Language::Prism => prism::check(job, file),
        _ => promela::check(job, file),
    }
}

/// Notes how far the search came in the entries that are still open.
fn note_progress<'a>(job: &Job, ids: impl Iterator<Item = &'a str>, progress: &str) {
    ids.for_each(|id| job.results.note_progress(id, progress));
}

/// An error or a doubt on one line, with its place.
fn in_place(job: &Job, diagnostic: &Diagnostic) -> String {
    let place = job.place_on_disk(diagnostic.span).map(|place| format!("{place}: "));
    let help = diagnostic.help().map(|help| format!(" ({help})"));
    format!("{}{}{}", place.unwrap_or_default(), diagnostic.message(), help.unwrap_or_default())
}

/// A front end gives up with an error when the budget ends.
pub(crate) fn unread(job: &Job, error: Diagnostic) -> Failure {
    job.budget.check().map_or_else(Failure::Stopped, |()| error.into())
}

fn unconfirmed(id: &str, cause: &str) -> Failure {
    Failure::Internal(format!("the trace for {id} does not replay: {cause}"))
}
