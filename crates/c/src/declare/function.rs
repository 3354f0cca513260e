//! Function definitions. A struct is passed by address and copied by the callee; one that is
//! returned goes to an address that the caller passes first.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, BlockBuilder, BlockId, Expr, ExprId, InputSource, Mark, ProcId, Procedure, Shape,
    Terminator, Type, VarId,
};
use wherefore_source::Span;
use wherefore_source::preprocess::{Name, Punct, Token};

use super::declarator::{Context, Declarator, Parameter};
use super::specifiers::Storage;
use crate::Result;
use crate::expression::{Operand, Place};
use crate::functions::{Convention, FunctionId};
use crate::link::{Strength, Symbol};
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::statement::{Labels, Lifetimes, Switch};
use crate::types::{CType, Length, TypeKind};

/// The function being lowered.
#[derive(Default)]
pub(crate) struct Body {
    pub(crate) procedure: Option<ProcId>,
    pub(crate) name: String,
    pub(crate) locals: Vec<VarId>,
    pub(crate) result: Option<CType>,
    pub(crate) result_address: Option<ExprId>,
    pub(crate) labels: Labels,
    pub(crate) lifetimes: Lifetimes,
    /// The scalar whose initialiser is being read.
    pub(crate) initialising: Option<VarId>,
    /// How much of the journal some question refers to.
    pub(crate) journal_in_use: usize,
    /// In a pass that has answers: where the code of each operand starts, by its position.
    pub(crate) marks: FxHashMap<u32, Mark>,
    /// How long the journal was at the last sequence point.
    pub(crate) sequence_point: usize,
    /// The label directly on the current statement.
    pub(crate) label: Option<Name>,
    /// Whether the statement is part of an expression, as in an expanded `assert`.
    pub(crate) in_expression: bool,
    /// Whether the expression is an argument of `memset` or its kin.
    pub(crate) in_memory_call: bool,
    /// Whether the expression is the argument of `srand`.
    pub(crate) in_seed: bool,
    pub(crate) asserted_access: crate::library::AssertedAccess,
    /// Of the innermost model of the library that is being expanded.
    pub(crate) expansion: Option<super::Expansion>,
    /// The function itself, if it has variable arguments.
    pub(crate) variadic: Option<FunctionId>,
    /// The parameter that leads to those.
    pub(crate) variable_arguments: Option<VarId>,
    pub(crate) break_target: Option<BlockId>,
    pub(crate) continue_target: Option<BlockId>,
    pub(crate) switch: Option<Switch>,
    /// Whether calls never enter it, so that its errors are not the program's.
    pub(crate) bypassed: bool,
    /// In a condition from outside, where reading volatile data is no input: the places read.
    pub(crate) volatile_cells: Option<Vec<ExprId>>,
}

