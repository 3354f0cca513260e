//! What must be known of the whole file before any of it is lowered. Calls are matched to methods
//! by name alone, which errs on the safe side.

mod effects;
mod exceptions;
mod instances;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_source::Diagnostic;

use crate::syntax::tree::{ClassId, FieldId, MethodId, Name, NodeKind, Role, Site, Unit};
use crate::{Platform, Result, unsupported};
pub(crate) use effects::side_effects;
pub(crate) use exceptions::{Exceptions, Fate};

#[derive(Default)]
pub(crate) struct Survey<'u> {
    pub classes: FxHashMap<Name, ClassId>,
    pub fields: FxHashMap<(ClassId, Name), FieldId>,
    /// Overloads. Constructors go by the name of their class.
    pub methods: FxHashMap<(ClassId, Name), Vec<MethodId>>,
    pub main: Option<MethodId>,
    /// By name: whether it is that of a method of the file.
    pub is_declared: Vec<bool>,
    /// The places that call a method or instantiate a class of the file.
    pub uses: FxHashMap<Name, Vec<Site>>,
    /// By class: whether a run makes at most one instance.
    pub is_single: Vec<bool>,
    pub exceptions: Exceptions<'u>,
    /// Whether some `catch` takes a division by zero, a null or an index out of bounds.
    pub catches_faults: bool,
    /// The names of the variables that are given to `Integer.parseInt`.
    pub parsed: FxHashSet<Name>,
    pub platform: Platform,
}

impl<'u> Survey<'u> {
    pub(crate) fn new(unit: &'u Unit<'_>, platform: &Platform) -> Result<Self> {
        let mut survey = Self { is_declared: vec![false; unit.names.count()], ..Self::default() };
        survey.platform = platform.clone();
        survey.index_members(unit)?;
        survey.main = find_main(unit)?;
        for &site in unit.calls.iter().chain(&unit.creations) {
            if survey.is_declared[site.name.index()] {
                survey.uses.entry(site.name).or_default().push(site);
            }
        }
        survey.is_single = instances::single_classes(unit, &survey);
        survey.exceptions = Exceptions::new(unit, &survey)?;
        let mut caught = unit.caught.iter().map(|&name| &unit.names[name]);
        survey.catches_faults = caught.any(|class| survey.exceptions.catches_faults(class));
        survey.parsed = parsed_variables(unit);
        for class in &unit.classes {
            if class.parent.is_some_and(|parent| &unit.names[parent] != "Object")
                && !survey.exceptions.is_a(&unit.names[class.name], "Throwable")
            {
                return Err(unsupported(class.span, "inheritance, other than from an exception"));
            }
        }
        Ok(survey)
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
                Role::Method(_) if self.classes.contains_key(&method.name) => {
                    return Err(unsupported(method.span, "a method with the name of a class"));
                }
                _ => self.methods.entry((method.class, method.name)).or_default().push(id),
            }
        }
        Ok(())
    }
}

fn find_main(unit: &Unit<'_>) -> Result<Option<MethodId>> {
    let mut candidates = unit.methods.iter().enumerate().filter(|(_, method)| {
        let takes_arguments = matches!(&method.parameters[..], [only]
            if only.ty.dimensions == 1 && &unit.names[only.ty.name] == "String");
        &unit.names[method.name] == "main" && method.is_static && takes_arguments
    });
    match (candidates.next(), candidates.next()) {
        (_, Some((_, second))) => Err(unsupported(second.span, "a second `main` in one file")),
        (first, None) => Ok(first.map(|(id, _)| id)),
    }
}

fn parsed_variables(unit: &Unit<'_>) -> FxHashSet<Name> {
    let Some(parse) = unit.names.find("parseInt") else { return FxHashSet::default() };
    let parsed = unit.nodes.iter().filter_map(|node| {
        let NodeKind::Call(callee, arguments) = node.kind else { return None };
        let is_parse = matches!(unit.node(callee).kind, NodeKind::Member(_, name) if name == parse);
        let text = *unit.list(arguments).first().filter(|_| is_parse)?;
        match unit.node(unit.untrimmed(text)).kind {
            NodeKind::Name(name) => Some(name),
            _ => None,
        }
    });
    parsed.collect()
}
