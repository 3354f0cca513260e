//! Limits on time and memory, cancellation, counted work, and the current line of progress.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::memory::resident_bytes;

const WATCH_INTERVAL: Duration = Duration::from_millis(5);
/// A reservation leaves one in so many bytes of the limit free. Without that, small allocations that
/// nobody reserves would pass the limit and end all engines, and not just the one that grows.
const MARGIN_DIVISOR: u64 = 64;

/// Why work ended before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("out of time")]
    Time = 1,
    #[error("out of memory")]
    Memory = 2,
    #[error("interrupted")]
    Interrupted = 3,
    /// Only [`Budget::spend`] gives it, and the scheduler that has set the quota takes it.
    #[error("the turn is over")]
    Turn = 4,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub time: Option<Duration>,
    /// Resident bytes of the whole process.
    pub memory: Option<u64>,
}

/// A shared handle that long loops poll. Polling costs an atomic load for each level of nesting:
/// a watcher thread looks at the clock and the memory.
#[derive(Clone, Debug)]
pub struct Budget(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    stopped: AtomicU8,
    deadline: Mutex<Option<Instant>>,
    time: Option<Duration>,
    memory: Option<u64>,
    parent: Option<Budget>,
    progress: Mutex<String>,
    work: AtomicU64,
    quota: AtomicU64,
    /// The work at which it ends for good.
    allowance: AtomicU64,
    pause: Option<Pause>,
}

/// Returns when the next turn starts, or fails if there will be none.
struct Pause(Box<dyn Fn() -> Result<(), Stop> + Send + Sync>);

impl std::fmt::Debug for Pause {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Pause")
    }
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self::start(limits, None, None)
    }

    pub fn unlimited() -> Self {
        Self::new(Limits::default())
    }

    /// A budget that ends with this one, or after `time`, or when it alone is cancelled.
    #[must_use]
    pub fn part(&self, time: Option<Duration>) -> Self {
        Self::start(Limits { time, memory: None }, Some(self.clone()), None)
    }

    /// A part that is out of time after this much work. An outside solver's work is counted only
    /// when its call returns, so the clock also ends it, at twice the time that the work stands for.
    #[must_use]
    pub fn part_of_work(&self, work: u64) -> Self {
        let part = self.part(Some(Duration::from_nanos(work.saturating_mul(2))));
        part.0.allowance.store(work, Ordering::Relaxed);
        part
    }

    /// A part whose `spend` calls `pause` where this budget's would give [`Stop::Turn`].
    #[must_use]
    pub fn pausing(&self, pause: impl Fn() -> Result<(), Stop> + Send + Sync + 'static) -> Self {
        Self::start(Limits::default(), Some(self.clone()), Some(Pause(Box::new(pause))))
    }

    fn start(limits: Limits, parent: Option<Self>, pause: Option<Pause>) -> Self {
        let shared = Arc::new(Shared {
            stopped: AtomicU8::new(0),
            deadline: limits.time.and_then(|time| Instant::now().checked_add(time)).into(),
            time: limits.time,
            memory: limits.memory,
            parent,
            progress: Mutex::default(),
            work: AtomicU64::new(0),
            quota: AtomicU64::new(u64::MAX),
            allowance: AtomicU64::new(u64::MAX),
            pause,
        });
        if shared.deadline().is_some() || shared.memory.is_some() {
            let watched = Arc::downgrade(&shared);
            std::thread::spawn(move || watch(&watched));
        }
        Self(shared)
    }

    #[inline]
    pub fn check(&self) -> Result<(), Stop> {
        match self.0.stopped.load(Ordering::Relaxed) {
            0 => self.0.parent.as_ref().map_or(Ok(()), Self::check),
            1 => Err(Stop::Time),
            2 => Err(Stop::Memory),
            _ => Err(Stop::Interrupted),
        }
    }

    /// Adds work that has been done. A unit is about a nanosecond of a current processor, but is
    /// estimated from what was counted, so that it is the same on every machine.
    pub fn count(&self, work: u64) {
        for level in self.levels() {
            let done = level.work.fetch_add(work, Ordering::Relaxed).saturating_add(work);
            if done > level.allowance.load(Ordering::Relaxed) {
                level.stop(Stop::Time);
            }
        }
    }

    /// Counts and polls, and ends the turn if its quota is used up. It is for places from which the
    /// caller can go on, or start again, in its next turn.
    pub fn spend(&self, work: u64) -> Result<(), Stop> {
        self.count(work);
        self.check()?;
        let mut pause = None;
        for level in self.levels() {
            if level.work.load(Ordering::Relaxed) >= level.quota.load(Ordering::Relaxed) {
                return pause.map_or(Err(Stop::Turn), |Pause(pause): &Pause| pause());
            }
            pause = level.pause.as_ref().or(pause);
        }
        Ok(())
    }

    /// The work that has been counted here and in the parts.
    pub fn work(&self) -> u64 {
        self.0.work.load(Ordering::Relaxed)
    }

    /// Starts a turn, which lasts for this much more work.
    pub fn allow(&self, work: u64) {
        self.0.quota.store(self.work().saturating_add(work), Ordering::Relaxed);
    }

    /// What remains of the turn. It is near `u64::MAX` if nothing limits it.
    pub fn work_left(&self) -> u64 {
        let left = |level: &Shared| {
            let quota = level.quota.load(Ordering::Relaxed);
            quota.saturating_sub(level.work.load(Ordering::Relaxed))
        };
        self.levels().map(left).fold(u64::MAX, u64::min)
    }

    pub fn cancel(&self) {
        self.0.stop(Stop::Interrupted);
    }

    /// Asks before a large allocation. A refusal leaves the budget running, so other work goes on.
    pub fn reserve(&self, bytes: usize) -> Result<(), Stop> {
        self.check()?;
        let margin = self.root().memory.map_or(0, |limit| limit / MARGIN_DIVISOR);
        match self.memory_left() {
            Some(left) if bytes as u64 > left.saturating_sub(margin) => Err(Stop::Memory),
            _ => Ok(()),
        }
    }

    /// Ends the whole budget earlier, to leave `time` for what must follow the work.
    pub fn set_aside(&self, time: Duration) {
        let mut deadline = self.root().deadline();
        *deadline = deadline.map(|end| end.checked_sub(time).unwrap_or_else(Instant::now));
    }

    pub fn memory_left(&self) -> Option<u64> {
        self.root().memory.map(|limit| limit.saturating_sub(resident_bytes()))
    }

    /// The time that the whole was given.
    pub fn time_limit(&self) -> Option<Duration> {
        self.root().time
    }

    pub fn time_left(&self) -> Option<Duration> {
        let own = self.0.deadline().map(|end| end.saturating_duration_since(Instant::now()));
        own.into_iter().chain(self.0.parent.as_ref().and_then(Self::time_left)).min()
    }

    /// Says how far the work has come. The binary shows the latest line now and then.
    pub fn set_progress(&self, line: String) {
        for level in self.levels() {
            level.progress.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&line);
        }
    }

    /// The latest line of this budget or its parts.
    pub fn progress(&self) -> String {
        self.0.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// From this part up to the whole.
    fn levels(&self) -> impl Iterator<Item = &Shared> {
        std::iter::successors(Some(&*self.0), |level| level.parent.as_ref().map(|it| &*it.0))
    }

    fn root(&self) -> &Shared {
        self.0.parent.as_ref().map_or(&self.0, Self::root)
    }
}

