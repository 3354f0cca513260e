//! Plain execution. It finds violations by chance, and proves a program that has only one run,
//! or only those that the choices of the library and the compiler make.

use std::time::Duration;

use wherefore_program::interpret::{Environment, Halt};
use wherefore_program::{InputSource, Type};
use wherefore_source::Span;

use super::{Chance, constants};
use crate::Argument;
use crate::flow::Goal;
use crate::run::{End, World, drive, record};
use crate::schedule::{GiveUp, Worker};

/// The limits on a run's steps at first. The last keeps rising.
const FUEL: [u64; 3] = [20_000, 1_000_000, 16_000_000];
/// With no other engine left, chance gets this long.
const LAST_RESORT: Duration = Duration::from_secs(3);

/// The steps that all runs of a program without true inputs may take together.
const FUEL_FOR_CHOICES: u64 = 200_000_000;
const MAX_CHOICES: usize = 10_000;

/// The runs with one limit on their steps.
#[derive(Default)]
struct Tier {
    fuel: u64,
    runs: u64,
    cut_short: u64,
    /// The time spent, with that of runs that were cut short counted several times.
    cost: Duration,
}

pub(super) fn run(worker: &Worker<'_>) -> Result<(), GiveUp> {
    let constants = constants(worker.board.task.program);
    // Until some run reads an input, there is only one to be run.
    for fuel in std::iter::successors(Some(FUEL[0]), |fuel| Some(fuel.saturating_mul(50))) {
        match trial(worker, &constants, 0, fuel)? {
            (_, true) => break,
            (end, _) if end.halt != Halt::OutOfFuel || end.is_endless => {
                return conclude(worker, &end);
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
    while !worker.is_alone() || worker.used() < LAST_RESORT {
        let needed = (0..tiers.len()).filter(|&at| at == 0 || tiers[at - 1].cut_short > 0);
        let at = needed.min_by_key(|&at| tiers[at].cost).unwrap_or(0);
        let (tier, start) = (&mut tiers[at], worker.used());
        let is_cut = trial(worker, &constants, tier.runs, tier.fuel)?.0.halt == Halt::OutOfFuel;
        tier.runs += 1;
        tier.cut_short += u64::from(is_cut);
        tier.cost += (worker.used() - start) * if is_cut { 4 } else { 1 };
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
    let end = drive(board.task, &mut chance, fuel, &board.budget, &|| worker.poll())?;
    let is_news = match (&end.halt, board.task.violated_by(&end.halt)) {
        (Halt::Unsupported(_), _) => board.obstacle().is_none(),
        (_, violated) => violated.is_some_and(|it| board.is_open(Goal::Property(it))),
    };
    if is_news {
        board.submit(worker.engine, record(worker, Chance::new(seed, constants), fuel)?)?;
    }
    Ok((end, chance.answers > 0))
}

fn conclude(worker: &Worker<'_>, end: &End) -> Result<(), GiveUp> {
    worker.board.check_provable()?;
    let folded = if end.leaps > 0 { ", with its long loops folded" } else { "" };
    let method = format!("the program reads no input, and its one run was executed{folded}");
    worker.board.holds(&worker.board.open_properties(), &Argument::new(worker.engine, method))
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
        let end =
            drive(board.task, &mut choices, fuel.min(FUEL[2]), &board.budget, &|| worker.poll())?;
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
            board.check_provable()?;
            let method =
                format!("the program reads no input, and all its {runs} runs were executed");
            board.holds(&board.open_properties(), &Argument::new(worker.engine, method))?;
            return Ok(true);
        }
    }
    Ok(false)
}
