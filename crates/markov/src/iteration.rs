//! Gauss-Seidel iterations that enclose the solution, and stop when the enclosure is narrow.

use wherefore_system::{Budget, Stop};

use crate::equations::Equations;
use crate::policies::Policies;
use crate::tuning::{DAMPING, SWEEPS_BEFORE_POLICIES, SWEEPS_PER_TEST};
use crate::{Matrix, Optimum, SMALLEST, Values};

#[inline(always)]
fn product<const N: usize>(
    matrix: &Matrix<'_>,
    row: usize,
    mut sum: [f64; N],
    values: &[[f64; N]],
) -> [f64; N] {
    for entry in matrix.range(row) {
        let (value, weight) = (&values[matrix.columns[entry] as usize], matrix.values[entry]);
        for lane in 0..N {
            sum[lane] += weight * value[lane];
        }
    }
    sum
}

/// The middles of enclosures, if all are narrow enough or rounding has become the larger error.
fn settled(
    enclosures: impl Iterator<Item = [f64; 2]> + Clone,
    tolerance: f64,
    rounding: f64,
) -> Option<Values> {
    let mut error: f64 = 0.0;
    for [low, high] in enclosures.clone().filter(|&[_, high]| high >= SMALLEST || high.is_nan()) {
        let gap = (high - low) / (high + low);
        if gap.is_nan() || gap > tolerance.max(rounding) {
            return None;
        }
        error = error.max(gap);
    }
    let values = enclosures.map(|[low, high]| low.midpoint(high)).collect();
    Some(Values { values, error: error + rounding })
}

/// Sound value iteration (Quatmann and Katoen) for chains. Each unknown holds what has been
/// collected so far, and the probabilities of having left and of having stayed. What is still to come lies between the
/// least and the greatest ratio of the first two, which meet as soon as the chain has mixed.
///
/// In a closed chain the second number is time, and the same ratios enclose the long-run average.
pub(crate) struct Ratios<'a> {
    equations: &'a Equations,
    durations: Option<&'a [f64]>,
    tolerance: f64,
    sums: Vec<[f64; 3]>,
    sweeps: usize,
}

impl<'a> Ratios<'a> {
    pub(crate) fn new(
        equations: &'a Equations,
        durations: Option<&'a [f64]>,
        tolerance: f64,
    ) -> Self {
        Self {
            equations,
            durations,
            tolerance,
            sums: vec![[0.0, 0.0, f64::from(durations.is_none())]; equations.len()],
            sweeps: 0,
        }
    }

    pub(crate) fn advance(
        &mut self,
        sweeps: usize,
        budget: &Budget,
    ) -> Result<Option<Values>, Stop> {
        let rounding = self.equations.matrix().rounding();
        for _ in 0..sweeps {
            budget.spend(self.equations.matrix().sweep_work())?;
            self.sweep();
            if self.sweeps.is_multiple_of(SWEEPS_PER_TEST)
                && let Some(values) =
                    self.result(rounding_after(self.sweeps, self.sums.len(), rounding))
            {
                return Ok(Some(values));
            }
        }
        Ok(None)
    }

    fn sweep(&mut self) {
        let (matrix, sums) = (self.equations.matrix(), &mut self.sums);
        if self.durations.is_some() && self.sweeps > 0 {
            let before = sums.clone();
            (0..sums.len()).for_each(|row| sums[row] = product(&matrix, row, [0.0; 3], sums));
            for (new, old) in sums.as_flattened_mut().iter_mut().zip(before.as_flattened()) {
                *new = *new * (1.0 - DAMPING) + old * DAMPING;
            }
        } else {
            let seconds = self.durations.unwrap_or(&self.equations.exits);
            for (row, (&first, &second)) in self.equations.constants.iter().zip(seconds).enumerate()
            {
                sums[row] = product(&matrix, row, [first, second, 0.0], sums);
            }
        }
        self.sweeps += 1;
    }

    fn result(&self, rounding: f64) -> Option<Values> {
        let (mut least, mut greatest) = (f64::INFINITY, 0.0f64);
        for &[collected, left, _] in &self.sums {
            if left < f64::MIN_POSITIVE {
                return None;
            }
            (least, greatest) = (least.min(collected / left), greatest.max(collected / left));
        }
        if self.durations.is_some() {
            return settled([[least, greatest]].into_iter(), self.tolerance, rounding);
        }
        let enclose = |&[collected, _, stayed]: &[f64; 3]| {
            [collected + stayed * least, collected + stayed * greatest]
        };
        settled(self.sums.iter().map(enclose), self.tolerance, rounding)
    }
}

