//! The greatest figure of a chain in which steps with one event are orders that nothing decides.
//!
//! The best order may depend on the time that is left, so the values of all states are integrated
//! backwards from the end, with the best order at each moment.

use wherefore_system::Stop;
use wherefore_system::safety::Measure;

use super::chain::{Chain, Edge};
use super::process::rescale;
use super::{Solving, Variant};
use crate::catalogue::Roles;
use crate::tuning::ORDER_EDGE_WORK;

/// One event in one state, with the target of each order.
struct Fork {
    source: usize,
    weight: f64,
    targets: Vec<u32>,
}

impl Fork {
    fn gain(&self, values: &[f64]) -> f64 {
        self.targets.iter().map(|&it| values[it as usize]).fold(f64::NEG_INFINITY, f64::max)
            - values[self.source]
    }
}

pub(super) struct OpenChain {
    start: usize,
    timed: Vec<Fork>,
    /// Those at the start, by rule.
    tosses: std::collections::BTreeMap<usize, Vec<Fork>>,
    fastest: f64,
}

impl Chain {
    /// Whether any two orders lead to different states.
    pub(super) fn has_open_order(&self, solving: &Solving<'_>) -> bool {
        let is_open = |row: &[Edge]| {
            row.iter().any(|a| row.iter().any(|b| a.event == b.event && a.target != b.target))
        };
        solving.view.catalogue.tree().is_some_and(|tree| tree.has_open_order)
            && (0..self.classes.len() as u32).any(|state| is_open(self.edges.row(state)))
    }
}

impl OpenChain {
    pub(super) fn new(
        chain: &Chain,
        variant: Variant,
        solving: &Solving<'_>,
    ) -> Result<Self, Stop> {
        solving.budget.reserve(chain.edges.items.len() * 80)?;
        let mut open = Self {
            start: chain.start as usize,
            timed: Vec::new(),
            tosses: Default::default(),
            fastest: 0.0,
        };
        let mut roles = Roles::new(solving.view);
        for source in 0..chain.classes.len() {
            let (mut row, mut leaving) = (chain.edges.row(source as u32).to_vec(), 0.0);
            if let Variant::Rate(fault, scale) = variant {
                row.chunk_by_mut(|a, b| a.choice == b.choice)
                    .for_each(|it| rescale(it, fault, scale, &mut roles));
            }
            row.sort_by_key(|edge| edge.event);
            for edges in row.chunk_by(|a, b| a.event == b.event) {
                let (weight, role) =
                    (edges.iter().map(|it| it.weight).sum(), roles.of(edges[0].event));
                let fork =
                    Fork { source, weight, targets: edges.iter().map(|it| it.target).collect() };
                if role.period.is_some() {
                    open.tosses.entry(role.rule).or_default().push(fork);
                } else {
                    leaving += weight;
                    open.timed.push(fork);
                }
            }
            open.fastest = open.fastest.max(leaving);
        }
        Ok(open)
    }

    /// With ever shorter steps, until two results agree.
    pub(super) fn figure(
        &self,
        goal: &[f64],
        end: f64,
        solving: &Solving<'_>,
    ) -> Result<f64, Stop> {
        let (mut steps, mut last) = ((self.fastest * end).ceil() as u64 + 4, f64::NAN);
        loop {
            let figure = self.in_steps(goal, end, steps, solving)?;
            if (figure - std::mem::replace(&mut last, figure)).abs() <= solving.precision * figure {
                solving.is_extrapolated.store(true, std::sync::atomic::Ordering::Relaxed);
                return Ok(figure);
            }
            steps = steps.saturating_mul(2);
        }
    }

    /// By Runge and Kutta's classical method.
    fn in_steps(
        &self,
        goal: &[f64],
        end: f64,
        steps: u64,
        solving: &Solving<'_>,
    ) -> Result<f64, Stop> {
        let (length, is_mean) = (end / steps as f64, solving.measure == Measure::Average);
        let mut values = if is_mean { vec![0.0; goal.len()] } else { goal.to_vec() };
        for _ in 0..steps {
            solving.budget.spend((self.timed.len() + goal.len()) as u64 * 4 * ORDER_EDGE_WORK)?;
            let (start, mut probe) = (values.clone(), values.clone());
            for (ahead, share) in
                [(0.5, 1.0 / 6.0), (0.5, 1.0 / 3.0), (1.0, 1.0 / 3.0), (0.0, 1.0 / 6.0)]
            {
                let mut slopes =
                    Vec::from_iter(goal.iter().map(|&it| if is_mean { it / end } else { 0.0 }));
                self.timed
                    .iter()
                    .for_each(|fork| slopes[fork.source] += fork.weight * fork.gain(&probe));
                for (state, slope) in slopes.into_iter().enumerate() {
                    values[state] += share * length * slope;
                    probe[state] = start[state] + ahead * length * slope;
                }
            }
        }
        for forks in self.tosses.values().rev() {
            let after = values.clone();
            forks.iter().for_each(|fork| values[fork.source] += fork.weight * fork.gain(&after));
        }
        Ok(values[self.start].clamp(0.0, 1.0))
    }
}
