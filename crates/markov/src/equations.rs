//! Systems `x = optimum over rows of (constant + weights · x)`, solved one strongly connected
//! component at a time.

use std::ops::Range;

use wherefore_graph::Components;
use wherefore_system::{Budget, Stop};

use crate::elimination::Elimination;
use crate::iteration::{Bracketing, Ratios};
use crate::tuning::{ELIMINATION_COST, FEW_UNKNOWNS, FIRST_SWEEPS, SETUP_SWEEPS};
use crate::{Matrix, Optimum, Values};

/// No row refers to its own unknown, and a row's weights and its exit sum to 1.
pub(crate) struct Equations {
    groups: Vec<u32>,
    starts: Vec<u32>,
    columns: Vec<u32>,
    weights: Vec<f64>,
    pub constants: Vec<f64>,
    /// The probability of leaving the unknowns. It is kept, since `1 - sum` would lose its digits.
    pub exits: Vec<f64>,
}

impl Equations {
    pub(crate) fn new() -> Self {
        let (groups, starts) = (vec![0], vec![0]);
        Self { groups, starts, columns: vec![], weights: vec![], constants: vec![], exits: vec![] }
    }

    pub(crate) fn len(&self) -> usize {
        self.groups.len() - 1
    }

    #[inline]
    pub(crate) fn matrix(&self) -> Matrix<'_> {
        Matrix { starts: &self.starts, columns: &self.columns, values: &self.weights }
    }

    #[inline]
    pub(crate) fn rows(&self, unknown: usize) -> Range<usize> {
        self.groups[unknown] as usize..self.groups[unknown + 1] as usize
    }

    /// Adds an entry to the open row. A loop only delays, so it is left out.
    #[inline]
    pub(crate) fn add(&mut self, column: u32, weight: f64) {
        if column as usize != self.len() {
            self.columns.push(column);
            self.weights.push(weight);
        }
    }

    /// Scales the open row to sum to 1, and gives its former sum. A row that leads nowhere, or to
    /// an infinite value, is dropped.
    pub(crate) fn end_row(&mut self, constant: f64, exit: f64) -> f64 {
        let start = self.starts[self.starts.len() - 1] as usize;
        let total = exit + self.weights[start..].iter().sum::<f64>();
        if total == 0.0 || constant.is_infinite() {
            self.columns.truncate(start);
            self.weights.truncate(start);
        } else {
            self.weights[start..].iter_mut().for_each(|weight| *weight /= total);
            self.starts.push(self.columns.len() as u32);
            self.constants.push(constant / total);
            self.exits.push(exit / total);
        }
        total
    }

    pub(crate) fn end_unknown(&mut self) {
        self.groups.push(self.exits.len() as u32);
    }

    fn targets(&self, unknown: usize) -> &[u32] {
        let rows = self.rows(unknown);
        &self.columns[self.starts[rows.start] as usize..self.starts[rows.end] as usize]
    }

    /// Every unknown must be positive and finite, and no way of choosing may stay among the
    /// unknowns for ever at no cost.
    pub(crate) fn solve(
        &self,
        optimum: Optimum,
        precision: f64,
        budget: &Budget,
    ) -> Result<Values, Stop> {
        let (count, matrix) = (self.len(), self.matrix());
        let arcs = |unknown| self.targets(unknown).iter().copied();
        budget.spend(SETUP_SWEEPS * matrix.sweep_work())?;
        let components = Components::new(count, 0..count, arcs, budget)?;
        let tolerance = precision / 2.0 / self.most_cycles_in_a_row(&components) as f64;
        let (mut values, mut errors) = (vec![0.0; count], vec![0.0f64; count]);
        let (mut local, rounding) = (vec![0; count], matrix.rounding());
        for members in components.iter() {
            budget.check()?;
            let targets = members.iter().flat_map(|&member| self.targets(member as usize));
            let inherited = targets.fold(0.0f64, |most, &target| most.max(errors[target as usize]));
            if let &[only] = members {
                values[only as usize] = optimum.of(self.rows(only as usize).map(|row| {
                    self.constants[row] + matrix.row(row).map(|(t, w)| w * values[t]).sum::<f64>()
                }));
                errors[only as usize] = inherited + rounding;
                continue;
            }
            members.iter().zip(0..).for_each(|(&member, index)| local[member as usize] = index);
            let part = self.restricted(members, &components.of_node, &local, &values);
            let solved = part.solve_component(optimum, tolerance, budget)?;
            for (&member, value) in members.iter().zip(solved.values) {
                values[member as usize] = value;
                errors[member as usize] = inherited + solved.error * (1.0 + inherited) + rounding;
            }
        }
        Ok(Values { values, error: errors.into_iter().fold(0.0, f64::max) })
    }

    /// Errors add up along a path, so its components share the precision.
    fn most_cycles_in_a_row(&self, components: &Components) -> u32 {
        let mut depths: Vec<u32> = Vec::new();
        for members in components.iter() {
            let targets = members.iter().flat_map(|&member| self.targets(member as usize));
            let below =
                targets.filter_map(|&t| depths.get(components.of_node[t as usize] as usize));
            depths.push(below.max().unwrap_or(&0) + u32::from(members.len() > 1));
        }
        depths.into_iter().fold(1, u32::max)
    }

    /// The equations of one component, with the `values` of all that it leads to put in.
    fn restricted(
        &self,
        members: &[u32],
        component: &[u32],
        local: &[u32],
        values: &[f64],
    ) -> Self {
        let mut part = Self::new();
        for &member in members {
            for row in self.rows(member as usize) {
                let (mut constant, mut exit) = (self.constants[row], self.exits[row]);
                for (target, weight) in self.matrix().row(row) {
                    if component[target] == component[member as usize] {
                        part.add(local[target], weight);
                    } else {
                        constant += weight * values[target];
                        exit += weight;
                    }
                }
                part.end_row(constant, exit);
            }
            part.end_unknown();
        }
        part
    }

    /// The chain in which each unknown has the given row alone.
    pub(crate) fn under(&self, policy: &[usize]) -> Self {
        let mut chain = Self::new();
        for &row in policy {
            self.matrix().row(row).for_each(|(target, weight)| chain.add(target as u32, weight));
            chain.end_row(self.constants[row], self.exits[row]);
            chain.end_unknown();
        }
        chain
    }

    fn solve_component(
        &self,
        optimum: Optimum,
        tolerance: f64,
        budget: &Budget,
    ) -> Result<Values, Stop> {
        if self.exits.len() == self.len() {
            self.race(None, tolerance, budget)
        } else {
            Bracketing::new(self, optimum, tolerance).solve(budget)
        }
    }

    /// Lets elimination and iteration take turns on a chain: one is stopped by fill-in, the other
    /// by slow mixing, and nothing cheap tells which. With `durations` the chain is closed, and the
    /// one result is the ratio of constants to durations in the long run.
    pub(crate) fn race(
        &self,
        durations: Option<&[f64]>,
        tolerance: f64,
        budget: &Budget,
    ) -> Result<Values, Stop> {
        let (mut iteration, mut elimination) = (Ratios::new(self, durations, tolerance), None);
        let mut sweeps = if self.len() <= FEW_UNKNOWNS { 0 } else { FIRST_SWEEPS };
        loop {
            if let Some(solved) = iteration.advance(sweeps, budget)? {
                return Ok(solved);
            }
            budget.set_progress(format!(
                "solving {} equations that depend on each other",
                self.len()
            ));
            sweeps = FIRST_SWEEPS.max(sweeps + sweeps / 2);
            let mut work = sweeps * self.columns.len() / ELIMINATION_COST;
            tracing::debug!(unknowns = self.len(), sweeps, "a round of elimination and iteration");
            let elimination = elimination
                .get_or_insert_with(|| Elimination::new(self, durations, durations.is_some()));
            if let Some(solved) = elimination.advance(&mut work, budget)? {
                return Ok(solved);
            }
        }
    }
}
