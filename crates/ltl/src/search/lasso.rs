//! Finds a short infinite path that violates a formula.
//!
//! The product grows breadth first, and its components are computed each time it has grown by a
//! constant factor. So a violation near the start is found early, and its lasso stays near the start.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use wherefore_system::{Budget, Stop};

use super::{LetterGraph, Product};
use crate::components::{Components, components};
use crate::{Automaton, Formula, translate};

const FIRST_ROUND_PAIRS: usize = 256;
const GROWTH: usize = 4;

/// A path that goes through `prefix` and then through `cycle` for ever, as indices of edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lasso {
    pub prefix: Vec<u32>,
    /// Never empty.
    pub cycle: Vec<u32>,
}

impl Lasso {
    /// The shortest way to write the same path.
    fn tightened(mut self) -> Self {
        let length = self.cycle.len();
        let repeats = |&period: &usize| {
            length.is_multiple_of(period) && self.cycle[period..] == self.cycle[..length - period]
        };
        let period = (1..length).find(repeats).unwrap_or(length);
        self.cycle.truncate(period);
        let backwards = self.prefix.iter().rev().zip(self.cycle.iter().rev().cycle());
        let shared = backwards.take_while(|(a, b)| a == b).count();
        self.prefix.truncate(self.prefix.len() - shared);
        self.cycle.rotate_right(shared % period);
        self
    }
}

/// An infinite path that violates the formula. Paths that end count for nothing. `valuations` has
/// an entry for each letter.
pub fn find_lasso(
    formula: &Formula,
    graph: &LetterGraph,
    valuations: &[u64],
    budget: &Budget,
) -> Result<Option<Lasso>, Stop> {
    let automaton = Automaton::of_violations(formula, Some(valuations), budget)?;
    let own = translate::components_of(&automaton, budget)?;
    let may_accept: Vec<bool> = own.of_node.iter().map(|&c| own.accepting[c as usize]).collect();
    let mut product = Product::new(graph, &automaton, valuations, budget)?;
    let mut limit = FIRST_ROUND_PAIRS;
    while product.expanded() < product.len() {
        product.expand_up_to(limit)?;
        limit = limit.saturating_mul(GROWTH);
        let is_candidate = |pair: u32| may_accept[product.state(pair) as usize];
        if !(0..product.expanded() as u32).any(is_candidate) {
            continue;
        }
        let found = components(product.expanded(), automaton.all_marks, budget, |pair, arcs| {
            if is_candidate(pair) {
                product.for_each_arc(pair, |target, marks, _| arcs.push((target, marks)));
            }
        })?;
        if let Some(entry) = found.of_node.iter().position(|&c| found.accepting[c as usize]) {
            let search = CycleSearch { product: &product, components: &found, budget };
            return search.lasso(entry as u32, automaton.all_marks).map(Some);
        }
    }
    Ok(None)
}

/// Breadth-first searches that stay within an accepting component.
struct CycleSearch<'a> {
    product: &'a Product<'a>,
    components: &'a Components,
    budget: &'a Budget,
}

impl CycleSearch<'_> {
    fn lasso(&self, entry: u32, all_marks: u64) -> Result<Lasso, Stop> {
        let (mut cycle, mut at, mut missing) = (Vec::new(), entry, all_marks);
        while missing != 0 {
            let marks;
            (at, marks) = self.walk(at, &mut cycle, |_, marks| marks & missing != 0)?;
            missing &= !marks;
        }
        if at != entry || cycle.is_empty() {
            self.walk(at, &mut cycle, |target, _| target == entry)?;
        }
        Ok(Lasso { prefix: self.product.path_to(entry), cycle }.tightened())
    }

    /// Appends a shortest path that ends with a wanted arc, and returns that arc's target and marks.
    fn walk(
        &self,
        start: u32,
        edges: &mut Vec<u32>,
        is_wanted: impl Fn(u32, u64) -> bool,
    ) -> Result<(u32, u64), Stop> {
        let component = |pair: u32| self.components.of_node[pair as usize];
        let mut parents = FxHashMap::from_iter([(start, (start, 0))]);
        let mut queue = VecDeque::from([start]);
        loop {
            self.budget.check()?;
            let mut pair = queue.pop_front().expect("an accepting component has every wanted arc");
            let mut found = None;
            self.product.for_each_arc(pair, |target, marks, edge| {
                if component(target) != component(start) {
                    return;
                }
                if is_wanted(target, marks) {
                    found.get_or_insert((target, marks, edge));
                }
                parents.entry(target).or_insert_with(|| {
                    queue.push_back(target);
                    (pair, edge)
                });
            });
            let Some((target, marks, last)) = found else { continue };
            let first = edges.len();
            edges.push(last);
            while pair != start {
                edges.push(parents[&pair].1);
                pair = parents[&pair].0;
            }
            edges[first..].reverse();
            return Ok((target, marks));
        }
    }
}