impl Shared {
    fn deadline(&self) -> MutexGuard<'_, Option<Instant>> {
        self.deadline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first reason stays.
    fn stop(&self, reason: Stop) {
        let order = Ordering::Relaxed;
        let _ = self.stopped.compare_exchange(0, reason as u8, order, order);
    }
}

fn watch(watched: &Weak<Shared>) {
    while let Some(shared) = watched.upgrade() {
        if shared.deadline().is_some_and(|deadline| Instant::now() >= deadline) {
            return shared.stop(Stop::Time);
        }
        if shared.memory.is_some_and(|limit| resident_bytes() > limit) {
            return shared.stop(Stop::Memory);
        }
        drop(shared);
        std::thread::sleep(WATCH_INTERVAL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_for_stop(budget: &Budget) -> Stop {
        loop {
            match budget.check() {
                Ok(()) => std::thread::yield_now(),
                Err(stop) => return stop,
            }
        }
    }

    #[test]
    fn each_limit_gives_its_reason() {
        let no_time = Budget::new(Limits { time: Some(Duration::ZERO), memory: None });
        assert_eq!(wait_for_stop(&no_time), Stop::Time);
        let no_memory = Budget::new(Limits { time: None, memory: Some(1) });
        assert_eq!(wait_for_stop(&no_memory), Stop::Memory);
    }

    #[test]
    fn a_part_ends_with_the_whole_but_not_the_reverse() {
        let whole = Budget::unlimited();
        let (first, second) = (whole.part(None), whole.part(None));
        first.cancel();
        assert_eq!((whole.check(), second.check()), (Ok(()), Ok(())));
        whole.cancel();
        assert_eq!(second.check(), Err(Stop::Interrupted));
    }

    #[test]
    fn time_set_aside_by_a_part_is_taken_from_the_whole() {
        let hour = Duration::from_secs(3600);
        let whole = Budget::new(Limits { time: Some(hour), memory: None });
        whole.part(None).set_aside(hour);
        assert_eq!(wait_for_stop(&whole), Stop::Time);
    }

    #[test]
    fn a_quota_ends_the_turn_of_the_parts_but_not_their_polls() {
        let turn = Budget::unlimited().part(None);
        let part = turn.part(None);
        turn.allow(10);
        assert_eq!((part.spend(6), part.work_left()), (Ok(()), 4));
        assert_eq!((part.spend(6), part.check()), (Err(Stop::Turn), Ok(())));
        turn.allow(1);
        assert_eq!((part.spend(0), turn.work()), (Ok(()), 12));
    }

    #[test]
    fn a_part_of_the_work_ends_for_good() {
        let whole = Budget::unlimited();
        let part = whole.part_of_work(1 << 50);
        assert_eq!(part.spend(1 << 50), Ok(()));
        assert_eq!((part.spend(1), whole.check()), (Err(Stop::Time), Ok(())));
    }

    #[test]
    fn a_refused_reservation_leaves_the_budget_running() {
        let budget = Budget::new(Limits { time: None, memory: Some(1 << 40) });
        assert_eq!(budget.reserve(1 << 41), Err(Stop::Memory));
        assert_eq!(budget.reserve(1 << 20), Ok(()));
    }
}
