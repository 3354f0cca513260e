//! One search of a system for violations, which can pause anywhere.
//!
//! A breadth-first search is slow to reach deep violations. So at fixed sizes it stops for a
//! depth-first probe, which has a graph of its own and a small part of the states. The sizes are
//! fixed so that the run that is found does not depend on turns or threads.

use wherefore_explore::{CycleSearch, Exhausted, Graph, Order, Plan};
use wherefore_system::{Budget, Flags, Halt, Observable, Witness};

use super::Strategy;
use super::ledger::Size;
use crate::tuning::{
    CYCLE_PROBE_DIVISOR, CYCLE_PROBE_STATES, FIRST_PROBE, FLAG_PROBE_AT, FLAG_PROBE_STATES,
    PROBE_GROWTH,
};

/// A run, and the flag of the goal that it violates.
pub(super) type Found = (Flags, Witness);

enum Sweep {
    Flags(Graph, Order),
    Cycles(CycleSearch),
}

impl Sweep {
    fn new(system: &dyn Observable, order: Order) -> Self {
        match system.acceptance() {
            Some(_) => Self::Cycles(CycleSearch::new(order)),
            None => Self::Flags(Graph::default(), order),
        }
    }

    fn graph(&self) -> &Graph {
        match self {
            Self::Flags(graph, _) => graph,
            Self::Cycles(search) => search.graph(),
        }
    }

    fn advance(
        &mut self,
        system: &dyn Observable,
        goals: &[Flags],
        limit: usize,
        budget: &Budget,
    ) -> Result<Option<Found>, Halt> {
        match self {
            Self::Cycles(search) => Ok(search.advance(system, limit, budget)?.map(refuting)),
            Self::Flags(graph, order) => {
                let goal = goals.iter().copied().reduce(|all, goal| all | goal);
                let plan = Plan { order: *order, goal, limit: Some(limit), ..Plan::default() };
                graph.explore(system, &plan, budget)?;
                Ok(flagged(graph, goals))
            }
        }
    }

    /// Looks through all that has been expanded.
    fn check(
        &mut self,
        system: &dyn Observable,
        goals: &[Flags],
        budget: &Budget,
    ) -> Result<Option<Found>, Halt> {
        match self {
            Self::Cycles(search) => Ok(search.check(system, budget)?.map(refuting)),
            Self::Flags(graph, _) => Ok(flagged(graph, goals)),
        }
    }
}

fn refuting(witness: Witness) -> Found {
    (Flags::REFUTED, witness)
}

fn flagged(graph: &Graph, goals: &[Flags]) -> Option<Found> {
    let (flag, last) = goals.iter().find_map(|&flag| Some((flag, graph.first_with(flag)?)))?;
    Some((flag, Witness::finite(graph.path_to(last))))
}

pub(super) struct Search {
    main: Sweep,
    probe: Option<Sweep>,
    /// The size of the main search at which the probe goes on next.
    next_probe: usize,
    /// The work is counted from the states and transitions of both, also after the probe is gone.
    pub expanded: u64,
    pub transitions: u64,
}

impl Search {
    pub(super) fn new(system: &dyn Observable, strategy: Strategy) -> Self {
        let probes = strategy.probes && strategy.order == Order::Breadth;
        Self {
            main: Sweep::new(system, strategy.order),
            probe: probes.then(|| Sweep::new(system, Order::Depth)),
            next_probe: if system.acceptance().is_some() { FIRST_PROBE } else { FLAG_PROBE_AT },
            expanded: 0,
            transitions: 0,
        }
    }

    pub(super) fn graph(&self) -> &Graph {
        self.main.graph()
    }

    pub(super) fn size(&self) -> Size {
        let (graph, probe) = (self.graph(), self.probe.as_ref());
        let bytes = graph.bytes() + probe.map_or(0, |probe| probe.graph().bytes());
        Size {
            states: graph.states.len() as u64,
            transitions: graph.transitions,
            bytes: bytes as u64,
        }
    }

    /// The proof that the goals for which nothing was found hold.
    pub(super) fn exhausted(&self, goals: &[Flags]) -> Option<Exhausted> {
        match &self.main {
            Sweep::Cycles(search) => search.exhausted(),
            Sweep::Flags(graph, _) => {
                graph.exhausted().filter(|_| goals.iter().all(|&it| graph.first_with(it).is_none()))
            }
        }
    }

    /// Expands at most `batch` more states.
    pub(super) fn advance(
        &mut self,
        system: &dyn Observable,
        goals: &[Flags],
        batch: usize,
        budget: &Budget,
    ) -> Result<Option<Found>, Halt> {
        let is_due = self.main.graph().expanded == self.next_probe;
        let allowed = match self.main {
            Sweep::Flags(..) => FLAG_PROBE_STATES,
            Sweep::Cycles(_) => {
                CYCLE_PROBE_STATES.min(self.next_probe / 2) + self.next_probe / CYCLE_PROBE_DIVISOR
            }
        };
        let (sweep, end) = match &mut self.probe {
            Some(probe) if is_due => (probe, allowed),
            Some(_) => (&mut self.main, self.next_probe),
            None => (&mut self.main, usize::MAX),
        };
        let (expanded, transitions) = (sweep.graph().expanded, sweep.graph().transitions);
        let outcome = sweep.advance(system, goals, end.min(expanded + batch), budget);
        self.expanded += (sweep.graph().expanded - expanded) as u64;
        self.transitions += sweep.graph().transitions - transitions;
        let is_over = sweep.graph().expanded == end || sweep.graph().is_complete();
        match outcome? {
            None if is_due && is_over => self.pause_probe(system, goals, budget),
            found => Ok(found),
        }
    }

    fn pause_probe(
        &mut self,
        system: &dyn Observable,
        goals: &[Flags],
        budget: &Budget,
    ) -> Result<Option<Found>, Halt> {
        let Some(probe) = &mut self.probe else { return Ok(None) };
        let found = probe.check(system, goals, budget)?;
        tracing::debug!(states = probe.graph().expanded, found = found.is_some(), "a probe");
        self.next_probe *= PROBE_GROWTH;
        if matches!(probe, Sweep::Flags(..)) {
            self.probe = None;
        }
        Ok(found)
    }

    /// After an error: a violation among the states that were expanded before it.
    pub(super) fn salvage(
        &mut self,
        system: &dyn Observable,
        goals: &[Flags],
        budget: &Budget,
    ) -> Option<Found> {
        let check = |sweep: &mut Sweep| sweep.check(system, goals, budget).ok().flatten();
        let deep = self.probe.take().and_then(|mut probe| check(&mut probe));
        check(&mut self.main).or(deep)
    }
}
