//! Guesses of the form "every cell in this range is so": each claim about the cells at the ghosts,
//! over the widest ranges in which the samples bear it out.

use wherefore_flow::Flow;
use wherefore_integer::Int;
use wherefore_smt::{Term, Terms};

use super::Attempt;
use super::equalities::vanishing;
use super::hints::{LocalHints, distinct, indices_in};
use super::rows::{Rows, Table, weakest};
use super::sample::Sample;
use super::scalars::{literals, observed};
use crate::tuning::{FOREMOST_CLAIMS, MAX_CELL_GUESSES, SMALL_LEMMA};
use crate::worker::{GiveUp, Worker};

/// By the number of dimensions: the greatest index that is looked at, and in how many samples.
const EXTENTS: [(i64, usize); 4] = [(17, 90), (9, 40), (5, 24), (3, 24)];
const MAX_LIMITS: usize = 8;
const MAX_FITTED_RANGES: usize = 24;

/// The ghosts of one dimension from `low` to less than `high`.
type Interval = ([Term; 2], Rows);
type Region = (Vec<Term>, Rows);

pub(super) fn guess(
    flow: &Flow,
    terms: &mut Terms,
    hints: &LocalHints,
    samples: &[Sample],
    Attempt { has_cases, layers, .. }: Attempt,
    worker: &Worker<'_>,
) -> Result<Vec<Term>, GiveUp> {
    let mut lemmas = Vec::new();
    for dimensions in 1..=flow.ghosts.len() {
        let (ghosts, (extent, count)) = (&flow.ghosts[..dimensions], EXTENTS[dimensions - 1]);
        let arrays: Vec<_> = hints
            .arrays
            .iter()
            .filter(|&&it| terms.variable(it).is_some_and(|it| it.dimensions == dimensions))
            .collect();
        if arrays.is_empty() {
            continue;
        }
        let cells: Vec<_> = arrays.into_iter().map(|&array| terms.read(array, ghosts)).collect();
        let chosen = samples.iter().step_by(samples.len().div_ceil(count).max(1));
        let table = Table::new(
            chosen
                .flat_map(|sample| points(ghosts, extent).into_iter().map(move |it| (sample, it))),
        );
        let regions = match dimensions > 2 || (dimensions == 2 && !has_cases) {
            true => slabs(terms, hints, &table, ghosts),
            false => regions(terms, hints, &table, ghosts),
        };
        let is_ours = |it: &Term| {
            flow.ghosts.iter().rposition(|ghost| terms.variables_in([*it]).contains(ghost))
                == Some(dimensions - 1)
        };
        let mut claims: Vec<_> = hints.templates.iter().copied().filter(is_ours).collect();
        claims.extend(fitted(terms, hints, &table, &regions, ghosts, &cells, has_cases));
        worker.poll_with(terms)?;
        let foremost: Vec<_> = claims.iter().copied().take(FOREMOST_CLAIMS).collect();
        let (found, left) = over_regions(terms, &table, &regions, claims);
        lemmas.extend(found);
        if has_cases && dimensions == 1 {
            let tests = literals(terms, &hints.comparisons[..hints.comparisons.len().min(8)]);
            lemmas.extend(
                over_regions(terms, &table, &narrowed(&regions, &table.truth(terms, &tests)), left)
                    .0,
            );
            let (shapes, natural) =
                (shapes(terms, hints, &foremost, ghosts[0]), terms.at_most(Term::ZERO, ghosts[0]));
            let mut all: Vec<_> =
                table.truth(terms, &[natural]).into_iter().map(|it| (vec![it.0], it.1)).collect();
            all.extend(regions.iter().cloned());
            let shaped = narrowed(&all, &table.truth(terms, &shapes));
            // The samples may bear out a range by luck, so these claims also get the next best.
            for regions in [&regions, &shaped] {
                for (claim, rows) in table.truth(terms, &foremost) {
                    let mut left = regions.clone();
                    for _ in 0..layers {
                        lemmas.extend(over_regions(terms, &table, &left, vec![claim]).0);
                        let best = Vec::from_iter(weakest(&left, &rows).into_iter().cloned());
                        left.retain(|it| best.iter().all(|best| best.1 != it.1));
                    }
                }
            }
        }
    }
    lemmas.sort_by_cached_key(|&it| terms.subterms([it]).len() > SMALL_LEMMA);
    lemmas.truncate(MAX_CELL_GUESSES);
    if has_cases && hints.compares_cells {
        lemmas.extend(orders(flow, terms, hints, samples));
    }
    Ok(lemmas)
}

