//! Grows boxes until every step from each of them ends inside another.

use std::collections::VecDeque;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wherefore_system::Stop;

use super::expand::{Expander, Key, Routes, Way};
use super::precision::Precision;
use super::widen::widen;
use crate::graph::{Graph, NOWHERE, Region};
use crate::range::Range;
use crate::step::{Outcome, Steppers};
use crate::tuning::BATCH;

/// A closed graph, with what is needed to refine it.
pub(super) struct Fixpoint {
    pub(super) graph: Arc<Graph>,
    /// By edge.
    pub(super) outcomes: Vec<Arc<Outcome>>,
    /// By node.
    pub(super) behaviours: Vec<u64>,
    pub(super) has_widened: bool,
}

struct Node {
    behaviour: u64,
    ranges: Vec<Range>,
    growths: Vec<u8>,
    routes: Routes,
    ways: Vec<(Outcome, SmallVec<[u32; 1]>)>,
    is_queued: bool,
}

struct Growth<'a, 's> {
    steppers: &'a Steppers<'s>,
    precision: &'a Precision,
    nodes: Vec<Node>,
    numbers: FxHashMap<Key, u32>,
    queue: VecDeque<u32>,
    has_widened: bool,
}

impl Fixpoint {
    /// `None` if it needs more than `max_nodes`, or if `work`, which counts steps, passes `max_work`.
    pub(super) fn compute(
        steppers: &Steppers,
        precision: &Precision,
        (max_nodes, max_work): (usize, usize),
        work: &mut usize,
    ) -> Result<Option<Self>, Stop> {
        let (nodes, numbers, queue) = Default::default();
        let mut growth = Growth { steppers, precision, nodes, numbers, queue, has_widened: false };
        growth.add_node(0, steppers.system.initial_box());
        let expander = Expander { steppers, precision, initial: &steppers.system.initial_state() };
        while !growth.queue.is_empty() {
            if growth.nodes.len() > max_nodes || *work > max_work {
                return Ok(None);
            }
            let mut batch = growth.take_batch();
            let ways: Vec<(Vec<Way>, usize)> = (batch.par_iter_mut().with_min_len(2))
                .map(|(id, routes)| expander.ways(&growth.nodes[*id as usize].ranges, routes))
                .collect();
            steppers.budget.check()?;
            for ((id, routes), (ways, steps)) in batch.into_iter().zip(ways) {
                *work += steps;
                let ways = ways.into_iter().map(|way| growth.follow(way)).collect();
                let node = &mut growth.nodes[id as usize];
                (node.ways, node.routes) = (ways, routes);
            }
            steppers.budget.set_progress(format!("abstracting: {} boxes", growth.nodes.len()));
        }
        Ok(Some(growth.finish()))
    }
}

impl Growth<'_, '_> {
    fn take_batch(&mut self) -> Vec<(u32, Routes)> {
        let ids = self.queue.drain(..self.queue.len().min(BATCH));
        ids.map(|id| {
            let node = &mut self.nodes[id as usize];
            node.is_queued = false;
            (id, std::mem::take(&mut node.routes))
        })
        .collect()
    }

    fn add_node(&mut self, behaviour: u64, ranges: Vec<Range>) -> u32 {
        let (growths, routes, ways) = (vec![0; ranges.len()], Routes::default(), Vec::new());
        self.nodes.push(Node { behaviour, ranges, growths, routes, ways, is_queued: true });
        self.queue.push_back(self.nodes.len() as u32 - 1);
        self.nodes.len() as u32 - 1
    }

    fn follow(&mut self, way: Way) -> (Outcome, SmallVec<[u32; 1]>) {
        let targets = way.targets.into_iter().map(|(key, ranges)| match self.numbers.get(&key) {
            Some(&id) => {
                self.absorb(id, &ranges);
                id
            }
            None => {
                let id = self.add_node(key.behaviour, ranges);
                self.numbers.insert(key, id);
                id
            }
        });
        (way.outcome, targets.collect())
    }

    fn absorb(&mut self, id: u32, ranges: &[Range]) {
        let (system, node) = (self.steppers.system, &mut self.nodes[id as usize]);
        for (position, (old, &new)) in node.ranges.iter_mut().zip(ranges).enumerate() {
            if old.includes(new) {
                continue;
            }
            let mut grown = old.join(new);
            if let Some(overdue) = node.growths[position].checked_sub(self.precision.delay) {
                let tracked = self.precision.tracked(node.behaviour).get(&(position as u32));
                let cuts = tracked.map_or(system.cuts(position), |partition| &partition.cuts);
                grown = widen(*old, grown, overdue, system.whole_range(position), cuts);
                self.has_widened = true;
            }
            node.growths[position] = node.growths[position].saturating_add(1);
            *old = grown;
            if !std::mem::replace(&mut node.is_queued, true) {
                self.queue.push_back(id);
            }
        }
    }

    /// Keeps the nodes that the last steps still lead to.
    fn finish(mut self) -> Fixpoint {
        let mut graph = Graph::default();
        let (mut outcomes, mut behaviours) = (Vec::new(), Vec::new());
        let (mut order, mut numbers) = (vec![0], vec![NOWHERE; self.nodes.len()]);
        numbers[0] = 0;
        while let Some(&id) = order.get(graph.finished_nodes()) {
            let node = &mut self.nodes[id as usize];
            for (outcome, mut targets) in node.ways.drain(..) {
                targets.sort_unstable();
                targets.dedup();
                for &target in &targets {
                    if numbers[target as usize] == NOWHERE {
                        numbers[target as usize] = order.len() as u32;
                        order.push(target);
                    }
                }
                let is_certain = outcome.is_certain && targets.len() <= 1;
                let (outcome, end) = (Arc::new(outcome), targets.is_empty().then_some(NOWHERE));
                for to in targets.iter().map(|&target| numbers[target as usize]).chain(end) {
                    graph.origins.push(graph.edges().len() as u32);
                    graph.add_edge(&outcome.label, to, is_certain);
                    outcomes.push(outcome.clone());
                }
            }
            graph.regions.push(Region::new(std::mem::take(&mut node.ranges).into()));
            behaviours.push(node.behaviour);
            graph.finish_node();
        }
        (graph.node_count, graph.is_closed) = (order.len(), true);
        Fixpoint { graph: Arc::new(graph), outcomes, behaviours, has_widened: self.has_widened }
    }
}
