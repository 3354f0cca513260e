//! Implicit Euler steps, extrapolated to a step of no length.
//!
//! Such a step is stable however fast the rates, so a state that is left at once costs nothing. Its
//! equations are solved by sweeps, which converge quickly unless the chain has a fast cycle.

use wherefore_system::{Budget, Stop};

use super::{Rates, mean};
use crate::tuning::MAX_SWEEPS_OF_STEP;

const STEP_COUNTS: [u32; 13] = [3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192];
/// The results for this many counts of steps go into one extrapolation.
const DEGREE: usize = 7;
/// Sweeps end when no entry changes by more than this share of the precision, since extrapolation
/// magnifies their error. The mass that the equations leave unexplained must be as small.
const CHANGE: f64 = 1e-4;
/// Rounding allows no less.
const LEAST_CHANGE: f64 = 1e-14;

pub(super) struct Step<'a> {
    pub rates: &'a Rates,
    pub rewards: &'a [Vec<f64>],
    pub span: f64,
    pub precision: f64,
    pub budget: &'a Budget,
}

impl Step<'_> {
    /// Gives what each reward has earned. If the results do not settle, nothing is changed.
    pub(super) fn extrapolate(
        &self,
        distribution: &mut Vec<f64>,
    ) -> Result<Option<Vec<f64>>, Stop> {
        let states = distribution.len();
        self.budget.reserve((DEGREE + 4) * states * size_of::<f64>())?;
        // The last row of Neville's table.
        let mut row: Vec<Vec<f64>> = Vec::new();
        let mut was_close = false;
        for (index, &count) in STEP_COUNTS.iter().enumerate() {
            let Some(mut result) = self.in_steps(distribution, count)? else { return Ok(None) };
            let before = row.last().cloned();
            row.truncate(DEGREE - 1);
            for (column, older) in row.iter_mut().enumerate() {
                let ratio = f64::from(count) / f64::from(STEP_COUNTS[index - 1 - column]);
                for (new, old) in result.iter_mut().zip(older) {
                    (*new, *old) = (*new + (*new - *old) / (ratio - 1.0), *new);
                }
            }
            let is_close = before.is_some_and(|before| self.agree(&before, &result));
            if is_close && was_close {
                result.iter_mut().for_each(|entry| *entry = entry.max(0.0));
                let earned = result.split_off(states);
                *distribution = result;
                return Ok(Some(earned));
            }
            was_close = is_close;
            row.push(result);
        }
        Ok(None)
    }

    /// An entry that is small beside every reward's mass only has to be near on that scale.
    fn agree(&self, old: &[f64], new: &[f64]) -> bool {
        let (states, precision) = (self.rates.leaving.len(), self.precision);
        let masses = self.rewards.iter().map(|reward| {
            mean(new, reward).abs() / reward.iter().copied().fold(f64::MIN_POSITIVE, f64::max)
        });
        let least = masses.filter(|&mass| mass > 0.0).fold(1.0, f64::min);
        let excess =
            |(old, new): (&f64, &f64)| ((old - new).abs() - precision * new.abs()).max(0.0);
        let (masses, earned) = (old[..states].iter().zip(new), old.iter().zip(new).skip(states));
        masses.map(excess).sum::<f64>() <= precision * least
            && earned.map(excess).all(|it| it == 0.0)
    }

    /// The distribution, followed by what each reward has earned.
    fn in_steps(&self, start: &[f64], count: u32) -> Result<Option<Vec<f64>>, Stop> {
        let length = self.span / f64::from(count);
        let (mut masses, mut earned) = (start.to_vec(), vec![0.0; self.rewards.len()]);
        for _ in 0..count {
            let Some(next) = self.solve(&masses, length)? else { return Ok(None) };
            masses = next;
            for (earned, reward) in earned.iter_mut().zip(self.rewards) {
                *earned += length * mean(&masses, reward);
            }
        }
        masses.extend(earned);
        Ok(Some(masses))
    }

    /// By sweeps in both directions, since faults lead to later states and repairs to earlier ones.
    fn solve(&self, before: &[f64], length: f64) -> Result<Option<Vec<f64>>, Stop> {
        let (rates, mut masses) = (self.rates, before.to_vec());
        let tolerance = (CHANGE * self.precision).max(LEAST_CHANGE);
        for sweep in 0..MAX_SWEEPS_OF_STEP {
            self.budget.spend(rates.sweep_work())?;
            let (mut is_settled, mut residual) = (true, 0.0);
            for position in 0..masses.len() {
                let state = if sweep % 2 == 0 { position } else { masses.len() - 1 - position };
                let diagonal = 1.0 + length * rates.leaving[state];
                let mass = (before[state] + length * rates.inflow(state, &masses)) / diagonal;
                let change = (mass - masses[state]).abs();
                is_settled &= change <= tolerance * mass + crate::SMALLEST;
                residual += change * diagonal;
                masses[state] = mass;
            }
            if is_settled && residual <= tolerance {
                return Ok(Some(masses));
            }
        }
        Ok(None)
    }
}
