//! Operators, with numeric promotion and the folding of constants.

use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, Type, UnaryOp};
use wherefore_source::Span;

use super::Lowering;
use super::lines::Content;
use super::types::{BOOLEAN, Base, Value};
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

fn fold(op: BinaryOp, ty: Type, left: i64, right: i64) -> Option<i64> {
    let shift = right as u32 % ty.bits();
    Some(ty.wrap(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.checked_div(right)?,
        BinaryOp::Remainder => left.checked_rem(right)?,
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::ShiftLeft => left << shift,
        BinaryOp::ShiftRight => (ty.number(left) >> shift) as i64,
    }))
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
        match self.program.exprs.as_constant(left) {
            Some(truth) if (truth != 0) == is_and => right,
            Some(_) => left,
            None if is_and => self.add(Expr::And(left, right), Type::Bool),
            None => self.add(Expr::Or(left, right), Type::Bool),
        }
    }

    pub(super) fn not(&mut self, condition: ExprId) -> ExprId {
        match self.program.exprs.as_constant(condition) {
            Some(truth) => self.constant(1 - truth, Type::Bool).expr,
            None => self.add(Expr::Not(condition), Type::Bool),
        }
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> ExprId {
        match (self.program.exprs.as_constant(left), self.program.exprs.as_constant(right)) {
            (Some(a), Some(b)) => self.constant(op.holds(a, b).into(), Type::Bool).expr,
            _ => self.add(Expr::Compare(op, left, right), Type::Bool),
        }
    }

    pub(super) fn compare_with(&mut self, op: CompareOp, left: ExprId, number: i64) -> ExprId {
        let right = self.program.exprs.constant(number, self.program.exprs.ty(left));
        self.compare(op, left, right)
    }

    pub(super) fn compute(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let exprs = &mut self.program.exprs;
        let (ty, known) = (exprs.ty(left), exprs.as_constant(left).zip(exprs.as_constant(right)));
        match known.and_then(|(left, right)| fold(op, ty, left, right)) {
            Some(number) => exprs.constant(number, ty),
            None => exprs.add(Expr::Binary(op, left, right), ty),
        }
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
        let expr = match (prefix, self.constant_of(value)) {
            (Prefix::Minus, Some(n)) => self.constant(ty.wrap(n.wrapping_neg()), ty).expr,
            (Prefix::Complement, Some(n)) => self.constant(!n, ty).expr,
            (Prefix::Minus, None) => self.add(Expr::Unary(UnaryOp::Negate, operand), ty),
            (Prefix::Complement, None) => self.add(Expr::Unary(UnaryOp::Complement, operand), ty),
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
        let ty = Self::common_type(left.ty, right.ty);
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
