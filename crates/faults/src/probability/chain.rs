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
    found: Vec<Found>,
    pending: BinaryHeap<(OrderedFloat<f64>, u32)>,
    /// By row, with the states' numbers as targets.
    edges: Rows<Edge>,
    classes_of_rows: Vec<u32>,
}

/// A state gets its class only in its turn, since most of a large model's never have one.
#[derive(Clone, Copy)]
enum Found {
    /// With how often it is visited along its likeliest path.
    Pending(f64),
    Halted(u32),
    Row(u32),
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(
        scene: Scene<'a>,
        classes: Classes<'a>,
        horizon: Option<f64>,
        budget: &'a Budget,
    ) -> Result<Self, Halt> {
        let (store, found, pending, edges, classes_of_rows) = Default::default();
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
            classes_of_rows,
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
            let is_done = !matches!(self.found[id as usize], Found::Pending(_));
            if !is_done && self.edges.items.len() >= edges.min(u32::MAX as usize / 2) {
                return Ok(false);
            }
            self.pending.pop();
            if is_done {
                continue;
            }
            let mut source = self.store.get(id).to_vec();
            source.resize(source.len().max(head + 1), 0);
            let class = self.class_of(&source)?;
            self.budget.spend(STATE_WORK + self.walker.class_work())?;
            if class != CLEAR && matches!(self.classes, Classes::Hazard { halts: true, .. }) {
                self.found[id as usize] = Found::Halted(class);
                continue;
            }
            steps.truncate(0);
            self.walker.expand(&source[head..], &mut steps)?;
            self.found[id as usize] = Found::Row(self.classes_of_rows.len() as u32);
            self.classes_of_rows.push(class);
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
            self.budget.spend(steps.len() as u64 * STEP_WORK)?;
        }
        Ok(true)
    }

    fn arrive(&mut self, key: &[u64], visits: f64) -> Result<u32, Halt> {
        let id = self.store.insert(key, self.budget)?.0;
        self.found.resize(self.store.len(), Found::Pending(-1.0));
        if let Found::Pending(known) = &mut self.found[id as usize]
            && visits > 2.0 * *known
        {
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
        let (mut classes, mut sinks) = (self.classes_of_rows.clone(), [None; 4]);
        let mut row_of = |id: u32| {
            let class = match self.found[id as usize] {
                Found::Row(row) => return row,
                Found::Halted(class) => class,
                Found::Pending(_) => UNKNOWN,
            };
            *sinks[class as usize].get_or_insert_with(|| {
                classes.push(class);
                classes.len() as u32 - 1
            })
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
