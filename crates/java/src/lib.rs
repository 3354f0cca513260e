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

use wherefore_program::Program;
use wherefore_source::{Diagnostic, FileId, Sources, Span};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Needs a thread with a large stack: it recurses on nesting, up to a limit.
pub fn lower(sources: &Sources, file: FileId) -> Result<Program> {
    let file = sources.file(file);
    let unit = syntax::parse(&file.text, file.span())?;
    let survey = survey::Survey::new(&unit)?;
    // Few programs can meet a null string or enum. Only those are lowered again, with tests.
    let (program, notes) = lower::program(&unit, &survey, &[])?;
    let nullable = audit::check(&unit, &program, &notes)?;
    if nullable.is_empty() {
        return Ok(program);
    }
    drop((program, notes));
    let (program, _) = lower::program(&unit, &survey, &nullable)?;
    Ok(program)
}

#[cold]
fn unsupported(span: Span, construct: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(span, format!("unsupported Java: {construct}"))
}
