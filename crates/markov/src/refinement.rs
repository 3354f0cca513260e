//! Policy iteration for decision processes that stay for very long.
//!
//! A bound on the optimum needs a margin above rounding in each row, and the margins add up over the
//! steps of a run. So here a value is the sum of two doubles, and a row's residual is computed from
//! the differences between values, which are tiny where the process lingers. Iterative refinement
//! solves for the residuals until each row has its margin.

use wherefore_system::{Budget, Stop};

use crate::Values;
use crate::elimination::Elimination;
use crate::equations::Equations;

/// A row's margin, in units of the rounding of its residual.
const MARGIN: f64 = 8.0;
/// The least share of a value that counts as the size of a residual. Corrections have noise too.
const FLOOR: f64 = 1e-10;

pub(crate) struct Refinement<'a> {
    equations: &'a Equations,
    /// 1 for a maximum, -1 for a minimum.
    sign: f64,
    rounding: f64,
    policy: Vec<usize>,
    /// The candidate for the outer bound. It starts at 0, so the first correction is the policy's value.
    outer: Vec<[f64; 2]>,
    is_bound: bool,
    elimination: Elimination,
}

impl<'a> Refinement<'a> {
    pub(crate) fn new(equations: &'a Equations, sign: f64, policy: Vec<usize>) -> Self {
        let zeros = vec![0.0; equations.len()];
        Self {
            equations,
            sign,
            rounding: equations.matrix().rounding(),
            elimination: Elimination::new(&equations.under(&policy), Some(&zeros), false),
            policy,
            outer: vec![[0.0; 2]; equations.len()],
            is_bound: false,
        }
    }

    /// Goes on for about `work` entries of elimination.
    pub(crate) fn advance(
        &mut self,
        mut work: usize,
        budget: &Budget,
    ) -> Result<Option<Values>, Stop> {
        while let Some(solved) = self.elimination.advance(&mut work, budget)? {
            if self.is_bound {
                let gaps = solved.values.iter().zip(&self.outer).map(|(x, y)| (y[0] - x).abs() / x);
                let error = solved.error + gaps.fold(0.0, f64::max) + f64::EPSILON;
                return Ok(Some(Values { error, ..solved }));
            }
            let downs = self.elimination.durations();
            for (([high, low], up), down) in self.outer.iter_mut().zip(solved.values).zip(downs) {
                let change = *low + (up - down);
                let sum = *high + change;
                let taken = sum - *high;
                (*high, *low) = (sum, (*high - (sum - taken)) + (change - taken));
            }
            self.elimination = self.next_problem();
        }
        Ok(None)
    }

    /// How far a row pulls the outer bound outwards, and the margin by which it must not.
    fn pull(&self, unknown: usize, row: usize) -> (f64, f64) {
        let ([high, low], equations) = (self.outer[unknown], self.equations);
        let lost = equations.exits[row] * (high + low);
        let mut residual = equations.constants[row] - lost;
        let mut size = equations.constants[row] + lost.abs() + FLOOR * high.abs();
        for (target, weight) in equations.matrix().row(row) {
            let [other_high, other_low] = self.outer[target];
            residual += weight * ((other_high - high) + (other_low - low));
            size += weight * (other_high - high).abs();
        }
        (self.sign * residual, MARGIN * self.rounding * size)
    }

    /// Improves the policy. Gives the equations of the correction, upwards and downwards apart; or
    /// those of the policy's own values, the inner bound, once the outer one stands.
    fn next_problem(&mut self) -> Elimination {
        let mut corrections = Vec::new();
        self.is_bound = true;
        for unknown in 0..self.policy.len() {
            let (pull, margin) = self.pull(unknown, self.policy[unknown]);
            let mut most = pull + 2.0 * margin;
            for row in self.equations.rows(unknown) {
                let (pull, margin) = self.pull(unknown, row);
                self.is_bound &= pull + margin <= 0.0;
                if pull + 1.5 * margin > most {
                    (self.policy[unknown], most) = (row, pull + 2.0 * margin);
                }
            }
            corrections.push(self.sign * most);
        }
        let mut chain = self.equations.under(&self.policy);
        if !self.is_bound {
            chain.constants = corrections.iter().map(|correction| correction.max(0.0)).collect();
        }
        let downs: Vec<f64> = corrections.iter().map(|correction| (-correction).max(0.0)).collect();
        Elimination::new(&chain, Some(&downs), false)
    }
}
