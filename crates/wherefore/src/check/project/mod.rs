//! The files of a program.

mod database;

use std::collections::{HashMap, HashSet};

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
    let files = [vec![input], linked_files(job, input)?].concat();
    let mut units = Vec::from_iter(files.into_iter().map(Unit::from));
    let path_of = |unit: &Unit| resolved(&job.sources.file(unit.file).path);
    let given: HashMap<_, _> = units.iter().map(path_of).zip(0..).collect();
    let mut seen = HashSet::new();
    for command in database::read(job)? {
        let path = resolved(&command.file);
        // A file that is built in several ways counts as it is built first.
        if !seen.insert(path.clone()) {
            continue;
        }
        let (include_dirs, directives) = (command.include_dirs, command.directives);
        match given.get(&path) {
            Some(&at) => units[at] = Unit { include_dirs, directives, ..units[at] },
            None => {
                let file = job.sources.load(&command.file)?;
                units.push(Unit { file, include_dirs, directives, may_be_foreign: true });
            }
        }
    }
    Ok((units.remove(0), units))
}
