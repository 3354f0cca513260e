//! States that random runs have reached. A lemma that excludes one can hold for some frames only, so
//! none is generalised that far.

use wherefore_circuit::Lit;

use super::cube::Cube;
use crate::Problem;

impl Problem {
    /// The number of a sample in the cube.
    pub(super) fn sample_in(&self, cube: &Cube) -> Option<usize> {
        let samples = &self.vocabulary.as_ref()?.samples;
        let mut inside = vec![u64::MAX; samples.first()?.len()];
        for &lit in cube.lits() {
            let flip = if lit.is_negated() { u64::MAX } else { 0 };
            inside
                .iter_mut()
                .zip(&samples[self.latch(lit)])
                .for_each(|(all, it)| *all &= it ^ flip);
        }
        let word = inside.iter().position(|&word| word != 0)?;
        Some(64 * word + inside[word].trailing_zeros() as usize)
    }

    /// The samples in which a literal is true.
    pub(super) fn column(&self, lit: Lit) -> Vec<u64> {
        let words = self.vocabulary.iter().flat_map(|it| &it.samples[self.latch(lit)]);
        words.map(|&word| if lit.is_negated() { !word } else { word }).collect()
    }

    pub(super) fn sample_has(&self, sample: usize, lit: Lit) -> bool {
        let column = self.vocabulary.as_ref().map(|it| &it.samples[self.latch(lit)]);
        column.is_some_and(|it| (it[sample / 64] >> (sample % 64) & 1 == 1) != lit.is_negated())
    }

    /// Gives a core as many of `lits`, the earliest first, as keep the samples out, if all of them do.
    pub(super) fn without_samples(
        &self,
        core: Cube,
        lits: impl Iterator<Item = Lit> + Clone,
    ) -> Cube {
        let mut smaller = core.clone();
        while let Some(sample) = self.sample_in(&smaller) {
            let Some(lit) = lits.clone().find(|&lit| !self.sample_has(sample, lit)) else {
                return core;
            };
            smaller = smaller.lits().iter().copied().chain([lit]).collect();
        }
        smaller
    }
}