impl Lowerer<'_> {
    pub(crate) fn procedure_of(&mut self, id: FunctionId) -> ProcId {
        let procedure = &mut self.functions.all[id].procedure;
        *procedure.get_or_insert_with(|| self.program.procedures.push(Procedure::default()))
    }

    pub(crate) fn note_result_type(&mut self, id: FunctionId, result: CType) {
        if let Some(enumeration) = self.types.enumeration(result) {
            self.program
                .result_enumerations
                .insert(self.functions.all[id].name.clone(), enumeration);
        }
    }

    pub(super) fn function_definition(
        &mut self,
        id: FunctionId,
        name: Token,
        mut declarator: Declarator,
        storage: Storage,
    ) -> Result {
        if !self.scopes.at_file_level() {
            return fail(name.span, "a function inside a function is not supported");
        }
        self.old_style_declarations(&mut declarator.parameters)?;
        let strength = match (declarator.attributes.is_inline, storage) {
            _ if self.functions.all[id].weak_in == Some(self.linker.unit) => Strength::Weak,
            _ if self.linker.may_be_foreign && self.functions.all[id].name == "main" => {
                self.linker.foreign_mains += 1;
                Strength::Weak
            }
            (true, Storage::Extern) => Strength::Tentative,
            (true, _) => Strength::Inline,
            (false, _) => Strength::Strong,
        };
        match self.functions.claim(id, self.definer(name, strength)) {
            Ok(true) => self.functions.all[id].body_seen = true,
            Ok(false) => return self.group(Punct::OpenBrace, Punct::CloseBrace).map(drop),
            Err(other) => return self.defined_twice(name, other),
        }
        self.linker.current = Some(Symbol::Function(id));
        let names = declarator.parameters.iter().map(|it| (it.name, it.ty, it.dropped_length));
        self.note_definition(id, declarator.ty, names);
        let result = self.types.signature(declarator.ty).map_or(CType::INT, |it| it.result);
        let (procedure, text) = (self.procedure_of(id), self.text(name.name).to_owned());
        let (bypassed, is_main) = (self.is_error_function(&text), text == "main");
        self.body = Body { procedure: Some(procedure), name: text, bypassed, ..Body::default() };
        self.body.result = Some(result);
        self.note_result_type(id, result);
        self.code = BlockBuilder::default();
        self.code.journal = (!self.options.sv_comp).then(Vec::new);
        self.open_block();
        let mut parameters = if is_main {
            self.program.entry = Some(procedure);
            self.main_parameters(&declarator.parameters).map(|()| Vec::new())?
        } else {
            self.bind_parameters(&declarator.parameters, result, name.span)?
        };
        let result = self.types.scalar(result);
        let types = parameters.iter().filter_map(|&it| self.program.variables[it].scalar_type());
        self.functions.all[id].definition =
            Some(Convention { parameters: types.collect(), result });
        let signature = self.types.signature(declarator.ty);
        self.body.variadic =
            signature.filter(|it| it.open && !it.parameters.is_empty()).map(|_| id);
        if self.functions.all[id].reads_arguments {
            parameters.push(self.list_parameter(name.span));
        }
        self.block_items()?;
        if self.code.is_open() {
            let status = result.filter(|_| is_main).map(|ty| self.constant(0, ty));
            self.code.terminate(Terminator::Return(status), self.previous);
        }
        self.close_block();
        self.check_labels()?;
        self.complete_jumps();
        self.keep_journal(procedure);
        self.linker.current = None;
        let Body { name: text, mut locals, .. } = std::mem::take(&mut self.body);
        locals.retain(|local| parameters.binary_search(local).is_err());
        let blocks = std::mem::take(&mut self.code).finish();
        self.program.procedures[procedure] =
            Procedure { name: text, span: name.span, parameters, locals, result, blocks };
        Ok(())
    }

    fn old_style_declarations(&mut self, parameters: &mut [Parameter]) -> Result {
        while self.at_declaration() {
            let specifiers = self.specifiers()?;
            loop {
                let declarator = self.declarator(&specifiers, Context::Parameter)?;
                let name = declarator.name.map(|name| name.name);
                let named = |it: &&mut Parameter| it.name.map(|name| name.name) == name;
                let Some(parameter) = parameters.iter_mut().find(named) else {
                    return fail(self.previous, "this is not one of the function's parameters");
                };
                parameter.ty = Some(self.types.decayed(declarator.ty));
                parameter.dropped_length = self.types.array(declarator.ty).map(|array| array.1);
                if !self.eat(Punct::Comma)? {
                    break;
                }
            }
            self.expect(Punct::Semicolon)?;
        }
        Ok(())
    }

    fn bind_parameters(
        &mut self,
        list: &[Parameter],
        result: CType,
        span: Span,
    ) -> Result<Vec<VarId>> {
        let mut variables = Vec::new();
        if self.types.is_record(result) {
            let address = self.temporary_object(Shape::Scalar(Type::Pointer), span);
            self.body.result_address = Some(self.node(Expr::Var(address), Type::Pointer));
            variables.push(address);
        }
        for parameter in list {
            let is_supplied = self.options.platform.calls(&self.body.name);
            let mut length = parameter.dropped_length;
            // Brackets around a mere name have no effect.
            if let Some(Length::Deferred(index)) = length
                && (is_supplied || self.types.deferred_lengths[index].len() > 3)
            {
                self.replay(&self.types.deferred_lengths[index].clone())?;
                length = Some(self.array_length()?);
            }
            let ty = self.with_lengths(parameter.ty.unwrap_or(CType::INT))?;
            let shape = self.object_shape(ty, parameter.name.map_or(span, |name| name.span))?;
            let variable = match parameter.name {
                Some(name) => self.named_local(name, ty)?,
                None => self.temporary_object(shape, span),
            };
            if !self.types.is_record(ty) {
                if is_supplied {
                    self.note_pointer_parameter(variable, ty, length);
                }
                variables.push(self.scalar_parameter(variable, ty));
                continue;
            }
            let span = self.program.variables[variable].span;
            let address = self.temporary_object(Shape::Scalar(Type::Pointer), span);
            let pointer = self.node(Expr::Var(address), Type::Pointer);
            let source = self.pointee(pointer, ty, span);
            self.declare_object(variable, false, span);
            self.copy(Place::variable(variable, self.zero), source, ty, span);
            if is_supplied {
                self.note_record_parameter(address, variable, ty);
            }
            variables.push(address);
        }
        Ok(variables)
    }

    /// A parameter has a typed cell, so one that is kept as bytes starts as a copy.
    fn scalar_parameter(&mut self, variable: VarId, ty: CType) -> VarId {
        let Some(cell) = self.types.scalar(ty).filter(|_| self.is_bytes(variable)) else {
            return variable;
        };
        let span = self.program.variables[variable].span;
        let passed = self.temporary_object(Shape::Scalar(cell), span);
        let target = self.cell(Place::variable(variable, self.zero), ty);
        let value = self.node(Expr::Var(passed), cell);
        self.assign(target, value, span);
        passed
    }

    /// Computes the array lengths that a parameter's type has put off.
    fn with_lengths(&mut self, ty: CType) -> Result<CType> {
        let kind = match self.types.kind(ty) {
            TypeKind::Pointer(to) => TypeKind::Pointer(self.with_lengths(to)?),
            TypeKind::Array(element, mut length) => {
                if let Length::Deferred(index) = length {
                    self.replay(&self.types.deferred_lengths[index].clone())?;
                    length = self.array_length()?;
                }
                TypeKind::Array(self.with_lengths(element)?, length)
            }
            _ => return Ok(ty),
        };
        Ok(self.types.intern(kind).qualified_like(ty))
    }

    /// The entry has no parameters: `argc` is any positive number, and `argv` any strings.
    fn main_parameters(&mut self, list: &[Parameter]) -> Result {
        let mut count = None;
        for (index, parameter) in list.iter().enumerate() {
            let (Some(name), ty) = (parameter.name, parameter.ty.unwrap_or(CType::INT)) else {
                continue;
            };
            if let Some(count) = count.filter(|_| index == 1 && self.facts.learnt.uses_command_line)
            {
                let words = self.command_line(count, ty, name.span)?;
                let variable = Place::variable(self.named_local(name, ty)?, self.zero);
                let stored =
                    self.store(Operand::place(variable, ty, name.span), words, name.span)?;
                self.discard(stored)?;
                continue;
            }
            if index > 0 || !ty.is(CType::INT) {
                self.bind_new(name, Entity::Placeholder(ty))?;
                continue;
            }
            let variable = self.named_local(name, ty)?;
            let target = self.node(Expr::Var(variable), self.types.int());
            let source = InputSource::Function("argc".into());
            self.code.push(Action::Input { target, source }, name.span);
            self.assume_at_least(target, 1, name.span);
            count = Some(Operand::value(target, ty, name.span));
        }
        Ok(())
    }
}
