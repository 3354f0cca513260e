//! The open asks of one instance, and the conditions whose reachability bears on them.

use rustc_hash::FxHashMap;
use wherefore_commands::Query;
use wherefore_source::Span;
use wherefore_system::Results;

use super::qualitative::is_qualitative;
use super::reachability::{Reachability, is_local};
use super::{Ask, Instance};

/// The numbers of the two goals that every model has. The targets of queries follow.
pub(super) const INVALID: usize = 0;
pub(super) const ANY_STATE: usize = 1;
const FIRST_TARGET: usize = 2;

pub(super) struct Asked<'a> {
    pub ask: &'a Ask,
    /// With the number of its target's goal.
    pub reachability: Option<(usize, Reachability)>,
    /// The goals of those that one state decides.
    pub triggers: Vec<(usize, Span)>,
    pub is_qualitative: bool,
}

struct Target {
    condition: Query,
    /// The indices of the asks that it bears on.
    asks: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Targets<'a> {
    pub asks: Vec<Asked<'a>>,
    targets: Vec<Target>,
    /// By the text of their conditions.
    indices: FxHashMap<String, usize>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(instance: &'a Instance, results: &Results) -> Self {
        let (mut all, kind) = (Self::default(), instance.model.interpreter().model().kind);
        for ask in instance.asks.iter().flatten().filter(|ask| results.is_open(&ask.id)) {
            let reachability = Reachability::of_ask(ask, kind).map(|it| (all.goal(&it.target), it));
            let triggers = ask.question.iter().flat_map(|question| &question.triggers);
            let triggers = triggers.filter(|it| reachability.is_some() && is_local(&it.0));
            let triggers = triggers.map(|(trigger, span)| (all.goal(trigger), *span)).collect();
            let query = ask.question.as_ref().map(|question| &question.query);
            let is_qualitative =
                query.is_none_or(|it| it.as_ref().is_ok_and(|it| is_qualitative(&it.0)));
            all.asks.push(Asked { ask, reachability, triggers, is_qualitative });
        }
        all
    }

    /// For the ask that is being added.
    fn goal(&mut self, condition: &Query) -> usize {
        let index = *self.indices.entry(format!("{condition:?}")).or_insert_with(|| {
            self.targets.push(Target { condition: condition.clone(), asks: Vec::new() });
            self.targets.len() - 1
        });
        self.targets[index].asks.push(self.asks.len());
        FIRST_TARGET + index
    }

    pub(super) fn goal_count(&self) -> usize {
        FIRST_TARGET + self.targets.len()
    }

    /// Each with the number of its goal.
    pub(super) fn conditions(&self) -> impl Iterator<Item = (usize, &Query)> {
        (FIRST_TARGET..).zip(self.targets.iter().map(|target| &target.condition))
    }

    pub(super) fn condition(&self, goal: usize) -> &Query {
        &self.targets[goal - FIRST_TARGET].condition
    }

    /// The indices of the asks that a goal bears on.
    pub(super) fn asks_about(&self, goal: usize) -> Vec<usize> {
        match goal.checked_sub(FIRST_TARGET) {
            Some(target) => self.targets[target].asks.clone(),
            None => (0..self.asks.len()).collect(),
        }
    }

    /// Those that a run to the goal violates.
    pub(super) fn invariants(&self, goal: usize) -> Vec<usize> {
        let mut asks = self.asks_about(goal);
        asks.retain(|&index| self.asks[index].goal_of_invariant() == Some(goal));
        asks.dedup();
        asks
    }

    pub(super) fn needs_trace(&self, goal: usize) -> bool {
        !self.invariants(goal).is_empty()
    }
}

impl Asked<'_> {
    pub(super) fn goal_of_invariant(&self) -> Option<usize> {
        self.reachability.as_ref().filter(|it| it.1.is_invariant()).map(|it| it.0)
    }
}
