//! What is asked of the prover, and what it answers.

use std::sync::Arc;

use wherefore_program::interpret::{Fault, Halt};
use wherefore_program::{ErrorId, ProcId, Program};
use wherefore_source::{Sources, Span};

use crate::{Argument, Engine, Point, Run};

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
