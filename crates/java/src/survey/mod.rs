//! What must be known of the whole program before any of it is lowered. Calls are matched to methods
//! by name alone, which errs on the safe side.

mod effects;
mod entries;
mod exceptions;
mod handlers;
mod hierarchy;
mod instances;
mod library;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::Platform;
use wherefore_source::Diagnostic;

use crate::syntax::tree::{ClassId, FieldId, MethodId, Name, NodeKind, Role, Site, Unit};
use crate::{Result, unsupported};
pub(crate) use effects::side_effects;
pub(crate) use exceptions::{Exceptions, NEGATIVE_TIMEOUT, NUMBERS_PER_CLASS};
pub(crate) use handlers::Watchers;
pub(crate) use hierarchy::have_one_signature;
pub(crate) use library::is_library_class;

#[derive(Default)]
pub(crate) struct Survey<'u> {
    pub classes: FxHashMap<Name, ClassId>,
    pub fields: FxHashMap<(ClassId, Name), FieldId>,
    /// Overloads. Constructors go by the name of their class.
    pub methods: FxHashMap<(ClassId, Name), Vec<MethodId>>,
    pub main: Option<MethodId>,
    /// By method.
    pub may_run: Vec<bool>,
    /// By name: whether it is that of a method of the file.
    pub is_declared: Vec<bool>,
    /// The places that call a method or instantiate a class of the file.
    pub uses: FxHashMap<Name, Vec<Site>>,
    /// By class: whether a run makes at most one instance, of it and its subclasses together.
    pub is_single: Vec<bool>,
    pub exceptions: Exceptions<'u>,
    /// The names of the variables that are given to `Integer.parseInt`.
    pub parsed: FxHashSet<Name>,
    pub platform: Platform,
    pub entries: Vec<entries::Entry>,
    pub hierarchy: hierarchy::Hierarchy,
    /// By class: the enum whose constants are all the values of this interface.
    pub enums: Vec<Option<ClassId>>,
}

impl<'u> Survey<'u> {
    pub(crate) fn new(unit: &'u Unit<'_>, platform: &Platform) -> Result<Self> {
        let mut survey = Self { is_declared: vec![false; unit.names.count()], ..Self::default() };
        survey.platform = platform.clone();
        survey.index_members(unit)?;
        survey.hierarchy = hierarchy::Hierarchy::new(unit, &survey.classes)?;
        survey.check_overriding(unit)?;
        survey.enums =
            (0..unit.classes.len() as ClassId).map(|id| survey.only_enum(unit, id)).collect();
        // A platform that scans does not run `main`.
        survey.main = entries::find_main(unit)?.filter(|_| platform.scans.is_empty());
        survey.may_run = entries::methods_that_run(unit, &survey);
        for &site in unit.calls.iter().chain(&unit.creations) {
            if survey.may_run[site.method as MethodId] && survey.is_declared[site.name.index()] {
                survey.uses.entry(site.name).or_default().push(site);
            }
        }
        survey.entries = entries::find_entries(unit, &survey);
        survey.note_instances(unit);
        survey.is_single = instances::single_classes(unit, &survey);
        survey.exceptions = Exceptions::new(unit, &survey)?;
        // The fields of an exception are globals, so that it is plain what its constructor changes.
        for (class, is_single) in unit.classes.iter().zip(&mut survey.is_single) {
            *is_single |= survey.exceptions.is_a(&unit.names[class.name], "Throwable");
        }
        survey.parsed = parsed_variables(unit);
        library::check(unit, &survey)?;
        Ok(survey)
    }

