//! The causal order of a count vector (OC1), read from the graph of its bad traces.

use rustc_hash::FxHashSet;
use wherefore_system::{Budget, SILENT, Stop};

use crate::graph::EventGraph;
use crate::interner::Interner;
use crate::pattern::{Counts, Lattice, Pattern};
use crate::probe::{Probe, Traces};

/// Patterns with the counts of `word` that together match every trace into the hazard of `graph`
/// with these counts, and no good one. Each comes with one of its traces.
pub(crate) fn orders(
    graph: &EventGraph,
    distances: &[u32],
    word: &[u32],
    traces: &Traces,
) -> Result<Vec<(Pattern, Vec<u32>)>, Stop> {
    let bad = BadTraces { graph, distances, budget: traces.budget };
    let all = bad.keeping(&Pattern::of_word(word).unordered())?;
    let common = all.common_order();
    let is_sufficient = |pattern: &Pattern| Ok(Probe::strictest(traces, pattern)?.is_some());
    if is_sufficient(&common)? {
        let listed: Vec<u32> = common.sequence().iter().map(|it| common.names[it.name]).collect();
        let example =
            graph.run_of(&listed, |state| graph.is_hazard(state)).map_or(word.to_vec(), |_| listed);
        return Ok(vec![(common, example)]);
    }
    let mut pieces: Vec<(Pattern, Vec<u32>)> = Vec::new();
    while let Some(word) = all.trace_outside(&pieces, traces.budget)? {
        let loosest = loosen(Pattern::of_word(&word), &common, is_sufficient)?;
        let piece = bad.keeping(&loosest)?.common_order();
        pieces.retain(|other| !other.0.keeps_order_of(&piece));
        pieces.push((piece, word));
    }
    Ok(pieces)
}

/// Takes pairs out of an order, except those of `common`, for as long as it stays sufficient.
fn loosen(
    mut pattern: Pattern,
    common: &Pattern,
    is_sufficient: impl Fn(&Pattern) -> Result<bool, Stop>,
) -> Result<Pattern, Stop> {
    let mut needed = FxHashSet::default();
    loop {
        let pairs = pattern.occurrences().flat_map(|second| {
            pattern.predecessors(second).into_iter().map(move |first| (first, second))
        });
        let spare = pairs
            .into_iter()
            .find(|pair| !common.precedes(pair.0, pair.1) && !needed.contains(pair));
        let Some((first, second)) = spare else { return Ok(pattern) };
        let mut looser = pattern.clone();
        looser.clocks[second.name][second.index as usize][first.name] -= 1;
        if is_sufficient(&looser)? {
            pattern = looser;
        } else {
            needed.insert((first, second));
        }
    }
}

struct BadTraces<'a> {
    graph: &'a EventGraph,
    distances: &'a [u32],
    budget: &'a Budget,
}

/// Pairs of a state and the occurrences used, with just the edges that lie on a bad trace.
struct Unfolding {
    lattice: Lattice,
    nodes: Vec<(u32, u32)>,
    initial: u32,
    /// By node: the event and the target of each edge.
    edges: Vec<Vec<(u32, u32)>>,
    is_end: Vec<bool>,
}

impl BadTraces<'_> {
    /// Those with just the pattern's events, in an order that it allows.
    fn keeping(&self, pattern: &Pattern) -> Result<Unfolding, Stop> {
        let (mut lattice, mut nodes, mut edges) =
            (Lattice::new(pattern.clone()), Interner::default(), Vec::new());
        (0..self.graph.initial).for_each(|state| _ = nodes.number((state, 0)));
        while let Some(&(state, set)) = nodes.values.get_index(edges.len()) {
            self.budget.check()?;
            let steps = self.graph.steps(state).filter_map(|(event, target)| {
                let set = if event == SILENT { set } else { lattice.matching(set, event)? };
                let is_near =
                    self.distances[target as usize] as usize <= pattern.len() - lattice.size(set);
                is_near.then(|| (event, nodes.number((target, set))))
            });
            edges.push(steps.collect::<Vec<_>>());
        }
        let is_end: Vec<bool> = nodes
            .values
            .iter()
            .map(|&(state, set)| self.graph.is_hazard(state) && lattice.is_full(set))
            .collect();
        let mut sources = vec![Vec::new(); edges.len()];
        (0..).zip(&edges).for_each(|(node, steps)| {
            steps.iter().for_each(|step| sources[step.1 as usize].push(node))
        });
        let (mut is_useful, mut pending) =
            (is_end.clone(), Vec::from_iter((0..edges.len()).filter(|&node| is_end[node])));
        while let Some(node) = pending.pop() {
            pending.extend(
                sources[node]
                    .iter()
                    .filter(|&&source: &&usize| !std::mem::replace(&mut is_useful[source], true)),
            );
        }
        edges.iter_mut().for_each(|steps| steps.retain(|step| is_useful[step.1 as usize]));
        let nodes = Vec::from_iter(nodes.values);
        Ok(Unfolding { lattice, nodes, initial: self.graph.initial, edges, is_end })
    }
}

impl Unfolding {
    fn used(&self, node: u32) -> &Counts {
        self.lattice.counts(self.nodes[node as usize].1)
    }

    /// An occurrence's clock is the least that any trace has used when it comes to it.
    fn common_order(&self) -> Pattern {
        let mut pattern = self.lattice.pattern.clone();
        pattern.clocks.iter_mut().flatten().for_each(|clock| clock.fill(u32::MAX));
        for (node, steps) in (0..).zip(&self.edges) {
            for name in steps
                .iter()
                .filter_map(|step| self.lattice.pattern.names.binary_search(&step.0).ok())
            {
                let used = self.used(node);
                let clock = &mut pattern.clocks[name][used[name] as usize];
                clock.iter_mut().zip(used).for_each(|(least, &count)| *least = count.min(*least));
            }
        }
        pattern
    }

    /// One of the traces that keeps the order of none of the pieces.
    fn trace_outside(
        &self,
        pieces: &[(Pattern, Vec<u32>)],
        budget: &Budget,
    ) -> Result<Option<Vec<u32>>, Stop> {
        let all: Vec<usize> = (0..pieces.len()).collect();
        let mut pending: Vec<_> =
            (0..self.initial).map(|node| (node, all.clone(), 0, SILENT)).collect();
        let (mut seen, mut word) = (FxHashSet::default(), Vec::new());
        while let Some((node, kept, length, event)) = pending.pop() {
            budget.check()?;
            word.truncate(length);
            word.extend((event != SILENT).then_some(event));
            if self.is_end[node as usize] && kept.is_empty() {
                return Ok(Some(word));
            } else if !seen.insert((node, kept.clone())) {
                continue;
            }
            for &(event, target) in self.edges[node as usize].iter().rev() {
                let name = self.lattice.pattern.names.binary_search(&event).ok();
                let keeps = |piece: &usize| {
                    name.is_none_or(|name| pieces[*piece].0.next(name, self.used(node)).is_some())
                };
                pending.push((
                    target,
                    kept.iter().copied().filter(keeps).collect(),
                    word.len(),
                    event,
                ));
            }
        }
        Ok(None)
    }
}
