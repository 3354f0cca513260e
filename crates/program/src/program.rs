//! A whole program.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_source::Span;
use wherefore_system::Assumption;

use crate::{
    BlockId, Boundary, Conditions, DataModel, Enumeration, ErrorId, ExprId, Exprs, ProcId,
    Procedure, Table, Type, VarId, Variable,
};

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
    /// For code without a `main`: what must run before any other procedure is called.
    pub initialiser: Option<ProcId>,
    /// Every error in the source, be it in dead code.
    pub errors: Table<ErrorId, ErrorSite>,
    pub symbols: Symbols,
    /// The statements of the source, inner ones first, if the front end was asked for them.
    pub statements: Vec<Span>,
    pub conditions: Conditions,
    pub boundary: Boundary,
    pub interrupts: crate::Interrupts,
    /// For each conversion that reads a number from text, its base; 0 if the text tells.
    pub input_bases: Vec<u8>,
    /// The target and the place of each allocation that the program need not free.
    pub automatic_allocations: FxHashSet<(ExprId, Span)>,
    /// The places of the branches that are cases of a `switch`.
    pub cases: FxHashSet<Span>,
    /// The blocks with the calls between which a call through a pointer chooses.
    pub dispatches: FxHashSet<(ProcId, BlockId)>,
    /// The blocks that stand for a call of the library, whose loops are not the program's own.
    pub library_code: Vec<(ProcId, std::ops::Range<BlockId>)>,
    /// The places whose tests are not the program's own: those calls, and the starts of handlers.
    pub library_calls: FxHashSet<Span>,
    /// By the name of a function that returns one, whether or not it has a body.
    pub result_enumerations: FxHashMap<String, Arc<Enumeration>>,
    /// For each place that takes the value of a read of volatile data, the place of that data.
    pub volatile_reads: FxHashMap<ExprId, ExprId>,
    /// Of the static arrays that may be tables of rules.
    pub initialisers: BTreeMap<VarId, Initialiser>,
    /// What the front end has taken for granted. Every `holds` lists these.
    pub assumptions: BTreeSet<Assumption>,
}

/// How the source spells the values of an array.
#[derive(Clone, Debug, Default)]
pub struct Initialiser {
    /// By the offset of the first cell that each part fills.
    pub places: BTreeMap<u64, Span>,
    pub has_functions: bool,
}

impl Program {
    /// A value as the program prints it.
    pub fn show(&self, ty: Type, value: i64) -> String {
        match ty {
            Type::Bool => (value != 0).to_string(),
            Type::Symbol => self.symbols.text(value).to_owned(),
            Type::F32 | Type::F64 => ty.show_float(value),
            _ => ty.number(value).to_string(),
        }
    }

    /// The value that the program reads from a text, if the text is one of that type.
    pub fn read(&self, ty: Type, text: &str) -> Option<i64> {
        match (ty, text) {
            (Type::Symbol, _) => Some(self.symbols.find(text).unwrap_or(self.symbols.other())),
            (Type::Bool, "false") => Some(0),
            (Type::Bool, "true") => Some(1),
            (Type::F32 | Type::F64, _) => ty.read_float(text),
            _ => {
                let (number, (min, max)) = (text.parse::<i128>().ok()?, ty.bounds());
                (min..=max).contains(&number).then_some(number as i64)
            }
        }
    }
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
