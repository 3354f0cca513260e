//! Parts that neither read nor write each other, each solved alone and joined by the structure.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wherefore_system::safety::Measure;
use wherefore_system::{Halt, Stop};

use super::chain::{Chain, Classes, Explorer};
use super::part::Part;
use super::process::instants;
use super::quadrature::Grid;
use super::shocks::{Integral, Shock};
use super::{Solving, Variant, edge_limit};
use crate::catalogue::{Fault, View};
use crate::diagram::{Atoms, Scopes, Structure, Trend};
use crate::plant::Plant;
use crate::scene::Scene;
use crate::tuning::{CANCELLATION, MAX_SUBDIVISIONS, NODE_SUM_WORK};

pub(super) struct Parts {
    parts: Vec<Part>,
    structure: Structure,
    shocks: Vec<Shock>,
}

/// By part and point: the probability of each class, and for a frequency the rate of each move.
type Curves = Vec<Vec<f64>>;

impl Parts {
    /// None if a part is too large, or if the measure does not follow from those of the parts.
    pub(super) fn new(
        plant: &Plant,
        shocks: Vec<Shock>,
        edges: usize,
        solving: &Solving<'_>,
    ) -> Result<Option<Self>, Halt> {
        let rules = Vec::from_iter(shocks.iter().map(|it| it.role.rule));
        let solving = &Solving { view: View { shocks: &rules, ..solving.view }, ..*solving };
        let blocks = &plant.components(Some(solving.view)).blocks(plant.variable_order());
        let scopes = Scopes::new(blocks, &plant.goals);
        let mut all_atoms = Atoms::of(&plant.goals, &scopes, blocks.len());
        let mut parts = Vec::new();
        for atoms in &mut all_atoms {
            let own = plant.part(&atoms.terms, solving.view);
            let (scene, classes) =
                (Scene::of(&own, solving.view), Classes::Atoms(&own.goals, atoms));
            let Some(chain) = Explorer::new(scene, classes, None, solving.budget)?
                .whole(edge_limit(&own, edges))?
            else {
                return Ok(None);
            };
            let Some(part) = Part::new(chain, atoms, solving) else { return Ok(None) };
            parts.push(part);
        }
        let structure = Structure::new(&plant.goals, &scopes, &all_atoms, solving.budget)?;
        Ok((!structure.is_partial).then_some(Self { parts, structure, shocks }))
    }

