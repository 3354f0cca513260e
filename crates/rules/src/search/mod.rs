//! Breadth-first search of concrete states, which can be paused and resumed.

mod novelty;
mod packing;
mod successors;

use rustc_hash::FxHashSet;
use wherefore_explore::{Recorder, Store, breadth_first};
use wherefore_system::Stop;

use crate::code::Op;
use crate::graph::{Graph, NOWHERE, Region};
use crate::range::Range;
use crate::step::Steppers;
use novelty::Novelty;
use packing::{pack, unpack};
use successors::{Rows, Successors};

use crate::tuning::{
    FIRST_TURN, FREE_STATES, FREE_STATES_WITH_LOOPS, MAX_UNSHARED_EDGES, PIECE_SIZE,
    STATES_PER_BEHAVIOUR,
};

const PROGRESS_INTERVAL: usize = 128;

pub(crate) struct Search<'a> {
    steppers: &'a Steppers<'a>,
    store: Store,
    pub(crate) graph: Graph,
    behaviours: FxHashSet<u64>,
    novelty: Option<Novelty>,
    /// Whether no step has been left out so far.
    is_complete: bool,
    /// Of the inputs of a step.
    combinations: usize,
}

impl<'a> Search<'a> {
    pub(crate) fn exhaustive(steppers: &'a Steppers<'a>) -> Self {
        let is_complete = !steppers.system.state.may_read_undefined;
        let (store, graph, behaviours) = Default::default();
        let combinations = steppers.system.input_combinations().min(MAX_UNSHARED_EDGES);
        Self { steppers, combinations, store, graph, behaviours, novelty: None, is_complete }
    }

    pub(crate) fn directed(steppers: &'a Steppers<'a>) -> Self {
        Self { novelty: Some(Novelty::new(steppers.system)), ..Self::exhaustive(steppers) }
    }

    pub(crate) fn is_finished(&self) -> bool {
        !self.store.is_empty() && self.graph.finished_nodes() == self.store.len()
    }

    /// Goes on while states keep behaving in new ways, which is when no abstraction does better.
    pub(crate) fn run_while_varied(&mut self) -> Result<(), Stop> {
        let loops =
            self.steppers.system.code.ops.iter().filter(|op| matches!(op, Op::Loop)).count();
        let free = if loops > 1 { FREE_STATES_WITH_LOOPS } else { FREE_STATES };
        self.run(|search| {
            let allowed = free + STATES_PER_BEHAVIOUR * search.behaviours.len();
            let is_small = search.effort() < MAX_UNSHARED_EDGES;
            search.is_complete && is_small && search.graph.finished_nodes() < allowed
        })
    }

    /// In edges. Combinations of inputs count even where they are too many to become edges.
    fn effort(&self) -> usize {
        self.graph.edges().len().max(self.graph.finished_nodes() * (self.combinations - 1))
    }

    pub(crate) fn progress(&self) -> String {
        let count = self.store.len();
        format!("{count} state{}", if count == 1 { "" } else { "s" })
    }

    pub(crate) fn run_up_to(&mut self, edges: usize) -> Result<(), Stop> {
        self.run(|search| search.effort() < edges)
    }

    fn run(&mut self, goes_on: impl Fn(&Self) -> bool + Send) -> Result<(), Stop> {
        let Steppers { system, budget, .. } = *self.steppers;
        self.store.insert(&pack(system.initial_state().into_iter()), budget)?;
        breadth_first(&mut Turn { search: self, goes_on }, budget)?;
        self.graph.node_count = self.store.len();
        self.graph.is_closed = self.is_finished() && self.is_complete;
        if self.graph.is_closed && self.steppers.recording.regions {
            self.graph.regions = (0..self.store.len() as u32).map(|id| self.region(id)).collect();
        }
        Ok(())
    }

    fn add(&mut self, successors: Successors) -> Result<(), Stop> {
        self.is_complete &= successors.is_complete;
        self.behaviours.insert(successors.behaviour);
        for step in successors.steps {
            let to = step.state.map_or(Ok(NOWHERE), |state| self.node(step.path, &state))?;
            self.graph.add_edge(&step.label, to, true);
        }
        self.graph.finish_node();
        if self.graph.finished_nodes().is_multiple_of(PROGRESS_INTERVAL) {
            self.steppers.budget.set_progress(format!("searching: {} states", self.store.len()));
        }
        Ok(())
    }

    fn node(&mut self, path: u64, state: &[u64]) -> Result<u32, Stop> {
        if let Some(known) = self.store.find(state) {
            return Ok(known);
        }
        if self
            .novelty
            .as_mut()
            .is_some_and(|novelty| !novelty.admits(self.graph.finished_nodes(), path, state))
        {
            self.is_complete = false;
            return Ok(NOWHERE);
        }
        Ok(self.store.insert(state, self.steppers.budget)?.0)
    }

    /// A stored input stands for all values that no comparison tells from it.
    fn region(&self, id: u32) -> Region {
        let system = self.steppers.system;
        let values = unpack(self.store.get(id), system.state.slots.len());
        let ranges = values.enumerate().map(|(position, value)| {
            let slot = system.state.slots[position];
            match system.holds_input(slot) && !system.usage.role(slot).is_computed_with {
                true => system.whole_range(position).piece_at(system.cuts(position), value),
                false => Range::single(value),
            }
        });
        Region::new(ranges.collect())
    }
}

/// A search, for as long as it `goes_on`.
struct Turn<'s, 'a, F> {
    search: &'s mut Search<'a>,
    goes_on: F,
}

impl<'a, F: Fn(&Search<'a>) -> bool + Send> Recorder for Turn<'_, 'a, F> {
    type Piece = Rows<'a>;
    type Error = Stop;

    fn states(&self) -> &Store {
        &self.search.store
    }

    fn expanded(&self) -> usize {
        self.search.graph.finished_nodes()
    }

    fn is_done(&self) -> bool {
        !(self.goes_on)(self.search)
    }

    fn piece_size(&self) -> usize {
        if self.search.combinations > FIRST_TURN { 1 } else { PIECE_SIZE }
    }

    fn new_piece(&self) -> Rows<'a> {
        Rows { steppers: self.search.steppers, found: Vec::new() }
    }

    fn record(&mut self, piece: &mut Rows<'a>) -> Result<(), Stop> {
        // A step that the budget has cut short must not enter the graph.
        self.search.steppers.budget.check()?;
        for successors in piece.found.drain(..) {
            if self.is_done() {
                break;
            }
            self.search.add(successors)?;
        }
        Ok(())
    }
}
