//! A floating-point number taken apart, and its rounding back into a bit pattern.

use wherefore_program::Type;

use crate::{Graph, Node};

/// Enough for the exponent of any product or quotient of two `double`s, with its sign.
pub(super) const EXPONENT_BITS: u32 = 13;

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub(super) is_negative: Node,
    /// The power of two that the top bit of the digits stands for.
    pub(super) exponent: Node,
    /// Of any width. The lowest may be *sticky*: set for anything from there down.
    pub(super) digits: Node,
    /// Each of these overrides the digits, and the ones after it.
    pub(super) is_nan: Node,
    pub(super) is_infinite: Node,
    pub(super) is_zero: Node,
}

fn bias(ty: Type) -> i64 {
    ty.infinity() >> (ty.fraction_bits() + 1)
}

impl Graph {
    pub(super) fn exponent(&mut self, value: i64) -> Node {
        self.constant(EXPONENT_BITS, value as u128)
    }

    pub(super) fn raised(&mut self, exponent: Node, by: i64) -> Node {
        let by = self.exponent(by);
        self.add(exponent, by)
    }

    pub(super) fn unpack(&mut self, ty: Type, word: Node) -> Number {
        let fraction = self.slice(word, 0, ty.fraction_bits());
        let field = self.slice(word, ty.fraction_bits(), ty.bits() - 1 - ty.fraction_bits());
        let (is_normal, has_fraction) = (self.is_nonzero(field), self.is_nonzero(fraction));
        let is_special = self.eq_constant(field, 2 * bias(ty) as u128 + 1);
        let (field, one) = (self.zero_extend(field, EXPONENT_BITS), self.exponent(1));
        let biased = self.ite(is_normal, field, one);
        let is_nonzero = self.or(is_normal, has_fraction);
        Number {
            is_negative: self.top(word),
            exponent: self.raised(biased, -bias(ty)),
            digits: self.concat(is_normal, fraction),
            is_nan: self.and(is_special, has_fraction),
            is_infinite: self.unless(is_special, has_fraction),
            is_zero: self.not(is_nonzero),
        }
    }

    /// The same number with its top digit set, unless it is zero.
    pub(super) fn normalised(&mut self, number: Number) -> Number {
        let (mut digits, width) = (number.digits, self.width(number.digits));
        let mut distance = self.truth(false);
        for stage in (0..width.next_power_of_two().ilog2()).rev() {
            let step = 1 << stage;
            let (high, low) =
                (self.slice(digits, width - step, step), self.slice(digits, 0, width - step));
            let (is_blank, shifted) = (self.eq_constant(high, 0), self.refit(low, width));
            digits = self.ite(is_blank, shifted, digits);
            distance = self.concat(distance, is_blank);
        }
        let distance = self.zero_extend(distance, EXPONENT_BITS);
        Number { digits, exponent: self.sub(number.exponent, distance), ..number }
    }

    /// Digits with the same top and another width: with zeros added, or cut to a sticky bit.
    pub(super) fn refit(&mut self, digits: Node, width: u32) -> Node {
        let own = self.width(digits);
        if own < width {
            let zeros = self.constant(width - own, 0);
            return self.concat(digits, zeros);
        }
        let rest = self.slice(digits, 0, own - width + 1);
        let (kept, sticky) =
            (self.slice(digits, own - width + 1, width - 1), self.is_nonzero(rest));
        self.concat(kept, sticky)
    }

    /// Shifts right by an unsigned distance of [`EXPONENT_BITS`], into a sticky bit.
    pub(super) fn shift_sticky(&mut self, digits: Node, distance: Node) -> Node {
        let width = self.width(digits);
        let (stages, mut near) = ((width - 1).next_power_of_two().ilog2(), digits);
        for stage in 0..stages {
            let kept = self.refit(near, width - (1 << stage));
            let (is_set, shifted) = (self.slice(distance, stage, 1), self.zero_extend(kept, width));
            near = self.ite(is_set, shifted, near);
        }
        let (high, sticky) =
            (self.slice(distance, stages, EXPONENT_BITS - stages), self.is_nonzero(digits));
        let (is_far, far) = (self.is_nonzero(high), self.zero_extend(sticky, width));
        self.ite(is_far, far, near)
    }

    /// Whether digits that end in a half and a sticky bit round up, with ties to even.
    pub(super) fn rounds_up(&mut self, digits: Node) -> Node {
        let [sticky, half, is_odd] = [0, 1, 2].map(|at| self.slice(digits, at, 1));
        let breaks_tie = self.or(sticky, is_odd);
        self.and(half, breaks_tie)
    }

    pub(super) fn pack(&mut self, ty: Type, number: Number) -> Node {
        let (number, fraction, width) =
            (self.normalised(number), ty.fraction_bits(), ty.bits() - 1);
        // One less than the field, to which the leading digit then adds 1.
        let (field, zero) = (self.raised(number.exponent, bias(ty) - 1), self.exponent(0));
        let (is_subnormal, lack) = (self.top(field), self.neg(field));
        let distance = self.ite(is_subnormal, lack, zero);
        let digits = self.refit(number.digits, fraction + 3);
        let digits = self.shift_sticky(digits, distance);
        let field = self.ite(is_subnormal, zero, field);
        let field = self.slice(field, 0, width - fraction);
        let (kept, goes_up) = (self.slice(digits, 2, fraction + 1), self.rounds_up(digits));
        let [kept, step] = [kept, goes_up].map(|it| self.zero_extend(it, width));
        let base = self.refit(field, width);
        let truncated = self.add(base, kept);
        // A carry goes into the exponent, and from the largest number to infinity.
        let mut size = self.add(truncated, step);
        let largest = self.exponent(bias(ty));
        let overflows = self.slt(largest, number.exponent);
        let exceptions =
            [(overflows, ty.infinity()), (number.is_zero, 0), (number.is_infinite, ty.infinity())];
        for (condition, bits) in exceptions {
            let bits = self.constant(width, bits as u128);
            size = self.ite(condition, bits, size);
        }
        let (signed, nan) =
            (self.concat(number.is_negative, size), self.constant(ty.bits(), ty.nan() as u128));
        self.ite(number.is_nan, nan, signed)
    }
}
