//! The steps of a rule system as a graph, concrete or abstract. Node 0 is the start.

mod assume;
mod letters;
mod mealy;
mod mealy_inputs;

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use wherefore_graph::Rows;
use wherefore_program::interpret::Fault;

pub(crate) use letters::{Letter, Letters, SILENCE, View};
pub(crate) use mealy::to_dot;
pub(crate) use mealy_inputs::is_ordinary;

use crate::code::{End, Pc};
use crate::range::Range;
use crate::step::Label;

/// The target of an edge after which the run does not go on, or was not followed.
pub(crate) const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    /// A row for each node whose edges are known.
    pub(crate) rows: Rows<Edge>,
    pub(crate) node_count: usize,
    pub(crate) labels: IndexSet<Label, FxBuildHasher>,
    /// Whether every run of the system is a path, up to where a step ends as unknown.
    pub(crate) is_closed: bool,
    /// The states that each node stands for. A concrete graph has them only on request.
    pub(crate) regions: Vec<Region>,
    /// For each edge of an abstract graph, the transition of the abstraction that it comes from.
    pub(crate) origins: Vec<u32>,
    /// Under assumptions: for each node, the one that it has in the graph of all runs.
    pub(crate) unrestrained: Vec<u32>,
    /// The nodes from which an assumption has taken an edge that makes progress.
    pub(crate) restrained: FxHashSet<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) label: u32,
    /// Whether every state of the source takes it.
    pub(crate) is_certain: bool,
}

/// A box of states: a range for each position.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub(crate) shared: Arc<[Range]>,
    /// The positions in which it is narrower than the box that it shares with other nodes.
    pub(crate) counters: SmallVec<[(u32, Range); 1]>,
}

impl Region {
    pub(crate) fn new(shared: Arc<[Range]>) -> Self {
        Self { shared, counters: SmallVec::new() }
    }

    pub(crate) fn ranges(&self) -> Vec<Range> {
        let mut ranges = self.shared.to_vec();
        self.counters.iter().for_each(|&(position, range)| ranges[position as usize] = range);
        ranges
    }
}

impl Graph {
    pub(crate) fn is_abstract(&self) -> bool {
        !self.origins.is_empty()
    }

    /// A graph without nodes, whose edges can use this one's labels by their numbers.
    pub(crate) fn with_same_labels(&self) -> Self {
        Self { labels: self.labels.clone(), is_closed: self.is_closed, ..Self::default() }
    }

    /// Adds an edge to the first node whose edges are not finished.
    pub(crate) fn add_edge(&mut self, label: &Label, to: u32, is_certain: bool) {
        let known = self.labels.get_index_of(label);
        let label = known.unwrap_or_else(|| self.labels.insert_full(label.clone()).0);
        self.add_numbered_edge(label as u32, to, is_certain);
    }

    pub(crate) fn add_numbered_edge(&mut self, label: u32, to: u32, is_certain: bool) {
        self.rows.items.push(Edge { from: self.rows.row_count() as u32, to, label, is_certain });
    }

    pub(crate) fn finish_node(&mut self) {
        self.rows.finish_row();
    }

    /// The nodes before this one have all their edges.
    pub(crate) fn finished_nodes(&self) -> usize {
        self.rows.row_count()
    }

    pub(crate) fn edge_ids(&self, node: u32) -> std::ops::Range<u32> {
        if (node as usize) < self.finished_nodes() { self.rows.range(node) } else { 0..0 }
    }

    /// By rising source.
    pub(crate) fn edges(&self) -> &[Edge] {
        &self.rows.items
    }

    pub(crate) fn edge(&self, id: u32) -> Edge {
        self.edges()[id as usize]
    }

    pub(crate) fn label(&self, edge: u32) -> &Label {
        &self.labels[self.edge(edge).label as usize]
    }

    /// Whether its paths are exactly the system's runs.
    pub(crate) fn is_exact(&self) -> bool {
        self.is_closed
            && self.obstacle().is_none()
            && self.edges().iter().all(|edge| edge.is_certain)
    }

