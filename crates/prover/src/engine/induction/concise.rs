//! Cuts invariants down to the lemmas that a proof uses, so that people can read it.

use std::collections::BTreeSet;

use wherefore_flow::{Goal, NodeId};
use wherefore_smt::{Answer, Substitution, Term};

use crate::proof::{Checker, Invariants, at, facts};
use crate::symbolic::Visit;
use crate::tuning::TIDYING_WORK;
use crate::worker::GiveUp;

/// The lemmas in the unsatisfiable cores of the goals, then in those of these lemmas, and so on.
pub(super) fn needed(
    checker: &mut Checker<'_, '_>,
    all: &Invariants,
    properties: &[usize],
    depth: usize,
) -> Result<Option<Invariants>, GiveUp> {
    let (mut wanted, mut segments) = (BTreeSet::new(), Vec::new());
    for from in checker.flow.cutpoints() {
        let mut chain = checker.segments(from, depth + 1)?;
        let skipped =
            if checker.flow.nodes[from].point == Some(crate::Point::Entry) { 0 } else { depth };
        let hits = chain[skipped..].iter().flat_map(|segment| &segment.hits);
        let ways: Vec<_> = hits
            .filter(|hit| !matches!(hit.0, Goal::Property(it) if !properties.contains(&it)))
            .map(|it| it.1)
            .collect();
        let premises: Vec<_> =
            chain.iter().flat_map(|segment| segment.premises.iter().cloned()).collect();
        let event = checker.terms.or(ways);
        let Some(used) = core(checker, all, &premises, event)? else { return Ok(None) };
        wanted.extend(used);
        segments.push(chain.swap_remove(0));
    }
    let mut kept = Invariants::new();
    while let Some(&(node, _)) =
        wanted.iter().max_by_key(|it: &&(NodeId, Term)| checker.flow.nodes[it.0].rank)
    {
        let new: Vec<_> = wanted.extract_if(.., |it| it.0 == node).map(|it| it.1).collect();
        kept.entry(node).or_default().extend(&new);
        for segment in &segments {
            for arrival in segment.arrivals.iter().filter(|it| it.node == node) {
                let claims = at(checker.terms, arrival, &new);
                let holds = checker.terms.and(claims);
                let fails = checker.terms.not(holds);
                let event = checker.terms.and([arrival.guard, fails]);
                let is_closed = segment.premises.iter().any(|it| it.node == node)
                    && core(checker, &kept, &segment.premises, event)?.is_some();
                let Some(used) = (if is_closed {
                    Some(Vec::new())
                } else {
                    core(checker, all, &segment.premises, event)?
                }) else {
                    return Ok(None);
                };
                wanted.extend(
                    used.into_iter()
                        .filter(|it| kept.get(&it.0).is_none_or(|known| !known.contains(&it.1))),
                );
            }
        }
    }
    drop_implied(checker, &mut kept)?;
    Ok(Some(kept))
}

fn core(
    checker: &mut Checker<'_, '_>,
    invariants: &Invariants,
    premises: &[Visit],
    event: Term,
) -> Result<Option<Vec<(NodeId, Term)>>, GiveUp> {
    if event == Term::FALSE {
        return Ok(Some(Vec::new()));
    }
    let facts = facts(checker.flow, checker.terms, invariants, premises, event);
    let axioms = checker.terms.reduction_axioms(facts.iter().map(|it| it.holds).chain([event]));
    let event = checker.terms.and([event, axioms]);
    let core = checker.oracle.contradiction(
        checker.terms,
        event,
        &Vec::from_iter(facts.iter().map(|it| it.holds)),
    )?;
    Ok(core.map(|used| used.into_iter().map(|at| (facts[at].node, facts[at].lemma)).collect()))
}

fn drop_implied(checker: &mut Checker<'_, '_>, invariants: &mut Invariants) -> Result<(), GiveUp> {
    let worker = checker.oracle.worker;
    let (deadline, patience) = (
        worker.budget.work() + TIDYING_WORK,
        std::mem::replace(&mut checker.oracle.patience, TIDYING_WORK / 2),
    );
    for (&node, lemmas) in invariants {
        let here = [Visit { node, guard: Term::TRUE, values: Substitution::default() }];
        for position in (0..lemmas.len()).rev().take_while(|_| worker.budget.work() < deadline) {
            let lemma = lemmas.remove(position);
            let others = Invariants::from([(node, lemmas.clone())]);
            if !matches!(checker.breaks(&others, &here, &here[0], lemma)?, Answer::Unsatisfiable) {
                lemmas.insert(position, lemma);
            }
        }
    }
    checker.oracle.patience = patience;
    Ok(())
}
