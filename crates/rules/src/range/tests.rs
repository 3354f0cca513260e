//! Ranges against the enumeration of their members.

use fastrand::Rng;
use wherefore_program::{BinaryOp as B, CompareOp as C, Type};

use super::{Range, apply};

const TYPES: [Type; 7] =
    [Type::I8, Type::U8, Type::I32, Type::U32, Type::I64, Type::U64, Type::Index];

/// A few values around zero, the type's ends, or anywhere.
fn random_range(rng: &mut Rng, ty: Type) -> Range {
    let all = Range::of_type(ty);
    let centre = [0, 0, all.lo, all.hi, rng.i64(all.lo..=all.hi)][rng.usize(..5)];
    let stride = [1, 1, 2, 3, 4, 12, 1 << (ty.bits() - 3)][rng.usize(..7)];
    let lo = centre.saturating_sub(rng.i64(0..20)).max(all.lo);
    let hi = lo.saturating_add_unsigned(stride * rng.u64(0..8)).min(all.hi);
    Range::congruent(lo, hi, lo, stride).unwrap()
}

fn is_normal(range: Range) -> bool {
    range.lo <= range.hi
        && range.is_single() == (range.stride == 0)
        && range.hi.abs_diff(range.lo).is_multiple_of(range.stride)
}

#[test]
fn arithmetic_covers_every_result() {
    let rng = &mut Rng::with_seed(1);
    let arithmetic = [B::Add, B::Subtract, B::Multiply, B::Divide, B::Remainder];
    let bitwise = [B::BitAnd, B::BitOr, B::BitXor, B::ShiftLeft, B::ShiftRight];
    for _ in 0..20_000 {
        let ty = TYPES[rng.usize(..TYPES.len())];
        let (left, right) = (random_range(rng, ty), random_range(rng, ty));
        for op in arithmetic.into_iter().chain(bitwise.into_iter().filter(|_| ty != Type::Index)) {
            let result = left.apply(op, ty, right);
            assert!(result.is_none_or(is_normal), "{left:?} {op:?} {right:?}: {result:?}");
            for (a, b) in left.values().flat_map(|a| right.values().map(move |b| (a, b))) {
                let covered = |value| result.is_some_and(|range| range.contains(value));
                assert!(apply(op, ty, a, b).is_none_or(covered), "{a} {op:?} {b} as {ty:?}");
            }
        }
        let to = TYPES[rng.usize(..TYPES.len() - 1)];
        assert!(left.values().all(|value| left.cast(ty, to).contains(to.wrap(value))));
    }
}

#[test]
fn comparisons_and_set_operations_agree_with_the_members() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..20_000 {
        let ty = TYPES[rng.usize(..TYPES.len())];
        let (left, right) = (random_range(rng, ty), random_range(rng, ty));
        for op in [C::Equal, C::NotEqual, C::Less, C::LessEqual, C::Greater, C::GreaterEqual] {
            let Some(outcome) = left.compare(op, ty, right) else { continue };
            let agrees =
                |a| right.values().all(|b| op.holds(ty.number(a), ty.number(b)) == outcome);
            assert!(left.values().all(agrees), "{left:?} {op:?} {right:?} as {ty:?}");
        }
        let joined = left.join(right);
        assert!(is_normal(joined) && joined.includes(left) && joined.includes(right));
        assert_eq!(left.includes(right), right.values().all(|value| left.contains(value)));
        let inside: Vec<_> = left.values().filter(|v| (right.lo..=right.hi).contains(v)).collect();
        let clamped = left.clamp(right.lo, right.hi);
        assert_eq!(clamped.into_iter().flat_map(Range::values).collect::<Vec<_>>(), inside);
        assert_eq!(left.split(left.middle()).is_some(), !left.is_single());
    }
}
