//! Maximal end components: sets of states that some way of choosing never leaves. An iteration
//! from above would not converge in one, so each is merged into a single unknown.

use wherefore_graph::{Components, OUTSIDE};
use wherefore_system::Stop;

use crate::Solver;

impl Solver<'_> {
    /// Numbers the states of `within` densely, with one number for all states of an end component
    /// over the usable rows. The other states get `OUTSIDE`.
    pub(crate) fn merge_end_components(
        &self,
        within: &[bool],
        is_usable: impl Fn(usize) -> bool,
    ) -> Result<Vec<u32>, Stop> {
        let (process, matrix) = (self.process, self.process.matrix);
        let states = || (0..within.len()).filter(|&state| within[state]);
        let stays = |row: usize| matrix.targets(row).iter().all(|&target| within[target as usize]);
        let mut usable: Vec<bool> =
            (0..matrix.row_count()).map(|row| is_usable(row) && stays(row)).collect();
        loop {
            let arcs = |state| {
                let rows = process.rows(state).filter(|&row| usable[row]);
                rows.flat_map(|row| matrix.targets(row).iter().copied())
            };
            let numbers = Components::new(within.len(), states(), arcs, self.budget)?.of_node;
            let mut sizes = vec![0u32; within.len()];
            states().for_each(|state| sizes[numbers[state] as usize] += 1);
            let mut has_split = false;
            for state in states() {
                let leaves = |&target: &u32| numbers[target as usize] != numbers[state];
                for row in process.rows(state) {
                    if usable[row] && matrix.targets(row).iter().any(leaves) {
                        usable[row] = false;
                        has_split |= sizes[numbers[state] as usize] > 1;
                    }
                }
            }
            if !has_split {
                return Ok(numbers);
            }
        }
    }
}

/// Numbers the states of `within` densely, each apart.
pub(crate) fn number_each(within: &[bool]) -> Vec<u32> {
    let mut count = 0;
    let number = |&is_within: &bool| {
        count += u32::from(is_within);
        if is_within { count - 1 } else { OUTSIDE }
    };
    within.iter().map(number).collect()
}
