//! Conditions from outside the program, such as the atoms of formulas. Its front end compiles them.

use std::collections::BTreeMap;

use crate::{ExprId, Program, VarId};

/// What a front end is asked to compile, once it has read the program.
#[derive(Clone, Copy)]
pub struct ConditionRequest<'a> {
    pub texts: &'a [String],
    /// The locals that conditions may mention, beside all that lasts for the whole run.
    pub locals: &'a dyn Fn(&Program) -> Vec<VarId>,
}

impl Default for ConditionRequest<'_> {
    fn default() -> Self {
        Self { texts: &[], locals: &|_| Vec::new() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    pub by_text: BTreeMap<String, Result<Condition, Mistake>>,
    /// The names that a condition may use, to suggest one.
    pub names: Vec<String>,
    /// For each call of a function without a body that a condition has, such as `read_pin(3)`, the
    /// variable that stands for its value.
    pub calls: BTreeMap<String, VarId>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    /// As the language has it: a number, or a `Bool`.
    pub value: ExprId,
    /// The places of volatile data that it reads.
    pub volatile_cells: Vec<ExprId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mistake {
    UnknownName(String),
    AmbiguousName(String),
    /// It assigns, loops, needs a check at run time, or reads an input that the program does not.
    HasEffects,
    /// It is a struct or an array, or of a type that is not modelled.
    NotAValue,
    Other(String),
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::UnknownName(name) => {
                write!(out, "`{name}` is no constant, global or variable of the main loop")
            }
            Self::AmbiguousName(name) => write!(out, "more than one variable is called `{name}`"),
            Self::HasEffects => out.write_str(
"a condition must not assign, loop, be able to fail, or read an input that the program does not"),
            Self::NotAValue => write!(out, "this is not a number or a pointer"),
            Self::Other(message) => out.write_str(message),
        }
    }
}
