//! Operands: values whose last step waits until their use is known.

use wherefore_program::{Action, BlockId, Expr, ExprId, InputSource, Mark, ProcId, Stream, Type};
use wherefore_source::Span;

use super::Place;
use crate::Result;
use crate::functions::FunctionId;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, FUNCTION_POINTER, TypeKind};

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub(crate) kind: Kind,
    pub(crate) ty: CType,
    pub(crate) span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// A truth value stays a `Bool`, though its C type is `int`.
    Value(ExprId),
    Place(Place),
    /// A pointer to a place of this type. No address is taken until the pointer is needed.
    Address(Place, CType),
    /// A string literal, by its index among the texts.
    Text(usize),
    Function(FunctionId),
    /// `stdout` or `stderr`; `None` is `stdin`.
    Stream(Option<Stream>),
    Void,
    /// The result of a library function that is modelled only for its effect.
    Unmodelled(FunctionId),
    /// A truth value as control flow: the blocks for true and for false, both still empty.
    Fork(BlockId, BlockId),
    /// The lowerer's [`Pending`] action, which must be emitted before any other code.
    Pending,
}

/// A side effect whose best form depends on what becomes of its value.
pub(crate) enum Pending {
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// Yields the value that the target had before; `value` is computed from the target.
    Increment {
        target: ExprId,
        value: ExprId,
    },
    /// The value is in this place already.
    Stored(ExprId),
    Input(InputSource),
    Scan(Vec<crate::library::ScanTarget>),
    Call {
        callee: ProcId,
        arguments: Box<[ExprId]>,
        result: Option<Type>,
    },
    /// `count` times `size` bytes.
    Allocate {
        count: ExprId,
        size: ExprId,
        zeroed: bool,
        /// The function's name, if it may fail.
        fallible: Option<&'static str>,
        /// For `alloca`: the position of the call.
        on_stack: Option<u32>,
    },
}

impl Operand {
    #[inline]
    pub(crate) fn value(value: ExprId, ty: CType, span: Span) -> Self {
        Self { kind: Kind::Value(value), ty, span }
    }

    #[inline]
    pub(crate) fn place(place: Place, ty: CType, span: Span) -> Self {
        Self { kind: Kind::Place(place), ty, span }
    }

    pub(crate) fn void(span: Span) -> Self {
        Self { kind: Kind::Void, ty: CType::VOID, span }
    }
}

