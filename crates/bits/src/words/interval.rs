//! Strided intervals: the numbers `low`, `low + step`, ... `high`, of which a word has the low bits.

/// Words may be wider, but then nothing is known of them.
const MAX_WIDTH: u32 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) low: i128,
    pub(crate) high: i128,
    /// 0 for one number.
    pub(crate) step: i128,
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Interval {
    pub(crate) fn single(number: i128) -> Self {
        Self { low: number, high: number, step: 0 }
    }

    pub(crate) fn new(low: i128, high: i128) -> Self {
        Self { low, high, step: i128::from(low < high) }
    }

    pub(crate) fn any(width: u32) -> Self {
        Self::new(0, (1 << width.min(MAX_WIDTH)) - 1)
    }

    pub(crate) fn is_known(width: u32) -> bool {
        width <= MAX_WIDTH
    }

    pub(crate) fn count(self) -> i128 {
        1 + (self.high - self.low).checked_div(self.step).unwrap_or(0)
    }

    pub(crate) fn numbers(self) -> impl Iterator<Item = i128> {
        (0..self.count()).map(move |at| self.low + at * self.step)
    }

    pub(crate) fn lies_in(self, low: i128, high: i128) -> bool {
        low <= self.low && self.high <= high
    }

    /// The part of it between two bounds.
    pub(crate) fn between(self, low: i128, high: i128) -> Option<Self> {
        let step = self.step.max(1);
        let first = self.low.max(low + (self.low - low).rem_euclid(step));
        let last = self.high.min(high - (high - self.low).rem_euclid(step));
        (first <= last).then_some(Self {
            low: first,
            high: last,
            step: if first < last { step } else { 0 },
        })
    }

    /// The same words, as numbers from `least` on.
    fn from(self, least: i128, width: u32) -> Self {
        let count = 1i128 << width;
        let low = least + ((self.low - least) & (count - 1));
        let high = low + (self.high - self.low);
        if high < least + count {
            return Self { low, high, ..self };
        }
        // Only a power of two survives the wrapping.
        let step = 1 << self.step.trailing_zeros().min(width);
        let low = least + ((self.low - least) & (step - 1));
        Self { low, high: low + count - step, step: step % count }
    }

    pub(crate) fn unsigned(self, width: u32) -> Self {
        self.from(0, width)
    }

    pub(crate) fn signed(self, width: u32) -> Self {
        self.from(-(1 << (width - 1)), width)
    }

    /// The narrower of the two readings.
    pub(crate) fn wrapped(self, width: u32) -> Self {
        let (unsigned, signed) = (self.unsigned(width), self.signed(width));
        if signed.high - signed.low < unsigned.high - unsigned.low { signed } else { unsigned }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        let step = gcd(gcd(self.step, other.step), self.low - other.low);
        Self { low: self.low.min(other.low), high: self.high.max(other.high), step }
    }

    pub(crate) fn add(self, other: Self) -> Self {
        Self {
            low: self.low + other.low,
            high: self.high + other.high,
            step: gcd(self.step, other.step),
        }
    }

    pub(crate) fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, step: self.step }
    }

    /// `None` if the numbers are too large.
    pub(crate) fn multiply(self, other: Self) -> Option<Self> {
        let times =
            |a: i128, b: i128| a.checked_mul(b).filter(|it| it.unsigned_abs() >> MAX_WIDTH == 0);
        let corners = [
            times(self.low, other.low)?,
            times(self.low, other.high)?,
            times(self.high, other.low)?,
            times(self.high, other.high)?,
        ];
        let steps = [
            times(self.low, other.step)?,
            times(self.step, other.low)?,
            times(self.step, other.step)?,
        ];
        let (low, high) = (corners.into_iter().min()?, corners.into_iter().max()?);
        Some(Self { low, high, step: if low < high { steps.into_iter().fold(0, gcd) } else { 0 } })
    }

    /// The low bits that are 0 in every number.
    pub(crate) fn zeros(self) -> u32 {
        (self.low | self.step).trailing_zeros().min(MAX_WIDTH)
    }

    /// From 0 to `high`, with so many low bits 0.
    pub(crate) fn multiples(high: i128, zeros: u32) -> Self {
        let high = high >> zeros << zeros;
        Self { low: 0, high, step: if high > 0 { 1 << zeros } else { 0 } }
    }

    /// How many bits hold each number: without a sign, unless some are negative.
    pub(crate) fn bits(self) -> u32 {
        let bits = |number: i128| 128 - number.leading_zeros();
        if self.low < 0 {
            1 + bits(!self.low).max(bits(self.high.max(0)))
        } else {
            bits(self.high).max(1)
        }
    }
}
