//! A square matrix laid out for being multiplied many thousand times.
//!
//! Rows of like length are stored eight abreast, so that the inner loop has no branch on a row's
//! end and fills vector registers. For that the rows are renumbered, each within its block.

use rayon::prelude::*;

use crate::tuning::{BLOCK_ROWS, ENTRIES_PER_THREAD, WINDOW};

const LANES: usize = 8;
/// Smaller results become 0, since subnormal numbers are slow.
const FLUSHED: f64 = 1e-290;

#[derive(Default)]
struct Block {
    /// For each eight rows, the length of the longest.
    widths: Vec<u32>,
    diagonal: Vec<[f64; LANES]>,
    columns: Vec<[u32; LANES]>,
    values: Vec<[f64; LANES]>,
}

pub(crate) struct Kernel {
    blocks: Vec<Block>,
    /// Where each row's value stands in a vector.
    pub places: Vec<u32>,
    entries: usize,
    longest: u32,
}

impl Kernel {
    /// `row` appends a row's entries, and gives its diagonal. `length` need only estimate how many.
    pub(crate) fn new(
        count: usize,
        length: impl Fn(usize) -> usize + Sync,
        row: impl Fn(usize, &mut Vec<(u32, f64)>) -> f64 + Sync,
    ) -> Self {
        let mut order: Vec<u32> = (0..count as u32).collect();
        let windows = order.par_chunks_mut(WINDOW).with_min_len(BLOCK_ROWS / WINDOW);
        windows.for_each(|window| window.sort_by_cached_key(|&row| length(row as usize)));
        let mut places = vec![0; count];
        order.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        let blocks: Vec<Block> =
            order.par_chunks(BLOCK_ROWS).map(|rows| Block::new(rows, &places, &row)).collect();
        let entries = blocks.iter().map(|block| block.columns.len() * LANES).sum();
        let longest = blocks.iter().flat_map(|block| &block.widths).copied().max().unwrap_or(0);
        Self { blocks, places, entries, longest }
    }

    /// The length of the vectors that it multiplies.
    pub(crate) fn len(&self) -> usize {
        self.places.len().next_multiple_of(LANES)
    }

    /// A bound on the relative rounding error of one multiplication.
    pub(crate) fn rounding(&self) -> f64 {
        f64::from(self.longest + 2) * f64::EPSILON
    }

    /// The counted work of one product, in which an entry takes about one unit.
    pub(crate) fn work(&self) -> u64 {
        (self.entries + self.len()) as u64
    }

    pub(crate) fn multiply(&self, vector: &[f64], result: &mut [f64]) {
        assert!(vector.len() == self.len() && result.len() == self.len());
        let of_block = |(index, out): (usize, &mut [f64])| {
            // SAFETY: all columns are places, and those are below `self.len()`.
            unsafe { self.blocks[index].multiply(vector, index * BLOCK_ROWS, out) }
        };
        if self.entries < 2 * ENTRIES_PER_THREAD {
            result.chunks_mut(BLOCK_ROWS).enumerate().for_each(of_block);
        } else {
            result.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(of_block);
        }
    }
}

impl Block {
    fn new(
        rows: &[u32],
        places: &[u32],
        row: &impl Fn(usize, &mut Vec<(u32, f64)>) -> f64,
    ) -> Self {
        let (mut block, mut entries) = (Self::default(), Vec::new());
        for abreast in rows.chunks(LANES) {
            let (start, mut diagonal) = (block.columns.len(), [0.0; LANES]);
            for (lane, &index) in abreast.iter().enumerate() {
                entries.clear();
                diagonal[lane] = row(index as usize, &mut entries);
                let end = block.columns.len().max(start + entries.len());
                block.columns.resize(end, [places[index as usize]; LANES]);
                block.values.resize(end, [0.0; LANES]);
                for (at, &(column, value)) in (start..).zip(&entries) {
                    block.columns[at][lane] = places[column as usize];
                    block.values[at][lane] = value;
                }
            }
            block.widths.push((block.columns.len() - start) as u32);
            block.diagonal.push(diagonal);
        }
        block.columns.shrink_to_fit();
        block.values.shrink_to_fit();
        block
    }

