//! The numbers that trade time against memory, each with its reason.

/// Nodes or gates between two looks at the budget: well under a millisecond.
pub(crate) const POLL_INTERVAL: usize = 4096;

/// Smaller graphs grow without asking, since asking reads the size of the process.
pub(crate) const FIRST_RESERVATION: usize = 1 << 16;

/// A gate in its array and in the hash table, which is at worst half empty.
pub(crate) const BYTES_PER_GATE: usize = 40;

/// The same for a node, whose constant takes 16 bytes and aligns it.
pub(crate) const BYTES_PER_NODE: usize = 176;

/// The work of evaluating one node, in units of about a nanosecond.
pub const EVALUATION_WORK: u64 = 8;

/// What may go into making one run plain.
pub(crate) const TIDYING_WORK: u64 = 400_000_000;
