//! From the syntax tree to a model: renaming, types, the layout of states, and synchronisation.

mod composition;
mod queries;
mod scope;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_commands::{
    Branch, Command, Commands, Field, Initial, Interpreter, Reward, Rewards, Rule, Variable,
};
use wherefore_source::Diagnostic;
use wherefore_system::Budget;

use crate::syntax::{self, Body, Earned, ModelFile, Name};
use crate::{Constants, Prism, Term, Type};
pub(crate) use scope::Scope;
use scope::{Renaming, Resolver, unknown};

/// The text of a module, which for a renamed one is its base's.
type Text<'a> = (&'a [syntax::Variable], &'a [syntax::Command]);

impl Prism {
    pub fn new(
        file: &ModelFile,
        constants: &Constants,
        budget: &Budget,
    ) -> Result<Self, Diagnostic> {
        let mut scope = Scope::new(constants.clone(), budget);
        scope.define(&file.definitions)?;
        let (mut texts, mut names) = (Vec::new(), FxHashSet::default());
        for module in &file.modules {
            if !names.insert(&module.name.text) {
                return Err(Diagnostic::error(module.name.span, "another module has this name"));
            }
            let (text, renaming) = text_of(module, file)?;
            texts.push(text);
            scope.renamings.push(renaming);
        }
        file.globals.iter().try_for_each(|global| declare(&mut scope, global, None, file))?;
        for (module, (variables, _)) in texts.iter().enumerate() {
            variables
                .iter()
                .try_for_each(|local| declare(&mut scope, local, Some(module), file))?;
        }
        let mut resolver = Resolver::new(&scope);
        let (mut commands, mut groups, mut actions) = (Vec::new(), Vec::new(), Vec::new());
        for (module, (_, written)) in texts.iter().enumerate() {
            resolver.module = Some(module);
            for (action, members) in by_action(written, &resolver) {
                let start = commands.len();
                for member in members {
                    commands.push(command(&mut resolver, member, module, groups.len())?);
                }
                number_branches(&mut commands[start..], action.is_none());
                groups.push(start..commands.len());
                actions.push((module, action));
            }
        }
        resolver.module = None;
        let rules = composition::rules(file, &actions, &groups, &commands, &scope.variables)?;
        let mut initial = None;
        if let Some(condition) = &file.initial {
            let initial = initial.insert(Initial { conjuncts: Vec::new(), span: condition.span });
            resolver.typed(condition, Type::Bool)?.split(&mut initial.conjuncts);
        }
        let mut names = FxHashSet::default();
        let mut named = file.rewards.iter().filter_map(|block| block.name.as_ref());
        if let Some(second) = named.find(|name| !names.insert(&name.text)) {
            return Err(Diagnostic::error(second.span, "another reward structure has this name"));
        }
        let rewards = file.rewards.iter().map(|block| rewards(&mut resolver, block, &rules));
        let rewards = rewards.collect::<Result<_, _>>()?;
        resolver.check_definitions(&file.definitions)?;
        scope.used = resolver.used;
        let model = Commands {
            kind: file.kind,
            variables: scope.variables.clone(),
            modules: file.modules.iter().map(|module| module.name.text.clone()).collect(),
            commands,
            groups,
            rules,
            initial,
            rewards,
        };
        Ok(Self {
            interpreter: Interpreter::new(model),
            scope,
            budget: budget.clone(),
            is_foreign: false,
        })
    }

    /// Commands from another language, with the labels that queries may use. An event is its action.
    pub fn foreign(
        commands: Commands,
        labels: Vec<(String, Term)>,
        constants: &Constants,
        budget: &Budget,
    ) -> Self {
        let mut scope = Scope::new(constants.clone(), budget);
        scope.foreign_labels.extend(labels);
        Self {
            interpreter: Interpreter::new(commands),
            scope,
            budget: budget.clone(),
            is_foreign: true,
        }
    }

    /// The given constants on which its states, steps and rewards depend.
    pub fn used_constants(&self) -> &[String] {
        &self.scope.used
    }
}

fn text_of<'a>(
    module: &'a syntax::Module,
    file: &'a ModelFile,
) -> Result<(Text<'a>, Renaming), Diagnostic> {
    let (base, pairs) = match &module.body {
        Body::Written { variables, commands } => {
            return Ok(((variables, commands), Renaming::default()));
        }
        Body::Renamed { base, renaming } => (base, renaming),
    };
    let found = file.modules.iter().find(|other| other.name.text == base.text);
    let names = file.modules.iter().map(|other| other.name.text.as_str());
    let Body::Written { variables, commands } =
        &found.ok_or_else(|| unknown("module", base, names))?.body
    else {
        return Err(Diagnostic::error(base.span, "a renamed module cannot be renamed again"));
    };
    let mut renaming = Renaming::default();
    for (old, new) in pairs {
        if renaming.insert(old.text.clone(), new.text.clone()).is_some() {
            return Err(Diagnostic::error(old.span, "this name is renamed twice"));
        } else if file.definitions.formulas.iter().any(|formula| formula.0.text == old.text) {
            let message = "a formula cannot be renamed, since it is written out first";
            return Err(Diagnostic::error(old.span, message).with_help("rename what it reads"));
        }
    }
    if let Some(kept) =
        variables.iter().find(|variable| !renaming.contains_key(&variable.name.text))
    {
        let message = format!("this module must rename the variable `{}`", kept.name.text);
        return Err(Diagnostic::error(module.name.span, message));
    }
    Ok(((variables, commands), renaming))
}

