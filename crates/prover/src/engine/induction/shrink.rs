//! Turns large loop bounds into parameters, so that short runs show what long ones do. This only
//! shapes guesses: what is checked is the program as it stands.

use std::collections::BTreeSet;

use wherefore_flow::{Edge, Flow};
use wherefore_integer::Int;
use wherefore_smt::{Node, Range, Substitution, Term, Terms};

const LEAST_LARGE: i64 = 30;
/// A constant this near to a bound is that bound plus a little.
const NEAR: i64 = 3;
const MAX_PARAMETERS: usize = 5;

pub(super) struct Shrunk {
    /// The edges of each node.
    pub(super) edges: Vec<Vec<Edge>>,
    /// Each with the constant that it stands for, rising.
    pub(super) parameters: Vec<(Term, i64)>,
    /// Constants, each as a multiple of a parameter.
    bounds: Vec<(i64, Term)>,
    known: Substitution,
}

impl Shrunk {
    pub(super) fn new(flow: &Flow, terms: &mut Terms, shrinks: bool) -> Self {
        let mut this = Self {
            edges: Vec::new(),
            parameters: Vec::new(),
            bounds: Vec::new(),
            known: Substitution::default(),
        };
        for bound in if shrinks { loop_bounds(flow, terms) } else { BTreeSet::new() } {
            if this.bounds.iter().any(|it| (it.0 - bound).abs() <= NEAR)
                || this.parameters.len() == MAX_PARAMETERS
            {
                continue;
            }
            let round = (bound - 1..=bound + 1)
                .max_by_key(|it| (it % 10 == 0, it.trailing_zeros()))
                .unwrap_or(bound);
            let multiple =
                this.parameters.iter().find(|it| round % it.1 == 0 && round / it.1 <= 4).copied();
            let (parameter, unit) = multiple
                .unwrap_or_else(|| (terms.declare("$size", Range::new(0, i32::MAX), 0), round));
            this.parameters.extend(multiple.is_none().then_some((parameter, round)));
            this.bounds.push((round, terms.scale(parameter, round / unit)));
        }
        for node in &flow.nodes {
            let mut edges = node.edges.clone();
            edges.iter_mut().for_each(|edge| edge.rewrite(|term| this.apply(terms, term)));
            this.edges.push(edges);
        }
        this
    }

    pub(super) fn apply(&mut self, terms: &mut Terms, term: Term) -> Term {
        if let Some(&known) = self.known.get(&term).or(self.bounds.is_empty().then_some(&term)) {
            return known;
        }
        let result = match terms.node(term).clone() {
            Node::Number(value) => self.constant(terms, &value),
            Node::Sum(summands, constant) => {
                let mut parts: Vec<_> =
                    summands.iter().map(|it| (self.apply(terms, it.0), it.1.clone())).collect();
                parts.push((self.constant(terms, &constant), Int::ONE));
                terms.sum(parts, Int::ZERO)
            }
            node => terms.rebuild(&node, &mut |terms, operand| self.apply(terms, operand)),
        };
        self.known.insert(term, result);
        result
    }

    fn constant(&self, terms: &mut Terms, value: &Int) -> Term {
        let size = value.abs().to_i64().unwrap_or(i64::MAX);
        let Some(&(bound, stand_in)) = self.bounds.iter().find(|it| (it.0 - size).abs() <= NEAR)
        else {
            return terms.number(value.clone());
        };
        let positive = terms.offset(stand_in, size - bound);
        if value.is_negative() { terms.negate(positive) } else { positive }
    }

    pub(super) fn restore(&self, terms: &mut Terms, term: Term) -> Term {
        let mut known = self
            .parameters
            .iter()
            .map(|&(parameter, value)| (parameter, terms.number(value)))
            .collect();
        terms.substitute(term, &mut known)
    }
}

fn loop_bounds(flow: &Flow, terms: &Terms) -> BTreeSet<i64> {
    let edges = flow.loops().into_iter().flatten().flat_map(|node| &flow.nodes[node].edges);
    let conditions = edges
        .flat_map(|edge| &edge.conditions)
        .map(|it| it.holds)
        .filter(|&it| !terms.is_range_check(it));
    let constant = |term| match terms.node(term) {
        Node::AtMostZero(inner) | Node::IsZero(inner) => terms.summands(*inner).1.abs().to_i64(),
        _ => None,
    };
    terms
        .subterms(conditions)
        .into_iter()
        .filter_map(constant)
        .filter(|it| (LEAST_LARGE..1 << 30).contains(it))
        .collect()
}
