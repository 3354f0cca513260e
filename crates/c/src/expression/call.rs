//! Calls: direct, through pointers, and of functions without a body.

use wherefore_program::interpret::Fault;
use wherefore_program::{Action, CompareOp, Expr, ExprId, InputSource, Shape, Type};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;
use wherefore_system::Assumption;

use super::{Kind, Operand, Pending, Place, Start, Unsequenced};
use crate::Result;
use crate::functions::{Convention, FunctionId};
use crate::library::Call;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, FUNCTION_POINTER, Signature};

/// A call's arguments as cells, and where its result goes if that is a struct.
struct Passed {
    cells: Vec<ExprId>,
    record: Option<Operand>,
}

impl Lowerer<'_> {
    /// The rest of a call, after its opening parenthesis.
    pub(super) fn call(&mut self, start: Start, callee: Operand) -> Result<Operand> {
        let callee = self.settle(callee)?;
        let function = self.types.pointee(callee.ty).unwrap_or(callee.ty);
        let Some(signature) = self.types.signature(function) else {
            return fail(callee.span, "this is not a function");
        };
        self.expect_access_test(callee);
        let (callee, mut arguments) = self.arguments(start, callee, &signature)?;
        if self.body.expansion.is_none() {
            arguments.iter_mut().for_each(|argument| *argument = self.hand_over_list(*argument));
        }
        self.body.sequence_point = self.journal_length();
        let span = self.since(callee.span);
        let (given, wanted) = (arguments.len(), signature.parameters.len());
        if given < wanted || (given > wanted && !signature.open) {
            return fail(span, format!("this function takes {wanted} arguments, not {given}"));
        }
        let Kind::Function(id) = callee.kind else {
            let (pointer, _) = self.scalar(callee)?;
            return self.call_indirectly((pointer, function), &signature, &arguments, span);
        };
        let name = self.functions.all[id].name.clone();
        let call = Call { id, name: &name, arguments: &arguments, result: signature.result, span };
        self.observe_call(&call, &signature)?;
        if self.is_error_function(&name) {
            return self.call_error_function(&call);
        }
        // A function of the library is likely to have no body in the file.
        if self.is_library_function(&call, &signature)
            && self.functions.definition(id, None).is_none()
        {
            return self.call_library(&call);
        }
        let passed = self.pass(&signature, &arguments, span)?;
        let parameters = passed.cells.iter().map(|&cell| self.type_of(cell)).collect();
        let guess = Convention { parameters, result: self.types.scalar(signature.result) };
        match self.functions.definition(id, Some(guess)) {
            Some(_) if name == "main" && given > 0 => {
                Ok(self.unsupported_operand("a call of `main` with arguments", call.result, span))
            }
            Some(convention) => self.call_body(&call, &convention, &passed),
            None => self.call_undefined(&call, &signature),
        }
    }

    /// The tests of `<ctype.h>` have bodies, but promise less than those do.
    fn call_body(
        &mut self,
        call: &Call,
        convention: &Convention,
        passed: &Passed,
    ) -> Result<Operand> {
        let Call { id, name, result, span, .. } = *call;
        if !self.functions.all[id].is_standard || !name.starts_with("is") {
            return self.call_defined(id, convention, passed, result, span);
        }
        // Libraries look the character up in a table, which has room for a signed `char`.
        if let [code] = passed.cells[..]
            && !self.options.sv_comp
            && !self.preprocessor.is_builtin(span)
        {
            let is_character = self.within(code, -128, 255);
            self.require(is_character, Fault::Bounds, "this is no character", span);
        }
        let truth = self.call_defined(id, convention, passed, result, span)?;
        let truth = self.integer_value(truth)?;
        self.fix_sign_only(truth, call);
        Ok(Operand::value(truth, result, span))
    }

    /// The callee and the arguments, each with the value that it had when it was evaluated.
    fn arguments(
        &mut self,
        start: Start,
        callee: Operand,
        signature: &Signature,
    ) -> Result<(Operand, Vec<Operand>)> {
        // The time is only ever a seed here, and every sequence of random numbers is allowed anyway.
        let seeds = matches!(callee.kind, Kind::Function(id) if self.is_seeding(id));
        let on_memory = matches!(callee.kind, Kind::Function(id) if self.works_on_memory(id));
        let (mut parts, mut marks) =
            (vec![Unsequenced::value(start, callee)], vec![self.code.mark()]);
        while !self.token.is(Punct::CloseParen) || parts.len() > 1 {
            let own_start = self.start();
            let outer = std::mem::replace(&mut self.body.in_seed, seeds);
            let around = std::mem::replace(&mut self.body.in_memory_call, on_memory);
            let mut argument = self.assignment()?;
            (self.body.in_seed, self.body.in_memory_call) = (outer, around);
            if let Some(&ty) = signature.parameters.get(parts.len() - 1)
                && self.allocates(argument, ty)
            {
                argument = Operand::value(self.convert(argument, ty)?, ty, argument.span);
            }
            parts.push(Unsequenced::value(own_start, self.settle(argument)?));
            marks.push(self.code.mark());
            if !self.eat(Punct::Comma)? {
                break;
            }
        }
        self.expect(Punct::CloseParen)?;
        if !(self.has_effects_since(start) && self.order(&mut parts, None)?) {
            for (part, mark) in parts.iter_mut().zip(marks).rev() {
                part.operand = self.operand_at(mark, part.operand);
            }
        }
        Ok((parts[0].operand, parts[1..].iter().map(|part| part.operand).collect()))
    }

    fn pass(&mut self, signature: &Signature, arguments: &[Operand], span: Span) -> Result<Passed> {
        let mut passed = Passed { cells: Vec::new(), record: None };
        if self.types.is_record(signature.result) {
            let place = self.fresh_record(signature.result, span)?;
            passed.record = Some(Operand::place(place, signature.result, span));
            passed.cells.push(self.address(place));
        }
        for (index, &argument) in arguments.iter().enumerate() {
            passed.cells.push(match signature.parameters.get(index) {
                Some(&declared) => self.passed_cell(argument, declared, span)?,
                None => self.promoted_cell(argument, span)?,
            });
        }
        Ok(passed)
    }

    /// An argument for which no parameter gives a type.
    pub(crate) fn promoted_cell(&mut self, argument: Operand, span: Span) -> Result<ExprId> {
        let ty = match self.types.integer(argument.ty) {
            Some(integer) => CType::integer(self.types.promoted(integer)),
            None if self.types.float(argument.ty).is_some() => self.types.floating(Type::F64),
            None => self.types.decayed(argument.ty),
        };
        self.passed_cell(argument, ty, span)
    }

    fn passed_cell(&mut self, argument: Operand, ty: CType, span: Span) -> Result<ExprId> {
        if !self.types.is_record(ty) {
            return self.convert(argument, ty);
        }
        let place = self.record_place(argument, ty)?;
        let place = self.pinned(place, ty, span);
        Ok(self.address(place))
    }

    pub(crate) fn fresh_record(&mut self, ty: CType, span: Span) -> Result<Place> {
        let variable = self.temporary_of(ty, span)?;
        self.declare_object(variable, false, span);
        Ok(Place::variable(variable, self.zero))
    }

    fn call_defined(
        &mut self,
        id: FunctionId,
        convention: &Convention,
        passed: &Passed,
        result: CType,
        span: Span,
    ) -> Result<Operand> {
        let mut arguments = Vec::with_capacity(convention.parameters.len());
        for (index, &ty) in convention.parameters.iter().enumerate() {
            arguments.push(match passed.cells.get(index) {
                Some(&cell) if self.type_of(cell) == ty => cell,
                Some(&cell) if self.type_of(cell).is_integer() && ty.is_integer() => {
                    self.cast(cell, ty)
                }
                Some(&cell) if self.as_constant(cell) == Some(0) => self.constant(0, ty),
                _ => {
                    let what = "a call whose arguments do not match the function's definition";
                    return Ok(self.unsupported_operand(what, result, span));
                }
            });
        }
        let extras = &passed.cells[arguments.len()..];
        if self.functions.all[id].reads_arguments {
            let list = self.argument_list(extras, span)?;
            arguments.push(self.scalar(list)?.0);
        } else {
            extras.iter().for_each(|&extra| self.evaluate(extra, span));
        }
        let (callee, arguments) = (self.procedure_of(id), arguments.into());
        let call = self.defer(
            Pending::Call { callee, arguments, result: convention.result },
            result,
            span,
        );
        passed.record.map_or(Ok(call), |record| self.discard(call).map(|()| record))
    }

    /// Tests the pointer against each function that it may name.
    fn call_indirectly(
        &mut self,
        (pointer, function): (ExprId, CType),
        signature: &Signature,
        arguments: &[Operand],
        span: Span,
    ) -> Result<Operand> {
        let (pointer, ty) = (self.reusable(pointer, span), signature.result);
        let passed = self.pass(signature, arguments, span)?;
        let cells: Vec<_> = passed.cells.iter().map(|&cell| self.type_of(cell)).collect();
        let result = self.types.scalar(ty).map(|cell| self.temporary(cell, span));
        let after = self.code.new_block();
        for &id in self.callees_of(function).iter() {
            let name = self.functions.all[id].name.clone();
            let definition = self.functions.definition(id, None);
            let named = &cells[..cells.len() - (arguments.len() - signature.parameters.len())];
            let fits = |it: &Convention| {
                (it.parameters == cells || (it.parameters == named && !named.is_empty()))
                    && it.result == self.types.scalar(ty)
            };
            let (is_error, definition) = (self.is_error_function(&name), definition.filter(fits));
            let call = Call { id, name: &name, arguments, result: ty, span };
            let function = &self.functions.all[id];
            let is_stub = function.definition.is_none()
                && function.declared_convention.as_ref().is_some_and(fits)
                && passed.record.is_none();
            if !is_error && !is_stub && definition.is_none() {
                continue;
            }
            let address = self.constant(id as i64 + 1, FUNCTION_POINTER);
            let chosen = self.compare(CompareOp::Equal, pointer, address);
            // The test is no rule of the program.
            let (then, otherwise) = self.branch(chosen, Span::NONE);
            self.program.dispatches.extend(self.body.procedure.map(|caller| (caller, then)));
            self.code.enter(then);
            self.observe_call(&call, signature)?;
            if is_error {
                self.call_error_function(&call)?;
            } else {
                let value = match definition {
                    Some(convention) => self.call_body(&call, &convention, &passed)?,
                    None if self.is_library_function(&call, signature) => {
                        self.call_library(&call)?
                    }
                    None => self.call_undefined(&call, signature)?,
                };
                match result.filter(|_| !matches!(value.kind, Kind::Void)) {
                    Some(target) => self.scalar(value).map(|it| self.assign(target, it.0, span))?,
                    None => self.discard(value)?,
                }
            }
            self.code.goto(after);
            self.code.enter(otherwise);
        }
        let is_set = self.cast(pointer, Type::Bool);
        self.require(is_set, Fault::Bounds, "the function pointer is null", span);
        self.unsupported("a call through a pointer to no function of its type in this file", span);
        self.code.enter(after);
        let scalar = result.map(|result| Operand::value(result, ty, span));
        Ok(scalar.or(passed.record).unwrap_or(Operand::void(span)))
    }

    /// The function may return anything, and write wherever its arguments let it.
    pub(crate) fn call_undefined(&mut self, call: &Call, signature: &Signature) -> Result<Operand> {
        let Call { name, result, span, .. } = *call;
        self.note_result_type(call.id, result);
        self.note_prototype(call.id);
        let function = &self.functions.all[call.id];
        if !function.declared && function.declared_convention.is_none() {
            self.has_guessed_type = true;
            return Ok(self.unsupported_operand(
                &format!("`{name}`, which is not declared"),
                result,
                span,
            ));
        }
        if !self.body.bypassed {
            self.program.assumptions.insert(Assumption::UndefinedFunction(name.to_owned()));
        }
        if function.noreturn {
            return self.exit(call);
        }
        let mut exposed = Vec::new();
        for (index, &argument) in call.arguments.iter().enumerate() {
            let own = self.types.decayed(argument.ty);
            let declared = signature.parameters.get(index).and_then(|&ty| self.types.pointee(ty));
            let pointee = self.types.pointee(own);
            let inner = self.types.reach(pointee.unwrap_or(own));
            let read_only = declared.or(pointee).is_none_or(|to| to.is_const);
            let record = pointee.unwrap_or(own);
            if read_only && inner.pointers && !inner.functions && self.is_descriptor(record) {
                exposed.extend(self.pointers_in(argument, record, span)?);
                continue;
            }
            if inner.functions || (inner.pointers && read_only) || self.exposes(argument, read_only)
            {
                let what = format!("what `{name}`, which has no body, does through this argument");
                return Ok(self.unsupported_operand(&what, result, argument.span));
            }
            if read_only || matches!(argument.kind, Kind::Text(_) | Kind::Stream(_)) {
                self.discard(argument)?;
            } else {
                let pointer = self.scalar(argument)?.0;
                let pointer =
                    if self.is_stable(pointer) { pointer } else { self.saved(pointer, span) };
                self.note_handover(call, index, pointer);
                exposed.push(pointer);
            }
        }
        for pointer in exposed {
            self.code.push(Action::Clobber { pointer }, span);
        }
        self.change_externs(span);
        Ok(match self.types.scalar(result) {
            _ if result.is(CType::VOID) => Operand::void(span),
            None => Operand::place(self.returned_record(call)?, result, span),
            Some(Type::Opaque) => Operand::value(self.constant(0, Type::Opaque), result, span),
            Some(_) if self.types.arithmetic(result).is_none() => call.unmodelled(result),
            Some(_) => {
                self.note_open_arguments(call);
                let source = InputSource::Function(self.call_text(call, false).into());
                self.defer(Pending::Input(source), result, span)
            }
        })
    }

    /// Saves the numbers that the text of the call leaves open, for those who can work them out.
    fn note_open_arguments(&mut self, call: &Call) {
        for argument in call.arguments {
            if let Kind::Value(value) = argument.kind
                && self.as_constant(value).is_none()
                && self.type_of(value).is_integer()
                && !self.may_fault(value)
            {
                let ty = self.type_of(value);
                let variable = self.local("$argument".into(), Shape::Scalar(ty), call.span);
                let target = self.node(Expr::Var(variable), ty);
                self.assign(target, value, call.span);
            }
        }
    }

    /// With `hides_pointers`, each pointer is `&`, whatever it leads to.
    pub(crate) fn call_text(&self, call: &Call, hides_pointers: bool) -> String {
        let text = |argument: &Operand| match argument.kind {
            Kind::Value(value) if let Some(number) = self.as_number(value) => number.to_string(),
            Kind::Text(text) => format!("{:?}", String::from_utf8_lossy(&self.texts[text])),
            _ if hides_pointers && self.types.pointee(argument.ty).is_some() => "&".to_owned(),
            Kind::Address(place, _) if let Some(variable) = place.whole_variable() => {
                format!("&{}", self.program.variables[variable].name)
            }
            _ => "?".to_owned(),
        };
        let arguments: Vec<String> = call.arguments.iter().map(text).collect();
        if arguments.is_empty() {
            call.name.into()
        } else {
            format!("{}({})", call.name, arguments.join(","))
        }
    }
}
