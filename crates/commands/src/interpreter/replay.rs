//! Checks given steps and states. Nothing here lists the successors of a state, of which there
//! may be too many.

use wherefore_source::Diagnostic;
use wherefore_system::{Budget, Expander, Halt, Successors};

use super::{Interpreter, Stepper, all_hold, update};
use crate::{Branch, Commands, Rule};

pub struct Replayer<'a> {
    model: &'a Commands,
    stepper: Stepper<'a>,
}

/// One step.
pub struct Firing<'a> {
    pub event: u32,
    /// One for each group of its rule.
    pub branches: Vec<&'a Branch>,
    pub target: Vec<u64>,
}

impl<'a> Replayer<'a> {
    pub fn new(interpreter: &'a Interpreter, budget: &'a Budget) -> Self {
        Self { model: &interpreter.model, stepper: Stepper::new(interpreter, budget) }
    }

    pub fn is_initial(&self, state: &[u64]) -> Result<bool, Diagnostic> {
        let model = self.model;
        let is_in_range = model
            .values(state)
            .zip(&model.variables)
            .all(|(value, variable)| (variable.field.low..=variable.high).contains(&value));
        match &model.initial {
            Some(initial) => Ok(is_in_range && all_hold(model, &initial.conjuncts, state)?),
            None => Ok(state.starts_with(&model.default_state())),
        }
    }

    /// Whether no step leads on.
    pub fn is_deadlock(&mut self, state: &[u64]) -> Result<bool, Diagnostic> {
        self.stepper.find_enabled(state)?;
        Ok(!self.stepper.led_rules().any(|rule| self.can_fire(rule, state)))
    }

    /// The error that expanding this state would give for one command or one update.
    pub fn check(&mut self, state: &[u64]) -> Result<(), Diagnostic> {
        let model = self.model;
        self.stepper.find_enabled(state)?;
        for rule in Vec::from_iter(self.stepper.led_rules()) {
            let enabled = rule.groups.iter().map(|&group| self.stepper.enabled_in(group).to_vec());
            let enabled: Vec<Vec<usize>> = enabled.collect();
            if enabled.iter().any(Vec::is_empty) {
                continue;
            }
            for command in enabled.concat() {
                self.stepper.weigh(command, state).map_err(|error| model.in_state(error, state))?;
            }
            if self.can_fire(rule, state) {
                let branches = rule.groups.iter().flat_map(|&it| self.open_branches(it, state));
                branches
                    .map(|branch| update(branch, &model.variables, state, &mut state.to_vec()))
                    .try_for_each(|outcome| {
                        outcome.map_err(|error| model.in_state(error, state))
                    })?;
            }
        }
        Ok(())
    }

    /// The first step from `source` whose target agrees with `goal` on the variables that `matters`
    /// accepts, and that has the event if one is given.
    pub fn step_towards(
        &mut self,
        source: &[u64],
        goal: &[u64],
        event: Option<u32>,
        matters: &dyn Fn(usize) -> bool,
    ) -> Result<Option<Firing<'a>>, Diagnostic> {
        let model = self.model;
        self.stepper.find_enabled(source)?;
        let agrees = |state: &[u64], variable: usize| {
            let field = model.variables[variable].field;
            field.read(state) == field.read(goal) || !matters(variable)
        };
        let to_change =
            Vec::from_iter((0..model.variables.len()).filter(|&it| !agrees(source, it)));
        let attempt = |rule: &Rule| {
            let mut digits = event.map(|event| rule.digits(event));
            let target = source[..model.width()].to_vec();
            let mut firing = Firing { event: rule.first_event, branches: Vec::new(), target };
            for (&group, place_value) in rule.groups.iter().zip(&rule.place_values) {
                let digit = digits.as_mut().and_then(Iterator::next).flatten();
                let open = Vec::from_iter(self.open_branches(group, source));
                // No other group of the rule writes the variables that this one does.
                let own =
                    to_change.iter().filter(|&&it| open.iter().any(|branch| branch.writes(it)));
                let own = Vec::from_iter(own.copied());
                let (branch, target) = open.into_iter().find_map(|branch| {
                    let mut target = firing.target.clone();
                    update(branch, &model.variables, source, &mut target).ok()?;
                    let mut touched = branch.updates.iter().map(|it| &it.0).chain(&own);
                    let fits = digit.is_none_or(|digit| digit == branch.digit)
                        && touched.all(|&variable| agrees(&target, variable));
                    fits.then_some((branch, target))
                })?;
                firing.event += branch.digit * place_value;
                firing.branches.push(branch);
                firing.target = target;
            }
            to_change.iter().all(|&variable| agrees(&firing.target, variable)).then_some(firing)
        };
        Ok(match event {
            Some(event) => attempt(&model.rules[model.rule_of(event)]),
            None => self.stepper.led_rules().find_map(attempt),
        })
    }

    /// All steps from a state.
    pub fn successors(&mut self, state: &[u64]) -> Result<Successors, Halt> {
        let mut out = Successors::default();
        self.stepper.expand(state, &mut out).map(|_| out)
    }

    fn can_fire(&self, rule: &Rule, state: &[u64]) -> bool {
        rule.groups.iter().all(|&group| self.open_branches(group, state).next().is_some())
    }

    /// The branches of a group's enabled commands whose weights are not 0.
    fn open_branches(&self, group: usize, state: &[u64]) -> impl Iterator<Item = &'a Branch> {
        let model = self.model;
        let enabled = self.stepper.enabled_in(group).iter();
        let branches = enabled.flat_map(move |&command| &model.commands[command].branches);
        branches.filter(|branch| branch.weight.value(state).is_ok_and(|weight| weight > 0.0))
    }
}
