//! Plain execution. It finds violations by chance, and proves a program that has only one run,
//! or only those that the choices of the library and the compiler make.

use wherefore_flow::Goal;
use wherefore_program::interpret::{Environment, Halt};
use wherefore_program::{InputSource, Type};
use wherefore_source::Span;

use super::{Chance, constants};
use crate::Argument;
use crate::run::{End, World, drive, record};
use crate::tuning::{FUEL, FUEL_FOR_CHOICES, LAST_RESORT, MAX_CHOICES};
use crate::worker::{GiveUp, Worker};

/// The runs with one limit on their steps.
#[derive(Default)]
struct Tier {
    fuel: u64,
    runs: u64,
    cut_short: u64,
    /// The work done, with that of runs that were cut short counted several times.
    cost: u64,
}

pub(super) fn run(worker: &Worker<'_>) -> Result<(), GiveUp> {
    let constants = constants(worker.board.task.program);
    // Until some run reads an input, there is only one to be run.
    for fuel in std::iter::successors(Some(FUEL[0]), |fuel| Some(fuel.saturating_mul(50))) {
        match trial(worker, &constants, 0, fuel)? {
            (_, true) => break,
            (end, _) if end.halt != Halt::OutOfFuel || end.is_endless => {
                return worker.board.holds(&Argument::by_execution(worker, 1, end.leaps > 0)?);
            }
            (end, _) if end.steps < fuel => {
                return Err(GiveUp::because("the run needs too much memory"));
            }
            _ => {}
        }
    }
    if try_all_choices(worker)? {
        return Ok(());
    }
    let mut tiers = FUEL.map(|fuel| Tier { fuel, ..Tier::default() });
    while !worker.is_alone() || worker.budget.work() < LAST_RESORT {
        let needed = (0..tiers.len()).filter(|&at| at == 0 || tiers[at - 1].cut_short > 0);
        let at = needed.min_by_key(|&at| tiers[at].cost).unwrap_or(0);
        let (tier, start) = (&mut tiers[at], worker.budget.work());
        let is_cut = trial(worker, &constants, tier.runs, tier.fuel)?.0.halt == Halt::OutOfFuel;
        tier.runs += 1;
        if tier.runs.is_power_of_two() {
            worker.progress(format_args!("{} trial runs of up to {} steps", tier.runs, tier.fuel));
        }
        tier.cut_short += u64::from(is_cut);
        tier.cost += (worker.budget.work() - start) * if is_cut { 4 } else { 1 };
        if at + 1 == FUEL.len() && is_cut && tier.cut_short.is_multiple_of(3) {
            tier.fuel *= 2;
        }
    }
    Err(GiveUp::because(&format!(
        "{} trial runs showed no violation",
        tiers.iter().map(|it| it.runs).sum::<u64>()
    )))
}

/// Makes one run and reports what it shows. Says how it ended, and whether it read any input.
fn trial(
    worker: &Worker<'_>,
    constants: &[i64],
    seed: u64,
    fuel: u64,
) -> Result<(End, bool), GiveUp> {
    let (board, mut chance) = (worker.board, Chance::new(seed, constants));
    let end = drive(board.task, &mut chance, fuel, worker.budget)?;
    let is_news = match (&end.halt, board.task.violated_by(&end.halt)) {
        (Halt::Unsupported(_), _) => board.obstacle().is_none(),
        (_, violated) => violated.is_some_and(|it| board.is_open(Goal::Property(it))),
    };
    if is_news {
        board.submit(worker.engine, record(worker, Chance::new(seed, constants), fuel)?)?;
    }
    Ok((end, chance.answers > 0))
}

/// Says whether an allocation succeeds and the like, and refuses every other input.
#[derive(Clone, Default)]
struct Choices {
    /// Those beyond these are true.
    made: Vec<bool>,
    next: usize,
}

impl Choices {
    /// Goes on to the next run in depth-first order, if there is one.
    fn advance(&mut self) -> bool {
        let Some(last) = self.made.iter().rposition(|&choice| choice) else { return false };
        self.made.truncate(last);
        self.made.push(false);
        self.next = 0;
        true
    }
}

impl Environment for Choices {
    fn input(&mut self, source: &InputSource, ty: Type, _: Span) -> Option<i64> {
        if !matches!(source, InputSource::Volatile(_) | InputSource::Choice(_))
            || ty != Type::Bool
            || self.next == MAX_CHOICES
        {
            return None;
        }
        self.next += 1;
        self.made.resize(self.made.len().max(self.next), true);
        Some(self.made[self.next - 1].into())
    }
}

impl World for Choices {}

/// Executes every run, if there are few. Says whether that has settled all properties.
fn try_all_choices(worker: &Worker<'_>) -> Result<bool, GiveUp> {
    let (board, mut choices, mut fuel) = (worker.board, Choices::default(), FUEL_FOR_CHOICES);
    for runs in 1u64.. {
        let before = choices.clone();
        let end = drive(board.task, &mut choices, fuel.min(FUEL[2]), worker.budget)?;
        if matches!(end.halt, Halt::NeedsInput | Halt::OutOfFuel | Halt::Unsupported(_))
            && !end.is_endless
        {
            break;
        }
        if board.task.violated_by(&end.halt).is_some_and(|it| board.is_open(Goal::Property(it))) {
            board.submit(worker.engine, record(worker, before, fuel)?)?;
        }
        fuel = fuel.saturating_sub(end.steps);
        if !choices.advance() {
            board.holds(&Argument::by_execution(worker, runs, end.leaps > 0)?)?;
            return Ok(true);
        }
    }
    Ok(false)
}