/// The lemmas, and the claims that are true in no region.
fn over_regions(
    terms: &mut Terms,
    table: &Table<'_>,
    regions: &[Region],
    claims: Vec<Term>,
) -> (Vec<Term>, Vec<Term>) {
    let (mut lemmas, mut left) = (Vec::new(), Vec::new());
    for (claim, rows) in table.truth(terms, &distinct(claims)) {
        let mut found = weakest(regions, &rows);
        // What is true of one cell at a time is most likely an accident.
        found.retain(|region| table.has_two_of_a_sample(&region.1));
        left.extend(found.is_empty().then_some(claim));
        for (premises, _) in found {
            let premise = terms.and(premises.iter().copied());
            lemmas.push(terms.implies(premise, claim));
        }
    }
    (lemmas, left)
}

/// Conditions that give a range a stride, or that let another index of a claim limit it.
fn shapes(terms: &mut Terms, hints: &LocalHints, claims: &[Term], ghost: Term) -> Vec<Term> {
    let mut tests = Vec::new();
    for stride in hints.strides.iter().map(|it| terms.number(it.clone())).collect::<Vec<_>>() {
        let rest = terms.modulo(ghost, stride);
        tests.extend([Term::ZERO, Term::ONE].map(|it| terms.equal(rest, it)));
    }
    let others = indices_in(terms, claims.iter().copied()).into_iter().map(|it| it[0]);
    let others: Vec<_> = others
        .filter(|&it| terms.summands(it).0.iter().any(|it| it.0 == ghost && it.1 > Int::ONE))
        .collect();
    for &index in others.iter().take(2) {
        tests.extend(hints.limits.iter().map(|&limit| terms.less(index, limit)));
    }
    tests
}

fn narrowed(regions: &[Region], tests: &[(Term, Rows)]) -> Vec<Region> {
    regions
        .iter()
        .flat_map(|region| {
            tests.iter().map(|test| ([&region.0[..], &[test.0]].concat(), &region.1 & &test.1))
        })
        .collect()
}

/// That of two cells the earlier is the lesser, or the greater.
fn orders(flow: &Flow, terms: &mut Terms, hints: &LocalHints, samples: &[Sample]) -> Vec<Term> {
    let ([first, second, ..], (extent, count)) = (flow.ghosts, EXTENTS[1]);
    let pairs = || points(&[first, second], extent + 6).into_iter().filter(|it| it[0].1 < it[1].1);
    let chosen = samples.iter().step_by(samples.len().div_ceil(count).max(1));
    let (table, is_earlier) = (
        Table::new(chosen.flat_map(|sample| pairs().map(move |it| (sample, it)))),
        terms.less(first, second),
    );
    let (firsts, seconds) =
        (regions(terms, hints, &table, &[first]), regions(terms, hints, &table, &[second]));
    let both = firsts.iter().flat_map(|a| {
        seconds.iter().map(move |b| ([&a.0[..], &b.0, &[is_earlier]].concat(), &a.1 & &b.1))
    });
    let mut claims = Vec::new();
    for &array in &hints.arrays {
        if terms.variable(array).is_some_and(|it| it.dimensions == 1) {
            let [a, b] = [first, second].map(|it| terms.read(array, &[it]));
            claims.extend([terms.at_most(a, b), terms.at_most(b, a)]);
        }
    }
    over_regions(terms, &table, &both.collect::<Vec<_>>(), claims)
        .0
        .into_iter()
        .take(MAX_CELL_GUESSES / 4)
        .collect()
}

fn points(ghosts: &[Term], extent: i64) -> Vec<Vec<(Term, Int)>> {
    ghosts.iter().fold(vec![Vec::new()], |shorter, &ghost| {
        shorter
            .iter()
            .flat_map(|start| {
                (0..=extent).map(move |at| [start, &[(ghost, at.into())][..]].concat())
            })
            .collect()
    })
}

/// Boxes whose sides are the loop's own indices, the limits of any index, 0 or 1.
fn regions(
    terms: &mut Terms,
    hints: &LocalHints,
    table: &Table<'_>,
    ghosts: &[Term],
) -> Vec<Region> {
    let mut regions = vec![(Vec::new(), table.truth(terms, &[Term::TRUE]).remove(0).1)];
    for (position, &ghost) in ghosts.iter().enumerate() {
        let own = hints.indices.iter().filter(|it| it.len() == ghosts.len()).map(|it| it[position]);
        let own: Vec<_> =
            distinct(own).into_iter().take(4).flat_map(|it| [it, terms.offset(it, 1)]).collect();
        let mut limits: Vec<_> = hints
            .limits
            .iter()
            .copied()
            .filter(|&it| terms.as_number(it).is_none_or(|it| *it > Int::ONE))
            .take(MAX_LIMITS)
            .collect();
        let (mut lows, mut highs) =
            ([&[Term::ZERO][..], &own].concat(), [&own[..], &limits].concat());
        if ghosts.len() == 1 {
            limits.retain(|&it| terms.variable(it).is_some());
            lows.extend([Term::ONE].into_iter().chain(limits.iter().copied()));
            highs.extend(limits.iter().map(|&it| terms.offset(it, 1)).chain([Term::ONE]));
        } else {
            lows.extend(limits.iter().filter(|&&it| terms.variable(it).is_some()));
            highs.extend(lows.clone().into_iter().skip(1).map(|it| terms.offset(it, 1)));
        }
        let intervals = intervals(terms, table, ghost, distinct(lows), distinct(highs));
        let boxes = regions.iter().flat_map(|region| {
            intervals.iter().map(|it| ([&region.0[..], &it.0].concat(), &region.1 & &it.1))
        });
        regions = boxes.filter(|region| !region.1.is_clear()).take(20_000).collect();
    }
    regions
}