    /// Finds the classes that have objects. Each of those also constructs its superclass.
    fn note_instances(&mut self, unit: &Unit<'_>) {
        let is_made = |(id, class): (ClassId, &crate::syntax::tree::Class)| {
            let is_called =
                |it: &entries::Entry| it.class == id && !unit.methods[it.method].is_static;
            !class.is_abstract
                && (self.uses.contains_key(&class.name) || self.entries.iter().any(is_called))
        };
        self.hierarchy.is_made = (0..).zip(&unit.classes).map(is_made).collect();
        for (id, class) in (0..).zip(&unit.classes) {
            if let Some(parent) = self.hierarchy.parents[id as usize]
                && self.hierarchy.made_as(id).next().is_some()
            {
                let (name, method) = (unit.class(parent).name, class.instance_initialiser as u32);
                self.uses.entry(name).or_default().push(Site {
                    name,
                    method,
                    in_loop: false,
                    guard: None,
                });
            }
        }
    }

    /// Whether the platform makes an object of the class, since the program does not.
    pub(crate) fn is_made_by_platform(&self, unit: &Unit<'_>, id: ClassId) -> bool {
        let name = unit.class(id).name;
        let is_run = |site: &&Site| self.may_run[site.method as MethodId];
        let is_wanted = self.hierarchy.is_made[id as usize]
            || self.platform.scans.is_empty() && !self.hierarchy.is_related[id as usize];
        is_wanted && !unit.creations.iter().filter(is_run).any(|site| site.name == name)
    }

    /// Whether Java initialises the class before anything else runs.
    pub(crate) fn is_loaded_first(&self, unit: &Unit<'_>, class: ClassId) -> bool {
        let is_superclass = |first| {
            std::iter::successors(Some(first), |&it| self.hierarchy.parents[it as usize])
                .any(|it| it == class)
        };
        self.first_class(unit).is_none_or(is_superclass)
    }

    /// The names of the methods and classes whose calls may end in an exception.
    pub(crate) fn may_throw(&self, unit: &Unit<'_>, more: &BTreeSet<MethodId>) -> FxHashSet<Name> {
        let mut names = FxHashSet::default();
        let mut throwers: Vec<MethodId> =
            self.exceptions.throwers.iter().chain(more).copied().collect();
        while let Some(method) = throwers.pop() {
            let name = unit.methods[method].name;
            if &unit.names[name] == "toString" {
                return unit.methods.iter().map(|method| method.name).collect();
            } else if names.insert(name) {
                let callers = self.uses.get(&name).into_iter().flatten();
                throwers.extend(callers.map(|site| site.method as MethodId));
            }
        }
        names
    }

    fn index_members(&mut self, unit: &Unit<'_>) -> Result<()> {
        let twice = |name: Name, span| {
            Diagnostic::error(span, format!("the name `{}` is declared twice", &unit.names[name]))
        };
        for (id, class) in (0..).zip(&unit.classes) {
            if self.classes.insert(class.name, id).is_some() {
                return Err(twice(class.name, class.span));
            }
        }
        for (id, field) in unit.fields.iter().enumerate() {
            if self.fields.insert((field.class, field.declaration.name), id).is_some() {
                return Err(twice(field.declaration.name, field.declaration.span));
            }
        }
        for (id, method) in unit.methods.iter().enumerate() {
            self.is_declared[method.name.index()] = true;
            match method.role {
                Role::Initialiser => {}
                _ if method.constant.is_some() => {}
                Role::Method(_) if self.classes.contains_key(&method.name) => {
                    return Err(unsupported(method.span, "a method with the name of a class"));
                }
                _ => self.methods.entry((method.class, method.name)).or_default().push(id),
            }
        }
        Ok(())
    }
}

fn parsed_variables(unit: &Unit<'_>) -> FxHashSet<Name> {
    if unit.names.find("parseInt").is_none() {
        return FxHashSet::default();
    }
    let parsed = (0..unit.nodes.len() as u32).filter_map(|node| {
        let text = unit.parsed_text(node)?;
        match unit.node(unit.untrimmed(text)).kind {
            NodeKind::Name(name) => Some(name),
            _ => None,
        }
    });
    parsed.collect()
}
