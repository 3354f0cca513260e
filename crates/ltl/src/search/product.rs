//! The pairs of a graph's node and an automaton's state, numbered in breadth-first order.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wherefore_graph::Rows;
use wherefore_system::{Budget, Stop};

use super::{LetterGraph, Pairs, Unsearched};
use crate::Automaton;
use crate::tuning::LARGE_TABLE_BYTES;

#[derive(Clone, Copy)]
struct Pair {
    node: u32,
    state: u32,
    parent: u32,
    /// The graph's edge from the parent.
    edge: u32,
}

/// The automaton's transitions, by state and letter.
struct Moves {
    /// Letters with the same valuation share a column.
    columns: Vec<u32>,
    width: usize,
    targets: Rows<(u32, u64)>,
}

impl Moves {
    fn new(automaton: &Automaton, valuations: &[u64], budget: &Budget) -> Result<Self, Stop> {
        let mut distinct = IndexSet::with_hasher(FxBuildHasher);
        let columns = valuations.iter().map(|&it| distinct.insert_full(it).0 as u32).collect();
        let mut targets = Rows::default();
        for state in 0..automaton.state_count() as u32 {
            for &valuation in &distinct {
                budget.check()?;
                targets
                    .items
                    .extend(automaton.enabled(state, valuation).map(|t| (t.target, t.marks)));
                u32::try_from(targets.items.len()).map_err(|_| Stop::Memory)?;
                targets.finish_row();
            }
        }
        Ok(Self { columns, width: distinct.len(), targets })
    }

    #[inline]
    fn get(&self, state: u32, letter: u32) -> &[(u32, u64)] {
        self.targets.row(state * self.width as u32 + self.columns[letter as usize])
    }
}

pub(super) struct Product<'a> {
    graph: &'a LetterGraph,
    budget: &'a Budget,
    moves: Moves,
    pairs: Vec<Pair>,
    /// By state, then node: the pair's number plus 1, or 0. A row is empty until it is needed.
    numbers: Vec<Vec<u32>>,
    /// The successors of this many pairs have numbers.
    expanded: usize,
}

impl<'a> Product<'a> {
    pub(super) fn new(
        graph: &'a LetterGraph,
        automaton: &Automaton,
        valuations: &[u64],
        budget: &'a Budget,
    ) -> Result<Self, Stop> {
        let moves = Moves::new(automaton, valuations, budget)?;
        let mut numbers = vec![Vec::new(); automaton.state_count()];
        numbers[0] = new_row(graph, budget)?;
        numbers[0][graph.initial as usize] = 1;
        let first = Pair { node: graph.initial, state: Automaton::INITIAL, parent: 0, edge: 0 };
        Ok(Self { graph, budget, moves, pairs: vec![first], numbers, expanded: 0 })
    }
}

impl Pairs for Product<'_> {
    fn len(&self) -> usize {
        self.pairs.len()
    }

    fn expanded(&self) -> usize {
        self.expanded
    }

    fn state(&self, pair: u32) -> u32 {
        self.pairs[pair as usize].state
    }

    fn expand_up_to(&mut self, limit: usize) -> Result<(), Unsearched> {
        while self.expanded < limit.min(self.pairs.len()) {
            self.budget.check()?;
            let (parent, from) = (self.expanded as u32, self.pairs[self.expanded]);
            for exit in self.graph.exits(from.node) {
                for &(state, _) in self.moves.get(from.state, exit.letter) {
                    let row = &mut self.numbers[state as usize];
                    if row.is_empty() {
                        *row = new_row(self.graph, self.budget)?;
                    }
                    if row[exit.to as usize] == 0 {
                        self.pairs.push(Pair { node: exit.to, state, parent, edge: exit.index });
                        row[exit.to as usize] =
                            i32::try_from(self.pairs.len()).map_err(|_| Stop::Memory)? as u32;
                    }
                }
            }
            self.expanded += 1;
        }
        Ok(())
    }

    #[inline]
    fn arcs(&self, pair: u32) -> impl Iterator<Item = (u32, u64, u32)> {
        let from = self.pairs[pair as usize];
        let all = self.graph.exits(from.node).iter().flat_map(move |exit| {
            self.moves.get(from.state, exit.letter).iter().map(|&(state, marks)| {
                (self.numbers[state as usize][exit.to as usize] - 1, marks, exit.index)
            })
        });
        all.filter(|&(target, ..)| (target as usize) < self.expanded)
    }

    fn parent(&self, pair: u32) -> (u32, u32) {
        (self.pairs[pair as usize].parent, self.pairs[pair as usize].edge)
    }
}

fn new_row(graph: &LetterGraph, budget: &Budget) -> Result<Vec<u32>, Stop> {
    let bytes = graph.node_count() * size_of::<u32>();
    if bytes >= LARGE_TABLE_BYTES {
        budget.reserve(bytes)?;
    }
    Ok(vec![0; graph.node_count()])
}
