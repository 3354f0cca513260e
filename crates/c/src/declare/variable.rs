//! Local, static and global variables.

use wherefore_program::{Action, Expr, ExprId, Initial, InputSource, Shape, Type, VarId, Variable};
use wherefore_source::Span;
use wherefore_source::preprocess::{Punct, Token};

use super::attributes::Attributes;
use super::specifiers::Storage;
use crate::Result;
use crate::expression::{Operand, Place};
use crate::link::{Definer, Strength, Symbol};
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::types::{CType, Length};

/// A variable that lasts for the whole run.
pub(crate) struct Global {
    pub(crate) name: Token,
    /// As the current unit declares it.
    pub(crate) ty: CType,
    /// Made when it is defined or used, so that headers add nothing to the program.
    pub(crate) variable: Option<VarId>,
    pub(crate) defined: bool,
    pub(crate) has_linkage: bool,
    /// The unit whose definition counts.
    pub(crate) definer: Option<Definer>,
    /// The type that the earlier units have given it.
    pub(crate) linked_type: Option<CType>,
    /// The last declaration that has had a say in that.
    pub(crate) linked_at: Span,
    /// The last unit that has used or defined it.
    pub(crate) touched_in: Option<usize>,
    /// The last unit that has declared it weak.
    weak_in: Option<usize>,
    /// The last unit that has an initialiser for it.
    initialised_in: Option<usize>,
    used: bool,
    /// How many stand at file level.
    declarations: u32,
    /// What keeps its initial value from being modelled.
    pub(crate) unsupported: Option<Box<str>>,
    /// Whether code that uses it was emitted before `unsupported` was known.
    used_unawares: bool,
}

/// A variable that another file defines, and that code outside this one may change.
pub(crate) struct Extern {
    name: String,
    /// Its type, if it is an integer.
    integer: Option<Type>,
    /// Whether other code could call a function of this file through it.
    has_callbacks: bool,
}

