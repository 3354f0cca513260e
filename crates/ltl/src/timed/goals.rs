//! A timed formula in negation normal form, with a signal for each part that looks at no future.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::signals::{self, FALSE, Signal, Signals, TRUE};
use crate::Formula;
use crate::formula::{Binary, Bounds, Node, Timed, Unary};

/// An index of a goal. Operands come before their users.
pub(super) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Now(signals::Id),
    And(Id, Id),
    Or(Id, Id),
    Next(Id),
    Until(Option<Bounds>, Id, Id),
    Release(Option<Bounds>, Id, Id),
}

#[derive(Default)]
pub(super) struct Goals {
    pub signals: Signals,
    list: IndexSet<Goal, FxBuildHasher>,
    /// Goals are made in pairs.
    negations: Vec<Id>,
    has_bounds: Vec<bool>,
}

impl std::ops::Index<Id> for Goals {
    type Output = Goal;

    fn index(&self, id: Id) -> &Goal {
        &self.list[id]
    }
}

impl Goals {
    pub(super) fn negation(&self, id: Id) -> Id {
        self.negations[id]
    }

    /// Whether some future operator in it has bounds.
    pub(super) fn has_bounds(&self, id: Id) -> bool {
        self.has_bounds[id]
    }

    pub(super) fn signal(&self, id: Id) -> Option<signals::Id> {
        if let Goal::Now(signal) = self[id] { Some(signal) } else { None }
    }

    pub(super) fn of_formula(&mut self, formula: &Formula) -> Id {
        let mut goals: Vec<Id> = Vec::with_capacity(formula.nodes.len());
        for &node in &formula.nodes {
            goals.push(match node {
                Node::Constant(value) => self.add(Goal::Now(value.into())),
                Node::Atom(index) => {
                    let signal = self.signals.add(Signal::Atom(index));
                    self.add(Goal::Now(signal))
                }
                Node::Unary(operator, a) => self.unary(operator, goals[a]),
                Node::Binary(operator, a, b) => self.binary(operator, goals[a], goals[b]),
                Node::Yesterday(a) => self.yesterday(goals[a], formula.letters_at(a)),
                Node::Timed(operator, bounds, a, b) => {
                    self.timed(operator, bounds, goals[a], goals[b])
                }
            });
        }
        goals[formula.root]
    }

    fn unary(&mut self, operator: Unary, a: Id) -> Id {
        let [never, ever] = [FALSE, TRUE].map(|it| self.add(Goal::Now(it)));
        match operator {
            Unary::Not => self.negation(a),
            Unary::Next => self.add(Goal::Next(a)),
            Unary::Eventually => self.add(Goal::Until(None, ever, a)),
            Unary::Always => self.add(Goal::Release(None, never, a)),
        }
    }

    fn binary(&mut self, operator: Binary, a: Id, b: Id) -> Id {
        match operator {
            Binary::And => self.add(Goal::And(a, b)),
            Binary::Or => self.add(Goal::Or(a, b)),
            Binary::Implies => self.add(Goal::Or(self.negation(a), b)),
            Binary::Equivalent => {
                let (forth, back) = (Goal::Or(self.negation(a), b), Goal::Or(self.negation(b), a));
                let (forth, back) = (self.add(forth), self.add(back));
                self.add(Goal::And(forth, back))
            }
            Binary::Until => self.add(Goal::Until(None, a, b)),
            Binary::Release => self.add(Goal::Release(None, a, b)),
            Binary::WeakUntil => {
                let either = self.add(Goal::Or(a, b));
                self.add(Goal::Release(None, b, either))
            }
        }
    }

    fn past(&self, id: Id) -> signals::Id {
        self.signal(id).expect("the past has no future operator inside")
    }

    fn yesterday(&mut self, a: Id, letters: u64) -> Id {
        let (operand, signals) = (self.past(a), &mut self.signals);
        let mut counts = signals.add(Signal::FirstOfStep);
        for index in (0..64).filter(|index| letters >> index & 1 == 1) {
            let is_named = signals.add(Signal::Atom(index));
            counts = signals.or(counts, is_named);
        }
        let (keep, start) = (signals.not(counts), signals.and(counts, operand));
        // The latest position that counts, among those before this one.
        let latest = signals.since(keep, start, None);
        let signal = signals.before(latest);
        self.add(Goal::Now(signal))
    }

    fn timed(&mut self, operator: Timed, bounds: Option<Bounds>, a: Id, b: Id) -> Id {
        match operator {
            Timed::Until => self.add(Goal::Until(bounds, a, b)),
            Timed::Release => self.add(Goal::Release(bounds, a, b)),
            Timed::Since => {
                let signal = self.signals.since(self.past(a), self.past(b), bounds);
                self.add(Goal::Now(signal))
            }
            Timed::Trigger => {
                let dual = self.timed(Timed::Since, bounds, self.negation(a), self.negation(b));
                self.negation(dual)
            }
        }
    }

    pub(super) fn add(&mut self, goal: Goal) -> Id {
        let goal = match goal {
            Goal::And(a, b) if let Some((a, b)) = self.signal(a).zip(self.signal(b)) => {
                Goal::Now(self.signals.and(a, b))
            }
            Goal::Or(a, b) if let Some((a, b)) = self.signal(a).zip(self.signal(b)) => {
                Goal::Now(self.signals.or(a, b))
            }
            _ => goal,
        };
        if let Some(known) = self.list.get_index_of(&goal) {
            return known;
        }
        let not = |id: Id| self.negations[id];
        let inside = |a: Id, b: Id| self.has_bounds[a] || self.has_bounds[b];
        let (negation, has_bounds) = match goal {
            Goal::Now(signal) => (Goal::Now(self.signals.not(signal)), false),
            Goal::And(a, b) => (Goal::Or(not(a), not(b)), inside(a, b)),
            Goal::Or(a, b) => (Goal::And(not(a), not(b)), inside(a, b)),
            Goal::Next(a) => (Goal::Next(not(a)), inside(a, a)),
            Goal::Until(bounds, a, b) => {
                (Goal::Release(bounds, not(a), not(b)), bounds.is_some() || inside(a, b))
            }
            Goal::Release(bounds, a, b) => {
                (Goal::Until(bounds, not(a), not(b)), bounds.is_some() || inside(a, b))
            }
        };
        let id = self.list.len();
        self.list.extend([goal, negation]);
        self.negations.extend([id + 1, id]);
        self.has_bounds.extend([has_bounds; 2]);
        id
    }
}