    /// An operation past which some step cannot be followed.
    pub(crate) fn obstacle(&self) -> Option<Pc> {
        self.edges().iter().find_map(|edge| match self.labels[edge.label as usize].end {
            End::Unknown(pc) => Some(pc),
            _ => None,
        })
    }

    /// An operation at which some step overflows.
    pub(crate) fn overflow(&self) -> Option<Pc> {
        self.labels.iter().find_map(|label| match label.end {
            End::Fault(Fault::Overflow, pc) => Some(pc),
            _ => None,
        })
    }

    /// Whether every state of the source prints, changes or ends on this edge's inputs.
    pub(crate) fn makes_progress(&self, id: u32) -> bool {
        let (edge, label) = (self.edge(id), self.label(id));
        let has_moved = || match edge.to {
            NOWHERE => true,
            to if self.is_abstract() => {
                let [before, after] = [edge.from, to].map(|n| self.regions[n as usize].ranges());
                before.into_iter().zip(after).skip(1).any(|(old, new)| !old.may_meet(new))
            }
            // That an assumption has moved on is no effect.
            to => {
                let own = |node: u32| self.unrestrained.get(node as usize).copied().unwrap_or(node);
                own(to) != own(edge.from)
            }
        };
        edge.is_certain
            && match label.end {
                End::Rejected | End::Retry => false,
                End::Next => !label.output.is_empty() || has_moved(),
                _ => true,
            }
    }

    pub(crate) fn uncertain_edges(&self) -> Vec<u32> {
        (0..self.edges().len() as u32).filter(|&id| !self.edge(id).is_certain).collect()
    }

    pub(crate) fn shortest_paths(&self) -> Paths<'_> {
        self.paths(|_| false)
    }

    /// Paths with the fewest uncertain edges, which the program is most likely to follow.
    pub(crate) fn surest_paths(&self) -> Paths<'_> {
        self.paths(|edge| !edge.is_certain)
    }

    /// Breadth first, with the dear edges put off until all others are done.
    fn paths(&self, is_dear: impl Fn(Edge) -> bool) -> Paths<'_> {
        let (mut parents, mut order) = (vec![NOWHERE; self.node_count], vec![0]);
        let (mut cheap, mut dear) = (VecDeque::from_iter(self.edge_ids(0)), VecDeque::new());
        loop {
            let is_put_off = !cheap.is_empty();
            let Some(id) = cheap.pop_front().or_else(|| dear.pop_front()) else { break };
            let edge = self.edge(id);
            if [0, NOWHERE].contains(&edge.to) || parents[edge.to as usize] != NOWHERE {
                continue;
            } else if is_put_off && is_dear(edge) {
                dear.push_back(id);
            } else {
                parents[edge.to as usize] = id;
                order.push(edge.to);
                cheap.extend(self.edge_ids(edge.to));
            }
        }
        Paths { graph: self, parents, order }
    }
}

pub(crate) struct Paths<'a> {
    graph: &'a Graph,
    parents: Vec<u32>,
    /// The nodes that were reached, nearest first.
    pub(crate) order: Vec<u32>,
}

impl Paths<'_> {
    pub(crate) fn to(&self, node: u32) -> Vec<u32> {
        self.last_edge(node).map_or(Vec::new(), |last| self.through(last))
    }

    pub(crate) fn last_edge(&self, node: u32) -> Option<u32> {
        Some(self.parents[node as usize]).filter(|&id| id != NOWHERE)
    }

    /// The way to an edge, and that edge.
    pub(crate) fn through(&self, last: u32) -> Vec<u32> {
        let before = |&edge: &u32| {
            Some(self.parents[self.graph.edge(edge).from as usize]).filter(|&id| id != NOWHERE)
        };
        let mut path: Vec<u32> = std::iter::successors(Some(last), before).collect();
        path.reverse();
        path
    }
}
