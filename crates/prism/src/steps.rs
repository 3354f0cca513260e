//! The steps from a state.

use std::ops::Range;
use std::sync::atomic::Ordering;

use wherefore_source::Diagnostic;
use wherefore_system::{Expander, Flags, Halt, Label, Successors};

use crate::Term;
use crate::model::{Branch, Command, Prism, Rule, Variable};
use crate::syntax::Kind;
use crate::term::Field;

/// PRISM's own tolerance for the sum of a command's probabilities.
const SUM_TOLERANCE: f64 = 1e-5;
/// A sum that is this close to 1 differs from it by rounding.
const ROUNDING: f64 = 1e-12;
/// The most words in the table of one variable.
const MAX_TABLE_WORDS: usize = 1 << 14;

/// For each value of a variable, the set of commands whose guards allow it. Intersecting these
/// sets answers all conjuncts that read a single variable, for all commands at once.
#[derive(Default)]
pub(crate) struct Guards {
    all: Vec<u64>,
    tables: Vec<(Field, Vec<u64>)>,
    /// For each group, the rules whose first group it is.
    led: Vec<Vec<usize>>,
}

impl Guards {
    /// Takes the conjuncts that it answers out of the commands.
    pub(crate) fn new(commands: &mut [Command], variables: &[Variable], rules: &[Rule]) -> Self {
        let mut guards = Self { all: vec![0; commands.len().div_ceil(64)], ..Self::default() };
        (0..commands.len()).for_each(|index| guards.all[index / 64] |= 1 << (index % 64));
        guards.led.resize(commands.last().map_or(0, |last| last.group + 1), Vec::new());
        rules.iter().enumerate().for_each(|(index, rule)| guards.led[rule.groups[0]].push(index));
        for (index, command) in commands.iter_mut().enumerate() {
            command.guard.retain(|conjunct| guards.tabulate(index, conjunct, variables).is_none());
        }
        guards
    }

    fn tabulate(&mut self, command: usize, conjunct: &Term, variables: &[Variable]) -> Option<()> {
        let (mut fields, words) = (Vec::new(), self.all.len());
        conjunct.collect_fields(&mut fields);
        let &[field] = fields.as_slice() else {
            return conjunct.constant().filter(|&c| c != 0.0).map(drop);
        };
        let high = variables[field.index(variables)].high;
        if (field.mask as usize + 1) * words > MAX_TABLE_WORDS {
            return None;
        }
        let mut state = vec![0; field.word as usize + 1];
        let truths = (field.low..=high).map(|value| {
            field.write(&mut state, value);
            conjunct.holds(&state).ok()
        });
        let truths: Vec<bool> = truths.collect::<Option<_>>()?;
        let at = self.tables.iter().rposition(|table| table.0 == field).unwrap_or_else(|| {
            self.tables.push((field, self.all.repeat(truths.len())));
            self.tables.len() - 1
        });
        for (set, holds) in self.tables[at].1.chunks_mut(words).zip(truths) {
            set[command / 64] &= !(u64::from(!holds) << (command % 64));
        }
        Some(())
    }
}

pub(crate) struct Stepper<'a> {
    model: &'a Prism,
    /// The enabled commands, and the part of them that belongs to each group.
    enabled: Vec<usize>,
    of_group: Vec<Range<usize>>,
    /// One command of each group of the rule that is firing.
    chosen: Vec<usize>,
    /// The weights of the branches of enabled commands, and by command where its own start.
    weights: Vec<f64>,
    first_weight: Vec<usize>,
    /// The successor under construction, once for each group that has had its turn.
    partial: Vec<u64>,
    choices: u32,
}

impl<'a> Stepper<'a> {
    pub(crate) fn new(model: &'a Prism) -> Self {
        Self {
            model,
            enabled: Vec::new(),
            of_group: vec![0..0; model.groups.len()],
            chosen: Vec::new(),
            weights: Vec::new(),
            first_weight: vec![0; model.commands.len()],
            partial: vec![0; model.width() * (model.modules.len() + 1)],
            choices: 0,
        }
    }