impl Lowerer<'_> {
    pub(super) fn declare_variable(
        &mut self,
        name: Token,
        ty: CType,
        storage: Storage,
        Attributes { is_weak, align, .. }: Attributes,
    ) -> Result {
        let linked = storage == Storage::Extern || self.scopes.at_file_level();
        if !linked && storage == Storage::Default {
            return self.declare_local(name, ty, align);
        }
        if !self.run_time_lengths(ty).is_empty() {
            return fail(name.span, "a static array needs a constant length");
        }
        let index =
            if linked { self.linked_global(name, ty, storage)? } else { self.new_global(name, ty) };
        if !matches!(self.scopes.ordinary.get_here(name.name), Some(Entity::Global(it)) if it == index)
        {
            self.bind_new(name, Entity::Global(index))?;
        }
        self.globals[index].declarations += u32::from(self.scopes.at_file_level());
        if is_weak {
            self.globals[index].weak_in = Some(self.linker.unit);
        }
        let has_initializer = self.eat(Punct::Assign)?;
        if storage == Storage::Extern && !has_initializer {
            return Ok(());
        }
        if linked && !self.claim_global(index, name, has_initializer)? {
            return if has_initializer { self.item().map(drop) } else { Ok(()) };
        }
        self.globals[index].defined = true;
        let variable = self.global_variable(index);
        let alignment = &mut self.program.variables[variable].alignment;
        *alignment = align.max(*alignment);
        if !linked {
            self.enlist(variable);
        }
        if has_initializer {
            let outer = self.linker.current;
            self.linker.current = outer.or(Some(Symbol::Global(index)));
            let (ty, unsupported) = self.static_initializer(variable, self.globals[index].ty)?;
            self.linker.current = outer;
            let global = &mut self.globals[index];
            global.used_unawares = global.used && unsupported.is_some();
            (global.ty, global.unsupported) = (ty, unsupported);
        }
        if ty.is(CType::VOID) || !linked {
            self.object_shape(self.globals[index].ty, name.span)?;
        }
        Ok(())
    }

    /// Whether this definition is the one that counts so far.
    fn claim_global(&mut self, index: usize, name: Token, has_initializer: bool) -> Result<bool> {
        let (unit, global) = (Some(self.linker.unit), &mut self.globals[index]);
        if has_initializer && std::mem::replace(&mut global.initialised_in, unit) == unit {
            return self.redefined(name);
        }
        let strength = match has_initializer {
            _ if global.weak_in == unit => Strength::Weak,
            true => Strength::Strong,
            false => Strength::Tentative,
        };
        if self.is_dropped_global(name) {
            return Ok(false);
        }
        let (mut new, global) = (self.definer(name, strength), &mut self.globals[index]);
        global.touched_in = unit;
        match global.definer {
            Some(old) if old.unit == new.unit => new.strength = strength.max(old.strength),
            Some(old) if old.strength.min(strength) == Strength::Strong => {
                return self.defined_twice(name, old);
            }
            Some(old) if !new.overrides(old) => return Ok(false),
            _ if let Some(id) = global.variable.filter(|_| new.unit > 0) => {
                (global.unsupported, global.used_unawares) = (None, false);
                self.program.initialisers.remove(&id);
                let variable = &mut self.program.variables[id];
                (variable.initial, variable.span) = (Initial::Cells(Vec::new()), name.span);
            }
            _ => {}
        }
        global.definer = Some(new);
        Ok(true)
    }

    fn new_global(&mut self, name: Token, ty: CType) -> usize {
        self.globals.push(Global {
            name,
            ty,
            variable: None,
            defined: false,
            has_linkage: false,
            definer: None,
            linked_type: None,
            linked_at: Span::NONE,
            touched_in: None,
            weak_in: None,
            initialised_in: None,
            used: false,
            declarations: 0,
            unsupported: None,
            used_unawares: false,
        });
        self.globals.len() - 1
    }

    /// The one variable that all declarations of this name refer to.
    fn linked_global(&mut self, name: Token, ty: CType, storage: Storage) -> Result<usize> {
        let Some(&index) = self.linker.globals.get(&name.name) else {
            let is_shared = storage != Storage::Static;
            let known = self.linked_globals.get(&name.name).copied().filter(|_| is_shared);
            let index = known.unwrap_or_else(|| self.new_global(name, ty));
            if is_shared {
                self.linked_globals.insert(name.name, index);
            }
            self.linker.globals.insert(name.name, index);
            let global = &mut self.globals[index];
            (global.name, global.ty, global.has_linkage) = (name, ty, true);
            return Ok(index);
        };
        if !self.types.agree(self.globals[index].ty, ty) {
            let name_text = self.text(name.name);
            return fail(name.span, format!("`{name_text}` was declared with another type"));
        }
        if self.types.shape(ty).is_some() {
            self.globals[index].ty = ty;
        }
        Ok(index)
    }

    /// Its shape is set when the whole file is known.
    fn global_variable(&mut self, index: usize) -> VarId {
        if let Some(variable) = self.globals[index].variable {
            return variable;
        }
        let name = self.globals[index].name;
        let is_shared = self.linked_globals.get(&name.name) == Some(&index);
        let variable = *self.globals[index].variable.get_or_insert_with(|| {
            if is_shared && let Some(variable) = self.early_externs.remove(&name.name) {
                self.program.variables[variable].span = name.span;
                return variable;
            }
            let (text, shape) =
                (self.preprocessor.names.text(name.name), Shape::Scalar(Type::Opaque));
            self.program.variables.push(Variable::new(text, name.span, shape, None))
        });
        self.note_object(variable, self.globals[index].ty);
        variable
    }

    #[inline]
    pub(crate) fn use_global(&mut self, index: usize, span: Span) -> Operand {
        let variable = self.global_variable(index);
        self.globals[index].used = true;
        self.globals[index].touched_in = Some(self.linker.unit);
        self.linker.mention(Symbol::Global(index));
        if let Some(what) = self.globals[index].unsupported.clone() {
            self.unsupported(what, span);
        }
        Operand::place(Place::variable(variable, self.zero), self.globals[index].ty, span)
    }

    pub(crate) fn open_externs(&self) -> Vec<Extern> {
        let is_open = |global: &&Global| {
            global.used && !global.defined && !global.ty.is_const && !global.ty.is_volatile
        };
        let open = self.globals.iter().filter(|_| self.calls_out).filter(is_open);
        open.map(|global| Extern {
            name: self.text(global.name.name).to_owned(),
            integer: self.types.integer(global.ty),
            has_callbacks: self.types.reach(global.ty).functions
                && self.functions.all.iter().any(|it| it.address_taken && it.body_seen),
        })
        .collect()
    }

    fn extern_variable(&mut self, position: usize, span: Span) -> VarId {
        let text = &self.facts.externs[position].name;
        let name = self.preprocessor.names.intern(text);
        if let Some(&index) = self.linked_globals.get(&name) {
            return self.global_variable(index);
        }
        *self.early_externs.entry(name).or_insert_with(|| {
            self.program.variables.push(Variable::new(
                text,
                span,
                Shape::Scalar(Type::Opaque),
                None,
            ))
        })
    }

    /// Gives any value to the `extern` variables that the file does not define.
    pub(crate) fn change_externs(&mut self, span: Span) {
        self.calls_out |= !self.options.sv_comp;
        for position in 0..self.facts.externs.len() {
            if let Extern { name, has_callbacks: true, .. } = &self.facts.externs[position] {
                return self.unsupported(
                    format!("what a function without a body may call through `{name}`"),
                    span,
                );
            }
            let variable = self.extern_variable(position, span);
            let action = match self.facts.externs[position].integer {
                Some(ty) => {
                    let source =
                        InputSource::Volatile(self.facts.externs[position].name.as_str().into());
                    Action::Input { target: self.node(Expr::Var(variable), ty), source }
                }
                None => {
                    Action::Clobber { pointer: self.address(Place::variable(variable, self.zero)) }
                }
            };
            self.code.push(action, span);
        }
    }

    /// The place of `errno`, if the program uses it.
    pub(crate) fn errno(&mut self, span: Span) -> Option<ExprId> {
        self.calls_out |= !self.options.sv_comp;
        let is_errno = |it: &Extern| it.name == "errno" && it.integer == Some(self.types.int());
        let variable = self.extern_variable(self.facts.externs.iter().position(is_errno)?, span);
        Some(self.node(Expr::Var(variable), self.types.int()))
    }

    /// Gives the globals their shapes.
    pub(crate) fn complete_globals(&mut self) {
        let obstacle = &mut self.obstacle;
        for global in &self.globals {
            let Some(id) = global.variable else { continue };
            let ty = match self.types.array(global.ty) {
                Some((element, Length::Unknown)) if global.defined => {
                    self.types.array_of(element, Length::Fixed(1))
                }
                _ => global.ty,
            };
            let variable = &mut self.program.variables[id];
            self.types.describe(variable, ty);
            self.storage.complete_type(id, ty);
            if global.declarations > 0 {
                self.program.boundary.declarations.insert(id, global.declarations);
            }
            // `errno` starts as 0.
            if !global.defined && !self.preprocessor.is_builtin(global.name.span) {
                variable.initial = Initial::Unknown;
            }
            match self.types.shape(ty) {
                Some(shape) => variable.shape = shape,
                None if global.used => {
                    let what = format!("`{}`, whose size is not known", variable.name);
                    *obstacle = Some((what.into(), variable.span));
                }
                None => {}
            }
            if global.weak_in.is_some() && global.used && !global.defined {
                let what = format!("the weak variable `{}`, which may not exist", variable.name);
                *obstacle = Some((what.into(), variable.span));
            }
            if global.used_unawares {
                *obstacle = global.unsupported.clone().map(|what| (what, variable.span));
            }
        }
        self.complete_objects();
    }

    pub(crate) fn object_shape(&self, ty: CType, span: Span) -> Result<Shape> {
        self.types.shape(ty).map_or_else(|| fail(span, "the size of this is not known"), Ok)
    }

    pub(super) fn named_local(&mut self, name: Token, ty: CType) -> Result<VarId> {
        let shape = self.types.shape(ty).unwrap_or(Shape::Scalar(Type::Opaque));
        let variable = self.local(self.text(name.name).to_owned(), shape, name.span);
        self.types.describe(&mut self.program.variables[variable], ty);
        self.note_object(variable, ty);
        self.enlist(variable);
        self.bind_new(name, Entity::Local(variable, ty)).map(|()| variable)
    }

    fn declare_local(&mut self, name: Token, ty: CType, align: u64) -> Result {
        let variable = self.named_local(name, ty)?;
        self.program.variables[variable].alignment = align.max(1);
        let lengths = self.run_time_lengths(ty);
        if !self.eat(Punct::Assign)? {
            self.object_shape(ty, name.span)?;
            let lengths = lengths.into();
            self.code.push(Action::Declare { variable, lengths, zeroed: false }, name.span);
            return Ok(());
        }
        if !lengths.is_empty() {
            return fail(name.span, "an array of variable length cannot have an initialiser");
        }
        let complete = self.local_initializer(variable, ty, name.span)?;
        self.scopes.ordinary.bind(name.name, Entity::Local(variable, complete));
        Ok(())
    }

    /// The rest of a declaration with `__auto_type`.
    pub(super) fn inferred_local(&mut self) -> Result {
        let name = self.identifier()?;
        self.expect(Punct::Assign)?;
        let value = self.assignment()?;
        let value = self.settle(value)?;
        let ty = self.types.decayed(value.ty).unqualified();
        self.object_shape(ty, name.span)?;
        let variable = self.named_local(name, ty)?;
        self.declare_object(variable, false, name.span);
        let target = Operand::place(Place::variable(variable, self.zero), ty, name.span);
        let stored = self.store(target, value, self.since(name.span))?;
        self.discard(stored)?;
        self.expect(Punct::Semicolon)
    }

    fn run_time_lengths(&self, mut ty: CType) -> Vec<ExprId> {
        let mut lengths = Vec::new();
        while let Some((element, length)) = self.types.array(ty) {
            if let Length::Variable(length) = length {
                lengths.push(length);
            }
            ty = element;
        }
        lengths
    }
}
