//! The numbers that trade time against memory, each with its reason.

/// Nodes or gates between two looks at the budget: well under a millisecond.
pub(crate) const POLL_INTERVAL: usize = 4096;

/// Smaller graphs grow without asking, since asking reads the size of the process.
pub(crate) const FIRST_RESERVATION: usize = 1 << 16;

/// A gate in its array and in the hash table, which is at worst half empty.
pub(crate) const BYTES_PER_GATE: usize = 40;

/// The same for a node, whose constant takes 16 bytes and aligns it.
pub(crate) const BYTES_PER_NODE: usize = 176;

/// A difference is followed through so many choices and sums. Each may double the work.
pub(crate) const MAX_DIFFERENCE_DEPTH: u32 = 6;

/// The work of evaluating one node, in units of about a nanosecond.
pub const EVALUATION_WORK: u64 = 8;

/// What may go into making one run plain.
pub(crate) const TIDYING_WORK: u64 = 200_000_000;

// What words are used for

/// A word is followed as one of at most so many constants and so many sums, each of few terms.
pub(crate) const MAX_CONSTANTS: usize = 64;
pub(crate) const MAX_FORMS: usize = 12;
pub(crate) const MAX_TERMS: usize = 3;
/// The values at which one word is cut, or that an input is tried with.
pub(crate) const MAX_CUTS: usize = 48;
/// Sums that are compared become measures up to this many times the number of latches.
pub(crate) const MAX_MEASURES_PER_LATCH: usize = 2;

/// How much further a latch is from a node for each gate between them, for each choice that it
/// takes part in, and for each step.
pub(crate) const GATE_DISTANCE: u32 = 1;
pub(crate) const CHOICE_DISTANCE: u32 = 4;
pub(crate) const STEP_DISTANCE: u32 = 6;

/// The counted work of making a gate.
pub(crate) const GATE_WORK: u64 = 40;
