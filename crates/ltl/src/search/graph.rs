//! A graph with a letter on each edge, laid out for searching.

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
    /// For each node where its exits start, and one more entry for the end.
    starts: Vec<u32>,
    exits: Vec<Exit>,
}

impl LetterGraph {
    /// Edges are known by their index in `edges`. Searches try a node's edges in that order.
    pub fn new(node_count: usize, initial: u32, edges: Vec<Edge>) -> Self {
        let mut starts = vec![0; node_count + 1];
        edges.iter().for_each(|edge| starts[edge.from as usize] += 1);
        for node in 0..node_count {
            starts[node + 1] += starts[node];
        }
        let mut exits = vec![Exit::default(); edges.len()];
        for (index, &Edge { from, letter, to }) in edges.iter().enumerate().rev() {
            starts[from as usize] -= 1;
            exits[starts[from as usize] as usize] = Exit { letter, to, index: index as u32 };
        }
        Self { initial, edges, starts, exits }
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn exits(&self, node: u32) -> &[Exit] {
        &self.exits[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}
