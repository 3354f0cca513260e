//! Turns a demand on the future into a signal that is true when it fails. That needs no guess, and
//! serves most requirements: conditions that lead, by `X`, `G`, `R` and `W`, to a condition or to
//! a deadline for one.

use super::goals::{Goal, Goals, Id};
use super::signals::{self, FALSE, TRUE};
use crate::builder::MAX_NODES;
use crate::formula::Bounds;

impl Goals {
    /// True at the positions at which the goal is seen to have been false at some position. `None`
    /// if it is not of that kind, or has a lower bound above `longest_wait`.
    pub(super) fn failures(&mut self, goal: Id, longest_wait: u32) -> Option<signals::Id> {
        let before = self.signals.clone();
        let mut watch = Watch { goals: self, longest_wait, visits: 0 };
        let found = watch.fails(TRUE, goal);
        if found.is_none() {
            self.signals = before;
        }
        found
    }
}

struct Watch<'a> {
    goals: &'a mut Goals,
    longest_wait: u32,
    /// A subformula is visited once for each way to it, which nested `<->` doubles.
    visits: usize,
}

impl Watch<'_> {
    /// The goal is demanded wherever `trigger` is true.
    fn fails(&mut self, trigger: signals::Id, goal: Id) -> Option<signals::Id> {
        self.visits += 1;
        match self.goals[goal] {
            _ if self.visits > MAX_NODES => None,
            Goal::Until(Some(it), ..) | Goal::Release(Some(it), ..)
                if it.low > self.longest_wait =>
            {
                None
            }
            Goal::Now(signal) => Some(self.goals.signals.unless(trigger, signal)),
            Goal::And(a, b) => {
                let (a, b) = (self.fails(trigger, a)?, self.fails(trigger, b)?);
                Some(self.goals.signals.or(a, b))
            }
            Goal::Or(a, b) => {
                let (excuse, rest) = if self.goals.signal(a).is_some() { (a, b) } else { (b, a) };
                let excuse = self.goals.signal(excuse)?;
                let trigger = self.goals.signals.unless(trigger, excuse);
                self.fails(trigger, rest)
            }
            Goal::Next(a) => {
                let trigger = self.goals.signals.before(trigger);
                self.fails(trigger, a)
            }
            Goal::Release(bounds, a, b) => {
                let (release, signals) = (self.goals.signal(a)?, &mut self.goals.signals);
                let is_released = signals.before(release);
                let keep = signals.not(is_released);
                let trigger = signals.since(keep, trigger, bounds);
                self.fails(trigger, b)
            }
            Goal::Until(bounds, a, b) => {
                Some(self.misses(trigger, bounds?, self.goals.signal(a)?, self.goals.signal(b)?))
            }
        }
    }

    /// For `meanwhile U[low,high] wanted`. The oldest open demand has the first deadline.
    fn misses(
        &mut self,
        mut trigger: signals::Id,
        Bounds { low, high }: Bounds,
        meanwhile: signals::Id,
        wanted: signals::Id,
    ) -> signals::Id {
        let (signals, mut is_waiting) = (&mut self.goals.signals, FALSE);
        if low > 0 {
            if meanwhile != TRUE {
                is_waiting = signals.since(TRUE, trigger, Some(Bounds { low: 0, high: low - 1 }));
            }
            trigger = signals.delayed(trigger, low);
        }
        let (keep, opens) = (signals.not(wanted), signals.unless(trigger, wanted));
        if meanwhile != TRUE {
            let is_open = signals.since(keep, opens, None);
            is_waiting = signals.or(is_waiting, is_open);
        }
        let is_due = signals.since_at_least(keep, opens, high - low);
        let (is_late, breaks) =
            (signals.at_end_of_step(is_due), signals.unless(is_waiting, meanwhile));
        signals.or(is_late, breaks)
    }
}
