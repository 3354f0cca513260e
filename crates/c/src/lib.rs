//! The C front end: from source text to the Program form.
//!
//! It makes no syntax tree. One pass parses, checks types and emits code, so memory holds little
//! more than the result. Where the code for an operand depends on what follows it, the pass comes
//! back to a [`wherefore_program::Mark`]. Where it depends on the rest of the file, as for a
//! function that has no body yet, the pass guesses, and a wrong guess costs one more pass.
//! Where it depends on what pointers and calls may reach, the pass leaves a question for `review`.
//!
//! Internal to Wherefore: the API may change in any release.

mod boundary;
mod callees;
mod condition;
mod declare;
mod emit;
mod entry;
mod expression;
mod facts;
mod functions;
mod headers;
mod leaks;
mod library;
mod link;
mod lowerer;
mod observed;
mod obstacles;
mod review;
mod scope;
mod statement;
mod storage;
mod tokens;
mod types;

use std::path::PathBuf;

use wherefore_program::{ConditionRequest, DataModel, Platform, Program};
use wherefore_source::preprocess::{Preprocessor, Settings};
use wherefore_source::{Diagnostic, FileId, Sources, Span};
use wherefore_system::Budget;

use facts::Facts;
use lowerer::Lowerer;

/// How deeply statements, expressions, declarators and initialisers may nest, all counted together.
pub const MAX_NESTING: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub data_model: DataModel,
    pub char_is_unsigned: bool,
    /// The function at which runs start, if it is not `main`.
    pub entry: Option<String>,
    /// The interrupt handlers that neither an attribute nor their name shows to be such.
    pub interrupts: Vec<String>,
    /// If set, only a call of this function is an error.
    pub error_function: Option<String>,
    /// Whether SV-COMP's rules apply: assertions only end a run, and the task is trusted to keep
    /// to C's rules on memory and on the order of evaluation.
    pub sv_comp: bool,
    pub allocation_succeeds: bool,
    pub checks_leaks: bool,
    pub platform: Platform,
    /// Whether a property can tell in which order two operands print.
    pub observes_output: bool,
    /// Whether to fill in [`Program::statements`].
    pub lists_statements: bool,
    /// When it ends, reading ends with an error.
    pub budget: Option<Budget>,
}

/// A file to compile, with what it needs besides the [`Options`].
#[derive(Clone, Debug)]
pub struct Unit {
    pub file: FileId,
    pub include_dirs: Vec<PathBuf>,
    /// Lines for the preprocessor to read first.
    pub directives: String,
    /// Whether it may belong to another program, so that its `main` gives way to the main unit's.
    pub may_be_foreign: bool,
}

impl From<FileId> for Unit {
    fn from(file: FileId) -> Self {
        Self { file, include_dirs: Vec::new(), directives: String::new(), may_be_foreign: false }
    }
}

#[derive(Debug)]
pub struct Lowered {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    /// What the user may take to be checked, and is not, with its first place.
    pub doubts: Vec<(&'static str, Span)>,
}

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// Lowers one translation unit. Headers that it includes are added to `sources`.
pub fn lower(sources: &mut Sources, file: FileId, options: &Options) -> Result<Lowered> {
    lower_with(sources, file, options, ConditionRequest::default())
}

/// As [`lower`], and compiles conditions about the program.
pub fn lower_with(
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    conditions: ConditionRequest,
) -> Result<Lowered> {
    link(sources, file.into(), Vec::new(), options, conditions)
}

/// Lowers several units as one program. The conditions are read at the end of `main`'s.
pub fn link(
    sources: &mut Sources,
    main: Unit,
    others: Vec<Unit>,
    options: &Options,
    conditions: ConditionRequest,
) -> Result<Lowered> {
    let mut units = others;
    units.push(main);
    for unit in &mut units {
        unit.include_dirs.splice(..0, options.include_dirs.iter().cloned());
    }
    let prelude = headers::prelude(options);
    let settings = Vec::from_iter(units.iter().map(|unit| Settings {
        include_dirs: &unit.include_dirs,
        defines: &options.defines,
        builtin_headers: headers::BUILTIN,
        prelude: &prelude,
        directives: &unit.directives,
        has_feature: Some(headers::has_feature),
    }));
    let (before, mut facts) = (sources.clone(), Facts::default());
    loop {
        let preprocessor = Preprocessor::new(sources, units[0].file, settings[0]);
        let mut lowerer = Lowerer::new(preprocessor, options, facts);
        for (index, unit) in units.iter().enumerate() {
            if index > 0 {
                lowerer.start_unit(unit.file, settings[index]);
            }
            lowerer.linker.may_be_foreign = unit.may_be_foreign;
            lowerer.translation_unit((index + 1 == units.len()).then_some(unit.file))?;
        }
        lowerer.enter_program()?;
        // A condition may name anything.
        let has_dropped = conditions.texts.is_empty() && lowerer.drop_unused();
        if !has_dropped && !lowerer.has_learnt()? {
            lowerer.check_uses()?;
            lowerer.compile_conditions(conditions);
            return Ok(lowerer.finish());
        }
        facts = lowerer.into_facts();
        *sources = before.clone();
    }
}
