//! Strongly connected components of a graph with marked arcs, without recursion. Marks are gathered
//! during the search, since the arcs of a product are too costly to make twice.

use wherefore_system::{Budget, Stop};

const FINISHED: u32 = u32::MAX;

pub(crate) struct Components {
    /// By node. Arcs never lead to a component with a higher number.
    pub of_node: Vec<u32>,
    /// By component: whether it has a cycle with all marks.
    pub accepting: Vec<bool>,
}

/// The first node of a component that is still growing.
struct Root {
    height: u32,
    entry_marks: u64,
    /// `None` until it has a cycle.
    inner_marks: Option<u64>,
}

/// The path-based algorithm. `arcs` appends a node's targets with their marks.
pub(crate) fn components(
    node_count: usize,
    all_marks: u64,
    budget: &Budget,
    mut arcs: impl FnMut(u32, &mut Vec<(u32, u64)>),
) -> Result<Components, Stop> {
    let mut result = Components { of_node: vec![0; node_count], accepting: Vec::new() };
    // A node's place on `open`, from 1; 0 before its visit.
    let mut heights = vec![0; node_count];
    let (mut open, mut roots) = (Vec::new(), Vec::<Root>::new());
    // The arcs that are left to follow, and for each node on the path where its own ones start.
    let (mut pending, mut path) = (Vec::new(), Vec::<(u32, usize)>::new());
    for start in 0..node_count as u32 {
        if heights[start as usize] == 0 {
            pending.push((start, 0));
        }
        loop {
            if let Some((height, _)) = path.pop_if(|(_, base)| *base == pending.len()) {
                if let Some(root) = roots.pop_if(|root| root.height == height) {
                    for node in open.drain(height as usize - 1..) {
                        heights[node as usize] = FINISHED;
                        result.of_node[node as usize] = result.accepting.len() as u32;
                    }
                    result.accepting.push(root.inner_marks == Some(all_marks));
                }
                continue;
            }
            let Some((node, marks)) = pending.pop() else { break };
            match heights[node as usize] {
                FINISHED => {}
                0 => {
                    budget.check()?;
                    open.push(node);
                    let height = open.len() as u32;
                    heights[node as usize] = height;
                    roots.push(Root { height, entry_marks: marks, inner_marks: None });
                    path.push((height, pending.len()));
                    arcs(node, &mut pending);
                }
                height => close_cycle(&mut roots, height, marks),
            }
        }
    }
    Ok(result)
}

fn close_cycle(roots: &mut Vec<Root>, height: u32, mut marks: u64) {
    while let Some(merged) = roots.pop_if(|root| root.height > height) {
        marks |= merged.entry_marks | merged.inner_marks.unwrap_or(0);
    }
    if let Some(root) = roots.last_mut() {
        root.inner_marks = Some(root.inner_marks.unwrap_or(0) | marks);
    }
}
