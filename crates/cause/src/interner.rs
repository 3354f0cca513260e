//! Numbers for values.

/// Gives each value a number, in the order of their first appearance.
pub(crate) struct Interner<T> {
    pub(crate) values: indexmap::IndexSet<T, rustc_hash::FxBuildHasher>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Default::default() }
    }
}

impl<T: Eq + std::hash::Hash> Interner<T> {
    pub(crate) fn number(&mut self, value: T) -> u32 {
        self.values.insert_full(value).0 as u32
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.values[number as usize]
    }
}
