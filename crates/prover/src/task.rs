//! What is asked of the prover, and what it answers.

use std::sync::Arc;

use wherefore_program::interpret::{Fault, Halt};
use wherefore_program::{ErrorId, ProcId, Program};
use wherefore_source::{Sources, Span};

use crate::Engine;
use crate::Run;

/// A way for a run to end that must not happen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Property {
    Errors(Vec<ErrorId>),
    Fault(Fault),
}

/// Errors and faults that no property names still end a run, but quietly.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub entry: ProcId,
    pub properties: &'a [Property],
}

impl Task<'_> {
    /// The position of the property that a run violates by ending in this way.
    pub fn violated_by(&self, halt: &Halt) -> Option<usize> {
        self.properties.iter().position(|property| match (property, halt) {
            (Property::Errors(errors), Halt::Error(error)) => errors.contains(error),
            (Property::Fault(ours), Halt::Fault(fault)) => ours == fault,
            _ => false,
        })
    }
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Holds(Argument),
    Violated(Engine, Arc<Run>),
    Unknown(Doubt),
}

/// Why a property holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Argument {
    pub engine: Engine,
    pub method: String,
    pub invariants: Vec<Invariant>,
    /// What each round of refinement changed.
    pub rounds: Vec<String>,
}

impl wherefore_system::Evidence for Argument {
    fn method(&self) -> String {
        self.method.clone()
    }
}

impl Argument {
    pub(crate) fn new(engine: Engine, method: impl Into<String>) -> Self {
        Self { engine, method: method.into(), invariants: Vec::new(), rounds: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invariant {
    pub point: Point,
    pub procedure: ProcId,
    pub span: Span,
    /// In C, with ACSL's `\forall`, `\old` and `\result` where C has no words.
    pub formula: String,
    /// The part of it that is plain C over the variables in scope, and that cannot overflow.
    pub plain: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    Loop,
    Entry,
    Return,
}

/// Why there is no verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Doubt {
    pub reason: String,
    pub span: Span,
}

impl Doubt {
    pub(crate) fn new(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), span: Span::NONE }
    }

    pub(crate) fn unmodelled(construct: &str, span: Span) -> Self {
        Self { reason: format!("not modelled: {construct}"), span }
    }
}
