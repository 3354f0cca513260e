//! Finds a short infinite path that violates a formula.
//!
//! The product grows breadth first, and its components are computed each time it has grown by a
//! constant factor. So a violation near the start is found early, and its lasso stays near the start.

use wherefore_graph::{Components, shortest_path};
use wherefore_system::{Budget, Stop};

use super::{LetterGraph, Pairs, Product, TimedProduct, Unsearched};
use crate::tuning::{FIRST_ROUND_PAIRS, ROUND_GROWTH};
use crate::{Automaton, Formula, Untimed, translate};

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
) -> Result<Option<Lasso>, Unsearched> {
    let Untimed { formula, observer } = &Untimed::for_violations(formula)?;
    let known = observer.is_none().then_some(valuations);
    let automaton = &Automaton::of_violations(formula, known, budget)?;
    match observer {
        None => lasso_in(Product::new(graph, automaton, valuations, budget)?, automaton, budget),
        Some(observer) => {
            let product = TimedProduct::new(graph, (automaton, observer), valuations, budget);
            lasso_in(product, automaton, budget)
        }
    }
}

fn lasso_in(
    mut product: impl Pairs,
    automaton: &Automaton,
    budget: &Budget,
) -> Result<Option<Lasso>, Unsearched> {
    let own = translate::components_of(automaton, budget)?;
    let may_accept: Vec<bool> = own.of_node.iter().map(|&c| own.accepting[c as usize]).collect();
    let mut limit = FIRST_ROUND_PAIRS;
    while product.expanded() < product.len() {
        product.expand_up_to(limit)?;
        limit = limit.saturating_mul(ROUND_GROWTH);
        tracing::debug!(pairs = product.expanded(), "a round of the search for a lasso");
        let is_candidate = |pair: u32| may_accept[product.state(pair) as usize];
        let arcs = |pair| {
            let arcs = product.arcs(pair as u32).map(|(target, marks, _)| (target, marks));
            arcs.filter(|&(target, _)| is_candidate(target))
        };
        let roots = (0..product.expanded()).filter(|&pair| is_candidate(pair as u32));
        let found =
            Components::marked(product.expanded(), roots, automaton.all_marks, arcs, budget)?;
        let is_accepting =
            |&component: &u32| found.accepting.get(component as usize) == Some(&true);
        if let Some(entry) = found.of_node.iter().position(is_accepting) {
            let search = CycleSearch { product: &product, components: &found, budget };
            return Ok(Some(search.lasso(entry as u32, automaton.all_marks)?));
        }
    }
    Ok(None)
}

/// Breadth-first searches that stay within an accepting component.
struct CycleSearch<'a, P> {
    product: &'a P,
    components: &'a Components,
    budget: &'a Budget,
}

impl<P: Pairs> CycleSearch<'_, P> {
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
        // A node of this search is a pair, and whether a wanted arc has led to it.
        let is_wanted = &is_wanted;
        let arcs = |(pair, _)| {
            self.budget.check()?;
            let inner = self
                .product
                .arcs(pair)
                .filter(|&(target, ..)| component(target) == component(start));
            Ok(inner.map(|arc @ (target, marks, _)| ((target, is_wanted(target, marks)), arc)))
        };
        let found =
            shortest_path::<_, _, _, Stop>([(start, false)].into_iter(), arcs, |(_, is_end)| {
                is_end
            })?;
        let (_, path) = found.expect("an accepting component has every wanted arc");
        edges.extend(path.iter().map(|&(.., edge)| edge));
        let (target, marks, _) = path[path.len() - 1];
        Ok((target, marks))
    }
}