    pub(super) fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.parts.iter().map(|part| &part.chain)
    }

    pub(super) fn figure(
        &self,
        time: Option<f64>,
        variant: Variant,
        solving: &Solving<'_>,
    ) -> Result<f64, Stop> {
        match time.filter(|_| !self.shocks.is_empty()) {
            Some(end) => self.over_shocks(end, solving, |integral| integral.figure(variant)),
            None => Ok(self.solve(time, variant, solving)?.2),
        }
    }

    fn over_shocks<T>(
        &self,
        end: f64,
        solving: &Solving<'_>,
        work: impl FnOnce(Integral<'_>) -> T,
    ) -> T {
        let join = |distributions: &Curves| {
            let shares = Vec::from_iter(
                self.parts.iter().zip(distributions).map(|(part, it)| part.shares(it)),
            );
            self.below(&Vec::from_iter(shares.iter().map(Vec::as_slice)))
                [self.structure.roots[0] as usize]
        };
        work(Integral {
            chains: self.chains().collect(),
            shocks: &self.shocks,
            join: &join,
            end,
            solving,
        })
    }

    pub(super) fn figures_of_roots(
        &self,
        time: Option<f64>,
        solving: &Solving<'_>,
    ) -> Result<Vec<f64>, Stop> {
        let ((grid, curves, _), roots) =
            (self.solve(time, Variant::Nominal, solving)?, &self.structure.roots);
        let mut figures = vec![0.0; roots.len()];
        for (point, weight) in grid.weights.iter().enumerate() {
            solving.budget.spend(self.structure.blocks.len() as u64 * NODE_SUM_WORK)?;
            let below =
                self.below(&Vec::from_iter(curves.iter().map(|it| grid.at_point(it, point))));
            figures
                .iter_mut()
                .zip(roots)
                .for_each(|(figure, &root)| *figure += weight * below[root as usize]);
        }
        Ok(figures)
    }

    /// An integral is taken on ever finer grids, until two agree.
    fn solve(
        &self,
        time: Option<f64>,
        variant: Variant,
        solving: &Solving<'_>,
    ) -> Result<(Grid, Curves, f64), Stop> {
        let on = |grid: Grid| {
            let curves = self.parts.par_iter().map(|part| part.curve(&grid, variant, solving));
            let curves = curves.collect::<Result<Curves, _>>()?;
            let figure = self.integral(&grid, &|part| &curves[part], solving)?;
            Ok((grid, curves, figure))
        };
        let (Some(end), Measure::Average | Measure::Frequency) = (time, solving.measure) else {
            return on(Grid::at(time));
        };
        let periods = variant.periods(solving.view.catalogue.periods());
        let mut breaks = Vec::from_iter(periods.iter().flat_map(|period| instants(period, end)));
        breaks.extend(solving.view.catalogue.laws().into_iter().flat_map(|laws| laws.breaks(end)));
        let edges = self.chains().flat_map(|chain| &chain.edges.items);
        let timed = edges.filter(|edge| solving.view.role(edge.event).period.is_none());
        let fastest = timed.fold(0.0, |most, edge| edge.weight.max(most));
        let mut last = f64::NAN;
        for subdivisions in
            (0..).map(|doublings| 1 << doublings).take_while(|&it| it <= MAX_SUBDIVISIONS)
        {
            let solved = on(Grid::mean(end, &breaks, fastest, subdivisions, solving.budget)?)?;
            if (std::mem::replace(&mut last, solved.2) - solved.2).abs()
                <= solving.precision * solved.2
            {
                return Ok(solved);
            }
        }
        Err(Stop::Time)
    }

    /// Only the parts that a variant changes are solved again.
    pub(super) fn varied(
        &self,
        time: Option<f64>,
        variants: &[Variant],
        solving: &Solving<'_>,
    ) -> Result<Vec<f64>, Stop> {
        if let Some(end) = time.filter(|_| !self.shocks.is_empty()) {
            return self.over_shocks(end, solving, |integral| integral.varied(variants));
        }
        let (grid, curves, nominal) = self.solve(time, Variant::Nominal, solving)?;
        let slopes = (grid.weights.len() == 1).then(|| self.slopes(&curves));
        let mut parts_of = FxHashMap::<Fault, Vec<usize>>::default();
        for (index, part) in self.parts.iter().enumerate() {
            part.faults.iter().for_each(|&fault| parts_of.entry(fault).or_default().push(index));
        }
        let figure = |&variant: &Variant| {
            let Variant::Rate(fault, _) = variant else {
                return self.figure(time, variant, solving);
            };
            let Some(parts) = parts_of.get(&fault) else { return Ok(nominal) };
            let changed = parts.iter().map(|&part| self.parts[part].curve(&grid, variant, solving));
            let changed = changed.collect::<Result<Curves, _>>()?;
            if let (Some(slopes), &[part]) = (&slopes, &parts[..]) {
                let changes = changed[0].iter().zip(&curves[part]).map(|(new, old)| new - old);
                let figure = nominal
                    + changes.zip(&slopes[part]).map(|(change, slope)| change * slope).sum::<f64>();
                if figure > CANCELLATION * nominal {
                    return Ok(figure);
                }
            }
            self.integral(
                &grid,
                &|part| parts.binary_search(&part).map_or(&curves[part], |it| &changed[it]),
                solving,
            )
        };
        variants.par_iter().map(figure).collect()
    }

    fn integral<'c>(
        &self,
        grid: &Grid,
        curve: &dyn Fn(usize) -> &'c Vec<f64>,
        solving: &Solving<'_>,
    ) -> Result<f64, Stop> {
        let mut sum = 0.0;
        for (point, weight) in grid.weights.iter().enumerate() {
            solving
                .budget
                .spend((self.structure.blocks.len() + self.parts.len()) as u64 * NODE_SUM_WORK)?;
            let shares =
                Vec::from_iter((0..self.parts.len()).map(|it| grid.at_point(curve(it), point)));
            let below = self.below(&shares);
            sum += weight
                * match solving.measure {
                    Measure::Frequency => self.frequency(&shares, &below),
                    _ => below[self.structure.roots[0] as usize].min(1.0),
                };
        }
        Ok(sum)
    }

    /// By node: the probability that it leads to true.
    fn below(&self, shares: &[&[f64]]) -> Vec<f64> {
        let mut below = vec![0.0, 1.0];
        for (_, part, children) in self.structure.inner() {
            below.push(
                children
                    .iter()
                    .zip(shares[part])
                    .map(|(&it, share)| share * below[it as usize])
                    .sum(),
            );
        }
        below
    }

    /// By node: the probability that the way from the root passes it.
    fn above(&self, shares: &[&[f64]]) -> Vec<f64> {
        let mut above = vec![0.0; self.structure.blocks.len()];
        above[self.structure.roots[0] as usize] = 1.0;
        for (node, part, children) in self.structure.inner().rev() {
            for (&child, share) in children.iter().zip(shares[part]) {
                above[child as usize] += share * above[node];
            }
        }
        above
    }

    /// By part and class: how the figure grows as probability moves there from the first class.
    fn slopes(&self, curves: &Curves) -> Curves {
        let shares = Vec::from_iter(curves.iter().map(Vec::as_slice));
        let (above, below) = (self.above(&shares), self.below(&shares));
        let mut slopes = Vec::from_iter(self.parts.iter().map(|part| vec![0.0; part.class_count]));
        for (node, part, children) in self.structure.inner() {
            for (slope, &child) in slopes[part].iter_mut().zip(children) {
                *slope += above[node] * (below[child as usize] - below[children[0] as usize]);
            }
        }
        slopes
    }

    /// The rate of each move, times the probability that the other parts make it critical.
    fn frequency(&self, shares: &[&[f64]], below: &[f64]) -> f64 {
        let (above, mut known, mut sum) = (self.above(shares), FxHashMap::default(), 0.0);
        for (node, index, children) in self.structure.inner() {
            let part = &self.parts[index];
            for (&(from, to, trend), rate) in
                part.moves.iter().zip(&shares[index][part.class_count..])
            {
                let (old, new) = (children[from as usize], children[to as usize]);
                sum += above[node]
                    * rate
                    * match trend {
                        Trend::Rising => below[new as usize] - below[old as usize],
                        Trend::Falling => 0.0,
                        Trend::Any => self.only_second([old, new], shares, &mut known),
                    };
            }
        }
        sum
    }

    /// The probability that the first node leads to false, and the second to true.
    fn only_second(
        &self,
        pair: [u32; 2],
        shares: &[&[f64]],
        known: &mut FxHashMap<[u32; 2], f64>,
    ) -> f64 {
        match pair {
            [0, 1] => return 1.0,
            [1, _] | [_, 0] => return 0.0,
            [first, second] if first == second => return 0.0,
            _ if let Some(&value) = known.get(&pair) => return value,
            _ => {}
        }
        let Structure { blocks, children, .. } = &self.structure;
        let part = blocks[pair[0] as usize].min(blocks[pair[1] as usize]);
        let of_class = |class: usize| {
            let child = |node: u32| {
                if blocks[node as usize] == part { children.row(node)[class] } else { node }
            };
            shares[part][class] * self.only_second(pair.map(child), shares, known)
        };
        let value = (0..self.parts[part].class_count).map(of_class).sum();
        known.insert(pair, value);
        value
    }
}
