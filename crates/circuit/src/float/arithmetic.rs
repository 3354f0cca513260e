//! Sums, products, quotients and roots, with enough digits to be rounded correctly.

use wherefore_program::Type;

use super::number::{EXPONENT_BITS, Number};
use crate::{Graph, Node};

impl Graph {
    pub(super) fn float_sum(&mut self, ty: Type, left: Node, right: Node) -> Number {
        let sizes = [left, right].map(|it| self.slice(it, 0, ty.bits() - 1));
        let is_rising = self.ult(sizes[0], sizes[1]);
        let [large, small] = [(right, left), (left, right)].map(|(then, otherwise)| {
            let word = self.ite(is_rising, then, otherwise);
            self.unpack(ty, word)
        });
        // Three more digits below: where more than one leading digit cancels, none was lost.
        let width = ty.fraction_bits() + 4;
        let [a, b] = [large, small].map(|it| self.refit(it.digits, width));
        let distance = self.sub(large.exponent, small.exponent);
        let b = self.shift_sticky(b, distance);
        let [a, b] = [a, b].map(|it| self.zero_extend(it, width + 1));
        let signs_differ = self.xor(large.is_negative, small.is_negative);
        let b = self.negative_if(signs_differ, b);
        let digits = self.add(a, b);
        let is_zero = self.eq_constant(digits, 0);
        let (cancels, is_undefined) =
            (self.and(signs_differ, is_zero), self.and(signs_differ, small.is_infinite));
        Number {
            is_negative: self.unless(large.is_negative, cancels),
            exponent: self.raised(large.exponent, 1),
            digits,
            // The bits of a NaN are larger than all others.
            is_nan: self.or(large.is_nan, is_undefined),
            is_infinite: large.is_infinite,
            is_zero,
        }
    }

    pub(super) fn float_product(&mut self, ty: Type, left: Node, right: Node) -> Number {
        let [a, b] = [left, right].map(|it| self.unpack(ty, it));
        let [x, y] = [a, b].map(|it| self.zero_extend(it.digits, 2 * (ty.fraction_bits() + 1)));
        let exponent = self.add(a.exponent, b.exponent);
        let (is_infinite, is_zero) =
            (self.or(a.is_infinite, b.is_infinite), self.or(a.is_zero, b.is_zero));
        let is_undefined = self.and(is_infinite, is_zero);
        Number {
            is_negative: self.xor(a.is_negative, b.is_negative),
            exponent: self.raised(exponent, 1),
            digits: self.mul(x, y),
            is_nan: self.any([a.is_nan, b.is_nan, is_undefined]),
            is_infinite,
            is_zero,
        }
    }

    pub(super) fn float_quotient(&mut self, ty: Type, left: Node, right: Node) -> Number {
        let [a, b] = [left, right].map(|word| {
            let number = self.unpack(ty, word);
            self.normalised(number)
        });
        let precision = ty.fraction_bits() + 1;
        let [mut rest, divisor] = [a, b].map(|it| self.zero_extend(it.digits, precision + 1));
        // The first digit may be 0, and one more is needed to round.
        let mut digits = Vec::new();
        for _ in 0..precision + 2 {
            let (fits, reduced) = self.take_away(rest, divisor);
            let reduced = self.slice(reduced, 0, precision);
            rest = self.refit(reduced, precision + 1);
            digits.push(fits);
        }
        let (is_infinite, is_zero) =
            (self.or(a.is_infinite, b.is_zero), self.or(a.is_zero, b.is_infinite));
        let is_undefined = self.and(is_infinite, is_zero);
        let sticky = self.is_nonzero(rest);
        Number {
            is_negative: self.xor(a.is_negative, b.is_negative),
            exponent: self.sub(a.exponent, b.exponent),
            digits: digits.into_iter().rfold(sticky, |low, digit| self.concat(digit, low)),
            is_nan: self.any([a.is_nan, b.is_nan, is_undefined]),
            is_infinite,
            is_zero,
        }
    }

    /// Each digit of the root takes two of the number, as by hand.
    pub(super) fn float_root(&mut self, ty: Type, word: Node) -> Number {
        let number = self.unpack(ty, word);
        let (number, count) = (self.normalised(number), ty.fraction_bits() + 2);
        let is_odd = self.slice(number.exponent, 0, 1);
        let (doubled, plain) =
            (self.refit(number.digits, count), self.zero_extend(number.digits, count));
        let radicand = self.ite(is_odd, doubled, plain);
        let radicand = self.refit(radicand, 2 * count);
        let (mut root, mut rest) = (self.truth(false), self.truth(false));
        for at in (0..count).rev() {
            let (pair, one) = (self.slice(radicand, 2 * at, 2), self.constant(2, 1));
            let (longer, trial) = (self.concat(rest, pair), self.concat(root, one));
            let (fits, reduced) = self.take_away(longer, trial);
            root = self.concat(root, fits);
            // What is left is at most twice the root.
            rest = self.slice(reduced, 0, self.width(root));
        }
        let half = self.slice(number.exponent, 1, EXPONENT_BITS - 1);
        let (root, sticky) = (self.slice(root, 0, count), self.is_nonzero(rest));
        let is_undefined = self.unless(number.is_negative, number.is_zero);
        Number {
            exponent: self.sign_extend(half, EXPONENT_BITS),
            digits: self.concat(root, sticky),
            is_nan: self.or(number.is_nan, is_undefined),
            ..number
        }
    }

    /// Whether `part` is at most `whole`, and what is left if it is taken away in that case.
    fn take_away(&mut self, whole: Node, part: Node) -> (Node, Node) {
        let width = self.width(whole);
        let [wide, part] = [whole, part].map(|it| self.zero_extend(it, width + 1));
        let difference = self.sub(wide, part);
        let (borrows, difference) = (self.top(difference), self.slice(difference, 0, width));
        (self.not(borrows), self.ite(borrows, whole, difference))
    }
}
