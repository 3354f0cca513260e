//! The numbers that decide speed and memory. None changes an answer.

/// The product is first searched for a cycle at this size, so that a near violation costs little.
pub(crate) const FIRST_ROUND_PAIRS: usize = 256;
/// It then grows by this factor, so that the earlier searches add only a third to the last.
pub(crate) const ROUND_GROWTH: usize = 4;
/// Asking the budget for memory costs a system call, which smaller tables are not worth.
pub(crate) const LARGE_TABLE_BYTES: usize = 1 << 22;
/// With more valuations than this, guards on single atoms are the shorter description.
pub(crate) const MAX_LETTERS: usize = 64;
