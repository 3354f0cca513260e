//! Exact integers: a checked `i64` while that is enough, and a big number after.
//!
//! Internal to Wherefore: the API may change in any release.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Sub};

use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivEuclid, Gcd, RemEuclid};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

/// `Big` only for what does not fit `Small`, so that equal numbers are equal values.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64),
    Big(Box<IBig>),
}

impl Int {
    pub const ZERO: Self = Self(Repr::Small(0));
    pub const ONE: Self = Self(Repr::Small(1));
    pub const MINUS_ONE: Self = Self(Repr::Small(-1));

    pub fn power_of_two(exponent: u32) -> Self {
        Self::from_big(IBig::ONE << exponent as usize)
    }

    pub fn parse(digits: &str, radix: u32) -> Option<Self> {
        IBig::from_str_radix(digits, radix).ok().map(Self::from_big)
    }

    fn from_big(big: IBig) -> Self {
        i64::try_from(&big).map_or_else(|_| Self(Repr::Big(Box::new(big))), Self::from)
    }

    fn big(&self) -> IBig {
        match &self.0 {
            Repr::Small(small) => IBig::from(*small),
            Repr::Big(big) => (**big).clone(),
        }
    }

    #[inline]
    fn combine(
        &self,
        other: &Self,
        small: impl FnOnce(i64, i64) -> Option<i64>,
        big: fn(IBig, IBig) -> IBig,
    ) -> Self {
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0)
            && let Some(result) = small(*a, *b)
        {
            return Self(Repr::Small(result));
        }
        self.combine_big(other, big)
    }

    #[cold]
    fn combine_big(&self, other: &Self, big: fn(IBig, IBig) -> IBig) -> Self {
        Self::from_big(big(self.big(), other.big()))
    }

    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        if let Repr::Small(small) = self.0 { Some(small) } else { None }
    }

    /// The lowest 64 bits of the two's complement.
    pub fn low_bits(&self) -> i64 {
        let low = || u64::try_from(self.big() & IBig::from(u64::MAX)).unwrap_or(0) as i64;
        self.to_i64().unwrap_or_else(low)
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0))
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        matches!(self.0, Repr::Small(1))
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        *self < Self::ZERO
    }

    #[inline]
    pub fn is_positive(&self) -> bool {
        *self > Self::ZERO
    }

    #[must_use]
    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The quotient that leaves a remainder of 0 or more. The divisor must not be 0.
    #[inline]
    #[must_use]
    pub fn div_euclid(&self, divisor: &Self) -> Self {
        self.combine(divisor, i64::checked_div_euclid, DivEuclid::div_euclid)
    }

    #[inline]
    #[must_use]
    pub fn rem_euclid(&self, divisor: &Self) -> Self {
        self.combine(divisor, i64::checked_rem_euclid, |a, b| a.rem_euclid(b).into())
    }

    /// Never negative, and 0 only for two zeros.
    #[must_use]
    pub fn gcd(&self, other: &Self) -> Self {
        let small = |a: i64, b: i64| {
            let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
            while b != 0 {
                (a, b) = (b, a % b);
            }
            i64::try_from(a).ok()
        };
        self.combine(other, small, |a, b| a.gcd(b).into())
    }

    /// The width of the shortest two's complement that holds it.
    pub fn signed_bits(&self) -> u32 {
        match &self.0 {
            Repr::Small(small) => 65 - (small ^ (small >> 63)).leading_zeros(),
            Repr::Big(big) if self.is_negative() => (!&**big).bit_len() as u32 + 1,
            Repr::Big(big) => big.bit_len() as u32 + 1,
        }
    }

    /// The exponent, if this is a power of two.
    pub fn exact_log2(&self) -> Option<u32> {
        let exponent = self.signed_bits().checked_sub(2)?;
        (*self == Self::power_of_two(exponent)).then_some(exponent)
    }
}

impl Default for Int {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<i64> for Int {
    #[inline]
    fn from(value: i64) -> Self {
        Self(Repr::Small(value))
    }
}

impl From<i32> for Int {
    #[inline]
    fn from(value: i32) -> Self {
        Self(Repr::Small(value.into()))
    }
}

impl From<i128> for Int {
    fn from(value: i128) -> Self {
        i64::try_from(value).map_or_else(|_| Self::from_big(value.into()), Self::from)
    }
}

impl Ord for Int {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            (Repr::Big(a), Repr::Big(b)) => a.cmp(b),
            (Repr::Big(a), Repr::Small(_)) => (**a).cmp(&IBig::ZERO),
            (Repr::Small(_), Repr::Big(b)) => IBig::ZERO.cmp(b),
        }
    }
}

impl PartialOrd for Int {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! operator {
    ($($name:ident $method:ident $small:expr;)*) => {$(
        impl $name<&Int> for &Int {
            type Output = Int;

            #[inline]
            fn $method(self, other: &Int) -> Int {
                self.combine(other, $small, <IBig as $name>::$method)
            }
        }

        impl $name<&Int> for Int {
            type Output = Int;

            #[inline]
            fn $method(self, other: &Int) -> Int {
                $name::$method(&self, other)
            }
        }
    )*};
}

operator! {
    Add add i64::checked_add;
    Sub sub i64::checked_sub;
    Mul mul i64::checked_mul;
    BitAnd bitand |a, b| Some(a & b);
    BitOr bitor |a, b| Some(a | b);
    BitXor bitxor |a, b| Some(a ^ b);
}

impl Neg for &Int {
    type Output = Int;

    #[inline]
    fn neg(self) -> Int {
        Int::ZERO - self
    }
}

impl Neg for Int {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        -&self
    }
}

impl std::fmt::Display for Int {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            Repr::Small(small) => small.fmt(formatter),
            Repr::Big(big) => big.fmt(formatter),
        }
    }
}

impl std::fmt::Debug for Int {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{self}")
    }
}

/// Sorts multiples by what they multiply, adds up those of one thing, and drops zeros.
pub fn collect_like_terms<T: Copy + Ord>(terms: &mut Vec<(T, Int)>) {
    terms.sort_by_key(|term| term.0);
    terms.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = &kept.1 + &next.1;
        }
        same
    });
    terms.retain(|term| !term.1.is_zero());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_agrees_with_i128_around_the_limits_of_i64() {
        let edges = [0, 1, 7, 1 << 32, 1 << 62, 1 << 63];
        let near = edges.into_iter().flat_map(|edge: i128| [edge - 1, edge, -edge, -edge - 1]);
        let numbers: Vec<_> = near.collect();
        for (&a, &b) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
            let (x, y) = (Int::from(a), Int::from(b));
            let ours = [&x + &y, &x - &y, &x * &y, &x & &y, &x | &y, &x ^ &y];
            assert_eq!(ours, [a + b, a - b, a * b, a & b, a | b, a ^ b].map(Int::from));
            assert_eq!((x.cmp(&y), x.low_bits()), (a.cmp(&b), a as i64));
            assert_eq!(x.signed_bits(), 129 - (a ^ (a >> 127)).leading_zeros());
            if b != 0 {
                assert_eq!(x.div_euclid(&y), a.div_euclid(b).into());
                assert_eq!(x.rem_euclid(&y), a.rem_euclid(b).into());
                assert_eq!(x.gcd(&y), y.gcd(&x.rem_euclid(&y)));
            }
        }
    }
}
