//! What commands read and write, and the part of a model that can influence some variables.

use std::collections::BTreeSet;

use wherefore_system::{Budget, Stop};

use crate::interpreter::{SUM_TOLERANCE, update};
use crate::term::reads;
use crate::tuning::MAX_VALUATIONS;
use crate::{Branch, Command, Commands, Kind, Term};

/// A model that reaches the same values of some variables as the whole one, and an invalid state
/// if and only if that does. It has the same variables and events, but fewer rules and updates.
/// Its deadlocks, and its probabilities in discrete time, are not those of the whole.
pub struct Slice {
    pub model: Commands,
    /// By variable. The others keep their initial values here.
    pub is_kept: Vec<bool>,
}

impl Branch {
    pub fn writes(&self, variable: usize) -> bool {
        self.updates.iter().any(|update| update.0 == variable)
    }
}

impl Command {
    pub fn reads(&self) -> BTreeSet<usize> {
        let updates = self.branches.iter().flat_map(|branch| &branch.updates);
        reads(self.control().chain(updates.map(|update| &update.1)))
    }

    pub fn writes(&self) -> BTreeSet<usize> {
        self.branches.iter().flat_map(|branch| &branch.updates).map(|update| update.0).collect()
    }

    /// The terms that decide whether a branch is taken.
    pub fn control(&self) -> impl Iterator<Item = &Term> {
        self.guard.iter().chain(self.branches.iter().map(|branch| &branch.weight))
    }
}

impl Commands {
    pub fn slice(&self, variables: BTreeSet<usize>, budget: &Budget) -> Result<Slice, Stop> {
        let mut pending = Vec::from_iter(variables);
        pending.extend(self.initial.iter().flat_map(|initial| reads(&initial.conjuncts)));
        let mut writers = vec![Vec::new(); self.variables.len()];
        let mut groups = Vec::new();
        let partners = self.rules.iter().map(|rule| rule.groups.len()).max().unwrap_or(1) as i32;
        for command in &self.commands {
            budget.check()?;
            command.writes().into_iter().for_each(|variable| writers[variable].push(command));
            if self.may_fail(command, partners) {
                pending.extend(command.reads().into_iter().chain(command.writes()));
                groups.push(command.group);
            }
        }
        let mut rules_of = vec![Vec::new(); self.groups.len()];
        for (index, rule) in self.rules.iter().enumerate() {
            rule.groups.iter().for_each(|&group| rules_of[group].push(index));
        }
        let mut is_kept = vec![false; self.variables.len()];
        let mut is_rule_kept = vec![false; self.rules.len()];
        while !(pending.is_empty() && groups.is_empty()) {
            budget.check()?;
            for rule in groups.drain(..).flat_map(|group| std::mem::take(&mut rules_of[group])) {
                if !std::mem::replace(&mut is_rule_kept[rule], true) {
                    let commands = self.rules[rule].groups.iter().flat_map(|&it| self.group(it));
                    pending.extend(reads(commands.flat_map(Command::control)));
                }
            }
            let Some(variable) = pending.pop() else { continue };
            is_kept[variable] = true;
            for command in std::mem::take(&mut writers[variable]) {
                let updates = command.branches.iter().flat_map(|branch| &branch.updates);
                pending.extend(reads(updates.filter(|it| it.0 == variable).map(|it| &it.1)));
                groups.push(command.group);
            }
        }
        let mut model = self.clone();
        let mut keeps = is_rule_kept.into_iter();
        model.rules.retain(|_| keeps.next() == Some(true));
        for branch in model.commands.iter_mut().flat_map(|command| &mut command.branches) {
            branch.updates.retain(|update| is_kept[update.0]);
        }
        model.rewards.clear();
        Ok(Slice { model, is_kept })
    }

    /// False only if no values of the variables make the command invalid, also where its weights
    /// are multiplied with those of other commands, `partners` in all.
    fn may_fail(&self, command: &Command, partners: i32) -> bool {
        let is_valid_in = |state: &[u64]| {
            let weights = command.branches.iter().map(|branch| branch.weight.value(state).ok());
            let Some(weights) = weights.collect::<Option<Vec<f64>>>() else { return false };
            let is_distribution = (weights.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE;
            let is_valid = |(branch, &weight): (&Branch, &f64)| {
                let is_in_range =
                    || update(branch, &self.variables, state, &mut state.to_vec()).is_ok();
                let is_moderate =
                    [0.5, 2.0].iter().all(|margin| (weight * margin).powi(partners).is_normal());
                weight == 0.0 || weight > 0.0 && is_moderate && is_in_range()
            };
            (self.kind == Kind::Ctmc || is_distribution)
                && command.branches.iter().zip(&weights).all(is_valid)
        };
        let effect = command.branches.iter().flat_map(|branch| {
            std::iter::once(&branch.weight).chain(branch.updates.iter().map(|update| &update.1))
        });
        let read = reads(effect);
        let near = Vec::from_iter(command.guard.iter().filter(|it| it.reads().is_subset(&read)));
        let is_disabled = |state: &[u64]| near.iter().any(|it| it.holds(state) == Ok(false));
        let is_total = |conjunct: &Term| {
            conjunct.is_plain()
                || self.holds_throughout(&conjunct.reads(), |it| conjunct.value(it).is_ok())
        };
        !command.guard.iter().all(is_total)
            || !self.holds_throughout(&read, |state| is_disabled(state) || is_valid_in(state))
    }

    /// Whether it holds for all values of these variables. False also if those are too many.
    fn holds_throughout(
        &self,
        variables: &BTreeSet<usize>,
        holds: impl Fn(&[u64]) -> bool,
    ) -> bool {
        self.valuations(variables, MAX_VALUATIONS).is_some_and(|mut all| all.all(|it| holds(&it)))
    }
}
