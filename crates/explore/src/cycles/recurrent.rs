//! The edges that may lie on an accepting cycle, with the marks that they lack.

use std::ops::Range;

use wherefore_graph::Rows;
use wherefore_system::Successors;

use super::Acceptance;
use crate::Graph;

/// A row for each expansion.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recurrent {
    targets: Rows<u32>,
    /// By byte of the marks, then by edge. Only the bytes up to the last that some edge lacks a
    /// mark of are here: for most formulas none, and under fairness one for eight actors.
    lacking: Vec<Vec<u8>>,
}

/// The recurrent steps of consecutive expansions, as a thread has picked them from its successors.
#[derive(Default)]
pub(crate) struct Selection {
    indices: Vec<u32>,
    lacking: Vec<u64>,
    ends: Vec<usize>,
}

impl Selection {
    pub(crate) fn clear(&mut self) {
        self.indices.clear();
        self.lacking.clear();
        self.ends.clear();
    }

    /// The steps of `source` are those from `first` on.
    #[inline]
    pub(crate) fn add_row(
        &mut self,
        Acceptance { system, all_marks }: &Acceptance<'_>,
        source: &[u64],
        steps: &Successors,
        first: usize,
    ) {
        if let Some(own) = system.component(source) {
            for index in first..steps.len() {
                if system.component(steps.state(index)) == Some(own) {
                    self.indices.push(index as u32);
                    self.lacking.push(all_marks & !steps.labels()[index].marks);
                }
            }
        }
        self.ends.push(self.indices.len());
    }
}

impl Recurrent {
    pub(crate) fn len(&self) -> usize {
        self.targets.items.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        (self.len() + self.targets.row_count()) * size_of::<u32>() + self.len() * self.lacking.len()
    }

    /// Takes the first `rows` of a selection. `numbers` has the number of each successor.
    pub(crate) fn append(&mut self, selection: &Selection, rows: usize, numbers: &[u32]) {
        let (earlier, mut start) = (self.len(), 0);
        for &end in &selection.ends[..rows] {
            let indices = &selection.indices[start..end];
            self.targets.items.extend(indices.iter().map(|&index| numbers[index as usize]));
            self.targets.finish_row();
            start = end;
        }
        let lacking = &selection.lacking[..start];
        let bits = u64::BITS - lacking.iter().fold(0, |all, marks| all | marks).leading_zeros();
        while self.lacking.len() < bits.div_ceil(8) as usize {
            self.lacking.push(vec![0; earlier]);
        }
        for (byte, plane) in self.lacking.iter_mut().enumerate() {
            plane.extend(lacking.iter().map(|marks| (marks >> (8 * byte)) as u8));
            debug_assert_eq!(plane.len(), self.targets.items.len());
        }
    }

    /// Every edge has the marks that are not among these.
    pub(super) fn may_lack(&self) -> u64 {
        self.lacking.iter().fold(0, |marks, _| marks << 8 | 0xFF)
    }

    pub(super) fn targets(&self) -> &[u32] {
        &self.targets.items
    }

    #[inline]
    pub(super) fn target(&self, edge: u32) -> u32 {
        self.targets.items[edge as usize]
    }

    #[inline]
    pub(super) fn lacking(&self, edge: u32) -> u64 {
        self.lacking.iter().rfold(0, |marks, plane| marks << 8 | u64::from(plane[edge as usize]))
    }
}

impl Graph {
    #[inline]
    pub(super) fn recurrent_edges(&self, state: u32) -> Range<u32> {
        self.row(state).map_or(0..0, |row| self.recurrent.targets.range(row))
    }
}
