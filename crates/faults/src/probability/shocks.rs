//! Parts that are linked only by a few shocks: events that happen once, at their own rates, and
//! strike several parts at once. For given times of the shocks the parts are independent, so the
//! figure is an integral over those times.

use wherefore_commands::{Command, Rule};
use wherefore_markov::Evolution;
use wherefore_system::Stop;

use super::chain::Chain;
use super::process::Varied;
use super::quadrature::gauss;
use super::{Solving, Variant};
use crate::catalogue::{Role, View};
use crate::plant::Plant;
use crate::tuning::{MAX_SHOCK_ROUNDS, QUADRATURE_ERRORS, SHOCK_REFINEMENT};

pub(super) struct Shock {
    pub role: Role,
    rate: f64,
}

impl Shock {
    /// The rules with one group that fails once, and others that follow whatever their state.
    pub(super) fn all_of(plant: &Plant, view: View<'_>) -> Vec<Self> {
        let model = plant.model();
        let follows = |&group: &usize| {
            let weights = model
                .group(group)
                .iter()
                .flat_map(|it| &it.branches)
                .map(|it| it.weight.constant());
            let is_ready = |command: &Command| command.guard.is_empty();
            model.group(group).iter().all(is_ready)
                && weights.sum::<Option<f64>>().is_some_and(|sum| (sum - 1.0).abs() < 1e-12)
        };
        let shock = |(index, rule): (usize, &Rule)| {
            let role = view.role(rule.first_event);
            let [source] = Vec::from_iter(rule.groups.iter().filter(|group| !follows(group)))[..]
            else {
                return None;
            };
            let is_plain = rule.groups.len() > 1
                && role.period.is_none()
                && plant.branches(index).all(|it| view.role(it.0) == role);
            let rate = plant.rate_of_single_event(*source).filter(|_| is_plain)?;
            let written = model.group(*source)[0].writes();
            let others =
                rule.groups.iter().filter(|it| *it != source).flat_map(|&it| model.group(it));
            others
                .flat_map(Command::reads)
                .all(|it| !written.contains(&it))
                .then_some(Self { role, rate })
        };
        model.rules.iter().enumerate().filter_map(shock).collect()
    }
}

/// By part: the probability of each state.
type Distributions = Vec<Vec<f64>>;

pub(super) struct Histories<'a> {
    parts: &'a [Varied<'a>],
    evolutions: Vec<Evolution<'a>>,
    /// Each rule with its rate.
    shocks: Vec<(usize, f64)>,
    /// The figure from the parts' distributions.
    join: &'a dyn Fn(&Distributions) -> f64,
    solving: &'a Solving<'a>,
    end: f64,
    /// The error that one integral may have, and the panels of those that count most.
    tolerance: f64,
    panels: u32,
}

impl<'a> Histories<'a> {
    pub(super) fn figure(
        chains: &[&Chain],
        shocks: &[Shock],
        join: &dyn Fn(&Distributions) -> f64,
        (end, variant): (f64, Variant),
        solving: &Solving<'_>,
    ) -> Result<f64, Stop> {
        let rules = Vec::from_iter(shocks.iter().map(|it| it.role.rule));
        let solving = &Solving { view: View { shocks: &rules, ..solving.view }, ..*solving };
        let parts = chains
            .iter()
            .map(|chain| Varied::new(chain, variant, solving))
            .collect::<Result<Vec<_>, _>>()?;
        let evolutions = parts.iter().map(|it| {
            Evolution::new(
                it.matrix(),
                &[],
                &[end; 1000],
                (solving.precision, f64::INFINITY),
                solving.budget,
            )
        });
        let rate = |shock: &Shock| match variant {
            Variant::Rate(fault, scale) if shock.role.faults.contains(&fault) => shock.rate * scale,
            _ => shock.rate,
        };
        let (evolutions, shocks) = (
            evolutions.collect::<Result<_, _>>()?,
            shocks.iter().map(|it| (it.role.rule, rate(it))).collect(),
        );
        let mut histories = Histories {
            parts: &parts,
            evolutions,
            shocks,
            join,
            solving,
            end,
            tolerance: 1e-3,
            panels: 1,
        };
        let start = |chain: &&Chain| {
            (0..chain.classes.len() as u32).map(|it| f64::from(it == chain.start)).collect()
        };
        let (start, mut last): (Distributions, _) = (chains.iter().map(start).collect(), f64::NAN);
        for round in 0..MAX_SHOCK_ROUNDS {
            let figure = histories.after(start.clone(), 0.0, 0, 1.0)?;
            // The later result is better than the earlier by about the refinement.
            if round > 1 && (figure - last).abs() <= SHOCK_REFINEMENT * solving.precision * figure {
                solving.is_extrapolated.store(true, std::sync::atomic::Ordering::Relaxed);
                return Ok(figure);
            }
            let first = SHOCK_REFINEMENT * solving.precision * figure;
            histories.tolerance =
                if round == 0 { first } else { histories.tolerance / SHOCK_REFINEMENT };
            (histories.panels, last) = (1 << round, figure);
        }
        Err(Stop::Time)
    }

    /// The figure for a history up to a time. It has had the shocks of these bits, and has this weight.
    fn after(
        &mut self,
        mut now: Distributions,
        time: f64,
        had: u32,
        weight: f64,
    ) -> Result<f64, Stop> {
        let left = Vec::from_iter(
            (0..self.shocks.len()).filter(|&it| had >> it & 1 == 0 && self.shocks[it].1 > 0.0),
        );
        let (rate, span): (f64, _) =
            (left.iter().map(|&it| self.shocks[it].1).sum(), self.end - time);
        let (mass, mut figure, mut reached) = (-weight * (-rate * span).exp_m1(), 0.0, time);
        let points = match QUADRATURE_ERRORS.iter().find(|it| mass * it.1 <= self.tolerance) {
            Some(&(points, _)) => gauss(points, 1),
            None => gauss(8, self.panels),
        };
        for &(place, share) in &points {
            let next = time + place * span;
            self.advance(&mut now, next - std::mem::replace(&mut reached, next))?;
            for &index in &left {
                let (rule, own) = self.shocks[index];
                let density = share * span * own * (-rate * place * span).exp();
                let mut struck = now.clone();
                for (part, distribution) in self.parts.iter().zip(&mut struck) {
                    part.tests
                        .iter()
                        .filter(|it| it.rule == rule)
                        .for_each(|it| it.fire(distribution));
                }
                let is_certain = self.solving.measure == wherefore_system::safety::Measure::Reach
                    && (self.join)(&struck) > 1.0 - 1e-14;
                figure += density
                    * if is_certain {
                        1.0
                    } else {
                        self.after(struck, next, had | 1 << index, weight * density)?
                    };
            }
        }
        self.advance(&mut now, self.end - reached)?;
        Ok(figure + (self.join)(&now) * if points.is_empty() { 1.0 } else { (-rate * span).exp() })
    }

    fn advance(&mut self, distributions: &mut Distributions, span: f64) -> Result<(), Stop> {
        let mut each = self.evolutions.iter_mut().zip(distributions);
        each.try_for_each(|(evolution, distribution)| {
            evolution.advance(distribution, span.max(0.0), self.solving.budget).map(drop)
        })
    }
}
