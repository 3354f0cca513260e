//! The search for paths that violate a formula, in a graph with a letter on each edge.

mod graph;
mod lasso;
mod product;

use wherefore_system::{Budget, Stop};

use crate::{Formula, translate};
pub use graph::{Edge, LetterGraph};
pub use lasso::{Lasso, find_lasso};
use product::Product;

/// The edges of a shortest path that [`crate::is_bad_prefix`] accepts, so that the formula is
/// violated whatever follows. `valuations` has an entry for each letter.
pub fn find_bad_prefix(
    formula: &Formula,
    graph: &LetterGraph,
    valuations: &[u64],
    budget: &Budget,
) -> Result<Option<Vec<u32>>, Stop> {
    let Some((automaton, done)) = translate::bad_prefixes(formula, Some(valuations), budget)?
    else {
        return Ok(None);
    };
    let mut product = Product::new(graph, &automaton, valuations, budget)?;
    let mut pair = 0;
    while (pair as usize) < product.len() {
        if product.state(pair) == done {
            return Ok(Some(product.path_to(pair)));
        }
        pair += 1;
        product.expand_up_to(pair as usize)?;
    }
    Ok(None)
}
