//! Runs on the reference interpreter: the only source of violations.

mod fold;
mod record;
mod scopes;
mod script;
mod shadow;

use wherefore_program::interpret::{Address, Environment, Halt, Machine, Memory, Overflow};
use wherefore_program::{InputSource, InputStatus, Type};
use wherefore_source::Span;
use wherefore_system::{Budget, Stop, Trace};

pub(crate) use fold::Leap;
pub(crate) use script::Script;

use crate::Task;
use crate::worker::{GiveUp, Worker};
use record::{Recorded, Recorder};

use crate::tuning::{FOLD_WORK, MAX_STRETCHES_BETWEEN_FOLDS, SCRIPT_STEPS, STEP_WORK, STRETCH};

const MAX_CALL_DEPTH: usize = 500_000;

#[derive(Clone, Debug)]
pub struct Run {
    pub halt: Halt,
    /// The statement at which it ends.
    pub end: Span,
    pub trace: Trace,
    /// All that the environment supplied, in order.
    pub answers: Vec<Answer>,
    pub sources: Vec<InputSource>,
}

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    /// A position in [`Run::sources`]; `None` for a cell that is read before it is written.
    pub source: Option<u32>,
    pub ty: Type,
    pub value: i64,
    pub span: Span,
}

/// An environment that also hears of folded loops.
pub(crate) trait World: Environment {
    fn leap(&mut self, _memory: &Memory, _leap: &Leap, _span: Span) {}
}

pub(crate) struct End {
    /// `OutOfFuel` also for a run that needs too much memory.
    pub(crate) halt: Halt,
    pub(crate) span: Span,
    pub(crate) stray_access: Option<String>,
    pub(crate) steps: u64,
    pub(crate) leaps: u64,
    /// The run has come back to a state that it was in, with no input between.
    pub(crate) is_endless: bool,
}

/// Runs the program for about `fuel` steps, not counting those of folded loops.
pub(crate) fn drive(
    task: Task<'_>,
    world: &mut impl World,
    fuel: u64,
    budget: &Budget,
) -> Result<End, Stop> {
    let mut end = End {
        halt: Halt::OutOfFuel,
        span: Span::NONE,
        stray_access: None,
        steps: 0,
        leaps: 0,
        is_endless: false,
    };
    let mut machine = match Machine::new(task.program, task.entry, Overflow::Fault) {
        Ok(machine) => machine,
        Err(halt) => return Ok(End { halt, ..end }),
    };
    let (mut pause, mut wait, reserve) =
        (4, 4, std::cell::LazyCell::new(|| budget.memory_left().map(|it| it / 3)));
    while end.halt == Halt::OutOfFuel && end.steps < fuel && !end.is_endless {
        end.halt = machine.run(world, STRETCH);
        // How far a run gets in its last stretch is not known.
        budget
            .spend(STEP_WORK * if end.halt == Halt::OutOfFuel { STRETCH } else { STRETCH / 8 })?;
        end.steps += STRETCH;
        let is_large = end.steps.is_multiple_of(64 * STRETCH) && budget.memory_left() < *reserve;
        if is_large || machine.frames().len() > MAX_CALL_DEPTH {
            break;
        }
        wait -= 1;
        if wait > 0 || end.halt != Halt::OutOfFuel {
            continue;
        }
        // The pauses must not keep falling into a procedure that the loop calls.
        end.halt = machine.run(world, end.steps / STRETCH % 7);
        while end.halt == Halt::OutOfFuel
            && machine.frames().last().is_some_and(|it| it.statement > 0)
        {
            end.halt = machine.run(world, 1);
        }
        budget.count(FOLD_WORK);
        pause = (2 * pause).min(MAX_STRETCHES_BETWEEN_FOLDS);
        if let Some(leap) =
            fold::find(task.program, &machine).filter(|_| end.halt == Halt::OutOfFuel)
        {
            leap.cells.iter().for_each(|&(address, value)| _ = machine.set_cell(address, value));
            world.leap(machine.memory(), &leap, machine.span());
            (end.leaps, end.is_endless, pause) = (end.leaps + 1, leap.cells.is_empty(), 1);
        }
        wait = pause;
    }
    Ok(End { span: machine.span(), stray_access: machine.stray_access(), ..end })
}

/// Runs the program and keeps what a report needs of the run.
pub(crate) fn record(
    worker: &Worker<'_>,
    environment: impl Environment,
    fuel: u64,
) -> Result<Run, Stop> {
    let (board, mut recorder) = (worker.board, Recorder::new(worker.board.task, environment));
    let end = drive(board.task, &mut recorder, fuel, worker.budget)?;
    Ok(recorder.finish(end))
}

/// Plays the run that a solver has found, and says whether it ends in something new.
pub(crate) fn confirm(worker: &Worker<'_>, script: Script) -> Result<bool, GiveUp> {
    worker.board.submit(worker.engine, record(worker, script, SCRIPT_STEPS)?)
}

/// Runs the program on the inputs of a stored trace. Gives `None` if they cannot be read.
pub fn replay(task: Task<'_>, trace: &Trace, budget: &Budget) -> Result<Option<Run>, Stop> {
    let Some(values) = record::inputs_of(trace) else { return Ok(None) };
    let mut recorder = Recorder::new(task, Tape(values.peekable()));
    let end = drive(task, &mut recorder, u64::MAX, budget)?;
    Ok(Some(recorder.finish(end)))
}

struct Tape<I: Iterator>(std::iter::Peekable<I>);

impl<I: Iterator<Item = Recorded>> Tape<I> {
    fn value(&mut self, ty: Type) -> Option<i64> {
        match (self.0.next()?, ty) {
            (Recorded::Value(value), _) if ty.is_float() => Some(ty.float_of_integer(value.into())),
            (Recorded::Value(value), _) => Some(value),
            (Recorded::Real([value, _]), Type::F32) | (Recorded::Real([_, value]), Type::F64) => {
                value
            }
            _ => None,
        }
    }
}

impl<I: Iterator<Item = Recorded>> Environment for Tape<I> {
    fn input(&mut self, source: &InputSource, ty: Type, _: Span) -> Option<i64> {
        let InputSource::StdinStatus { .. } = source else { return self.value(ty) };
        Some(match self.0.next_if(|word| matches!(word, Recorded::Failure(_))) {
            Some(Recorded::Failure(status)) => status as i64,
            _ => InputStatus::Ready as i64,
        })
    }

    fn undefined(&mut self, memory: &Memory, address: Address, _: Span) -> Option<i64> {
        self.value(memory.object(address.object)?.shape.cell_type(address.offset as u64))
    }
}
