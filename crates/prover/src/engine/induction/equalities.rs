//! Finds the terms that samples show to be polynomials in the terms before them. The elimination
//! is modulo a prime, and small fractions are read back from it.

use std::collections::BTreeSet;

use wherefore_integer::Int;
use wherefore_smt::{Term, Terms};

use crate::tuning::{FACTORS, SPARE_ROWS};

const PRIME: u64 = (1 << 61) - 1;
const MAX_ROWS: usize = 110;
const MAX_NUMERATOR: i128 = 1 << 36;
const MAX_DENOMINATOR: i128 = 200;

fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    let sum = (product as u64 & PRIME) + (product >> 61) as u64;
    if sum >= PRIME { sum - PRIME } else { sum }
}

fn inverse(value: u64) -> u64 {
    (0..61).rev().fold(1, |power, bit| {
        times(times(power, power), if (PRIME - 2) >> bit & 1 == 1 { value } else { 1 })
    })
}

fn fraction(residue: u64) -> Option<(i128, i128)> {
    let (mut old, mut new) = ((i128::from(PRIME), 0), (i128::from(residue), 1));
    while new.0 > MAX_NUMERATOR {
        let quotient = old.0 / new.0;
        (old, new) = (new, (old.0 - quotient * new.0, old.1 - quotient * new.1));
    }
    (new.1.abs() <= MAX_DENOMINATOR).then_some((new.0 * new.1.signum(), new.1.abs()))
}

#[derive(Default)]
struct Echelon {
    /// Each has its pivot row, its reduced values, and how it is combined from the monomials.
    vectors: Vec<(usize, Vec<u64>, Vec<u64>)>,
    monomials: Vec<Term>,
}

impl Echelon {
    /// Adds a column. If the others span it, gives the factors with which they cancel it.
    fn add(&mut self, monomial: Term, mut values: Vec<u64>) -> Option<Vec<u64>> {
        let mut recipe = vec![0; self.monomials.len()];
        for (pivot, theirs, their_recipe) in &self.vectors {
            let factor = (PRIME - values[*pivot]) % PRIME;
            for (ours, theirs) in
                values.iter_mut().zip(theirs).chain(recipe.iter_mut().zip(their_recipe))
            {
                *ours = (*ours + times(factor, *theirs)) % PRIME;
            }
        }
        let Some(pivot) = values.iter().position(|&value| value != 0) else { return Some(recipe) };
        recipe.push(1);
        let scale = inverse(values[pivot]);
        values.iter_mut().chain(&mut recipe).for_each(|entry| *entry = times(*entry, scale));
        self.vectors.push((pivot, values, recipe));
        self.monomials.push(monomial);
        None
    }

    fn difference(&self, terms: &mut Terms, target: Term, recipe: &[u64]) -> Option<Term> {
        let fractions =
            recipe.iter().map(|&residue| fraction(residue)).collect::<Option<Vec<_>>>()?;
        let common =
            (1..=MAX_DENOMINATOR).find(|common| fractions.iter().all(|it| common % it.1 == 0))?;
        let parts = self
            .monomials
            .iter()
            .zip(fractions)
            .map(|(&term, it)| (term, Int::from(it.0 * common / it.1)));
        Some(terms.sum(parts.chain([(target, Int::from(common))]), Int::ZERO))
    }
}

/// Terms that are 0 in all the given rows. Only the first `factors` features are multiplied.
pub(super) fn vanishing(
    terms: &mut Terms,
    features: &[Term],
    columns: &[Vec<Int>],
    rows: impl Iterator<Item = usize>,
    factors: usize,
) -> Vec<Term> {
    let residue = |value: &Int| value.rem_euclid(&Int::from(PRIME as i64)).low_bits() as u64;
    let distinct: BTreeSet<Vec<u64>> =
        rows.map(|row| columns.iter().map(|it| residue(&it[row])).collect()).collect();
    let mut rows = Vec::from_iter(distinct);
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    rows.truncate(MAX_ROWS);
    let (mut echelon, mut found) = (Echelon::default(), Vec::new());
    // The monomials so far, with their degrees.
    let (mut products, mut multiplied) = (vec![(Term::ONE, vec![1; rows.len()], 0)], 0);
    echelon.add(Term::ONE, products[0].1.clone());
    for (at, &feature) in features.iter().enumerate().filter(|_| !rows.is_empty()) {
        let values: Vec<_> = rows.iter().map(|row| row[at]).collect();
        if let Some(recipe) = echelon.add(feature, values.clone()) {
            found.extend(echelon.difference(terms, feature, &recipe));
            continue;
        }
        if at >= factors || values.iter().collect::<BTreeSet<_>>().len() < 5 {
            continue;
        }
        let max_degree = 1 + FACTORS.iter().filter(|&&limit| multiplied < limit).count();
        multiplied += 1;
        let mut next = 0;
        while let Some((term, theirs, degree)) = products.get(next).cloned() {
            next += 1;
            if degree < max_degree
                && echelon.monomials.len() + features.len() + SPARE_ROWS < rows.len()
            {
                let product = (
                    terms.multiply(term, feature),
                    theirs.iter().zip(&values).map(|(&a, &b)| times(a, b)).collect::<Vec<_>>(),
                    degree + 1,
                );
                echelon.add(product.0, product.1.clone());
                products.push(product);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use wherefore_smt::Range;

    use super::*;

    #[test]
    fn the_sum_of_squares_is_found_and_noise_is_not() {
        let mut terms = Terms::default();
        let features @ [n, sum, _] =
            [(); 3].map(|()| terms.declare("v", Range::new(0, 1 << 30), 0));
        let column = |value: fn(i64) -> i64| (0..40).map(|n| Int::from(value(n))).collect();
        let columns = [
            column(|n| n),
            column(|n| (0..=n).map(|it| it * it).sum()),
            column(|n| n * n * 37 % 101),
        ];
        let found = vanishing(&mut terms, &features, &columns, 0..40, 1);
        let square = terms.multiply(n, n);
        let cube = terms.multiply(square, n);
        let expected = terms.sum(
            [(sum, 6), (cube, -2), (square, -3), (n, -1)].map(|it| (it.0, it.1.into())),
            Int::ZERO,
        );
        assert_eq!(found, [expected]);
    }
}
