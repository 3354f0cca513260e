//! Tells the steps of a long run in which nothing happens but that timers run.

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Address;

/// A cell that changes at regular intervals is a timer or the like, and no event.
#[derive(Default)]
pub(super) struct Routine(FxHashMap<Address, Rhythm>);

struct Rhythm {
    last_change: usize,
    interval: usize,
}

impl Routine {
    /// Notes the changes of a step. True if all of them were due.
    pub(super) fn note(&mut self, step: usize, changed: &[Address]) -> bool {
        let mut is_routine = true;
        for &address in changed {
            let old = self.0.get(&address);
            let interval = old.map_or(1, |old| step - old.last_change);
            is_routine &= old.is_some_and(|old| old.interval == interval);
            self.0.insert(address, Rhythm { last_change: step, interval });
        }
        is_routine
    }
}
