//! Wrapping machine arithmetic on values and on ranges.

use wherefore_program::{BinaryOp, Type};

use super::{Range, gcd};

/// `None` for a division by zero.
#[inline]
pub(crate) fn apply(op: BinaryOp, ty: Type, left: i64, right: i64) -> Option<i64> {
    let (unsigned, count) = (ty == Type::U64, right as u32 % ty.bits());
    Some(ty.wrap(match op {
        BinaryOp::Add if ty == Type::Index => left.saturating_add(right),
        BinaryOp::Subtract if ty == Type::Index => left.saturating_sub(right),
        BinaryOp::Multiply if ty == Type::Index => left.saturating_mul(right),
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide | BinaryOp::Remainder if right == 0 => return None,
        BinaryOp::Divide if ty == Type::Index => left.saturating_div(right),
        BinaryOp::Divide if unsigned => (left as u64 / right as u64) as i64,
        BinaryOp::Remainder if unsigned => (left as u64 % right as u64) as i64,
        BinaryOp::Divide => left.wrapping_div(right),
        BinaryOp::Remainder => left.wrapping_rem(right),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::ShiftLeft => left << count,
        BinaryOp::ShiftRight if unsigned => (left as u64 >> count) as i64,
        BinaryOp::ShiftRight => left >> count,
        BinaryOp::Float(op) => op.apply(ty, left, right),
    }))
}

impl Range {
    /// Covers the results for all pairs of members, leaving out divisions by zero.
    pub(crate) fn apply(self, op: BinaryOp, ty: Type, other: Self) -> Option<Self> {
        if let (Some(left), Some(right)) = (self.value(), other.value()) {
            return apply(op, ty, left, right).map(Self::single);
        }
        let ([a, b], [c, d]) = (self.ends(), other.ends());
        let count = other.value().map(|count| count as u32 % ty.bits());
        let sign_is_misleading = ty == Type::U64 && (a < 0 || c < 0);
        Some(match (op, count) {
            (BinaryOp::Float(op), _) if op.is_comparison() => self
                .compare_floats(op, other)
                .map_or(Self::of_type(ty), |it| Self::single(it.into())),
            (BinaryOp::Float(_), _) => Self::of_type(ty),
            (BinaryOp::Add, _) => wrapped(a + c, b + d, gcd(self.stride, other.stride), ty),
            (BinaryOp::Subtract, _) => wrapped(a - d, b - c, gcd(self.stride, other.stride), ty),
            (BinaryOp::Multiply, _) => self.multiply(other, ty),
            (BinaryOp::ShiftLeft, Some(count)) => self.multiply(Self::single(1 << count), ty),
            (BinaryOp::BitAnd, _) if a >= 0 || c >= 0 => {
                let masks = [self, other].into_iter().filter(|mask| mask.lo >= 0);
                Self::between(0, masks.map(|mask| mask.hi).min()?)
            }
            (BinaryOp::BitOr | BinaryOp::BitXor, _) if a >= 0 && c >= 0 => {
                Self::between(0, (u64::MAX >> (self.hi | other.hi).leading_zeros()) as i64)
            }
            _ if sign_is_misleading => Self::of_type(ty),
            (BinaryOp::ShiftRight, Some(count)) => wrapped(a >> count, b >> count, 1, ty),
            (BinaryOp::Divide, _) => {
                let signs = [other.clamp(i64::MIN, -1), other.clamp(1, i64::MAX)];
                let divisors = signs.into_iter().flatten().flat_map(Self::ends);
                let quotients = divisors.flat_map(|divisor| [a / divisor, b / divisor]);
                wrapped(quotients.clone().min()?, quotients.max()?, 1, ty)
            }
            (BinaryOp::Remainder, _) => self.remainder(other)?,
            _ => Self::of_type(ty),
        })
    }

    pub(crate) fn cast(self, from: Type, to: Type) -> Self {
        match (from, to) {
            (Type::U64, Type::Index) if self.hi < 0 => Self::single(i64::MAX),
            (Type::U64, Type::Index) if self.lo < 0 => Self::between(0, i64::MAX),
            _ => wrapped(self.lo.into(), self.hi.into(), self.stride, to),
        }
    }

    fn ends(self) -> [i128; 2] {
        [self.lo.into(), self.hi.into()]
    }

