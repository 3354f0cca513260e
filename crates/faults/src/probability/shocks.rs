//! Parts that are linked only by a few shocks: events that happen once, at their own rates, and
//! strike several parts at once. For given times of the shocks the parts are independent, so the
//! figure is an integral over those times.

use rayon::prelude::*;
use wherefore_commands::{Command, Rule};
use wherefore_markov::Evolution;
use wherefore_system::Stop;
use wherefore_system::safety::Measure;

use super::chain::Chain;
use super::process::Varied;
use super::quadrature::gauss;
use super::{Solving, Variant};
use crate::catalogue::{Role, View};
use crate::plant::Plant;
use crate::tuning::{
    MAX_SHOCK_ROUNDS, QUADRATURE_ERRORS, SHOCK_REFINEMENT, VARIED_SHOCK_PRECISION,
};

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

/// How finely the times of the shocks are integrated.
#[derive(Clone, Copy)]
struct Mesh {
    /// The error that one integral may have, and the panels of those that count most.
    tolerance: f64,
    panels: u32,
}

pub(super) struct Integral<'a> {
    pub chains: Vec<&'a Chain>,
    pub shocks: &'a [Shock],
    /// The figure from the parts' distributions.
    pub join: &'a (dyn Fn(&Distributions) -> f64 + Sync),
    pub end: f64,
    pub solving: &'a Solving<'a>,
}

impl Integral<'_> {
    pub(super) fn figure(&self, variant: Variant) -> Result<f64, Stop> {
        Ok(self.refine(variant, self.solving.precision)?.0)
    }

    /// All on one mesh, so that most of its error cancels between them.
    pub(super) fn varied(&self, variants: &[Variant]) -> Result<Vec<f64>, Stop> {
        let (_, mesh) = self.refine(Variant::Nominal, VARIED_SHOCK_PRECISION)?;
        variants.par_iter().map(|&variant| self.on(mesh, variant)).collect()
    }

    /// The figure, and the mesh before the last, whose error is known.
    fn refine(&self, variant: Variant, precision: f64) -> Result<(f64, Mesh), Stop> {
        let allowed = SHOCK_REFINEMENT * precision;
        let rough = self.on(Mesh { tolerance: 1e-3, panels: 1 }, variant)?;
        let mut mesh = Mesh { tolerance: allowed * rough, panels: 1 };
        let mut last = self.on(mesh, variant)?;
        for _ in 1..MAX_SHOCK_ROUNDS {
            let finer =
                Mesh { tolerance: mesh.tolerance / SHOCK_REFINEMENT, panels: 2 * mesh.panels };
            let figure = self.on(finer, variant)?;
            // The later result is better than the earlier by about the refinement.
            if (figure - last).abs() <= allowed * figure {
                self.solving.is_extrapolated.store(true, std::sync::atomic::Ordering::Relaxed);
                return Ok((figure, mesh));
            }
            (mesh, last) = (finer, figure);
        }
        Err(Stop::Time)
    }

    fn on(&self, mesh: Mesh, variant: Variant) -> Result<f64, Stop> {
        let rules = Vec::from_iter(self.shocks.iter().map(|it| it.role.rule));
        let solving =
            &Solving { view: View { shocks: &rules, ..self.solving.view }, ..*self.solving };
        let parts = self.chains.iter().map(|chain| Varied::new(chain, variant, solving));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let (spans, limits) = ([self.end; 1000], (solving.precision, f64::INFINITY));
        let evolutions =
            parts.iter().map(|it| Evolution::new(it.matrix(), &[], &spans, limits, solving.budget));
        let evolutions = evolutions.collect::<Result<_, _>>()?;
        let rate = |shock: &Shock| match variant {
            Variant::Rate(fault, scale) if shock.role.faults.contains(&fault) => shock.rate * scale,
            _ => shock.rate,
        };
        let start = |chain: &&Chain| {
            (0..chain.classes.len() as u32).map(|it| f64::from(it == chain.start)).collect()
        };
        let rates = self.shocks.iter().map(rate).collect();
        let mut histories = Histories { integral: self, mesh, parts: &parts, evolutions, rates };
        histories.after(self.chains.iter().map(start).collect(), 0.0, 0, 1.0)
    }
}

struct Histories<'a> {
    integral: &'a Integral<'a>,
    mesh: Mesh,
    parts: &'a [Varied<'a>],
    evolutions: Vec<Evolution<'a>>,
    /// By shock, in this variant.
    rates: Vec<f64>,
}

impl Histories<'_> {
    /// The figure for a history up to a time. It has had the shocks of these bits. Its weight is by
    /// the nominal rates, so that every variant has the same points.
    fn after(
        &mut self,
        mut now: Distributions,
        time: f64,
        had: u32,
        weight: f64,
    ) -> Result<f64, Stop> {
        let &Integral { shocks, join, end, solving, .. } = self.integral;
        let left = Vec::from_iter((0..shocks.len()).filter(|&it| had >> it & 1 == 0));
        let rate: f64 = left.iter().map(|&it| self.rates[it]).sum();
        let nominal: f64 = left.iter().map(|&it| shocks[it].rate).sum();
        let (span, mut figure, mut reached) = (end - time, 0.0, time);
        let mass = -weight * (-nominal * span).exp_m1();
        let points = match QUADRATURE_ERRORS.iter().find(|it| mass * it.1 <= self.mesh.tolerance) {
            Some(&(points, _)) => gauss(points, 1),
            None => gauss(8, self.mesh.panels),
        };
        for &(place, share) in &points {
            let next = time + place * span;
            self.advance(&mut now, next - std::mem::replace(&mut reached, next))?;
            let density = |own: f64, all: f64| share * span * own * (-all * place * span).exp();
            for &index in &left {
                let (shock, mut struck) = (&shocks[index], now.clone());
                for (part, distribution) in self.parts.iter().zip(&mut struck) {
                    let strikes = part.tests.iter().filter(|it| it.rule == shock.role.rule);
                    strikes.for_each(|it| it.fire(distribution));
                }
                let is_certain = solving.measure == Measure::Reach && join(&struck) > 1.0 - 1e-14;
                let weight = weight * density(shock.rate, nominal);
                let later = if is_certain {
                    1.0
                } else {
                    self.after(struck, next, had | 1 << index, weight)?
                };
                figure += density(self.rates[index], rate) * later;
            }
        }
        self.advance(&mut now, end - reached)?;
        Ok(figure + join(&now) * if points.is_empty() { 1.0 } else { (-rate * span).exp() })
    }

    fn advance(&mut self, distributions: &mut Distributions, span: f64) -> Result<(), Stop> {
        let budget = self.integral.solving.budget;
        let mut each = self.evolutions.iter_mut().zip(distributions);
        each.try_for_each(|(evolution, it)| evolution.advance(it, span.max(0.0), budget).map(drop))
    }
}
