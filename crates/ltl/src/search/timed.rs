//! The product for a timed formula, whose pairs also have the registers of its observer. Few of all
//! combinations occur, so they are hashed.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use wherefore_graph::Rows;
use wherefore_system::Budget;

use super::{LetterGraph, Pairs, Unsearched};
use crate::tuning::MAX_TIMED_ARCS;
use crate::{Automaton, Observer};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    node: u32,
    state: u32,
    /// The number of the registers' values.
    counts: u32,
}

/// The state, the registers and the marks after each way to read a valuation.
type Moves = SmallVec<[(u32, u32, u64); 2]>;

pub(super) struct TimedProduct<'a> {
    graph: &'a LetterGraph,
    automaton: &'a Automaton,
    observer: &'a Observer,
    valuations: &'a [u64],
    budget: &'a Budget,
    counts: IndexSet<Vec<u64>, FxBuildHasher>,
    /// Each with its parent, and the graph's edge from there.
    pairs: IndexMap<Pair, (u32, u32), FxBuildHasher>,
    arcs: Rows<(u32, u64, u32)>,
    /// The arcs that were looked at, and the registers that were stored.
    size: usize,
}

impl<'a> TimedProduct<'a> {
    pub(super) fn new(
        graph: &'a LetterGraph,
        (automaton, observer): (&'a Automaton, &'a Observer),
        valuations: &'a [u64],
        budget: &'a Budget,
    ) -> Self {
        let counts = IndexSet::from_iter([observer.start()]);
        let first = Pair { node: graph.initial, state: Automaton::INITIAL, counts: 0 };
        let (pairs, arcs) = (IndexMap::from_iter([(first, (0, 0))]), Rows::default());
        Self { graph, automaton, observer, valuations, budget, counts, pairs, arcs, size: 0 }
    }

    fn moves(&mut self, from: Pair, valuation: u64) -> Moves {
        let (mut moves, before) = (Moves::new(), self.counts[from.counts as usize].clone());
        for (after, seen) in self.observer.outcomes(&before, valuation) {
            self.size += 1;
            let mut enabled = self.automaton.enabled(from.state, seen).peekable();
            if enabled.peek().is_some() {
                let (counts, is_new) = self.counts.insert_full(after);
                self.size += if is_new { before.len() } else { 0 };
                moves.extend(enabled.map(|it| (it.target, counts as u32, it.marks)));
            }
        }
        moves.sort_unstable();
        moves.dedup();
        moves
    }
}

impl Pairs for TimedProduct<'_> {
    fn len(&self) -> usize {
        self.pairs.len()
    }

    fn expanded(&self) -> usize {
        self.arcs.row_count()
    }

    fn state(&self, pair: u32) -> u32 {
        self.pairs.get_index(pair as usize).expect("a pair").0.state
    }

    fn expand_up_to(&mut self, limit: usize) -> Result<(), Unsearched> {
        let mut known = IndexMap::<u64, Moves, FxBuildHasher>::default();
        while let Some((&from, _)) = self.pairs.get_index(self.expanded())
            && self.expanded() < limit
        {
            self.budget.check()?;
            if self.size > MAX_TIMED_ARCS {
                return Err(Unsearched::TooManyCounts);
            }
            known.clear();
            let parent = self.expanded() as u32;
            for exit in self.graph.exits(from.node) {
                let valuation = self.valuations[exit.letter as usize];
                let moves = known.entry(valuation).or_insert_with(|| self.moves(from, valuation));
                self.size += moves.len().max(1);
                for &(state, counts, marks) in moves.iter() {
                    let entry = self.pairs.entry(Pair { node: exit.to, state, counts });
                    self.arcs.items.push((entry.index() as u32, marks, exit.index));
                    entry.or_insert((parent, exit.index));
                }
            }
            self.arcs.finish_row();
        }
        Ok(())
    }

    fn arcs(&self, pair: u32) -> impl Iterator<Item = (u32, u64, u32)> {
        self.arcs.row(pair).iter().copied().filter(|arc| (arc.0 as usize) < self.expanded())
    }

    fn parent(&self, pair: u32) -> (u32, u32) {
        self.pairs[pair as usize]
    }
}
