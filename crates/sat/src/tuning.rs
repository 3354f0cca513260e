//! The numbers that tune the engines, each with its reason. A unit of work is about a nanosecond.

// Sharing effort

/// The work after which a query first gives way to other conditions and engines. Most take far less.
pub(crate) const FIRST_PATIENCE: u64 = 30_000_000;

/// An unrolling keeps what it has learnt, so a hard query on it can go on in pieces of this size.
/// Shorter pieces would keep restarting the solver's schedule of search modes.
pub(crate) const LONGEST_PIECE: u64 = 1_000_000_000;

/// IC3 builds its solvers anew when it turns to another condition, so it stays at least this long.
pub(crate) const IC3_STAY: u64 = 30_000_000;
/// On a large circuit it stays this long for each gate, which is a few times what building takes.
pub(crate) const IC3_STAY_PER_GATE: u64 = 1000;

/// A condition that has had much work stays for this fraction of it, so that changes grow rare.
pub(crate) const IC3_STAY_DIVISOR: u64 = 4;

/// Beside a query that had to give way, easy conditions get this fraction of its work. With all of
/// it they would unroll so far that they slow the hard one.
pub(crate) const EASY_SHARE_DIVISOR: u64 = 4;

/// A minor condition is passed over so many times for each stay, while there are others.
pub(crate) const MINOR_PASSES: u32 = 5;

// IC3

/// Each query leaves a spent variable and perhaps a cone of gates behind, and a model must assign
/// them all. A frame's solver is built anew after this many queries.
pub(crate) const QUERIES_PER_SOLVER: usize = 300;

/// How many counterexamples to generalisation are excluded for the sake of one literal. None is
/// slower on locks and counters, and three are slower on interlocks.
pub(crate) const CTG_LIMIT: usize = 1;

/// The share of its activity that a latch keeps at each new lemma, so that recent lemmas count most.
pub(crate) const ACTIVITY_DECAY: f64 = 0.99;

/// The checker asks about so many lemmas at once, since each query assumes all of them anew.
pub(crate) const LEMMAS_PER_QUERY: usize = 1024;

// Lemmas on words

/// Random runs first get this much work, and this for each node. Most modes are reached within it.
pub(crate) const FIRST_SAMPLING: u64 = 10_000_000;
pub(crate) const SAMPLING_PER_NODE: u64 = 2000;
/// They go on to this many times the work at which a mode was last new,
pub(crate) const SAMPLING_PATIENCE: u64 = 2;
/// but to no more than this many times what they were to get.
pub(crate) const MOST_SAMPLING: u64 = 10;
/// Sums that look whole are guessed again after this many times the work so far.
pub(crate) const REPLANNING_FACTOR: u64 = 2;
/// The samples that no lemma may exclude. Each attempt at a lemma looks at all.
pub(crate) const MAX_SAMPLES: usize = 4096;

/// So many bad conditions at a time get predicates and goals of their own.
pub(crate) const MAX_PLANNED: usize = 64;
/// Of the latches nearest to a bad condition, so many counters get sums and relations.
pub(crate) const NEAR_LATCHES: usize = 24;
pub(crate) const NEAR_COUNTERS: usize = 4;
/// Of those, so many are tried as ranks.
pub(crate) const MAX_RANKS: usize = 3;
/// Two timers are related if their gap is at its bound for so many values.
pub(crate) const TIGHT_VALUES: usize = 4;
/// A timer is cut at each value up to this.
pub(crate) const SHORT_TIMER: u128 = 32;

/// Lemmas on pairs are sought among so many latches near a bad condition, and then among more.
pub(crate) const FIRST_PAIRED: usize = 16;
pub(crate) const MORE_PAIRED: [usize; 2] = [48, 144];
/// That search always ends, and helps all others, so it stays this many times as long.
pub(crate) const PAIRS_FACTOR: u64 = 4;

/// A sum may have terms for so many latches near its counter. Solving takes the cube of the terms.
pub(crate) const SUM_NEIGHBOURS: usize = 160;
pub(crate) const MAX_SUM_UNKNOWNS: usize = 400;
/// A larger factor is a sign that the samples were too few.
pub(crate) const MAX_SUM_FACTOR: i64 = 1000;

/// With the right rank, only the steps that start and end a wait tick.
pub(crate) const RANKED_TICKS: &[usize] = &[4];
/// Without one, the bound must pass the longest wait. A proof takes about as many frames.
pub(crate) const PLAIN_TICKS: &[usize] = &[4, 16, 64, 256];

/// A refinement shows one more word, and this part of those that are shown already.
pub(crate) const REFINEMENT_DIVISOR: usize = 4;

// Work, fitted to the times of generated counters, protocols and interlocks

pub(crate) const WORK_PER_STEP: u64 = 1000;
pub(crate) const WORK_PER_VARIABLE: u64 = 200;
pub(crate) const WORK_PER_LITERAL: u64 = 50;
/// To look at a cell, a lemma or an entry of a table.
pub(crate) const WORK_PER_VISIT: u64 = 5;

pub(crate) const CADICAL_START: u64 = 100_000;
pub(crate) const CADICAL_CALL: u64 = 5000;
/// For each variable in each call.
pub(crate) const CADICAL_SWEEP: u64 = 20;
/// It asks whether to stop after about ten decisions.
pub(crate) const CADICAL_POLL: u64 = 5000;
/// CaDiCaL does not tell its propagations. Those of a conflict are taken to grow with the square
/// root of the number of variables, which this multiplies.
pub(crate) const CADICAL_CONFLICT: u64 = 400;
/// They also grow with the length of the clause that it learns.
pub(crate) const CADICAL_LEARNT_LITERAL: u64 = 25;

// Memory

/// With its lists of watches, in tables that are at worst half empty.
pub(crate) const BYTES_PER_VARIABLE: usize = 300;
/// With its share of a clause's header and watches.
pub(crate) const BYTES_PER_LITERAL: usize = 30;

/// A solver asks for room each time it has grown by this much or by an eighth. Asking reads the size
/// of the process, which takes some microseconds.
pub(crate) const GROWTH_BETWEEN_RESERVATIONS: usize = 1 << 20;

/// Learnt clauses and lemmas grow unseen, so after this much work an engine asks for `HEADROOM`.
pub(crate) const WORK_BETWEEN_RESERVATIONS: u64 = 20_000_000;

/// More than an engine allocates in that much work.
pub(crate) const HEADROOM: usize = 16 << 20;

/// The work after which a long query first stops for other engines, and the most between stops.
pub(crate) const FIRST_STRETCH: u64 = 100_000_000;
pub(crate) const LONGEST_STRETCH: u64 = 2_000_000_000;