/// An estimate, not a worst case: errors of one sign add up over the sweeps and along one path.
fn rounding_after(sweeps: usize, unknowns: usize, each: f64) -> f64 {
    (sweeps + unknowns) as f64 * each * 2.0
}

/// Interval iteration for decision processes: from 0 upwards, and from a proven bound downwards.
/// If that is slow, policy iteration gets turns too.
pub(crate) struct Bracketing<'a> {
    equations: &'a Equations,
    optimum: Optimum,
    tolerance: f64,
}

impl<'a> Bracketing<'a> {
    pub(crate) fn new(equations: &'a Equations, optimum: Optimum, tolerance: f64) -> Self {
        Self { equations, optimum, tolerance }
    }

    pub(crate) fn solve(&self, budget: &Budget) -> Result<Values, Stop> {
        let (equations, matrix) = (self.equations, self.equations.matrix());
        let mut pairs = vec![[0.0, self.ceiling(budget)?]; equations.len()];
        let (rounding, mut sweeps, mut policies) = (matrix.rounding(), 0usize, None);
        loop {
            budget.spend(matrix.sweep_work())?;
            for unknown in 0..pairs.len() {
                let mut best = [if self.optimum == Optimum::Max { 0.0 } else { f64::INFINITY }; 2];
                for row in equations.rows(unknown) {
                    let sum = product(&matrix, row, [equations.constants[row]; 2], &pairs);
                    for lane in 0..2 {
                        let is_better = (sum[lane] > best[lane]) == (self.optimum == Optimum::Max);
                        best[lane] = if is_better { sum[lane] } else { best[lane] };
                    }
                }
                pairs[unknown] = best;
            }
            sweeps += 1;
            if sweeps >= SWEEPS_BEFORE_POLICIES && sweeps.is_power_of_two() {
                // For a minimum, only the upper bounds are sure to suggest rows that lead out.
                let estimates = || {
                    pairs
                        .iter()
                        .map(|pair| pair[usize::from(self.optimum == Optimum::Min)])
                        .collect()
                };
                let policies = policies.get_or_insert_with(|| {
                    Policies::new(equations, self.optimum, self.tolerance, estimates())
                });
                if let Some(values) = policies.advance(sweeps * matrix.columns.len() / 2, budget)? {
                    return Ok(values);
                }
            }
            let rounding = rounding_after(sweeps, pairs.len(), rounding);
            if sweeps.is_multiple_of(SWEEPS_PER_TEST)
                && let Some(values) = settled(pairs.iter().copied(), self.tolerance, rounding)
            {
                return Ok(values);
            }
        }
    }

    /// A bound on the largest unknown, `M`. Each pair keeps `x <= collected + (1 - left) M` true:
    /// for a maximum by taking the worst of all rows, for a minimum by taking any one.
    fn ceiling(&self, budget: &Budget) -> Result<f64, Stop> {
        let (equations, matrix) = (self.equations, self.equations.matrix());
        // If something is collected only on leaving, as with probabilities, the best exit is a bound.
        let collecting =
            equations.constants.iter().zip(&equations.exits).filter(|row| *row.0 > 0.0);
        let best_exit = collecting.fold(0.0f64, |most, (constant, exit)| most.max(constant / exit));
        if best_exit <= 1.0 {
            return Ok(best_exit);
        }
        let mut pairs = vec![[0.0; 2]; equations.len()];
        while pairs.iter().any(|pair| pair[1] < SMALLEST) {
            budget.spend(matrix.sweep_work())?;
            for unknown in 0..pairs.len() {
                let start = |row: usize| [equations.constants[row], equations.exits[row]];
                let sums =
                    equations.rows(unknown).map(|row| product(&matrix, row, start(row), &pairs));
                let best = sums.reduce(|a, b| match self.optimum {
                    Optimum::Min if a[1] >= b[1] => a,
                    Optimum::Min => b,
                    Optimum::Max => [a[0].max(b[0]), a[1].min(b[1])],
                });
                pairs[unknown] = best.expect("each unknown has a row");
            }
        }
        Ok(2.0 * pairs.iter().fold(0.0f64, |most, pair| most.max(pair[0] / pair[1])))
    }
}
