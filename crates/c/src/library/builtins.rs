//! gcc's builtins on integers. They are expressions, so that constants stay constant.

use wherefore_program::{BinaryOp, CompareOp, ErrorKind, ExprId, Type};
use wherefore_source::Span;

use super::{Call, Model};
use crate::Result;
use crate::expression::Operand;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, Rank};

/// `name` is what follows `__builtin_`.
pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name.trim_end_matches('l') {
        "clz" | "ctz" | "ffs" | "popcount" | "parity" => |this, call| this.count_bits(call),
        "bswap16" | "bswap32" | "bswap64" => |this, call| this.swap_bytes(call),
        "unreachable" => |this, call| {
            this.fail_here(ErrorKind::Assertion, None, call.span);
            Ok(Operand::void(call.span))
        },
        "prefetch" => |this, call| this.no_effect(call),
        "assume_aligned" | "expect_with_probability" => |this, call| {
            let Some((&first, rest)) = call.arguments.split_first() else {
                return fail(call.span, "this needs an argument");
            };
            this.discard_arguments(rest).map(|()| first)
        },
        _ if checked_operation(name).is_some() => |this, call| this.checked_arithmetic(call),
        _ => return None,
    })
}

/// The operator of `add_overflow`, `umull_overflow` and their kin, and the type that the name gives.
fn checked_operation(name: &str) -> Option<(BinaryOp, Option<CType>)> {
    let name = name.strip_suffix("_overflow")?;
    let operators =
        [("add", BinaryOp::Add), ("sub", BinaryOp::Subtract), ("mul", BinaryOp::Multiply)];
    let (op, (sign, size)) =
        operators.into_iter().find_map(|(word, op)| Some((op, name.split_once(word)?)))?;
    match (sign, size) {
        ("", "") => Some((op, None)),
        ("s" | "u", "" | "l" | "ll") => Some((op, Some(CType::spelt(rank_of(size), sign == "s")))),
        _ => None,
    }
}

fn rank_of(name: &str) -> Rank {
    match name.len() - name.trim_end_matches('l').len() {
        0 => Rank::Int,
        1 => Rank::Long,
        _ => Rank::LongLong,
    }
}

