//! Variable arguments. A function that reads them has a last parameter that leads to them, and a
//! `va_list` is such a pointer. `models/variadic.c` has the rest.

use wherefore_program::{Expr, ExprId, Shape, Type};
use wherefore_source::Span;
use wherefore_source::preprocess::{Punct, Token};

use crate::Result;
use crate::expression::{Kind, Operand, Place};
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, Length};

const SLOT: &str =
    "struct { unsigned char kind; unsigned long long bits; void *pointer; double real; }";

pub(crate) fn is_list_operation(name: &str) -> bool {
    matches!(name, "__builtin_va_start" | "__builtin_va_copy" | "__builtin_va_end")
}

/// How the names of the models for such a cell end, and its `kind`.
fn slot_for(cell: Type) -> Option<(&'static str, i64)> {
    match cell {
        Type::Pointer => Some(("pointer", 9)),
        Type::F64 => Some(("real", 10)),
        _ => cell.is_integer().then_some(("integer", (cell.bits() / 8).into())),
    }
}

impl Lowerer<'_> {
    pub(crate) fn list_type(&mut self) -> Result<CType> {
        if let Some(known) = self.models.list_type {
            return Ok(known);
        }
        let slot = self.own_type(SLOT)?;
        Ok(*self.models.list_type.insert(self.types.pointer_to(slot)))
    }

    pub(crate) fn is_list(&self, ty: CType) -> bool {
        self.models.list_type.is_some_and(|list| list.is(ty))
    }

    /// Fills the slots for these arguments, and gives a list of them.
    pub(crate) fn argument_list(&mut self, cells: &[ExprId], span: Span) -> Result<Operand> {
        let list = self.list_type()?;
        let slot = self.types.pointee(list).unwrap_or(list);
        let array = self.types.array_of(slot, Length::Fixed(cells.len() as u64 + 1));
        let variable = self.temporary_of(array, span)?;
        self.declare_object(variable, true, span);
        let slots =
            self.settle(Operand::place(Place::variable(variable, self.zero), array, span))?;
        let start = Operand::value(self.scalar(slots)?.0, list, span);
        for (index, &cell) in cells.iter().enumerate() {
            let Some((name, kind)) = slot_for(self.type_of(cell)) else {
                self.unsupported("a variable argument of this type", span);
                continue;
            };
            let ty = match self.type_of(cell) {
                Type::Pointer => self.types.pointer_to(CType::VOID),
                Type::F64 => self.types.floating(Type::F64),
                integer => CType::integer(integer),
            };
            let [index, kind] = [index as i64, kind].map(|it| self.int_constant(it, span));
            let slot = self.operate(Punct::Plus, start, index, span)?;
            self.expand(
                &format!("pass_{name}"),
                &[slot, kind, Operand::value(cell, ty, span)],
                span,
            )?;
        }
        Ok(start)
    }

    /// A list that another function gets is of no more use, since targets differ on what it is then.
    pub(crate) fn hand_over_list(&mut self, argument: Operand) -> Operand {
        let Kind::Value(place) = argument.kind else { return argument };
        if !self.is_list(argument.ty) || !matches!(self.program.exprs[place], Expr::Var(_)) {
            return argument;
        }
        let (copy, null) = (self.saved(place, argument.span), self.constant(0, Type::Pointer));
        self.assign(place, null, argument.span);
        Operand { kind: Kind::Value(copy), ..argument }
    }

    /// The parameter that leads to the variable arguments of the function that starts here.
    pub(crate) fn list_parameter(&mut self, span: Span) -> wherefore_program::VarId {
        let variable = self.temporary_object(Shape::Scalar(Type::Pointer), span);
        self.body.variable_arguments = Some(variable);
        variable
    }

    /// `va_start`, `va_arg`, `va_copy` or `va_end` with its operands.
    pub(crate) fn list_operation(&mut self, word: Token) -> Result<Operand> {
        let (name, start) = (self.text(word.name).to_owned(), word.span);
        self.expect(Punct::OpenParen)?;
        let (list, ty) = (self.assignment()?, self.list_type()?);
        let (Kind::Place(place), true) = (list.kind, self.is_list(list.ty)) else {
            return self.other_list(list, &name, start);
        };
        let list = match place.whole_variable() {
            Some(_) => list,
            None => Operand::place(self.pinned(place, ty, start), ty, start),
        };
        let mut result = Operand::void(start);
        let next = match name.as_str() {
            "__builtin_va_end" => self.int_constant(0, start),
            "__builtin_va_copy" => self.expect(Punct::Comma).and_then(|()| self.assignment())?,
            "__builtin_va_start" => self.first_slot(start)?,
            _ => {
                self.expect(Punct::Comma)?;
                let (wanted, slot) = (self.type_name()?, self.settle(list)?);
                let span = start.to(self.token.span);
                result = self.take_argument(slot, wanted, span)?;
                let one = self.int_constant(1, span);
                self.operate(Punct::Plus, slot, one, span)?
            }
        };
        self.expect(Punct::CloseParen)?;
        let stored = self.store(list, next, self.since(start))?;
        self.discard(stored)?;
        Ok(Operand { span: self.since(start), ..result })
    }

    /// The rest of an operation on a list whose type the program has defined for itself.
    fn other_list(&mut self, list: Operand, name: &str, start: Span) -> Result<Operand> {
        self.discard(list)?;
        let mut ty = CType::VOID;
        while self.eat(Punct::Comma)? {
            if is_list_operation(name) {
                self.item()?;
            } else {
                ty = self.type_name()?;
            }
        }
        self.expect(Punct::CloseParen)?;
        Ok(self.unsupported_operand("a `va_list` of another type", ty, self.since(start)))
    }

    fn first_slot(&mut self, span: Span) -> Result<Operand> {
        if self.eat(Punct::Comma)? {
            self.item()?;
        }
        let Some(id) = self.body.variadic else {
            return fail(span, "this function has no variable arguments");
        };
        self.functions.note_reads_arguments(id);
        let ty = self.list_type()?;
        Ok(match self.body.variable_arguments {
            Some(variable) => Operand::place(Place::variable(variable, self.zero), ty, span),
            // The next pass will know.
            None => self.unsupported_operand("variable arguments", ty, span),
        })
    }

    fn take_argument(&mut self, slot: Operand, ty: CType, span: Span) -> Result<Operand> {
        let is_record = self.types.is_record(ty);
        let cell = if is_record { Some(Type::Pointer) } else { self.types.scalar(ty) };
        let Some((cell, (name, kind))) = cell.zip(cell.and_then(slot_for)) else {
            return Ok(self.unsupported_operand("a variable argument of this type", ty, span));
        };
        let kind = self.int_constant(kind, span);
        let taken = self.expand(&format!("take_{name}"), &[slot, kind], span)?;
        if is_record {
            let pointer = self.types.pointer_to(ty);
            let address = self.convert(taken, pointer)?;
            return Ok(Operand::place(self.pointee(address, ty, span), ty, span));
        }
        // A pointer to a function is a number here.
        let value =
            self.convert(taken, if cell.is_integer() { CType::integer(cell) } else { ty })?;
        Ok(Operand::value(value, ty.unqualified(), span))
    }
}
