//! What each search holds, and which wait for memory.
//!
//! A search that is refused memory while others hold some gives up its own, and waits. It starts
//! again once a task has ended and there is room for it to come further, or no other holds any. So
//! each gets the whole memory in the end, and those that need least go first.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::tuning::{NEGLIGIBLE_RIVALS, RETRY_GROWTH};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub states: u64,
    pub transitions: u64,
    pub bytes: u64,
}

pub(super) struct Ledger {
    /// By task. One that has ended or waits has no bytes.
    sizes: Vec<Size>,
    total: Size,
    /// The bytes that each wants, and its task.
    waiting: Vec<(u64, usize)>,
    has_news: bool,
}

pub(super) fn lock(ledger: &Mutex<Ledger>) -> MutexGuard<'_, Ledger> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ledger {
    pub(super) fn new(tasks: usize) -> Self {
        let (sizes, total) = (vec![Size::default(); tasks], Size::default());
        Self { sizes, total, waiting: Vec::new(), has_news: false }
    }

    /// Gives the sum over all tasks.
    pub(super) fn record(&mut self, task: usize, size: Size) -> Size {
        let old = std::mem::replace(&mut self.sizes[task], size);
        self.total.states = self.total.states - old.states + size.states;
        self.total.transitions = self.total.transitions - old.transitions + size.transitions;
        self.total.bytes = self.total.bytes - old.bytes + size.bytes;
        self.total
    }

    pub(super) fn has_rivals(&self) -> bool {
        self.sizes.len() > 1
    }

    pub(super) fn held(&self) -> u64 {
        self.total.bytes
    }

    /// Lets a task that is out of memory wait. False if it has had nearly all there is.
    pub(super) fn defer(&mut self, task: usize) -> bool {
        let own = self.sizes[task].bytes;
        let can_gain = self.total.bytes - own > own / NEGLIGIBLE_RIVALS;
        if can_gain {
            self.release(task);
            self.waiting.push((own * RETRY_GROWTH, task));
        }
        can_gain
    }

    pub(super) fn end(&mut self, task: usize) {
        self.release(task);
        self.has_news = true;
    }

    fn release(&mut self, task: usize) {
        self.record(task, Size { bytes: 0, ..self.sizes[task] });
    }

    pub(super) fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The tasks that start again now.
    pub(super) fn admit(&mut self, memory_left: impl FnOnce() -> Option<u64>) -> Vec<usize> {
        if !std::mem::take(&mut self.has_news) || !self.has_waiting() {
            return Vec::new();
        }
        wherefore_explore::release_free_memory();
        self.waiting.sort_unstable();
        let (left, mut wanted) = (memory_left().unwrap_or(u64::MAX), 0);
        let fitting = self.waiting.iter().take_while(|waiting| {
            wanted += waiting.0;
            wanted <= left
        });
        let count = fitting.count().max(usize::from(self.total.bytes == 0));
        self.waiting.drain(..count).map(|(_, task)| task).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Ledger, Size};

    #[test]
    fn each_task_gets_the_whole_memory_in_the_end_and_the_smallest_goes_first() {
        let mut ledger = Ledger::new(4);
        for (task, bytes) in [400, 300, 100, 200].into_iter().enumerate() {
            ledger.record(task, Size { bytes, ..Size::default() });
        }
        assert_eq!([0, 1, 2, 3].map(|task| ledger.defer(task)), [true, true, true, false]);
        assert!(ledger.admit(|| Some(800)).is_empty());
        ledger.end(3);
        assert_eq!(ledger.admit(|| Some(1000)), [2, 1]);
        ledger.record(1, Size { bytes: 500, ..Size::default() });
        ledger.end(2);
        assert!(ledger.admit(|| Some(500)).is_empty());
        ledger.end(1);
        assert_eq!(ledger.admit(|| Some(700)), [0]);
    }
}
