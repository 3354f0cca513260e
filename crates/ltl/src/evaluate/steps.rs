//! The operators that count steps, by their definitions. Each takes time in proportion to the word,
//! whatever its bounds.

use super::{Truth, Word};
use crate::formula::{Bounds, Timed};
use crate::{FIRST_OF_STEP, Formula, LAST_OF_STEP};

/// Farther than any position.
const NEVER: u64 = u64::MAX / 2;

/// How often a cycle must be written out, so that the past looks the same in its last round as in
/// all later ones.
pub(super) fn rounds(formula: &Formula, cycle: &[u64]) -> usize {
    if !formula.is_timed() {
        return 1;
    }
    let steps = cycle.iter().filter(|&letter| letter & LAST_OF_STEP != 0).count();
    assert!(steps > 0, "time passes in a cycle");
    let mut rounds: Vec<usize> = Vec::with_capacity(formula.nodes.len());
    for &node in &formula.nodes {
        let inner = node.operands().map(|operand| rounds[operand]).max().unwrap_or(1);
        rounds.push(inner + if node.is_past() { node.steps() as usize / steps + 2 } else { 0 });
    }
    rounds[formula.root]
}

/// Where the steps of a word end. The unknown rest of a finite word is a cycle of one step.
pub(super) struct Steps<'a> {
    word: &'a Word<'a>,
    /// The last position of each step.
    ends: Vec<u64>,
    cycle_start: u64,
    cycle_length: u64,
    /// How many steps end before the cycle.
    early_steps: u64,
}

impl<'a> Steps<'a> {
    pub(super) fn of(word: &'a Word<'a>) -> Self {
        let is_end = |&at: &usize| word.letters.get(at).is_none_or(|it| it & LAST_OF_STEP != 0);
        let ends = Vec::from_iter((0..word.positions()).filter(is_end).map(|at| at as u64));
        let cycle_start = word.repeat.unwrap_or(word.letters.len()) as u64;
        let early_steps = ends.partition_point(|&end| end < cycle_start) as u64;
        let cycle_length = word.positions() as u64 - cycle_start;
        Self { word, ends, cycle_start, cycle_length, early_steps }
    }

    /// `letters` are the atoms whose lines it does not pass over.
    pub(super) fn yesterday(&self, operand: &[Truth], letters: u64) -> Vec<Truth> {
        let mut last = false;
        self.word.known_row(|at| {
            let before = last;
            if self.word.letters[at] & (FIRST_OF_STEP | letters) != 0 {
                last = operand[at] == Truth::True;
            }
            before
        })
    }

    pub(super) fn binary(
        &self,
        operator: Timed,
        bounds: Option<Bounds>,
        a: &[Truth],
        b: &[Truth],
    ) -> Vec<Truth> {
        let (low, high) = bounds.map_or((0, NEVER), |it| (it.low.into(), it.high.into()));
        let negated = |row: &[Truth]| Vec::from_iter(row.iter().map(|&it| !it));
        match operator {
            Timed::Since => self.since((low, high), a, b),
            Timed::Trigger => negated(&self.since((low, high), &negated(a), &negated(b))),
            Timed::Until => self.until((low, high), a, b),
            Timed::Release => negated(&self.until((low, high), &negated(a), &negated(b))),
        }
    }

    /// The latest `b` that is far enough back decides.
    fn since(&self, (low, high): (u64, u64), a: &[Truth], b: &[Truth]) -> Vec<Truth> {
        let (mut step, mut latest, mut examined, mut broken) = (0, None, 0, 0);
        self.word.known_row(|at| {
            step += u64::from(at as u64 > self.end_of(step));
            broken = if a[at] == Truth::True { broken } else { at };
            let reach = step.checked_sub(low).map_or(0, |it| self.end_of(it).min(at as u64) + 1);
            let mut newly = std::mem::replace(&mut examined, reach as usize)..reach as usize;
            latest = newly.rfind(|&it| b[it] == Truth::True).or(latest);
            let too_old = step.checked_sub(high + 1).map(|it| self.end_of(it) as usize);
            latest.is_some_and(|it| it >= broken) && latest > too_old
        })
    }

    /// The first `b` that is far enough ahead decides. Kleene's values are two questions of yes or no.
    fn until(&self, (low, high): (u64, u64), a: &[Truth], b: &[Truth]) -> Vec<Truth> {
        let mut row = self.word.row(|_| Truth::False);
        for level in [Truth::Unknown, Truth::True] {
            let to_break = self.distances(|at| a[at] < level);
            let to_goal = self.distances(|at| b[at] >= level);
            let mut step = 0;
            for (at, value) in (0..).zip(&mut row) {
                step += u64::from(at > self.end_of(step));
                let from = if low == 0 { at } else { self.end_of(step + low - 1) + 1 };
                let goal = from + to_goal[self.wrapped(from)];
                if goal <= self.end_of(step + high) && goal <= at + to_break[at as usize] {
                    *value = level;
                }
            }
        }
        row
    }

    /// From each position to the first wanted one.
    fn distances(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<u64> {
        let count = self.word.positions();
        let mut row = vec![NEVER; count];
        for at in (0..count).rev().chain((0..count).rev()) {
            let later = row[self.wrapped(at as u64 + 1)];
            row[at] = if is_wanted(at) { 0 } else { NEVER.min(later + 1) };
        }
        row
    }

    /// The last position of a step, as if the cycle were written out for ever.
    fn end_of(&self, step: u64) -> u64 {
        let Some(later) = step.checked_sub(self.early_steps) else {
            return self.ends[step as usize];
        };
        let period = self.ends.len() as u64 - self.early_steps;
        self.ends[(self.early_steps + later % period) as usize] + later / period * self.cycle_length
    }

    fn wrapped(&self, position: u64) -> usize {
        let later = position.checked_sub(self.cycle_start);
        later.map_or(position, |it| self.cycle_start + it % self.cycle_length) as usize
    }
}
