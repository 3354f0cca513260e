//! Random choices and times.

use fastrand::Rng;

use crate::tuning::{LONG_GAP, LONG_GAP_SHARE};

/// A position, with a probability that goes with its weight. Some weight must be positive.
pub(super) fn pick(weights: impl Iterator<Item = f64> + Clone, random: &mut Rng) -> usize {
    let (mut rest, mut last) = (random.f64() * weights.clone().sum::<f64>(), 0);
    for (position, weight) in weights.enumerate().filter(|it| it.1 > 0.0) {
        (rest, last) = (rest - weight, position);
        if rest < 0.0 {
            break;
        }
    }
    last
}

/// Infinite for a rate of 0.
pub(super) fn exponential(rate: f64, random: &mut Rng) -> f64 {
    if rate > 0.0 { -(1.0 - random.f64()).ln() / rate } else { f64::INFINITY }
}

/// An exponential time that is cut off. Now and then it is slower, since other faults can delay a
/// recovery.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub rate: f64,
    pub most: f64,
}

impl Gap {
    pub(super) fn draw(self, random: &mut Rng) -> f64 {
        let rate = if random.f64() < LONG_GAP_SHARE { self.rate / LONG_GAP } else { self.rate };
        -(random.f64() * (-rate * self.most).exp_m1()).ln_1p() / rate
    }

    pub(super) fn density(self, time: f64) -> f64 {
        let of = |rate: f64| rate * (-rate * time).exp() / -(-rate * self.most).exp_m1();
        (1.0 - LONG_GAP_SHARE) * of(self.rate) + LONG_GAP_SHARE * of(self.rate / LONG_GAP)
    }
}
