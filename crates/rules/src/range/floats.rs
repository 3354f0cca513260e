//! Comparisons of floating-point numbers, on ranges of their bit patterns.

use wherefore_program::{FloatOp, Type};

use super::Range;

impl Range {
    /// The outcome of a comparison, if all pairs of members agree on it.
    pub(super) fn compare_floats(self, op: FloatOp, other: Self) -> Option<bool> {
        let ty = op.operand_type(Type::Bool);
        let [Some([a, b]), Some([c, d])] = [self, other].map(|it| it.reals(ty)) else {
            return None;
        };
        match op {
            _ if a.is_nan() || c.is_nan() => Some(false),
            FloatOp::Equal(_) => (b < c || d < a).then_some(false),
            FloatOp::Less(_) => (b < c || d <= a).then_some(b < c),
            _ => (b <= c || d < a).then_some(b <= c),
        }
    }

    /// The least and the greatest number, if the members have one sign, and all or none are NaN.
    fn reals(self, ty: Type) -> Option<[f64; 2]> {
        let [first, last] = [self.lo, self.hi].map(|it| ty.real(it));
        let is_even = (self.lo ^ self.hi) & ty.sign_bit() == 0 && first.is_nan() == last.is_nan();
        is_even.then_some([first.min(last), first.max(last)])
    }
}

/// The patterns from which on a comparison with this constant may come out otherwise.
pub(crate) fn float_cuts(ty: Type, constant: i64) -> impl Iterator<Item = i64> {
    let size = (constant & !ty.sign_bit()).min(ty.infinity());
    [0, size, size + 1, ty.infinity() + 1].into_iter().flat_map(move |it| [it, it | ty.sign_bit()])
}
