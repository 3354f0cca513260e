//! Strongly connected components, by the path-based algorithm and without recursion.

use wherefore_system::{Budget, Stop};

pub(crate) const OUTSIDE: u32 = u32::MAX;

pub(crate) struct Components {
    /// By node. Arcs never lead to a component with a higher number.
    pub of_node: Vec<u32>,
    members: Vec<u32>,
    starts: Vec<u32>,
}

impl Components {
    /// Of the nodes that `roots` reach; the others are `OUTSIDE`.
    pub(crate) fn new<I: Iterator<Item = u32>>(
        node_count: usize,
        roots: impl Iterator<Item = usize>,
        arcs: impl Fn(usize) -> I,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut found =
            Self { of_node: vec![OUTSIDE; node_count], members: vec![], starts: vec![0] };
        // A node's place among the `open` ones, from 1; 0 before its visit, and `OUTSIDE` after.
        let mut heights = vec![0; node_count];
        let (mut open, mut boundaries, mut path) = (0u32, Vec::new(), Vec::new());
        // Nodes that the search has left, of components that are not complete.
        let mut left = Vec::new();
        for root in roots {
            let mut next = Some(root as u32);
            loop {
                match next.map(|node| (node, heights[node as usize])) {
                    Some((node, 0)) => {
                        budget.check()?;
                        open += 1;
                        heights[node as usize] = open;
                        boundaries.push(open);
                        path.push((node, arcs(node as usize)));
                    }
                    Some((_, height)) => while boundaries.pop_if(|top| *top > height).is_some() {},
                    None => {
                        let Some((node, _)) = path.pop() else { break };
                        let height = heights[node as usize];
                        left.push(node);
                        if boundaries.pop_if(|top| *top == height).is_some() {
                            let size = std::mem::replace(&mut open, height - 1) - open;
                            for node in left.drain(left.len() - size as usize..) {
                                heights[node as usize] = OUTSIDE;
                                found.of_node[node as usize] = found.starts.len() as u32 - 1;
                                found.members.push(node);
                            }
                            found.starts.push(found.members.len() as u32);
                        }
                    }
                }
                let Some((_, rest)) = path.last_mut() else { break };
                next = rest.next();
            }
        }
        Ok(found)
    }

    /// Each comes after all that it leads to, and so does each member, as far as cycles allow.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|pair| &self.members[pair[0] as usize..pair[1] as usize])
    }
}
