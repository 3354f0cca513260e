//! How many bits terms need as machine words.

use wherefore_integer::Int;

use super::{Range, Term, Terms};

/// Two sums, each of summands and a constant, that are compared as signed words.
pub struct Comparison {
    pub sides: [(Vec<(Term, Int)>, Int); 2],
    /// Whether it is `<`, and not `<=` or `=`.
    pub is_strict: bool,
    /// Neither side overflows in so many bits.
    pub width: u32,
}

impl Terms {
    pub fn is_signed(&self, term: Term) -> bool {
        self.range(term).min.is_negative()
    }

    /// A term that is never negative needs no sign bit.
    pub fn stored_width(&self, term: Term) -> u32 {
        (self.range(term).signed_bits() - u32::from(!self.is_signed(term))).max(1)
    }

    /// Holds each of the terms, with its sign.
    pub fn common_width(&self, terms: &[Term]) -> u32 {
        terms.iter().map(|&term| self.range(term).signed_bits()).max().unwrap_or(1)
    }

    /// `term = 0` or `term <= 0`, with what is subtracted on the other side, so that `x - y <= 0`
    /// needs no adder.
    pub fn comparison(&self, term: Term, is_equality: bool) -> Comparison {
        let (summands, constant) = self.summands(term);
        let is_strict = !is_equality && constant.is_one();
        let (left, right): (Vec<_>, Vec<_>) =
            summands.into_iter().partition(|it| it.1.is_positive());
        let right = right.into_iter().map(|(term, factor)| (term, -factor)).collect();
        let constant = if is_strict { Int::ZERO } else { constant };
        let constants =
            if left.is_empty() { (constant, Int::ZERO) } else { (Int::ZERO, -constant) };
        let sides = [(left, constants.0), (right, constants.1)];
        let widths = sides.each_ref().map(|(summands, constant)| {
            let end = |pick: fn(&Range) -> &Int| {
                let parts = summands.iter().map(|(term, by)| pick(self.range(*term)) * by);
                parts.fold(constant.clone(), |sum, part| sum + &part).signed_bits()
            };
            end(|range| &range.min).max(end(|range| &range.max))
        });
        Comparison { sides, is_strict, width: widths[0].max(widths[1]) }
    }
}