impl Lowerer<'_> {
    pub(crate) fn int_constant(&mut self, value: i64, span: Span) -> Operand {
        Operand::value(self.constant(value, self.types.int()), CType::INT, span)
    }

    pub(crate) fn defer(&mut self, pending: Pending, ty: CType, span: Span) -> Operand {
        debug_assert!(self.pending.is_none());
        self.pending = Some(pending);
        Operand { kind: Kind::Pending, ty, span }
    }

    /// Ends the path, and gives an operand of the type so that parsing can go on.
    pub(crate) fn unsupported_operand(&mut self, what: &str, ty: CType, span: Span) -> Operand {
        self.unsupported(what, span);
        match self.types.scalar(ty) {
            _ if ty.is(CType::VOID) => Operand::void(span),
            Some(cell) => Operand::value(self.constant(cell.is_integer().into(), cell), ty, span),
            None => self.nowhere(ty, span),
        }
    }

    /// A place for code that no run reaches.
    pub(crate) fn nowhere(&mut self, ty: CType, span: Span) -> Operand {
        let null = self.constant(0, Type::Pointer);
        let place = self.pointee(null, ty, span);
        Operand::place(place, ty, span)
    }

    /// Emits whatever the operand still has to do, so that other code can follow. Scalars become
    /// values and arrays addresses; structs stay places.
    #[inline]
    pub(crate) fn settle(&mut self, operand: Operand) -> Result<Operand> {
        if let Kind::Value(_) = operand.kind { Ok(operand) } else { self.settle_other(operand) }
    }

    fn settle_other(&mut self, operand: Operand) -> Result<Operand> {
        let Operand { ty, span, .. } = operand;
        let value = match operand.kind {
            Kind::Place(place) => return self.read(place, ty, span),
            Kind::Fork(then, otherwise) => {
                let (truth, after) = (self.temporary(Type::Bool, span), self.code.new_block());
                for (block, value) in [(then, 1), (otherwise, 0)] {
                    self.code.enter(block);
                    let value = self.constant(value, Type::Bool);
                    self.assign(truth, value, span);
                    self.code.goto(after);
                }
                self.code.enter(after);
                truth
            }
            Kind::Pending if ty.is(CType::VOID) => {
                return self.discard(operand).map(|()| Operand::void(span));
            }
            Kind::Pending => self.pending_value(ty, span),
            _ => return Ok(operand),
        };
        Ok(Operand::value(value, ty, span))
    }

    fn pending_value(&mut self, ty: CType, span: Span) -> ExprId {
        let scalar = self.types.scalar(ty).unwrap_or(Type::Opaque);
        match self.pending.take() {
            Some(Pending::Assign { target, value }) => {
                let private =
                    matches!(self.program.exprs[target], Expr::Var(it) if self.is_private(it));
                let value = if private { value } else { self.saved(value, span) };
                self.assign(target, value, span);
                self.cast(if private { target } else { value }, scalar)
            }
            Some(Pending::Stored(place)) if self.is_stable(place) => place,
            Some(Pending::Stored(place)) => self.saved(place, span),
            Some(Pending::Increment { target, value }) => {
                let before = self.saved(target, span);
                self.assign(target, value, span);
                self.cast(before, scalar)
            }
            Some(Pending::Input(source)) => {
                let target = self.temporary(scalar, span);
                self.read_input(target, source, span);
                target
            }
            Some(Pending::Scan(targets)) => self.scan_checked(&targets, span),
            Some(Pending::Call { callee, arguments, result }) => {
                let integers = |result: &Type| result.is_integer() && scalar.is_integer();
                let Some(result) = result.filter(|it| *it == scalar || integers(it)) else {
                    self.code.push(Action::Call { callee, arguments, result: None }, span);
                    self.unsupported("the result of a function declared with another type", span);
                    return self.constant(0, scalar);
                };
                let variable =
                    self.temporary_object(wherefore_program::Shape::Scalar(result), span);
                self.code.push(Action::Call { callee, arguments, result: Some(variable) }, span);
                let value = self.node(Expr::Var(variable), result);
                self.cast(value, scalar)
            }
            Some(allocation @ Pending::Allocate { .. }) => {
                self.pending = Some(allocation);
                let target = self.temporary(Type::Pointer, span);
                self.allocate(target, ty, span);
                target
            }
            None => self.constant(0, scalar),
        }
    }

    /// The operand as one cell, with its type after arrays and functions have become pointers.
    #[inline]
    pub(crate) fn scalar(&mut self, operand: Operand) -> Result<(ExprId, CType)> {
        match operand.kind {
            Kind::Value(value) => Ok((value, operand.ty)),
            _ => self.scalar_of_other(operand),
        }
    }

    fn scalar_of_other(&mut self, operand: Operand) -> Result<(ExprId, CType)> {
        let operand = self.settle_other(operand)?;
        let Operand { ty, span, .. } = operand;
        let what = match operand.kind {
            Kind::Value(value) => return Ok((value, ty)),
            Kind::Address(place, _) => return Ok((self.address(place), ty)),
            Kind::Text(text) => {
                let place = self.text_place(text, span);
                return Ok((self.address(place), self.types.decayed(ty)));
            }
            Kind::Function(id) => {
                self.note_address(id, ty);
                return Ok((
                    self.constant(id as i64 + 1, FUNCTION_POINTER),
                    self.types.decayed(ty),
                ));
            }
            Kind::Stream(_) => "a standard stream used as a value".to_owned(),
            Kind::Unmodelled(id) => format!("the result of `{}`", self.functions.all[id].name),
            Kind::Void => return fail(span, "this has no value"),
            _ => return fail(span, "expected a number or a pointer, not a struct or union"),
        };
        self.unsupported(what, span);
        Ok((self.constant(0, self.types.scalar(ty).unwrap_or(Type::I32)), ty))
    }

    pub(crate) fn integer_value(&mut self, operand: Operand) -> Result<ExprId> {
        let (value, ty) = self.scalar(operand)?;
        match self.types.kind(ty) {
            TypeKind::Integer(_) | TypeKind::Enum(_) => Ok(value),
            TypeKind::Opaque(16) => {
                self.convert(Operand::value(value, ty, operand.span), CType::INT)
            }
            _ => fail(operand.span, "expected an integer"),
        }
    }

    /// Evaluates an operand whose value is not used.
    pub(crate) fn discard(&mut self, operand: Operand) -> Result {
        let span = operand.span;
        match operand.kind {
            Kind::Fork(then, otherwise) => {
                self.code.enter(then);
                self.code.enter(otherwise);
            }
            Kind::Pending => match self.pending.take() {
                Some(Pending::Assign { target, value } | Pending::Increment { target, value }) => {
                    self.assign(target, value, span);
                }
                Some(Pending::Call { callee, arguments, .. }) => {
                    self.code.push(Action::Call { callee, arguments, result: None }, span);
                }
                Some(Pending::Allocate { count, size, .. }) => {
                    self.evaluate(count, span);
                    self.evaluate(size, span);
                }
                Some(Pending::Stored(_)) => {}
                Some(Pending::Scan(targets)) => self.scan_unchecked(&targets, span),
                input => {
                    self.pending = input;
                    self.pending_value(operand.ty, span);
                }
            },
            _ => match self.settle(operand)?.kind {
                Kind::Value(value) => self.evaluate(value, span),
                Kind::Address(place, _) | Kind::Place(place) => {
                    for part in place.address_parts() {
                        self.evaluate(part, span);
                    }
                }
                _ => {}
            },
        }
        Ok(())
    }

    /// Makes sure that a fault in an unused expression happens.
    pub(crate) fn evaluate(&mut self, value: ExprId, span: Span) {
        if self.may_fault(value) {
            self.saved(value, span);
        }
    }

    /// A settled operand as it was at a mark, whatever the code since then does.
    #[inline]
    pub(crate) fn operand_at(&mut self, mark: Mark, operand: Operand) -> Operand {
        if self.code.is_at(mark) {
            return operand;
        }
        let kind = match operand.kind {
            Kind::Value(value) => Kind::Value(self.value_at(mark, value, operand.span)),
            Kind::Place(place) => Kind::Place(self.place_at(mark, place, operand.ty, operand.span)),
            Kind::Address(place, _) if !place.address_parts().all(|it| self.is_stable(it)) => {
                let address = self.address(place);
                Kind::Value(self.value_at(mark, address, operand.span))
            }
            other => other,
        };
        Operand { kind, ..operand }
    }
}
