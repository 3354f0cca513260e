//! Checks Promela and PRISM models.

mod estimate;
mod measures;
pub(crate) mod prism;
pub(crate) mod promela;
mod queries;
mod replay;

use wherefore_source::{Diagnostic, FileId};
use wherefore_system::{Finding, Halt};

use crate::error::Failure;
use crate::job::Job;
use crate::language::Language;
pub(crate) use replay::replay;

pub(crate) fn check(job: &mut Job, file: FileId, language: Language) -> Result<(), Failure> {
    refuse_foreign_options(job, language)?;
    match language {
        Language::Prism => prism::check(job, file),
        _ => promela::check(job, file),
    }
}

/// An option that is silently ignored would let the user believe in a check that was not made.
fn refuse_foreign_options(job: &Job, language: Language) -> Result<(), Diagnostic> {
    let (name, foreign): (_, &[&str]) = match language {
        Language::Prism => ("PRISM", &["fair", "non-progress", "D", "engine"]),
        _ => ("Promela", &["const", "precision", "csv", "properties", "engine"]),
    };
    let given = job.options.given();
    match foreign.iter().find(|option| given.contains_key(**option)) {
        None => Ok(()),
        Some(option) => {
            let dashes = if option.len() == 1 { "-" } else { "--" };
            Err(Diagnostic::general(format!("{dashes}{option} does not apply to a {name} model")))
        }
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

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Stopped(stop) => Self::Stopped(stop),
            Halt::Invalid(diagnostic) => Self::Input(diagnostic),
        }
    }
}
