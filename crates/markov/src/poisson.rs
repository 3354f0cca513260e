//! How much each step of a uniformised chain counts.

use wherefore_system::{Budget, Stop};

/// Terms that are this much smaller than the largest are dropped.
pub(crate) const NEGLIGIBLE: f64 = 1e-290;

/// A weight for each number of steps: `early` below `first`, then `weights`, then 0.
pub(crate) struct Weights {
    first: u64,
    early: f64,
    weights: Vec<f64>,
    /// The sums of `weights` from each place on.
    tails: Vec<f64>,
}

fn tails(weights: &[f64]) -> Vec<f64> {
    let mut tails = vec![0.0; weights.len() + 1];
    (0..weights.len()).rev().for_each(|index| tails[index] = tails[index + 1] + weights[index]);
    tails
}

impl Weights {
    /// All weight on one number of steps.
    pub(crate) fn exactly(steps: u64) -> Self {
        Self { first: steps, early: 0.0, weights: vec![1.0], tails: vec![1.0, 0.0] }
    }

    /// About the memory that Poisson weights take while they are made.
    pub(crate) fn bytes(mean: f64) -> usize {
        ((mean.sqrt() + 2.0) * 80.0 * 4.0) as usize * size_of::<f64>()
    }

    /// Poisson probabilities, by recurrence outwards from the mode as with Fox and Glynn.
    pub(crate) fn poisson(mean: f64, budget: &Budget) -> Result<Self, Stop> {
        // Beyond this, counting the steps alone would take weeks.
        if mean > 1e15 {
            return Err(Stop::Time);
        }
        budget.reserve(Self::bytes(mean))?;
        let (mut first, mut weights, mut weight) = (mean as u64, vec![1.0], 1.0);
        while first > 0 && weight > NEGLIGIBLE {
            weight *= first as f64 / mean;
            weights.push(weight);
            first -= 1;
        }
        weights.reverse();
        weight = 1.0;
        while weight > NEGLIGIBLE {
            weight *= mean / (first + weights.len() as u64) as f64;
            weights.push(weight);
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Ok(Self { first, early: 0.0, tails: tails(&weights), weights })
    }

    /// Poisson probabilities for a small mean, far enough to cross a chain of this many states.
    pub(crate) fn few(mean: f64, states: usize) -> Self {
        let next =
            |&(steps, weight): &(f64, f64)| Some((steps + 1.0, weight * mean / (steps + 1.0)));
        let terms = std::iter::successors(Some((0.0, (-mean).exp())), next).map(|term| term.1);
        let length = states + 20 + 5 * mean.ceil() as usize;
        let weights = Vec::from_iter(terms.take(length).take_while(|&weight| weight > NEGLIGIBLE));
        Self { first: 0, early: 0.0, tails: tails(&weights), weights }
    }

    /// From the probabilities of each number of steps, to the time spent with each.
    pub(crate) fn integrated(self, rate: f64) -> Self {
        let weights: Vec<f64> = self.tails[1..].iter().map(|tail| tail / rate).collect();
        Self { first: self.first, early: rate.recip(), tails: tails(&weights), weights }
    }

    pub(crate) fn at(&self, step: u64) -> f64 {
        match step.checked_sub(self.first) {
            None => self.early,
            Some(index) => *self.weights.get(index as usize).unwrap_or(&0.0),
        }
    }

    /// The sum of the weights after this step.
    pub(crate) fn after(&self, step: u64) -> f64 {
        match (step + 1).checked_sub(self.first) {
            None => (self.first - step - 1) as f64 * self.early + self.tails[0],
            Some(index) => *self.tails.get(index as usize).unwrap_or(&0.0),
        }
    }

    pub(crate) fn rounding(&self) -> f64 {
        self.weights.len() as f64 * 2.0 * f64::EPSILON
    }
}
