//! Uniformisation for very many times. The observed entries of each power are kept, and each time
//! reads only the few powers around its mean that matter to it, so no table of weights is needed.

use wherefore_system::{Budget, Stop};

use crate::poisson::NEGLIGIBLE;
use crate::transient::{LOOP_ROUNDING, Series};
use crate::tuning::STEPS_PER_MIXING_TEST;
use crate::{Solver, Values};

/// No Poisson weight counts this many standard deviations below its mean.
const FARTHEST: f64 = 40.0;

struct Powers<'a> {
    series: &'a Series<'a>,
    is_cumulative: bool,
    tolerance: f64,
    budget: &'a Budget,
    vectors: [Vec<f64>; 2],
    /// For each observed row, by step: its entry, or if cumulative the sum of those before.
    entries: Vec<Vec<f64>>,
    /// The entry of all later powers, within the tolerance, once the chain has mixed.
    limit: Option<f64>,
}

impl Solver<'_> {
    /// The series under Poisson weights with each of the `means`; with `rate`, integrated over time.
    /// Its rows must average.
    pub(crate) fn sum_each(
        &self,
        series: &Series<'_>,
        means: &[f64],
        rate: Option<f64>,
    ) -> Result<Vec<Values>, Stop> {
        let kernel = series.kernel;
        let mut vector = vec![0.0; kernel.len()];
        kernel.places.iter().zip(&series.start).for_each(|(&at, &x)| vector[at as usize] = x);
        let mut powers = Powers {
            series,
            is_cumulative: rate.is_some(),
            tolerance: self.precision / 16.0,
            budget: self.budget,
            vectors: [vector, vec![0.0; kernel.len()]],
            entries: vec![Vec::from_iter(rate.map(|_| 0.0)); series.observed.len()],
            limit: None,
        };
        let at_time = |&mean: &f64| {
            self.budget.check()?;
            let mut result = Values { values: Vec::new(), error: 0.0 };
            for row in 0..series.observed.len() {
                let (value, error) = powers.expected(row, mean)?;
                result.values.push(value / rate.unwrap_or(1.0));
                result.error = result.error.max(error);
            }
            Ok(result)
        };
        means.iter().map(at_time).collect()
    }
}

impl Powers<'_> {
    fn extend(&mut self) -> Result<(), Stop> {
        self.budget.spend(self.series.kernel.work())?;
        let (kernel, [vector, next]) = (self.series.kernel, &mut self.vectors);
        for (entries, &row) in self.entries.iter_mut().zip(&self.series.observed) {
            let earlier = entries.last().copied().filter(|_| self.is_cumulative);
            entries.push(earlier.unwrap_or(0.0) + vector[kernel.places[row as usize] as usize]);
        }
        if self.entries[0].len().is_multiple_of(STEPS_PER_MIXING_TEST as usize) {
            let all = vector[..kernel.places.len()].iter();
            let (low, high) = all.fold((f64::INFINITY, 0.0f64), |(a, b), &x| (a.min(x), b.max(x)));
            self.limit = (high - low <= self.tolerance * low).then(|| low.midpoint(high));
        }
        kernel.multiply(vector, next);
        std::mem::swap(vector, next);
        Ok(())
    }

    /// Beyond the steps that are kept, the chain must have mixed.
    #[inline]
    fn at(&self, row: usize, step: f64) -> f64 {
        let (entries, limit) = (&self.entries[row], self.limit.unwrap_or(0.0));
        match entries.get(step as usize) {
            Some(&entry) => entry,
            None if self.is_cumulative => {
                let last = entries.len() - 1;
                entries[last] + (step - last as f64) * limit
            }
            None => limit,
        }
    }

    #[inline]
    fn reach(&mut self, step: f64) -> Result<(), Stop> {
        while self.entries[0].len() as f64 <= step && self.limit.is_none() {
            self.extend()?;
        }
        Ok(())
    }

    /// The mean of a row's entries over a Poisson number of steps, and its relative error.
    fn expected(&mut self, row: usize, mean: f64) -> Result<(f64, f64), Stop> {
        let mode = mean.floor();
        self.reach(mode)?;
        let (mut sum, mut total) = (self.at(row, mode), 1.0);
        if mean - FARTHEST * mean.sqrt() > self.entries[0].len() as f64 {
            sum = self.at(row, mean);
        } else {
            // Outwards from the mode the weights fall faster than a geometric series.
            let is_negligible = |powers: &Self, weight: f64, ratio: f64, step: f64, sum: f64| {
                let steps = if powers.is_cumulative { step.max(mean) + 1.0 } else { 1.0 };
                let rest = weight * powers.series.ceiling * steps;
                weight < NEGLIGIBLE || rest <= powers.tolerance * sum * (1.0 - ratio)
            };
            let (mut step, mut weight, mut ratio) = (mode, 1.0, 1.0);
            while step > 0.0 && !is_negligible(self, weight, ratio, step, sum) {
                ratio = step / mean;
                (step, weight) = (step - 1.0, weight * ratio);
                (sum, total) = (sum + weight * self.at(row, step), total + weight);
            }
            (step, weight, ratio) = (mode, 1.0, 1.0);
            while !is_negligible(self, weight, ratio, step, sum) {
                ratio = mean / (step + 1.0);
                (step, weight) = (step + 1.0, weight * ratio);
                self.reach(step)?;
                (sum, total) = (sum + weight * self.at(row, step), total + weight);
            }
        }
        let steps = (self.entries[0].len() as f64).min(mean + FARTHEST * (mean.sqrt() + 5.0));
        let rounding = steps * (self.series.kernel.rounding() + 2.0 * LOOP_ROUNDING);
        Ok((sum / total, 5.0 * self.tolerance + rounding))
    }
}
