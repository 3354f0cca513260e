//! Runs each engine on a thread of its own, and lets only so many of them compute at a time. The
//! engine that has had the least of its share goes next, so none is ever restarted.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use wherefore_smt::{Failure, Terms};
use wherefore_system::{Budget, STACK_BYTES, Stop};

use crate::board::{Board, Listener, lock};
use crate::{Doubt, Engine, Outcome, Task};

/// [`Worker::poll`], for code that also runs without a worker.
pub(crate) type Poll<'a> = &'a dyn Fn() -> Result<(), Stop>;

const TURN: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// `None` for all that suit the program.
    pub engine: Option<Engine>,
    pub threads: usize,
}

/// Evidence that fails its check, or engines that disagree.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Defect(pub String);

/// Why an engine stops short of a verdict.
#[derive(Clone, Debug)]
pub(crate) enum GiveUp {
    Stopped(Stop),
    Because(Doubt),
    NoSolver(String),
    Defect(String),
}

impl GiveUp {
    pub(crate) fn because(reason: &str) -> Self {
        Self::Because(Doubt::new(reason))
    }
}

impl From<Stop> for GiveUp {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Failure> for GiveUp {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Stopped(stop) => Self::Stopped(stop),
            Failure::Missing(missing) => Self::NoSolver(missing.to_string()),
            Failure::Refused(_) => Self::Because(Doubt::new(failure)),
        }
    }
}

