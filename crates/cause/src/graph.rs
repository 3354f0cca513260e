//! States and the events between them, up to the hazard.

use crate::interner::Interner;

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wherefore_system::{Budget, SILENT, Stop};

/// The distance of a state that cannot reach the hazard.
pub(crate) const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    /// Has no edges.
    Hazard,
    /// Was not expanded, because of a limit.
    Frontier,
}

/// Events are numbered from 0 without gaps, or are [`SILENT`].
#[derive(Clone, Debug)]
pub(crate) struct EventGraph {
    /// The initial states have the numbers below this.
    pub(crate) initial: u32,
    pub(crate) kinds: Vec<Kind>,
    /// For each state where its edges start, and one more entry for the end.
    pub(crate) starts: Vec<u32>,
    pub(crate) targets: Vec<u32>,
    pub(crate) events: Vec<u32>,
    /// Empty without probabilities, as `choices` is without nondeterminism beside them.
    pub(crate) weights: Vec<f64>,
    pub(crate) choices: Vec<u32>,
}

/// A run: its first state and its edges.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub(crate) start: u32,
    pub(crate) edges: Vec<usize>,
}

/// Sets of events are single words, so several events share a bit and a set may seem larger.
pub(crate) fn event_bit(event: u32) -> u64 {
    if event == SILENT { 0 } else { 1 << (event % 64) }
}

impl EventGraph {
    pub(crate) fn empty(initial: u32) -> Self {
        let (kinds, targets, events, weights, choices) = Default::default();
        Self { initial, kinds, starts: vec![0], targets, events, weights, choices }
    }

    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    /// Gives the next state's edges the events and weights that those of another graph's state have.
    pub(crate) fn copy_labels(&mut self, other: &Self, state: u32) -> Result<(), Stop> {
        let edges = other.edges(state);
        self.events.extend(&other.events[edges.clone()]);
        self.weights.extend(other.weights.get(edges.clone()).unwrap_or_default());
        self.choices.extend(other.choices.get(edges).unwrap_or_default());
        u32::try_from(self.events.len()).map(drop).map_err(|_| Stop::Memory)
    }

    /// Closes the edges of the next state.
    pub(crate) fn finish_state(&mut self, kind: Kind) {
        self.kinds.push(kind);
        self.starts.push(self.targets.len() as u32);
    }

    #[inline]
    pub(crate) fn edges(&self, state: u32) -> Range<usize> {
        self.starts[state as usize] as usize..self.starts[state as usize + 1] as usize
    }

    /// The event and the target of each edge of a state.
    #[inline]
    pub(crate) fn steps(&self, state: u32) -> impl Iterator<Item = (u32, u32)> {
        let edges = self.edges(state);
        self.events[edges.clone()].iter().copied().zip(self.targets[edges].iter().copied())
    }

    #[inline]
    pub(crate) fn is_hazard(&self, state: u32) -> bool {
        self.kinds[state as usize] == Kind::Hazard
    }

