//! Cuts a small plant out of a large one, at a cost that goes with the small one.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_commands::{Branch, Command, Commands, Field, Rule, Term, Variable, reads};

use super::Plant;
use super::rewrite::{Known, Rewriter};
use crate::catalogue::View;

/// What to cut out.
pub(crate) struct Cut<'a> {
    pub goals: &'a [Term],
    pub view: View<'a>,
    pub known: Known<'a>,
    /// Whether to keep also what cannot influence the goals. In discrete time it takes turns too.
    pub is_whole: bool,
    /// Whether only probabilities matter, so that a separable rule may lose some of its groups.
    pub separates: bool,
}

/// The commands of each group of a rule, and which of the groups have to stay.
struct Folded {
    groups: Vec<Vec<Command>>,
    is_needed: Vec<bool>,
}

struct Extraction<'a> {
    plant: &'a Plant,
    view: View<'a>,
    separates: bool,
    folder: Rewriter<'a>,
    /// None for a rule that can never fire.
    rules: BTreeMap<usize, Option<Folded>>,
    kept: BTreeSet<usize>,
    pending: Vec<usize>,
}

impl Plant {
    /// What can influence the probabilities of the goals, in continuous time.
    pub(crate) fn part(&self, goals: &[Term], view: View<'_>) -> Self {
        self.extract(&Cut { goals, view, known: &|_| None, is_whole: false, separates: true })
    }

    pub(crate) fn extract(&self, cut: &Cut<'_>) -> Self {
        let in_place = |field: Field| (field, range_of(&self.model().variables[field.index()]));
        let mut folder = Rewriter::new(cut.known, &in_place);
        let goals = Vec::from_iter(cut.goals.iter().map(|goal| folder.term(goal)));
        let (rules, kept, pending) =
            (BTreeMap::new(), BTreeSet::new(), Vec::from_iter(reads(&goals)));
        let mut extraction = Extraction {
            plant: self,
            view: cut.view,
            separates: cut.separates,
            folder,
            rules,
            kept,
            pending,
        };
        if cut.is_whole {
            for rule in 0..self.model().rules.len() {
                extraction.add_rule(rule);
                extraction.pending.extend(&self.writes[rule]);
            }
        }
        while let Some(variable) = extraction.pending.pop() {
            if extraction.kept.insert(variable) {
                extraction.add_writers(variable);
            }
        }
        extraction.finish(&goals)
    }
}

