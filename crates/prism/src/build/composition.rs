//! Which groups of commands step together.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wherefore_commands::{Command, Rule, Variable};
use wherefore_source::Diagnostic;

use super::scope::unknown;
use crate::syntax::{Composition, ModelFile, Name};

const MAX_RULES: usize = 1 << 20;
/// With more combinations of branches than this, an action is one event.
const MAX_EVENTS_OF_RULE: u32 = 1 << 24;

/// A part of the system: its alphabet, and its ways to step.
#[derive(Default)]
struct Part {
    alphabet: Vec<String>,
    steps: Vec<(Option<String>, Vec<usize>)>,
}

struct Composer<'a> {
    file: &'a ModelFile,
    /// By group: its module and its action. The modules are in order.
    actions: &'a [(usize, Option<String>)],
    is_used: Vec<bool>,
    /// The actions that `system` has renamed others to.
    introduced: Vec<String>,
}

pub(super) fn rules(
    file: &ModelFile,
    actions: &[(usize, Option<String>)],
    groups: &[Range<usize>],
    commands: &[Command],
    variables: &[Variable],
) -> Result<Vec<Rule>, Diagnostic> {
    let mut composer = Composer {
        file,
        actions,
        is_used: vec![file.system.is_none(); file.modules.len()],
        introduced: Vec::new(),
    };
    let whole = match &file.system {
        Some(system) => composer.compose(system)?,
        None => (0..file.modules.len())
            .try_fold(Part::default(), |left, module| left.beside(composer.module(module), None))?,
    };
    if let Some(missing) = composer.is_used.iter().position(|is_used| !is_used) {
        return Err(Diagnostic::error(
            file.modules[missing].name.span,
            "`system` leaves this module out",
        ));
    }
    let (mut rules, mut first_event) = (Vec::new(), 0u32);
    for (action, members) in whole.steps {
        let of_group = |&group: &usize| &commands[groups[group].clone()];
        refuse_shared_writes(members.iter().map(of_group), variables)?;
        let (mut place_values, mut count) = (vec![0; members.len()], 1u32);
        for (place_value, group) in place_values.iter_mut().zip(&members).rev() {
            let digits =
                of_group(group).iter().flat_map(|c| &c.branches).map(|branch| branch.digit);
            (*place_value, count) = (count, count.saturating_mul(digits.max().unwrap_or(0) + 1));
        }
        if count > MAX_EVENTS_OF_RULE || first_event > u32::MAX / 2 {
            (place_values, count) = (vec![0; members.len()], 1);
        }
        rules.push(Rule { action, groups: members, first_event, place_values });
        first_event += count;
    }
    Ok(rules)
}

fn refuse_shared_writes<'a>(
    groups: impl Iterator<Item = &'a [Command]>,
    variables: &[Variable],
) -> Result<(), Diagnostic> {
    let mut writers = FxHashMap::default();
    for command in groups.flatten() {
        for &(variable, _) in command.branches.iter().flat_map(|branch| &branch.updates) {
            if *writers.entry(variable).or_insert(command.module) != command.module {
                let name = &variables[variable].name;
                let message =
                    format!("this command and one that it synchronises with both set `{name}`");
                return Err(Diagnostic::error(command.span, message));
            }
        }
    }
    Ok(())
}

impl Composer<'_> {
    fn module(&self, module: usize) -> Part {
        let first = self.actions.partition_point(|group| group.0 < module);
        let own = (first..).zip(&self.actions[first..]).take_while(|(_, group)| group.0 == module);
        let steps: Vec<_> = own.map(|(index, group)| (group.1.clone(), vec![index])).collect();
        Part { alphabet: steps.iter().filter_map(|step| step.0.clone()).collect(), steps }
    }

    fn compose(&mut self, composition: &Composition) -> Result<Part, Diagnostic> {
        match composition {
            Composition::Module(name) => {
                let names = || self.file.modules.iter().map(|module| module.name.text.as_str());
                let module = names().position(|known| known == name.text);
                let module = module.ok_or_else(|| unknown("module", name, names()))?;
                if std::mem::replace(&mut self.is_used[module], true) {
                    return Err(Diagnostic::error(name.span, "`system` uses this module twice"));
                }
                Ok(self.module(module))
            }
            Composition::Parallel(left, shared, right) => {
                let (left, right) = (self.compose(left)?, self.compose(right)?);
                shared.iter().flatten().try_for_each(|name| self.require_action(name))?;
                left.beside(right, shared.as_deref())
            }
            Composition::Hidden(inner, hidden) => {
                let is_kept = |action: &String| hidden.iter().all(|name| name.text != *action);
                let inner = self.compose(inner)?;
                hidden.iter().try_for_each(|name| self.require_action(name))?;
                Ok(inner.relabelled(|action| Some(action).filter(is_kept)))
            }
            Composition::Renamed(inner, pairs) => {
                let inner = self.compose(inner)?;
                self.introduced.extend(pairs.iter().map(|(_, new)| new.text.clone()));
                pairs.iter().try_for_each(|(old, _)| self.require_action(old))?;
                Ok(inner.relabelled(|action| {
                    let pair = pairs.iter().find(|(old, _)| old.text == action);
                    Some(pair.map_or(action, |(_, new)| new.text.clone()))
                }))
            }
        }
    }

    fn require_action(&self, name: &Name) -> Result<(), Diagnostic> {
        let written = self.actions.iter().filter_map(|group| group.1.as_ref());
        let known = written.chain(&self.introduced).map(String::as_str);
        if known.clone().any(|action| action == name.text) {
            Ok(())
        } else {
            Err(unknown("action", name, known))
        }
    }
}

impl Part {
    fn relabelled(self, relabel: impl Fn(String) -> Option<String>) -> Self {
        let steps =
            self.steps.into_iter().map(|(action, groups)| (action.and_then(&relabel), groups));
        Self {
            steps: steps.collect(),
            alphabet: self.alphabet.into_iter().filter_map(&relabel).collect(),
        }
    }

    fn beside(mut self, other: Self, listed: Option<&[Name]>) -> Result<Self, Diagnostic> {
        let is_shared = |action: &Option<String>| {
            action.as_ref().is_some_and(|action| match listed {
                Some(names) => names.iter().any(|name| name.text == *action),
                None => self.alphabet.contains(action) && other.alphabet.contains(action),
            })
        };
        let mut steps = Vec::new();
        for (action, groups) in self.steps {
            if !is_shared(&action) {
                steps.push((action, groups));
                continue;
            }
            let partners = other.steps.iter().filter(|step| step.0 == action);
            steps.extend(partners.map(|step| (action.clone(), [&groups[..], &step.1].concat())));
            if steps.len() > MAX_RULES {
                return Err(Diagnostic::general(format!(
                    "the modules synchronise in more than {MAX_RULES} ways"
                )));
            }
        }
        steps.extend(other.steps.into_iter().filter(|step| !is_shared(&step.0)));
        self.alphabet.extend(other.alphabet);
        self.alphabet.sort();
        self.alphabet.dedup();
        Ok(Self { alphabet: self.alphabet, steps })
    }
}
