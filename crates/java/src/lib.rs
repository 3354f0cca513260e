//! The Java front end: one file with its classes, to the Program form.
//!
//! `syntax` parses, `survey` gathers what must be known of the whole file beforehand, `lower` makes
//! the program, and `audit` checks the assumptions under which it was made.
//!
//! Internal to Wherefore: the API may change in any release.

mod audit;
mod lower;
mod survey;
mod syntax;

use wherefore_program::{ConditionRequest, Platform, Program};
use wherefore_source::{Diagnostic, FileId, Sources, Span};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Needs a thread with a large stack: it recurses on nesting, up to a limit.
pub fn lower(sources: &Sources, file: FileId, platform: &Platform) -> Result<Program> {
    lower_with(sources, file, platform, ConditionRequest::default())
}

/// As [`lower`], and compiles conditions about the program.
pub fn lower_with(
    sources: &Sources,
    file: FileId,
    platform: &Platform,
    conditions: ConditionRequest,
) -> Result<Program> {
    let file = sources.file(file);
    let unit = syntax::parse(&file.text, file.span(), conditions.texts)?;
    let survey = survey::Survey::new(&unit, platform)?;
    // Few programs need precautions, such as tests for null. Only those are lowered again.
    let mut precautions = audit::Precautions::default();
    loop {
        let (program, notes, mut wanted) =
            lower::program(&unit, &survey, &precautions, conditions)?;
        audit::check(&unit, &program, &notes, &mut wanted)?;
        if wanted == precautions {
            return Ok(program);
        }
        precautions = wanted;
    }
}

#[cold]
fn unsupported(span: Span, construct: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(span, format!("unsupported Java: {construct}"))
}
