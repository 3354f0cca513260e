//! Shares the time between the tasks of one model, so that a hard one starves no other.
//!
//! Each first gets a short turn. Those that it is too short for start again with a longer one.

use std::cell::OnceCell;
use std::time::Duration;

use wherefore_system::{Budget, Failure, Stop};

const FIRST_TURN: Duration = Duration::from_secs(1);
/// With no time limit, each round's turns are this many times as long as the last one's.
const GROWTH: u32 = 30;
/// Thinner shares than among this many tasks would let none of them finish.
const MAX_RIVALS: u32 = 10;

pub(super) struct Turn<'a> {
    whole: &'a Budget,
    length: Option<Duration>,
    own: OnceCell<Budget>,
    /// Whether it is a first turn, after which others wait.
    pub(super) is_short: bool,
}

impl Turn<'_> {
    /// The turn starts with the first call.
    pub(super) fn budget(&self) -> &Budget {
        self.own.get_or_init(|| self.whole.part(self.length))
    }
}

/// `attempt` fails with `Stop::Time` to get another turn, and with `Stop::Memory` to give up.
pub(super) fn take_turns<T>(
    budget: &Budget,
    mut open: Vec<T>,
    mut attempt: impl FnMut(&T, &Turn<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut result, mut round) = (Ok(()), 0);
    while !open.is_empty() {
        let (mut unfinished, mut waiting) = (Vec::new(), open.len());
        for task in open {
            budget.check()?;
            // Tasks that have had a long turn take nothing from those that still wait for theirs.
            let has_time_limit = budget.time_left().is_some();
            let rivals =
                if round > 0 && has_time_limit { waiting } else { waiting + unfinished.len() };
            waiting -= 1;
            let length = (rivals > 1).then(|| length(budget, round, rivals));
            let turn = Turn {
                whole: budget,
                length,
                own: OnceCell::new(),
                is_short: round == 0 && rivals > 1,
            };
            match attempt(&task, &turn) {
                Err(Failure::Stopped(Stop::Time))
                    if turn.is_short || turn.budget().check().is_err() =>
                {
                    unfinished.push(task)
                }
                // What is too little for one task may be enough for the next.
                lack @ Err(Failure::Stopped(Stop::Memory | Stop::Time)) => result = lack,
                outcome => outcome?,
            }
        }
        (open, round) = (unfinished, round + 1);
    }
    result
}

fn length(budget: &Budget, round: u32, rivals: usize) -> Duration {
    let rivals = rivals.min(MAX_RIVALS as usize) as u32;
    match budget.time_left() {
        None => FIRST_TURN.saturating_mul(GROWTH.saturating_pow(round)),
        Some(left) if round == 0 => FIRST_TURN.min(left / (2 * rivals)),
        // More than an even share, since starting again wastes what was done.
        Some(left) => left / (rivals + 1) * 2,
    }
}
