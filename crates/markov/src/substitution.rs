//! Values that follow at once from those of states with higher numbers.
//!
//! A breadth-first search numbers most targets after their sources. So one sweep from the last
//! state to the first settles much that lies behind all cycles, reading memory in order and copying
//! nothing.

use wherefore_graph::OUTSIDE;
use wherefore_system::Stop;

use crate::{Optimum, Solver};

impl Solver<'_> {
    /// Computes the value of each numbered state whose targets have theirs by its turn, and takes
    /// away its number. The other numbers are made dense again. Gives the relative error.
    pub(crate) fn substitute(
        &self,
        values: &mut [f64],
        numbers: &mut [u32],
        rewards: Option<&[f64]>,
        optimum: Optimum,
    ) -> Result<f64, Stop> {
        self.budget.spend(self.process.matrix.sweep_work())?;
        let (process, mut depths, mut deepest) = (self.process, vec![0u32; values.len()], 0);
        for state in (0..values.len()).rev() {
            let others = || process.targets(state).iter().filter(|&&to| to as usize != state);
            if numbers[state] == OUTSIDE || others().any(|&to| numbers[to as usize] != OUTSIDE) {
                continue;
            }
            self.budget.check()?;
            // As in the equations, a loop only delays, and a row without a finite value is dropped.
            let of_row = |row: usize| {
                let (mut sum, mut total) = (rewards.map_or(0.0, |all| all[row]), 0.0);
                for (target, weight) in process.matrix.row(row).filter(|entry| entry.0 != state) {
                    sum += weight * values[target];
                    total += weight;
                }
                (total > 0.0 && sum.is_finite()).then(|| sum / total)
            };
            values[state] =
                optimum.of(process.rows(state).filter_map(of_row)).max(f64::MIN_POSITIVE);
            numbers[state] = OUTSIDE;
            depths[state] = 1 + others().map(|&to| depths[to as usize]).max().unwrap_or(0);
            deepest = deepest.max(depths[state]);
        }
        drop(depths);
        if deepest > 0 {
            close_gaps(numbers);
        }
        Ok(f64::from(deepest) * process.matrix.rounding())
    }
}

fn close_gaps(numbers: &mut [u32]) {
    let in_use = || numbers.iter().filter(|&&number| number != OUTSIDE);
    let Some(&highest) = in_use().max() else { return };
    let mut ranks = vec![0; highest as usize + 2];
    in_use().for_each(|&number| ranks[number as usize + 1] = 1);
    (1..ranks.len()).for_each(|number| ranks[number] += ranks[number - 1]);
    let renumbered = numbers.iter_mut().filter(|number| **number != OUTSIDE);
    renumbered.for_each(|number| *number = ranks[*number as usize]);
}
