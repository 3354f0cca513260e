//! Loop acceleration on one run. If some rounds of a loop add constants to cells, the run leaps over
//! as many repetitions of them as provably take the same path and add the same constants.

use std::collections::BTreeMap;

use wherefore_flow::operators::{in_range, range_of};
use wherefore_integer::Int;
use wherefore_program::interpret::{Address, Machine};
use wherefore_program::{Program, Type};
use wherefore_smt::{Range, Substitution, Term, Terms};

use super::shadow::{Cells, Shadow};
use crate::tuning::{MIN_STEPS_SAVED, REPETITIONS, WATCHED_ROUNDS};

pub(crate) struct Leap {
    pub(crate) rounds: u128,
    /// The cells that change, and their new values. There are none if the loop never ends.
    pub(crate) cells: Vec<(Address, i64)>,
}

/// A cell's type, its value now, and what each period adds to it.
type Motion = BTreeMap<Address, (Type, Int, Int)>;

/// The machine must be at the start of a block.
pub(super) fn find(program: &Program, machine: &Machine<'_>) -> Option<Leap> {
    let mut terms = Terms::default();
    let mut shadow = Shadow::new(program, machine, &mut terms, Cells::new(), None);
    let rounds: Vec<_> = std::iter::from_fn(|| Some((shadow.round()?, shadow.cells.clone())))
        .take(WATCHED_ROUNDS)
        .collect();
    let steps_per_round = (shadow.steps / rounds.len().max(1)) as u128;
    let (period, motion) = (1..=rounds.len() / REPETITIONS).find_map(|period| {
        let paths_repeat = rounds.iter().zip(&rounds[period..]).all(|(a, b)| a.0 == b.0);
        let ends = rounds.iter().skip(period - 1).step_by(period).map(|round| &round.1);
        Some((period, paths_repeat.then(|| motion(machine, &terms, ends))??))
    })?;
    // The same period again, from the state after any number of periods.
    let count = terms.declare("$count", Range::new(0, Int::power_of_two(64)), 0);
    let after = |terms: &mut Terms, (_, start, step): &(Type, Int, Int), more: i64| {
        terms.sum([(count, step.clone())], start + &(step * &Int::from(more)))
    };
    let cells =
        motion.iter().map(|(&address, it)| (address, Some(after(&mut terms, it, 0)))).collect();
    let mut shadow = Shadow::new(program, machine, &mut terms, cells, Some(count));
    (0..period).try_for_each(|_| shadow.round().map(drop))?;
    let (mut claims, ends) = (shadow.needs, shadow.cells);
    for (address, it) in &motion {
        let next = after(&mut terms, it, 1);
        claims.extend([
            terms.equal(ends[address]?, next),
            in_range(&mut terms, next, &range_of(it.0)),
        ]);
    }
    let claim = terms.and(claims);
    let periods = longest_stretch(&mut terms, claim, count);
    let moving = motion.iter().filter(|it| !it.1.2.is_zero());
    let cells: Vec<_> = moving
        .map(|(&at, (_, start, step))| {
            (at, (start + &(step * &Int::from(periods as i128))).low_bits())
        })
        .collect();
    let rounds = periods * period as u128;
    (rounds * steps_per_round >= MIN_STEPS_SAVED).then_some(Leap { rounds, cells })
}

/// How the cells move from one period's end to the next, if that is always the same.
fn motion<'a>(
    machine: &Machine<'_>,
    terms: &Terms,
    ends: impl Iterator<Item = &'a Cells>,
) -> Option<Motion> {
    let (memory, mut motion) = (machine.memory(), Motion::new());
    for (periods, cells) in (1i64..).zip(ends) {
        for (&address, value) in cells {
            let ty = memory.object(address.object)?.shape.cell_type(address.offset as u64);
            let (Some(start), Some(value)) = (memory.get(address), value) else {
                (memory.get(address).is_none() && value.is_none()).then_some(())?;
                continue;
            };
            let start = Int::from(ty.number(start));
            let moved = terms.as_number(*value)? - &start;
            let step = &motion.entry(address).or_insert((ty, start, moved.clone())).2;
            (step * &Int::from(periods) == moved && (ty != Type::Pointer || moved.is_zero()))
                .then_some(())?;
        }
    }
    Some(motion)
}

/// A number below which the claim is true of every count. The ranges of its terms alone show that.
fn longest_stretch(terms: &mut Terms, claim: Term, count: Term) -> u128 {
    let (mut proved, mut too_many) = (0u128, 1 << 64);
    while too_many - proved > 1 {
        let middle = (proved + too_many) / 2;
        let below = terms.declare("$count", Range::new(0, middle as i128 - 1), 0);
        match terms.substitute(claim, &mut Substitution::from_iter([(count, below)])) {
            Term::TRUE => proved = middle,
            _ => too_many = middle,
        }
    }
    proved
}
