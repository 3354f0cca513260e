//! Which variables of a plant depend on each other.

use std::collections::BTreeSet;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use wherefore_commands::{Command, Term, reads};

use super::Plant;
use crate::catalogue::{Fault, View};
use crate::tuning::MAX_GUARD_VALUATIONS;

/// Blocks of variables.
#[derive(Clone)]
pub(crate) struct Partition(UnionFind<usize>);

impl Partition {
    pub(crate) fn singletons(count: usize) -> Self {
        Self(UnionFind::new(count))
    }

    /// Whether that has made a block larger.
    pub(crate) fn join(&mut self, variables: impl IntoIterator<Item = usize>) -> bool {
        let mut variables = variables.into_iter();
        let Some(first) = variables.next() else { return false };
        variables.fold(false, |has_grown, other| self.0.union(first, other) | has_grown)
    }

    /// One variable that stands for the whole block.
    pub(crate) fn leader(&self, variable: usize) -> usize {
        self.0.find(variable)
    }

    /// The blocks of these variables, in their order.
    pub(crate) fn blocks(&self, order: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut blocks = indexmap::IndexMap::<usize, Vec<usize>>::new();
        for variable in order {
            blocks.entry(self.leader(variable)).or_default().push(variable);
        }
        blocks.into_values().collect()
    }
}

impl Plant {
    /// The finest blocks that no rule links. With `timed`, a separable rule links only within a group.
    pub(crate) fn components(&self, timed: Option<View<'_>>) -> Partition {
        let model = self.model();
        let mut partition = Partition::singletons(model.variables.len());
        for (index, rule) in model.rules.iter().enumerate() {
            if timed.is_some_and(|view| self.is_separable(index, view)) {
                for commands in rule.groups.iter().map(|&group| model.group(group)) {
                    partition
                        .join(commands.iter().flat_map(|it| [it.reads(), it.writes()]).flatten());
                }
            } else {
                partition.join(self.reads[index].iter().chain(&self.writes[index]).copied());
            }
        }
        partition
    }

    /// Whether a rule fires at fixed times, and each of its groups is always ready. Its groups then
    /// need not know of each other: a proof test of many modules does not make them dependent.
    pub(super) fn is_separable(&self, rule: usize, view: View<'_>) -> bool {
        let model = self.model();
        let is_plain = |(event, _)| {
            let role = view.catalogue.role(event);
            role.period.is_some() && role.faults.is_empty() && !role.is_ruled_out
        };
        let is_always_ready = |&group: &usize| {
            let commands = model.group(group);
            let is_ready = |command: &Command, state: &[u64]| {
                let is_open = |weight: &Term| weight.value(state).is_ok_and(|weight| weight > 0.0);
                command.guard.iter().all(|conjunct| conjunct.holds(state) == Ok(true))
                    && command.branches.iter().any(|branch| is_open(&branch.weight))
            };
            let read = reads(commands.iter().flat_map(Command::control));
            model.valuations(&read, MAX_GUARD_VALUATIONS).is_some_and(|mut states| {
                states.all(|state| commands.iter().any(|command| is_ready(command, &state)))
            })
        };
        let groups = &model.rules[rule].groups;
        if !view.shocks.is_empty()
            && view.shocks.contains(&view.role(model.rules[rule].first_event).rule)
        {
            return true;
        }
        groups.len() > 1 && self.branches(rule).all(is_plain) && groups.iter().all(is_always_ready)
    }

    /// By fault: the rules that have it.
    pub(crate) fn rules_of_faults(&self, view: View<'_>) -> FxHashMap<Fault, BTreeSet<usize>> {
        let mut rules = FxHashMap::<Fault, BTreeSet<usize>>::default();
        for rule in 0..self.model().rules.len() {
            for role in self.branches(rule).map(|(event, _)| view.role(event)) {
                let faults = role.faults.iter().filter(|_| !role.is_ruled_out);
                faults.for_each(|&fault| _ = rules.entry(fault).or_default().insert(rule));
            }
        }
        rules
    }
}
