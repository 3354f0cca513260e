//! Which latches have the most direct say in a node.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use crate::tuning::{CHOICE_DISTANCE, GATE_DISTANCE, STEP_DISTANCE};
use crate::{Binary, Circuit, Node, Op};

impl Circuit {
    /// What an engine should aim at to reach a bad condition.
    pub fn target(&self, bad: usize) -> Node {
        let lasso = self.lassos.iter().find(|lasso| lasso.bad == bad);
        lasso.map_or(self.bad[bad].condition, |lasso| lasso.may_start)
    }

    /// At most so many of the latches that a node depends on, the nearest first.
    pub fn nearest_latches(&self, root: Node, count: usize) -> Vec<usize> {
        let latch =
            |node| if let Op::Latch(latch) = self.graph.op(node) { Some(latch) } else { None };
        self.by_nearness(root).filter_map(latch).take(count).collect()
    }

    /// The same for inputs.
    pub fn nearest_inputs(&self, root: Node, count: usize) -> Vec<usize> {
        let input =
            |node| if let Op::Input(input) = self.graph.op(node) { Some(input) } else { None };
        self.by_nearness(root).filter_map(input).take(count).collect()
    }

    /// The constant that is nearest to a node, of those that some word is tested to equal.
    pub fn nearest_value(&self, root: Node) -> Option<u128> {
        self.by_nearness(root).find_map(|node| match self.graph.op(node) {
            Op::Binary(Binary::Eq, _, constant) => self.graph.as_constant(constant),
            _ => None,
        })
    }

    /// The nodes that one depends on. Passing a word on adds nothing to the distance, so all
    /// statements that assign a variable are equally near.
    fn by_nearness(&self, root: Node) -> impl Iterator<Item = Node> {
        let mut seen = FxHashSet::default();
        let mut pending = BinaryHeap::from([Reverse((0_u32, root))]);
        std::iter::from_fn(move || {
            let Reverse((distance, node)) =
                std::iter::from_fn(|| pending.pop()).find(|it| seen.insert(it.0.1))?;
            let mut visit = |node, more: u32| pending.push(Reverse((distance + more, node)));
            match self.graph.op(node) {
                Op::Latch(latch) => visit(self.latches[latch].next, STEP_DISTANCE),
                Op::Ite(condition, then, otherwise) => {
                    visit(condition, CHOICE_DISTANCE);
                    visit(then, 0);
                    visit(otherwise, 0);
                }
                op @ Op::Binary(Binary::And | Binary::Or, ..) => {
                    op.operands().for_each(|operand| visit(operand, GATE_DISTANCE));
                }
                op => op.operands().for_each(|operand| visit(operand, 0)),
            }
            Some(node)
        })
    }
}
