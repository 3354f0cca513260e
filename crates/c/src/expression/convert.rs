//! Conversions between types.

use wherefore_program::{Expr, ExprId, Type};
use wherefore_source::Span;

use super::{Kind, Operand, Pending};
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, TypeKind};

pub(super) const FLOATING_POINT: &str = "`long double`, complex or 128-bit arithmetic";

impl Lowerer<'_> {
    /// The operand as a value of a scalar type.
    pub(crate) fn convert(&mut self, operand: Operand, to: CType) -> Result<ExprId> {
        let span = operand.span;
        let Some(cell) = self.types.scalar(to) else {
            return fail(span, "this cannot be converted to an array, a struct or a union");
        };
        if self.allocates(operand, to) {
            let target = self.temporary(Type::Pointer, span);
            self.allocate(target, to, span);
            return Ok(target);
        }
        if cell == Type::Bool {
            return self.truth(operand);
        }
        let (value, from) = self.scalar(operand)?;
        let is_zero = self.as_constant(value) == Some(0);
        let what = match (self.types.kind(from), self.types.kind(to)) {
            (TypeKind::Opaque(_) | TypeKind::Float(_), TypeKind::Pointer(_))
            | (TypeKind::Pointer(_), TypeKind::Opaque(_) | TypeKind::Float(_)) => {
                return fail(span, "a pointer and a floating-point number do not convert");
            }
            (TypeKind::Opaque(_), TypeKind::Opaque(_)) => return Ok(value),
            (_, TypeKind::Opaque(_)) => {
                self.evaluate(value, span);
                return Ok(self.constant(0, Type::Opaque));
            }
            (TypeKind::Opaque(_), _) => FLOATING_POINT,
            (_, TypeKind::Float(_)) => return Ok(self.as_float(value, cell)),
            (TypeKind::Float(_), _) => return Ok(self.truncate(value, cell, span)),
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) if is_zero => {
                return Ok(self.constant(0, cell));
            }
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => match (self.type_of(value), cell) {
                (Type::Pointer, Type::Pointer) => return Ok(self.cast_pointer(value, a, b, span)),
                (Type::Pointer, _) | (_, Type::Pointer) => {
                    "a cast between pointers to data and to functions"
                }
                _ => {
                    self.note_function_cast(a, b);
                    return Ok(value);
                }
            },
            (TypeKind::Pointer(_), _) if self.type_of(value) == Type::Pointer => {
                return Ok(self.pointer_as_number(value, cell, span));
            }
            (_, TypeKind::Pointer(_)) if cell == Type::Pointer => {
                return Ok(self.number_as_pointer(value, span));
            }
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) => {
                "a cast between an integer and a pointer to a function"
            }
            _ => return Ok(self.cast(value, cell)),
        };
        self.unsupported(what, span);
        Ok(self.constant(i64::from(cell.is_integer()), cell))
    }

    /// Whether the operand is fresh memory, and `to` says what it holds.
    pub(super) fn allocates(&self, operand: Operand, to: CType) -> bool {
        matches!((operand.kind, &self.pending), (Kind::Pending, Some(Pending::Allocate { .. })))
            && self.types.pointee(to).is_some_and(|element| self.types.shape(element).is_some())
    }

    pub(super) fn explicit_cast(
        &mut self,
        operand: Operand,
        to: CType,
        span: Span,
    ) -> Result<Operand> {
        let to = to.unqualified();
        if to.is(CType::VOID) {
            return self.discard(operand).map(|()| Operand::void(span));
        }
        if to.is(operand.ty) && (self.types.is_record(to) || matches!(operand.kind, Kind::Pending))
        {
            return Ok(Operand { span, ..operand });
        }
        if let Some(fixed) = self.fixed_address(operand, to, span) {
            return Ok(fixed);
        }
        let (from, mut value) = (self.types.decayed(operand.ty), self.convert(operand, to)?);
        if self.body.in_memory_call
            && self.types.pointee(to).is_some_and(|it| it.is(CType::VOID))
            && self.types.scalar(from) == Some(Type::Pointer)
        {
            // A node of its own, since others may share that of the pointer.
            let from = self.uncast_types.get(&value).copied().unwrap_or(from);
            value = self.node(Expr::Offset(value, self.zero), Type::Pointer);
            self.uncast_types.insert(value, from);
        }
        Ok(Operand::value(value, to, span))
    }

    /// The operand as a `Bool`.
    #[inline]
    pub(crate) fn truth(&mut self, operand: Operand) -> Result<ExprId> {
        let (value, _) = self.scalar(operand)?;
        if self.type_of(value) == Type::Opaque {
            self.unsupported(FLOATING_POINT, operand.span);
            return Ok(self.constant(0, Type::Bool));
        }
        Ok(self.cast(value, Type::Bool))
    }
}
