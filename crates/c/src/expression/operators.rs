//! Arithmetic and comparisons, on numbers and on pointers.

use wherefore_program::interpret::Fault;
use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, FloatOp, Type, UnaryOp};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;

use super::Operand;
use super::convert::FLOATING_POINT;
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::types::CType;

#[derive(Clone, Copy)]
enum Operator {
    Arithmetic(BinaryOp),
    Comparison(CompareOp),
}

#[inline]
fn operator(punct: Punct) -> Operator {
    use Operator::{Arithmetic, Comparison};
    match punct {
        Punct::EqualEqual => Comparison(CompareOp::Equal),
        Punct::NotEqual => Comparison(CompareOp::NotEqual),
        Punct::Less => Comparison(CompareOp::Less),
        Punct::LessEqual => Comparison(CompareOp::LessEqual),
        Punct::Greater => Comparison(CompareOp::Greater),
        Punct::GreaterEqual => Comparison(CompareOp::GreaterEqual),
        Punct::Plus => Arithmetic(BinaryOp::Add),
        Punct::Minus => Arithmetic(BinaryOp::Subtract),
        Punct::Star => Arithmetic(BinaryOp::Multiply),
        Punct::Slash => Arithmetic(BinaryOp::Divide),
        Punct::Percent => Arithmetic(BinaryOp::Remainder),
        Punct::Ampersand => Arithmetic(BinaryOp::BitAnd),
        Punct::Pipe => Arithmetic(BinaryOp::BitOr),
        Punct::Caret => Arithmetic(BinaryOp::BitXor),
        Punct::ShiftLeft => Arithmetic(BinaryOp::ShiftLeft),
        _ => Arithmetic(BinaryOp::ShiftRight),
    }
}

fn misapplied(punct: Punct, span: Span) -> Result<Operand> {
    fail(span, format!("`{}` cannot be applied to these types", punct.text()))
}

