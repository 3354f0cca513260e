//! Figures from chains: exact where a model falls into `parts` or is small, and else bounds from
//! the likeliest states of its `chain`.

mod chain;
mod measure;
mod orders;
mod part;
mod parts;
mod process;
mod quadrature;
mod shocks;

use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use wherefore_commands::{Operator, Term, Type};
use wherefore_source::Span;
use wherefore_system::safety::Measure;
use wherefore_system::{Budget, Halt, Stop, Weights};

use crate::catalogue::{Fault, View};
use crate::plant::{Plant, disjuncts};
use crate::question::Period;
use crate::scene::{Scene, Space};
use crate::tuning::{MAX_SHOCKS, SHOCK_VALUATIONS};
pub(crate) use chain::{CLEAR, Chain, Classes, Edge, Explorer, HAZARD};
use parts::Parts;
pub(crate) use process::instants;
use shocks::Shock;

/// A model with one thing changed by a factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Variant {
    Nominal,
    Rate(Fault, f64),
    Period(usize, f64),
    /// Of a static tree's uncertain parameters: a seed and a number.
    Sample(u64, u64),
}

impl Variant {
    pub(crate) fn periods(self, given: &[Period]) -> Vec<Period> {
        let mut periods = given.to_vec();
        if let Self::Period(index, scale) = self {
            periods[index].period *= scale;
            periods[index].first *= scale;
        }
        periods
    }
}

/// How figures are computed.
#[derive(Clone, Copy)]
pub(crate) struct Solving<'a> {
    pub view: View<'a>,
    pub measure: Measure,
    pub precision: f64,
    /// The work up to which a method with a proven error is preferred to a quicker one.
    pub patience: f64,
    /// Whether the figure is one at a finite time, so that it may be an integral over shocks.
    pub may_condition: bool,
    pub budget: &'a Budget,
    /// Is set when a method is taken whose error is only estimated.
    pub is_extrapolated: &'a AtomicBool,
}

/// The hazard is reached if it is in any of these pieces, which are independent. For any other
/// measure there is one.
pub(crate) struct Solution(Vec<Piece>);

enum Piece {
    Chain(Chain),
    Parts(Parts),
}

/// A plant that cannot have more states than that many edges is explored whole.
fn edge_limit(plant: &Plant, edges: usize) -> usize {
    if plant.valuations(0..plant.originals.len()) <= edges as u64 { usize::MAX } else { edges }
}

impl Solution {
    /// None if it needs a chain with more edges. The hazard counts once the `least` faults have happened.
    pub(crate) fn new(
        space: Space<'_>,
        least: &[Fault],
        edges: usize,
        solving: &Solving<'_>,
    ) -> Result<Option<Self>, Halt> {
        let scene = Scene { space, view: solving.view };
        let Space::Plant(plant) = space else {
            return Ok(Piece::chain(scene, least, edges, solving)?.map(Self::of));
        };
        if solving.view.catalogue.laws().is_some() {
            return Ok(
                Parts::new(plant, Vec::new(), edges, solving)?.map(|it| Self::of(Piece::Parts(it)))
            );
        } else if scene.weights() != Weights::Rates || !least.is_empty() {
            return Ok(Piece::chain(scene, least, edge_limit(plant, edges), solving)?.map(Self::of));
        }
        let hazards = if solving.measure == Measure::Reach {
            independent_disjuncts(plant, solving.view)
        } else {
            plant.goals.clone()
        };
        let mut pieces = Vec::new();
        for hazard in hazards {
            let own = plant.part(&[hazard], solving.view);
            let Some(piece) = Piece::new(&own, edges, solving)? else { return Ok(None) };
            pieces.push(piece);
        }
        Ok(Some(Self(pieces)))
    }

    fn of(piece: Piece) -> Self {
        Self(vec![piece])
    }

    pub(crate) fn of_chain(chain: Chain) -> Self {
        Self::of(Piece::Chain(chain))
    }

    /// For each time, its least and its greatest value. They differ where states were not explored.
    pub(crate) fn figures(
        &self,
        times: &[Option<f64>],
        solving: &Solving<'_>,
    ) -> Result<Vec<[f64; 2]>, Stop> {
        let of_piece = |piece: &Piece| match piece {
            Piece::Chain(chain) => chain.figures(times, Variant::Nominal, solving),
            Piece::Parts(parts) => times
                .iter()
                .map(|&time| Ok([parts.figure(time, Variant::Nominal, solving)?; 2]))
                .collect(),
        };
        let each = self.0.par_iter().map(of_piece).collect::<Result<Vec<_>, _>>()?;
        let of_time =
            |time: usize| [0, 1].map(|end| each.iter().map(|it| it[time][end]).fold(0.0, any));
        Ok((0..times.len()).map(of_time).collect())
    }

