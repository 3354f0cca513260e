//! Guesses of the form "every cell in this range is so": each claim about the cells at the ghosts,
//! over the widest ranges in which the samples bear it out.

use wherefore_integer::Int;
use wherefore_smt::{Term, Terms};

use super::equalities::vanishing;
use super::hints::{LocalHints, distinct};
use super::rows::{Rows, Table, weakest};
use super::sample::Sample;
use super::scalars::{literals, observed};
use crate::flow::Flow;
use crate::schedule::{GiveUp, Worker};

/// By the number of dimensions: the greatest index that is looked at, and in how many samples.
const EXTENTS: [(i64, usize); 3] = [(17, 90), (9, 40), (5, 24)];
const MAX_LIMITS: usize = 8;
const MAX_FITTED_RANGES: usize = 24;
const MAX_GUESSES: usize = 120;

/// The ghosts of one dimension from `low` to less than `high`.
type Interval = ([Term; 2], Rows);
type Region = (Vec<Term>, Rows);

pub(super) fn guess(
    flow: &Flow,
    terms: &mut Terms,
    hints: &LocalHints,
    samples: &[Sample],
    has_cases: bool,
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
        let mut regions = regions(terms, hints, &table, ghosts);
        let is_ours = |it: &Term| {
            flow.ghosts.iter().rposition(|ghost| terms.variables_in([*it]).contains(ghost))
                == Some(dimensions - 1)
        };
        let mut claims: Vec<_> = hints.templates.iter().copied().filter(is_ours).collect();
        claims.extend(fitted(terms, hints, &table, &regions, ghosts, &cells, has_cases));
        worker.poll_with(terms)?;
        if has_cases && dimensions == 1 {
            let tests = literals(terms, &hints.comparisons);
            let tests = table.truth(terms, &tests[..tests.len().min(16)]);
            let narrowed = regions.iter().flat_map(|region| {
                tests
                    .iter()
                    .map(|test| ([&region.0[..], &[test.0]].concat(), region.1.and(&test.1)))
            });
            regions.extend(narrowed.collect::<Vec<_>>());
        }
        for (claim, rows) in table.truth(terms, &distinct(claims)) {
            for (premises, _) in weakest(&regions, &rows) {
                let premise = terms.and(premises.iter().copied());
                lemmas.push(terms.implies(premise, claim));
            }
        }
    }
    lemmas.truncate(MAX_GUESSES);
    Ok(lemmas)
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
            intervals.iter().map(|it| ([&region.0[..], &it.0].concat(), region.1.and(&it.1)))
        });
        regions = boxes.filter(|region| region.1.count() > 0).take(20_000).collect();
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
        let rows = low.1.and(&high.1);
        if rows.count() > 0 && found.iter().all(|other| other.1 != rows) {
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
    let widest = regions.iter().map(|region| region.1.count()).max().unwrap_or(0);
    for (_, rows) in regions
        .iter()
        .filter(|it| 12usize.pow(ghosts.len() as u32) * it.1.count() >= widest)
        .take(MAX_FITTED_RANGES)
    {
        for zero in
            vanishing(terms, &features, &columns, rows.iter(), ghosts.len() + hints.counters)
        {
            claims.extend(
                terms
                    .subterms([zero])
                    .iter()
                    .any(|it| cells.contains(it))
                    .then(|| terms.is_zero(zero)),
            );
        }
        for (&form, column) in forms.iter().zip(&values).filter(|_| has_cases) {
            claims.extend(observed(
                terms,
                form,
                &rows.iter().map(|row| column[row].clone()).collect::<Vec<_>>(),
            ));
        }
    }
    claims
}
