//! Breadth-first search of concrete states, which can be paused and resumed.

mod novelty;
mod store;
mod successors;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wherefore_system::Stop;

use crate::code::Op;
use crate::graph::{Graph, NOWHERE, Region};
use crate::range::Range;
use crate::step::Steppers;
use novelty::Novelty;
use store::{Store, pack, unpack};
use successors::Successors;

/// Fixed, so that the graph does not depend on the number of threads.
const BATCH: usize = 128;
/// A search goes on unasked while it has at most this many states for each behaviour, and a few.
const STATES_PER_BEHAVIOUR: usize = 8;
const FREE_STATES: usize = 256;
/// Boxes follow a loop inside a step badly, so with one the search goes much further.
const FREE_STATES_WITH_LOOPS: usize = 1 << 15;

pub(crate) struct Search<'a> {
    steppers: &'a Steppers<'a>,
    store: Store,
    pub(crate) graph: Graph,
    behaviours: FxHashSet<u64>,
    novelty: Option<Novelty>,
    /// Whether no step has been left out so far.
    is_complete: bool,
}

impl<'a> Search<'a> {
    pub(crate) fn exhaustive(steppers: &'a Steppers<'a>) -> Self {
        let mut store = Store::default();
        store.add(&pack(steppers.system.initial_state().into_iter()));
        let is_complete = !steppers.system.state.may_read_undefined;
        let (graph, behaviours) = Default::default();
        Self { steppers, store, graph, behaviours, novelty: None, is_complete }
    }

    pub(crate) fn directed(steppers: &'a Steppers<'a>) -> Self {
        Self { novelty: Some(Novelty::new(steppers.system)), ..Self::exhaustive(steppers) }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.graph.finished_nodes() == self.store.len()
    }

    /// Goes on while states keep behaving in new ways, which is when no abstraction does better.
    pub(crate) fn run_while_varied(&mut self) -> Result<(), Stop> {
        let loops =
            self.steppers.system.code.ops.iter().filter(|op| matches!(op, Op::Loop)).count();
        let free = if loops > 1 { FREE_STATES_WITH_LOOPS } else { FREE_STATES };
        self.run(|search| {
            let allowed = free + STATES_PER_BEHAVIOUR * search.behaviours.len();
            search.is_complete && search.graph.finished_nodes() < allowed
        })
    }

    pub(crate) fn run_up_to(&mut self, edges: usize) -> Result<(), Stop> {
        self.run(|search| search.graph.edges.len() < edges)
    }

    fn run(&mut self, goes_on: impl Fn(&Self) -> bool) -> Result<(), Stop> {
        while !self.is_finished() && goes_on(self) {
            let first = self.graph.finished_nodes();
            let batch =
                (first..self.store.len().min(first + BATCH)).into_par_iter().with_min_len(8);
            let found: Vec<_> =
                batch.map(|id| Successors::of(self.steppers, self.store.get(id as u32))).collect();
            // A step that the budget has cut short must not enter the graph.
            self.steppers.budget.check()?;
            found.into_iter().for_each(|successors| self.add(successors));
            self.steppers.budget.set_progress(format!("searching: {} states", self.store.len()));
        }
        self.graph.node_count = self.store.len();
        self.graph.is_closed = self.is_finished() && self.is_complete;
        if self.graph.is_closed && self.steppers.recording.regions {
            self.graph.regions = (0..self.store.len() as u32).map(|id| self.region(id)).collect();
        }
        Ok(())
    }

    fn add(&mut self, successors: Successors) {
        self.is_complete &= successors.is_complete;
        self.behaviours.insert(successors.behaviour);
        for step in successors.steps {
            let to = step.state.map_or(NOWHERE, |state| self.node(step.path, &state));
            self.graph.add_edge(&step.label, to, true);
        }
        self.graph.finish_node();
    }

    fn node(&mut self, path: u64, state: &[u8]) -> u32 {
        if let Some(known) = self.store.find(state) {
            return known;
        }
        if self
            .novelty
            .as_mut()
            .is_some_and(|novelty| !novelty.admits(self.graph.finished_nodes(), path, state))
        {
            self.is_complete = false;
            return NOWHERE;
        }
        self.store.add(state)
    }

    /// A stored input stands for all values that no comparison tells from it.
    fn region(&self, id: u32) -> Region {
        let system = self.steppers.system;
        let ranges = unpack(self.store.get(id)).enumerate().map(|(position, value)| {
            let slot = system.state.slots[position];
            match system.holds_input(slot) && !system.usage.role(slot).is_computed_with {
                true => system.whole_range(position).piece_at(system.cuts(position), value),
                false => Range::single(value),
            }
        });
        Region::new(ranges.collect())
    }
}