impl Lowerer<'_> {
    pub(super) fn with_constant(&mut self, op: BinaryOp, value: ExprId, constant: i64) -> ExprId {
        let ty = self.type_of(value);
        let constant = self.constant(ty.wrap(constant), ty);
        self.apply(op, value, constant)
    }

    fn ones_in(&mut self, mut value: ExprId, span: Span) -> ExprId {
        let bits = i64::from(self.type_of(value).bits());
        for width in [1, 2, 4, 8, 16, 32].into_iter().take_while(|&width| width < bits) {
            // The low half of each group of twice the width.
            let mask = (u64::MAX / ((1 << width) + 1)) as i64;
            value = self.reusable(value, span);
            let high = self.with_constant(BinaryOp::ShiftRight, value, width);
            let [low, high] =
                [value, high].map(|it| self.with_constant(BinaryOp::BitAnd, it, mask));
            value = self.apply(BinaryOp::Add, low, high);
        }
        value
    }

    /// The number of zeros at one end of a value that is not 0, by halving.
    fn zeros_in(&mut self, mut value: ExprId, is_leading: bool, span: Span) -> ExprId {
        let ty = self.type_of(value);
        let (bits, zero) = (i64::from(ty.bits()), self.constant(0, ty));
        let (away, towards) = match is_leading {
            true => (BinaryOp::ShiftRight, BinaryOp::ShiftLeft),
            false => (BinaryOp::ShiftLeft, BinaryOp::ShiftRight),
        };
        let mut count = zero;
        for width in [32, 16, 8, 4, 2, 1].into_iter().filter(|&width| width < bits) {
            let end = self.with_constant(away, value, bits - width);
            let is_clear = self.compare(CompareOp::Equal, end, zero);
            let (is_clear, step) = (self.saved(is_clear, span), self.constant(width, ty));
            let (step, rest) =
                (self.select(is_clear, step, zero), self.with_constant(towards, value, width));
            count = self.apply(BinaryOp::Add, count, step);
            let next = self.select(is_clear, rest, value);
            value = self.saved(next, span);
        }
        count
    }

    fn count_bits(&mut self, call: &Call) -> Result<Operand> {
        let ([argument], span) = (call.exactly()?, call.span);
        let value = self.convert(argument, CType::spelt(rank_of(call.name), false))?;
        let value = self.reusable(value, span);
        let is_set = self.cast(value, Type::Bool);
        let count = match call.name.trim_start_matches("__builtin_").trim_end_matches('l') {
            "popcount" => self.ones_in(value, span),
            "parity" => {
                let ones = self.ones_in(value, span);
                self.with_constant(BinaryOp::BitAnd, ones, 1)
            }
            "ffs" => {
                let zeros = self.zeros_in(value, false, span);
                let position = self.with_constant(BinaryOp::Add, zeros, 1);
                self.select(is_set, position, value)
            }
            name => {
                self.insist(is_set, &format!("`{}` of 0, which is undefined", call.name), span);
                self.zeros_in(value, name == "clz", span)
            }
        };
        let count = self.cast(count, self.types.int());
        Ok(Operand::value(count, CType::INT, span))
    }

    fn swap_bytes(&mut self, call: &Call) -> Result<Operand> {
        let ty = match &call.name[call.name.len() - 2..] {
            "16" => Type::U16,
            "32" => Type::U32,
            _ => Type::U64,
        };
        let value = self.convert(call.exactly::<1>()?[0], CType::integer(ty))?;
        let (value, bits) = (self.reusable(value, call.span), i64::from(ty.bits()));
        let mut swapped = self.constant(0, ty);
        for at in (0..bits).step_by(8) {
            let byte = self.with_constant(BinaryOp::ShiftRight, value, at);
            let byte = self.with_constant(BinaryOp::BitAnd, byte, 0xff);
            let byte = self.with_constant(BinaryOp::ShiftLeft, byte, bits - 8 - at);
            swapped = self.apply(BinaryOp::BitOr, swapped, byte);
        }
        Ok(Operand::value(swapped, CType::integer(ty), call.span))
    }

    fn checked_arithmetic(&mut self, call: &Call) -> Result<Operand> {
        let ([left, right, pointer], span) = (call.exactly()?, call.span);
        let operation = checked_operation(call.name.trim_start_matches("__builtin_"));
        let target = self.dereference(pointer, span)?;
        let (Some((op, named)), Some(ty)) = (operation, self.types.integer(target.ty)) else {
            return Ok(self.refuse(call, " with these arguments"));
        };
        let mut operands = [self.zero; 2];
        for (value, operand) in operands.iter_mut().zip([left, right]) {
            let converted = match named {
                Some(ty) => self.convert(operand, ty)?,
                None => self.integer_value(operand)?,
            };
            *value = self.saved(converted, span);
        }
        let [a, b] = operands.map(|it| self.type_of(it).bits());
        let is_narrow = if op == BinaryOp::Multiply { a + b < 64 } else { a.max(b) < 64 };
        let [a, b] =
            operands.map(|it| self.cast(it, if is_narrow { Type::I64 } else { Type::U64 }));
        let result = self.apply(op, a, b);
        let fits = if is_narrow {
            self.within(result, ty.bounds().0 as i64, ty.bounds().1.min(i64::MAX.into()) as i64)
        } else {
            self.wide_result_fits(op, operands, ty, span)
        };
        let overflows = self.not(fits);
        let overflows = self.saved(overflows, span);
        let result = Operand::value(self.cast(result, ty), CType::integer(ty), span);
        let stored = self.store(target, result, span)?;
        self.discard(stored)?;
        Ok(Operand::value(overflows, CType::integer(Type::Bool), span))
    }

    /// No type holds the exact result, so it is worked out as a sign and a magnitude.
    fn wide_result_fits(
        &mut self,
        op: BinaryOp,
        operands: [ExprId; 2],
        ty: Type,
        span: Span,
    ) -> ExprId {
        let zero = self.constant(0, Type::U64);
        let [(a_is_negative, a), (mut b_is_negative, b)] = operands.map(|value| {
            let own_zero = self.constant(0, self.type_of(value));
            let is_negative = match self.type_of(value).is_signed() {
                true => self.compare(CompareOp::Less, value, own_zero),
                false => self.constant(0, Type::Bool),
            };
            let bits = self.cast(value, Type::U64);
            let negated = self.apply(BinaryOp::Subtract, zero, bits);
            let magnitude = self.select(is_negative, negated, bits);
            (is_negative, self.saved(magnitude, span))
        });
        if op == BinaryOp::Subtract {
            b_is_negative = self.not(b_is_negative);
        }
        let [least, greatest] =
            [-ty.bounds().0, ty.bounds().1].map(|it| self.constant(it as i64, Type::U64));
        let b_is_positive = self.not(b_is_negative);
        let signs_differ = self.select(a_is_negative, b_is_positive, b_is_negative);
        if op == BinaryOp::Multiply {
            let limit = self.select(signs_differ, least, greatest);
            let (is_zero, most) =
                (self.compare(CompareOp::Equal, b, zero), self.apply(BinaryOp::Divide, limit, b));
            let is_small = self.compare(CompareOp::LessEqual, a, most);
            return self.connect(false, is_zero, is_small);
        }
        let [a_limit, b_limit] =
            [a_is_negative, b_is_negative].map(|it| self.select(it, least, greatest));
        let sum = self.apply(BinaryOp::Add, a, b);
        let [has_no_carry, is_small] =
            [(a, sum), (sum, a_limit)].map(|it| self.compare(CompareOp::LessEqual, it.0, it.1));
        let sum_fits = self.connect(true, has_no_carry, is_small);
        let [a_wins, b_wins] = [(a, b, a_limit), (b, a, b_limit)].map(|(large, small, limit)| {
            let difference = self.apply(BinaryOp::Subtract, large, small);
            self.compare(CompareOp::LessEqual, difference, limit)
        });
        let a_is_larger = self.compare(CompareOp::GreaterEqual, a, b);
        let difference_fits = self.select(a_is_larger, a_wins, b_wins);
        self.select(signs_differ, difference_fits, sum_fits)
    }
}
