//! Lemmas about every cell, applied to the cells that a formula reads. Z3 then meets no quantifier.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_flow::operators::in_range;
use wherefore_flow::{Flow, NodeId};
use wherefore_smt::{Node, Substitution, Term, Terms};

use super::Invariants;
use crate::symbolic::Visit;
use crate::tuning::MAX_INSTANCES;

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
    let facts = facts(flow, terms, invariants, premises, event);
    let all = terms.and(facts.into_iter().map(|fact| fact.holds).chain([event]));
    let axioms = terms.reduction_axioms([all]);
    terms.and([all, axioms])
}

/// What one lemma says of one premise.
pub(crate) struct Fact {
    pub(crate) node: NodeId,
    pub(crate) lemma: Term,
    pub(crate) holds: Term,
}

pub(crate) fn facts(
    flow: &Flow,
    terms: &mut Terms,
    invariants: &Invariants,
    premises: &[Visit],
    event: Term,
) -> Vec<Fact> {
    // By the ghosts that they have, and by whether those index one array together.
    let mut groups: BTreeMap<(Vec<Term>, bool), Vec<Fact>> = BTreeMap::new();
    for premise in premises.iter().filter(|_| event != Term::FALSE) {
        let lemmas = invariants.get(&premise.node).map_or(&[][..], Vec::as_slice);
        for (&lemma, here) in lemmas.iter().zip(at(terms, premise, lemmas)) {
            let inside = terms.subterms([here]);
            let ghosts: Vec<_> =
                flow.ghosts.into_iter().filter(|it| inside.binary_search(it).is_ok()).collect();
            let is_tuple = inside
                .iter()
                .any(|&it| matches!(terms.node(it), Node::Read(_, index) if **index == *ghosts));
            let fact =
                Fact { node: premise.node, lemma, holds: terms.implies(premise.guard, here) };
            groups.entry((ghosts, is_tuple)).or_default().push(fact);
        }
    }
    let mut all = groups.remove(&(Vec::new(), false)).unwrap_or_default();
    let reads = terms.subterms(all.iter().map(|fact| fact.holds).chain([event]));
    let indices: BTreeSet<Vec<Term>> = (reads.into_iter())
        .filter_map(|term| {
            if let Node::Read(_, index) = terms.node(term) { Some(index.to_vec()) } else { None }
        })
        .collect();
    for ((ghosts, is_tuple), mut group) in groups {
        let mut instances = vec![Vec::new(); group.len()];
        for choice in choices(&indices, &ghosts, is_tuple) {
            let range = terms.range(ghosts[0]).clone();
            let fit: Vec<_> = choice.iter().map(|&index| in_range(terms, index, &range)).collect();
            let (fit, mut known): (_, Substitution) =
                (terms.and(fit), ghosts.iter().copied().zip(choice).collect());
            for (fact, instances) in group.iter().zip(&mut instances) {
                let instance = terms.substitute(fact.holds, &mut known);
                instances.push(terms.implies(fit, instance));
            }
        }
        group
            .iter_mut()
            .zip(instances)
            .for_each(|(fact, instances)| fact.holds = terms.and(instances));
        all.extend(group);
    }
    all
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
