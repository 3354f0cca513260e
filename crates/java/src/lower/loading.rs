//! Java initialises a class at its first use, and here all are initialised at the start. The
//! constructor of an exception does not run at all. This refuses the programs that could tell.

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{Action, ErrorKind, Expr, ProcId, Terminator, VarId};
use wherefore_source::Span;

use super::Lowering;
use super::fields::Storage;
use super::types::{Base, Value};
use crate::syntax::tree::{ClassId, FieldId, Method, MethodId, Role};
use crate::{Result, unsupported};

#[derive(Default)]
pub(super) struct Accesses {
    /// The first use of each field in each method, apart from constants.
    pub fields: FxHashMap<(MethodId, FieldId), Span>,
    /// Globals, with the methods that assign to them.
    pub assigned: FxHashSet<(VarId, MethodId)>,
    /// Every read of a boxed field.
    pub boxes: Vec<(MethodId, FieldId, Span)>,
    /// The methods that use the constants of an enum.
    pub constants: FxHashSet<(MethodId, ClassId)>,
    /// For each class, the methods that are called to construct its constants.
    pub constructing: Vec<(ClassId, Vec<MethodId>)>,
    pub looping: FxHashSet<MethodId>,
    /// What the arrays hold whose elements are assigned to.
    pub changed_arrays: FxHashSet<Base>,
    /// The enums whose shared `values()` are kept in a variable or passed on.
    pub kept_constants: Vec<ClassId>,
}

fn is_static_initialiser(method: &Method) -> bool {
    method.is_static && matches!(method.role, Role::Initialiser)
}

