//! Guesses about the integer variables of one cutpoint. Each is true of all its samples.

use wherefore_integer::Int;
use wherefore_smt::{Node, Term, Terms};

use super::equalities::vanishing;
use super::hints::{LocalHints, distinct};
use super::rows::{Rows, Table, weakest};
use super::sample::Sample;
use crate::tuning::{MAX_IMPLICATIONS, MAX_PAIRED};

const MAX_CASES: usize = 24;
const MAX_MODULUS: i64 = 1024;

pub(super) fn guess(
    terms: &mut Terms,
    hints: &LocalHints,
    samples: &[Sample],
    has_cases: bool,
) -> Vec<Term> {
    let table = Table::new(samples.iter().map(|sample| (sample, Vec::new())));
    let (columns, everywhere) =
        (table.columns(terms, &hints.integers), Rows::from_iter(0..samples.len()));
    let mut claims = vec![Term::FALSE];
    let factors = if has_cases { hints.integers.len() } else { hints.counters };
    let features = [&hints.integers[..], if has_cases { &hints.sums } else { &[] }].concat();
    for zero in
        vanishing(terms, &features, &table.columns(terms, &features), everywhere.ones(), factors)
    {
        claims.push(terms.is_zero(zero));
        if has_cases {
            claims.extend(weaker_than_zero(terms, zero));
        }
    }
    claims.extend(&hints.aims);
    let tests = literals(terms, &hints.comparisons);
    claims.extend(
        hints.comparisons.iter().flat_map(|&it| near(terms, it)).chain(tests.iter().copied()),
    );
    let forms = forms(terms, &hints.integers[..hints.integers.len().min(MAX_PAIRED)], has_cases);
    for (&form, values) in forms.iter().zip(table.columns(terms, &forms)) {
        claims.extend(observed(terms, form, &values));
    }
    let (always, sometimes): (Vec<_>, Vec<_>) = table
        .truth(terms, &distinct(claims))
        .into_iter()
        .partition(|it| everywhere.is_subset(&it.1));
    let mut lemmas: Vec<_> = always.into_iter().map(|it| it.0).collect();
    if has_cases {
        let mut cases = table.truth(terms, &tests);
        cases.retain(|it| !everywhere.is_subset(&it.1) && !it.1.is_clear());
        cases.truncate(MAX_CASES);
        let mut implications = Vec::new();
        for (case, rows) in &cases {
            for zero in vanishing(terms, &hints.integers, &columns, rows.ones(), 0) {
                let equality = terms.is_zero(zero);
                implications
                    .extend((!lemmas.contains(&equality)).then(|| terms.implies(*case, equality)));
            }
        }
        if hints.has_matrix {
            let triangles = triangles(terms, hints);
            for (case, rows) in &table.truth(terms, &triangles) {
                for zero in vanishing(terms, &hints.integers, &columns, rows.ones(), hints.counters)
                {
                    let equality = terms.is_zero(zero);
                    implications.extend(
                        (!lemmas.contains(&equality)).then(|| terms.implies(*case, equality)),
                    );
                }
            }
        }
        for (claim, rows) in &sometimes {
            implications.extend(
                weakest(&cases, rows).into_iter().map(|case| terms.implies(case.0, *claim)),
            );
        }
        lemmas.extend(distinct(implications).into_iter().take(MAX_IMPLICATIONS));
    }
    lemmas
}

/// The two sides of a matrix's diagonal, on each of which a sum may follow its own polynomial.
fn triangles(terms: &mut Terms, hints: &LocalHints) -> Vec<Term> {
    let is_cell =
        |it: &&Vec<Term>| it.len() == 2 && it.iter().all(|&it| terms.variable(it).is_some());
    let Some(index) = hints.indices.iter().find(is_cell) else { return Vec::new() };
    vec![terms.at_most(index[1], index[0]), terms.less(index[0], index[1])]
}

pub(super) fn literals(terms: &mut Terms, comparisons: &[Term]) -> Vec<Term> {
    distinct(comparisons.iter().flat_map(|&it| [it, terms.not(it)]))
}

/// What may be left of an equality when other inputs are tried, or when numbers wrap.
fn weaker_than_zero(terms: &mut Terms, zero: Term) -> Vec<Term> {
    let variables = terms.summands(zero).0.into_iter().filter(|it| terms.variable(it.0).is_some());
    let sizes = variables.map(|(it, factor)| {
        (&terms.range(it).max - &terms.range(it).min + &Int::ONE, factor.abs())
    });
    let size = sizes
        .filter(|it| matches!(it.0.exact_log2(), Some(8 | 16 | 32 | 64)))
        .min()
        .map(|it| it.0 * &it.1);
    let wrapped = size.map(|size| {
        let size = terms.number(size);
        let rest = terms.modulo(zero, size);
        terms.is_zero(rest)
    });
    [terms.at_most(zero, Term::ZERO), terms.at_most(Term::ZERO, zero)]
        .into_iter()
        .chain(wrapped)
        .collect()
}

/// Inequalities like a comparison, as a loop leaves them when it stops.
fn near(terms: &mut Terms, comparison: Term) -> Vec<Term> {
    let (Node::AtMostZero(inner) | Node::IsZero(inner)) = *terms.node(comparison) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (sign, shift) in [(1, 0), (1, -1), (1, -2), (-1, 0), (-1, -1)] {
        let moved = terms.sum([(inner, Int::from(sign))], Int::from(shift));
        found.push(terms.at_most_zero(moved));
    }
    found
}

/// The variables and their differences, and also their sums if `all` are wanted.
fn forms(terms: &mut Terms, variables: &[Term], all: bool) -> Vec<Term> {
    let mut forms = variables.to_vec();
    for (at, &a) in variables.iter().enumerate() {
        for &b in &variables[..at] {
            forms.push(terms.subtract(a, b));
            forms.extend(all.then(|| terms.add(a, b)));
        }
    }
    forms
}

/// Bounds that the values keep to and that do not look accidental, and a common remainder.
pub(super) fn observed(terms: &mut Terms, form: Term, values: &[Int]) -> Vec<Term> {
    let (Some(least), Some(most)) = (values.iter().min(), values.iter().max()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (sign, extreme) in [(Int::ONE, most), (Int::MINUS_ONE, least)] {
        let (top, reached) = (extreme * &sign, values.iter().filter(|it| *it == extreme).count());
        let is_firm = top.abs() <= 1.into() || 12 * reached > values.len();
        for bound in
            is_firm.then(|| top.clone()).into_iter().chain(top.is_negative().then_some(Int::ZERO))
        {
            let excess = terms.sum([(form, sign.clone())], -bound);
            found.push(terms.at_most_zero(excess));
        }
    }
    let stride = values.iter().fold(Int::ZERO, |stride, value| (value - least).gcd(&stride));
    if stride > Int::ONE && stride <= MAX_MODULUS.into() {
        let odd = stride.to_i64().map_or(1, |it| it >> it.trailing_zeros());
        for modulus in [stride.clone(), stride.div_euclid(&odd.into()), stride.gcd(&2.into())] {
            let (shifted, modulus) = (terms.offset(form, -least), terms.number(modulus));
            let rest = terms.modulo(shifted, modulus);
            found.push(terms.is_zero(rest));
        }
    }
    found
}