    /// # Safety
    /// Every column must be an index of `vector`.
    unsafe fn multiply(&self, vector: &[f64], first: usize, result: &mut [f64]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the instructions, and the caller vouches for the columns.
            return unsafe { self.multiply_wide(vector, first, result) };
        }
        self.multiply_plain(vector, first, result);
    }

    /// The same loop on vector registers. Without fused operations, the digits agree.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    unsafe fn multiply_wide(&self, vector: &[f64], first: usize, result: &mut [f64]) {
        use std::arch::x86_64::{
            _CMP_GE_OQ, _mm256_add_pd, _mm256_and_pd, _mm256_cmp_pd, _mm256_loadu_pd,
            _mm256_mul_pd, _mm256_set1_pd, _mm256_setr_pd, _mm256_storeu_pd,
        };
        // SAFETY: each half of eight numbers has the four that are read.
        let halves = |x: &[f64; LANES]| unsafe {
            [_mm256_loadu_pd(x.as_ptr()), _mm256_loadu_pd(x[4..].as_ptr())]
        };
        // SAFETY: the caller vouches for the columns.
        let at = |column: u32| unsafe { *vector.get_unchecked(column as usize) };
        let (own, mut start) = (vector[first..].as_chunks::<LANES>().0, 0);
        for (group, out) in result.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let (own, diagonal) = (halves(&own[group]), halves(&self.diagonal[group]));
            let mut sums = [_mm256_mul_pd(own[0], diagonal[0]), _mm256_mul_pd(own[1], diagonal[1])];
            let range = start..start + self.widths[group] as usize;
            start = range.end;
            for (c, values) in self.columns[range.clone()].iter().zip(&self.values[range]) {
                // Single loads beat the gather instruction on many processors.
                let low = _mm256_setr_pd(at(c[0]), at(c[1]), at(c[2]), at(c[3]));
                let high = _mm256_setr_pd(at(c[4]), at(c[5]), at(c[6]), at(c[7]));
                let values = halves(values);
                sums[0] = _mm256_add_pd(sums[0], _mm256_mul_pd(values[0], low));
                sums[1] = _mm256_add_pd(sums[1], _mm256_mul_pd(values[1], high));
            }
            for half in 0..2 {
                let is_kept = _mm256_cmp_pd::<_CMP_GE_OQ>(sums[half], _mm256_set1_pd(FLUSHED));
                // SAFETY: each half of `out` has room for four numbers.
                unsafe {
                    _mm256_storeu_pd(
                        out[4 * half..].as_mut_ptr(),
                        _mm256_and_pd(sums[half], is_kept),
                    )
                };
            }
        }
    }

    fn multiply_plain(&self, vector: &[f64], first: usize, result: &mut [f64]) {
        let mut start = 0;
        for (group, out) in result.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let range = start..start + self.widths[group] as usize;
            start = range.end;
            let own = &vector[first + group * LANES..][..LANES];
            let mut sums: [f64; LANES] =
                std::array::from_fn(|lane| own[lane] * self.diagonal[group][lane]);
            for (columns, values) in self.columns[range.clone()].iter().zip(&self.values[range]) {
                for lane in 0..LANES {
                    sums[lane] += values[lane] * vector[columns[lane] as usize];
                }
            }
            *out = sums.map(|sum| if sum >= FLUSHED { sum } else { 0.0 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_loops_give_the_digits_of_a_row_by_row_product() {
        let (mut random, count) = (fastrand::Rng::with_seed(1), 1003);
        let mut row = |_| {
            (0..random.usize(..7)).map(|_| (random.u32(..count as u32), random.f64())).collect()
        };
        let rows: Vec<Vec<(u32, f64)>> = (0..count).map(&mut row).collect();
        let kernel = Kernel::new(
            count,
            |row| rows[row].len(),
            |row, entries| {
                entries.extend(&rows[row]);
                0.25
            },
        );
        let vector: Vec<f64> = (0..kernel.len()).map(|_| random.f64()).collect();
        let (mut fast, mut plain) = (vector.clone(), vector.clone());
        kernel.multiply(&vector, &mut fast);
        kernel.blocks[0].multiply_plain(&vector, 0, &mut plain);
        for (row, &place) in rows.iter().zip(&kernel.places) {
            let terms =
                row.iter().map(|&(column, x)| x * vector[kernel.places[column as usize] as usize]);
            let expected = terms.fold(0.25 * vector[place as usize], |sum, term| sum + term);
            assert_eq!([fast[place as usize], plain[place as usize]], [expected; 2]);
        }
    }
}
