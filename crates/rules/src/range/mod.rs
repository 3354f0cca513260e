//! Sets of integers as an interval with a congruence.

mod arithmetic;
mod floats;

use wherefore_program::{CompareOp, Type};

pub(crate) use arithmetic::{apply, can_overflow};
pub(crate) use floats::float_cuts;

/// The values `lo`, `lo + stride`, ... `hi`. A single value has stride 0.
/// Values of type `U64` are their bit patterns, as everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Range {
    pub(crate) lo: i64,
    pub(crate) hi: i64,
    pub(crate) stride: u64,
}

pub(crate) fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        if b == 1 {
            return 1;
        }
        (a, b) = (b, a % b);
    }
    a
}

impl Range {
    pub(crate) const fn single(value: i64) -> Self {
        Self { lo: value, hi: value, stride: 0 }
    }

    pub(crate) const fn between(lo: i64, hi: i64) -> Self {
        Self { lo, hi, stride: (lo != hi) as u64 }
    }

    pub(crate) fn of_type(ty: Type) -> Self {
        let (lo, hi) = if ty.bits() == 64 { Type::I64.bounds() } else { ty.bounds() };
        Self::between(lo as i64, hi as i64)
    }

    /// The values from `lo` to `hi` that are congruent to `member` modulo `stride`.
    pub(crate) fn congruent(lo: i64, hi: i64, member: i64, stride: u64) -> Option<Self> {
        if stride <= 1 {
            let whole = (lo <= hi).then_some(Self::between(lo, hi));
            let alone = (lo..=hi).contains(&member).then_some(Self::single(member));
            return if stride == 0 { alone } else { whole };
        }
        let (member, modulus) = (i128::from(member), i128::from(stride));
        let first = i128::from(lo) + (member - i128::from(lo)).rem_euclid(modulus);
        let last = i128::from(hi) - (i128::from(hi) - member).rem_euclid(modulus);
        let stride = if first == last { 0 } else { stride };
        (first <= last).then_some(Self { lo: first as i64, hi: last as i64, stride })
    }

    #[inline]
    pub(crate) fn value(self) -> Option<i64> {
        (self.lo == self.hi).then_some(self.lo)
    }

    #[inline]
    pub(crate) fn is_single(self) -> bool {
        self.lo == self.hi
    }

    pub(crate) fn count(self) -> u64 {
        (self.hi.abs_diff(self.lo) / self.stride.max(1)).saturating_add(1)
    }

    pub(crate) fn values(self) -> impl Iterator<Item = i64> {
        (0..self.count()).map(move |index| self.lo.wrapping_add_unsigned(index * self.stride))
    }

    /// The member that is nearest to zero, preferring a positive one.
    pub(crate) fn nearest_to_zero(self) -> i64 {
        self.clamp(0, i64::MAX).map_or(self.hi, |positive| positive.lo)
    }

    #[inline]
    pub(crate) fn contains(self, value: i64) -> bool {
        self.includes(Self::single(value))
    }

    #[inline]
    pub(crate) fn includes(self, other: Self) -> bool {
        self.lo <= other.lo
            && other.hi <= self.hi
            && (self.stride <= 1
                || (other.stride.is_multiple_of(self.stride)
                    && other.lo.abs_diff(self.lo).is_multiple_of(self.stride)))
    }

    /// False only if the two have no value in common.
    pub(crate) fn may_meet(self, other: Self) -> bool {
        self.lo <= other.hi
            && other.lo <= self.hi
            && self.lo.abs_diff(other.lo).is_multiple_of(gcd(self.stride, other.stride).max(1))
    }

