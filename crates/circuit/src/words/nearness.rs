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

    /// At most so many of the latches that a node depends on, the nearest first. Passing a word on
    /// adds nothing to the distance, so all statements that assign a variable are equally near.
    pub fn nearest_latches(&self, root: Node, count: usize) -> Vec<usize> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = BinaryHeap::from([Reverse((0_u32, root))]);
        while let Some(Reverse((distance, node))) = pending.pop().filter(|_| found.len() < count) {
            if !seen.insert(node) {
                continue;
            }
            let mut visit = |node, more: u32| pending.push(Reverse((distance + more, node)));
            match self.graph.op(node) {
                Op::Latch(latch) => {
                    found.push(latch);
                    visit(self.latches[latch].next, STEP_DISTANCE);
                }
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
        }
        found
    }
}
