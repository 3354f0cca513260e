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

use wherefore_program::{ConditionRequest, Program};
use wherefore_source::{Diagnostic, FileId, Sources, Span};

type Result<T> = std::result::Result<T, Diagnostic>;

/// What a platform supplies from outside, in a program that has no loop of its own.
#[derive(Clone, Debug, Default)]
pub struct Platform {
    /// The method whose parameters are inputs.
    pub scan: Option<String>,
    /// The fields that are inputs.
    pub inputs: Vec<String>,
}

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
    // Few programs can meet a null, or change an array of enum constants. Only those are lowered
    // again, with precautions.
    let (program, notes) =
        lower::program(&unit, &survey, &audit::Precautions::default(), conditions)?;
    let precautions = audit::check(&unit, &program, &notes)?;
    if precautions == audit::Precautions::default() {
        return Ok(program);
    }
    drop((program, notes));
    let (program, _) = lower::program(&unit, &survey, &precautions, conditions)?;
    Ok(program)
}

#[cold]
fn unsupported(span: Span, construct: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(span, format!("unsupported Java: {construct}"))
}
