//! The numbers that say what a question to Z3 costs. Work is about nanoseconds.

/// The counted work of starting Z3,
pub(crate) const CONTEXT_WORK: u64 = 8_000_000;
/// of any question,
pub(crate) const QUESTION_WORK: u64 = 1_000_000;
/// of each byte of its text,
pub(crate) const BYTE_WORK: u64 = 200;
/// of each resource that Z3 counts on bit-vectors,
pub(crate) const BIT_RESOURCE_WORK: u64 = 300;
/// and on integers.
pub(crate) const INTEGER_RESOURCE_WORK: u64 = 700;
/// Z3 hardly counts its work on products of large numbers. So a question also ends after this many
/// times the time that its patience stands for.
pub(crate) const UNCOUNTED_FACTOR: u64 = 4;
/// Bit-vector formulas relate each pair of reads that may meet, up to this many pairs.
pub(crate) const MAX_READ_PAIRS: usize = 200_000;
/// So many pairs of divisions get a lemma that equal dividends give equal results.
pub(crate) const MAX_DIVISION_PAIRS: usize = 200;