    fn multiply(self, other: Self, ty: Type) -> Self {
        let ([a, b], [c, d]) = (self.ends(), other.ends());
        let corners = [a * c, a * d, b * c, b * d];
        let stride = || {
            let both = self.stride.checked_mul(other.stride)?;
            let left = self.stride.checked_mul(other.lo.unsigned_abs())?;
            Some(gcd(gcd(both, left), other.stride.checked_mul(self.lo.unsigned_abs())?))
        };
        let lo = corners.into_iter().fold(i128::MAX, i128::min);
        wrapped(lo, corners.into_iter().fold(lo, i128::max), stride().unwrap_or(1), ty)
    }

    fn remainder(self, divisor: Self) -> Option<Self> {
        let modulus = divisor.lo.unsigned_abs().max(divisor.hi.unsigned_abs());
        let largest = modulus.checked_sub(1)? as i64;
        let mut stride = 1;
        if let Some(divisor) = divisor.value() {
            if self.lo.wrapping_div(divisor) == self.hi.wrapping_div(divisor) {
                let (lo, hi) = (self.lo.wrapping_rem(divisor), self.hi.wrapping_rem(divisor));
                return Some(Self { lo, hi, ..self });
            }
            stride = gcd(self.stride, modulus);
        }
        Self::congruent(self.lo.clamp(-largest, 0), self.hi.clamp(0, largest), self.lo, stride)
    }
}

/// The values of a type that exact results from `lo` to `hi` in steps of `stride` wrap to.
fn wrapped(lo: i128, hi: i128, stride: u64, ty: Type) -> Range {
    let all = Range::of_type(ty);
    let (min, max) = (i128::from(all.lo), i128::from(all.hi));
    let stride = if lo == hi { 0 } else { stride };
    if min <= lo && hi <= max {
        return Range { lo: lo as i64, hi: hi as i64, stride };
    }
    if ty == Type::Index {
        return Range::between(lo.clamp(min, max) as i64, hi.clamp(min, max) as i64);
    }
    if (lo - min) >> ty.bits() == (hi - min) >> ty.bits() {
        return Range { lo: ty.wrap(lo as i64), hi: ty.wrap(hi as i64), stride };
    }
    // Wrapping keeps a congruence only modulo a power of two.
    let kept = 1 << stride.trailing_zeros().min(ty.bits()).min(63);
    Range::congruent(all.lo, all.hi, lo as i64, kept).unwrap_or(all)
}

/// Whether C leaves the operation undefined for a result that does not fit.
pub(crate) fn can_overflow(op: BinaryOp, ty: Type) -> bool {
    let is_exact =
        matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor | BinaryOp::ShiftRight);
    ty.is_signed() && ty != Type::Index && !is_exact && !matches!(op, BinaryOp::Float(_))
}

impl Range {
    /// Whether a signed operation overflows on all these operands, or on none.
    pub(crate) fn overflows(self, op: BinaryOp, ty: Type, other: Self) -> Option<bool> {
        let (min, max) = ty.bounds();
        let ends = |range: Self| [range.lo, range.hi].map(i128::from);
        let factors = match op {
            BinaryOp::Divide | BinaryOp::Remainder => {
                let may = self.contains(min as i64) && other.contains(-1);
                return (!may || (self.is_single() && other.is_single())).then_some(may);
            }
            // The front end has tested the count.
            BinaryOp::ShiftLeft => {
                ends(other).map(|count| 1 << count.clamp(0, i128::from(ty.bits()) - 1))
            }
            _ => ends(other),
        };
        let corners = ends(self).map(|a| {
            factors.map(|b| match op {
                BinaryOp::Add => a + b,
                BinaryOp::Subtract => a - b,
                _ => a * b,
            })
        });
        let all = |test: &dyn Fn(i128) -> bool| corners.as_flattened().iter().all(|&it| test(it));
        if all(&|it| (min..=max).contains(&it)) {
            return Some(false);
        }
        (all(&|it| it < min) || all(&|it| it > max)).then_some(true)
    }

    /// A cut of this range that sets apart an end of it in which `is_unsafe` has to be asked again.
    pub(crate) fn safe_cut(self, is_unsafe: impl Fn(Self) -> bool) -> Option<i64> {
        let ends = [self.nearest_to_zero(), self.lo, self.hi];
        let safe = ends.into_iter().find(|&value| !is_unsafe(Self::single(value)))?;
        let is_upward = is_unsafe(Self::between(safe, self.hi));
        let (mut good, mut bad) = (safe, if is_upward { self.hi } else { self.lo });
        while good.abs_diff(bad) > 1 {
            let middle = good.midpoint(bad);
            if is_unsafe(Self::between(safe.min(middle), safe.max(middle))) {
                bad = middle;
            } else {
                good = middle;
            }
        }
        Some(good.max(bad))
    }
}
