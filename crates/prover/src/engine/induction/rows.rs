//! Samples as a table, with a row for each choice of the ghosts.

use wherefore_integer::Int;
use wherefore_smt::{Term, Terms};

use super::sample::{Evaluator, Sample};

/// A set of rows.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Rows(Vec<u64>);

impl Rows {
    pub(super) fn of(flags: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut words = vec![0; flags.len().div_ceil(64)];
        flags.enumerate().for_each(|(at, flag)| words[at / 64] |= u64::from(flag) << (at % 64));
        Self(words)
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a & !b == 0)
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|at| self.0[at / 64] >> (at % 64) & 1 == 1)
    }
}

pub(super) struct Table<'a> {
    rows: Vec<(&'a Sample, Vec<(Term, Int)>)>,
}

impl<'a> Table<'a> {
    pub(super) fn new(rows: impl Iterator<Item = (&'a Sample, Vec<(Term, Int)>)>) -> Self {
        Self { rows: rows.collect() }
    }

    pub(super) fn has_two_of_a_sample(&self, rows: &Rows) -> bool {
        rows.iter()
            .zip(rows.iter().skip(1))
            .any(|(a, b)| std::ptr::eq(self.rows[a].0, self.rows[b].0))
    }

    /// The values of each term, row by row.
    pub(super) fn columns(&self, terms: &Terms, wanted: &[Term]) -> Vec<Vec<Int>> {
        let mut columns = vec![Vec::with_capacity(self.rows.len()); wanted.len()];
        for (sample, ghosts) in &self.rows {
            let mut evaluator = Evaluator::new(terms, sample);
            evaluator.known.extend(ghosts.iter().cloned());
            columns
                .iter_mut()
                .zip(wanted)
                .for_each(|(column, &term)| column.push(evaluator.value(term)));
        }
        columns
    }

    /// Each condition with the rows in which it holds.
    pub(super) fn truth(&self, terms: &Terms, conditions: &[Term]) -> Vec<(Term, Rows)> {
        let rows = self
            .columns(terms, conditions)
            .into_iter()
            .map(|it| Rows::of(it.iter().map(|it| !it.is_zero())));
        conditions.iter().copied().zip(rows).collect()
    }
}

/// Of the premises under which a claim is always true, those that no other one is weaker than.
/// Of equals the first stays.
pub(super) fn weakest<'p, T>(premises: &'p [(T, Rows)], claim: &Rows) -> Vec<&'p (T, Rows)> {
    let mut found: Vec<&(T, Rows)> = Vec::new();
    for premise in premises.iter().filter(|it| it.1.is_within(claim) && it.1.count() > 0) {
        if !found.iter().any(|other| premise.1.is_within(&other.1)) {
            found.retain(|other| !other.1.is_within(&premise.1));
            found.push(premise);
        }
    }
    found
}
