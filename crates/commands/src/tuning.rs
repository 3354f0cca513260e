//! The numbers that trade time against memory. None changes a verdict that is reached.
//!
//! Work is in the units of [`wherefore_system::Budget::count`], about nanoseconds.

/// Up to this size, evaluating a formula again is cheaper than remembering its value.
pub(crate) const LARGE_FORMULA: usize = 512;
/// The most words in the guard index of one variable, so that it stays in the cache.
pub(crate) const MAX_TABLE_WORDS: usize = 1 << 14;
/// One state's successors, and the initial states, ask for memory and for a turn this often.
pub(crate) const STATES_PER_POLL: usize = 1 << 15;
/// What a successor takes besides its words.
pub(crate) const SUCCESSOR_BYTES: usize = 40;
/// The work of making and storing one successor.
pub(crate) const SUCCESSOR_WORK: u64 = 60;
/// The work of halving a box of initial states, for each variable.
pub(crate) const HALVING_WORK: u64 = 15;
/// Slicing tries at most this many values of variables to show that a command cannot fail.
pub(crate) const MAX_VALUATIONS: u64 = 1 << 12;
/// A real-valued term has at most this many values in a circuit,
pub(crate) const MAX_CASES: usize = 1 << 12;
/// which come from at most this many pairs of its operands' values.
pub(crate) const MAX_PAIRS: usize = 1 << 16;
/// What a node of a circuit takes, with its entry in the hash table.
pub(crate) const NODE_BYTES: usize = 160;
