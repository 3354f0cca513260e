//! Variables, and where they lie in a state.

use crate::Type;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub of_type: Type,
    pub field: Field,
    pub high: i32,
    pub initial: i32,
    /// None for a global one.
    pub module: Option<usize>,
}

impl Variable {
    pub fn values(&self) -> std::ops::RangeInclusive<i32> {
        self.field.low..=self.high
    }

    pub fn value_count(&self) -> u64 {
        u64::from(self.high.abs_diff(self.field.low)) + 1
    }
}

/// Where a variable lies in a state. It is stored as its distance from `low`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    variable: u32,
    pub(crate) word: u32,
    pub(crate) shift: u32,
    pub(crate) mask: u32,
    pub(crate) low: i32,
}

impl Field {
    /// The place after `last` for a variable with this range.
    pub fn after(last: Option<Self>, low: i32, high: i32) -> Self {
        // Even a variable with one value has a bit, since a latch needs one.
        let mask = u32::MAX >> (high.abs_diff(low) | 1).leading_zeros();
        let Some(last) = last else { return Self { variable: 0, word: 0, shift: 0, mask, low } };
        let (variable, shift) = (last.variable + 1, last.shift + last.mask.count_ones());
        match shift + mask.count_ones() > u64::BITS {
            true => Self { variable, word: last.word + 1, shift: 0, mask, low },
            false => Self { variable, word: last.word, shift, mask, low },
        }
    }

    /// The index of the variable that lies here.
    pub fn index(self) -> usize {
        self.variable as usize
    }

    #[inline]
    pub(crate) fn bits(self, state: &[u64]) -> u32 {
        (state[self.word as usize] >> self.shift) as u32 & self.mask
    }

    #[inline]
    pub fn read(self, state: &[u64]) -> i32 {
        self.low.wrapping_add_unsigned(self.bits(state))
    }

    /// The bits to flip in its word to make it `value`.
    #[inline]
    pub(crate) fn flips(self, state: &[u64], value: i32) -> u64 {
        u64::from(value.wrapping_sub(self.low) as u32 ^ self.bits(state)) << self.shift
    }

    pub fn write(self, state: &mut [u64], value: i32) {
        state[self.word as usize] ^= self.flips(state, value);
    }
}