    #[must_use]
    pub(crate) fn join(self, other: Self) -> Self {
        let stride = gcd(gcd(self.stride, other.stride), self.lo.abs_diff(other.lo));
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi), stride }
    }

    /// The members from `lo` to `hi`.
    pub(crate) fn clamp(self, lo: i64, hi: i64) -> Option<Self> {
        Self::congruent(lo.max(self.lo), hi.min(self.hi), self.lo, self.stride)
    }

    /// Covers the members outside `lo` to `hi`.
    pub(crate) fn without(self, lo: i64, hi: i64) -> Option<Self> {
        let below = lo.checked_sub(1).and_then(|last| self.clamp(i64::MIN, last));
        let above = hi.checked_add(1).and_then(|first| self.clamp(first, i64::MAX));
        below.into_iter().chain(above).reduce(Self::join)
    }

    /// The parts between rising cuts.
    pub(crate) fn pieces(self, cuts: &[i64]) -> impl Iterator<Item = Self> {
        let inner = &cuts[cuts.partition_point(|&cut| cut <= self.lo)..];
        let inner = &inner[..inner.partition_point(|&cut| cut <= self.hi)];
        let ends = inner.iter().map(|cut| cut - 1).chain([self.hi]);
        let starts = std::iter::once(self.lo).chain(inner.iter().copied());
        starts.zip(ends).filter_map(move |(lo, hi)| self.clamp(lo, hi))
    }

    /// The part between rising cuts that has this value.
    pub(crate) fn piece_at(self, cuts: &[i64], value: i64) -> Self {
        let after = cuts.partition_point(|&cut| cut <= value);
        let lo = after.checked_sub(1).map_or(self.lo, |before| cuts[before]);
        self.clamp(lo, cuts.get(after).map_or(self.hi, |cut| cut - 1))
            .unwrap_or(Self::single(value))
    }

    /// Whether one of the rising cuts lies between its ends.
    #[inline]
    pub(crate) fn crosses(self, cuts: &[i64]) -> bool {
        !self.is_single()
            && cuts
                .get(cuts.partition_point(|&cut| cut <= self.lo))
                .is_some_and(|&cut| cut <= self.hi)
    }

    /// The members below `cut` and the others, if there are both.
    pub(crate) fn split(self, cut: i64) -> Option<[Self; 2]> {
        Some([self.clamp(i64::MIN, cut.checked_sub(1)?)?, self.clamp(cut, i64::MAX)?])
    }

    /// A cut that leaves about half of the members on each side.
    pub(crate) fn middle(self) -> i64 {
        self.lo.wrapping_add_unsigned(self.hi.abs_diff(self.lo).div_ceil(2))
    }

    /// Whether all members lie from `lo` to `hi`, or none does.
    #[inline]
    pub(crate) fn is_within(self, lo: i64, hi: i64) -> Option<bool> {
        if lo <= self.lo && self.hi <= hi {
            Some(true)
        } else if self.hi < lo || hi < self.lo || self.clamp(lo, hi).is_none() {
            Some(false)
        } else {
            None
        }
    }

    /// A cut at `lo` or after `hi` that divides the members, when [`Self::is_within`] is `None`.
    pub(crate) fn cut_at(self, lo: i64, hi: i64) -> i64 {
        if self.lo < lo { lo } else { hi.saturating_add(1) }
    }

    /// The outcome of a comparison, if all pairs of members agree on it.
    pub(crate) fn compare(self, op: CompareOp, ty: Type, other: Self) -> Option<bool> {
        if let (Some(left), Some(right)) = (self.value(), other.value()) {
            return Some(op.holds(ty.number(left), ty.number(right)));
        }
        if matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
            return (!self.may_meet(other)).then_some(op == CompareOp::NotEqual);
        }
        let (left, right) = (self.numbers(ty), other.numbers(ty));
        let extremes = (op.holds(left.0, right.1), op.holds(left.1, right.0));
        (extremes.0 == extremes.1).then_some(extremes.0)
    }

    /// Bounds on the numbers that the members stand for.
    fn numbers(self, ty: Type) -> (i128, i128) {
        let (lo, hi) = (ty.number(self.lo), ty.number(self.hi));
        if lo <= hi { (lo, hi) } else { ty.bounds() }
    }
}

/// The bounds within which `x op constant` holds (or, if the flag is false, fails).
pub(crate) fn solutions(op: CompareOp, constant: i64) -> (i64, i64, bool) {
    match op {
        CompareOp::Equal => (constant, constant, true),
        CompareOp::NotEqual => (constant, constant, false),
        CompareOp::LessEqual => (i64::MIN, constant, true),
        CompareOp::Greater => (i64::MIN, constant, false),
        CompareOp::GreaterEqual => (constant, i64::MAX, true),
        CompareOp::Less => (constant, i64::MAX, false),
    }
}

#[cfg(test)]
mod tests;
