//! Operators, with numeric promotion and the folding of constants.

use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, Type, UnaryOp};
use wherefore_source::Span;

use super::Lowering;
use super::lines::Content;
use super::types::{BOOLEAN, Base, JavaType, Value};
use crate::syntax::tree::{NodeId, Operator, Prefix};
use crate::{Result, unsupported};

enum Meaning {
    Compare(CompareOp),
    Arithmetic(BinaryOp),
}

fn meaning(operator: Operator) -> Meaning {
    Meaning::Arithmetic(match operator {
        Operator::Equal => return Meaning::Compare(CompareOp::Equal),
        Operator::NotEqual => return Meaning::Compare(CompareOp::NotEqual),
        Operator::Less => return Meaning::Compare(CompareOp::Less),
        Operator::LessEqual => return Meaning::Compare(CompareOp::LessEqual),
        Operator::Greater => return Meaning::Compare(CompareOp::Greater),
        Operator::GreaterEqual => return Meaning::Compare(CompareOp::GreaterEqual),
        Operator::Or | Operator::BitOr => BinaryOp::BitOr,
        Operator::And | Operator::BitAnd => BinaryOp::BitAnd,
        Operator::BitXor => BinaryOp::BitXor,
        Operator::ShiftLeft => BinaryOp::ShiftLeft,
        Operator::ShiftRight | Operator::UnsignedShiftRight => BinaryOp::ShiftRight,
        Operator::Add => BinaryOp::Add,
        Operator::Subtract => BinaryOp::Subtract,
        Operator::Multiply => BinaryOp::Multiply,
        Operator::Divide => BinaryOp::Divide,
        Operator::Remainder => BinaryOp::Remainder,
    })
}

