//! Weak fairness: each actor has a mark, which a step carries if the actor moves or cannot.

use std::sync::Arc;

use wherefore_source::{Diagnostic, Span};
use wherefore_system::{Actors, Expander, Flags, Halt, Observable, Observer, Successors, System};

pub(super) struct Fair<'a> {
    pub inner: Arc<dyn Observable + 'a>,
    /// How many marks the inner system has. Those of the actors lie above them.
    pub shift: u32,
    pub place: Span,
}

struct Marker<'a> {
    fair: &'a Fair<'a>,
    inner: Box<dyn Observer + 'a>,
}

impl System for Fair<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        self.inner.initial(out)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.observer()
    }
}

impl Observable for Fair<'_> {
    fn observer(&self) -> Box<dyn Observer + '_> {
        Box::new(Marker { fair: self, inner: self.inner.observer() })
    }

    /// An actor that does not exist is never able to move, so every step has its mark.
    fn acceptance(&self) -> Option<u64> {
        Some(u64::MAX)
    }

    fn component(&self, state: &[u64]) -> Option<u32> {
        self.inner.component(state)
    }
}

impl Expander for Marker<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let (first, Fair { shift, place, .. }) = (out.len(), self.fair);
        let flags = self.inner.expand(state, out)?;
        for (step, label) in out.labels_mut()[first..].iter_mut().enumerate() {
            let (actors, room) = (self.inner.actors(step), u64::BITS - shift);
            if actors.count > room as usize {
                let limit =
                    format!("with this property, fairness supports at most {room} processes");
                return Err(Diagnostic::error(*place, limit).into());
            }
            debug_assert_eq!(label.marks.unbounded_shr(*shift), 0);
            label.marks |= (actors.moved | !actors.enabled).unbounded_shl(*shift);
        }
        Ok(flags)
    }
}

impl Observer for Marker<'_> {
    fn valuation(&mut self, state: &[u64]) -> Result<u64, Halt> {
        self.inner.valuation(state)
    }

    fn actors(&self, step: usize) -> Actors {
        self.inner.actors(step)
    }
}
