//! The numbers that decide speed and memory. None changes an answer.

/// The product is first searched for a cycle at this size, so that a near violation costs little.
pub(crate) const FIRST_ROUND_PAIRS: usize = 256;
/// It then grows by this factor, so that the earlier searches add only a third to the last.
pub(crate) const ROUND_GROWTH: usize = 4;
/// Asking the budget for memory costs a system call, which smaller tables are not worth.
pub(crate) const LARGE_TABLE_BYTES: usize = 1 << 22;
/// With more valuations than this, guards on single atoms are the shorter description.
pub(crate) const MAX_LETTERS: usize = 64;
/// The work of making a transition of an automaton, and of comparing it with one other.
pub(crate) const TRANSITION_WORK: u64 = 100;
pub(crate) const COMPARISON_WORK: u64 = 4;
/// Work is reported in lots of this size, since threads share the counter.
pub(crate) const WORK_LOT: u64 = 100_000;
/// Up to this lower bound, a monitor follows all instances of a future operator, with a bit for each
/// step of the wait. Beyond it, a search for a violation does better to guess one instance.
pub(crate) const MAX_FOLLOWED_WAIT: u32 = 4;
/// Pairs of counters may take this many times the bits of a delay line, since they have fewer states.
pub(crate) const WINDOW_PREFERENCE: u64 = 4;
/// The product of a graph and the counters of a timed formula is given up at this many arcs.
pub(crate) const MAX_TIMED_ARCS: usize = 1 << 23;
