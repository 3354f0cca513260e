//! The numbers that decide how effort is shared. None changes a verdict that is reached.
//!
//! Work is in the units of [`wherefore_system::Budget::count`], about nanoseconds.

const MILLISECOND: u64 = 1_000_000;

/// Long enough that changing engines costs nothing, and short enough that none waits for long.
pub(crate) const SHORTEST_TURN: u64 = 5 * MILLISECOND;
/// An engine that resumes gets this part of its work so far as its next turn.
pub(crate) const TURN_DIVISOR: u64 = 8;
/// The first turn of an engine that starts again in each. Most tasks end within it.
pub(crate) const FIRST_ATTEMPT: u64 = 500 * MILLISECOND;
/// Its later turns are this many times its work so far, so that little of the whole is wasted.
pub(crate) const ATTEMPT_GROWTH: u64 = 8;
