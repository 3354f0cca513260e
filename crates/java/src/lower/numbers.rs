//! The library's functions on numbers: those of `Math`, of the boxes, and of `Character` for ASCII.

use wherefore_program::{BinaryOp, CompareOp, ExprId, Type};
use wherefore_source::Span;

use super::Lowering;
use super::types::{BOOLEAN, Base, INT, Value, primitive_of};
use crate::syntax::tree::{NodeId, Operator, Prefix};
use crate::{Result, unsupported};

fn primitive(expr: ExprId, ty: Type) -> Value {
    Value { expr, ty: Base::Primitive(ty).into() }
}

fn unsigned(ty: Type) -> Type {
    let types = [Type::U8, Type::U16, Type::U32];
    types.into_iter().find(|it| it.bits() == ty.bits()).unwrap_or(Type::U64)
}

impl Lowering<'_> {
    /// `None` if the class or the function is not one of these.
    pub(super) fn number_function(
        &mut self,
        id: NodeId,
        (class, function): (&str, &str),
        nodes: &[NodeId],
    ) -> Result<Option<Value>> {
        let boxed = primitive_of(class);
        if boxed.is_none() && class != "Math" || !(1..=2).contains(&nodes.len()) {
            return Ok(None);
        }
        let (span, mut values) = (self.span(id), self.values(nodes)?);
        if values.iter().any(|value| value.ty.primitive().is_none()) {
            return Ok(None);
        }
        // Each is used several times, and may not be used at all.
        let is_simple = self.body.is_outside || !self.has_effects(id);
        for value in values.iter_mut().filter(|_| !is_simple) {
            *value = self.snapshot(*value, span);
        }
        let Some(ty) = boxed else { return self.math(id, function, &values) };
        // `Character` has each of its tests for `int` as well.
        let own = if ty == Type::U16 && function.starts_with("is") { Type::I32 } else { ty };
        if ty == Type::U16 && own == ty && values.iter().any(|it| it.ty.primitive() != Some(ty)) {
            return Ok(None);
        }
        for value in &mut values {
            *value = self.convert(*value, Base::Primitive(own).into(), span)?;
        }
        self.box_function(id, (ty, function), &values)
    }

    fn box_function(
        &mut self,
        id: NodeId,
        (ty, function): (Type, &str),
        values: &[Value],
    ) -> Result<Option<Value>> {
        let (is_word, span) = (matches!(ty, Type::I32 | Type::I64), self.span(id));
        Ok(Some(match (function, values) {
            ("valueOf", &[value]) => Value { ty: Base::Boxed(ty).into(), ..value },
            ("compare", &[a, b]) => self.order_of(a.expr, b.expr),
            ("compareUnsigned", &[a, b]) if is_word => {
                let [a, b] = [a, b].map(|it| self.cast(it.expr, unsigned(ty)));
                self.order_of(a, b)
            }
            ("signum", &[value]) if is_word => {
                let zero = self.constant(0, ty).expr;
                self.order_of(value.expr, zero)
            }
            ("min" | "max", [_, _]) if is_word => return self.math(id, function, values),
            ("sum", &[a, b]) if is_word => self.operate(id, Operator::Add, a, b)?,
            ("bitCount", &[value]) if is_word => self.bit_count(value.expr),
            ("toUnsignedInt" | "toUnsignedLong", &[value]) if ty.is_signed() => {
                let wide = if function.ends_with("Int") { Type::I32 } else { Type::I64 };
                let bits = self.cast(value.expr, unsigned(ty));
                primitive(self.cast(bits, wide), wide)
            }
            ("logicalAnd", &[a, b]) => self.operate(id, Operator::BitAnd, a, b)?,
            ("logicalOr", &[a, b]) => self.operate(id, Operator::BitOr, a, b)?,
            ("logicalXor", &[a, b]) => self.operate(id, Operator::BitXor, a, b)?,
            (_, &[code]) if ty == Type::U16 => {
                return Ok(self.character_function(function, code, span));
            }
            _ => return Ok(None),
        }))
    }

    /// As `compare` has it: the difference of narrow numbers, and -1, 0 or 1 for others.
    pub(super) fn order_of(&mut self, a: ExprId, b: ExprId) -> Value {
        if self.program.exprs.ty(a).bits() < 32 {
            let [a, b] = [a, b].map(|it| self.cast(it, Type::I32));
            return Value { expr: self.compute(BinaryOp::Subtract, a, b), ty: INT };
        }
        let [less, same, more] = [-1, 0, 1].map(|it| self.constant(it, Type::I32).expr);
        let (is_less, is_same) =
            (self.compare(CompareOp::Less, a, b), self.compare(CompareOp::Equal, a, b));
        let others = self.select(is_same, same, more);
        Value { expr: self.select(is_less, less, others), ty: INT }
    }

    fn bit_count(&mut self, value: ExprId) -> Value {
        let ty = self.program.exprs.ty(value);
        let (mut sum, one) = (self.constant(0, ty).expr, self.constant(1, ty).expr);
        for bit in 0..ty.bits() {
            let count = self.constant(bit.into(), ty).expr;
            let shifted = self.compute(BinaryOp::ShiftRight, value, count);
            let bit = self.compute(BinaryOp::BitAnd, shifted, one);
            sum = self.compute(BinaryOp::Add, sum, bit);
        }
        Value { expr: self.cast(sum, Type::I32), ty: INT }
    }

    fn is_between(&mut self, value: ExprId, [low, high]: [i64; 2]) -> ExprId {
        let above = self.compare_with(CompareOp::GreaterEqual, value, low);
        let below = self.compare_with(CompareOp::LessEqual, value, high);
        self.connect(true, above, below)
    }

    fn character_function(&mut self, function: &str, code: Value, span: Span) -> Option<Value> {
        let ranges: &[[u8; 2]] = match function {
            "isDigit" => &[*b"09"],
            "isUpperCase" | "toLowerCase" => &[*b"AZ"],
            "isLowerCase" | "toUpperCase" => &[*b"az"],
            "isLetter" => &[*b"AZ", *b"az"],
            "isLetterOrDigit" => &[*b"AZ", *b"az", *b"09"],
            "isWhitespace" => &[[9, 13], [28, 32]],
            _ => return None,
        };
        let is_other = self.compare_with(CompareOp::Greater, code.expr, 127);
        self.in_case(is_other, |this| this.give_up(&format!("`{function}` beyond ASCII"), span));
        let mut is_inside = self.constant(0, Type::Bool).expr;
        for range in ranges {
            let own = self.is_between(code.expr, range.map(i64::from));
            is_inside = self.connect(false, is_inside, own);
        }
        if function.starts_with("is") {
            return Some(Value { expr: is_inside, ty: BOOLEAN });
        }
        let case = self.constant(32, Type::U16).expr;
        let other = self.compute(BinaryOp::BitXor, code.expr, case);
        Some(Value { expr: self.select(is_inside, other, code.expr), ..code })
    }

    fn math(&mut self, id: NodeId, function: &str, values: &[Value]) -> Result<Option<Value>> {
        let (span, first, last) = (self.span(id), values[0], values[values.len() - 1]);
        let ty = self.promoted(first, span)?.max(self.promoted(last, span)?);
        let (a, b) = (self.cast(first.expr, ty), self.cast(last.expr, ty));
        let [zero, one] = [0, 1].map(|it| self.constant(it, ty).expr);
        let expr = match (function, values.len()) {
            ("min" | "max", 2) => {
                let is_less = self.compare(CompareOp::Less, a, b);
                if function == "min" {
                    self.select(is_less, a, b)
                } else {
                    self.select(is_less, b, a)
                }
            }
            ("abs", 1) => {
                let (is_negative, negated) =
                    (self.compare(CompareOp::Less, a, zero), self.unary(Prefix::Minus, first, ty));
                self.select(is_negative, negated.expr, a)
            }
            ("floorMod" | "floorDiv", 2) => {
                return self.floored(id, function, [first, last]).map(Some);
            }
            ("addExact", 2) => self.exact(BinaryOp::Add, [a, b], span)?,
            ("subtractExact", 2) => self.exact(BinaryOp::Subtract, [a, b], span)?,
            ("multiplyExact", 2) => self.exact(BinaryOp::Multiply, [a, b], span)?,
            ("incrementExact", 1) => self.exact(BinaryOp::Add, [a, one], span)?,
            ("decrementExact", 1) => self.exact(BinaryOp::Subtract, [a, one], span)?,
            ("negateExact", 1) => self.exact(BinaryOp::Subtract, [zero, a], span)?,
            ("toIntExact", 1) => return Ok(Some(primitive(self.narrowed(a, span), Type::I32))),
            _ => return Ok(None),
        };
        Ok(Some(primitive(expr, ty)))
    }

    /// Division towards minus infinity. The remainder has the type of the divisor.
    fn floored(&mut self, id: NodeId, function: &str, [a, b]: [Value; 2]) -> Result<Value> {
        let rest = self.operate(id, Operator::Remainder, a, b)?;
        let ty = rest.ty.stored();
        let divisor = self.cast(b.expr, ty);
        let [is_below, is_above] =
            [CompareOp::Less, CompareOp::Greater].map(|op| self.compare_with(op, rest.expr, 0));
        let is_positive = self.compare_with(CompareOp::Greater, divisor, 0);
        let is_off = self.select(is_positive, is_below, is_above);
        if function == "floorMod" {
            let (raised, own) =
                (self.compute(BinaryOp::Add, rest.expr, divisor), self.promoted(b, self.span(id))?);
            let result = self.select(is_off, raised, rest.expr);
            return Ok(primitive(self.cast(result, own), own));
        }
        let (dividend, correction) = (self.cast(a.expr, ty), self.cast(is_off, ty));
        let quotient = self.compute(BinaryOp::Divide, dividend, divisor);
        Ok(primitive(self.compute(BinaryOp::Subtract, quotient, correction), ty))
    }

    fn narrowed(&mut self, value: ExprId, span: Span) -> ExprId {
        let fits = self.is_between(value, [i32::MIN.into(), i32::MAX.into()]);
        let fails = self.not(fits);
        self.in_case(fails, |this| this.library_throws("ArithmeticException", span));
        self.cast(value, Type::I32)
    }

    /// An operation that throws if its result does not fit.
    fn exact(&mut self, op: BinaryOp, [a, b]: [ExprId; 2], span: Span) -> Result<ExprId> {
        if self.program.exprs.ty(a) == Type::I32 {
            let [a, b] = [a, b].map(|it| self.cast(it, Type::I64));
            let wide = self.compute(op, a, b);
            return Ok(self.narrowed(wide, span));
        } else if op == BinaryOp::Multiply {
            return Err(unsupported(span, "`multiplyExact` of `long` numbers"));
        }
        // It has wrapped if it has moved the other way than `b` says.
        let result = self.compute(op, a, b);
        let (is_down, must_fall) = (
            self.compare(CompareOp::Less, result, a),
            self.compare_with(
                if op == BinaryOp::Add { CompareOp::Less } else { CompareOp::Greater },
                b,
                0,
            ),
        );
        let fails = self.compare(CompareOp::NotEqual, is_down, must_fall);
        self.in_case(fails, |this| this.library_throws("ArithmeticException", span));
        Ok(result)
    }
}
