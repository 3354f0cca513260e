//! What a flow is made of, and what it cannot express.

use wherefore_program::interpret::{Halt, Overflow};
use wherefore_program::{ProcId, Program};
use wherefore_source::Span;
use wherefore_system::Stop;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program,
    pub entry: ProcId,
    pub overflow: Overflow,
    /// The property that a run violates by ending in this way. Other ends are quiet.
    pub property_of: &'a dyn Fn(&Halt) -> Option<usize>,
}

/// A construct that is not modelled.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub construct: String,
    pub span: Span,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Unbuilt {
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("the program is too large for the symbolic engines")]
    TooLarge,
    #[error("a circuit cannot express {0}")]
    Inexpressible(&'static str),
}