impl Lowerer<'_> {
    /// Applies a binary operator other than `&&` and `||`.
    pub(crate) fn operate(
        &mut self,
        punct: Punct,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Result<Operand> {
        let (a, b) = (self.scalar(left)?, self.scalar(right)?);
        let (Some(first), Some(second)) = (self.types.integer(a.1), self.types.integer(b.1)) else {
            return self.operate_on_others(punct, a, b, span);
        };
        let ty = self.types.common(first, second);
        let (value, ty) = match operator(punct) {
            Operator::Comparison(op) => {
                let (a, b) = (self.cast(a.0, ty), self.cast(b.0, ty));
                return Ok(Operand::value(self.compare(op, a, b), CType::INT, span));
            }
            Operator::Arithmetic(op @ (BinaryOp::ShiftLeft | BinaryOp::ShiftRight)) => {
                let (a, b) = (
                    self.cast(a.0, self.types.promoted(first)),
                    self.cast(b.0, self.types.promoted(second)),
                );
                (self.shift(op, a, b, span), self.types.promoted(first))
            }
            Operator::Arithmetic(op) => {
                let (a, b) = (self.cast(a.0, ty), self.cast(b.0, ty));
                (self.apply(op, a, b), ty)
            }
        };
        Ok(Operand::value(value, CType::integer(ty), span))
    }

    fn shift(&mut self, op: BinaryOp, value: ExprId, count: ExprId, span: Span) -> ExprId {
        let last = i64::from(self.type_of(value).bits()) - 1;
        let is_masked = matches!(self.program.exprs[count], Expr::Binary(BinaryOp::BitAnd, _, mask)
            if self.as_constant(mask).is_some_and(|mask| (0..=last).contains(&mask)));
        let is_valid = self.within(count, 0, last);
        if self.constant_context {
            self.insist(is_valid, "a constant that is shifted by its width or more", span);
        } else if !is_masked {
            self.require(is_valid, Fault::Shift, "the count is negative or too large", span);
        }
        if self.as_constant(is_valid) == Some(0) { value } else { self.apply(op, value, count) }
    }

    fn operate_on_others(
        &mut self,
        punct: Punct,
        left: (ExprId, CType),
        right: (ExprId, CType),
        span: Span,
    ) -> Result<Operand> {
        let numbers = self.types.arithmetic(left.1).zip(self.types.arithmetic(right.1));
        if let Some((first, second)) = numbers {
            return self.operate_on_floats(
                punct,
                [left.0, right.0],
                self.types.common(first, second),
                span,
            );
        }
        let has_float = self.types.float(left.1).or(self.types.float(right.1)).is_some();
        let pointers = (self.types.pointee(left.1), self.types.pointee(right.1));
        let opaque = [left.1, right.1].into_iter().filter(|&ty| self.types.is_opaque(ty));
        let opaque = opaque.max_by_key(|&ty| self.types.layout(ty).map(|layout| layout.size));
        match (operator(punct), pointers, opaque) {
            (Operator::Comparison(_), (None, None), _) => {
                Ok(self.unsupported_operand(FLOATING_POINT, CType::INT, span))
            }
            (_, (None, None), Some(ty)) => {
                // No run can look at the result, so constants in initialisers need not be refused.
                if self.as_constant(left.0).and(self.as_constant(right.0)).is_some() {
                    return Ok(Operand::value(self.constant(0, Type::Opaque), ty, span));
                }
                Ok(self.unsupported_operand(FLOATING_POINT, ty, span))
            }
            _ if has_float => misapplied(punct, span),
            (Operator::Comparison(op), _, None) => self.compare_pointers(op, left, right, span),
            (Operator::Arithmetic(BinaryOp::Subtract), (Some(element), Some(_)), _) => {
                Ok(self.pointer_difference(left.0, right.0, element, span))
            }
            (
                Operator::Arithmetic(op @ (BinaryOp::Add | BinaryOp::Subtract)),
                (Some(_), None),
                None,
            ) => Ok(self.move_pointer(left, right.0, op == BinaryOp::Subtract, span)),
            (Operator::Arithmetic(BinaryOp::Add), (None, Some(_)), None) => {
                Ok(self.move_pointer(right, left.0, false, span))
            }
            _ => misapplied(punct, span),
        }
    }

    fn operate_on_floats(
        &mut self,
        punct: Punct,
        operands: [ExprId; 2],
        ty: Type,
        span: Span,
    ) -> Result<Operand> {
        let [a, b] = operands.map(|it| self.as_float(it, ty));
        let op = match operator(punct) {
            Operator::Comparison(op) => {
                return Ok(Operand::value(self.compare_floats(op, a, b), CType::INT, span));
            }
            Operator::Arithmetic(BinaryOp::Add) => FloatOp::Add,
            Operator::Arithmetic(BinaryOp::Subtract) => FloatOp::Subtract,
            Operator::Arithmetic(BinaryOp::Multiply) => FloatOp::Multiply,
            Operator::Arithmetic(BinaryOp::Divide) => FloatOp::Divide,
            Operator::Arithmetic(_) => return misapplied(punct, span),
        };
        Ok(Operand::value(self.float_binary(op, ty, a, b), self.types.floating(ty), span))
    }

    fn move_pointer(
        &mut self,
        (pointer, ty): (ExprId, CType),
        count: ExprId,
        back: bool,
        span: Span,
    ) -> Operand {
        let Some((pointer, element)) = self.stepping(pointer, ty, span) else {
            return self.unsupported_operand("arithmetic on a pointer to no known type", ty, span);
        };
        let count = self.cast(count, Type::Index);
        let count = if back { self.apply_unary(UnaryOp::Negate, count) } else { count };
        let is_bytes = self.use_pointer(pointer, element, true, span).is_bytes;
        let cells = self.scaled(count, element, is_bytes);
        if is_bytes {
            return Operand::value(self.moved(pointer, cells), ty, span);
        }
        self.check_jump(pointer, count, element, span);
        let moved = match self.stride_over(element) {
            Some(cell) => self.strode(pointer, cells, cell),
            None => self.moved(pointer, cells),
        };
        Operand::value(moved, ty, span)
    }

    /// The pointer with the elements by which it moves. gcc moves a `void *` by bytes.
    fn stepping(&mut self, pointer: ExprId, ty: CType, span: Span) -> Option<(ExprId, CType)> {
        let element = self.types.pointee(ty).filter(|_| self.type_of(pointer) == Type::Pointer)?;
        if element.is(CType::VOID) {
            return Some((self.cast_pointer(pointer, element, CType::CHAR, span), CType::CHAR));
        }
        self.types.shape(element).map(|_| (pointer, element))
    }

    fn pointer_difference(
        &mut self,
        to: ExprId,
        from: ExprId,
        element: CType,
        span: Span,
    ) -> Operand {
        let long = self.types.difference_type();
        let ty = self.types.pointer_to(element);
        let Some((from, element)) = self.stepping(from, ty, span) else {
            let what = "arithmetic on a pointer to no known type";
            return self.unsupported_operand(what, CType::integer(long), span);
        };
        let is_bytes = self.use_pointer(from, element, true, span).is_bytes;
        let (cells, one) = (self.node(Expr::Distance(to, from), Type::Index), self.index(1));
        let size = self.scaled(one, element, is_bytes);
        let count = self.apply(BinaryOp::Divide, cells, size);
        Operand::value(self.cast(count, long), CType::integer(long), span)
    }

    fn compare_pointers(
        &mut self,
        op: CompareOp,
        left: (ExprId, CType),
        right: (ExprId, CType),
        span: Span,
    ) -> Result<Operand> {
        let left_leads =
            self.types.pointee(left.1).is_some() && self.as_constant(left.0) != Some(0);
        let ty = if left_leads || self.types.pointee(right.1).is_none() { left.1 } else { right.1 };
        let a = self.convert(Operand::value(left.0, left.1, span), ty)?;
        let b = self.convert(Operand::value(right.0, right.1, span), ty)?;
        let truth = if matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
            self.check_literals(a, b, span);
            self.compare(op, a, b)
        } else if self.as_constant(a).or(self.as_constant(b)).is_some()
            || self.type_of(a) != Type::Pointer
        {
            return Ok(self.unsupported_operand(
                "the order of unrelated pointers",
                CType::INT,
                span,
            ));
        } else {
            let distance = self.node(Expr::Distance(a, b), Type::Index);
            self.compare(op, distance, self.zero)
        };
        Ok(Operand::value(truth, CType::INT, span))
    }

    /// Applies a prefix `+`, `-` or `~`.
    pub(super) fn sign(&mut self, punct: Punct, operand: Operand, span: Span) -> Result<Operand> {
        let (value, ty) = self.scalar(operand)?;
        let Some(integer) = self.types.integer(ty).map(|it| self.types.promoted(it)) else {
            let value = match (self.types.float(ty), punct) {
                (Some(_), Punct::Minus) => self.negate_float(value),
                (Some(_), Punct::Plus) => value,
                (Some(_), _) => return fail(operand.span, "expected an integer"),
                _ if self.types.is_opaque(ty) => value,
                _ => return fail(operand.span, "expected a number"),
            };
            return Ok(Operand::value(value, ty, span));
        };
        let value = self.cast(value, integer);
        let value = match punct {
            Punct::Minus => self.apply_unary(UnaryOp::Negate, value),
            Punct::Tilde => self.apply_unary(UnaryOp::Complement, value),
            _ => value,
        };
        Ok(Operand::value(value, CType::integer(integer), span))
    }
}