fn declare(
    scope: &mut Scope,
    written: &syntax::Variable,
    module: Option<usize>,
    file: &ModelFile,
) -> Result<(), Diagnostic> {
    let mut resolver = Resolver::new(scope);
    resolver.module = module;
    let name =
        Name { text: resolver.renamed(&written.name.text).to_owned(), span: written.name.span };
    let (low, high) = match (&written.range, written.of_type) {
        (Some((low, high)), _) => {
            (resolver.constant(low, Type::Int)? as i32, resolver.constant(high, Type::Int)? as i32)
        }
        (None, Type::Bool) => (0, 1),
        (None, _) => (i32::MIN, i32::MAX),
    };
    let initial = match &written.initial {
        Some(value) if file.initial.is_some() => {
            return Err(Diagnostic::error(
                value.span,
                "with `init ... endinit`, no variable has its own initial value",
            ));
        }
        Some(value) => resolver.constant(value, written.of_type)? as i32,
        None if written.range.is_some() => low,
        None => 0,
    };
    if !(low..=high).contains(&initial) {
        let message = match low > high {
            true => format!("the range {low}..{high} of `{}` is empty", name.text),
            false => {
                format!("`{}` starts at {initial}, outside its range {low}..{high}", name.text)
            }
        };
        return Err(Diagnostic::error(name.span, message));
    }
    let field = Field::after(scope.variables.last().map(|last| last.field), low, high);
    scope.used = resolver.used;
    scope.add_variable(
        &name,
        Variable {
            name: name.text.clone(),
            of_type: written.of_type,
            field,
            high,
            initial,
            module,
        },
    )
}

fn by_action<'a>(
    commands: &'a [syntax::Command],
    resolver: &Resolver<'_>,
) -> Vec<(Option<String>, Vec<&'a syntax::Command>)> {
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for command in commands {
        let action = command.action.as_ref().map(|name| resolver.renamed(&name.text));
        let place = *places.entry(action).or_insert_with(|| {
            groups.push((action.map(str::to_owned), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(command);
    }
    groups
}

fn command(
    resolver: &mut Resolver<'_>,
    written: &syntax::Command,
    module: usize,
    group: usize,
) -> Result<Command, Diagnostic> {
    let mut command =
        Command { module, group, guard: vec![], branches: vec![], span: written.span };
    resolver.typed(&written.guard, Type::Bool)?.split(&mut command.guard);
    for branch in &written.branches {
        let weight = branch.weight.as_ref().map(|weight| resolver.typed(weight, Type::Double));
        let (weight, mut updates) = (weight.unwrap_or(Ok(Term::Constant(1.0)))?, Vec::new());
        for (name, value) in &branch.updates {
            let (index, variable) = resolver.variable(name)?;
            if variable.module.is_some_and(|owner| owner != module) {
                let message = format!(
                    "`{}` belongs to another module, which alone may change it",
                    variable.name
                );
                return Err(Diagnostic::error(name.span, message));
            } else if updates.iter().any(|&(other, _)| other == index) {
                return Err(Diagnostic::error(name.span, "this update sets the variable twice"));
            }
            updates.push((index, resolver.typed(value, variable.of_type)?));
        }
        command.branches.push(Branch { weight, updates, digit: 0, span: branch.span });
    }
    Ok(command)
}

fn number_branches(group: &mut [Command], is_unlabelled: bool) {
    let distinct = group.iter_mut().filter(|command| is_unlabelled || command.branches.len() > 1);
    let branches = distinct.flat_map(|command| &mut command.branches);
    branches.zip(1..).for_each(|(branch, digit)| branch.digit = digit);
}

fn rewards(
    resolver: &mut Resolver<'_>,
    block: &syntax::RewardBlock,
    rules: &[Rule],
) -> Result<Rewards, Diagnostic> {
    let name = block.name.as_ref().map(|name| name.text.clone());
    let mut rewards =
        Rewards { name, in_states: Vec::new(), by_rules: vec![Vec::new(); rules.len()] };
    for item in &block.items {
        let guard = resolver.typed(&item.guard, Type::Bool)?;
        let reward = Reward {
            guard,
            value: resolver.typed(&item.value, Type::Double)?,
            span: item.value.span,
        };
        let Earned::ByAction(action) = &item.earned else {
            rewards.in_states.push(reward);
            continue;
        };
        let actions = || rules.iter().filter_map(|rule| rule.action.as_deref());
        if let Some(name) = action.as_ref().filter(|name| actions().all(|known| known != name.text))
        {
            return Err(unknown("action", name, actions()));
        }
        for (rule, list) in rules.iter().zip(&mut rewards.by_rules) {
            if rule.action.as_ref() == action.as_ref().map(|name| &name.text) {
                list.push(reward.clone());
            }
        }
    }
    Ok(rewards)
}
