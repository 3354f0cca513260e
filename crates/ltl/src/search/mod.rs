//! The search for paths that violate a formula, in a graph with a letter on each edge.

mod graph;
mod lasso;
mod product;
mod timed;

use wherefore_source::Diagnostic;
use wherefore_system::{Budget, Failure, Stop};

use crate::{Formula, Untimed, translate};
pub use graph::{Edge, LetterGraph};
pub use lasso::{Lasso, find_lasso};
use product::Product;
use timed::TimedProduct;

/// Why a search has not come to its end.
#[derive(Debug)]
pub enum Unsearched {
    Failed(Failure),
    /// The counters of a timed formula take too many values on this graph.
    TooManyCounts,
}

impl From<Failure> for Unsearched {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Stop> for Unsearched {
    fn from(stop: Stop) -> Self {
        Self::Failed(stop.into())
    }
}

impl From<Diagnostic> for Unsearched {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error.into())
    }
}

/// The pairs of a graph's node and an automaton's state, numbered in breadth-first order.
trait Pairs {
    fn len(&self) -> usize;

    /// The successors of this many pairs have numbers.
    fn expanded(&self) -> usize;

    fn state(&self, pair: u32) -> u32;

    fn expand_up_to(&mut self, limit: usize) -> Result<(), Unsearched>;

    /// The target, the marks and the graph's edge of each arc of an expanded pair that leads to
    /// another expanded one.
    fn arcs(&self, pair: u32) -> impl Iterator<Item = (u32, u64, u32)>;

    /// The pair from which it was first reached, and the graph's edge from there.
    fn parent(&self, pair: u32) -> (u32, u32);

    /// The graph's edges on a shortest path from the start.
    fn path_to(&self, mut pair: u32) -> Vec<u32> {
        let mut edges = Vec::new();
        while pair != 0 {
            let edge;
            (pair, edge) = self.parent(pair);
            edges.push(edge);
        }
        edges.reverse();
        edges
    }
}

/// The edges of a shortest path that [`crate::is_bad_prefix`] accepts, so that the formula is
/// violated whatever follows. `valuations` has an entry for each letter.
pub fn find_bad_prefix(
    formula: &Formula,
    graph: &LetterGraph,
    valuations: &[u64],
    budget: &Budget,
) -> Result<Option<Vec<u32>>, Unsearched> {
    let Untimed { formula, observer } = &Untimed::for_violations(formula)?;
    let known = observer.is_none().then_some(valuations);
    let Some((automaton, done)) = &translate::bad_prefixes(formula, known, budget)? else {
        return Ok(None);
    };
    match observer {
        None => path_in(Product::new(graph, automaton, valuations, budget)?, *done),
        Some(observer) => {
            path_in(TimedProduct::new(graph, (automaton, observer), valuations, budget), *done)
        }
    }
}

fn path_in(mut product: impl Pairs, goal: u32) -> Result<Option<Vec<u32>>, Unsearched> {
    let mut pair = 0;
    while (pair as usize) < product.len() {
        if product.state(pair) == goal {
            return Ok(Some(product.path_to(pair)));
        }
        pair += 1;
        product.expand_up_to(pair as usize)?;
    }
    Ok(None)
}
