//! Conditions about particular cells, turned into conditions about the cells at the ghosts.

use wherefore_flow::Flow;
use wherefore_integer::Int;
use wherefore_smt::{Node, Substitution, Term, Terms};

use super::hints::{distinct, indices_in};
use crate::tuning::{MAX_HINTS, MAX_TERM_SIZE};

/// The condition with the ghosts in place of one of its indices, for each of them.
fn generalised(flow: &Flow, terms: &mut Terms, condition: Term) -> Vec<Term> {
    let indices = indices_in(terms, [condition]);
    let at_ghosts = |index: Vec<Term>| {
        let mut known = Substitution::default();
        for (&at, &ghost) in index.iter().zip(flow.ghosts.get(..index.len())?) {
            let is_counter = |it: &(Term, Int)| {
                it.1.abs().is_one() && terms.variable(it.0).is_some() && !known.contains_key(&it.0)
            };
            if let Some((counter, sign)) = terms.summands(at).0.into_iter().rfind(is_counter) {
                known.insert(
                    counter,
                    terms.sum([(counter, Int::ONE), (ghost, sign.clone()), (at, -sign)], Int::ZERO),
                );
            } else {
                known.insert(at, terms.as_number(at).is_none().then_some(ghost)?);
            }
        }
        Some(terms.substitute(condition, &mut known))
    };
    indices.into_iter().filter_map(at_ghosts).collect()
}

/// What the goals ask of cells, also of those that they are copied from; what is written to cells;
/// and what loops test cells for.
pub(super) fn templates(
    flow: &Flow,
    terms: &mut Terms,
    aims: &[Term],
    written: &[(Term, Term)],
    seen: &[Term],
) -> Vec<Term> {
    let mut all = distinct(aims.iter().flat_map(|&aim| generalised(flow, terms, aim)));
    let mut sources = Vec::new();
    for &(cell, value) in written.iter().take(MAX_HINTS) {
        // A cell that is computed from its own old value is not equal to that afterwards.
        let equality = terms.equal(cell, value);
        if !terms.subterms([value]).contains(&cell) {
            sources.extend(generalised(flow, terms, equality));
        }
    }
    all.retain(|&it| !terms.is_range_check(it));
    for &source in &sources {
        let Node::IsZero(difference) = *terms.node(source) else { continue };
        for (cell, sign) in terms.summands(difference).0 {
            if sign.abs().is_one()
                && matches!(terms.node(cell), Node::Read(_, index) if flow.ghosts.contains(&index[0]))
            {
                let value = terms.sum([(cell, Int::ONE), (difference, -sign)], Int::ZERO);
                if terms
                    .variables_in([value])
                    .iter()
                    .any(|&it| matches!(terms.node(cell), Node::Read(array, _) if *array == it))
                {
                    continue;
                }
                let mut known = Substitution::from_iter([(cell, value)]);
                let earlier: Vec<_> = all
                    .iter()
                    .take(MAX_HINTS)
                    .map(|&it| terms.substitute(it, &mut known))
                    .collect();
                all = distinct(all.into_iter().chain(earlier));
            }
        }
    }
    all.extend(sources);
    for &test in seen.iter().take(4 * MAX_HINTS) {
        for general in generalised(flow, terms, test) {
            all.extend([general, terms.not(general)]);
        }
    }
    distinct(all)
        .into_iter()
        .filter(|&it| {
            !indices_in(terms, [it]).is_empty() && terms.subterms([it]).len() <= MAX_TERM_SIZE
        })
        .collect()
}
