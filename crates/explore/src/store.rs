//! The set of states that a search has seen, numbered in the order of their arrival.

use rayon::prelude::*;
use wherefore_system::{Budget, Stop, significant};

use crate::hints::{prefer_large_pages, prefetch};
use crate::tuning::{
    LINE_SLOTS, MIN_SLOTS, MOVED_SLOTS, MOVING_CHUNK, SLOT_LOOK_AHEAD, STATE_LOOK_AHEAD,
};

/// Numbers have 32 bits, and a slot's place is computed from 32 bits of hash.
const MAX_STATES: usize = 3 << 30;

/// Whole states side by side, padded to one width, and an open hash table of their numbers.
#[derive(Clone, Debug, Default)]
pub struct Store {
    words: Vec<u64>,
    width: usize,
    len: usize,
    /// The hash above the number plus one, or 0. Growing the table never reads a state.
    slots: Vec<u64>,
}

#[inline]
pub(crate) fn hash(state: &[u64]) -> u32 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    // A sum of terms that vanish for a zero word: padding changes nothing, and the
    // multiplications do not wait for each other.
    let (mut sum, mut factor) = (0u64, 0x9E37_79B9_7F4A_7C15u64);
    for &word in state {
        sum = sum.wrapping_add(fold(word, factor));
        factor = factor.wrapping_mul(0xD134_2543_DE82_EF95);
    }
    (fold(sum ^ 0x2545_F491_4F6C_DD1D, 0xA076_1D64_78BD_642F) >> 16) as u32
}

