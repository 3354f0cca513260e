//! Picks the front end and the engine for an input.

pub(crate) mod circuits;
pub(crate) mod formulas;
pub(crate) mod lower;
pub(crate) mod models;
pub(crate) mod programs;
mod project;
mod regression;
pub(crate) mod rules;
pub(crate) mod trees;

use wherefore_source::{Diagnostic, FileId};
use wherefore_system::Failure;

use crate::job::Job;
use crate::language::Language;
use crate::options::foreign::Kind;
use rules::Purpose;

pub(crate) fn check(job: &mut Job) -> Result<(), Failure> {
    let (file, language) = open(job)?;
    match language {
        Language::C | Language::Java => {
            let (program, formulas) = formulas::lower_with_formulas(job, (file, language), None)?;
            if lower::is_rule_system(job, &program) {
                let loaded = rules::load(job, (file, language), program, formulas, Purpose::Check)?;
                return rules::check(job, loaded);
            }
            job.options.refuse_foreign(Kind::Program)?;
            programs::check(job, &program)
        }
        _ => models::check(job, file, language),
    }
}

/// Loads the job's input and tells its language.
pub(crate) fn open(job: &mut Job) -> Result<(FileId, Language), Diagnostic> {
    programs::read_specification(job)?;
    let id = job.load(&job.input.clone())?;
    let file = job.sources.file(id);
    if wherefore_source::space::trim(&file.text).is_empty() {
        return Err(Diagnostic::general(format!("{} is empty", file.path.display())));
    }
    Ok((id, job.options.language.map_or_else(|| Language::of(file), Ok)?))
}
