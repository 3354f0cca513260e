//! Which events are faults, which are ruled out, and which happen at fixed times.

use std::collections::hash_map::Entry;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wherefore_cause::fits;
use wherefore_commands::{Commands, Laws, Office, TreeFacts};
use wherefore_source::{Diagnostic, Span, nearest_name};
use wherefore_system::SILENT;

use crate::question::{Period, Question};

/// The position of a fault in the catalogue.
pub(crate) type Fault = u32;

/// What a step means for the analysis.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Role {
    /// Rising, each once.
    pub faults: SmallVec<[Fault; 2]>,
    /// The fault of which it is an earlier phase. It goes with that fault's rate, but does not count.
    pub stage_of: Option<Fault>,
    pub is_ruled_out: bool,
    /// Its position among the question's periods.
    pub period: Option<usize>,
    /// That of the whole model, if it has commands.
    pub rule: usize,
}

impl Role {
    /// The faults whose rates are its own.
    pub(crate) fn rated(&self) -> impl Iterator<Item = Fault> + Clone {
        self.faults.iter().copied().chain(self.stage_of)
    }

    pub(crate) fn goes_with(&self, fault: Fault) -> bool {
        self.rated().any(|own| own == fault)
    }
}

/// A whole rule, one branch, or an event of a model that has no commands.
struct Site {
    /// What a pattern may call it.
    names: Vec<String>,
    span: Span,
}

pub(crate) struct Catalogue<'a> {
    question: &'a Question<'a>,
    of_rules: Vec<Role>,
    /// By rule, position of the group in it, and digit.
    of_branches: FxHashMap<(usize, usize, u32), Role>,
    periods: Vec<Period>,
    known: Mutex<Known>,
}

/// Without commands, it grows as events are met.
#[derive(Default)]
struct Known {
    faults: IndexMap<String, Span>,
    ruled_out: Vec<String>,
    /// Of every site, for the message about a pattern that fits none.
    names: Vec<String>,
    of_events: FxHashMap<u32, Role>,
}

impl<'a> Catalogue<'a> {
    pub(crate) fn new(question: &'a Question<'a>) -> Result<Self, Diagnostic> {
        let (of_rules, of_branches, known) = Default::default();
        let mut catalogue =
            Self { question, of_rules, of_branches, periods: question.periods.clone(), known };
        if let Some(commands) = question.commands {
            match catalogue.tree() {
                Some(tree) => catalogue.read_tree(commands, tree),
                None => catalogue.read(commands)?,
            }
            catalogue.require_all_patterns()?;
        }
        Ok(catalogue)
    }

    fn read(&mut self, commands: &Commands) -> Result<(), Diagnostic> {
        let describe = |event| self.question.model.event(event, self.question.sources);
        for (index, rule) in commands.rules.iter().enumerate() {
            let first = &commands.group(rule.groups[0])[0];
            let whole = rule.action.as_ref().map(|action| {
                self.classify(
                    &Site { names: vec![action.clone()], span: first.span },
                    &Role::default(),
                )
            });
            let whole = whole.unwrap_or_default();
            if whole.period.is_some() && !whole.faults.is_empty() {
                let message =
                    "--every: this action is a fault, and so cannot happen at fixed times";
                return Err(Diagnostic::error(first.span, message));
            }
            for (position, &group) in rule.groups.iter().enumerate() {
                let place_value = rule.place_values[position];
                let branches = commands.group(group).iter().flat_map(|command| &command.branches);
                for branch in branches.filter(|branch| branch.digit != 0 && place_value != 0) {
                    let name = describe(rule.first_event + branch.digit * place_value).name;
                    let role =
                        self.classify(&Site { names: vec![name], span: branch.span }, &whole);
                    if role.period.is_some() && whole.period.is_none() {
                        let message = "--every needs a whole action, and this is one branch";
                        return Err(Diagnostic::error(branch.span, message));
                    } else if role != Role::default() {
                        self.of_branches.insert((index, position, branch.digit), role);
                    }
                }
            }
            self.of_rules.push(whole);
        }
        Ok(())
    }