impl Lowering<'_> {
    pub(super) fn binary(
        &mut self,
        id: NodeId,
        operator: Operator,
        left: NodeId,
        right: NodeId,
    ) -> Result<Value> {
        if matches!(operator, Operator::And | Operator::Or) {
            return self.short_circuit(operator == Operator::And, left, right);
        }
        let first = self.value(left)?;
        let first = self.kept(first, &[right]);
        let second = self.value(right)?;
        self.operate(id, operator, first, second)
    }

    fn short_circuit(&mut self, is_and: bool, left: NodeId, right: NodeId) -> Result<Value> {
        let first = self.condition(left)?;
        if !self.has_effects(right) {
            let second = self.condition(right)?;
            return Ok(Value { expr: self.connect(is_and, first, second), ty: BOOLEAN });
        }
        let goes_on = if is_and { first } else { self.not(first) };
        let decided = self.when(goes_on, self.span(left));
        let second = (self.value_as(right, BOOLEAN)?, self.body.blocks.suspend());
        let known = (self.constant((!is_and).into(), Type::Bool), Some(decided));
        self.merge(&[second, known], self.span(right))
    }

    pub(super) fn connect(&mut self, is_and: bool, left: ExprId, right: ExprId) -> ExprId {
        let both = if is_and { Expr::And(left, right) } else { Expr::Or(left, right) };
        self.program.exprs.add_folded(both, Type::Bool)
    }

    pub(super) fn not(&mut self, condition: ExprId) -> ExprId {
        self.program.exprs.add_folded(Expr::Not(condition), Type::Bool)
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> ExprId {
        self.program.exprs.add_folded(Expr::Compare(op, left, right), Type::Bool)
    }

    pub(super) fn compare_with(&mut self, op: CompareOp, left: ExprId, number: i64) -> ExprId {
        let right = self.program.exprs.constant(number, self.program.exprs.ty(left));
        self.compare(op, left, right)
    }

    pub(super) fn compute(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        self.program.exprs.add_folded(Expr::Binary(op, left, right), self.program.exprs.ty(left))
    }

    pub(super) fn promoted(&self, value: Value, span: Span) -> Result<Type> {
        match value.ty.number() {
            Some(Type::I64) => Ok(Type::I64),
            Some(_) => Ok(Type::I32),
            None => Err(self.mismatch(value.ty, "a number", span)),
        }
    }

    pub(super) fn unary(&mut self, prefix: Prefix, value: Value, ty: Type) -> Value {
        let operand = self.cast(value.expr, ty);
        let exprs = &mut self.program.exprs;
        let expr = match prefix {
            Prefix::Minus => exprs.add_folded(Expr::Unary(UnaryOp::Negate, operand), ty),
            Prefix::Complement => exprs.add_folded(Expr::Unary(UnaryOp::Complement, operand), ty),
            _ => operand,
        };
        Value { expr, ty: Base::Primitive(ty).into() }
    }

    pub(super) fn operate(
        &mut self,
        id: NodeId,
        operator: Operator,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        let span = self.span(id);
        let op = match meaning(operator) {
            Meaning::Arithmetic(op) => op,
            Meaning::Compare(op) => {
                return Ok(Value { expr: self.comparison(id, op, left, right)?, ty: BOOLEAN });
            }
        };
        if op == BinaryOp::Add && (left.ty.is(Base::Text) || right.ty.is(Base::Text)) {
            return self.joined_constants(id, left, right);
        } else if [left, right].iter().all(|value| value.ty.primitive() == Some(Type::Bool)) {
            let expr = match op {
                BinaryOp::BitXor => self.compare(CompareOp::NotEqual, left.expr, right.expr),
                BinaryOp::BitAnd | BinaryOp::BitOr => self.compute(op, left.expr, right.expr),
                _ => return Err(self.mismatch(left.ty, "a number", span)),
            };
            return Ok(Value { expr, ty: BOOLEAN });
        }
        let (first, second) = (self.promoted(left, span)?, self.promoted(right, span)?);
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let ty = if is_shift { first } else { first.max(second) };
        let (mut a, b) = (self.cast(left.expr, ty), self.cast(right.expr, ty));
        if operator == Operator::UnsignedShiftRight {
            a = self.cast(a, if ty == Type::I64 { Type::U64 } else { Type::U32 });
        } else if matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && self.is_watched("ArithmeticException")
        {
            let is_zero = self.compare_with(CompareOp::Equal, b, 0);
            self.test_fault(id, is_zero, "ArithmeticException", span);
        }
        let result = self.compute(op, a, b);
        Ok(Value { expr: self.cast(result, ty), ty: Base::Primitive(ty).into() })
    }

    fn comparison(
        &mut self,
        id: NodeId,
        op: CompareOp,
        left: Value,
        right: Value,
    ) -> Result<ExprId> {
        let span = self.span(id);
        let is_equality = matches!(op, CompareOp::Equal | CompareOp::NotEqual);
        if !is_equality || (left.ty.number().is_some() && right.ty.number().is_some()) {
            if is_equality
                && matches!((left.ty.base, right.ty.base), (Base::Boxed(_), Base::Boxed(_)))
            {
                return Err(unsupported(span, "`==` on two boxed numbers, which compares objects"));
            }
            let ty = self.promoted(left, span)?.max(self.promoted(right, span)?);
            let (left, right) = (self.cast(left.expr, ty), self.cast(right.expr, ty));
            return Ok(self.compare(op, left, right));
        }
        if [left, right]
            .iter()
            .all(|it| matches!(it.ty, JavaType { base: Base::Object(_), dimensions: 0 }))
        {
            return Ok(self.compare(op, left.expr, right.expr));
        }
        let ty = self.common_type(left.ty, right.ty);
        let with_null = left.ty.is(Base::Null) || right.ty.is(Base::Null);
        let other = if left.ty.is(Base::Null) { right } else { left };
        if with_null && !other.ty.is_reference() {
            let is_null = match other.ty.base {
                Base::Digits => {
                    self.wanted.input_ends |= self.unit.names.find("readLine").is_some();
                    self.has_content(other, Content::Null)
                }
                Base::Reader | Base::Exception => {
                    self.compare_with(CompareOp::Equal, other.expr, 0)
                }
                _ => {
                    self.evaluated(id, other);
                    self.constant(0, Type::Bool).expr
                }
            };
            return Ok(if op == CompareOp::Equal { is_null } else { self.not(is_null) });
        } else if ty.is(Base::Digits) {
            return Err(self.mismatch(ty, "a number", span));
        } else if !ty.is_reference() && ty.primitive().is_none() {
            return Err(unsupported(span, format_args!("`==` on {}", self.describe(ty))));
        } else if ty.is(Base::Text) && with_null && !self.body.is_outside {
            self.notes.null_tests.push(other.expr);
        } else if ty.is(Base::Text) && !with_null && !self.body.is_outside {
            self.notes.identities.push((id, left.expr, right.expr));
        }
        let (left, right) = (self.convert(left, ty, span)?, self.convert(right, ty, span)?);
        Ok(self.compare(op, left.expr, right.expr))
    }
}
