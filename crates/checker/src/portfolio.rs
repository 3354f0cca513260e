//! The one scheduler. The engine that has had the least of its share goes next.
//!
//! Shares are of counted work, never of time. On one lane the order of turns is therefore the same
//! on every machine.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use wherefore_system::{Budget, Failure, Stop};

use crate::tuning::{ATTEMPT_GROWTH, FIRST_ATTEMPT, MAX_RIVALS, SHORTEST_TURN, TURN_DIVISOR};

/// One way to answer some properties. It publishes each answer as soon as it has it.
pub trait Engine: Send {
    fn name(&self) -> &str;

    /// Works until [`Budget::spend`] ends the turn, and passes that error on to get another one.
    /// Any other result is its last. `turn` is the same budget each time, and its line of progress
    /// says how far the engine has come.
    fn advance(&mut self, turn: &Budget) -> Result<(), Failure>;

    /// False once others have answered all that it could.
    fn is_needed(&self) -> bool {
        true
    }

    /// Whether it loses its work when a turn ends. It then gets few and long ones.
    fn restarts(&self) -> bool {
        false
    }
}

/// An engine's claim on the work.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// In proportion to the others'.
    pub weight: u64,
    /// The work that a rival of weight 1 does before this engine starts.
    pub delay: u64,
}

impl Share {
    pub const EVEN: Self = Self { weight: 1, delay: 0 };
}

struct Seat<'a> {
    name: String,
    /// Absent during its turn, and after its last.
    engine: Option<Box<dyn Engine + 'a>>,
    share: Share,
    budget: Budget,
    /// The limit that has made it give up.
    lack: Option<Stop>,
}

impl Seat<'_> {
    fn claim(&self) -> u64 {
        self.share.delay + self.budget.work() / self.share.weight
    }
}

struct Turn<'a> {
    seat: usize,
    engine: Box<dyn Engine + 'a>,
    budget: Budget,
}

pub struct Portfolio<'a> {
    /// Is cancelled when an engine fails, to end the turns on other lanes.
    budget: Budget,
    seats: Vec<Seat<'a>>,
    /// The seats that wait for a turn, each after its claim.
    waiting: BTreeSet<(u64, usize)>,
}

impl<'a> Portfolio<'a> {
    pub fn new(budget: &Budget) -> Self {
        Self { budget: budget.part(None), seats: Vec::new(), waiting: BTreeSet::new() }
    }

    /// Of engines with equal claims, the one that was added first goes first.
    pub fn add(&mut self, engine: impl Engine + 'a, share: Share) {
        debug_assert!(share.weight > 0);
        self.waiting.insert((share.delay, self.seats.len()));
        self.seats.push(Seat {
            name: engine.name().to_owned(),
            engine: Some(Box::new(engine)),
            share,
            budget: self.budget.part(None),
            lack: None,
        });
    }

    /// Gives one engine a turn. False if none is left.
    pub fn step(&mut self) -> Result<bool, Failure> {
        let Some(mut turn) = self.start_turn(1) else { return Ok(false) };
        self.budget.check()?;
        let outcome = turn.engine.advance(&turn.budget);
        self.end_turn(turn, outcome).map(|()| true)
    }

    /// Gives turns until no engine is left, to at most `lanes` engines at a time. An engine that
    /// runs out of memory ends alone: see [`Self::lack`].
    pub fn run(&mut self, lanes: usize) -> Result<(), Failure> {
        let (portfolio, failure) = (Mutex::new(self), Mutex::new(None));
        let lane = || {
            if let Err(own) = run_lane(&portfolio, lanes) {
                keep_worse(&mut lock(&failure), own);
                lock(&portfolio).budget.cancel();
            }
        };
        rayon::in_place_scope(|scope| {
            (1..lanes).for_each(|_| scope.spawn(|_| lane()));
            lane();
        });
        lock(&failure).take().map_or(Ok(()), Err)
    }

