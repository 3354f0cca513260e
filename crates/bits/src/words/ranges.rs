//! The interval of each word.

use wherefore_circuit::{Binary, Node, Op};

use super::{Interval, Words};

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) range: Interval,
    /// Among how many constants it is a choice. It saturates, and is at the limit for other words.
    pub(super) leaves: u8,
}

impl Words {
    pub(super) fn facts(&mut self, node: Node) -> Facts {
        while self.facts.len() <= node.index() {
            let next = self.graph.node(self.facts.len());
            let (op, width) = (self.graph.op(next), self.graph.width(next));
            let is_known = |it| Interval::is_known(self.graph.width(it));
            let range = op.operands().chain([next]).all(is_known).then(|| self.range_of(op, width));
            let range = range.flatten().map_or(Interval::any(width), |it| it.wrapped(width));
            let leaves = |it: Node| self.facts[it.index()].leaves;
            let leaves = match op {
                Op::Constant(_) => 1,
                _ if width == 1 => 2,
                Op::Ite(_, then, otherwise) => leaves(then).saturating_add(leaves(otherwise)),
                Op::ZeroExtend(of) | Op::SignExtend(of) => leaves(of),
                _ => u8::MAX,
            };
            self.facts.push(Facts { range, leaves });
        }
        self.facts[node.index()]
    }

    /// For a word whose width [`Interval::is_known`].
    pub(crate) fn range(&mut self, node: Node, is_signed: bool) -> Interval {
        self.facts(node);
        self.known_range(node, is_signed)
    }

    /// In whichever reading is narrower.
    pub(crate) fn own_range(&mut self, node: Node) -> Interval {
        self.facts(node).range
    }

    fn known_range(&self, node: Node, is_signed: bool) -> Interval {
        let (range, width) = (self.facts[node.index()].range, self.graph.width(node));
        if is_signed { range.signed(width) } else { range.unsigned(width) }
    }

    /// The word must lie in the interval wherever it matters from now on.
    pub(crate) fn learn(&mut self, node: Node, range: Interval) {
        if range.count() < self.facts(node).range.count() {
            self.facts[node.index()].range = range;
        }
    }

    fn range_of(&self, op: Op, width: u32) -> Option<Interval> {
        let own = |node: Node| self.facts[node.index()].range;
        Some(match op {
            Op::Constant(value) => Interval::single(value as i128),
            Op::Input(_) | Op::Latch(_) => return None,
            Op::Not(of) => own(of).negated().add(Interval::single(-1)),
            Op::ZeroExtend(of) => self.known_range(of, false),
            Op::SignExtend(of) => self.known_range(of, true),
            Op::Slice { of, low } => shifted_down(own(of), low),
            Op::Ite(_, then, otherwise) => {
                let union =
                    |sign| self.known_range(then, sign).union(self.known_range(otherwise, sign));
                let (unsigned, signed) = (union(false), union(true));
                if signed.high - signed.low < unsigned.high - unsigned.low {
                    signed
                } else {
                    unsigned
                }
            }
            Op::Binary(op, left, right) => self.range_of_binary(op, left, right, width)?,
        })
    }

    fn range_of_binary(&self, op: Binary, left: Node, right: Node, width: u32) -> Option<Interval> {
        let [own, other] = [left, right].map(|it| self.facts[it.index()].range);
        let [a, b] = [left, right].map(|it| self.known_range(it, false));
        let count = (b.high < width.into()).then_some((b.low as u32, b.high as u32));
        Some(match op {
            Binary::Add => own.add(other),
            Binary::Sub => own.add(other.negated()),
            Binary::Mul => own.multiply(other)?,
            Binary::Shl => {
                let (least, most) = count?;
                let powers = Interval::multiples(1 << most, least).between(1, 1 << most)?;
                own.multiply(powers)?
            }
            Binary::Lshr | Binary::Ashr => {
                let (of, (least, most)) = (self.known_range(left, op == Binary::Ashr), count?);
                let both = shifted_down(of, least).union(shifted_down(of, most));
                if least == most { both } else { Interval::new(both.low, both.high) }
            }
            Binary::And => Interval::multiples(a.high.min(b.high), a.zeros().max(b.zeros())),
            // Without a common bit, it is a sum.
            Binary::Or | Binary::Xor if a.zeros() >= b.bits() || b.zeros() >= a.bits() => a.add(b),
            Binary::Or | Binary::Xor => {
                let all = Interval::multiples(
                    (1 << a.bits().max(b.bits())) - 1,
                    a.zeros().min(b.zeros()),
                );
                all.between(if op == Binary::Or { a.low.max(b.low) } else { 0 }, all.high)?
            }
            Binary::Udiv if b.low > 0 => Interval::new(a.low / b.high, a.high / b.low),
            Binary::Urem if b.low > 0 => Interval::new(0, a.high.min(b.high - 1)),
            Binary::Sdiv | Binary::Srem => {
                let [a, b] = [left, right].map(|it| self.known_range(it, true));
                let greatest = match op {
                    _ if b.low <= 0 => return None,
                    Binary::Sdiv => a.high.max(-a.low) / b.low,
                    _ => b.high - 1,
                };
                Interval::new(-greatest, greatest)
            }
            Binary::Concat => a.multiply(Interval::single(1 << self.graph.width(right)))?.add(b),
            _ => return None,
        })
    }
}

fn shifted_down(range: Interval, count: u32) -> Interval {
    let (low, high) = (range.low >> count, range.high >> count);
    if range.step.trailing_zeros() >= count {
        return Interval { low, high, step: range.step >> count };
    }
    Interval::new(low, high)
}
