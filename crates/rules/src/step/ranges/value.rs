//! A range, and where its uncertainty comes from.

use crate::range::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    pub(crate) range: Range,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A position in the state at the start of the step.
    State(u32),
    /// A range that the step has chosen, such as an input's, by its place on the trail.
    Choice(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    None,
    /// Exactly the source's value plus this much.
    Shift(Source, i64),
    /// A function of the source alone.
    Derived(Source),
    /// A function of the source and of others.
    Mixed(Source),
}

impl Origin {
    pub(crate) fn source(self) -> Option<Source> {
        match self {
            Self::None => None,
            Self::Shift(source, _) | Self::Derived(source) | Self::Mixed(source) => Some(source),
        }
    }

    pub(crate) fn position(self) -> Option<u32> {
        match self.source() {
            Some(Source::State(position)) => Some(position),
            _ => None,
        }
    }
}

impl Value {
    pub(super) const fn plain(range: Range) -> Self {
        Self { range, origin: Origin::None }
    }

    /// A function of this value.
    pub(super) fn derive(self, range: Range) -> Self {
        self.combine(Self::plain(Range::single(0)), range)
    }

    /// This value moved by a constant, unless the move wraps for some members.
    pub(super) fn shift(self, range: Range) -> Self {
        let moved = |new: i64, old| new.checked_sub(old);
        let by =
            moved(range.lo, self.range.lo).filter(|&by| moved(range.hi, self.range.hi) == Some(by));
        match (self.origin, by) {
            (Origin::Shift(source, before), Some(by))
                if let Some(total) = before.checked_add(by) =>
            {
                Self { range, origin: Origin::Shift(source, total) }
            }
            _ => self.derive(range),
        }
    }

    /// A function of two values. Of two sources it keeps the one that is easier to refine.
    #[inline]
    pub(super) fn combine(self, other: Self, range: Range) -> Self {
        if range.is_single() {
            return Self::plain(range);
        }
        let mut vague = [self, other].into_iter().filter(|value| !value.range.is_single());
        let origin = match (vague.next(), vague.next()) {
            (None, _) => Origin::None,
            (Some(only), None) => only.as_function(),
            (Some(a), Some(b)) if a.as_function() == b.as_function() => a.as_function(),
            (Some(a), Some(b)) => {
                let effort =
                    |value: &Self| (value.origin.position().is_none(), value.range.count());
                let easier = std::cmp::min_by_key(a, b, effort);
                easier.origin.source().map_or(Origin::None, Origin::Mixed)
            }
        };
        Self { range, origin }
    }

    fn as_function(self) -> Origin {
        match self.origin {
            Origin::Shift(source, _) => Origin::Derived(source),
            other => other,
        }
    }
}
