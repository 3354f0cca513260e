//! Samples as a table, with a row for each choice of the ghosts.

use fixedbitset::FixedBitSet;
use wherefore_integer::Int;
use wherefore_smt::{Term, Terms};

use super::sample::{Evaluator, Sample};

/// A set of rows.
pub(super) type Rows = FixedBitSet;

pub(super) struct Table<'a> {
    rows: Vec<(&'a Sample, Vec<(Term, Int)>)>,
}

impl<'a> Table<'a> {
    pub(super) fn new(rows: impl Iterator<Item = (&'a Sample, Vec<(Term, Int)>)>) -> Self {
        Self { rows: rows.collect() }
    }

    pub(super) fn has_two_of_a_sample(&self, rows: &Rows) -> bool {
        rows.ones()
            .zip(rows.ones().skip(1))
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
        let rows = self.columns(terms, conditions).into_iter().map(|column| {
            let mut rows = Rows::with_capacity(column.len());
            rows.extend((0..column.len()).filter(|&at| !column[at].is_zero()));
            rows
        });
        conditions.iter().copied().zip(rows).collect()
    }
}

/// Of the premises under which a claim is always true, those that no other one is weaker than.
/// Of equals the first stays.
pub(super) fn weakest<'p, T>(premises: &'p [(T, Rows)], claim: &Rows) -> Vec<&'p (T, Rows)> {
    let mut found: Vec<&(T, Rows)> = Vec::new();
    for premise in premises.iter().filter(|it| it.1.is_subset(claim) && !it.1.is_clear()) {
        if !found.iter().any(|other| premise.1.is_subset(&other.1)) {
            found.retain(|other| !other.1.is_subset(&premise.1));
            found.push(premise);
        }
    }
    found
}
