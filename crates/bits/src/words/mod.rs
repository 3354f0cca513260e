//! Words with what is known of their values, by which operations are decided or made narrower.

mod addresses;
mod bytes;
mod interval;
mod ranges;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use wherefore_circuit::{Binary, Graph, Node, Op, mask};
use wherefore_program::DataModel;

pub(crate) use addresses::{Base, Placement, Target};
pub(crate) use interval::Interval;

use crate::tuning::MAX_LEAVES;

pub(crate) struct Words {
    pub(crate) graph: Graph,
    pub(crate) yes: Node,
    pub(crate) no: Node,
    /// By node, as far as they have been needed.
    facts: Vec<ranges::Facts>,
    inputs: usize,
    compared: FxHashMap<(Binary, Node, Node), Node>,
    pub(crate) addresses: addresses::Addresses,
    composed: FxHashMap<Box<[Node]>, Node>,
}

impl Words {
    pub(crate) fn new(model: DataModel) -> Self {
        let mut graph = Graph::default();
        let (yes, no, unset) =
            (graph.truth(true), graph.truth(false), graph.input(0, model.address_bits()));
        let addresses = addresses::Addresses::new(model, unset, yes, graph.constant(64, 0));
        let (facts, compared, composed) = Default::default();
        Self { graph, yes, no, facts, inputs: 1, compared, addresses, composed }
    }

    pub(crate) fn input(&mut self, width: u32) -> Node {
        self.inputs += 1;
        self.graph.input(self.inputs - 1, width)
    }

    pub(crate) fn number(&mut self, width: u32, number: i128) -> Node {
        self.graph.constant(width, number as u128)
    }

    /// An offset or a length.
    pub(crate) fn index(&mut self, number: impl Into<i128>) -> Node {
        self.number(64, number.into())
    }

    pub(crate) fn not(&mut self, condition: Node) -> Node {
        self.graph.not(condition)
    }

    pub(crate) fn and(&mut self, a: Node, b: Node) -> Node {
        self.graph.and(a, b)
    }

    pub(crate) fn or(&mut self, a: Node, b: Node) -> Node {
        self.graph.or(a, b)
    }

    pub(crate) fn choose(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        let chosen = self.graph.ite(condition, then, otherwise);
        self.note_choice(chosen, condition, [then, otherwise]);
        chosen
    }

    pub(crate) fn resize(&mut self, of: Node, width: u32, is_signed: bool) -> Node {
        // An extension of the low bits, where those are all that there is, is the word itself.
        if let Op::Slice { of: whole, low: 0 } = self.graph.op(of)
            && self.graph.width(whole) == width
            && Interval::is_known(width)
            && self.range(whole, is_signed) == self.range(of, is_signed)
            && self.range(whole, is_signed).count() < 1 << self.graph.width(of)
        {
            return whole;
        }
        let is_signed = is_signed && self.range(of, true).low < 0;
        let resized = self.graph.resize(of, width, is_signed);
        self.decided(resized)
    }

    /// A constant, if the interval has one number.
    fn decided(&mut self, node: Node) -> Node {
        let (width, range) = (self.graph.width(node), self.facts(node).range);
        if range.step == 0 && Interval::is_known(width) {
            self.number(width, range.low)
        } else {
            node
        }
    }

    pub(crate) fn binary(&mut self, op: Binary, left: Node, right: Node) -> Node {
        let constants = (self.graph.as_constant(left), self.graph.as_constant(right));
        if let (Some(_), Some(_)) = constants {
            return self.graph.binary(op, left, right);
        }
        if let Some(result) = self.on_addresses(op, left, right) {
            return result;
        }
        let width = self.graph.width(left);
        match (op, constants.1) {
            _ if !Interval::is_known(width) => self.graph.binary(op, left, right),
            (Binary::Eq | Binary::Ult | Binary::Slt, _) => self.compare(op, left, right),
            (Binary::Udiv, Some(by)) if by.is_power_of_two() => {
                let count = self.number(width, by.ilog2().into());
                self.binary(Binary::Lshr, left, count)
            }
            (Binary::Urem, Some(by)) if by.is_power_of_two() => {
                let low = self.graph.constant(width, by - 1);
                self.binary(Binary::And, left, low)
            }
            (Binary::Sdiv | Binary::Srem, _) if self.is_natural(left) && self.is_natural(right) => {
                self.binary(
                    if op == Binary::Sdiv { Binary::Udiv } else { Binary::Urem },
                    left,
                    right,
                )
            }
            (Binary::Urem, _) if self.range(left, false).high < self.range(right, false).low => {
                left
            }
            (Binary::And, Some(bits)) if mask(self.range(left, false).bits()) & !bits == 0 => left,
            _ => self.narrowly(op, left, right),
        }
    }

    fn is_natural(&mut self, node: Node) -> bool {
        self.range(node, true).low >= 0
    }

