//! States as strings of variable-length numbers, each kept once.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

#[derive(Default)]
pub(super) struct Store {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    table: HashTable<u32>,
}

/// Seven bits to a byte, with the sign in the lowest bit.
pub(super) fn pack(state: impl Iterator<Item = i64>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(2 * state.size_hint().0);
    for value in state {
        let mut rest = ((value << 1) ^ (value >> 63)) as u64;
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }
    bytes
}

pub(super) fn unpack(bytes: &[u8]) -> impl Iterator<Item = i64> {
    bytes.split_inclusive(|byte| byte & 0x80 == 0).map(|digits| {
        let number = digits.iter().rev().fold(0, |high, byte| high << 7 | u64::from(byte & 0x7F));
        (number >> 1) as i64 ^ -((number & 1) as i64)
    })
}

fn entry<'a>(bytes: &'a [u8], ends: &[usize], id: u32) -> &'a [u8] {
    &bytes[id.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[id as usize]]
}

impl Store {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, id: u32) -> &[u8] {
        entry(&self.bytes, &self.ends, id)
    }

    pub(super) fn find(&self, state: &[u8]) -> Option<u32> {
        self.table.find(FxBuildHasher.hash_one(state), |&id| self.get(id) == state).copied()
    }

    /// The state must be new.
    pub(super) fn add(&mut self, state: &[u8]) -> u32 {
        let Self { bytes, ends, table } = self;
        bytes.extend_from_slice(state);
        ends.push(bytes.len());
        let (id, hash) = (ends.len() as u32 - 1, FxBuildHasher.hash_one(state));
        table.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(entry(bytes, ends, id)));
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_come_back_as_they_were_stored() {
        let states = [[0, -1, 63, 64], [i64::MIN, i64::MAX, -65, 1 << 31]];
        let mut store = Store::default();
        for state in states {
            let packed = pack(state.into_iter());
            assert_eq!(store.find(&packed), None);
            let id = store.add(&packed);
            assert_eq!(store.find(&packed), Some(id));
            assert_eq!(unpack(store.get(id)).collect::<Vec<_>>(), state);
        }
    }
}
