//! The states of a scene as a Markov chain, the likeliest first.

use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;
use wherefore_commands::Term;
use wherefore_explore::Store;
use wherefore_graph::Rows;
use wherefore_system::{Budget, Expander, Halt, Successors, Weights};

use crate::catalogue::Fault;
use crate::cuts::spend;
use crate::diagram::Atoms;
use crate::scene::{Scene, Walker};
use crate::tuning::{EDGE_BYTES, STATE_WORK, STATES_PER_RESERVATION, STEP_WORK};

/// The classes of states where the hazard decides.
pub(crate) const CLEAR: u32 = 0;
pub(crate) const HAZARD: u32 = 1;
/// The hazard holds, but some of the faults that are asked for have not happened.
const SHORT: u32 = 2;
/// It stands for all states that were not explored.
pub(crate) const UNKNOWN: u32 = 3;

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub target: u32,
    pub event: u32,
    pub choice: u32,
    pub weight: f64,
}

pub(crate) struct Chain {
    pub weights: Weights,
    pub start: u32,
    pub edges: Rows<Edge>,
    /// By state.
    pub classes: Vec<u32>,
    pub is_whole: bool,
}

pub(crate) enum Classes<'a> {
    /// With `halts`, a run ends in the hazard. It counts only once these faults have happened.
    Hazard { halts: bool, least: &'a [Fault] },
    /// By the values of these terms.
    Atoms(&'a [Term], &'a mut Atoms),
}

pub(crate) struct Explorer<'a> {
    walker: Walker<'a>,
    budget: &'a Budget,
    classes: Classes<'a>,
    weights: Weights,
    /// The rate at which a mission ends, for the ranking of states.
    ending: f64,
    store: Store,
    /// By state: its class, how often it is visited along its likeliest path, and its row.
    found: Vec<(u32, f64, Option<u32>)>,
    pending: BinaryHeap<(OrderedFloat<f64>, u32)>,
    /// By row, with the states' numbers as targets.
    edges: Rows<Edge>,
    expanded: Vec<u32>,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(
        scene: Scene<'a>,
        classes: Classes<'a>,
        horizon: Option<f64>,
        budget: &'a Budget,
    ) -> Result<Self, Halt> {
        let (store, found, pending, edges, expanded) = Default::default();
        let (walker, weights, ending) =
            (scene.walker(budget), scene.weights(), horizon.map_or(0.0, f64::recip));
        let mut explorer = Self {
            walker,
            budget,
            classes,
            weights,
            ending,
            store,
            found,
            pending,
            edges,
            expanded,
        };
        let head = vec![0; explorer.least().len().div_ceil(64)];
        explorer.arrive(&[&head, scene.initial()?.state(0)].concat(), 1.0)?;
        Ok(explorer)
    }

    fn least(&self) -> &'a [Fault] {
        if let Classes::Hazard { least, .. } = self.classes { least } else { &[] }
    }

    /// Goes on until it has this many edges. True if it has all.
    pub(crate) fn advance(&mut self, edges: usize) -> Result<bool, Halt> {
        let (least, mut steps, mut key) = (self.least(), Successors::default(), Vec::new());
        let head = least.len().div_ceil(64);
        while let Some(&(visits, id)) = self.pending.peek() {
            let is_done = self.found[id as usize].2.is_some();
            if !is_done && self.edges.items.len() >= edges.min(u32::MAX as usize / 2) {
                return Ok(false);
            }
            self.pending.pop();
            if is_done {
                continue;
            }
            let mut source = self.store.get(id).to_vec();
            source.resize(source.len().max(head + 1), 0);
            steps.truncate(0);
            self.walker.expand(&source[head..], &mut steps)?;
            self.found[id as usize].2 = Some(self.expanded.len() as u32);
            self.expanded.push(id);
            let leaving =
                self.ending + steps.labels().iter().map(|label| label.weight).sum::<f64>();
            for (target, label) in steps.iter() {
                key.clear();
                key.extend_from_slice(&source[..head]);
                for &fault in self.walker.roles.of(label.event).faults.iter().filter(|_| head > 0) {
                    spend(&mut key, least, fault);
                }
                key.extend_from_slice(target);
                let target = self.arrive(&key, visits.0 * label.weight / leaving)?;
                self.edges.items.push(Edge {
                    target,
                    event: label.event,
                    choice: label.choice,
                    weight: label.weight,
                });
                if self.edges.items.len().is_multiple_of(STATES_PER_RESERVATION) {
                    self.budget.reserve(self.edges.items.len() * EDGE_BYTES)?;
                }
            }
            self.edges.finish_row();
            self.budget.spend(STATE_WORK + steps.len() as u64 * STEP_WORK)?;
        }
        Ok(true)
    }

    fn arrive(&mut self, key: &[u64], visits: f64) -> Result<u32, Halt> {
        let (id, is_new) = self.store.insert(key, self.budget)?;
        if is_new {
            let class = self.class_of(key)?;
            self.found.push((class, -1.0, None));
        }
        let (class, known, row) = &mut self.found[id as usize];
        let halts = matches!(self.classes, Classes::Hazard { halts: true, .. }) && *class != CLEAR;
        if !halts && row.is_none() && visits > 2.0 * *known {
            *known = visits;
            self.pending.push((OrderedFloat(visits), id));
        }
        Ok(id)
    }

    fn class_of(&mut self, key: &[u64]) -> Result<u32, Halt> {
        match &mut self.classes {
            Classes::Hazard { least, .. } => {
                let (spent, state) = key.split_at(least.len().div_ceil(64));
                let count: u32 = spent.iter().map(|word| word.count_ones()).sum();
                let class = if count as usize == least.len() { HAZARD } else { SHORT };
                Ok(if self.walker.is_hazard(state)? { class } else { CLEAR })
            }
            Classes::Atoms(terms, atoms) => {
                Ok(atoms.class(terms.iter().map(|term| term.value(key).unwrap_or(f64::NAN))))
            }
        }
    }

    /// States that were not expanded are one state for each class.
    pub(crate) fn chain(&self) -> Chain {
        let halts = matches!(self.classes, Classes::Hazard { halts: true, .. });
        let mut classes = Vec::from_iter(self.expanded.iter().map(|&id| self.found[id as usize].0));
        let mut sinks = [None; 4];
        let mut row_of = |id: u32| match self.found[id as usize] {
            (_, _, Some(row)) => row,
            (class, ..) => {
                let class = if halts && class != CLEAR { class } else { UNKNOWN };
                *sinks[class as usize].get_or_insert_with(|| {
                    classes.push(class);
                    classes.len() as u32 - 1
                })
            }
        };
        let (start, mut edges) = (row_of(0), self.edges.clone());
        edges.items.iter_mut().for_each(|edge| edge.target = row_of(edge.target));
        (edges.row_count()..classes.len()).for_each(|_| edges.finish_row());
        Chain {
            weights: self.weights,
            start,
            edges,
            classes,
            is_whole: sinks[UNKNOWN as usize].is_none(),
        }
    }

    /// None if it has more edges.
    pub(crate) fn whole(mut self, edges: usize) -> Result<Option<Chain>, Halt> {
        Ok(self.advance(edges)?.then(|| self.chain()))
    }
}

impl Chain {
    pub(crate) fn members(&self, class: u32) -> Vec<bool> {
        self.classes.iter().map(|&own| own == class).collect()
    }
}
