//! A whole program.

use rustc_hash::FxHashMap;
use wherefore_source::Span;

use crate::{DataModel, ErrorId, Exprs, ProcId, Procedure, Table, VarId, Variable};

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// For reports. Engines do not look at it.
    pub language: Language,
    pub data_model: DataModel,
    pub exprs: Exprs,
    pub variables: Table<VarId, Variable>,
    /// Only procedures that have a body.
    pub procedures: Table<ProcId, Procedure>,
    /// Where a run starts, once the globals have their initial values. It has no parameters.
    /// `None` for code without a `main`.
    pub entry: Option<ProcId>,
    /// Every error in the source, be it in dead code.
    pub errors: Table<ErrorId, ErrorSite>,
    pub symbols: Symbols,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    C,
    Java,
}

#[derive(Clone, Debug)]
pub struct ErrorSite {
    pub kind: ErrorKind,
    /// The name that the source gives it: a statement label, `error_N` for `__VERIFIER_error(N)`,
    /// an exception's message. Several sites may share one.
    pub label: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Assertion,
    /// A call of the error function of this name.
    Call(String),
    /// An exception of this class that nothing catches.
    Exception(String),
}

/// The texts of `Symbol` values. Equal texts have equal numbers, and 0 is null.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    texts: Vec<String>,
    numbers: FxHashMap<String, i64>,
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> i64 {
        self.find(text).unwrap_or_else(|| {
            self.texts.push(text.to_owned());
            self.numbers.insert(text.to_owned(), self.texts.len() as i64);
            self.texts.len() as i64
        })
    }

    pub fn find(&self, text: &str) -> Option<i64> {
        self.numbers.get(text).copied()
    }

    /// A number that stands for any text that the program does not mention.
    pub fn other(&self) -> i64 {
        self.texts.len() as i64 + 1
    }

    pub fn text(&self, number: i64) -> &str {
        match number {
            0 => "null",
            _ => {
                self.texts.get((number as usize).wrapping_sub(1)).map_or("<other>", String::as_str)
            }
        }
    }
}
