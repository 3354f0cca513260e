//! Searches that visit only a part of a graph, and so keep nothing for the rest of it.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// The nodes that `root` reaches, each after those that it leads to, as far as cycles allow.
pub fn postorder<N: Copy + Hash + Eq, I: IntoIterator<Item = N>>(
    root: N,
    targets: impl Fn(N) -> I,
) -> Vec<N> {
    let (mut seen, mut order) = (FxHashSet::from_iter([root]), Vec::new());
    let mut path = vec![(root, targets(root).into_iter())];
    while let Some((_, rest)) = path.last_mut() {
        match rest.find(|&target| seen.insert(target)) {
            Some(target) => path.push((target, targets(target).into_iter())),
            None => order.extend(path.pop().map(|(node, _)| node)),
        }
    }
    order
}

/// The first node and the arcs of a shortest path from one of `starts` to a goal. `arcs` gives a
/// node's targets, each with the name of its arc, or ends the search with an error.
pub fn shortest_path<N: Copy + Hash + Eq, A: Copy, I: Iterator<Item = (N, A)>, E>(
    starts: impl Iterator<Item = N>,
    arcs: impl Fn(N) -> Result<I, E>,
    is_goal: impl Fn(N) -> bool,
) -> Result<Option<(N, Vec<A>)>, E> {
    let mut queue = VecDeque::from_iter(starts);
    let mut parents = FxHashMap::from_iter(queue.iter().map(|&start| (start, None)));
    let mut goal = queue.iter().copied().find(|&start| is_goal(start));
    while let Some(node) = queue.pop_front().filter(|_| goal.is_none()) {
        for (target, arc) in arcs(node)? {
            parents.entry(target).or_insert_with(|| {
                queue.push_back(target);
                goal = goal.or(is_goal(target).then_some(target));
                Some((node, arc))
            });
        }
    }
    let (Some(mut node), mut path) = (goal, Vec::new()) else { return Ok(None) };
    while let Some((parent, arc)) = parents[&node] {
        path.push(arc);
        node = parent;
    }
    path.reverse();
    Ok(Some((node, path)))
}
