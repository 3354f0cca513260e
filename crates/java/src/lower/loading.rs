//! Java initialises a class at its first use, and here all are initialised at the start. The
//! constructor of an exception does not run at all. This refuses the programs that could tell.

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{Action, Expr, ProcId, VarId};
use wherefore_source::Span;

use super::Lowering;
use super::names::Storage;
use super::types::Base;
use crate::syntax::tree::{ClassId, FieldId, Method, MethodId, Role};
use crate::{Result, unsupported};

#[derive(Default)]
pub(super) struct Accesses {
    /// The first use of each static field in each method.
    pub statics: FxHashMap<(MethodId, FieldId), Span>,
    /// Globals, with the methods that assign to them.
    pub assigned: FxHashSet<(VarId, MethodId)>,
    /// What the arrays hold whose elements are assigned to.
    pub changed_arrays: FxHashSet<Base>,
    /// The enums whose shared `values()` are kept in a variable or passed on.
    pub kept_constants: Vec<ClassId>,
}

fn is_static_initialiser(method: &Method) -> bool {
    method.is_static && matches!(method.role, Role::Initialiser)
}

impl Lowering<'_> {
    /// Each static initialiser after those that it needs, as when the classes load on first use.
    pub(super) fn initialisation_order(&self) -> Vec<MethodId> {
        let methods = &self.unit.methods;
        let (mut order, mut is_seen) = (Vec::new(), vec![false; methods.len()]);
        let classes = self.unit.classes.iter().rev();
        let mut stack: Vec<_> = classes.map(|class| (class.static_initialiser, false)).collect();
        while let Some((method, is_finished)) = stack.pop() {
            if is_finished {
                order.push(method);
            } else if !std::mem::replace(&mut is_seen[method], true) {
                if is_static_initialiser(&methods[method]) {
                    stack.push((method, true));
                }
                stack.extend(self.needs[method].iter().rev().map(|&needed| (needed, false)));
            }
        }
        order
    }

    pub(super) fn check_loading(&mut self) -> Result<()> {
        let (unit, order) = (self.unit, self.initialisation_order());
        for (position, &initialiser) in order.iter().enumerate() {
            self.check_static_initialiser(initialiser, &order[position + 1..])?;
        }
        let constructors =
            (0..unit.methods.len()).filter(|&id| !matches!(unit.methods[id].role, Role::Method(_)));
        for id in constructors.clone().filter(|&id| !unit.methods[id].is_static) {
            if self.survey.exceptions.is_a(&unit.names[unit.methods[id].name], "Throwable") {
                self.check_exception_constructor(id)?;
            }
        }
        self.notes.runs_early = vec![false; unit.methods.len()];
        for method in self.run_by(constructors) {
            self.notes.runs_early[method] = true;
        }
        let is_changed =
            |class: &ClassId| self.accesses.changed_arrays.contains(&Base::Enum(*class));
        self.notes.changed_constants =
            self.accesses.kept_constants.iter().copied().filter(is_changed).collect();
        Ok(())
    }

    /// The `later` initialisers have not run yet.
    fn check_static_initialiser(&self, id: MethodId, later: &[MethodId]) -> Result<()> {
        let (unit, class) = (self.unit, self.unit.methods[id].class);
        if unit.methods[id].body.is_empty() && unit.class(class).constants.is_none() {
            return Ok(());
        }
        let is_first = self.survey.main.is_some_and(|main| unit.methods[main].class == class);
        let methods = self.run_by([id]);
        let depends_on_time = |&(method, field): &(MethodId, FieldId)| {
            let owner = unit.fields[field].class;
            methods.contains(&method)
                && owner != class
                && (later.contains(&unit.class(owner).static_initialiser)
                    && self.global_of(field).is_some()
                    || !is_first && self.may_change(field))
        };
        let uses = self.accesses.statics.iter().filter(|entry| depends_on_time(entry.0));
        let conflict = uses.map(|entry| *entry.1).min();
        let Some(span) = conflict.or_else(|| self.communication(&methods).filter(|_| !is_first))
        else {
            return Ok(());
        };
        let name = &unit.names[unit.class(class).name];
        Err(unsupported(
            span,
            format_args!("an effect or a value that depends on when `{name}` is initialised"),
        )
        .with_help("move this from the static initialiser into a method that the program calls"))
    }

    fn check_exception_constructor(&self, id: MethodId) -> Result<()> {
        let methods = self.run_by([id]);
        let assigns = |&(method, field): &(MethodId, FieldId)| {
            methods.contains(&method)
                && self
                    .global_of(field)
                    .is_some_and(|it| self.accesses.assigned.contains(&(it, method)))
        };
        let effects = self.accesses.statics.iter().filter(|entry| assigns(entry.0));
        match effects.map(|entry| *entry.1).min().or_else(|| self.communication(&methods)) {
            Some(span) => {
                Err(unsupported(span, "a side effect in the constructor of an exception"))
            }
            None => Ok(()),
        }
    }

    /// These methods, and all that they may call.
    fn run_by(&self, first: impl IntoIterator<Item = MethodId>) -> FxHashSet<MethodId> {
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(first));
        while let Some(method) = pending.pop() {
            if found.insert(method) {
                let is_called = |id: &&MethodId| !is_static_initialiser(&self.unit.methods[**id]);
                pending.extend(self.needs[method].iter().filter(is_called));
            }
        }
        found
    }

    /// The first place at which one of the methods prints or reads.
    fn communication(&self, methods: &FxHashSet<MethodId>) -> Option<Span> {
        let blocks = methods
            .iter()
            .flat_map(|&id| self.program.procedures[ProcId::from(id)].blocks.values());
        let statements = blocks.flat_map(|block| &block.statements);
        let talks = statements
            .filter(|it| matches!(it.action, Action::Print { .. } | Action::Input { .. }));
        talks.map(|statement| statement.span).min()
    }

    /// `None` for a constant.
    fn global_of(&self, field: FieldId) -> Option<VarId> {
        let Some(Storage::Direct(value)) = self.fields[field] else { return None };
        let Expr::Var(variable) = self.program.exprs[value.expr] else { return None };
        Some(variable)
    }

    /// Whether a static field, or what it refers to, may change once its class is initialised.
    fn may_change(&self, id: FieldId) -> bool {
        let (Some(Storage::Direct(value)), Some(global)) = (self.fields[id], self.global_of(id))
        else {
            return false;
        };
        let field = &self.unit.fields[id];
        let own = self.unit.class(field.class).static_initialiser;
        matches!(value.ty.base, Base::Single(_) | Base::Object(_))
            || value.ty.dimensions > 0 && self.accesses.changed_arrays.contains(&value.ty.base)
            || self.is_supplied(field.declaration.name)
            || self.accesses.assigned.iter().any(|&(variable, by)| variable == global && by != own)
    }
}
