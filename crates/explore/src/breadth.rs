//! Breadth-first search as a pipeline: while one thread stores the successors of a batch of states,
//! the others expand the next batch. Storing in order gives the numbering of a sequential search.

use rayon::prelude::*;
use wherefore_system::{Budget, Expander, Flags, Halt, Successors, System};

use crate::store::hash;
use crate::{Graph, Plan, Store};

/// A piece is cut so that its successors take about this many words, and stay in the cache.
const PIECE_WORDS: usize = 16 << 10;
/// What a successor costs besides its state, in words.
const OVERHEAD_WORDS: usize = 5;
const PIECES_PER_THREAD: usize = 12;
/// From this many threads on, the storing one is the bottleneck, and the others look up for it.
const THREADS_FOR_LOOK_UP: usize = 4;
const UNKNOWN: u32 = u32::MAX;

/// Consecutive states that one thread expands.
struct Piece<'a> {
    expander: Box<dyn Expander + 'a>,
    sources: Vec<u64>,
    count: usize,
    successors: Successors,
    widest: usize,
    row_ends: Vec<u32>,
    flags: Vec<Flags>,
    hashes: Vec<u32>,
    targets: Vec<u32>,
    /// Why the state after those in `flags` could not be expanded.
    halt: Option<Halt>,
}

struct Batch<'a> {
    pieces: Vec<Piece<'a>>,
    used: usize,
}

pub(crate) fn search(
    graph: &mut Graph,
    system: &dyn System,
    plan: &Plan<'_>,
    budget: &Budget,
) -> Result<(), Halt> {
    let threads = rayon::current_num_threads();
    let capacity = if threads == 1 { 1 } else { threads * PIECES_PER_THREAD };
    let [mut ready, mut next] = [(); 2].map(|()| Batch { pieces: Vec::new(), used: 0 });
    let (mut handed_out, mut reported) = (graph.expanded, 0);
    while graph.expanded < graph.states.len() && !graph.is_done(plan) {
        budget.check()?;
        handed_out = next.fill(graph, handed_out, capacity, system);
        let (to_store, to_expand) =
            (&mut ready.pieces[..ready.used], &mut next.pieces[..next.used]);
        let mut store =
            || to_store.iter_mut().try_for_each(|piece| piece.store(graph, plan, budget));
        if threads == 1 || to_expand.len() < 2 {
            store()?;
            to_expand.iter_mut().for_each(|piece| piece.expand(plan, budget));
        } else {
            let pieces = to_expand.par_iter_mut().with_max_len(1);
            rayon::join(store, || pieces.for_each(|piece| piece.expand(plan, budget))).0?;
            if threads >= THREADS_FOR_LOOK_UP {
                to_expand.par_iter_mut().for_each(|piece| piece.look_up(&graph.states));
            }
        }
        std::mem::swap(&mut ready, &mut next);
        if graph.expanded >= reported + (1 << 16) {
            reported = graph.expanded;
            budget.set_progress(graph.progress());
        }
    }
    Ok(())
}

impl<'a> Batch<'a> {
    /// Takes waiting states from number `first` on, and gives the number after the last one taken.
    fn fill(
        &mut self,
        graph: &Graph,
        mut first: usize,
        capacity: usize,
        system: &'a dyn System,
    ) -> usize {
        let fan_out = (graph.transitions as usize).div_ceil(graph.expanded.max(1)).max(2);
        let size = PIECE_WORDS / (fan_out * (graph.states.width() + OVERHEAD_WORDS));
        let size = size.clamp(1, graph.expanded + 1);
        self.used = 0;
        while self.used < capacity && first < graph.states.len() {
            if self.used == self.pieces.len() {
                self.pieces.push(Piece::new(system));
            }
            let (piece, end) = (&mut self.pieces[self.used], graph.states.len().min(first + size));
            piece.sources.clear();
            piece.sources.extend_from_slice(graph.states.words_of(first..end));
            piece.count = end - first;
            (first, self.used) = (end, self.used + 1);
        }
        first
    }
}

impl<'a> Piece<'a> {
    fn new(system: &'a dyn System) -> Self {
        Self {
            expander: system.expander(),
            sources: Vec::new(),
            count: 0,
            successors: Successors::default(),
            widest: 0,
            row_ends: Vec::new(),
            flags: Vec::new(),
            hashes: Vec::new(),
            targets: Vec::new(),
            halt: None,
        }
    }

    fn expand(&mut self, plan: &Plan<'_>, budget: &Budget) {
        self.successors.truncate(0);
        self.row_ends.clear();
        self.flags.clear();
        self.halt = self.expand_each(plan, budget).err();
        self.hashes.clear();
        for (state, _) in self.successors.iter() {
            self.hashes.push(hash(state));
            self.widest = self.widest.max(state.len());
        }
        self.targets.clear();
        self.targets.resize(self.hashes.len(), UNKNOWN);
    }

    fn expand_each(&mut self, plan: &Plan<'_>, budget: &Budget) -> Result<(), Halt> {
        let width = self.sources.len() / self.count;
        for index in 0..self.count {
            budget.check()?;
            let state = &self.sources[index * width..][..width];
            self.flags.push(plan.expand(&mut *self.expander, state, &mut self.successors)?);
            self.row_ends.push(self.successors.len() as u32);
        }
        Ok(())
    }

    fn look_up(&mut self, states: &Store) {
        for (index, target) in self.targets.iter_mut().enumerate() {
            states.look_ahead(&self.hashes, index);
            let found = states.find_hashed(self.successors.state(index), self.hashes[index]);
            *target = found.unwrap_or(UNKNOWN);
        }
    }

    fn store(&mut self, graph: &mut Graph, plan: &Plan<'_>, budget: &Budget) -> Result<(), Halt> {
        graph.states.make_room(self.hashes.len(), self.widest, budget)?;
        let (mut rows, mut edges) = (0, 0);
        while rows < self.flags.len() && !graph.is_done(plan) {
            let end = self.row_ends[rows] as usize;
            for index in edges..end {
                graph.states.look_ahead(&self.hashes, index);
                if self.targets[index] == UNKNOWN {
                    let state = self.successors.state(index);
                    let (id, is_new) = graph.states.insert_hashed(state, self.hashes[index]);
                    self.targets[index] = id;
                    if is_new {
                        graph.parents.push(graph.expanded as u32);
                    }
                }
            }
            graph.seen |= self.flags[rows];
            graph.expanded += 1;
            (rows, edges) = (rows + 1, end);
        }
        if plan.edges {
            let labels = &self.successors.labels()[..edges];
            graph.keep_edges(plan, &self.targets[..edges], labels, &self.row_ends[..rows])?;
        }
        graph.flags.extend_from_slice(&self.flags[..rows]);

        graph.transitions += edges as u64;
        self.halt.take().filter(|_| !graph.is_done(plan)).map_or(Ok(()), Err)
    }
}