    /// Computes no more bits than the result has.
    fn narrowly(&mut self, op: Binary, left: Node, right: Node) -> Node {
        let (width, whole) = (self.graph.width(left), self.graph.binary(op, left, right));
        let range = self.facts(whole).range;
        let bits = match op {
            _ if range.step == 0 || whole == left || whole == right => return self.decided(whole),
            Binary::Add | Binary::Sub | Binary::Mul => range.bits(),
            Binary::Udiv | Binary::Urem if self.range(right, false).low > 0 => {
                self.range(left, false).bits().max(self.range(right, false).bits())
            }
            _ => width,
        };
        if bits >= width {
            return whole;
        }
        let [left, right] = [left, right].map(|it| self.graph.slice(it, 0, bits));
        let narrow = self.graph.binary(op, left, right);
        let result = self.graph.resize(narrow, width, range.low < 0);
        self.learn(result, range);
        result
    }

    fn compare(&mut self, op: Binary, left: Node, right: Node) -> Node {
        let [a, b] = [left, right].map(|it| self.range(it, op == Binary::Slt));
        let verdict = match op {
            Binary::Eq => {
                let [c, d] = [left, right].map(|it| self.range(it, true));
                let are_apart =
                    |a: Interval, b: Interval| a.add(b.negated()).between(0, 0).is_none();
                (are_apart(a, b) || are_apart(c, d)).then_some(false)
            }
            _ if a.high < b.low => Some(true),
            _ => (a.low >= b.high).then_some(false),
        };
        if let Some(verdict) = verdict {
            return self.graph.truth(verdict);
        }
        if let Some(&known) = self.compared.get(&(op, left, right)) {
            return known;
        }
        let result = self.compare_by_cases(op, left, right);
        let result = result.unwrap_or_else(|| self.graph.binary(op, left, right));
        self.compared.insert((op, left, right), result);
        result
    }

    /// A test of a state or of an error code becomes a test of the path that has set it.
    fn compare_by_cases(&mut self, op: Binary, left: Node, right: Node) -> Option<Node> {
        let is_left = self.graph.as_constant(right).is_some();
        let (cases, constant) = if is_left { (left, right) } else { (right, left) };
        let (width, leaves) = (self.graph.width(left), self.facts(cases).leaves);
        self.graph.as_constant(constant).filter(|_| leaves <= MAX_LEAVES)?;
        let (inner, is_signed) = match self.graph.op(cases) {
            Op::ZeroExtend(inner) => (inner, false),
            Op::SignExtend(inner) => (inner, true),
            _ => (cases, false),
        };
        if self.graph.width(inner) == 1 && width > 1 {
            let values = [if is_signed { -1 } else { 1 }, 0].map(|it| self.number(width, it));
            return Some(self.compare_each(op, (inner, values), constant, is_left));
        }
        let Op::Ite(condition, then, otherwise) = self.graph.op(inner) else { return None };
        let values = [then, otherwise].map(|it| self.graph.resize(it, width, is_signed));
        Some(self.compare_each(op, (condition, values), constant, is_left))
    }

    fn compare_each(
        &mut self,
        op: Binary,
        (condition, values): (Node, [Node; 2]),
        constant: Node,
        is_left: bool,
    ) -> Node {
        let [then, otherwise] = values.map(|value| match is_left {
            true => self.binary(op, value, constant),
            false => self.binary(op, constant, value),
        });
        self.graph.ite(condition, then, otherwise)
    }

    pub(crate) fn equal(&mut self, a: Node, b: Node) -> Node {
        self.binary(Binary::Eq, a, b)
    }

    pub(crate) fn is(&mut self, word: Node, number: impl Into<i128>) -> Node {
        let constant = self.number(self.graph.width(word), number.into());
        self.equal(word, constant)
    }

    pub(crate) fn plus(&mut self, word: Node, number: impl Into<i128>) -> Node {
        let constant = self.number(self.graph.width(word), number.into());
        self.binary(Binary::Add, word, constant)
    }

    /// With signs.
    pub(crate) fn at_most(&mut self, a: Node, b: Node) -> Node {
        let is_greater = self.binary(Binary::Slt, b, a);
        self.not(is_greater)
    }

    /// Whether `low <= word <= high`, with signs.
    pub(crate) fn within(&mut self, word: Node, low: Node, high: Node) -> Node {
        let (above, below) = (self.at_most(low, word), self.at_most(word, high));
        self.and(above, below)
    }

    pub(crate) fn within_numbers(&mut self, word: Node, low: i128, high: i128) -> Node {
        let [low, high] = [low, high].map(|it| self.number(self.graph.width(word), it));
        self.within(word, low, high)
    }

    /// The value that goes with an offset, which is one of these. They rise.
    pub(crate) fn select(&mut self, offset: Node, cases: &[(u64, Node)]) -> Node {
        let (first, last) = (cases[0], cases[cases.len() - 1]);
        let Some(bit) = (first.0 ^ last.0).checked_ilog2() else { return first.1 };
        let (lower, upper) = cases.split_at(cases.partition_point(|it| it.0 >> bit & 1 == 0));
        let (lower, upper) = (self.select(offset, lower), self.select(offset, upper));
        let is_upper = self.graph.slice(offset, bit, 1);
        self.choose(is_upper, upper, lower)
    }
}
