//! Chooses what to tell apart, from the steps that boxes leave open.

use rustc_hash::FxHashSet;

use super::fixpoint::Fixpoint;
use super::precision::{Level, MAX_LEVEL, Precision};
use crate::RuleSystem;
use crate::graph::NOWHERE;
use crate::range::Range;
use crate::tuning::{DELAY_GROWTH, MAX_DELAY};

pub(super) struct Refiner<'a> {
    system: &'a RuleSystem,
    fixpoint: &'a Fixpoint,
    precision: &'a mut Precision,
    /// The edges into each node.
    entries: Vec<Vec<u32>>,
    visited: FxHashSet<(u32, u32, Level)>,
    pub(super) has_refined: bool,
}

impl<'a> Refiner<'a> {
    pub(super) fn new(
        system: &'a RuleSystem,
        fixpoint: &'a Fixpoint,
        precision: &'a mut Precision,
    ) -> Self {
        let mut entries = vec![Vec::new(); fixpoint.graph.node_count];
        for (id, edge) in (0..).zip(fixpoint.graph.edges()).filter(|(_, edge)| edge.to != NOWHERE) {
            entries[edge.to as usize].push(id);
        }
        Self {
            system,
            fixpoint,
            precision,
            entries,
            visited: FxHashSet::default(),
            has_refined: false,
        }
    }

    /// What is cheap and nearly always needed: cells for all that leaves a step open, and boxes
    /// for the counters that flow into other variables.
    pub(super) fn sharpen(&mut self) {
        for outcome in &self.fixpoint.outcomes {
            for &(position, value) in &outcome.changes {
                if let Some(source) = value.origin.position().filter(|&source| source != position) {
                    self.has_refined |= !value.range.is_single() && self.precision.promote(source);
                }
            }
        }
        if !self.has_refined {
            for (node, position) in self.blamed(&self.fixpoint.graph.uncertain_edges()) {
                self.track(node, position, 0);
            }
        }
    }

    /// Tries ever dearer ways to rule out a path over these edges.
    pub(super) fn rule_out(&mut self, edges: &[u32]) {
        let blamed = self.blamed(edges);
        blamed.iter().for_each(|&(node, position)| self.track(node, position, 0));
        if !self.has_refined && self.fixpoint.has_widened && self.precision.delay < MAX_DELAY {
            self.precision.delay *= DELAY_GROWTH;
            self.has_refined = true;
        }
        if !self.has_refined {
            let level_of = |&(node, at): &(u32, u32)| {
                let level = self.precision.level(self.fixpoint.behaviours[node as usize], at);
                (node, at, level.map_or(1, |level| MAX_LEVEL.min(level + 1)))
            };
            let raised: Vec<_> = blamed.iter().map(level_of).collect();
            raised
                .into_iter()
                .for_each(|(node, position, level)| self.track(node, position, level));
        }
        if !self.has_refined {
            self.refine_everything();
        }
    }

    fn refine_everything(&mut self) {
        let regions = &self.fixpoint.graph.regions;
        for position in 0..self.system.state.slots.len() as u32 {
            if regions.iter().any(|region| !region.shared[position as usize].is_single()) {
                self.has_refined |= self.precision.promote(position);
                self.has_refined |= self.precision.raise_everywhere(self.system, position);
            }
        }
    }

    fn blamed(&self, edges: &[u32]) -> Vec<(u32, u32)> {
        let pairs = edges.iter().flat_map(|&id| {
            let from = self.fixpoint.graph.edge(id).from;
            self.fixpoint.outcomes[id as usize].blamed.iter().map(move |&position| (from, position))
        });
        pairs.collect()
    }

    fn range(&self, node: u32, position: u32) -> Range {
        self.fixpoint.graph.regions[node as usize].shared[position as usize]
    }

    /// Cuts a position at a node, and before it wherever its value comes from.
    fn track(&mut self, node: u32, position: u32, level: Level) {
        let mut pending = vec![(node, position)];
        while let Some((node, position)) = pending.pop() {
            if self.precision.ignored.contains(&position)
                || !self.visited.insert((node, position, level))
            {
                continue;
            }
            let partition = self.precision.partition(self.system, position, level);
            let range = self.range(node, position);
            if range.is_single() {
                continue;
            }
            if range.crosses(&partition.cuts) && node != 0 {
                let behaviour = self.fixpoint.behaviours[node as usize];
                self.has_refined |= self.precision.raise(behaviour, position, &partition);
            } else if level == 0 {
                continue;
            }
            for &id in &self.entries[node as usize] {
                let (outcome, from) =
                    (&self.fixpoint.outcomes[id as usize], self.fixpoint.graph.edge(id).from);
                let arriving = outcome
                    .change(position)
                    .map_or(self.range(from, position), |value| value.range);
                if arriving.crosses(&partition.cuts) {
                    pending.extend(outcome.source_of(position).map(|source| (from, source)));
                }
            }
        }
    }
}
