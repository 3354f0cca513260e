//! Depth-first orders and shortest paths.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The nodes that `root` reaches, each before those that it leads to, unless a cycle forbids it.
pub fn reverse_postorder<N: Copy + Into<usize>, I: Iterator<Item = N>>(
    node_count: usize,
    root: N,
    targets: impl Fn(N) -> I,
) -> Vec<N> {
    let (mut seen, mut order) = (vec![false; node_count], Vec::new());
    let mut path = vec![(root, targets(root))];
    seen[root.into()] = true;
    while let Some((_, rest)) = path.last_mut() {
        match rest.find(|&target| !std::mem::replace(&mut seen[target.into()], true)) {
            Some(target) => path.push((target, targets(target))),
            None => order.extend(path.pop().map(|(node, _)| node)),
        }
    }
    order.reverse();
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
