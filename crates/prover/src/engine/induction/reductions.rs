//! Loops that combine the cells of arrays into one number, and guesses about their results.

use std::collections::BTreeMap;

use fastrand::Rng;
use wherefore_flow::{Flow, NodeId};
use wherefore_integer::Int;
use wherefore_smt::{Fold, Model, Node, Substitution, Term, Terms};

use super::hints::{distinct, indices_in, limits};
use crate::symbolic::Visit;

const OPERATORS: [Option<Fold>; 6] = {
    use Fold::{BitAnd, BitOr, BitXor, Maximum, Minimum};
    [None, Some(Maximum), Some(Minimum), Some(BitAnd), Some(BitOr), Some(BitXor)]
};
/// An update that agrees with an operator on so many values is taken for it.
const TRIALS: usize = 24;
/// Of the constants that a variable starts with, and of the limits of a counter.
const MAX_CHOICES: usize = 2;

/// Where each loop's head leads, and what it tests.
pub(super) struct Loops<'a> {
    pub(super) arrivals: &'a BTreeMap<NodeId, Vec<Visit>>,
    pub(super) tests: &'a BTreeMap<NodeId, Vec<Term>>,
}

#[derive(Default)]
pub(super) struct Reductions {
    /// Sums that variables may be made of.
    sums: Vec<Term>,
    /// The index of a cell that is summed, and a sum up to there.
    positions: Vec<(Vec<Term>, Term)>,
    /// What an accumulator is while its loop runs.
    pub(super) partial: Vec<Term>,
    /// What holds of the results over whole arrays.
    pub(super) total: Vec<Term>,
}

/// One loop's work on one variable.
#[derive(Clone)]
struct Accumulation {
    head: NodeId,
    variable: Term,
    op: Option<Fold>,
    counter: Term,
    /// What a round contributes.
    element: Term,
    /// That of a cell which the innermost loop reads.
    index: Vec<Term>,
    /// What the current rounds of the loops around it have contributed so far, and then this loop.
    parts: Vec<Term>,
}

impl Reductions {
    pub(super) fn gather(flow: &Flow, terms: &mut Terms, loops: &Loops<'_>, aims: &[Term]) -> Self {
        let (mut found, nests) = (Self::default(), flow.loops());
        let mut open: Vec<_> =
            nests.iter().flat_map(|it| loops.accumulations(terms, it[0])).collect();
        while let Some(own) = open.pop() {
            let Accumulation { head, variable, op, counter, element, .. } = own;
            let Some(part) = terms.reduce(op, counter, element, counter) else { continue };
            let parts = [&own.parts[..], &[part]].concat();
            let so_far = parts.iter().copied().reduce(|a, b| terms.combine(op, a, b));
            for progress in distinct([part, so_far.unwrap_or(part)]) {
                for value in values(flow, terms, &own, progress) {
                    found.partial.push(terms.equal(variable, value));
                }
            }
            if op.is_none() {
                found.sums.push(part);
                found.positions.push((own.index.clone(), part));
            }
            for limit in loops.limits(terms, head, counter) {
                let Some(total) = terms.reduce(op, counter, element, limit) else { continue };
                let outer = nests.iter().rfind(|it| it[0] != head && it.contains(&head));
                let outer = outer.and_then(|it| Some((it[0], loops.counter(terms, it[0], total)?)));
                if let Some((head, counter)) = outer {
                    let parts = parts.clone();
                    open.push(Accumulation { head, counter, element: total, parts, ..own.clone() });
                }
                found.sums.extend((op.is_none() && outer.is_none()).then_some(total));
                for value in values(flow, terms, &own, total) {
                    found.total.extend(loops.results(flow, terms, &own, [limit, value], aims));
                }
            }
        }
        Self {
            sums: distinct(found.sums),
            partial: distinct(found.partial),
            total: distinct(found.total),
            ..found
        }
    }
}

impl Reductions {
    /// Also as far as another loop has come, which has these indices.
    pub(super) fn sums(&self, terms: &mut Terms, indices: &[Vec<Term>]) -> Vec<Term> {
        let mut all = self.sums.clone();
        for (own, sum) in &self.positions {
            for index in indices.iter().filter(|it| it.len() == own.len()).take(MAX_CHOICES) {
                let pairs = own.iter().copied().zip(index.iter().copied());
                let mut known = pairs.filter(|it| terms.variable(it.0).is_some()).collect();
                all.push(terms.substitute(*sum, &mut known));
            }
        }
        all.retain(|&it| terms.as_number(it).is_none());
        all
    }
}

/// What the variable may be when so much has gone into it.
fn values(flow: &Flow, terms: &mut Terms, own: &Accumulation, reduced: Term) -> Vec<Term> {
    let updates = flow.edges().flat_map(|edge| &edge.updates).filter(|it| it.0 == own.variable);
    let starts = distinct(updates.map(|it| it.1).filter(|&it| terms.as_number(it).is_some()));
    let starts = starts.into_iter().take(MAX_CHOICES);
    let mut all = Vec::from_iter(starts.map(|start| terms.combine(own.op, start, reduced)));
    all.extend(all.is_empty().then_some(reduced));
    let range = terms.range(own.variable).clone();
    let wraps = flow.edges().flat_map(|edge| &edge.updates).filter(|it| it.0 == own.variable).any(|update| {
        let inside = terms.subterms([update.1]);
        inside.into_iter().any(|it| matches!(*terms.node(it), Node::Modulo(of, _) if terms.variables_in([of]).contains(&own.variable)))
    });
    all.into_iter().map(|it| if wraps { terms.wrap(it, &range) } else { it }).collect()
}

