//! Where a chain has ended by given times: one forward pass for all times and all outcomes.

use wherefore_graph::OUTSIDE;
use wherefore_system::Stop;

use crate::end_components::number_each;
use crate::evolution::{Asked, Squaring};
use crate::kernel::Kernel;
use crate::poisson::Weights;
use crate::transient::{HEADROOM, Series};
use crate::{Solver, Time, Values};

impl Solver<'_> {
    /// A chain starts in `initial`, and halts in any state that has an outcome, a number below
    /// `count`. Gives for each time the probability of having halted with each outcome.
    pub fn outcomes_within(
        &self,
        initial: u32,
        outcomes: &[Option<u32>],
        count: usize,
        times: &[f64],
    ) -> Result<Vec<Values>, Stop> {
        assert!(self.process.choices.is_none(), "a forward pass is for chains");
        let series =
            |solver: &Solver<'_>| solver.outcomes_by_series(initial, outcomes, count, times);
        if self.process.time == Time::Discrete {
            return series(self);
        }
        let from_powers = |squaring: &Squaring| {
            let at_time = |&time: &f64| {
                let mut values = vec![0.0; count];
                let distribution = squaring.starting_in(initial, time, self.budget)?.0;
                for (outcome, mass) in outcomes.iter().zip(distribution) {
                    outcome.iter().for_each(|&outcome| values[outcome as usize] += mass);
                }
                Ok(Values { values, error: squaring.error() })
            };
            times.iter().map(at_time).collect()
        };
        let is_moving = Vec::from_iter(outcomes.iter().map(Option::is_none));
        let asked = Asked { is_moving: Some(&is_moving), reward: None, times, starts: 1 };
        self.by_series_or_powers(&asked, series, from_powers)
    }

    fn outcomes_by_series(
        &self,
        initial: u32,
        outcomes: &[Option<u32>],
        count: usize,
        times: &[f64],
    ) -> Result<Vec<Values>, Stop> {
        let mut results = vec![Values { values: vec![0.0; count], error: 0.0 }; times.len()];
        if let Some(outcome) = outcomes[initial as usize] {
            results.iter_mut().for_each(|result| result.values[outcome as usize] = 1.0);
            return Ok(results);
        }
        self.reserve_copy()?;
        let halts: Vec<bool> = outcomes.iter().map(Option::is_some).collect();
        let mut live = self.can_reach(&vec![true; halts.len()], &halts)?;
        live.iter_mut().zip(halts).for_each(|(is_live, halts)| *is_live &= !halts);
        let numbers = number_each(&self.process.reachable(&[initial], &live));
        let states: Vec<usize> = (0..numbers.len()).filter(|&s| numbers[s] != OUTSIDE).collect();
        // The transposed matrix: the live states, then one row for each outcome.
        let mut inflows = vec![Vec::new(); states.len() + count];
        let (mut leaving, mut staying) = (vec![0.0; inflows.len()], vec![0.0; states.len()]);
        for (index, &state) in states.iter().enumerate() {
            for (target, weight) in self.process.matrix.row(state) {
                if target == state {
                    staying[index] += weight;
                    continue;
                }
                leaving[index] += weight;
                let row = outcomes[target].map_or(numbers[target], |at| states.len() as u32 + at);
                if row != OUTSIDE {
                    inflows[row as usize].push((index as u32, weight));
                }
            }
        }
        let is_discrete = self.process.time == Time::Discrete;
        let rate =
            if is_discrete { 1.0 } else { leaving.iter().copied().fold(0.0, f64::max) * HEADROOM };
        let sums = split_long_rows(&mut inflows, states.len());
        let kernel = Kernel::new(
            inflows.len(),
            |row| inflows[row].len(),
            |row, entries| {
                entries
                    .extend(inflows[row].iter().map(|&(source, weight)| (source, weight / rate)));
                match staying.get(row) {
                    None => 1.0,
                    Some(&probability) if is_discrete => probability,
                    Some(_) => (rate - leaving[row]) / rate,
                }
            },
        );
        let mut start = vec![0.0; inflows.len()];
        start.iter_mut().zip(&states).for_each(|(x, &s)| *x = f64::from(s == initial as usize));
        let observed = sums.iter().map(|&(row, _)| row).collect();
        let series = Series { kernel: &kernel, start, observed, ceiling: 1.0, is_averaging: false };
        let weights = times.iter().map(|&time| match is_discrete {
            true => Ok(Weights::exactly(time as u64)),
            false => Weights::poisson(rate * time, self.budget),
        });
        let parts = self.sum(&series, &weights.collect::<Result<Vec<_>, Stop>>()?)?;
        for (result, part) in results.iter_mut().zip(parts) {
            result.error = part.error;
            sums.iter().zip(part.values).for_each(|(&(_, outcome), x)| result.values[outcome] += x);
        }
        Ok(results)
    }
}

/// Deals the inflow of each outcome out to several rows, since one long row would leave the other
/// lanes of the kernel empty. Gives those rows, each with its outcome.
fn split_long_rows(inflows: &mut Vec<Vec<(u32, f64)>>, first_outcome: usize) -> Vec<(u32, usize)> {
    const PARTS: usize = 8;
    let mut sums = Vec::new();
    for (outcome, inflow) in inflows.split_off(first_outcome).into_iter().enumerate() {
        for part in 0..PARTS.min(inflow.len()) {
            sums.push((inflows.len() as u32, outcome));
            inflows.push(inflow.iter().skip(part).step_by(PARTS).copied().collect());
        }
    }
    sums
}