    fn read_tree(&mut self, commands: &Commands, tree: &TreeFacts) {
        for (index, (rule, &office)) in commands.rules.iter().zip(&tree.offices).enumerate() {
            let first = &commands.group(rule.groups[0])[0];
            let site = Site { names: Vec::from_iter(rule.action.clone()), span: first.span };
            let mut role = self.classify(&site, &Role::default());
            if matches!(office, Office::Failure | Office::Toss) && !role.is_ruled_out {
                role.faults.push(
                    self.known().faults.insert_full(site.names[0].clone(), site.span).0 as Fault,
                );
            }
            match office {
                Office::Stage(failure) => {
                    role.stage_of = self.of_rules[failure].faults.first().copied()
                }
                Office::Toss => {
                    let digits =
                        first.branches.iter().map(|it| it.digit).filter(|&digit| digit != 0);
                    self.of_branches.extend(digits.map(|digit| ((index, 0, digit), role.clone())));
                    self.periods =
                        vec![Period { event: String::new(), period: f64::INFINITY, first: 0.0 }];
                    role = Role { period: Some(0), ..Role::default() };
                }
                Office::Failure | Office::Normal => {}
            }
            self.of_rules.push(role);
        }
    }

    /// A pattern that fits an action means the action, and not each of its branches besides.
    fn classify(&self, site: &Site, action: &Role) -> Role {
        let question = self.question;
        let mut names = site.names.clone();
        for (entry, name) in &question.renamed {
            if names.iter().any(|known| entry_fits(entry, known)) {
                names.insert(0, name.clone());
            }
        }
        let is_meant = |entry: &String| names.iter().any(|name| entry_fits(entry, name));
        let singles_out = |pattern: &str, name: &str| {
            name == pattern
                || name
                    .split_once(':')
                    .is_some_and(|it| fits(pattern, name) && !fits(pattern, it.0))
        };
        let is_own =
            |entry: &String| parts(entry).any(|part| names.iter().any(|it| singles_out(part, it)));
        let is_fault = match action.faults.is_empty() {
            true => question.faults.iter().any(is_meant),
            false => question.faults.iter().any(is_own) && names.len() == site.names.len(),
        };
        let mut known = self.known();
        let is_ruled_out = !action.is_ruled_out && question.ruled_out.iter().any(is_meant);
        let mut role = Role { is_ruled_out, ..Role::default() };
        role.period = question.periods.iter().position(|period| is_meant(&period.event));
        if is_ruled_out && !known.ruled_out.contains(&names[0]) {
            known.ruled_out.push(names[0].clone());
        } else if is_fault && !is_ruled_out && !action.is_ruled_out {
            let own =
                names.iter().find(|name| question.faults.iter().any(|it| entry_fits(it, name)));
            let name = own.filter(|_| names.len() == site.names.len()).unwrap_or(&names[0]);
            let entry = known.faults.entry(name.clone());
            role.faults.push(entry.index() as Fault);
            entry.or_insert(site.span);
        }
        known.names.extend(names);
        role
    }

    /// Refuses a pattern that fits no event.
    pub(crate) fn require_all_patterns(&self) -> Result<(), Diagnostic> {
        let (question, known) = (self.question, self.known());
        let entries = (question.faults.iter().map(|entry| ("--faults", entry)))
            .chain(question.ruled_out.iter().map(|entry| ("--without", entry)))
            .chain(question.renamed.iter().map(|entry| ("--rename", &entry.0)))
            .chain(question.periods.iter().map(|period| ("--every", &period.event)));
        let fits_some = |pattern: &str| known.names.iter().any(|name| fits(pattern, name));
        for (option, entry) in entries.filter(|(_, entry)| !fits_some(entry)) {
            let Some(stray) = parts(entry).find(|part| !fits_some(part)) else { continue };
            let place = if question.commands.is_some() { "the model" } else { "any run" };
            let error =
                Diagnostic::general(format!("{option}: no event of {place} fits `{stray}`"));
            return Err(match nearest_name(stray, known.names.iter().map(String::as_str)) {
                Some(nearest) => error.with_help(format!("the nearest name is `{nearest}`")),
                None => error.with_help("`--events` without `--faults` lists the events"),
            });
        }
        Ok(())
    }

