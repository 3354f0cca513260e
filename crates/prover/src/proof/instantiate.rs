//! Lemmas about every cell, applied to the cells that a formula reads. Z3 then meets no quantifier.

use std::collections::BTreeSet;

use wherefore_smt::{Node, Substitution, Term, Terms};

use super::Invariants;
use crate::flow::Flow;
use crate::operators::in_range;
use crate::symbolic::Visit;

/// For each number of ghosts, a lemma gets at most this many instances.
const MAX_INSTANCES: usize = 64;

/// The lemmas as statements about a visit.
pub(crate) fn at(terms: &mut Terms, visit: &Visit, lemmas: &[Term]) -> Vec<Term> {
    let mut known = visit.values.clone();
    lemmas.iter().map(|&lemma| terms.substitute(lemma, &mut known)).collect()
}

/// The event, together with what the invariants say of the premises.
pub(crate) fn assuming(
    flow: &Flow,
    terms: &mut Terms,
    invariants: &Invariants,
    premises: &[Visit],
    event: Term,
) -> Term {
    if event == Term::FALSE {
        return event;
    }
    // What is assumed, by the ghosts that it has and by whether they index one array together.
    let mut groups: std::collections::BTreeMap<(Vec<Term>, bool), Vec<Term>> = Default::default();
    for premise in premises {
        for lemma in at(terms, premise, invariants.get(&premise.node).map_or(&[], Vec::as_slice)) {
            let inside = terms.subterms([lemma]);
            let ghosts: Vec<_> =
                flow.ghosts.into_iter().filter(|it| inside.binary_search(it).is_ok()).collect();
            let is_tuple = inside
                .iter()
                .any(|&it| matches!(terms.node(it), Node::Read(_, index) if **index == *ghosts));
            groups.entry((ghosts, is_tuple)).or_default().push(terms.implies(premise.guard, lemma));
        }
    }
    let ground = groups.remove(&(Vec::new(), false)).unwrap_or_default();
    let reads = terms.subterms(ground.iter().copied().chain([event]));
    let indices: BTreeSet<Vec<Term>> = (reads.into_iter())
        .filter_map(|term| {
            if let Node::Read(_, index) = terms.node(term) { Some(index.to_vec()) } else { None }
        })
        .collect();
    let mut all = [vec![event], ground].concat();
    for ((ghosts, is_tuple), lemmas) in groups {
        let body = terms.and(lemmas);
        for choice in choices(&indices, &ghosts, is_tuple) {
            let range = terms.range(ghosts[0]).clone();
            let fit: Vec<_> = choice.iter().map(|&index| in_range(terms, index, &range)).collect();
            let mut known: Substitution = ghosts.iter().copied().zip(choice).collect();
            let (fit, instance) = (terms.and(fit), terms.substitute(body, &mut known));
            all.push(terms.implies(fit, instance));
        }
    }
    terms.and(all)
}

fn choices(indices: &BTreeSet<Vec<Term>>, ghosts: &[Term], is_tuple: bool) -> BTreeSet<Vec<Term>> {
    let mut found: Vec<Vec<Term>> =
        indices.iter().filter(|it| it.len() == ghosts.len()).cloned().collect();
    if !is_tuple {
        let singles: BTreeSet<Term> = indices.iter().flatten().copied().collect();
        found = ghosts.iter().fold(vec![Vec::new()], |shorter, _| {
            let longer = shorter
                .iter()
                .flat_map(|start| singles.iter().map(|&next| [start, &[next][..]].concat()));
            longer.take(MAX_INSTANCES).collect()
        });
    }
    found.into_iter().take(MAX_INSTANCES).chain([ghosts.to_vec()]).collect()
}
