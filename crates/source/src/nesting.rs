//! The guard that keeps a recursion on input within its stack.

use crate::{Diagnostic, Span};

/// Counts the levels of a recursion over the source, and refuses more than `LIMIT`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nesting<const LIMIT: usize>(usize);

impl<const LIMIT: usize> Nesting<LIMIT> {
    #[inline]
    pub fn enter(&mut self, span: Span) -> Result<(), Diagnostic> {
        if self.0 == LIMIT {
            return Err(Self::too_deep(span));
        }
        self.0 += 1;
        Ok(())
    }

    #[inline]
    pub fn leave(&mut self) {
        self.0 -= 1;
    }

    #[cold]
    fn too_deep(span: Span) -> Diagnostic {
        Diagnostic::error(span, format!("this is nested more than {LIMIT} levels deep"))
    }
}
