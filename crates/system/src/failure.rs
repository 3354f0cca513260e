//! Why a piece of work has ended without its answer.

use wherefore_source::Diagnostic;

use crate::{Halt, Stop};

#[derive(Debug)]
pub enum Failure {
    Input(Diagnostic),
    /// What was finished is still reported.
    Stopped(Stop),
    /// A defect of Wherefore, such as evidence that the reference semantics contradict.
    Internal(String),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Stopped(stop) => Self::Stopped(stop),
            Halt::Invalid(diagnostic) => Self::Input(diagnostic),
        }
    }
}