    /// The least value for each variant.
    pub(crate) fn varied(
        &self,
        time: Option<f64>,
        variants: &[Variant],
        solving: &Solving<'_>,
    ) -> Result<Vec<f64>, Stop> {
        let mut figures = vec![0.0; variants.len()];
        for piece in &self.0 {
            let own = match piece {
                Piece::Parts(parts) => parts.varied(time, variants, solving)?,
                Piece::Chain(chain) => chain_varied(chain, time, variants, solving)?,
            };
            figures.iter_mut().zip(own).for_each(|(figure, own)| *figure = any(*figure, own));
        }
        Ok(figures)
    }

    pub(crate) fn chains(&self) -> Vec<&Chain> {
        let mut chains = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Chain(chain) => chains.push(chain),
                Piece::Parts(parts) => chains.extend(parts.chains()),
            }
        }
        chains
    }

    /// Whether the figure is that of the parts' states at one time.
    pub(crate) fn is_pointwise(&self, measure: Measure) -> bool {
        let is_pointwise = |piece: &Piece| match piece {
            Piece::Chain(chain) => measure != Measure::Reach || chain.edges.items.len() <= 1,
            Piece::Parts(_) => true,
        };
        ![Measure::Average, Measure::Frequency].contains(&measure)
            && self.0.iter().all(is_pointwise)
    }
}

/// Of each goal of a static tree.
pub(crate) fn figures_of_goals(
    plant: &Plant,
    time: Option<f64>,
    solving: &Solving<'_>,
) -> Result<Vec<f64>, Halt> {
    let parts = Parts::new(plant, Vec::new(), usize::MAX, solving)?
        .filter(|_| solving.measure != Measure::Frequency);
    Ok(parts.map(|it| it.figures_of_roots(time, solving)).transpose()?.unwrap_or_default())
}

impl Piece {
    fn new(plant: &Plant, edges: usize, solving: &Solving<'_>) -> Result<Option<Self>, Halt> {
        let (view, count) = (solving.view, plant.originals.len());
        let mut shocks = Vec::new();
        if solving.may_condition
            && view.catalogue.periods().is_empty()
            && plant.valuations(0..count) > SHOCK_VALUATIONS
        {
            shocks = Some(Shock::all_of(plant, view))
                .filter(|it| it.len() <= MAX_SHOCKS)
                .unwrap_or_default();
        }
        let rules = Vec::from_iter(shocks.iter().map(|it| it.role.rule));
        let is_split =
            plant.components(Some(View { shocks: &rules, ..view })).blocks(0..count).len()
                > 1 + shocks.len();
        if is_split && let Some(parts) = Parts::new(plant, shocks, edges, solving)? {
            return Ok(Some(Self::Parts(parts)));
        }
        Self::chain(Scene::of(plant, view), &[], edge_limit(plant, edges), solving)
    }

    fn chain(
        scene: Scene<'_>,
        least: &[Fault],
        edges: usize,
        solving: &Solving<'_>,
    ) -> Result<Option<Self>, Halt> {
        let classes = Classes::Hazard { halts: solving.measure == Measure::Reach, least };
        Ok(Explorer::new(scene, classes, None, solving.budget)?.whole(edges)?.map(Self::Chain))
    }
}

fn chain_varied(
    chain: &Chain,
    time: Option<f64>,
    variants: &[Variant],
    solving: &Solving<'_>,
) -> Result<Vec<f64>, Stop> {
    let events = rustc_hash::FxHashSet::from_iter(chain.edges.items.iter().map(|edge| edge.event));
    let faults = rustc_hash::FxHashSet::from_iter(
        events.into_iter().flat_map(|it| Vec::from_iter(solving.view.role(it).rated())),
    );
    let solve = |variant| Ok(chain.figures(&[time], variant, solving)?[0][0]);
    let nominal = solve(Variant::Nominal)?;
    let figure = |&variant: &Variant| match variant {
        Variant::Rate(fault, _) if !faults.contains(&fault) => Ok(nominal),
        Variant::Nominal => Ok(nominal),
        _ => solve(variant),
    };
    variants.par_iter().map(figure).collect()
}

/// The probability of either of two independent events. With 0 it keeps a frequency as it is.
fn any(first: f64, second: f64) -> f64 {
    first + (1.0 - first) * second
}

/// The hazard as an OR of terms that share no component.
fn independent_disjuncts(plant: &Plant, view: View<'_>) -> Vec<Term> {
    let (terms, mut linked) = (disjuncts(plant.hazard()), plant.components(Some(view)));
    let first_variables = Vec::from_iter(terms.iter().map(|term| {
        let read = term.reads();
        linked.join(read.iter().copied());
        read.first().copied()
    }));
    let mut groups = indexmap::IndexMap::<_, Term>::new();
    for (term, variable) in terms.into_iter().zip(first_variables) {
        let or = |all: &mut Term| {
            *all =
                Term::apply(Operator::Or, vec![all.clone(), term.clone()], Type::Bool, Span::NONE)
        };
        groups.entry(variable.map(|it| linked.leader(it))).and_modify(or).or_insert(term.clone());
    }
    groups.into_values().collect()
}