    pub(crate) fn role(&self, event: u32) -> Role {
        let Some(commands) = self.question.commands.filter(|_| event != SILENT) else {
            return self.role_by_name(event);
        };
        let index = commands.rule_of(event);
        let mut role = Role { rule: index, ..self.of_rules[index].clone() };
        for (position, digit) in commands.rules[index].digits(event).enumerate() {
            if let Some(branch) = digit.and_then(|it| self.of_branches.get(&(index, position, it)))
            {
                role.faults.extend_from_slice(&branch.faults);
                role.is_ruled_out |= branch.is_ruled_out;
            }
        }
        role.faults.sort_unstable();
        role.faults.dedup();
        role
    }

    fn role_by_name(&self, event: u32) -> Role {
        if event == SILENT {
            return Role::default();
        } else if let Some(role) = self.known().of_events.get(&event) {
            return role.clone();
        }
        let described = self.question.model.event(event, self.question.sources);
        let (name, span) = (described.name, described.span);
        let whole = Site { names: vec![name.clone()], span };
        let inputs = self.question.inputs_of.map_or(Vec::new(), |inputs_of| inputs_of(&name));
        let mut role = Role::default();
        for names in inputs {
            let own = self.classify(&Site { names, span }, &Role::default());
            role.faults.extend(own.faults);
            role.is_ruled_out |= own.is_ruled_out;
        }
        let own = self.classify(&whole, &role);
        role.faults.extend(own.faults);
        role.is_ruled_out |= own.is_ruled_out;
        role.faults.sort_unstable();
        role.faults.dedup();
        self.known().of_events.insert(event, role.clone());
        role
    }

    pub(crate) fn len(&self) -> usize {
        self.known().faults.len()
    }

    pub(crate) fn name(&self, fault: Fault) -> String {
        self.known().faults.get_index(fault as usize).map(|it| it.0.clone()).unwrap_or_default()
    }

    pub(crate) fn span(&self, fault: Fault) -> Span {
        self.known().faults[fault as usize]
    }

    pub(crate) fn ruled_out(&self) -> Vec<String> {
        self.known().ruled_out.clone()
    }

    pub(crate) fn periods(&self) -> &[Period] {
        &self.periods
    }

    pub(crate) fn tree(&self) -> Option<&'a TreeFacts> {
        self.question.tree.as_ref().map(|tree| tree.facts)
    }

    pub(crate) fn laws(&self) -> Option<&'a dyn Laws> {
        self.tree()?.laws.as_deref()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The patterns of an entry. A comma inside brackets is part of a name.
fn parts(entry: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |character| {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        character == ',' && depth <= 0
    };
    entry.split(is_separator).map(str::trim)
}

/// Whether some pattern of an entry fits the name.
pub fn entry_fits(entry: &str, name: &str) -> bool {
    entry == name || parts(entry).any(|pattern| fits(pattern, name))
}

/// Which faults may happen.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub catalogue: &'a Catalogue<'a>,
    /// Rising. Without it, all may.
    pub only: Option<&'a [Fault]>,
    /// Rules of the whole model that are taken to fire at given times, as if they had a period.
    pub shocks: &'a [usize],
}

impl View<'_> {
    /// Here a fault that may not happen is ruled out too.
    pub(crate) fn role(&self, event: u32) -> Role {
        let mut role = self.catalogue.role(event);
        let is_missing = |only: &[Fault]| role.rated().any(|it| only.binary_search(&it).is_err());
        role.is_ruled_out |= self.only.is_some_and(is_missing);
        role.period = role.period.or(self.shocks.contains(&role.rule).then_some(usize::MAX));
        role
    }
}

/// One thread's memory of the roles in a view.
pub(crate) struct Roles<'a> {
    view: View<'a>,
    known: FxHashMap<u32, Role>,
}

impl<'a> Roles<'a> {
    pub(crate) fn new(view: View<'a>) -> Self {
        Self { view, known: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn of(&mut self, event: u32) -> &Role {
        match self.known.entry(event) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.view.role(event)),
        }
    }
}
