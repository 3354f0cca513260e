//! Plain execution. It finds violations by chance, and proves a program that has only one run.

use std::time::Duration;

use wherefore_program::interpret::Halt;

use super::{Chance, constants};
use crate::Argument;
use crate::flow::Goal;
use crate::run::{drive, record};
use crate::schedule::{GiveUp, Worker};

/// The limits on a run's steps. Each gets an equal part of the time; the last keeps rising.
const FUEL: [u64; 3] = [20_000, 1_000_000, 16_000_000];
/// With no other engine left, chance gets this long.
const LAST_RESORT: Duration = Duration::from_secs(3);

pub(super) fn run(worker: &Worker<'_>) -> Result<(), GiveUp> {
    let (board, task) = (worker.board, worker.board.task);
    let (constants, mut fuel, mut spent) = (constants(task.program), FUEL, [Duration::ZERO; 3]);
    // Until some run reads an input, there is only one to be run.
    let (mut has_inputs, mut is_cut_short) = (false, [false; 3]);
    for seed in 0.. {
        let tiers = (0..FUEL.len()).filter(|&tier| tier == 0 || is_cut_short[tier - 1]);
        let tier = if has_inputs { tiers.min_by_key(|&it| spent[it]).unwrap_or(0) } else { 0 };
        let (mut chance, start) = (Chance::new(seed, &constants), worker.used());
        let end = drive(task, &mut chance, fuel[tier], &board.budget, &|| worker.poll())?;
        let is_news = match (&end.halt, task.violated_by(&end.halt)) {
            (Halt::Unsupported(_), _) => board.obstacle().is_none(),
            (_, violated) => violated.is_some_and(|it| board.is_open(Goal::Property(it))),
        };
        if is_news {
            board.submit(
                worker.engine,
                record(worker, Chance::new(seed, &constants), fuel[tier])?,
            )?;
        }
        let is_cut = end.halt == Halt::OutOfFuel && !end.is_endless;
        has_inputs |= chance.answers > 0;
        if !has_inputs && !is_cut {
            board.check_provable()?;
            let folded = if end.leaps > 0 { ", with its long loops folded" } else { "" };
            let method =
                format!("the program reads no input, and its one run was executed{folded}");
            return board.holds(&board.open_properties(), &Argument::new(worker.engine, method));
        }
        if !has_inputs && end.steps < fuel[0] {
            return Err(GiveUp::because("the run needs too much memory"));
        }
        if !has_inputs || (tier == 2 && is_cut && seed % 2 == 0) {
            fuel[tier] = fuel[tier].saturating_mul(if has_inputs { 2 } else { 32 });
        } else if fuel[0] > FUEL[0] {
            fuel = [FUEL[0], FUEL[1], FUEL[2].max(fuel[0])];
        }
        is_cut_short[tier] |= is_cut;
        spent[tier] += worker.used() - start;
        if has_inputs && worker.is_alone() && worker.used() > LAST_RESORT {
            return Err(GiveUp::because(&format!("{seed} trial runs showed no violation")));
        }
    }
    Ok(())
}
