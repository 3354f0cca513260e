//! Strongly connected components, by the path-based algorithm. The marks on cycles are gathered
//! during the search, since the arcs of a product are too costly to make twice.

use std::ops::BitOr;

use wherefore_system::{Budget, Stop};

use crate::Rows;

/// The component of a node that no root reaches.
pub const OUTSIDE: u32 = u32::MAX;

pub struct Components {
    /// By node. Arcs never lead to a component with a higher number.
    pub of_node: Vec<u32>,
    /// By component: whether it has a cycle, with all marks if there are any.
    pub accepting: Vec<bool>,
    members: Rows<u32>,
}

/// The first node of a component that is still growing.
struct Root<M> {
    height: u32,
    entry_marks: M,
    inner_marks: M,
    has_cycle: bool,
}

impl Components {
    /// Of the nodes that `roots` reach; the others are [`OUTSIDE`].
    pub fn new<I: Iterator<Item = u32>>(
        node_count: usize,
        roots: impl Iterator<Item = usize>,
        arcs: impl Fn(usize) -> I,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let unmarked = |node| arcs(node).map(|target| (target, false));
        Self::marked(node_count, roots, false, unmarked, budget)
    }

    /// The same where each arc comes with a set of marks.
    pub fn marked<M: Copy + Default + Eq + BitOr<Output = M>, I: Iterator<Item = (u32, M)>>(
        node_count: usize,
        roots: impl Iterator<Item = usize>,
        all_marks: M,
        arcs: impl Fn(usize) -> I,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let (mut of_node, mut accepting) = (vec![OUTSIDE; node_count], Vec::new());
        let mut members = Rows::default();
        // A node's place among the `open` ones, from 1; 0 before its visit, and `OUTSIDE` after.
        let mut heights = vec![0; node_count];
        let (mut open, mut growing, mut path) = (0u32, Vec::<Root<M>>::new(), Vec::new());
        // Nodes that the search has left, of components that are not complete.
        let mut left = Vec::new();
        for root in roots {
            let mut next = Some((root as u32, M::default()));
            loop {
                match next.map(|(node, marks)| (node, marks, heights[node as usize])) {
                    Some((_, _, OUTSIDE)) => {}
                    Some((node, entry_marks, 0)) => {
                        budget.check()?;
                        open += 1;
                        heights[node as usize] = open;
                        let (inner_marks, has_cycle) = (M::default(), false);
                        growing.push(Root { height: open, entry_marks, inner_marks, has_cycle });
                        path.push((node, arcs(node as usize)));
                    }
                    Some((_, mut marks, height)) => {
                        while let Some(merged) = growing.pop_if(|root| root.height > height) {
                            marks = marks | merged.entry_marks | merged.inner_marks;
                        }
                        let root = growing.last_mut().expect("an open node has a root");
                        (root.inner_marks, root.has_cycle) = (root.inner_marks | marks, true);
                    }
                    None => {
                        let Some((node, _)) = path.pop() else { break };
                        let height = heights[node as usize];
                        left.push(node);
                        if let Some(root) = growing.pop_if(|root| root.height == height) {
                            let size = std::mem::replace(&mut open, height - 1) - open;
                            for node in left.drain(left.len() - size as usize..) {
                                heights[node as usize] = OUTSIDE;
                                of_node[node as usize] = accepting.len() as u32;
                                members.items.push(node);
                            }
                            members.finish_row();
                            accepting.push(root.has_cycle && root.inner_marks == all_marks);
                        }
                    }
                }
                let Some((_, rest)) = path.last_mut() else { break };
                next = rest.next();
            }
            debug_assert!(open == 0 && growing.is_empty() && left.is_empty());
        }
        Ok(Self { of_node, accepting, members })
    }

    /// Each comes after all that it leads to. Its members are in postorder, the first visited last.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> + ExactSizeIterator {
        (0..self.accepting.len() as u32).map(|number| self.members.row(number))
    }
}
