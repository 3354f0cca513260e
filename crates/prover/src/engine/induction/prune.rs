//! Houdini's algorithm: drops guesses that a segment can break, until the rest are inductive.

use std::collections::BTreeSet;

use wherefore_smt::{Answer, Node, Term, Terms};

use crate::proof::{Checker, Invariants, at};
use crate::symbolic::{Segment, Visit};
use crate::worker::GiveUp;

/// Adds to `known` the guesses that are inductive with it, and counts them.
pub(super) fn inductive_part(
    checker: &mut Checker<'_, '_>,
    known: &mut Invariants,
    mut guesses: Invariants,
) -> Result<usize, GiveUp> {
    guesses.remove(&checker.flow.start());
    for (node, lemmas) in &mut guesses {
        let mut seen: BTreeSet<_> =
            known.entry(*node).or_default().iter().copied().chain([Term::TRUE]).collect();
        lemmas
            .retain(|&lemma| seen.insert(lemma) && !is_weaker(checker.terms, lemma, &known[node]));
    }
    let cutpoints = checker.flow.cutpoints();
    let segments = cutpoints.iter().map(|&from| Ok(checker.segments(from, 1)?.remove(0)));
    let segments: Vec<Segment> = segments.collect::<Result<_, GiveUp>>()?;
    let mut open: BTreeSet<_> = (0..segments.len()).collect();
    while let Some(segment) = open.pop_first().map(|it| &segments[it]) {
        for arrival in &segment.arrivals {
            if weaken(checker, known, &mut guesses, &segment.premises, arrival)? {
                open.extend(
                    (0..segments.len()).filter(|&it| {
                        segments[it].premises.iter().any(|it| it.node == arrival.node)
                    }),
                );
                if segment.premises.iter().any(|it| it.node == arrival.node) {
                    break;
                }
            }
        }
    }
    let count = guesses.values().map(Vec::len).sum();
    for (node, lemmas) in guesses {
        let known = known.entry(node).or_default();
        known.extend(lemmas);
        let all = known.clone();
        known.retain(|&lemma| !is_weaker(checker.terms, lemma, &all));
    }
    Ok(count)
}

/// Whether it is an inequality of which the others have a tighter form.
fn is_weaker(terms: &Terms, lemma: Term, others: &[Term]) -> bool {
    let form = |term| {
        if let Node::AtMostZero(inner) = terms.node(term) {
            Some(terms.summands(*inner))
        } else {
            None
        }
    };
    form(lemma).is_some_and(|ours| {
        others
            .iter()
            .filter_map(|&it| form(it))
            .any(|theirs| theirs.0 == ours.0 && theirs.1 > ours.1)
    })
}

/// Drops the guesses that may be false on this arrival, and says whether there were any.
fn weaken(
    checker: &mut Checker<'_, '_>,
    known: &Invariants,
    guesses: &mut Invariants,
    premises: &[Visit],
    arrival: &Visit,
) -> Result<bool, GiveUp> {
    let Some(before) = guesses.get(&arrival.node).cloned() else { return Ok(false) };
    let claims = at(checker.terms, arrival, &before);
    let mut groups = vec![before.iter().copied().zip(claims).collect::<Vec<_>>()];
    while let Some(mut group) = groups.pop() {
        group.retain(|it| guesses[&arrival.node].contains(&it.0));
        let lemmas = |node| {
            known.get(&node).into_iter().chain(guesses.get(&node)).flatten().copied().collect()
        };
        let assumed = premises.iter().map(|premise| (premise.node, lemmas(premise.node))).collect();
        let all = checker.terms.and(group.iter().map(|it| it.0));
        let broken: Vec<_> = match checker.breaks(&assumed, premises, arrival, all)? {
            Answer::Unsatisfiable => continue,
            Answer::Unknown if group.len() > 1 => {
                groups.extend(group.chunks(group.len().div_ceil(4)).map(<[_]>::to_vec));
                continue;
            }
            Answer::Unknown => group.iter().map(|it| it.0).collect(),
            Answer::Satisfiable(mut model) => {
                let false_ones: Vec<_> = group
                    .iter()
                    .filter(|it| !model.holds(checker.terms, it.1))
                    .map(|it| it.0)
                    .collect();
                if false_ones.is_empty() {
                    group.iter().map(|it| it.0).collect()
                } else {
                    false_ones
                }
            }
        };
        guesses.entry(arrival.node).or_default().retain(|lemma| !broken.contains(lemma));
        groups.push(group);
    }
    Ok(guesses[&arrival.node].len() < before.len())
}
