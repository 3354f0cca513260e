//! Explores a model up to its hazard states, without any reduction, and pauses on request.

use std::cell::Cell;

use wherefore_explore::{Graph, Order, Plan, Store};
use wherefore_system::{Budget, Flags, Halt, Model, Predicate, Stop, Weights};

use crate::graph::{EventGraph, Kind};

/// The memory is looked at once for this many polls, and for this many states.
const POLL_INTERVAL: usize = 1 << 12;
const STATE_INTERVAL: usize = 1 << 15;

pub enum Hazard<'a> {
    Condition(Predicate<'a>),
    /// The states whose expansion gives these flags.
    Flagged(Flags),
}

/// Why some states were left unexpanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// The exploration will go on.
    Pause,
    /// The smallest causes are known, as many as were asked for.
    Causes,
    Budget(Stop),
    /// The model itself has given up on them.
    Model,
}

/// A part of a budget's time and memory, whose end leaves the rest running.
pub(crate) struct Share {
    time: Budget,
    memory_to_leave: u64,
    polls: Cell<usize>,
}

impl Share {
    pub(crate) fn of(budget: &Budget, time: f64, memory: f64) -> Self {
        let memory_to_leave = (budget.memory_left().unwrap_or(0) as f64 * (1.0 - memory)) as u64;
        let time = budget.part(budget.time_left().map(|left| left.mul_f64(time)));
        Self { time, memory_to_leave, polls: Cell::new(0) }
    }

    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.polls.replace(self.polls.get() + 1).is_multiple_of(POLL_INTERVAL) {
            self.check_memory()?;
        }
        self.time.check()
    }

    fn check_memory(&self) -> Result<(), Stop> {
        let is_full = self.time.memory_left().is_some_and(|left| left < self.memory_to_leave);
        if is_full { Err(Stop::Memory) } else { Ok(()) }
    }
}

pub(crate) struct Explorer<'a> {
    model: &'a dyn Model,
    hazard: &'a Hazard<'a>,
    order: Order,
    found: Graph,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(model: &'a dyn Model, hazard: &'a Hazard<'a>, order: Order) -> Self {
        Self { model, hazard, order, found: Graph::default() }
    }

    /// Goes on until `limit` states are expanded, or all. True if it is all.
    pub(crate) fn advance(&mut self, limit: usize, share: &Share) -> Result<bool, Halt> {
        let weights = self.model.weights();
        let plan = Plan {
            order: self.order,
            weights: weights != Weights::None,
            choices: weights == Weights::Choices,
            stop_at: if let Hazard::Condition(holds) = self.hazard { Some(holds) } else { None },
            ..Plan::everything()
        };
        while !self.found.is_complete() && self.found.expanded < limit {
            let limit = Some(limit.min(self.found.expanded + STATE_INTERVAL));
            self.found.explore(self.model, &Plan { limit, ..plan }, &share.time)?;
            if !self.found.is_complete() {
                share.check_memory()?;
            }
        }
        Ok(self.found.is_complete())
    }

    pub(crate) fn states(&self) -> &Store {
        &self.found.states
    }

    pub(crate) fn into_states(mut self) -> Store {
        self.found.states.close();
        self.found.states
    }

    /// The number of states and of transitions so far.
    pub(crate) fn size(&self) -> (u64, u64) {
        (self.found.states.len() as u64, self.found.transitions)
    }

    /// What each state found so far is.
    pub(crate) fn kinds(&self) -> Result<Vec<Kind>, Halt> {
        let found = &self.found;
        let kind = |state: u32| {
            let flags = found.edges(state).map_or(Flags::STOPPED, |_| found.flags[state as usize]);
            Ok(match self.hazard {
                Hazard::Flagged(wanted) if flags.contains(*wanted) => Kind::Hazard,
                _ if !flags.contains(Flags::STOPPED) => Kind::Plain,
                Hazard::Condition(holds) if holds(found.states.get(state))? => Kind::Hazard,
                _ => Kind::Frontier,
            })
        };
        (0..found.states.len() as u32).map(kind).collect()
    }

    /// The graph so far, still with the model's own numbers for events.
    pub(crate) fn graph(&self, kinds: Vec<Kind>, has_weights: bool) -> EventGraph {
        let (found, mut graph) = (&self.found, EventGraph::empty(self.found.initial));
        graph.targets.reserve_exact(found.targets.len());
        graph.events.reserve_exact(found.events.len());
        for (state, kind) in (0..).zip(kinds) {
            let edges = found.edges(state).unwrap_or_default();
            graph.targets.extend_from_slice(&found.targets[edges.clone()]);
            graph.events.extend_from_slice(&found.events[edges.clone()]);
            if has_weights {
                graph.weights.extend(found.weights.get(edges.clone()).unwrap_or_default());
                graph.choices.extend(found.choices.get(edges).unwrap_or_default());
            }
            graph.finish_state(kind);
        }
        graph
    }
}
