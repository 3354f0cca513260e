//! The matrix of a short step, squared again and again.
//!
//! Nothing is subtracted. Each row is scaled back to a sum of 1, since a leak of one rounding would
//! otherwise double with every squaring.

use wherefore_system::{Budget, Stop};

use super::{Rates, mean, uniform};
use crate::tuning::{DENSE_PER_WORK, MAX_POWERS_BYTES};

/// Smaller entries count as 0, as subnormal numbers are very slow.
const TINY: f64 = 1e-280;
/// About how many sweeps the series for the short step takes.
const SERIES_SWEEPS: f64 = 60.0;

struct Power {
    /// Dense, by rows.
    matrix: Vec<f64>,
    /// By reward and first state.
    earned: Vec<Vec<f64>>,
}

pub(crate) struct Squaring {
    rates: Rates,
    rewards: Vec<Vec<f64>>,
    /// A power of two.
    step: f64,
    /// For the step, its double, and so on.
    powers: Vec<Power>,
}

impl Squaring {
    /// With the fastest state left `ticks` times in the longest span. Infinite if it does not fit.
    pub(super) fn work(states: usize, ticks: f64, spans: usize) -> f64 {
        let (states, levels) = (states as f64, (ticks + 1.0).log2() + 2.0);
        if levels * states * states * 8.0 > MAX_POWERS_BYTES {
            return f64::INFINITY;
        }
        let series = SERIES_SWEEPS * (16.0 * states + 30.0);
        let each = levels * (states * states / DENSE_PER_WORK + 10.0) + series;
        (states + spans as f64) * each
    }

    pub(super) fn new(
        rates: Rates,
        rewards: &[Vec<f64>],
        longest: f64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let count = rates.leaving.len();
        let step = rates.fastest.max(f64::MIN_POSITIVE).recip().log2().floor().exp2();
        let mut first = Power { matrix: Vec::new(), earned: vec![Vec::new(); rewards.len()] };
        for state in (0..count).take_while(|_| step <= longest) {
            let mut row = unit(count, state);
            let earned = uniform::advance(&rates, rewards, &mut row, step, budget)?;
            normalise(&mut row);
            first.matrix.extend(row);
            first.earned.iter_mut().zip(earned).for_each(|(all, own)| all.push(own));
        }
        let (mut powers, mut span) = (vec![first], 2.0 * step);
        while span <= longest {
            budget.reserve(count * count * size_of::<f64>())?;
            powers.push(powers[powers.len() - 1].squared(count, budget)?);
            span *= 2.0;
        }
        Ok(Self { rates, rewards: rewards.to_vec(), step, powers })
    }

    /// An allowance for rounding, relative to each result.
    pub(crate) fn error(&self) -> f64 {
        let count = self.rates.leaving.len() + 2;
        (self.powers.len() * count * count + 64) as f64 * 4.0 * f64::EPSILON
    }

    /// The distribution after a time, and what each reward has earned.
    pub(crate) fn starting_in(
        &self,
        state: u32,
        time: f64,
        budget: &Budget,
    ) -> Result<(Vec<f64>, Vec<f64>), Stop> {
        let mut distribution = unit(self.rates.leaving.len(), state as usize);
        let earned = self.advance(&mut distribution, time, budget)?;
        Ok((distribution, earned))
    }

    pub(super) fn advance(
        &self,
        distribution: &mut Vec<f64>,
        span: f64,
        budget: &Budget,
    ) -> Result<Vec<f64>, Stop> {
        let (mut rest, mut earned) = (span, vec![0.0; self.rewards.len()]);
        let mut next = distribution.clone();
        for (level, power) in self.powers.iter().enumerate().rev() {
            let length = self.step * 2f64.powi(level as i32);
            if rest >= length {
                rest -= length;
                for (earned, by_state) in earned.iter_mut().zip(&power.earned) {
                    *earned += mean(distribution, by_state);
                }
                power.apply(distribution, &mut next, budget)?;
                std::mem::swap(distribution, &mut next);
            }
        }
        let last = uniform::advance(&self.rates, &self.rewards, distribution, rest, budget)?;
        Ok(earned.iter().zip(last).map(|(earned, last)| earned + last).collect())
    }
}

impl Power {
    fn apply(&self, vector: &[f64], product: &mut [f64], budget: &Budget) -> Result<(), Stop> {
        product.fill(0.0);
        for (&mass, row) in vector.iter().zip(self.matrix.chunks_exact(vector.len())) {
            if mass > 0.0 {
                product.iter_mut().zip(row).for_each(|(sum, entry)| *sum += mass * entry);
            }
        }
        budget.spend((self.matrix.len() as f64 / DENSE_PER_WORK) as u64)
    }

    fn squared(&self, count: usize, budget: &Budget) -> Result<Self, Stop> {
        let rows = || self.matrix.chunks_exact(count);
        let mut matrix = vec![0.0; self.matrix.len()];
        for (row, product) in rows().zip(matrix.chunks_exact_mut(count)) {
            self.apply(row, product, budget)?;
            normalise(product);
        }
        let twice = |once: &Vec<f64>| {
            rows().zip(once).map(|(row, first)| first + mean(row, once)).collect()
        };
        Ok(Self { matrix, earned: self.earned.iter().map(twice).collect() })
    }
}

fn unit(count: usize, state: usize) -> Vec<f64> {
    (0..count).map(|other| f64::from(other == state)).collect()
}

fn normalise(row: &mut [f64]) {
    let sum: f64 = row.iter().sum();
    row.iter_mut().for_each(|entry| *entry = if *entry < TINY { 0.0 } else { *entry / sum });
}
