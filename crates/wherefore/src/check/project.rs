//! The files of a program.

use std::collections::HashSet;

use wherefore_c::Unit;
use wherefore_source::{Diagnostic, FileId};

use crate::files::resolved;
use crate::job::Job;

/// Loads those of `--link`, each once, and without the input.
pub(super) fn linked_files(job: &mut Job, input: FileId) -> Result<Vec<FileId>, Diagnostic> {
    let mut seen = HashSet::from([resolved(&job.sources.file(input).path)]);
    let paths = job.options.link.clone().into_iter().filter(|path| seen.insert(resolved(path)));
    paths.map(|path| job.sources.load(&path)).collect()
}

/// The input's unit, and the others.
pub(super) fn units(job: &mut Job, input: FileId) -> Result<(Unit, Vec<Unit>), Diagnostic> {
    Ok((input.into(), linked_files(job, input)?.into_iter().map(Unit::from).collect()))
}
