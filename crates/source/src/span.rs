//! Byte ranges of source text.

/// A range of bytes. All files of a [`crate::Sources`] share one offset space, so a span also
/// identifies its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of code that has no source text.
    pub const NONE: Self = Self { start: 0, end: 0 };

    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end.max(self.end) }
    }

    /// The part of this span between two byte offsets from its start.
    #[must_use]
    pub fn slice(self, from: usize, to: usize) -> Self {
        Self { start: self.start + from as u32, end: self.start + to as u32 }
    }
}