    /// The branches that a group's enabled commands can take in a state.
    pub(crate) fn open_branches(&mut self, group: usize, state: &[u64]) -> Vec<&'a Branch> {
        let model = self.model;
        if self.find_enabled(state).is_err() {
            return Vec::new();
        }
        let commands = self.of_group[group].clone().map(|at| &model.commands[self.enabled[at]]);
        let branches = commands.flat_map(|command| &command.branches);
        branches.filter(|branch| branch.weight.value(state).is_ok_and(|it| it > 0.0)).collect()
    }

    fn find_enabled(&mut self, state: &[u64]) -> Result<(), Diagnostic> {
        let (model, guards) = (self.model, &self.model.guards);
        self.enabled.drain(..).for_each(|old| self.of_group[model.commands[old].group] = 0..0);
        for (word, &all) in guards.all.iter().enumerate() {
            let allowed = |(field, table): &(Field, Vec<u64>)| {
                table[field.bits(state) as usize * guards.all.len() + word]
            };
            let mut set = guards.tables.iter().fold(all, |set, table| set & allowed(table));
            while set != 0 {
                let index = word * 64 + set.trailing_zeros() as usize;
                set &= set - 1;
                let command = &model.commands[index];
                if model.all_hold(&command.guard, state)? {
                    let (range, at) = (&mut self.of_group[command.group], self.enabled.len());
                    *range = if range.end == 0 { at } else { range.start }..at + 1;
                    self.enabled.push(index);
                    self.first_weight[index] = usize::MAX;
                }
            }
        }
        Ok(())
    }

    /// Fires the rule with each combination of enabled commands.
    fn choose(&mut self, rule: &Rule, state: &[u64], out: &mut Successors) -> Result<(), Halt> {
        let Some(&group) = rule.groups.get(self.chosen.len()) else {
            let label =
                Label { event: rule.first_event, choice: self.choices, weight: 1.0, marks: 0 };
            self.choices += 1;
            return self.branch(rule, 0, label, state, out);
        };
        for at in self.of_group[group].clone() {
            let command = self.enabled[at];
            self.weigh(command, state).map_err(|error| self.model.in_state(error, state))?;
            self.chosen.push(command);
            self.choose(rule, state, out)?;
            self.chosen.pop();
        }
        Ok(())
    }

    fn weigh(&mut self, index: usize, state: &[u64]) -> Result<(), Diagnostic> {
        if self.first_weight[index] != usize::MAX {
            return Ok(());
        }
        let (command, first, mut sum) = (&self.model.commands[index], self.weights.len(), 0.0);
        self.first_weight[index] = first;
        for branch in &command.branches {
            let weight = branch.weight.value(state)?;
            if weight < 0.0 || weight.is_infinite() {
                let kind = if self.model.kind == Kind::Ctmc { "rate" } else { "probability" };
                return Err(Diagnostic::error(
                    branch.span,
                    format!("the {kind} of this update is {weight}"),
                ));
            }
            self.weights.push(weight);
            sum += weight;
        }
        if self.model.kind != Kind::Ctmc && sum != 1.0 {
            if (sum - 1.0).abs() > SUM_TOLERANCE {
                let message = format!("the probabilities of this command sum to {sum}, not to 1");
                return Err(Diagnostic::error(command.span, message));
            }
            let first_scaled = &self.model.first_scaled;
            if (sum - 1.0).abs() > ROUNDING && index < first_scaled.load(Ordering::Relaxed) {
                first_scaled.fetch_min(index, Ordering::Relaxed);
            }
            self.weights[first..].iter_mut().for_each(|weight| *weight /= sum);
        }
        Ok(())
    }

    /// Takes each branch of the chosen command of this level, and of those after it.
    fn branch(
        &mut self,
        rule: &Rule,
        level: usize,
        label: Label,
        state: &[u64],
        out: &mut Successors,
    ) -> Result<(), Halt> {
        let (model, width, command) = (self.model, state.len(), self.chosen[level]);
        for (index, branch) in model.commands[command].branches.iter().enumerate() {
            let own = self.weights[self.first_weight[command] + index];
            let weight = label.weight * own;
            if own == 0.0 {
                continue;
            } else if !weight.is_normal() {
                let message = "with those that it synchronises with, the weight of this update is beyond the range of a double";
                return Err(model.in_state(Diagnostic::error(branch.span, message), state).into());
            }
            let label = Label {
                weight,
                event: label.event + branch.digit * rule.place_values[level],
                ..label
            };
            let (before, next) = self.partial[level * width..].split_at_mut(width);
            let next = &mut next[..width];
            next.iter_mut().zip(before).for_each(|(word, old)| *word = *old);
            match update(branch, model.variables(), state, next) {
                Ok(()) if level + 1 == self.chosen.len() => out.push(next, label),
                Ok(()) => {
                    model.budget.check()?;
                    self.branch(rule, level + 1, label, state, out)?;
                }
                Err(_) if self.chosen.iter().any(|&other| self.has_no_rate(other)) => {}
                Err(error) => return Err(model.in_state(error, state).into()),
            }
        }
        Ok(())
    }

    fn has_no_rate(&self, command: usize) -> bool {
        let weights = &self.weights[self.first_weight[command]..];
        weights[..self.model.commands[command].branches.len()].iter().all(|&weight| weight == 0.0)
    }
}

#[inline]
fn update(
    branch: &Branch,
    variables: &[Variable],
    state: &[u64],
    next: &mut [u64],
) -> Result<(), Diagnostic> {
    for (variable, term) in &branch.updates {
        let (Variable { name, field, high, .. }, value) =
            (&variables[*variable], term.value(state)? as i32);
        if value < field.low || value > *high {
            let message =
                format!("this sets `{name}` to {value}, outside its range {}..{high}", field.low);
            return Err(Diagnostic::error(branch.span, message));
        }
        next[field.word as usize] ^= field.flips(state, value);
    }
    Ok(())
}

impl Expander for Stepper<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let (model, first) = (self.model, out.len());
        let state = &state[..model.width()];
        self.find_enabled(state)?;
        self.partial.iter_mut().zip(state).for_each(|(word, old)| *word = *old);
        self.weights.clear();
        self.chosen.clear();
        self.choices = 0;
        let mut at = 0;
        while let Some(&command) = self.enabled.get(at) {
            let group = model.commands[command].group;
            for &rule in &model.guards.led[group] {
                let rule = &model.rules[rule];
                if rule.groups[1..].iter().all(|&other| self.of_group[other].end != 0) {
                    self.choose(rule, state, out)?;
                }
            }
            at = self.of_group[group].end;
        }
        if model.kind == Kind::Dtmc && self.choices > 1 {
            out.labels_mut()[first..]
                .iter_mut()
                .for_each(|label| label.weight /= f64::from(self.choices));
        }
        Ok(if out.len() == first { Flags::DEADLOCK } else { Flags::NONE })
    }
}