impl Store {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u64] {
        &self.words[id as usize * self.width..][..self.width]
    }

    pub fn find(&self, state: &[u64]) -> Option<u32> {
        self.find_hashed(state, hash(state))
    }

    /// The state's number, and whether it is new.
    pub fn insert(&mut self, state: &[u64], budget: &Budget) -> Result<(u32, bool), Stop> {
        self.make_room(1, state.len(), budget)?;
        Ok(self.insert_hashed(state, hash(state)))
    }

    /// Frees the hash table. Afterwards states can only be had by their numbers.
    pub fn close(&mut self) {
        self.slots = Vec::new();
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        (self.words.len() + self.slots.len()) * size_of::<u64>()
    }

    /// The words of each state.
    pub fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn words_of(&self, ids: std::ops::Range<usize>) -> &[u64] {
        &self.words[ids.start * self.width..ids.end * self.width]
    }

    #[inline]
    pub(crate) fn find_hashed(&self, state: &[u64], hash: u32) -> Option<u32> {
        if self.len == 0 { None } else { self.probe(state, hash).ok() }
    }

    /// [`Self::make_room`] must have allowed for it.
    #[inline]
    pub(crate) fn insert_hashed(&mut self, state: &[u64], hash: u32) -> (u32, bool) {
        match self.probe(state, hash) {
            Ok(id) => (id, false),
            Err(free) => {
                self.len += 1;
                self.slots[free] = u64::from(hash) << 32 | self.len as u64;
                self.words.extend_from_slice(state);
                if state.len() < self.width {
                    self.words.resize(self.len * self.width, 0);
                }
                (self.len as u32 - 1, true)
            }
        }
    }

    /// Starts the two loads that a look-up will wait for: the slot of a state that is far ahead in
    /// `hashes`, and the stored state that the slot of a nearer one points to.
    #[inline]
    pub(crate) fn look_ahead(&self, hashes: &[u32], index: usize) {
        if let Some(&far) = hashes.get(index + SLOT_LOOK_AHEAD) {
            self.prefetch_slot(far);
        }
        if let Some(&near) = hashes.get(index + STATE_LOOK_AHEAD) {
            let slot = self.slots[self.home(near)];
            let id = if (slot >> 32) as u32 == near { (slot as u32).saturating_sub(1) } else { 0 };
            prefetch(self.words.get(id as usize * self.width));
            // Most states that are wider than a word or two lie across two cache lines.
            prefetch(self.words.get(((id as usize + 1) * self.width).wrapping_sub(1)));
        }
    }

    #[inline]
    pub(crate) fn prefetch_slot(&self, hash: u32) {
        let home = self.home(hash);
        prefetch(self.slots.get(home));
        // The search for a free slot often runs on into the next cache line.
        prefetch(self.slots.get(home + LINE_SLOTS - 1));
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        home(hash, self.slots.len())
    }

    /// The state's number, or the free slot where it belongs.
    #[inline(always)]
    fn probe(&self, state: &[u64], hash: u32) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            if (slot >> 32) as u32 == hash && is_same(self.get(slot as u32 - 1), state) {
                return Ok(slot as u32 - 1);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }

    /// Allows for `count` more states of up to `width` words.
    #[inline]
    pub(crate) fn make_room(
        &mut self,
        count: usize,
        width: usize,
        budget: &Budget,
    ) -> Result<(), Stop> {
        if width > self.width {
            self.widen(width, budget)?;
        }
        if (self.len + count) * 4 >= self.slots.len() * 3 {
            self.grow(self.len + count, budget)?;
        }
        Ok(())
    }

    #[cold]
    fn widen(&mut self, width: usize, budget: &Budget) -> Result<(), Stop> {
        let old = self.width;
        budget.reserve(self.len * (width - old) * size_of::<u64>())?;
        self.words.resize(self.len * width, 0);
        for id in (0..self.len).rev() {
            self.words.copy_within(id * old..(id + 1) * old, id * width);
            self.words[id * width + old..(id + 1) * width].fill(0);
        }
        self.width = width;
        Ok(())
    }

    #[cold]
    fn grow(&mut self, states: usize, budget: &Budget) -> Result<(), Stop> {
        assert!(self.len == 0 || !self.slots.is_empty(), "the store is closed");
        if states >= MAX_STATES {
            return Err(Stop::Memory);
        }
        let size = (states * 5 / 2).clamp(MIN_SLOTS, u32::MAX as usize);
        budget.reserve(size * size_of::<u64>())?;
        let mut old = std::mem::replace(&mut self.slots, vec![0; size]);
        prefer_large_pages(&self.slots);
        self.words.reserve_exact((size * 3 / 4 - self.len) * self.width);
        prefer_large_pages(&self.words);
        // Both tables are in the order of the hashes, so the old one gives back its pages about as
        // fast as the new one first touches its own.
        let old_size = old.len();
        while !old.is_empty() {
            let first = old.len().saturating_sub(MOVED_SLOTS);
            self.take_slots(&old[first..], first, old_size);
            old.truncate(first);
            old.shrink_to_fit();
        }
        Ok(())
    }

    /// Takes those from number `first` on of a smaller table. Each thread fills the stretch that
    /// corresponds to its chunk, and leaves over the few that belong just outside it.
    fn take_slots(&mut self, old: &[u64], first: usize, old_size: usize) {
        let size = self.slots.len();
        let scaled = |at: usize| (at as u64 * size as u64 / old_size as u64) as usize;
        let (start, stride) = (scaled(first), scaled(MOVING_CHUNK));
        let stretches = self.slots[start..].par_chunks_mut(stride);
        let chunks = old.par_chunks(MOVING_CHUNK);
        assert!(stretches.len() >= chunks.len(), "each chunk has a stretch");
        let fill = |(index, (chunk, stretch)): (usize, (&[u64], &mut [u64]))| {
            let mut strays = Vec::new();
            for &slot in chunk.iter().filter(|&&slot| slot != 0) {
                let at = home((slot >> 32) as u32, size).checked_sub(start + index * stride);
                let rest = at.and_then(|at| stretch.get_mut(at..)).unwrap_or_default();
                match rest.iter_mut().find(|it| **it == 0) {
                    Some(free) => *free = slot,
                    None => strays.push(slot),
                }
            }
            strays
        };
        let strays: Vec<u64> = chunks.zip(stretches).enumerate().flat_map_iter(fill).collect();
        for slot in strays {
            let mut at = self.home((slot >> 32) as u32);
            while self.slots[at] != 0 {
                at = if at + 1 == size { 0 } else { at + 1 };
            }
            self.slots[at] = slot;
        }
    }
}

#[inline]
fn home(hash: u32, size: usize) -> usize {
    ((u64::from(hash) * size as u64) >> 32) as usize
}

#[inline]
fn is_same(stored: &[u64], state: &[u64]) -> bool {
    if stored.len() == state.len() {
        stored.iter().zip(state).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
    } else {
        significant(stored) == significant(state)
    }
}

#[cfg(test)]
mod tests {
    use super::{Budget, MOVED_SLOTS, Store};

    #[test]
    fn a_table_that_is_moved_in_parts_loses_no_state() {
        let (mut store, budget) = (Store::default(), Budget::unlimited());
        let count = 3 * MOVED_SLOTS as u32;
        for is_new in [true, false] {
            for id in 0..count {
                assert_eq!(store.insert(&[id.into()], &budget), Ok((id, is_new)));
            }
        }
    }
}
