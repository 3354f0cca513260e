//! The breadth-first search of a system, which fills a graph.

use wherefore_system::{Budget, Expander, Flags, Halt, Successors, System};

use crate::cycles::Selection;
use crate::store::hash;
use crate::tuning::{OVERHEAD_WORDS, PIECE_WORDS};
use crate::{Graph, Piece, Plan, Recorder, Store, breadth_first};

const UNKNOWN: u32 = u32::MAX;

struct Search<'a> {
    graph: &'a mut Graph,
    system: &'a dyn System,
    plan: &'a Plan<'a>,
    budget: &'a Budget,
}

/// The steps from consecutive states.
struct Rows<'a> {
    expander: Box<dyn Expander + 'a>,
    plan: &'a Plan<'a>,
    budget: &'a Budget,
    successors: Successors,
    widest: usize,
    ends: Vec<u32>,
    flags: Vec<Flags>,
    hashes: Vec<u32>,
    targets: Vec<u32>,
    selection: Selection,
    /// Why the state after those in `flags` could not be expanded.
    halt: Option<Halt>,
}

pub(crate) fn search(
    graph: &mut Graph,
    system: &dyn System,
    plan: &Plan<'_>,
    budget: &Budget,
) -> Result<(), Halt> {
    breadth_first(&mut Search { graph, system, plan, budget }, budget)
}

impl<'a> Recorder for Search<'a> {
    type Piece = Rows<'a>;
    type Error = Halt;

    fn states(&self) -> &Store {
        &self.graph.states
    }

    fn expanded(&self) -> usize {
        self.graph.expanded
    }

    fn is_done(&self) -> bool {
        self.graph.is_done(self.plan)
    }

    fn limit(&self) -> Option<usize> {
        self.plan.limit
    }

    fn piece_size(&self) -> usize {
        let graph = &*self.graph;
        let fan_out = (graph.transitions as usize).div_ceil(graph.expanded.max(1)).max(2);
        (PIECE_WORDS / (fan_out * (graph.states.width() + OVERHEAD_WORDS))).min(graph.expanded + 1)
    }

    fn new_piece(&self) -> Rows<'a> {
        Rows {
            expander: self.system.expander(),
            plan: self.plan,
            budget: self.budget,
            successors: Successors::default(),
            widest: 0,
            ends: Vec::new(),
            flags: Vec::new(),
            hashes: Vec::new(),
            targets: Vec::new(),
            selection: Selection::default(),
            halt: None,
        }
    }

    fn record(&mut self, piece: &mut Rows<'a>) -> Result<(), Halt> {
        let (graph, plan) = (&mut *self.graph, self.plan);
        graph.states.make_room(piece.hashes.len(), piece.widest, self.budget)?;
        if plan.edges || plan.cycles.is_some() {
            graph.check_edge_count(piece.hashes.len())?;
        }
        let (mut rows, mut edges) = (0, 0);
        while rows < piece.flags.len() && !graph.is_done(plan) {
            let end = piece.ends[rows] as usize;
            for index in edges..end {
                graph.states.look_ahead(&piece.hashes, index);
                if piece.targets[index] == UNKNOWN {
                    let state = piece.successors.state(index);
                    let (id, is_new) = graph.states.insert_hashed(state, piece.hashes[index]);
                    piece.targets[index] = id;
                    if is_new {
                        graph.parents.push(graph.expanded as u32);
                    }
                }
            }
            graph.count_expansion(piece.flags[rows], end - edges, self.budget);
            (rows, edges) = (rows + 1, end);
        }
        if plan.edges {
            let labels = &piece.successors.labels()[..edges];
            graph.keep_edges(plan, &piece.targets[..edges], labels, &piece.ends[..rows]);
        }
        if plan.cycles.is_some() {
            graph.recurrent.append(&piece.selection, rows, &piece.targets);
        }
        graph.flags.extend_from_slice(&piece.flags[..rows]);
        piece.halt.take().filter(|_| !graph.is_done(plan)).map_or(Ok(()), Err)
    }
}

impl Piece for Rows<'_> {
    fn expand<'s>(&mut self, mut states: impl Iterator<Item = &'s [u64]>) {
        self.successors.truncate(0);
        self.ends.clear();
        self.flags.clear();
        self.selection.clear();
        let expand_one = |state| {
            self.budget.check()?;
            let first = self.successors.len();
            self.flags.push(self.plan.expand(&mut *self.expander, state, &mut self.successors)?);
            self.ends.push(self.successors.len() as u32);
            if let Some(cycles) = &self.plan.cycles {
                self.selection.add_row(cycles, state, &self.successors, first);
            }
            Ok(())
        };
        self.halt = states.try_for_each(expand_one).err();
        self.hashes.clear();
        for (state, _) in self.successors.iter() {
            self.hashes.push(hash(state));
            self.widest = self.widest.max(state.len());
        }
        self.targets.clear();
        self.targets.resize(self.hashes.len(), UNKNOWN);
    }

    fn look_up(&mut self, states: &Store) {
        for (index, target) in self.targets.iter_mut().enumerate() {
            states.look_ahead(&self.hashes, index);
            let found = states.find_hashed(self.successors.state(index), self.hashes[index]);
            *target = found.unwrap_or(UNKNOWN);
        }
    }
}
