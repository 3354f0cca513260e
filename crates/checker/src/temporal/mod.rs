//! Checks properties of runs by explicit search: bad states, formulas, and a system's own cycles.
//!
//! Each [`Task`] is an `engine` of one portfolio. It wraps its subject in layers, runs a `search` on
//! that, and publishes. The `ledger` decides who waits when the searches do not all fit into memory.

mod engine;
mod hazard;
mod ledger;
mod search;

use std::sync::Mutex;

use wherefore_explore::Order;
use wherefore_ltl::Formula;
use wherefore_source::Span;
use wherefore_system::{Failure, Flags, Halt, Subject};

use crate::{Portfolio, Publisher, Share};
use engine::Searcher;
pub use hazard::check_hazard;
use ledger::Ledger;

/// A property that has been declared in the results.
pub struct Goal<'a> {
    pub id: &'a str,
    /// The flag of the states that violate it. Only one with `REFUTED` can be violated by a cycle.
    pub flag: Flags,
}

/// The properties that share one search.
pub struct Task<'a, S> {
    pub goals: Vec<Goal<'a>>,
    /// Over the subject's atoms. With one, there is one goal, and its flag is `REFUTED`.
    pub formula: Option<&'a Formula>,
    pub place: Span,
    /// Is called when the search starts, so that a task that waits takes no memory.
    pub subject: Box<dyn Fn() -> Result<S, Halt> + Sync + 'a>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Strategy {
    pub order: Order,
    /// Whether only weakly fair cycles count.
    pub is_fair: bool,
    /// Whether a short depth-first search helps a breadth-first one. Its runs are not the shortest.
    pub probes: bool,
    /// Whether a state with no meaning makes just its task `unknown`. If not, the input is refused.
    pub isolates_errors: bool,
}

/// Answers the tasks' goals. One that is left open says how far its search came.
pub fn check<S: Subject>(
    tasks: &[Task<'_, S>],
    strategy: Strategy,
    publisher: &Publisher<'_>,
) -> Result<(), Failure> {
    if tasks.len() > 1 {
        wherefore_explore::map_large_arrays();
    }
    let ledger = Mutex::new(Ledger::new(tasks.len()));
    let mut portfolio = Portfolio::new(publisher.budget);
    let mut admitted = Vec::from_iter(0..tasks.len());
    loop {
        for index in admitted {
            let searcher = Searcher::new(&tasks[index], index, strategy, publisher, &ledger);
            portfolio.add(searcher, Share::EVEN);
        }
        // One at a time, since each uses all threads.
        if !portfolio.step()? {
            debug_assert!(!ledger::lock(&ledger).has_waiting());
            return portfolio.lack().map_or(Ok(()), |stop| Err(stop.into()));
        }
        admitted = ledger::lock(&ledger).admit(|| publisher.budget.memory_left());
    }
}
