//! How many states a search expands before it looks at its turn and at the memory again.

use wherefore_explore::Graph;
use wherefore_system::{Budget, Stop};

use crate::tuning::{BATCH_GROWTH, MIN_BATCH_STATES, STATE_BYTES, STEP_BYTES};

/// At most one more than is `affordable`. Asking for their memory first, and for `spare` bytes,
/// lets this search end alone, where an overrun would end all.
pub(crate) fn size(
    graph: &Graph,
    affordable: u64,
    spare: usize,
    turn: &Budget,
) -> Result<usize, Stop> {
    let mut batch = 1 + (affordable as usize).min(BATCH_GROWTH * graph.expanded);
    // The first few states say little about the others.
    let fan_out = (graph.transitions as usize).div_ceil(graph.expanded.max(MIN_BATCH_STATES));
    let bytes = fan_out * (8 * graph.states.width() + STATE_BYTES + STEP_BYTES);
    while let Err(stop) = turn.reserve(batch * bytes + spare) {
        if stop != Stop::Memory || batch <= MIN_BATCH_STATES {
            return Err(stop);
        }
        batch /= 2;
    }
    Ok(batch)
}
