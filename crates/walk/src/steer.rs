//! Chooses an input to change: from a node that should change, back along what keeps it as it is.

use fastrand::Rng;
use wherefore_circuit::{Binary, Circuit, EventSimulator, Hints, Node, Op, mask};

use crate::tuning::MAX_BACKTRACE;

pub(crate) struct Steering<'a> {
    pub(crate) circuit: &'a Circuit,
    pub(crate) simulator: &'a EventSimulator,
    pub(crate) rng: &'a mut Rng,
}

impl Steering<'_> {
    /// An input that may help to change the node, now or through a latch later.
    pub(crate) fn backtrace(&mut self, mut node: Node) -> Option<usize> {
        let (graph, value) = (&self.circuit.graph, |node| self.simulator.value(node));
        let is_fixed = |node| graph.as_constant(node).is_some();
        for _ in 0..MAX_BACKTRACE {
            node = match graph.op(node) {
                Op::Constant(_) => return None,
                Op::Input(input) => return Some(input),
                Op::Latch(latch) => self.circuit.latches[latch].next,
                Op::Ite(condition, then, otherwise) => {
                    let (taken, other) =
                        if value(condition) == 1 { (then, otherwise) } else { (otherwise, then) };
                    let is_end = |it| is_fixed(it) || matches!(graph.op(it), Op::Latch(_));
                    match self.rng.u8(..10) {
                        0..6 if !is_end(taken) => taken,
                        0 if !is_fixed(taken) => taken,
                        1..8 if !is_end(other) && value(other) == value(taken) => other,
                        _ => condition,
                    }
                }
                // Only an operand that decides the result alone is in the way.
                Op::Binary(Binary::And | Binary::Or, left, right)
                    if graph.width(node) == 1 && value(left) != value(right) =>
                {
                    if value(left) == value(node) { left } else { right }
                }
                Op::Binary(_, left, right) => {
                    if is_fixed(right) || (!is_fixed(left) && self.rng.bool()) {
                        left
                    } else {
                        right
                    }
                }
                op => op.operands().next()?,
            };
        }
        None
    }

    /// Mostly one at which some comparison turns.
    pub(crate) fn other_value(&mut self, input: usize, hints: &Hints) -> u128 {
        let node = self.circuit.inputs[input].node;
        let (old, width) = (self.simulator.value(node), self.circuit.graph.width(node));
        if width == 1 {
            return 1 - old;
        }
        let centre = match self.rng.u8(..16) {
            0 => self.rng.u128(..),
            1 => self.rng.u128(..) >> self.rng.u32(128 - width..128),
            2 => return 0,
            3 => mask(width) >> self.rng.u32(..2),
            4..10 if let Some(&(partner, offset)) = self.rng.choice(&hints.partners) => {
                self.simulator.value(partner).wrapping_add(offset as u128)
            }
            _ => self.rng.choice(&hints.values).copied().unwrap_or(old),
        };
        let offset = [0, 0, 1, -1_i128][self.rng.usize(..4)];
        centre.wrapping_add(offset as u128) & mask(width)
    }
}
