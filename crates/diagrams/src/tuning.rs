//! The numbers that trade time against memory. None changes a verdict that is reached.
//!
//! Work is in the units of [`wherefore_system::Budget::count`], about nanoseconds.

/// The nodes of the first store: enough for many models, and set up in a millisecond.
pub(crate) const FIRST_CAPACITY: usize = 1 << 18;
/// Those of the second, whose cache is large enough that saturation seldom repeats itself.
pub(crate) const SECOND_CAPACITY: usize = 1 << 23;
/// Each later store has this many times as many, so that starting again wastes little.
pub(crate) const CAPACITY_GROWTH: usize = 4;
/// The package numbers its nodes with 31 bits.
pub(crate) const MAX_CAPACITY: usize = 1 << 30;
/// What a node takes, with its share of the unique table and of the cache.
pub(crate) const NODE_BYTES: usize = 56;
/// What the doubling of some unique tables may take, for each node there is.
pub(crate) const UNIQUE_TABLE_BYTES: usize = 4;
/// A store takes at most this share of the memory that is left.
pub(crate) const MEMORY_SHARE: f64 = 0.9;
/// The package's cache has an entry for this many nodes. It is set up, and cleared, as a whole.
pub(crate) const NODES_PER_CACHE_ENTRY: usize = 2;
/// Garbage is collected when this share of the store is in use,
pub(crate) const COLLECT_AT: f64 = 0.8;
/// and the store is too small if this share still is afterwards.
pub(crate) const FULL_AT: f64 = 0.5;
/// Recursion on diagrams goes as deep as there are levels.
pub(crate) const MAX_LEVELS: usize = 200_000;

/// The work of one step of a recursion or one operation, and of one new node.
pub(crate) const STEP_WORK: u64 = 350;
pub(crate) const NODE_WORK: u64 = 150;
/// The work of visiting one node of the circuit.
pub(crate) const VISIT_WORK: u64 = 10;
/// The budget is polled once for this many steps.
pub(crate) const STEPS_PER_POLL: u64 = 256;

/// Words with more bits are interleaved with each other: a copy or a sum of two words that lie
/// apart takes a node for each value.
pub(crate) const WIDE_WORD: usize = 10;
/// The rounds of moving each latch towards those that it meets.
pub(crate) const FORCE_ROUNDS: usize = 100;
/// People declare related variables together. Another order must shorten the spans to this share.
pub(crate) const FORCE_GAIN: f64 = 0.7;
/// Conjuncts are gathered up to this many nodes before they are applied to a large set.
pub(crate) const CLUSTER_NODES: usize = 2000;
/// The search for a shortest run gets at least this much work. Then any run will do.
pub(crate) const SHORTEST_RUN_WORK: u64 = 1_000_000_000;
