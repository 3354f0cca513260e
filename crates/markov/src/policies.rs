//! Policy iteration for decision processes, with each policy solved by elimination. Its speed does
//! not depend on how slowly the process mixes.
//!
//! A policy's values bound the optimum from one side. For the other side they are pushed outwards
//! a little, until every row, chosen or not, pulls them strictly back: no fixed point lies beyond.

use wherefore_system::{Budget, Stop};

use crate::elimination::Elimination;
use crate::equations::Equations;
use crate::refinement::Refinement;
use crate::{Optimum, Values};

/// How much of its value an unknown is pushed for each step, in units of one row's rounding.
const PUSH: f64 = 128.0;
/// With pushes of this share of the values, they hide which rows are better.
const HOPELESS_GAP: f64 = 1e-3;

pub(crate) struct Policies<'a> {
    equations: &'a Equations,
    optimum: Optimum,
    tolerance: f64,
    /// The row of each unknown.
    policy: Vec<usize>,
    /// Estimates of the unknowns, to which the push is in proportion.
    scale: Vec<f64>,
    /// Whether they are the values of a policy yet.
    is_scaled: bool,
    elimination: Option<Elimination>,
    /// Takes over when the process stays so long that the pushes add up to too much.
    refinement: Option<Refinement<'a>>,
}

impl<'a> Policies<'a> {
    pub(crate) fn new(
        equations: &'a Equations,
        optimum: Optimum,
        tolerance: f64,
        estimates: Vec<f64>,
    ) -> Self {
        let mut policies = Self {
            equations,
            optimum,
            tolerance,
            policy: vec![],
            scale: estimates,
            is_scaled: false,
            elimination: None,
            refinement: None,
        };
        policies.policy = (0..equations.len())
            .map(|unknown| policies.best_row(unknown, &policies.scale).0)
            .collect();
        policies
    }

    fn sign(&self) -> f64 {
        if self.optimum == Optimum::Max { 1.0 } else { -1.0 }
    }

    fn best_row(&self, unknown: usize, values: &[f64]) -> (usize, f64) {
        let (equations, matrix) = (self.equations, self.equations.matrix());
        let sum = |row: usize| {
            equations.constants[row] + matrix.row(row).map(|(t, w)| w * values[t]).sum::<f64>()
        };
        let rows = equations.rows(unknown).map(|row| (row, sum(row)));
        rows.max_by(|a, b| (self.sign() * a.1).total_cmp(&(self.sign() * b.1)))
            .expect("each unknown has a row")
    }

    /// Goes on for about `work` entries of elimination.
    pub(crate) fn advance(
        &mut self,
        mut work: usize,
        budget: &Budget,
    ) -> Result<Option<Values>, Stop> {
        let push = PUSH * self.equations.matrix().rounding();
        while work > 0 {
            if let Some(refinement) = &mut self.refinement {
                return refinement.advance(work, budget);
            }
            let chosen =
                || Elimination::new(&self.equations.under(&self.policy), Some(&self.scale), false);
            let elimination = self.elimination.get_or_insert_with(chosen);
            let Some(solved) = elimination.advance(&mut work, budget)? else { break };
            let pushes = elimination.durations();
            self.elimination = None;
            let outer: Vec<f64> = solved
                .values
                .iter()
                .zip(&pushes)
                .map(|(x, by)| x + self.sign() * push * by)
                .collect();
            let (policy, mut is_bound, mut gap) = (self.policy.clone(), true, 0.0f64);
            for (unknown, &value) in solved.values.iter().enumerate() {
                let (row, best) = self.best_row(unknown, &outer);
                let margin = self.sign() * (outer[unknown] - best);
                if margin < push / 2.0 * self.scale[unknown] {
                    self.policy[unknown] = row;
                }
                is_bound &= margin > push / 4.0 * value;
                gap = gap.max(push * pushes[unknown] / value);
            }
            if is_bound && gap <= self.tolerance {
                return Ok(Some(Values { error: solved.error + gap, ..solved }));
            }
            if gap > self.tolerance && (is_bound || gap > HOPELESS_GAP) && self.is_scaled {
                self.refinement = Some(Refinement::new(self.equations, self.sign(), policy));
            }
            (self.scale, self.is_scaled) = (solved.values, true);
        }
        Ok(None)
    }
}
