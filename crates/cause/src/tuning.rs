//! The numbers that decide how effort is shared. None changes a cause that is verified.
//!
//! Work is in the units of [`wherefore_system::Budget::count`], about nanoseconds.

/// Exploration leaves the rest of the time and of the memory to the analysis, which needs far more.
pub(crate) const EXPLORATION_TIME: f64 = 0.3;
pub(crate) const EXPLORATION_MEMORY: f64 = 0.1;
/// The search for count vectors leaves the rest of both for checking them.
pub(crate) const SEARCH_TIME: f64 = 0.3;
pub(crate) const SEARCH_MEMORY: f64 = 0.4;
/// Each turn ends with this many times the states of the one before, so that all the passes over
/// the graph together cost little more than the last.
pub(crate) const TURN_GROWTH: usize = 4;
/// While exploration lasts, the search gets an entry for this many states, and some more.
pub(crate) const STATES_PER_ENTRY: usize = 4;
pub(crate) const FREE_ENTRIES: usize = 1 << 10;
/// A model up to this size is explored whole even if the causes asked for are known earlier, since
/// only then can they be verified.
pub(crate) const SMALL_MODEL: usize = 1 << 21;
/// Exploration looks at its share once for this many states.
pub(crate) const BATCH_STATES: usize = 1 << 15;

/// The work of a state and of a step, with the passes over them between turns. It errs on the high
/// side, since an exploration that overruns leaves nothing for the analysis.
pub(crate) const STATE_WORK: u64 = 600;
pub(crate) const STEP_WORK: u64 = 150;
/// The work of an entry of the search for count vectors, and of comparing two vectors.
pub(crate) const ENTRY_WORK: u64 = 200;
pub(crate) const COMPARISON_WORK: u64 = 15;

/// A product that grows beyond this many times its graph is built from reduced monitors.
pub(crate) const DIRECT_GROWTH: usize = 2;
/// Finer than the default, since figures are added up and compared with each other.
pub(crate) const PRECISION: f64 = 1e-9;