    pub(crate) fn reversed(&self) -> Reversed<'_> {
        let mut starts = vec![0u32; self.len() + 1];
        self.targets.iter().for_each(|&target| starts[target as usize] += 1);
        (0..self.len()).for_each(|state| starts[state + 1] += starts[state]);
        let mut entries = vec![(0, 0); self.targets.len()];
        for source in 0..self.len() as u32 {
            for (event, target) in self.steps(source) {
                starts[target as usize] -= 1;
                entries[starts[target as usize] as usize] = (event, source);
            }
        }
        Reversed { graph: self, starts, entries }
    }

    /// A run with these visible events that ends where `is_end` says.
    pub(crate) fn run_of(&self, word: &[u32], is_end: impl Fn(u32) -> bool) -> Option<Path> {
        let mut parents: FxHashMap<_, _> =
            (0..self.initial).map(|state| ((state, 0), None)).collect();
        let mut pending: VecDeque<(u32, usize)> =
            (0..self.initial).map(|state| (state, 0)).collect();
        while let Some(mut node @ (state, read)) = pending.pop_front() {
            if read == word.len() && is_end(state) {
                let mut edges = Vec::new();
                while let Some((before, edge)) = parents[&node] {
                    edges.push(edge);
                    node = before;
                }
                edges.reverse();
                return Some(Path { start: node.0, edges });
            }
            for edge in self.edges(state) {
                let is_silent = self.events[edge] == SILENT;
                let next = (self.targets[edge], read + usize::from(!is_silent));
                if (is_silent || word.get(read) == Some(&self.events[edge]))
                    && !parents.contains_key(&next)
                {
                    parents.insert(next, Some((node, edge)));
                    pending.push_back(next);
                }
            }
        }
        None
    }

    pub(crate) fn is_deterministic(&self) -> bool {
        let mut last_source = Vec::new();
        self.initial == 1
            && (0..self.len() as u32).all(|state| {
                self.steps(state).all(|(event, _)| {
                    event != SILENT && {
                        last_source.resize(last_source.len().max(event as usize + 1), NEVER);
                        std::mem::replace(&mut last_source[event as usize], state) != state
                    }
                })
            })
    }

    /// The graph of traces: a trace has one path, which ends in a hazard state as soon as it is bad.
    pub(crate) fn determinised(&self, budget: &Budget) -> Result<Self, Stop> {
        let (mut sets, mut traces) = (Interner::default(), Self::empty(1));
        let mut marks = vec![false; self.len()];
        sets.number(self.closure((0..self.initial).collect(), &mut marks));
        while let Some(set) = sets.values.get(traces.len()) {
            budget.check()?;
            let mut steps: Vec<(u32, u32)> =
                set.iter().flat_map(|&state| self.steps(state)).collect();
            let kind = if set.is_empty() { Kind::Hazard } else { Kind::Plain };
            steps.retain(|step| step.0 != SILENT);
            steps.sort_unstable();
            for same in steps.chunk_by(|a, b| a.0 == b.0) {
                traces.events.push(same[0].0);
                traces.targets.push(
                    sets.number(self.closure(same.iter().map(|step| step.1).collect(), &mut marks)),
                );
            }
            traces.finish_state(kind);
        }
        Ok(traces)
    }

    /// All that silent steps lead to, sorted; or nothing if that includes a hazard state.
    fn closure(&self, mut set: Vec<u32>, marks: &mut [bool]) -> Vec<u32> {
        set.retain(|&state| !std::mem::replace(&mut marks[state as usize], true));
        let mut next = 0;
        while let Some(&state) = set.get(next).filter(|&&state| !self.is_hazard(state)) {
            let silent = self.steps(state).filter(|step| step.0 == SILENT).map(|step| step.1);
            set.extend(
                silent.filter(|&target| !std::mem::replace(&mut marks[target as usize], true)),
            );
            next += 1;
        }
        set.iter().for_each(|&state| marks[state as usize] = false);
        if next < set.len() {
            set.clear();
        }
        set.sort_unstable();
        set
    }
}

/// The edges by their targets, for facts that flow backwards.
pub(crate) struct Reversed<'a> {
    graph: &'a EventGraph,
    starts: Vec<u32>,
    entries: Vec<(u32, u32)>,
}

impl Reversed<'_> {
    fn entries(&self, state: u32) -> &[(u32, u32)] {
        &self.entries
            [self.starts[state as usize] as usize..self.starts[state as usize + 1] as usize]
    }

    /// For each state, the fewest visible events that lead to a state of the goal.
    pub(crate) fn distances(&self, is_goal: impl Fn(Kind) -> bool) -> Vec<u32> {
        let mut distances: Vec<u32> =
            self.graph.kinds.iter().map(|&kind| if is_goal(kind) { 0 } else { NEVER }).collect();
        let mut pending: VecDeque<u32> =
            (0..distances.len() as u32).filter(|&state| distances[state as usize] == 0).collect();
        while let Some(state) = pending.pop_front() {
            for &(event, source) in self.entries(state) {
                let distance = distances[state as usize] + u32::from(event != SILENT);
                if distance < distances[source as usize] {
                    distances[source as usize] = distance;
                    if event == SILENT {
                        pending.push_front(source)
                    } else {
                        pending.push_back(source)
                    }
                }
            }
        }
        distances
    }

    /// For each state, the events that can still happen on edges into states that `counts`.
    pub(crate) fn futures(&self, counts: impl Fn(u32) -> bool) -> Vec<u64> {
        let states = self.graph.len();
        let (mut futures, mut is_pending) = (vec![0; states], vec![true; states]);
        let mut pending: VecDeque<u32> = (0..states as u32).rev().collect();
        while let Some(state) = pending.pop_front() {
            is_pending[state as usize] = false;
            for &(event, source) in if counts(state) { self.entries(state) } else { &[] } {
                let more = (futures[state as usize] | event_bit(event)) & !futures[source as usize];
                futures[source as usize] |= more;
                if more != 0 && !std::mem::replace(&mut is_pending[source as usize], true) {
                    pending.push_back(source);
                }
            }
        }
        futures
    }
}
