//! Moore's refinement. It also serves graphs that are not deterministic.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use wherefore_system::{Budget, Stop};

/// Each node's class, such that the nodes of a class have the same `behaviour`, which is given a
/// node and the classes so far. Classes are numbered in the order of their first nodes.
pub fn coarsest_partition<B: Hash + Eq>(
    node_count: usize,
    behaviour: impl Fn(usize, &[u32]) -> Result<B, Stop>,
    budget: &Budget,
) -> Result<Vec<u32>, Stop> {
    let mut classes = vec![0; node_count];
    loop {
        let (mut numbers, mut refined) = (FxHashMap::default(), Vec::with_capacity(node_count));
        for (node, &class) in classes.iter().enumerate() {
            budget.check()?;
            let fresh = numbers.len() as u32;
            refined.push(*numbers.entry((class, behaviour(node, &classes)?)).or_insert(fresh));
        }
        if refined == classes {
            return Ok(classes);
        }
        classes = refined;
    }
}
