//! The numbers that decide how large a flow may grow, and what its making counts as.

/// No engine gets anywhere on a flow with more.
pub(crate) const MAX_NODES: usize = 400_000;
/// A procedure of more statements, with all that is inlined in it, is inlined only at a sole call.
pub(crate) const MAX_INLINED_SIZE: usize = 1500;
/// An allocation in a procedure that is inlined more often shares its objects.
pub(crate) const MAX_INSTANCES: usize = 12;
/// An allocation in a loop has this many objects.
pub(crate) const POOL_SIZE: usize = 8;
/// Elements with more columns are not modelled.
pub(crate) const MAX_COLUMNS: usize = 2000;
/// An edge with more conditions and updates is not extended, which keeps joining linear.
pub(crate) const MAX_EDGE_SIZE: usize = 400;
/// With fewer on every edge, all conditions stay: they are also what invariants are guessed from.
pub(crate) const MANY_CONDITIONS: usize = 200;

/// The counted work of translating a statement,
pub(crate) const STATEMENT_WORK: u64 = 4000;
/// of visiting a node in a pass,
pub(crate) const NODE_WORK: u64 = 2000;
/// and of each variable that is live there.
pub(crate) const VARIABLE_WORK: u64 = 10;

/// A step is no circuit if its nodes times its variables are more: each node lists its live ones.
pub(crate) const MAX_LIVE_ENTRIES: usize = 100_000_000;
/// An access to an array is a choice among all its cells.
pub(crate) const MAX_ARRAY_CELLS: u64 = 4096;
/// No engine gets through even one step of a circuit with more.
pub(crate) const MAX_CIRCUIT_NODES: usize = 2_000_000;
/// Unrolling may visit this many nodes, the code before the first step included.
pub(crate) const MAX_VISITS: usize = 2_000_000;
/// The rounds of a loop inside a step whose end depends on data: one for each bit of an `int`, and
/// the last test.
pub(crate) const OPEN_ROUNDS: usize = 33;
/// The rounds of a loop inside a step in all. Each is a copy of its body.
pub(crate) const MAX_ROUNDS: usize = 1025;

/// The unions of ways through a step's forks that are kept. Code without `goto` needs a few for each test.
pub(crate) const MAX_FORK_NODES: usize = 1 << 18;
/// Beyond so many live variables at all nodes together, propagation takes longer than it saves.
pub(crate) const MAX_PROPAGATED_ENTRIES: usize = 50_000;
