//! Values after a number of steps, in discrete time.

use rayon::prelude::*;
use wherefore_system::Stop;

use crate::tuning::STATES_PER_TASK;
use crate::{Accrual, Optimum, Solver, Values, strictly_between};

impl Solver<'_> {
    /// For each state, the probability that the next step leads into `goal`.
    pub fn next(&self, goal: &[bool], optimum: Optimum) -> Values {
        let values = crate::indicator(goal);
        let of_state = |state| {
            let rows = self.process.rows(state);
            optimum.of(rows.map(|row| self.mean(state, row, &values, true)))
        };
        let values = (0..goal.len()).map(of_state).collect();
        Values { values, error: self.process.matrix.rounding() }
    }

    /// The mean of `values` over a row. It is 0, or as a probability 1, only if all of them are.
    #[inline]
    fn mean(&self, state: usize, row: usize, values: &[f64], is_probability: bool) -> f64 {
        let (mut sum, mut total, mut least, mut most) = (0.0, 0.0, f64::INFINITY, 0.0f64);
        for (target, weight) in self.process.matrix.row(row) {
            let value = values[target];
            (sum, total) = (sum + weight * value, total + weight);
            (least, most) = (least.min(value), most.max(value));
        }
        match () {
            () if total == 0.0 => values[state],
            () if least == most => least,
            () if is_probability => strictly_between(sum / total),
            () => (sum / total).max(f64::MIN_POSITIVE),
        }
    }

    pub(crate) fn after_steps(
        &self,
        accrual: Accrual<'_>,
        times: &[f64],
        wanted: &[u32],
        optimum: Optimum,
    ) -> Result<Vec<Values>, Stop> {
        let mut values = match accrual {
            Accrual::Probability { last, .. } | Accrual::Instant(last) => last.to_vec(),
            Accrual::Cumulative(_) => vec![0.0; self.process.state_count()],
        };
        let of_row = |state: usize, row: usize, values: &[f64]| match accrual {
            Accrual::Probability { moving, .. } if !moving[state] => values[state],
            Accrual::Probability { .. } => self.mean(state, row, values, true),
            Accrual::Instant(_) => self.mean(state, row, values, false),
            Accrual::Cumulative(rewards) => rewards[row] + self.mean(state, row, values, false),
        };
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let mut results = vec![Values { values: Vec::new(), error: 0.0 }; times.len()];
        let (mut next, mut done, mut is_fixed) = (values.clone(), 0u64, false);
        for index in order {
            while done < times[index] as u64 && !is_fixed {
                self.budget.spend(self.process.matrix.sweep_work())?;
                let states = next.par_iter_mut().with_min_len(STATES_PER_TASK).enumerate();
                states.for_each(|(state, value)| {
                    let rows = self.process.rows(state);
                    *value = optimum.of(rows.map(|row| of_row(state, row, &values)));
                });
                is_fixed = next == values;
                std::mem::swap(&mut values, &mut next);
                done += 1;
            }
            // Steps that no longer change a digit still count for the rounding error.
            results[index] = Values {
                values: wanted.iter().map(|&state| values[state as usize]).collect(),
                error: times[index].floor() * self.process.matrix.rounding(),
            };
        }
        Ok(results)
    }
}
