//! Compressed rows: the items of all nodes in one array, and where those of each node start.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Rows<T> {
    /// Where each finished row starts, and one more entry for the end.
    starts: Vec<u32>,
    /// Those past the last finished row belong to the next one.
    pub items: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Rows<T> {
    /// Sorts pairs of a row and an item into rows, each in the opposite of the order given.
    pub fn grouped(row_count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self
    where
        T: Clone + Default,
    {
        let mut starts = vec![0u32; row_count + 1];
        pairs.clone().for_each(|(row, _)| starts[row as usize] += 1);
        (0..row_count).for_each(|row| starts[row + 1] += starts[row]);
        let mut items = vec![T::default(); starts[row_count] as usize];
        pairs.for_each(|(row, item)| {
            starts[row as usize] -= 1;
            items[starts[row as usize] as usize] = item;
        });
        Self { starts, items }
    }

    pub fn finish_row(&mut self) {
        debug_assert!(u32::try_from(self.items.len()).is_ok());
        self.starts.push(self.items.len() as u32);
    }

    pub fn row_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn range(&self, row: u32) -> Range<u32> {
        self.starts[row as usize]..self.starts[row as usize + 1]
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[T] {
        let range = self.range(row);
        &self.items[range.start as usize..range.end as usize]
    }
}

/// The edges of a model's states, one array for each thing that they carry. An array of something
/// that is not kept is empty.
#[derive(Clone, Debug)]
pub struct Edges {
    /// Where each row starts, and one more entry for the end.
    pub starts: Vec<u32>,
    pub targets: Vec<u32>,
    pub events: Vec<u32>,
    pub weights: Vec<f64>,
    pub choices: Vec<u32>,
}

impl Default for Edges {
    fn default() -> Self {
        let (targets, events, weights, choices) = Default::default();
        Self { starts: vec![0], targets, events, weights, choices }
    }
}

impl Edges {
    #[inline]
    pub fn range(&self, row: u32) -> Range<usize> {
        self.starts[row as usize] as usize..self.starts[row as usize + 1] as usize
    }

    /// The event and the target of each edge of a row.
    #[inline]
    pub fn steps(&self, row: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
        let edges = self.range(row);
        self.events[edges.clone()].iter().copied().zip(self.targets[edges].iter().copied())
    }

    /// For each node, the event and the source of each edge into it. Every node must have its row.
    pub fn reversed(&self) -> Rows<(u32, u32)> {
        let count = self.starts.len() - 1;
        let from = |source| self.steps(source).map(move |(event, to)| (to, (event, source)));
        Rows::grouped(count, (0..count as u32).flat_map(from))
    }
}
