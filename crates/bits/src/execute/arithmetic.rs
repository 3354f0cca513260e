//! Machine arithmetic with its faults.

use wherefore_circuit::{Binary, Node};
use wherefore_program::interpret::Fault;
use wherefore_program::{BinaryOp, FloatOp, Type, UnaryOp};

use super::Executor;
use crate::memory::width_of;
use crate::words::Interval;

impl Executor<'_> {
    pub(super) fn cast(&mut self, value: Node, from: Type, to: Type) -> Node {
        let resized = self.words.resize(value, width_of(to, &self.words), from.is_signed());
        if (from, to) != (Type::U64, Type::Index) {
            return resized;
        }
        let [zero, greatest] = [0, i64::MAX].map(|it| self.words.index(it));
        let is_huge = self.words.binary(Binary::Slt, value, zero);
        self.words.choose(is_huge, greatest, value)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: Type, value: Node) -> Node {
        match op {
            UnaryOp::Complement => self.words.not(value),
            UnaryOp::Negate => {
                let zero = self.words.number(ty.bits(), 0);
                self.binary(BinaryOp::Subtract, ty, zero, value)
            }
        }
    }

    pub(super) fn float(&mut self, op: FloatOp, ty: Type, left: Node, right: Node) -> Node {
        match [left, right].map(|it| self.words.graph.as_constant(it)) {
            [Some(a), Some(b)] => {
                let [a, b] = [a, b].map(|it| op.operand_type(ty).wrap(it as i64));
                self.words.number(ty.bits(), op.apply(ty, a, b).into())
            }
            _ if let FloatOp::Elementary(_) = op => *self
                .results
                .entry((op, left, right))
                .or_insert_with(|| self.words.input(ty.bits())),
            _ => self.words.graph.float(op, ty, left, right),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Type, left: Node, mut right: Node) -> Node {
        let operator = match (op, ty.is_signed()) {
            (BinaryOp::Add, _) => Binary::Add,
            (BinaryOp::Subtract, _) => Binary::Sub,
            (BinaryOp::Multiply, _) => Binary::Mul,
            (BinaryOp::Divide, true) => Binary::Sdiv,
            (BinaryOp::Divide, false) => Binary::Udiv,
            (BinaryOp::Remainder, true) => Binary::Srem,
            (BinaryOp::Remainder, false) => Binary::Urem,
            (BinaryOp::BitAnd, _) => Binary::And,
            (BinaryOp::BitOr, _) => Binary::Or,
            (BinaryOp::BitXor, _) => Binary::Xor,
            (BinaryOp::ShiftLeft, _) => Binary::Shl,
            (BinaryOp::ShiftRight, true) => Binary::Ashr,
            (BinaryOp::ShiftRight, false) => Binary::Lshr,
            (BinaryOp::Float(_), _) => unreachable!("floating point has its own circuits"),
        };
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            let (count, last) = (
                self.words.resize(right, ty.bits(), false),
                self.words.number(ty.bits(), (ty.bits() - 1).into()),
            );
            right = self.words.binary(Binary::And, count, last);
        }
        match operator {
            Binary::Add | Binary::Sub | Binary::Mul if ty == Type::Index => {
                return self.saturating(operator, left, right);
            }
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl if ty.is_signed() => {
                let overflows = self.overflows(operator, left, right);
                self.end_if(overflows, Some(crate::Ending::Fault(Fault::Overflow)));
            }
            Binary::Sdiv | Binary::Srem | Binary::Udiv | Binary::Urem => {
                self.check_divisor(ty, left, right)
            }
            _ => {}
        }
        self.words.binary(operator, left, right)
    }

    fn check_divisor(&mut self, ty: Type, dividend: Node, divisor: Node) {
        let is_zero = self.words.is(divisor, 0);
        let is_defined = self.words.not(is_zero);
        self.require(is_defined, Fault::Division);
        if ty.is_signed() && ty != Type::Index {
            let (is_least, negates) =
                (self.words.is(dividend, ty.bounds().0), self.words.is(divisor, -1));
            let overflows = self.words.and(is_least, negates);
            let fits = self.words.not(overflows);
            self.require(fits, Fault::Overflow);
        }
    }

    /// The interval of the exact result, if it is known.
    fn exact_range(&mut self, op: Binary, left: Node, right: Node) -> Option<Interval> {
        let [a, b] = [left, right].map(|it| self.words.range(it, true));
        match op {
            Binary::Add => Some(a.add(b)),
            Binary::Sub => Some(a.add(b.negated())),
            Binary::Mul => a.multiply(b),
            _ => a.multiply(Interval::new(1, 1 << b.high.clamp(0, 64))),
        }
    }

    /// The result with so many bits that it is exact.
    fn exact(&mut self, op: Binary, left: Node, right: Node) -> Node {
        let (width, range) = (self.words.graph.width(left), self.exact_range(op, left, right));
        let wide = range.map_or(2 * width, |it| (it.bits() + 1).clamp(width, 2 * width));
        let [left, right] = [left, right].map(|it| self.words.resize(it, wide, true));
        self.words.binary(op, left, right)
    }

    /// With signs.
    fn overflows(&mut self, op: Binary, left: Node, right: Node) -> Node {
        let width = self.words.graph.width(left);
        let (least, most) = (-1 << (width - 1), (1 << (width - 1)) - 1);
        if self.exact_range(op, left, right).is_some_and(|it| it.lies_in(least, most)) {
            return self.words.no;
        }
        let exact = self.exact(op, left, right);
        let graph = &mut self.words.graph;
        let low = graph.slice(exact, 0, width);
        let kept = graph.sign_extend(low, graph.width(exact));
        graph.ne(kept, exact)
    }

    /// On offsets. One that leaves 64 bits is outside every object either way.
    pub(super) fn saturating(&mut self, op: Binary, left: Node, right: Node) -> Node {
        let (result, overflows) =
            (self.words.binary(op, left, right), self.overflows(op, left, right));
        if overflows == self.words.no {
            return result;
        }
        let exact = self.exact(op, left, right);
        let is_negative = self.words.graph.slice(exact, self.words.graph.width(exact) - 1, 1);
        let [least, most] = [i64::MIN, i64::MAX].map(|it| self.words.index(it));
        let limit = self.words.choose(is_negative, least, most);
        self.words.choose(overflows, limit, result)
    }

    /// The same index in fewer bits, once it is known to lie between 0 and `last`.
    pub(super) fn within_width(&mut self, index: Node, last: Node) -> Node {
        let most = self.words.range(last, true).high.max(0);
        let low_bits = self.words.index((1i128 << Interval::new(0, most).bits()) - 1);
        self.words.binary(Binary::And, index, low_bits)
    }
}
