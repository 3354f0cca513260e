//! Speeds up the growth of a range.
//!
//! A jump to the end of the type would make arithmetic wrap and ruin the box. So a bound goes to a
//! round number, which is where programs keep their values, and never past a cut.

use crate::range::Range;

/// After its delay a bound goes to one significant digit for this long, then to powers of ten for
/// this long, and then to the cut.
const ROUNDED_GROWTHS: u8 = 6;
const DECIMAL_GROWTHS: u8 = 6;

/// `grown` includes `old`. `overdue` counts the growths after the delay.
pub(super) fn widen(old: Range, grown: Range, overdue: u8, whole: Range, cuts: &[i64]) -> Range {
    let above = |bound: i64| match overdue {
        _ if overdue < ROUNDED_GROWTHS => round_up(bound, false),
        _ if overdue < ROUNDED_GROWTHS + DECIMAL_GROWTHS => round_up(bound, true),
        _ => i64::MAX,
    };
    let (mut lo, mut hi) = (grown.lo, grown.hi);
    if lo < old.lo {
        lo = (-above(lo.saturating_neg()))
            .saturating_sub(i64::from(overdue >= ROUNDED_GROWTHS + DECIMAL_GROWTHS));
        lo = lo.max(whole.piece_at(cuts, grown.lo).lo).min(grown.lo);
    }
    if hi > old.hi {
        hi = above(hi).min(whole.piece_at(cuts, grown.hi).hi).max(grown.hi);
    }
    Range::congruent(lo, hi, grown.lo, grown.stride).unwrap_or(whole)
}

/// The least number from `value` on that has one significant digit, or is a power of ten.
fn round_up(value: i64, to_power: bool) -> i64 {
    let Some(digits) = value.unsigned_abs().checked_ilog10() else { return 0 };
    let unit = 10i64.pow(digits);
    match (value > 0, to_power) {
        (true, true) => {
            if value == unit {
                unit
            } else {
                unit.saturating_mul(10)
            }
        }
        (true, false) => ((value - 1) / unit + 1).saturating_mul(unit),
        (false, true) => -unit,
        (false, false) => value / unit * unit,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_go_to_round_numbers_inside_their_cells() {
        let whole = Range::between(i32::MIN.into(), i32::MAX.into());
        let (old, grown) = (Range::between(-40, 500), Range::between(-41, 512_345));
        assert_eq!(widen(old, grown, 0, whole, &[]), Range::between(-50, 600_000));
        assert_eq!(widen(old, grown, 0, whole, &[-45, 550_000]), Range::between(-45, 549_999));
        assert_eq!(widen(old, grown, ROUNDED_GROWTHS, whole, &[]), Range::between(-100, 1_000_000));
        assert_eq!(widen(old, grown, u8::MAX, whole, &[]), whole);
    }
}
