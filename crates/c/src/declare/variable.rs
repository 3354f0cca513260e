//! Local, static and global variables.

use wherefore_program::{Action, Expr, ExprId, Initial, InputSource, Shape, Type, VarId, Variable};
use wherefore_source::Span;
use wherefore_source::preprocess::{Punct, Token};

use super::specifiers::Storage;
use crate::Result;
use crate::expression::{Operand, Place};
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::types::{CType, Length};

/// A variable that lasts for the whole run.
pub(crate) struct Global {
    name: Token,
    pub(crate) ty: CType,
    /// Made when it is defined or used, so that headers add nothing to the program.
    pub(crate) variable: Option<VarId>,
    pub(crate) defined: bool,
    pub(crate) initialised: bool,
    pub(crate) is_weak: bool,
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
    pub(super) fn declare_variable(&mut self, name: Token, ty: CType, storage: Storage) -> Result {
        let linked = storage == Storage::Extern || self.scopes.at_file_level();
        if !linked && storage == Storage::Default {
            return self.declare_local(name, ty);
        }
        if !self.run_time_lengths(ty).is_empty() {
            return fail(name.span, "a static array needs a constant length");
        }
        let index = if linked { self.linked_global(name, ty)? } else { self.new_global(name, ty) };
        if !matches!(self.scopes.ordinary.get_here(name.name), Some(Entity::Global(it)) if it == index)
        {
            self.bind_new(name, Entity::Global(index))?;
        }
        self.globals[index].declarations += u32::from(self.scopes.at_file_level());
        let has_initializer = self.eat(Punct::Assign)?;
        if storage == Storage::Extern && !has_initializer {
            return Ok(());
        }
        self.globals[index].defined = true;
        let variable = self.global_variable(index);
        if !linked {
            self.enlist(variable);
        }
        if has_initializer {
            if self.globals[index].initialised {
                return self.redefined(name);
            }
            let (ty, unsupported) = self.static_initializer(variable, self.globals[index].ty)?;
            let global = &mut self.globals[index];
            global.used_unawares = global.used && unsupported.is_some();
            (global.ty, global.unsupported, global.initialised) = (ty, unsupported, true);
        }
        if ty.is(CType::VOID) || !linked {
            self.object_shape(self.globals[index].ty, name.span)?;
        }
        Ok(())
    }

    fn new_global(&mut self, name: Token, ty: CType) -> usize {
        let (defined, initialised, is_weak, used, used_unawares) = Default::default();
        let (variable, unsupported) = (None, None);
        let global = Global {
            name,
            ty,
            variable,
            defined,
            initialised,
            is_weak,
            used,
            declarations: 0,
            unsupported,
            used_unawares,
        };
        self.globals.push(global);
        self.globals.len() - 1
    }

    /// The one variable that all declarations of this name refer to.
    fn linked_global(&mut self, name: Token, ty: CType) -> Result<usize> {
        let Some(&index) = self.linked_globals.get(&name.name) else {
            self.linked_globals.insert(name.name, self.globals.len());
            return Ok(self.new_global(name, ty));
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
        let name = self.globals[index].name;
        *self.globals[index].variable.get_or_insert_with(|| {
            if let Some(variable) = self.early_externs.remove(&name.name) {
                self.program.variables[variable].span = name.span;
                return variable;
            }
            let (text, shape) =
                (self.preprocessor.names.text(name.name), Shape::Scalar(Type::Opaque));
            self.program.variables.push(Variable::new(text, name.span, shape, None))
        })
    }

    #[inline]
    pub(crate) fn use_global(&mut self, index: usize, span: Span) -> Operand {
        let variable = self.global_variable(index);
        self.globals[index].used = true;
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
        let is_errno = |it: &Extern| it.name == "errno" && it.integer == Some(Type::I32);
        let variable = self.extern_variable(self.facts.externs.iter().position(is_errno)?, span);
        Some(self.node(Expr::Var(variable), Type::I32))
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
            if global.is_weak && global.used && !global.defined {
                let what = format!("the weak variable `{}`, which may not exist", variable.name);
                *obstacle = Some((what.into(), variable.span));
            }
            if global.used_unawares {
                *obstacle = global.unsupported.clone().map(|what| (what, variable.span));
            }
        }
    }

    pub(crate) fn object_shape(&self, ty: CType, span: Span) -> Result<Shape> {
        self.types.shape(ty).map_or_else(|| fail(span, "the size of this is not known"), Ok)
    }

    pub(super) fn named_local(&mut self, name: Token, ty: CType) -> Result<VarId> {
        let shape = self.types.shape(ty).unwrap_or(Shape::Scalar(Type::Opaque));
        let variable = self.local(self.text(name.name).to_owned(), shape, name.span);
        self.types.describe(&mut self.program.variables[variable], ty);
        self.enlist(variable);
        self.bind_new(name, Entity::Local(variable, ty)).map(|()| variable)
    }

    fn declare_local(&mut self, name: Token, ty: CType) -> Result {
        let variable = self.named_local(name, ty)?;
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
