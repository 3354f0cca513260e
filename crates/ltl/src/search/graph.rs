//! A graph with a letter on each edge, laid out for searching.

use wherefore_graph::{Rows, reverse_postorder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: u32,
    pub letter: u32,
    pub to: u32,
}

/// An edge as its source sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exit {
    pub letter: u32,
    pub to: u32,
    pub index: u32,
}

/// Built once, and shared by the threads that check formulas on it.
#[derive(Clone, Debug)]
pub struct LetterGraph {
    pub(super) initial: u32,
    edges: Vec<Edge>,
    exits: Rows<Exit>,
}

impl LetterGraph {
    /// Edges are known by their index in `edges`. Searches try a node's edges in that order.
    pub fn new(node_count: usize, initial: u32, edges: Vec<Edge>) -> Self {
        let exit =
            |(index, &Edge { from, letter, to })| (from, Exit { letter, to, index: index as u32 });
        let exits = Rows::grouped(node_count, edges.iter().enumerate().rev().map(exit));
        Self { initial, edges, exits }
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn node_count(&self) -> usize {
        self.exits.row_count()
    }

    /// The letter of each edge that the initial node leads to.
    pub fn reachable_letters(&self) -> impl Iterator<Item = u32> {
        let targets = |node: usize| self.exits(node as u32).iter().map(|exit| exit.to as usize);
        let nodes = reverse_postorder(self.node_count(), self.initial as usize, targets);
        nodes.into_iter().flat_map(|node| self.exits(node as u32)).map(|exit| exit.letter)
    }

    #[inline]
    pub(super) fn exits(&self, node: u32) -> &[Exit] {
        self.exits.row(node)
    }
}
