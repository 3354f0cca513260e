//! The numbers that decide speed and memory. Limits on the input stand where they are checked.

/// After this many statements in one step, states inside atomic sequences are remembered. Shorter
/// steps, which are nearly all, pay nothing for the detection of endless ones.
pub(crate) const UNWATCHED_MOVES: usize = 2000;
/// A private atomic sequence that takes longer is left for a step of its own.
pub(crate) const MAX_SETTLED_STATEMENTS: usize = 1000;
/// After this many live locations in all, the other variables keep their values. That bounds the
/// time where thousands of variables are live at thousands of statements.
pub(crate) const MAX_LIVE_LOCATIONS: usize = 20_000_000;
/// How often a replay may go back to try another option that reads the same.
pub(crate) const MAX_RETRIES: usize = 64;

/// The work of running one statement, and of analysing one for the reductions.
pub(crate) const STATEMENT_WORK: u64 = 10;
pub(crate) const REDUCTION_WORK: u64 = 1000;
