//! What an engine works with: its budget, which ends its turns, and the board.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use wherefore_flow::{Flow, Goal, Unbuilt};
use wherefore_smt::{Failure, Terms};
use wherefore_system::{Budget, Stop};

use crate::board::Board;
use crate::tuning::{LARGE_ARENA_BYTES, TERM_BYTE_WORK, VISIT_WORK};
use crate::{Doubt, Engine};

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

    /// What to say when a solver's run reaches a goal and the interpreter does not follow.
    pub(crate) fn unconfirmed(flow: &Flow, goal: Goal) -> Self {
        let Goal::Obstacle(at) = goal else {
            return Self::because("a possible violation could not be replayed");
        };
        Self::Because(Doubt::unmodelled(&flow.obstacles[at].construct, flow.obstacles[at].span))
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

impl From<Unbuilt> for GiveUp {
    fn from(unbuilt: Unbuilt) -> Self {
        match unbuilt {
            Unbuilt::Stopped(stop) => Self::Stopped(stop),
            _ => Self::Because(Doubt::new(unbuilt)),
        }
    }
}

pub(crate) struct Worker<'a> {
    pub(crate) board: &'a Board<'a>,
    pub(crate) engine: Engine,
    /// Every loop that can run long spends from it, and waits there between turns.
    pub(crate) budget: &'a Budget,
    /// The size of the arena at the last look.
    arena_bytes: Cell<usize>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(board: &'a Board<'a>, engine: Engine, budget: &'a Budget) -> Self {
        Self { board, engine, budget, arena_bytes: Cell::new(0) }
    }

    /// Counts the visit of a node and the terms that it has made. Also keeps an arena from taking
    /// the memory that the other engines need.
    pub(crate) fn poll_with(&self, terms: &Terms) -> Result<(), GiveUp> {
        let growth = terms.bytes().saturating_sub(self.arena_bytes.replace(terms.bytes()));
        self.budget.spend(VISIT_WORK + TERM_BYTE_WORK * growth as u64)?;
        let is_large =
            terms.bytes() > LARGE_ARENA_BYTES && self.budget.reserve(3 * terms.bytes()).is_err();
        match is_large || terms.depth() > Terms::MAX_DEPTH {
            true => Err(GiveUp::because("the formulas grew too large")),
            false => Ok(()),
        }
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.board.active.load(Ordering::Relaxed) == 1
    }

    pub(crate) fn progress(&self, line: std::fmt::Arguments<'_>) {
        tracing::debug!(engine = self.engine.name(), work = self.budget.work(), "{line}");
        self.budget.set_progress(line.to_string());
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
        let task =
            crate::Task { program, sources: &sources, entry: program.entry.unwrap(), properties };
        let board = Board::new(task, &Budget::unlimited(), &|_, _| {}, (1, 1));
        work(&Worker::new(&board, Engine::Execution, &board.budget));
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.board.budget.cancel();
        }
        self.board.active.fetch_sub(1, Ordering::Relaxed);
    }
}
