//! The values of all slots, with a way back to the start of the step.

use crate::code::Slot;

pub(super) struct Cells<V> {
    values: Vec<V>,
    /// Each slot that the step has written, with its value before.
    written: Vec<(Slot, V)>,
    is_written: Vec<bool>,
}

impl<V: Copy> Cells<V> {
    pub(super) fn new(values: Vec<V>) -> Self {
        Self { is_written: vec![false; values.len()], values, written: Vec::new() }
    }

    #[inline]
    pub(super) fn get(&self, slot: Slot) -> V {
        self.values[slot as usize]
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, value: V) {
        let old = std::mem::replace(&mut self.values[slot as usize], value);
        if !std::mem::replace(&mut self.is_written[slot as usize], true) {
            self.written.push((slot, old));
        }
    }

    /// Sets a value that [`Self::undo`] keeps. No write may be pending.
    #[inline]
    pub(super) fn load(&mut self, slot: Slot, value: V) {
        self.values[slot as usize] = value;
    }

    /// Each written slot with its old and its new value.
    pub(super) fn writes(&self) -> impl Iterator<Item = (Slot, V, V)> {
        self.written.iter().map(|&(slot, old)| (slot, old, self.get(slot)))
    }

    pub(super) fn undo(&mut self) {
        for (slot, old) in self.written.drain(..) {
            self.values[slot as usize] = old;
            self.is_written[slot as usize] = false;
        }
    }
}
