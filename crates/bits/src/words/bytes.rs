//! Splits words into bytes, and puts bytes together as the words that they came from, so that a
//! number keeps its interval and a pointer its object on the way through an object of bytes.

use wherefore_circuit::{Node, Op};

use super::Words;
use crate::tuning::COMPOSE_STEPS;

impl Words {
    /// The lowest first.
    pub(crate) fn split(&mut self, word: Node) -> Vec<Node> {
        let bits = self.graph.width(word).next_multiple_of(8);
        let word = self.graph.zero_extend(word, bits);
        let bytes = Vec::from_iter((0..bits).step_by(8).map(|low| self.graph.slice(word, low, 8)));
        if bytes.len() > 1 && self.graph.as_constant(word).is_none() {
            self.composed.insert(bytes[..].into(), word);
        }
        bytes
    }

    /// Each choice between pointers is undone. For a number, only one that all bytes share is.
    pub(crate) fn compose(&mut self, bytes: &[Node], is_pointer: bool) -> Node {
        self.compose_within(bytes, is_pointer, &mut { COMPOSE_STEPS })
    }

    fn compose_within(&mut self, bytes: &[Node], is_pointer: bool, steps: &mut u32) -> Node {
        if let Some(&known) = self.composed.get(bytes) {
            return known;
        }
        let condition_of = |byte: &Node| match self.graph.op(*byte) {
            Op::Ite(condition, ..) => Some(condition),
            _ => None,
        };
        let conditions = || bytes.iter().filter_map(condition_of);
        let newest = conditions().max().filter(|&newest| {
            bytes.len() > 1 && *steps > 0 && (is_pointer || conditions().all(|it| it == newest))
        });
        let Some(condition) = newest else {
            let lowest = bytes[0];
            return bytes[1..].iter().fold(lowest, |lower, &byte| self.graph.concat(byte, lower));
        };
        *steps -= 1;
        let [then, otherwise] = [true, false].map(|holds| {
            let case = |&byte: &Node| match self.graph.op(byte) {
                Op::Ite(own, then, otherwise) if own == condition => {
                    if holds {
                        then
                    } else {
                        otherwise
                    }
                }
                _ => byte,
            };
            let case = Vec::from_iter(bytes.iter().map(case));
            self.compose_within(&case, is_pointer, steps)
        });
        let word = self.choose(condition, then, otherwise);
        self.composed.insert(bytes.into(), word);
        word
    }
}
