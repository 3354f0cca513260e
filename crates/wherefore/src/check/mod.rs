//! Picks the front end and the engine for an input.

use wherefore_source::{Diagnostic, FileId};

use crate::error::Failure;
use crate::job::Job;
use crate::language::Language;

pub(crate) fn check(job: &mut Job) -> Result<(), Failure> {
    let (_file, language) = open(job)?;
    let message = format!("this build cannot check {} yet", language.name());
    Err(Diagnostic::general(message).into())
}

/// Loads the job's input and tells its language.
pub(crate) fn open(job: &mut Job) -> Result<(FileId, Language), Diagnostic> {
    let id = job.load(&job.input.clone())?;
    let file = job.sources.file(id);
    if file.text.trim().is_empty() {
        return Err(Diagnostic::general(format!("{} is empty", file.path.display())));
    }
    Ok((id, job.options.language.map_or_else(|| Language::of(file), Ok)?))
}