/// Decides the task's properties. The listener hears of each verdict as soon as it is checked.
pub fn prove(
    task: Task<'_>,
    settings: Settings,
    budget: &Budget,
    listener: Listener<'_>,
) -> Result<Vec<Outcome>, Defect> {
    if task.properties.is_empty() {
        return Ok(Vec::new());
    }
    let board = Board::new(task, budget, listener);
    let plan = settings.engine.map_or_else(|| Engine::plan(task.program), |only| vec![(only, 1)]);
    let turns = Turns::new(settings.threads.max(1), plan.len());
    let ends: Vec<_> = std::thread::scope(|scope| {
        let start = |(seat, &(engine, share)): (usize, &(Engine, u32))| {
            let (board, turns) = (&board, &turns);
            let work = move || {
                let end = engine.run(&Worker::new(board, turns, seat, (engine, share)));
                if matches!(end, Err(GiveUp::Defect(_))) {
                    board.budget.cancel();
                }
                end
            };
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
                .expect("a thread")
        };
        let threads: Vec<_> = plan.iter().enumerate().map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    let doubt = most_telling(ends.into_iter().filter_map(Result::err), budget)?;
    let doubt = board.obstacle().cloned().unwrap_or(doubt);
    Ok(board.into_outcomes(&doubt))
}

fn most_telling(ends: impl Iterator<Item = GiveUp>, budget: &Budget) -> Result<Doubt, Defect> {
    let mut doubts = Vec::from_iter(budget.check().err().map(|stop| (2, Doubt::new(stop))));
    for end in ends {
        doubts.push(match end {
            GiveUp::Defect(cause) => return Err(Defect(cause)),
            GiveUp::NoSolver(advice) => (4, Doubt::new(advice)),
            GiveUp::Because(doubt) => (if doubt.span.is_none() { 1 } else { 3 }, doubt),
            GiveUp::Stopped(stop) => (0, Doubt::new(stop)),
        });
    }
    Ok(doubts
        .into_iter()
        .max_by_key(|it| it.0)
        .map_or_else(|| Doubt::new("no engine decided it"), |it| it.1))
}

struct Turns {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// The engines that have not ended.
    active: AtomicUsize,
}

struct Queue {
    free_cores: usize,
    /// For each seat whose engine waits: the time that it has had, over its share.
    waiting: Vec<Option<Duration>>,
}

impl Turns {
    fn new(cores: usize, seats: usize) -> Self {
        let queue = Queue { free_cores: cores, waiting: vec![Some(Duration::ZERO); seats] };
        Self { queue: Mutex::new(queue), changed: Condvar::new(), active: seats.into() }
    }

    /// Gives up a core if the seat has one, and then waits for one if it has a claim.
    fn exchange(&self, seat: usize, has_core: bool, claim: Option<Duration>) {
        let mut queue = lock(&self.queue);
        queue.free_cores += usize::from(has_core);
        queue.waiting[seat] = claim;
        self.changed.notify_all();
        let Some(claim) = claim else { return };
        let must_wait = |queue: &mut Queue| {
            let is_ahead = |(other, theirs): (usize, &Option<_>)| {
                theirs.is_some_and(|it| (it, other) < (claim, seat))
            };
            queue.waiting.iter().enumerate().filter(|&it| is_ahead(it)).count() >= queue.free_cores
        };
        let mut queue =
            self.changed.wait_while(queue, must_wait).unwrap_or_else(PoisonError::into_inner);
        queue.free_cores -= 1;
        queue.waiting[seat] = None;
    }
}

/// An engine's hold on a core.
pub(crate) struct Worker<'a> {
    pub(crate) board: &'a Board<'a>,
    pub(crate) engine: Engine,
    turns: &'a Turns,
    seat: usize,
    share: u32,
    earlier_turns: Cell<Duration>,
    turn_start: Cell<Instant>,
}

impl<'a> Worker<'a> {
    fn new(
        board: &'a Board<'a>,
        turns: &'a Turns,
        seat: usize,
        (engine, share): (Engine, u32),
    ) -> Self {
        turns.exchange(seat, false, Some(Duration::ZERO));
        let (earlier_turns, turn_start) = (Cell::default(), Cell::new(Instant::now()));
        Self { board, engine, turns, seat, share, earlier_turns, turn_start }
    }

    /// Every loop that can run long calls this.
    pub(crate) fn poll(&self) -> Result<(), Stop> {
        self.board.budget.check()?;
        if self.turn_start.get().elapsed() > TURN {
            self.earlier_turns.set(self.used());
            self.turns.exchange(self.seat, true, Some(self.earlier_turns.get() / self.share));
            self.turn_start.set(Instant::now());
        }
        self.board.budget.check()
    }

    /// Leaves the core to others for a moment.
    pub(crate) fn rest(&self) -> Result<(), Stop> {
        self.earlier_turns.set(self.used());
        self.turns.exchange(self.seat, true, None);
        std::thread::sleep(TURN / 20);
        self.turns.exchange(self.seat, false, Some(self.earlier_turns.get() / self.share));
        self.turn_start.set(Instant::now());
        self.board.budget.check()
    }

    /// Also keeps an arena from taking the memory that the other engines need.
    pub(crate) fn poll_with(&self, terms: &Terms) -> Result<(), GiveUp> {
        self.poll()?;
        let is_large =
            terms.bytes() > 64 << 20 && self.board.budget.reserve(3 * terms.bytes()).is_err();
        match is_large || terms.depth() > Terms::MAX_DEPTH {
            true => Err(GiveUp::because("the formulas grew too large")),
            false => Ok(()),
        }
    }

    /// The time that this engine has computed for.
    pub(crate) fn used(&self) -> Duration {
        self.earlier_turns.get() + self.turn_start.get().elapsed()
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.turns.active.load(Ordering::Relaxed) == 1
    }

    pub(crate) fn progress(&self, line: std::fmt::Arguments<'_>) {
        self.board.budget.set_progress(format!("{}: {line}", self.engine));
    }
}

#[cfg(test)]
impl Worker<'_> {
    /// Lends a worker on a program whose one property is its assertions.
    pub(crate) fn on(text: &str, work: impl FnOnce(&Worker<'_>)) {
        let mut sources = wherefore_source::Sources::default();
        let file = sources.add("test.c", text);
        let program = &wherefore_c::lower(&mut sources, file, &Default::default()).unwrap().program;
        let properties = &[crate::Property::Errors(program.errors.ids().collect())];
        let task = Task { program, sources: &sources, entry: program.entry.unwrap(), properties };
        let (board, turns) = (Board::new(task, &Budget::unlimited(), &|_, _| {}), Turns::new(1, 1));
        work(&Worker::new(&board, &turns, 0, (Engine::Execution, 1)));
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.board.budget.cancel();
        }
        self.turns.active.fetch_sub(1, Ordering::Relaxed);
        self.turns.exchange(self.seat, true, None);
    }
}