impl Extraction<'_> {
    fn add_writers(&mut self, variable: usize) {
        for &rule in &self.plant.writers[variable] {
            self.add_rule(rule);
            let Some(Some(folded)) = self.rules.get_mut(&rule) else { continue };
            for (commands, is_needed) in folded.groups.iter().zip(&mut folded.is_needed) {
                let updates =
                    commands.iter().flat_map(|it| &it.branches).flat_map(|it| &it.updates);
                let own = Vec::from_iter(updates.filter(|it| it.0 == variable).map(|it| &it.1));
                if !own.is_empty() && !std::mem::replace(is_needed, true) {
                    self.pending.extend(reads(commands.iter().flat_map(Command::control)));
                }
                self.pending.extend(reads(own));
            }
        }
    }

    fn add_rule(&mut self, rule: usize) {
        if self.rules.contains_key(&rule) {
            return;
        }
        let groups = self.folded_groups(rule);
        let folded = groups.map(|groups| {
            let is_needed = !(self.separates && self.plant.is_separable(rule, self.view));
            let commands = groups.iter().flatten().filter(|_| is_needed);
            self.pending.extend(reads(commands.flat_map(Command::control)));
            Folded { is_needed: vec![is_needed; groups.len()], groups }
        });
        self.rules.insert(rule, folded);
    }

    fn folded_groups(&mut self, rule: usize) -> Option<Vec<Vec<Command>>> {
        let model = self.plant.model();
        let rule = &model.rules[rule];
        if self.view.role(rule.first_event).is_ruled_out {
            return None;
        }
        let of_group = |(&group, &place_value): (&usize, &u32)| {
            let view = self.view;
            let is_allowed = |branch: &Branch| {
                branch.digit == 0
                    || !view.role(rule.first_event + branch.digit * place_value).is_ruled_out
            };
            let commands =
                model.group(group).iter().filter(|it| it.branches.iter().any(is_allowed));
            let commands = commands.filter_map(|it| rewritten(it, &mut self.folder, &is_allowed));
            Some(Vec::from_iter(commands)).filter(|commands| !commands.is_empty())
        };
        rule.groups.iter().zip(&rule.place_values).map(of_group).collect()
    }

    fn finish(self, goals: &[Term]) -> Plant {
        let (model, kept) = (self.plant.model(), Vec::from_iter(self.kept));
        let mut variables = Vec::<Variable>::new();
        for variable in kept.iter().map(|&index| &model.variables[index]) {
            let (last, values) = (variables.last().map(|it| it.field), variable.values());
            let field = Field::after(last, *values.start(), *values.end());
            variables.push(Variable { field, ..variable.clone() });
        }
        let moved = |field: Field| {
            let variable = &variables[kept.partition_point(|&index| index < field.index())];
            (variable.field, range_of(variable))
        };
        let mut mover = Rewriter::new(&|_| None, &moved);
        let (mut commands, mut groups, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        let mut folded =
            Vec::from_iter(self.rules.into_iter().filter_map(|it| Some((it.0, it.1?))));
        for branch in folded
            .iter_mut()
            .flat_map(|it| &mut it.1.groups)
            .flatten()
            .flat_map(|it| &mut it.branches)
        {
            branch.updates.retain_mut(|it| kept.binary_search(&it.0).map(|at| it.0 = at).is_ok());
        }
        for (index, folded) in &folded {
            let original = &model.rules[*index];
            let mut rule =
                Rule { groups: Vec::new(), place_values: Vec::new(), ..original.clone() };
            for position in (0..folded.groups.len()).filter(|&it| folded.is_needed[it]) {
                let (first, group) = (commands.len(), groups.len());
                let own = folded.groups[position].iter();
                let own = own.filter_map(|command| rewritten(command, &mut mover, &|_| true));
                commands.extend(own.map(|command| Command { group, ..command }));
                groups.push(first..commands.len());
                rule.groups.push(group);
                rule.place_values.push(original.place_values[position]);
            }
            if !rule.groups.is_empty() {
                rules.push(rule);
            }
        }
        let goals = goals.iter().map(|goal| mover.term(goal)).collect();
        // The interpreter wants a module for each group that steps at once.
        let modules =
            vec![String::new(); rules.iter().map(|it| it.groups.len()).max().unwrap_or(0)];
        let (kind, initial, rewards) = (model.kind, None, Vec::new());
        let model =
            Commands { kind, variables, modules, commands, groups, rules, initial, rewards };
        Plant::new(model, goals, kept.iter().map(|&index| self.plant.originals[index]).collect())
    }
}

/// None if its guard is false. A branch that is ruled out keeps only its weight, for the others.
fn rewritten(
    command: &Command,
    rewriter: &mut Rewriter<'_>,
    is_allowed: &dyn Fn(&Branch) -> bool,
) -> Option<Command> {
    let mut guard = Vec::new();
    for conjunct in command.guard.iter().map(|conjunct| rewriter.term(conjunct)) {
        match conjunct.constant() {
            Some(0.0) => return None,
            Some(_) => {}
            None => guard.push(conjunct),
        }
    }
    let branch = |branch: &Branch| {
        let updates = branch.updates.iter().filter(|_| is_allowed(branch));
        let updates = updates.map(|(variable, term)| (*variable, rewriter.term(term))).collect();
        Branch { weight: rewriter.term(&branch.weight), updates, ..*branch }
    };
    Some(Command { guard, branches: command.branches.iter().map(branch).collect(), ..*command })
}

fn range_of(variable: &Variable) -> [f64; 2] {
    [*variable.values().start(), variable.high].map(f64::from)
}
