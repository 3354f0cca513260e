//! The states of a circuit as binary decision diagrams.
//!
//! `events` splits the step by the circuit's selector, and `order` places the variables. A
//! [`Relation`] has a diagram for each event, from which `image` and `saturation` get the reachable
//! states. They count as [`Reachable`] only once `closure` has checked them by other means.
//!
//! Internal to Wherefore: the API may change in any release.

mod affinity;
mod choices;
mod closure;
mod count;
mod events;
mod image;
mod order;
mod pass;
mod relation;
mod runs;
mod saturation;
mod store;
mod translate;
mod tuning;

use wherefore_circuit::Circuit;
use wherefore_system::{Budget, Failure, Stop};

pub use choices::Choices;
pub use closure::Reachable;
pub use relation::Relation;
pub use store::{Error, Set, Store};

use crate::events::Split;
use crate::order::Layout;
use crate::tuning::{
    CAPACITY_GROWTH, FIRST_CAPACITY, MAX_CAPACITY, MEMORY_SHARE, NODE_BYTES, SECOND_CAPACITY,
};

/// Lends the circuit's relation to `work`, and again with more nodes whenever those run out.
///
/// The package cannot interrupt an operation, but it ends one that fills its store. A store that
/// starts small therefore keeps each operation in proportion to the work so far. The budget must be
/// one that pauses at the end of a turn, and the thread must have a large stack.
pub fn analyse<T>(
    circuit: &Circuit,
    budget: &Budget,
    mut work: impl FnMut(&Relation<'_>) -> Result<T, Error>,
) -> Result<T, Failure> {
    let split = Split::new(circuit, budget)?;
    let layout = Layout::new(circuit, &split, budget)?;
    let (mut wanted, mut last) = (FIRST_CAPACITY, 0);
    loop {
        let room = budget.memory_left().map_or(f64::INFINITY, |left| left as f64 * MEMORY_SHARE);
        let capacity = wanted.min(MAX_CAPACITY).min(room as usize / NODE_BYTES);
        if capacity <= last + last / 2 {
            return Err(Stop::Memory.into());
        }
        tracing::debug!(capacity, events = split.events.len(), "a new store");
        let attempt = |store: &Store| work(&Relation::new(circuit, &split, &layout, store)?);
        // A small store is cheaper to replace than to keep tidy, if a larger one fits.
        let is_trial = last == 0 && room as usize / NODE_BYTES >= SECOND_CAPACITY;
        match Store::with(capacity, is_trial, layout.roles.len(), budget, attempt) {
            Ok(result) => return Ok(result),
            Err(Error::Failed(failure)) => return Err(failure),
            Err(Error::Full) => {
                (wanted, last) = (SECOND_CAPACITY.max(capacity * CAPACITY_GROWTH), capacity)
            }
        }
    }
}
