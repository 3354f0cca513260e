//! Uniformisation, forwards.

use wherefore_system::{Budget, Stop};

use super::{Rates, mean};
use crate::poisson::Weights;
use crate::transient::HEADROOM;
use crate::tuning::{HOPELESS_WORK, STEPS_PER_TEST};

/// The series ends when its rest is this small beside the least entry of the sum.
const REST: f64 = 1e-14;
/// Up to this mean, Poisson weights come from a recurrence that starts at no step.
const SMALL_MEAN: f64 = 8.0;

/// About how many steps it takes, if the fastest state is left this often.
pub(super) fn steps(ticks: f64) -> f64 {
    ticks + 10.0 * ticks.sqrt() + 20.0
}

pub(super) fn advance(
    rates: &Rates,
    rewards: &[Vec<f64>],
    distribution: &mut Vec<f64>,
    span: f64,
    budget: &Budget,
) -> Result<Vec<f64>, Stop> {
    let rate = rates.fastest * HEADROOM;
    if rate * span == 0.0 {
        return Ok(rewards.iter().map(|reward| mean(distribution, reward) * span).collect());
    }
    let weights = match rate * span {
        ticks if ticks <= SMALL_MEAN => Weights::few(ticks, distribution.len()),
        ticks if ticks * rates.sweep_work() as f64 > HOPELESS_WORK => return Err(Stop::Time),
        ticks => Weights::poisson(ticks, budget)?,
    };
    let mut vector = std::mem::replace(distribution, vec![0.0; rates.leaving.len()]);
    let (mut next, mut earned) = (vector.clone(), vec![0.0; rewards.len()]);
    let mut support = 0;
    for step in 0.. {
        budget.spend(rates.sweep_work())?;
        let (weight, rest) = (weights.at(step), weights.after(step));
        if weight > 0.0 {
            distribution.iter_mut().zip(&vector).for_each(|(sum, mass)| *sum += weight * mass);
        }
        for (earned, reward) in earned.iter_mut().zip(rewards) {
            *earned += rest / rate * mean(&vector, reward);
        }
        if rest == 0.0 {
            break;
        } else if rest < REST && step % STEPS_PER_TEST == 0 {
            let reached = distribution.iter().copied().filter(|&mass| mass > 0.0);
            let is_settled = std::mem::replace(&mut support, reached.clone().count()) == support;
            if is_settled && rest < REST * reached.fold(1.0, f64::min) {
                break;
            }
        }
        for (state, mass) in next.iter_mut().enumerate() {
            let staying = (rate - rates.leaving[state]) * vector[state];
            *mass = (staying + rates.inflow(state, &vector)) / rate;
        }
        std::mem::swap(&mut vector, &mut next);
    }
    Ok(earned)
}
