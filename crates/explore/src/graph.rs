//! What a search leaves behind: the states, a tree of paths to them, and the edges if asked for.

use std::ops::{Deref, Range};

use wherefore_graph::Edges;
use wherefore_system::{Budget, Expander, Flags, Halt, Label, Predicate, Stop, Successors, System};

use crate::cycles::{Acceptance, Recurrent};
use crate::tuning::PROGRESS_INTERVAL;
use crate::{Store, breadth, depth};

const NO_PARENT: u32 = u32::MAX;
pub(crate) const NOT_EXPANDED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Shortest paths, on all threads. The numbering does not depend on how many there are.
    #[default]
    Breadth,
    /// Reaches deep states early, on one thread.
    Depth,
}

/// What to search, and what to keep.
#[derive(Clone, Copy, Default)]
pub struct Plan<'a> {
    pub order: Order,
    /// Keep the edges' targets; the next three add to that.
    pub edges: bool,
    pub events: bool,
    pub weights: bool,
    pub choices: bool,
    /// States where this is true are stored and flagged `STOPPED`, but not expanded.
    pub stop_at: Option<&'a Predicate<'a>>,
    /// Pause once one of these flags has been seen.
    pub goal: Option<Flags>,
    /// Pause once this many states are expanded. A search in the same order can go on from there.
    pub limit: Option<usize>,
    /// Keep the edges that may lie on an accepting cycle. Only a [`crate::CycleSearch`] sets it.
    pub cycles: Option<Acceptance<'a>>,
}

impl Plan<'_> {
    /// The whole graph with all that its edges carry.
    pub fn everything() -> Self {
        Self { edges: true, events: true, weights: true, choices: true, ..Self::default() }
    }

    #[inline]
    pub(crate) fn expand(
        &self,
        expander: &mut dyn Expander,
        state: &[u64],
        out: &mut Successors,
    ) -> Result<Flags, Halt> {
        match self.stop_at {
            Some(stop_at) if stop_at(state)? => Ok(Flags::STOPPED),
            _ => expander.expand(state, out),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub states: Store,
    /// The initial states have the numbers below this.
    pub initial: u32,
    /// By state. After a breadth-first search that ended early, only the first `expanded` have any.
    pub flags: Vec<Flags>,
    pub expanded: usize,
    pub transitions: u64,
    /// A row for each expansion. A breadth-first search expands states in the order of their numbers.
    edges: Edges,
    pub(crate) recurrent: Recurrent,
    pub(crate) parents: Vec<u32>,
    /// Of a depth-first search: its stack, and by state the number of its expansion.
    pub(crate) waiting: Vec<u32>,
    pub(crate) rows: Vec<u32>,
    seen: Flags,
}

/// A search that has expanded every reachable state.
#[derive(Clone, Copy, Debug)]
pub struct Exhausted {
    pub(crate) states: usize,
}

impl wherefore_system::Evidence for Exhausted {
    fn method(&self) -> String {
        format!("a search of all {} states", self.states)
    }
}

impl Deref for Graph {
    type Target = Edges;

    fn deref(&self) -> &Edges {
        &self.edges
    }
}

impl Graph {
    /// Fills an empty graph, or goes on with one that has paused. After an error it holds what was
    /// found until then.
    pub fn explore(
        &mut self,
        system: &dyn System,
        plan: &Plan<'_>,
        budget: &Budget,
    ) -> Result<(), Halt> {
        if self.initial == 0 {
            let mut initial = Successors::default();
            system.initial(&mut initial)?;
            for (state, _) in initial.iter() {
                self.states.insert(state, budget)?;
            }
            self.initial = self.states.len() as u32;
            self.parents = vec![NO_PARENT; self.states.len()];
        }
        match plan.order {
            Order::Breadth => breadth::search(self, system, plan, budget),
            Order::Depth => depth::search(self, system, plan, budget),
        }
    }

    /// Whether every reachable state has been expanded.
    pub fn is_complete(&self) -> bool {
        self.initial > 0 && self.expanded == self.states.len()
    }

    /// The proof that no state but these is reachable, once the search is complete.
    pub fn exhausted(&self) -> Option<Exhausted> {
        self.is_complete().then(|| Exhausted { states: self.states.len() })
    }

    /// The indices of a state's edges, if it has been expanded. The plan must keep edges.
    #[inline]
    pub fn edges(&self, state: u32) -> Option<Range<usize>> {
        self.row(state).map(|row| self.edges.range(row))
    }

    /// The number of a state's expansion, if the plan keeps any edges.
    #[inline]
    pub(crate) fn row(&self, state: u32) -> Option<u32> {
        let row = self.rows.get(state as usize).map_or(state, |&row| row);
        ((row as usize) < self.expanded).then_some(row)
    }

    pub fn first_with(&self, flags: Flags) -> Option<u32> {
        if !self.seen.contains(flags) {
            return None;
        }
        self.flags.iter().position(|found| found.contains(flags)).map(|id| id as u32)
    }

    /// The states from an initial one to this one.
    pub fn path_to(&self, state: u32) -> Vec<&[u64]> {
        self.numbers_to(state).into_iter().map(|id| self.states.get(id)).collect()
    }

    pub(crate) fn numbers_to(&self, state: u32) -> Vec<u32> {
        let parent = |&id: &u32| Some(self.parents[id as usize]).filter(|&id| id != NO_PARENT);
        let mut path = Vec::from_iter(std::iter::successors(Some(state), parent));
        path.reverse();
        path
    }

    /// The memory that it takes, apart from the edges of a plan that keeps them all.
    pub fn bytes(&self) -> usize {
        let numbers = self.parents.len() + self.waiting.len() + self.rows.len();
        self.states.bytes() + numbers * size_of::<u32>() + self.flags.len() + self.recurrent.bytes()
    }

    pub fn progress(&self) -> String {
        let (found, waiting) = (self.states.len(), self.states.len() - self.expanded);
        format!("{found} states found, {waiting} of them not yet expanded")
    }

    #[inline]
    pub(crate) fn is_done(&self, plan: &Plan<'_>) -> bool {
        plan.goal.is_some_and(|goal| self.seen.intersects(goal))
            || plan.limit.is_some_and(|limit| self.expanded >= limit)
    }

    #[inline]
    pub(crate) fn count_expansion(&mut self, flags: Flags, edges: usize, budget: &Budget) {
        self.seen |= flags;
        self.expanded += 1;
        self.transitions += edges as u64;
        if self.expanded.is_multiple_of(PROGRESS_INTERVAL) {
            budget.set_progress(self.progress());
        }
    }

    /// Edges are numbered with 32 bits.
    pub(crate) fn check_edge_count(&self, more: usize) -> Result<(), Stop> {
        let kept = self.targets.len().max(self.recurrent.len());
        u32::try_from(kept + more).map(drop).map_err(|_| Stop::Memory)
    }

    pub(crate) fn keep_edges(
        &mut self,
        plan: &Plan<'_>,
        targets: &[u32],
        labels: &[Label],
        row_ends: &[u32],
    ) {
        let base = self.targets.len() as u32;
        self.edges.starts.extend(row_ends.iter().map(|end| base + end));
        self.edges.targets.extend_from_slice(targets);
        if plan.events {
            self.edges.events.extend(labels.iter().map(|label| label.event));
        }
        if plan.weights {
            self.edges.weights.extend(labels.iter().map(|label| label.weight));
        }
        if plan.choices {
            self.edges.choices.extend(labels.iter().map(|label| label.choice));
        }
    }
}