impl Lowering<'_> {
    /// `is_plain` says that the place, which was lowered last, is not read.
    pub(super) fn note_assignment(&mut self, place: Value, is_plain: bool) {
        if let Expr::Var(global) | Expr::Cell(global, _) = self.program.exprs[place.expr]
            && self.program.variables[global].owner.is_none()
        {
            self.accesses.assigned.insert((global, self.body.method));
        }
        let is_local = matches!(self.program.exprs[place.expr], Expr::Var(it)
            if self.program.variables[it].owner.is_some());
        if is_plain
            && !is_local
            && place.ty.dimensions == 0
            && matches!(place.ty.base, Base::Boxed(_))
        {
            self.accesses.boxes.pop();
        }
    }

    /// Each static initialiser after those that it needs, as when the classes load on first use.
    pub(super) fn initialisation_order(&self) -> Vec<MethodId> {
        let methods = &self.unit.methods;
        let (mut order, mut is_seen) = (Vec::new(), vec![false; methods.len()]);
        let classes = self.unit.classes.iter().rev();
        let mut stack: Vec<_> = classes.map(|class| (class.static_initialiser, false)).collect();
        let first =
            self.survey.main.map(|main| self.unit.class(methods[main].class).static_initialiser);
        stack.extend(first.map(|first| (first, false)));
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
        self.wanted.copied.extend(self.accesses.kept_constants.iter().copied().filter(is_changed));
        self.survey_to_string();
        self.check_early_constants()?;
        self.check_early_boxes()
    }

    fn survey_to_string(&mut self) {
        let unit = self.unit;
        let is_to_string = |&id: &MethodId| &unit.names[unit.methods[id].name] == "toString";
        let methods = self.run_by((0..unit.methods.len()).filter(is_to_string));
        let reads = |&(method, field): &(MethodId, FieldId)| {
            methods.contains(&method)
                && (!unit.fields[field].declaration.is_final || self.is_changed_array(field))
        };
        self.wanted.to_string_reads |= self.accesses.fields.keys().any(reads);
        let writes = |action: &Action| match *action {
            Action::Assign { target, .. } if target == self.thrown => false,
            Action::Assign { target, .. } => {
                !matches!(self.program.exprs[target], Expr::Var(it) if self.program.variables[it].owner.is_some())
            }
            _ => matches!(action, Action::Print { .. } | Action::Input { .. }),
        };
        let mut actions =
            methods.iter().flat_map(|&id| self.program.procedures[ProcId::from(id)].actions());
        self.wanted.to_string_writes |= actions.any(writes);
    }

    /// The constants of an enum are null until they are constructed.
    fn check_early_constants(&self) -> Result<()> {
        for (class, called) in &self.accesses.constructing {
            let called =
                called.iter().copied().filter(|&id| !is_static_initialiser(&self.unit.methods[id]));
            let early = self.run_by(called).into_iter();
            if let Some(method) =
                early.filter(|&it| self.accesses.constants.contains(&(it, *class))).min()
            {
                let what = "a use of an enum's constants while they are constructed";
                return Err(unsupported(self.unit.methods[method].span, what));
            }
        }
        Ok(())
    }

    /// A box is never null here, but in Java it is until its field is set.
    fn check_early_boxes(&self) -> Result<()> {
        let (unit, mut known) = (self.unit, FxHashMap::default());
        for &(method, id, span) in &self.accesses.boxes {
            let (field, value) = (&unit.fields[id], unit.fields[id].declaration.value);
            let class = unit.class(field.class);
            let own =
                if field.is_static { class.static_initialiser } else { class.instance_initialiser };
            let is_constructed = value.is_none() && !field.is_static;
            let early = known.entry((own, is_constructed)).or_insert_with(|| {
                let constructors = &self.survey.methods[&(field.class, class.name)];
                // A superclass is constructed first, and may call a method that reads the field.
                let parent = self.survey.hierarchy.parents[field.class as usize]
                    .filter(|_| !field.is_static);
                let outer =
                    parent.iter().flat_map(|&it| &self.survey.methods[&(it, unit.class(it).name)]);
                self.run_by(
                    constructors
                        .iter()
                        .filter(|_| is_constructed)
                        .chain(outer)
                        .copied()
                        .chain([own]),
                )
            });
            let is_after = method == own
                && class.constants.is_none()
                && value.is_some_and(|value| self.span(value).end <= span.start);
            if early.contains(&method) && !is_after {
                return Err(unsupported(span, "a boxed field that may be read before it is set"));
            }
        }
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
        let mut cycles = FxHashMap::default();
        let mut depends_on_time = |&(method, field): &(MethodId, FieldId)| {
            let owner = unit.fields[field].class;
            // Other objects are reached only through a static field.
            let is_shared = unit.fields[field].is_static || unit.class(owner).constants.is_some();
            let other = unit.class(owner).static_initialiser;
            methods.contains(&method)
                && owner != class
                && is_shared
                && (later.contains(&other)
                    || !is_first
                        && (self.may_change(field)
                            || *cycles.entry(other).or_insert_with(|| self.leads_to(other, id))))
        };
        let uses = self.accesses.fields.iter().filter(|entry| depends_on_time(entry.0));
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
        let unit = self.unit;
        let is_harmless = |global: VarId| {
            self.program.variables[global].owner.is_some()
                || (0..unit.fields.len()).any(|field| {
                    let class = &unit.names[unit.class(unit.fields[field].class).name];
                    self.global_of(field) == Some(global)
                        && !unit.fields[field].is_static
                        && self.survey.exceptions.is_a(class, "Throwable")
                })
        };
        let matters = |action: &Action| {
            let mut may_fault = false;
            action.for_each_operand(|operand| may_fault |= self.may_fault(operand));
            may_fault
                || match *action {
                    Action::Assign { target, .. } => {
                        !matches!(self.program.exprs[target], Expr::Var(it) if is_harmless(it))
                    }
                    _ => !matches!(action, Action::Call { .. }),
                }
        };
        let mut places = Vec::new();
        for &method in &methods {
            places.extend(
                self.accesses.looping.contains(&method).then_some(unit.methods[method].span),
            );
            for block in self.program.procedures[ProcId::from(method)].blocks.values() {
                places.extend(
                    block.statements.iter().filter(|it| matters(&it.action)).map(|it| it.span),
                );
                let end = &block.terminator;
                let goes_on = matches!(
                    end,
                    Terminator::Goto(_) | Terminator::Branch { .. } | Terminator::Return(_)
                );
                let may_fault = end.operand().is_some_and(|it| self.may_fault(it));
                places.extend((!goes_on || may_fault).then_some(block.span));
            }
        }
        match places.into_iter().filter(|span| !span.is_none()).min() {
            Some(span) => {
                Err(unsupported(span, "an effect or a failure in the constructor of an exception"))
            }
            None => Ok(()),
        }
    }

    /// Whether one initialiser may start the other, which then finds the first one unfinished.
    fn leads_to(&self, first: MethodId, other: MethodId) -> bool {
        let (mut found, mut pending) = (FxHashSet::default(), vec![first]);
        while let Some(method) = pending.pop() {
            pending.extend(self.needs[method].iter().filter(|&&needed| found.insert(needed)));
        }
        found.contains(&other)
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

    /// The first place at which one of the methods prints, reads or exits.
    fn communication(&self, methods: &FxHashSet<MethodId>) -> Option<Span> {
        let blocks = methods
            .iter()
            .flat_map(|&id| self.program.procedures[ProcId::from(id)].blocks.values());
        let exits = blocks.clone().filter(|block| match block.terminator {
            Terminator::Fail(error) => {
                matches!(self.program.errors[error].kind, ErrorKind::Call(_))
            }
            _ => matches!(block.terminator, Terminator::Exit),
        });
        let talks = blocks
            .flat_map(|block| &block.statements)
            .filter(|it| matches!(it.action, Action::Print { .. } | Action::Input { .. }));
        talks.map(|statement| statement.span).chain(exits.map(|block| block.span)).min()
    }

    /// `None` for a constant, and for a field of a class with several objects.
    fn global_of(&self, field: FieldId) -> Option<VarId> {
        match self.fields[field]? {
            Storage::Direct(value) if let Expr::Var(global) = self.program.exprs[value.expr] => {
                Some(global)
            }
            Storage::ByOrdinal(table, _) => Some(table),
            _ => None,
        }
    }

    fn is_changed_array(&self, field: FieldId) -> bool {
        let ty = self.fields[field].map(Storage::ty);
        ty.is_some_and(|ty| ty.dimensions > 0 && self.accesses.changed_arrays.contains(&ty.base))
    }

    /// Whether a field, or what it refers to, may change once its class is initialised.
    fn may_change(&self, id: FieldId) -> bool {
        let (Some(storage), Some(global)) = (self.fields[id], self.global_of(id)) else {
            return false;
        };
        let field = &self.unit.fields[id];
        let is_own = |by: MethodId| {
            let method = &self.unit.methods[by];
            let is_enum = self.unit.class(field.class).constants.is_some();
            method.class == field.class
                && (is_static_initialiser(method)
                    || is_enum && !matches!(method.role, Role::Method(_)))
        };
        matches!(storage.ty().base, Base::Single(_) | Base::Object(_))
            || self.is_changed_array(id)
            || self.is_supplied(id)
            || self
                .accesses
                .assigned
                .iter()
                .any(|&(variable, by)| variable == global && !is_own(by))
    }
}
