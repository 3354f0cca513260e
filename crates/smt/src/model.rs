//! The values that satisfy a formula.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wherefore_integer::Int;

use crate::{Node, Term, Terms};

/// What the formula does not mention is as near to 0 as it can be.
#[derive(Clone, Debug, Default)]
pub struct Model {
    values: FxHashMap<Term, Int>,
    arrays: FxHashMap<Term, BTreeMap<Vec<Int>, Int>>,
}

impl Model {
    /// From the values of variables and reads.
    pub fn new(terms: &Terms, values: impl IntoIterator<Item = (Term, Int)>) -> Self {
        let mut model = Self { values: values.into_iter().collect(), ..Self::default() };
        let mut given: Vec<_> = model.values.keys().copied().collect();
        given.sort_unstable();
        for term in given {
            if let Node::Read(array, index) = terms.node(term) {
                let index = index.iter().map(|&it| model.value(terms, it)).collect();
                model.arrays.entry(*array).or_default().insert(index, model.values[&term].clone());
            }
        }
        model
    }

    pub fn value(&mut self, terms: &Terms, term: Term) -> Int {
        if let Some(known) = self.values.get(&term) {
            return known.clone();
        }
        let found = match terms.node(term) {
            Node::Read(array, index) => {
                let index: Vec<_> = index.iter().map(|&it| self.value(terms, it)).collect();
                self.arrays.get(array).and_then(|cells| cells.get(&index)).cloned()
            }
            _ => terms.apply(term, |operand| self.value(terms, operand)),
        };
        let range = terms.range(term);
        let value = found.unwrap_or_else(|| Int::ZERO.clamp(range.min.clone(), range.max.clone()));
        self.values.insert(term, value.clone());
        value
    }

    /// Forgets the values that a solver has made up for products.
    pub fn recompute(&mut self, terms: &Terms) {
        if self.values.keys().any(|&it| matches!(terms.node(it), Node::Product(_))) {
            self.values
                .retain(|&it, _| matches!(terms.node(it), Node::Variable(_) | Node::Reduce(_)));
        }
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> bool {
        !self.value(terms, condition).is_zero()
    }

    /// The cells of an array variable that the formula reads.
    pub fn cells(&self, array: Term) -> impl Iterator<Item = (&Vec<Int>, &Int)> {
        self.arrays.get(&array).into_iter().flatten()
    }
}
