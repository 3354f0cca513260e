//! Text to a syntax tree.

mod declarations;
mod expressions;
mod lexer;
mod parser;
mod statements;
mod token;
pub(crate) mod tree;

pub(crate) use declarations::parse;

use wherefore_program::MAX_EXPR_DEPTH;
use wherefore_source::{Diagnostic, Span};

/// Counts the levels of a recursion over the source, and refuses too many.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nesting(usize);

impl Nesting {
    #[inline]
    pub(crate) fn enter(&mut self, span: Span) -> crate::Result<()> {
        self.0 += 1;
        if self.0 > MAX_EXPR_DEPTH { Err(too_deep(span)) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn leave(&mut self) {
        self.0 -= 1;
    }
}

pub(crate) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this code is nested more than {MAX_EXPR_DEPTH} levels deep"))
}