impl Loops<'_> {
    /// The ways back to the head: from itself, or from the loops inside.
    fn rounds(&self, head: NodeId) -> impl Iterator<Item = &Visit> {
        self.arrivals.values().flatten().filter(move |it| it.node == head)
    }

    /// A variable of the term that goes up by one in each round.
    fn counter(&self, terms: &mut Terms, head: NodeId, term: Term) -> Option<Term> {
        let mut variables = terms.variables_in([term]);
        variables.retain(|&it| !terms.is_array(it));
        variables.into_iter().find(|&variable| {
            let next = terms.offset(variable, 1);
            self.rounds(head).any(|it| it.values.get(&variable) == Some(&next))
        })
    }

    fn limits(&self, terms: &mut Terms, head: NodeId, counter: Term) -> Vec<Term> {
        let tests = self.tests.get(&head).into_iter().flatten();
        let mut all = distinct(tests.flat_map(|&it| limits(terms, it, &[counter])));
        all.retain(|&it| terms.range(it).max > Int::ONE);
        all.truncate(MAX_CHOICES);
        all
    }

    fn accumulations(&self, terms: &mut Terms, head: NodeId) -> Vec<Accumulation> {
        let Some(round) = self.arrivals[&head].iter().find(|it| it.node == head) else {
            return Vec::new();
        };
        let changed: BTreeMap<_, _> =
            round.values.iter().map(|it| (*it.0, *it.1)).filter(|it| it.0 != it.1).collect();
        let mut found = Vec::new();
        for (&variable, &update) in &changed {
            if terms.is_array(variable) || !terms.variables_in([update]).contains(&variable) {
                continue;
            }
            let Some((op, element)) = operator(terms, variable, update) else { continue };
            let Some(counter) = self.counter(terms, head, element) else { continue };
            if terms
                .variables_in([element])
                .iter()
                .all(|it| *it == counter || !changed.contains_key(it))
            {
                let index = indices_in(terms, [element]).pop().unwrap_or_default();
                found.push(Accumulation {
                    head,
                    variable,
                    op,
                    counter,
                    element,
                    index,
                    parts: Vec::new(),
                });
            }
        }
        found
    }

    /// What the variables that are computed from the result are, and what the goals ask of it.
    fn results(
        &self,
        flow: &Flow,
        terms: &mut Terms,
        own: &Accumulation,
        [limit, value]: [Term; 2],
        aims: &[Term],
    ) -> Vec<Term> {
        let mut known = Substitution::from_iter([(own.variable, value), (own.counter, limit)]);
        let mut found = vec![terms.equal(own.variable, value)];
        for exit in self.arrivals[&own.head].iter().filter(|it| it.node != own.head) {
            for &variable in
                flow.nodes[exit.node].live.iter().filter(|&&it| !flow.terms.is_array(it))
            {
                let result = exit.values.get(&variable).copied();
                if let Some(result) =
                    result.filter(|&it| terms.variables_in([it]).contains(&own.variable))
                {
                    let result = terms.substitute(result, &mut known);
                    found.push(terms.equal(variable, result));
                }
            }
        }
        for &aim in aims {
            if terms.variables_in([aim]).contains(&own.variable) && !terms.is_range_check(aim) {
                found.push(terms.substitute(aim, &mut known));
            }
        }
        found
    }
}

/// How an update combines the variable's old value with something else, and with what.
fn operator(terms: &mut Terms, variable: Term, update: Term) -> Option<(Option<Fold>, Term)> {
    let (range, mut leaves) = (terms.range(variable).clone(), terms.subterms([update]));
    leaves.retain(|&it| {
        !terms.is_array(it) && matches!(terms.node(it), Node::Variable(_) | Node::Read(..))
    });
    OPERATORS.into_iter().find_map(|op| {
        let neutral = terms.neutral(op, &range);
        let element = terms.substitute(update, &mut Substitution::from_iter([(variable, neutral)]));
        let combined = terms.combine(op, variable, element);
        let (combined, mut rng) = (terms.wrap(combined, &range), Rng::with_seed(0));
        let agrees = |_| {
            let draw = |&leaf: &Term| {
                let range = terms.range(leaf);
                (leaf, Int::from(rng.i64(-20..40)).clamp(range.min.clone(), range.max.clone()))
            };
            let mut model = Model::new(terms, leaves.iter().map(draw));
            model.value(terms, update) == model.value(terms, combined)
        };
        (0..TRIALS).all(agrees).then_some((op, element))
    })
}

/// The claims with a variable in the place of one cell: a loop that moves cells along keeps one
/// aside, and has another twice.
pub(super) fn with_holes(
    terms: &mut Terms,
    claims: &[Term],
    index: &[Term],
    integers: &[Term],
) -> Vec<Term> {
    let (mut found, results) = (Vec::new(), terms.variables_in(claims.iter().copied()));
    for &claim in claims {
        let mut arrays = terms.variables_in([claim]);
        arrays.retain(|&it| terms.variable(it).is_some_and(|it| it.dimensions == index.len()));
        let [array] = arrays[..] else { continue };
        for &aside in integers.iter().filter(|it| !results.contains(it)) {
            if terms.range(array) == terms.range(aside) {
                let whole = terms.write(array, index, aside);
                found.push(terms.substitute(claim, &mut Substitution::from_iter([(array, whole)])));
            }
        }
    }
    found
}
