//! Shows the steps of a long run under the same inputs as a few rows.

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Address;

/// A variable that has changed within so many steps is a timer or the like, and no event.
const MEMORY: usize = 64;

/// When each cell has last changed.
#[derive(Default)]
pub(super) struct Routine(FxHashMap<Address, usize>);

impl Routine {
    /// Notes the changes of a step. True if all of them are as in the steps before.
    pub(super) fn note(&mut self, step: usize, changed: &[Address]) -> bool {
        let mut is_routine = true;
        for &address in changed {
            is_routine &= self.0.insert(address, step).is_some_and(|last| step - last <= MEMORY);
        }
        is_routine
    }
}
