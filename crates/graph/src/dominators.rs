//! Which nodes every path from the start must pass.

use crate::reverse_postorder;

pub struct Dominators {
    /// The nearest other dominator of each node that is reached. The start has itself.
    parents: Vec<Option<usize>>,
    /// The place of each node in reverse postorder. A dominator comes before what it dominates.
    ranks: Vec<usize>,
}

impl Dominators {
    pub fn new<I: Iterator<Item = usize>>(
        count: usize,
        start: usize,
        successors: impl Fn(usize) -> I,
    ) -> Self {
        let order = reverse_postorder(count, start, &successors);
        let mut this = Self { parents: vec![None; count], ranks: vec![usize::MAX; count] };
        order.iter().enumerate().for_each(|(rank, &node)| this.ranks[node] = rank);
        this.parents[start] = Some(start);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &node in &order {
                for next in successors(node).filter(|&next| next != start) {
                    let parent = this.parents[next].map_or(node, |known| this.common(known, node));
                    has_changed |= this.parents[next].replace(parent) != Some(parent);
                }
            }
        }
        this
    }

    /// `None` for the start, and for a node that is not reached.
    pub fn parent(&self, node: usize) -> Option<usize> {
        self.parents[node].filter(|&parent| parent != node)
    }

    /// The nearest node that dominates two that are reached.
    pub fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.ranks[a] > self.ranks[b] { &mut a } else { &mut b };
            *later = self.parents[*later].expect("the node is reached");
        }
        a
    }

    /// A node dominates itself.
    pub fn dominates(&self, upper: usize, lower: usize) -> bool {
        let mut way = std::iter::successors(Some(lower), |&node| self.parent(node));
        way.find(|&node| self.ranks[node] <= self.ranks[upper]) == Some(upper)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dominator_is_a_node_without_which_there_is_no_way() {
        const COUNT: usize = 7;
        for seed in 0..2000_usize {
            let target =
                |node: usize, arc: usize| ((seed * 2_654_435_761) >> (3 * node + 11 * arc)) % COUNT;
            let successors = |node| [0, 1].map(|arc| target(node, arc)).into_iter();
            let dominators = Dominators::new(COUNT, 0, successors);
            let reached = reverse_postorder(COUNT, 0, successors);
            for &upper in &reached {
                let around = |node| successors(node).filter(move |_| node != upper);
                let without = reverse_postorder(COUNT, 0, around);
                for &lower in &reached {
                    let expected = upper == lower || !without.contains(&lower);
                    assert_eq!(dominators.dominates(upper, lower), expected, "seed {seed}");
                }
            }
        }
    }
}
