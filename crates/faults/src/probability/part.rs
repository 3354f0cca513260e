//! One independent part, with the course of its classes over time.

use std::collections::BTreeSet;

use wherefore_commands::{Laws, Reading};
use wherefore_markov::indicator;
use wherefore_system::Stop;
use wherefore_system::safety::Measure;

use super::chain::Chain;
use super::process::Varied;
use super::quadrature::Grid;
use super::{Solving, Variant};
use crate::catalogue::{Fault, Roles};
use crate::diagram::{Atoms, Trend};
use crate::tuning::LAW_WORK;

pub(super) struct Part {
    pub chain: Chain,
    pub class_count: usize,
    /// The pairs of classes between which some step leads.
    pub moves: Vec<(u32, u32, Trend)>,
    pub faults: BTreeSet<Fault>,
}

impl Part {
    /// The hazard is reached just if it holds at the end, provided that no move leaves it. And moves
    /// at one fixed time must not enter it, since several parts would make them at once.
    pub(super) fn new(chain: Chain, atoms: &Atoms, solving: &Solving<'_>) -> Option<Self> {
        let (mut pairs, mut faults) = (BTreeSet::new(), BTreeSet::new());
        let mut roles = Roles::new(solving.view);
        for (state, &from) in (0..).zip(&chain.classes) {
            for edge in chain.edges.row(state) {
                let (role, to) = (roles.of(edge.event), chain.classes[edge.target as usize]);
                faults.extend(role.rated());
                if from != to && pairs.insert((from, to, role.period.is_some())) {
                    let is_valid = match solving.measure {
                        Measure::Reach => atoms.trend(from, to) == Trend::Rising,
                        Measure::Frequency => {
                            role.period.is_none() || atoms.trend(from, to) == Trend::Falling
                        }
                        _ => true,
                    };
                    is_valid.then_some(())?;
                }
            }
        }
        (!chain.has_open_order(solving)).then_some(())?;
        let timed = pairs.into_iter().filter(|pair| !pair.2);
        let moves = timed.map(|(from, to, _)| (from, to, atoms.trend(from, to))).collect();
        Some(Self { chain, class_count: atoms.class_count(), moves, faults })
    }

    pub(super) fn shares(&self, distribution: &[f64]) -> Vec<f64> {
        let mut shares = vec![0.0; self.class_count];
        self.chain
            .classes
            .iter()
            .zip(distribution)
            .for_each(|(&class, mass)| shares[class as usize] += mass);
        shares
    }

    /// The chain has just the step of one event, or none if that is ruled out.
    fn curve_of_law(
        &self,
        laws: &dyn Laws,
        grid: &Grid,
        variant: Variant,
        solving: &Solving<'_>,
    ) -> Result<Vec<f64>, Stop> {
        solving.budget.spend(grid.weights.len() as u64 * LAW_WORK)?;
        let (role, mut curve) =
            (self.chain.edges.items.first().map(|it| solving.view.role(it.event)), Vec::new());
        for &time in grid.points.iter().chain(grid.points.is_empty().then_some(&f64::INFINITY)) {
            let reading = match variant {
                Variant::Rate(fault, scale) if self.faults.contains(&fault) => {
                    Reading { scale, ..Reading::at(time) }
                }
                Variant::Sample(seed, number) => {
                    Reading { sample: Some((seed, number)), ..Reading::at(time) }
                }
                _ => Reading::at(time),
            };
            let [failed, frequency] =
                role.as_ref().map_or([0.0; 2], |role| laws.read(role.rule, reading));
            let failed = failed.clamp(0.0, 1.0);
            curve.extend(self.shares(&[1.0 - failed, failed]));
            curve.extend(
                self.moves
                    .iter()
                    .filter(|_| solving.measure == Measure::Frequency)
                    .map(|_| frequency),
            );
        }
        Ok(curve)
    }

    pub(super) fn curve(
        &self,
        grid: &Grid,
        variant: Variant,
        solving: &Solving<'_>,
    ) -> Result<Vec<f64>, Stop> {
        if let Some(laws) = solving.view.catalogue.laws() {
            return self.curve_of_law(laws, grid, variant, solving);
        }
        let varied = Varied::new(&self.chain, variant, solving)?;
        let classes = (0..self.class_count as u32).map(|class| self.chain.members(class));
        if grid.points.is_empty() {
            let solving = &Solving { measure: Measure::LongRun, ..*solving };
            return classes.map(|members| varied.unbounded(&members, solving)).collect();
        }
        solving
            .budget
            .reserve((self.class_count + self.moves.len()) * self.chain.classes.len() * 8)?;
        let moves = self.moves.iter().filter(|_| solving.measure == Measure::Frequency);
        let rewards =
            classes.map(|it| indicator(&it)).chain(moves.map(|it| varied.flow(it.0, it.1)));
        Ok(varied.course(&Vec::from_iter(rewards), &grid.points, solving)?.now)
    }
}