/// Only the boxes that a nest of loops has been through, or has yet to. In each dimension they are
/// whole, or lie before, at or after the loop's index.
fn slabs(terms: &mut Terms, hints: &LocalHints, table: &Table<'_>, ghosts: &[Term]) -> Vec<Region> {
    let mut regions = vec![(Vec::new(), table.truth(terms, &[Term::TRUE]).remove(0).1)];
    for (position, &ghost) in ghosts.iter().enumerate() {
        let is_wide = |it: &Term| terms.as_number(*it).is_none_or(|it| *it > Int::ONE);
        let ends = Vec::from_iter(hints.extents[position].iter().copied().filter(is_wide).take(2));
        let own = hints.indices.iter().filter(|it| it.len() == ghosts.len()).map(|it| it[position]);
        let mut sides = Vec::from_iter(ends.iter().map(|&end| [Term::ZERO, end]));
        for index in distinct(own).into_iter().filter(|&it| it != Term::ZERO).take(2) {
            let next = terms.offset(index, 1);
            sides.extend([[Term::ZERO, index], [index, next]]);
            sides.extend(ends.first().map(|&end| [next, end]));
        }
        let sides = sides
            .into_iter()
            .flat_map(|[low, high]| intervals(terms, table, ghost, vec![low], vec![high]));
        let sides = Vec::from_iter(sides);
        let boxes = regions.iter().flat_map(|region| {
            sides.iter().map(|it| ([&region.0[..], &it.0].concat(), &region.1 & &it.1))
        });
        regions = boxes.filter(|region| !region.1.is_clear()).collect();
    }
    regions
}

fn intervals(
    terms: &mut Terms,
    table: &Table<'_>,
    ghost: Term,
    lows: Vec<Term>,
    highs: Vec<Term>,
) -> Vec<Interval> {
    let lows: Vec<_> = lows.into_iter().map(|low| terms.at_most(low, ghost)).collect();
    let highs: Vec<_> = highs.into_iter().map(|high| terms.less(ghost, high)).collect();
    let (lows, highs, mut found) =
        (table.truth(terms, &lows), table.truth(terms, &highs), Vec::<Interval>::new());
    for (low, high) in lows.iter().flat_map(|low| highs.iter().map(move |high| (low, high))) {
        let rows = &low.1 & &high.1;
        if !rows.is_clear() && found.iter().all(|other| other.1 != rows) {
            found.push(([low.0, high.0], rows));
        }
    }
    found
}

/// Equalities and bounds that the cells keep to in some region.
fn fitted(
    terms: &mut Terms,
    hints: &LocalHints,
    table: &Table<'_>,
    regions: &[Region],
    ghosts: &[Term],
    cells: &[Term],
    has_cases: bool,
) -> Vec<Term> {
    let features = [ghosts, &hints.integers, cells].concat();
    let mut forms = cells.to_vec();
    if has_cases {
        let others =
            || ghosts.iter().chain(hints.integers.iter().take(8)).chain(cells.iter().take(4));
        forms.extend(
            cells
                .iter()
                .take(4)
                .flat_map(|&cell| others().map(move |&other| (cell, other)))
                .map(|it| terms.subtract(it.0, it.1)),
        );
    }
    let (columns, values, mut claims) =
        (table.columns(terms, &features), table.columns(terms, &forms), Vec::new());
    let widest = regions.iter().map(|region| region.1.count_ones(..)).max().unwrap_or(0);
    for (_, rows) in regions
        .iter()
        .filter(|it| 12usize.pow(ghosts.len() as u32) * it.1.count_ones(..) >= widest)
        .take(MAX_FITTED_RANGES)
    {
        for zero in
            vanishing(terms, &features, &columns, rows.ones(), ghosts.len() + hints.counters)
        {
            claims.extend(
                terms
                    .subterms([zero])
                    .iter()
                    .any(|it| cells.contains(it))
                    .then(|| terms.is_zero(zero)),
            );
        }
        for (&form, column) in forms.iter().zip(&values) {
            claims.extend(observed(
                terms,
                form,
                &rows.ones().map(|row| column[row].clone()).collect::<Vec<_>>(),
            ));
        }
    }
    claims
}
