//! What an observer computes at each position, as a graph of expressions.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::formula::Bounds;

/// An index of a signal. Operands come before their users.
pub(super) type Id = usize;
pub(super) const FALSE: Id = 0;
pub(super) const TRUE: Id = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Signal {
    Constant(bool),
    Atom(usize),
    FirstOfStep,
    LastOfStep,
    Guess(usize),
    Not(Id),
    And(Id, Id),
    /// The value at the position before, and false at the first.
    Before(Id),
    /// `start` was true from `low` to `high` steps ago, and `keep` at each position after that.
    Since {
        keep: Id,
        start: Id,
        low: u32,
        high: Option<u32>,
    },
    /// A number: 0 while it rests, and else one more than the steps since it was started. The operand
    /// starts it only while it rests, and it still shows 0 at that position.
    Timer(Id),
    AtMost(Id, u32),
}

#[derive(Clone, Debug)]
pub(super) struct Signals {
    pub list: IndexSet<Signal, FxBuildHasher>,
    pub guesses: usize,
    /// For each timer, the last step for which it runs.
    pub spans: FxHashMap<Id, u32>,
}

impl Default for Signals {
    fn default() -> Self {
        let list = IndexSet::from_iter([false, true].map(Signal::Constant));
        Self { list, guesses: 0, spans: FxHashMap::default() }
    }
}

impl Signals {
    pub(super) fn add(&mut self, signal: Signal) -> Id {
        self.list.insert_full(signal).0
    }

    pub(super) fn not(&mut self, of: Id) -> Id {
        match self.list[of] {
            Signal::Constant(value) => Id::from(!value),
            Signal::Not(inner) => inner,
            _ => self.add(Signal::Not(of)),
        }
    }

    pub(super) fn and(&mut self, a: Id, b: Id) -> Id {
        match (a.min(b), a.max(b)) {
            (FALSE, _) => FALSE,
            (low, high) if low == TRUE || low == high => high,
            (low, high) => self.add(Signal::And(low, high)),
        }
    }

    pub(super) fn unless(&mut self, a: Id, exception: Id) -> Id {
        let absent = self.not(exception);
        self.and(a, absent)
    }

    pub(super) fn or(&mut self, a: Id, b: Id) -> Id {
        let not_a = self.not(a);
        let neither = self.unless(not_a, b);
        self.not(neither)
    }

    pub(super) fn guess(&mut self) -> Id {
        self.guesses += 1;
        self.add(Signal::Guess(self.guesses - 1))
    }

    pub(super) fn before(&mut self, of: Id) -> Id {
        if of == FALSE { FALSE } else { self.add(Signal::Before(of)) }
    }

    pub(super) fn at_start(&mut self) -> Id {
        let is_later = self.before(TRUE);
        self.not(is_later)
    }

    pub(super) fn since(&mut self, keep: Id, start: Id, bounds: Option<Bounds>) -> Id {
        match bounds {
            Some(Bounds { low, high }) if start != TRUE => {
                self.add(Signal::Since { keep, start, low, high: Some(high) })
            }
            // If each position starts it, the nearest that is far enough back serves as well as any.
            _ => self.since_at_least(keep, start, bounds.map_or(0, |it| it.low)),
        }
    }

    pub(super) fn since_at_least(&mut self, keep: Id, start: Id, low: u32) -> Id {
        if start == TRUE && low == 0 {
            return TRUE;
        }
        self.add(Signal::Since { keep, start, low, high: None })
    }

    /// At the first position of the step that is so many after one in which `start` was true.
    pub(super) fn delayed(&mut self, start: Id, steps: u32) -> Id {
        let was_true = self.since(TRUE, start, Some(Bounds { low: steps, high: steps }));
        let is_last = self.add(Signal::LastOfStep);
        let is_new = self.before(is_last);
        self.and(is_new, was_true)
    }

    pub(super) fn at_end_of_step(&mut self, of: Id) -> Id {
        let is_last = self.add(Signal::LastOfStep);
        self.and(is_last, of)
    }
}
