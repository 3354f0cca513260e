//! The numbers that decide speed and memory. None changes a verdict that is reached.

/// Enough pieces in a batch that threads end together, and few enough that they stay in the cache.
pub(crate) const PIECES_PER_THREAD: usize = 12;
/// From this many threads on, the storing one is the bottleneck, and the others look up for it.
pub(crate) const THREADS_FOR_LOOK_UP: usize = 4;
/// A piece is cut so that its successors take about this many words, and stay in the cache.
pub(crate) const PIECE_WORDS: usize = 16 << 10;
/// What a successor costs besides its state, in words.
pub(crate) const OVERHEAD_WORDS: usize = 5;
/// Writing the line of progress takes a lock, so it is done once for this many states.
pub(crate) const PROGRESS_INTERVAL: usize = 1 << 16;

/// A small model never grows its table.
pub(crate) const MIN_SLOTS: usize = 1 << 10;
/// How many slots a growing table moves before it frees their memory.
pub(crate) const MOVED_SLOTS: usize = 1 << 20;
/// One thread moves this many at a time, which fill about one large page of the new table.
pub(crate) const MOVING_CHUNK: usize = 1 << 17;
/// The slots in a cache line.
pub(crate) const LINE_SLOTS: usize = 8;
/// Larger than the buffers of a piece, which are made anew for each batch.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) const MAPPED_BYTES: i32 = 1 << 20;
/// How many look-ups ahead a slot is fetched, and then its state. Each gap hides one cache miss.
pub(crate) const SLOT_LOOK_AHEAD: usize = 24;
pub(crate) const STATE_LOOK_AHEAD: usize = 10;

/// A graph is first checked for cycles at this many expanded states, so a near one costs little.
pub(crate) const FIRST_CHECK: usize = 512;
/// It then grows by this factor, so that the earlier checks add only a third to the last.
pub(crate) const CHECK_GROWTH: usize = 4;
/// Trimming together takes atomic counters and jumps about in memory, so it needs this many threads
/// to beat one that sweeps the states in order.
pub(crate) const THREADS_FOR_TRIM: usize = 4;
/// One thread trims this many states at a time. Fewer would not pay for waking it.
pub(crate) const TRIM_CHUNK: usize = 2048;
/// The work for each state and kept edge: of trimming, and of finding components.
pub(crate) const TRIM_WORK: u64 = 4;
pub(crate) const COMPONENT_WORK: u64 = 20;
/// About what a state takes: in trimming, on the stacks that find components, in a path's search.
pub(crate) const TRIM_BYTES: usize = 8;
pub(crate) const COMPONENT_BYTES: usize = 40;
pub(crate) const PATH_BYTES: usize = 48;
/// The search for a loop asks for memory each time it has doubled beyond this many states.
pub(crate) const UNASKED_PATH_STATES: usize = 1 << 13;

/// If the states that wait are less than this part of the others, the search may be about to end,
pub(crate) const NEAR_END_DIVISOR: usize = 32;
/// so a check for cycles is put off once, by this part of its size.
pub(crate) const POSTPONEMENT_DIVISOR: usize = 4;