    /// Like `run` on one lane, and notes the progress after each turn.
    pub fn run_noting(&mut self, note: impl Fn(&str)) -> Result<(), Failure> {
        loop {
            let outcome = self.step();
            note(&self.progress());
            if !outcome? {
                return Ok(());
            }
        }
    }

    /// The limit that has made some engine give up while the others went on.
    pub fn lack(&self) -> Option<Stop> {
        self.seats.iter().find_map(|seat| seat.lack)
    }

    /// How far each engine has come.
    pub fn progress(&self) -> String {
        let line = |seat: &Seat<'_>| {
            let progress = seat.budget.progress();
            match seat.lack {
                None if progress.is_empty() => None,
                None => Some(format!("{}: {progress}", seat.name)),
                Some(lack) if progress.is_empty() => Some(format!("{}: {lack}", seat.name)),
                Some(lack) => Some(format!("{}: {progress}, then {lack}", seat.name)),
            }
        };
        self.seats.iter().filter_map(line).collect::<Vec<_>>().join("; ")
    }

    fn start_turn(&mut self, lanes: usize) -> Option<Turn<'a>> {
        let (index, engine) = loop {
            let (_, index) = self.waiting.pop_first()?;
            if let Some(engine) = self.seats[index].engine.take().filter(|it| it.is_needed()) {
                break (index, engine);
            }
        };
        let seat = &self.seats[index];
        let done = seat.budget.work();
        let quota = match engine.restarts() {
            true if self.waiting.is_empty() => u64::MAX,
            true => self.attempt(done),
            false => SHORTEST_TURN.max(done / TURN_DIVISOR / lanes as u64),
        };
        seat.budget.allow(quota);
        Some(Turn { seat: index, engine, budget: seat.budget.clone() })
    }

    /// The turn of an engine that starts again. Under a time limit it leaves room for its rivals.
    fn attempt(&self, done: u64) -> u64 {
        let limit = self.budget.time_limit().map(|limit| u64::try_from(limit.as_nanos()));
        let rivals = (self.waiting.len() as u64 + 1).min(MAX_RIVALS);
        let even_share = limit.and_then(Result::ok).unwrap_or(u64::MAX) / rivals;
        match done {
            0 => FIRST_ATTEMPT.min(even_share / 2).max(1),
            _ => done.saturating_mul(ATTEMPT_GROWTH).min(even_share).max(done.saturating_mul(2)),
        }
    }

    fn end_turn(&mut self, turn: Turn<'a>, outcome: Result<(), Failure>) -> Result<(), Failure> {
        let seat = &mut self.seats[turn.seat];
        tracing::debug!(
            engine = seat.name,
            work = seat.budget.work(),
            goes_on = matches!(outcome, Err(Failure::Stopped(Stop::Turn))),
            "{}",
            seat.budget.progress()
        );
        match outcome {
            Err(Failure::Stopped(Stop::Turn)) => {
                seat.engine = Some(turn.engine);
                self.waiting.insert((seat.claim(), turn.seat));
            }
            Err(Failure::Stopped(stop)) => {
                self.budget.check()?;
                seat.lack = Some(stop);
            }
            outcome => outcome?,
        }
        Ok(())
    }
}

/// A lane that finds no engine waiting can end: each engine in a turn has a lane of its own.
fn run_lane(portfolio: &Mutex<&mut Portfolio<'_>>, lanes: usize) -> Result<(), Failure> {
    loop {
        let mut shared = lock(portfolio);
        if shared.waiting.is_empty() {
            return Ok(());
        }
        shared.budget.check()?;
        let Some(mut turn) = shared.start_turn(lanes) else { return Ok(()) };
        drop(shared);
        let outcome = turn.engine.advance(&turn.budget);
        lock(portfolio).end_turn(turn, outcome)?;
    }
}

/// A defect or bad input matters more than the stop that it, or a limit, causes on other lanes.
fn keep_worse(kept: &mut Option<Failure>, other: Failure) {
    let is_stop = |failure: &Failure| matches!(failure, Failure::Stopped(_));
    if kept.as_ref().is_none_or(|kept| is_stop(kept) && !is_stop(&other)) {
        *kept = Some(other);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
