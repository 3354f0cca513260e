//! Breadth-first search as a pipeline: while one thread stores the successors of a batch of states,
//! the others expand the next batch. Storing in order gives the numbering of a sequential search.

use rayon::prelude::*;
use wherefore_system::{Budget, Stop};

use crate::Store;
use crate::tuning::{PIECES_PER_THREAD, THREADS_FOR_LOOK_UP};

/// One thread's work on consecutive states. It is used again once it has been recorded.
pub trait Piece: Send {
    fn expand<'s>(&mut self, states: impl Iterator<Item = &'s [u64]>);

    /// A chance to find successors that are stored already, on all threads at once.
    fn look_up(&mut self, _states: &Store) {}
}

/// What a search fills.
pub trait Recorder: Send {
    type Piece: Piece;
    type Error: From<Stop> + Send;

    fn states(&self) -> &Store;

    /// The states below this number have been recorded.
    fn expanded(&self) -> usize;

    fn is_done(&self) -> bool;

    /// The number of the first state that need not be expanded, if that is known ahead.
    fn limit(&self) -> Option<usize> {
        None
    }

    /// How many states the next pieces should have.
    fn piece_size(&self) -> usize;

    fn new_piece(&self) -> Self::Piece;

    /// Takes in the successors of the next states. It must ask `is_done` before each, so that the
    /// result does not depend on the number of threads.
    fn record(&mut self, piece: &mut Self::Piece) -> Result<(), Self::Error>;
}

struct Task<P> {
    piece: P,
    sources: Vec<u64>,
    count: usize,
}

struct Batch<P> {
    tasks: Vec<Task<P>>,
    used: usize,
}

/// Expands the recorder's waiting states until there are none, or it is done.
pub fn breadth_first<R: Recorder>(recorder: &mut R, budget: &Budget) -> Result<(), R::Error> {
    let threads = rayon::current_num_threads();
    let capacity = if threads == 1 { 1 } else { threads * PIECES_PER_THREAD };
    let [mut ready, mut next] = [(); 2].map(|()| Batch { tasks: Vec::new(), used: 0 });
    let mut handed_out = recorder.expanded();
    while recorder.expanded() < recorder.states().len() && !recorder.is_done() {
        budget.check()?;
        handed_out = next.fill(recorder, handed_out, capacity);
        let (to_record, to_expand) = (&mut ready.tasks[..ready.used], &mut next.tasks[..next.used]);
        let mut record =
            || to_record.iter_mut().try_for_each(|task| recorder.record(&mut task.piece));
        if threads == 1 || to_expand.len() < 2 {
            record()?;
            to_expand.iter_mut().for_each(Task::expand);
        } else {
            let tasks = to_expand.par_iter_mut().with_max_len(1);
            rayon::join(record, || tasks.for_each(Task::expand)).0?;
            if threads >= THREADS_FOR_LOOK_UP {
                let states = recorder.states();
                to_expand.par_iter_mut().for_each(|task| task.piece.look_up(states));
            }
        }
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(())
}

impl<P: Piece> Batch<P> {
    /// Takes waiting states from number `first` on, and gives the number after the last one taken.
    fn fill(
        &mut self,
        recorder: &impl Recorder<Piece = P>,
        mut first: usize,
        capacity: usize,
    ) -> usize {
        let (states, size) = (recorder.states(), recorder.piece_size().max(1));
        let last = states.len().min(recorder.limit().unwrap_or(usize::MAX));
        self.used = 0;
        while self.used < capacity && first < last {
            if self.used == self.tasks.len() {
                self.tasks.push(Task { piece: recorder.new_piece(), sources: vec![], count: 0 });
            }
            let (task, end) = (&mut self.tasks[self.used], last.min(first + size));
            states.words_of(first..end).clone_into(&mut task.sources);
            task.count = end - first;
            (first, self.used) = (end, self.used + 1);
        }
        first
    }
}

impl<P: Piece> Task<P> {
    fn expand(&mut self) {
        let (sources, width) = (&self.sources, self.sources.len() / self.count);
        self.piece.expand((0..self.count).map(|index| &sources[index * width..][..width]));
    }
}
