//! The numbers that steer the runs, each with its reason. A unit of work is about a nanosecond.

/// Beside the nodes that are evaluated.
pub(crate) const STEP_WORK: u64 = 60;
pub(crate) const WALK_WORK: u64 = 2000;
pub(crate) const SETUP_WORK_PER_NODE: u64 = 300;

/// A run must be replayed step by step, which takes about this much work for each node of a step,
pub(crate) const REPLAY_WORK_PER_NODE: u64 = 20;
/// and may take this much in all.
pub(crate) const MAX_REPLAY_WORK: u64 = 40_000_000_000;
/// This part of that work first goes into finding a shorter run.
pub(crate) const WAIT_DIVISOR: u64 = 8;
/// The replay keeps a pointer for each step.
pub(crate) const MAX_STEPS: u64 = 1 << 22;
/// The changes of inputs in a run. More would not be read by anyone.
pub(crate) const MAX_MOVES: u32 = 4096;

/// The values of so many latches near a bad condition are new in pairs.
pub(crate) const FOCUS: usize = 12;
/// So are those of each latch and so many of the latches that it depends on.
pub(crate) const NEIGHBOURS: usize = 3;
/// A latch that is near many conditions still has no more partners than this.
pub(crate) const MAX_PARTNERS: usize = 48;
/// What the states that are kept may take.
pub(crate) const ARCHIVE_BYTES: usize = 64 << 20;
/// States at the end of walks that are kept as samples, beside the new ones.
pub(crate) const SAMPLES: usize = 1024;

/// A mode that lacks values gets so many walks each time that it has come nearer.
pub(crate) const GAP_TRIES: u32 = 48;
/// So many of the latest places or gaps are preferred.
pub(crate) const RECENT_PLACES: usize = 8;
/// A place gets one visit fewer than another if its run is this many times as long.
pub(crate) const LENGTH_PER_VISIT: u64 = 32;
/// When runs are compared, a change of inputs and an input that is not 0 each count as so many steps.
/// Quiet runs are faster to follow, and easier to read.
pub(crate) const NOISE_STEPS: u64 = 8;
/// A walk that calms the rest of the circuit keeps up to so many inputs near its bad condition.
pub(crate) const NEAR_INPUTS: usize = 16;
/// A walk changes the inputs at most so often.
pub(crate) const MOVES_PER_WALK: usize = 12;
/// The nodes that are passed in search of an input that would change a node.
pub(crate) const MAX_BACKTRACE: usize = 200;
/// The longest period of what goes on beside the timers, such as a token that is passed round.
pub(crate) const MAX_PERIOD: u64 = 128;
/// The steps that are really taken while inputs are held.
pub(crate) const MAX_HELD_STEPS: u64 = 1500;
/// A loop of inputs that moves a counter is repeated often enough to wrap a byte,
pub(crate) const MAX_REPETITIONS: usize = 300;
/// if it has at most so many changes of inputs.
pub(crate) const MAX_LOOP_MOVES: usize = 12;
