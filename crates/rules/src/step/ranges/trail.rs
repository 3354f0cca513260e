//! The decisions of one run of a step, and the order in which all runs are tried.

use smallvec::SmallVec;

use super::{Origin, Outcome, Source, Value};
use crate::range::Range;

/// Limits for all the runs from one box.
const MAX_RUNS: usize = 1 << 18;
const MAX_FORKED_RUNS: usize = 1 << 12;
const MAX_SPLITS: usize = 1 << 10;
/// In one run.
const MAX_FORKS: usize = 200;

#[derive(Default)]
pub(super) struct Trail {
    decisions: Vec<Decision>,
    run: Run,
    runs: usize,
    forked_runs: usize,
    splits: usize,
}

struct Decision {
    /// Those not yet done. The last is being tried.
    options: SmallVec<[Range; 2]>,
    /// How many outcomes there were before it, once a run has ended under it.
    earlier_outcomes: Option<usize>,
}

#[derive(Default)]
struct Run {
    cursor: usize,
    forks: usize,
    blamed: SmallVec<[u32; 2]>,
    split: Option<(usize, [Range; 2])>,
    is_infeasible: bool,
}

/// There are more runs than the limit.
pub(super) struct TooMany;

impl Trail {
    pub(super) fn reset(&mut self) {
        self.decisions.clear();
        (self.run, self.runs, self.forked_runs, self.splits) = Default::default();
    }

    /// One of the ranges; later runs get the others, in order.
    pub(super) fn choose(&mut self, options: &[Range]) -> Value {
        let index = self.run.cursor;
        self.run.cursor += 1;
        if index == self.decisions.len() {
            let options = options.iter().rev().copied().collect();
            self.decisions.push(Decision { options, earlier_outcomes: None });
        }
        Value { range: self.current(index), origin: Origin::Shift(Source::Choice(index as u32), 0) }
    }

    fn current(&self, index: usize) -> Range {
        *self.decisions[index].options.last().expect("a finished decision leaves the trail")
    }

    /// True in this run and false in a later one. `None` if the run has forked too often.
    pub(super) fn fork(&mut self) -> Option<bool> {
        self.run.forks += 1;
        let ways = [Range::single(1), Range::single(0)];
        (self.run.forks <= MAX_FORKS).then(|| self.choose(&ways).range.lo == 1)
    }

    pub(super) fn blame(&mut self, value: Value) {
        let position = value.origin.position().filter(|_| !value.range.is_single());
        self.run.blamed.extend(position.filter(|position| !self.run.blamed.contains(position)));
    }

    /// Asks that the choice on which `value` alone depends be split, if possible so that the value
    /// is divided at `cut`. True if this run is now void.
    pub(super) fn split(&mut self, value: Value, cut: i64) -> bool {
        let (index, cut) = match value.origin {
            _ if self.run.split.is_some() => return true,
            _ if self.splits >= MAX_SPLITS || value.range.is_single() => return false,
            Origin::Shift(Source::Choice(index), by) => (index as usize, cut.checked_sub(by)),
            Origin::Derived(Source::Choice(index)) => (index as usize, None),
            _ => return false,
        };
        let whole = self.current(index);
        let halves = cut.and_then(|cut| whole.split(cut)).or_else(|| whole.split(whole.middle()));
        self.run.split = halves.map(|halves| (index, halves));
        self.run.split.is_some()
    }

    /// No state of the box takes the way that this run has taken.
    pub(super) fn refute(&mut self) {
        self.run.is_infeasible = true;
    }

    pub(super) fn is_feasible(&self) -> bool {
        !self.run.is_infeasible && self.run.split.is_none()
    }

    pub(super) fn forks(&self) -> usize {
        self.run.forks
    }

    pub(super) fn blamed(&self) -> &[u32] {
        &self.run.blamed
    }

    /// Prepares the next run, if there is one. A split takes back the outcomes that it outdates.
    pub(super) fn advance(&mut self, outcomes: &mut Vec<Outcome>) -> Result<bool, TooMany> {
        let before = outcomes.len() - usize::from(self.is_feasible());
        for decision in &mut self.decisions {
            decision.earlier_outcomes.get_or_insert(before);
        }
        let run = std::mem::take(&mut self.run);
        self.runs += 1;
        self.forked_runs += usize::from(run.forks > 0);
        if self.runs > MAX_RUNS || self.forked_runs > MAX_FORKED_RUNS {
            return Err(TooMany);
        }
        if let Some((index, [lower, upper])) = run.split {
            self.splits += 1;
            self.decisions.truncate(index + 1);
            let decision = &mut self.decisions[index];
            outcomes.truncate(decision.earlier_outcomes.unwrap_or(before));
            decision.options.pop();
            decision.options.extend([upper, lower]);
            return Ok(true);
        }
        while let Some(decision) = self.decisions.last_mut() {
            decision.options.pop();
            if !decision.options.is_empty() {
                decision.earlier_outcomes = None;
                return Ok(true);
            }
            self.decisions.pop();
        }
        Ok(false)
    }
}
