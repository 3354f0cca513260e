//! The builder: constant folding, and rewrites that look a level or a few down.

use crate::tuning::MAX_DIFFERENCE_DEPTH;
use crate::word::{evaluate, mask};
use crate::{Binary, Graph, Node, Op};

macro_rules! binary_operators {
    ($($name:ident => $operator:ident),* $(,)?) => {$(
        #[doc = concat!("See [`Binary::", stringify!($operator), "`].")]
        pub fn $name(&mut self, left: Node, right: Node) -> Node {
            self.binary(Binary::$operator, left, right)
        }
    )*};
}

impl Graph {
    /// The low `width` bits of `value`, so that a negative number may be cast.
    pub fn constant(&mut self, width: u32, value: u128) -> Node {
        self.intern(Op::Constant(value & mask(width)), width)
    }

    pub fn truth(&mut self, value: bool) -> Node {
        self.constant(1, u128::from(value))
    }

    binary_operators! {
        and => And, or => Or, xor => Xor, add => Add, sub => Sub, mul => Mul,
        udiv => Udiv, urem => Urem, sdiv => Sdiv, srem => Srem,
        shl => Shl, lshr => Lshr, ashr => Ashr,
        eq => Eq, ult => Ult, slt => Slt, concat => Concat,
    }

    pub fn not(&mut self, of: Node) -> Node {
        match self.op(of) {
            Op::Not(inner) => inner,
            _ => self.fold(Op::Not(of), self.width(of)),
        }
    }

    pub fn neg(&mut self, of: Node) -> Node {
        let zero = self.constant(self.width(of), 0);
        self.sub(zero, of)
    }

    pub fn ne(&mut self, left: Node, right: Node) -> Node {
        let equal = self.eq(left, right);
        self.not(equal)
    }

    pub fn ule(&mut self, left: Node, right: Node) -> Node {
        let greater = self.ult(right, left);
        self.not(greater)
    }

    pub fn sle(&mut self, left: Node, right: Node) -> Node {
        let greater = self.slt(right, left);
        self.not(greater)
    }

    pub fn implies(&mut self, premise: Node, conclusion: Node) -> Node {
        let unmet = self.not(premise);
        self.or(unmet, conclusion)
    }

    /// False if `value` does not fit the word.
    pub fn eq_constant(&mut self, word: Node, value: u128) -> Node {
        let width = self.width(word);
        if value > mask(width) {
            return self.truth(false);
        }
        let constant = self.constant(width, value);
        self.eq(word, constant)
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Node>) -> Node {
        let empty = self.truth(true);
        conditions.into_iter().fold(empty, |all, condition| self.and(all, condition))
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Node>) -> Node {
        let empty = self.truth(false);
        conditions.into_iter().fold(empty, |any, condition| self.or(any, condition))
    }

    pub fn ite(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        let width = self.width(then);
        assert_eq!((self.width(condition), self.width(otherwise)), (1, width), "widths of ite");
        let (condition, mut then, mut otherwise) = match self.op(condition) {
            Op::Constant(value) => return if value == 1 { then } else { otherwise },
            Op::Not(inner) => (inner, otherwise, then),
            _ => (condition, then, otherwise),
        };
        if let Op::Ite(inner, taken, _) = self.op(then)
            && inner == condition
        {
            then = taken;
        }
        if let Op::Ite(inner, _, taken) = self.op(otherwise)
            && inner == condition
        {
            otherwise = taken;
        }
        match (width, self.as_constant(then), self.as_constant(otherwise)) {
            _ if then == otherwise => then,
            (1, Some(1), _) => self.or(condition, otherwise),
            (1, _, Some(0)) => self.and(condition, then),
            (1, _, Some(_)) => self.implies(condition, then),
            (1, Some(_), _) => {
                let unmet = self.not(condition);
                self.and(unmet, otherwise)
            }
            _ => self.intern(Op::Ite(condition, then, otherwise), width),
        }
    }

    /// To `width` bits in all.
    pub fn zero_extend(&mut self, of: Node, width: u32) -> Node {
        assert!(width >= self.width(of), "an extension that narrows");
        match self.op(of) {
            _ if width == self.width(of) => of,
            Op::ZeroExtend(inner) => self.intern(Op::ZeroExtend(inner), width),
            _ => self.fold(Op::ZeroExtend(of), width),
        }
    }

    /// To `width` bits in all.
    pub fn sign_extend(&mut self, of: Node, width: u32) -> Node {
        assert!(width >= self.width(of), "an extension that narrows");
        match self.op(of) {
            _ if width == self.width(of) => of,
            extension @ (Op::ZeroExtend(_) | Op::SignExtend(_)) => self.intern(extension, width),
            _ => self.fold(Op::SignExtend(of), width),
        }
    }

    /// The `width` bits from bit `low` upwards.
    pub fn slice(&mut self, mut of: Node, mut low: u32, width: u32) -> Node {
        assert!(low + width <= self.width(of), "a slice beyond its word");
        while width < self.width(of) {
            (of, low) = match self.op(of) {
                Op::Slice { of: inner, low: offset } => (inner, low + offset),
                Op::ZeroExtend(inner)
                | Op::SignExtend(inner)
                | Op::Binary(Binary::Concat, _, inner)
                    if low + width <= self.width(inner) =>
                {
                    (inner, low)
                }
                Op::Binary(Binary::Concat, high, below) if low >= self.width(below) => {
                    (high, low - self.width(below))
                }
                _ => return self.fold(Op::Slice { of, low }, width),
            };
        }
        of
    }

    /// Drops high bits, or extends, as a cast in C does.
    pub fn resize(&mut self, of: Node, width: u32, is_signed: bool) -> Node {
        if width <= self.width(of) {
            self.slice(of, 0, width)
        } else if is_signed {
            self.sign_extend(of, width)
        } else {
            self.zero_extend(of, width)
        }
    }

    pub fn binary(&mut self, operator: Binary, mut left: Node, mut right: Node) -> Node {
        use Binary::{Add, And, Concat, Eq, Mul, Or, Slt, Ult, Xor};
        if operator == Concat {
            let width = self.width(left) + self.width(right);
            assert!(width <= crate::MAX_WIDTH, "a word of {width} bits");
            return self.fold(Op::Binary(operator, left, right), width);
        }
        assert_eq!(self.width(left), self.width(right), "widths of {operator:?}");
        // One order for commutative operators, with a constant on the right.
        let rank = |node| (self.as_constant(node).is_some(), node);
        if matches!(operator, And | Or | Xor | Add | Mul | Eq) && rank(left) > rank(right) {
            (left, right) = (right, left);
        }
        let width = if matches!(operator, Eq | Ult | Slt) { 1 } else { self.width(left) };
        self.rewrite(operator, left, right)
            .unwrap_or_else(|| self.fold(Op::Binary(operator, left, right), width))
    }

    fn rewrite(&mut self, operator: Binary, left: Node, right: Node) -> Option<Node> {
        use Binary::{Add, And, Ashr, Eq, Lshr, Mul, Or, Shl, Slt, Sub, Udiv, Ult, Urem, Xor};
        let width = self.width(left);
        let ones = mask(width);
        let same = left == right;
        let opposite = self.op(left) == Op::Not(right) || self.op(right) == Op::Not(left);
        Some(match (operator, self.as_constant(right)) {
            (And | Or, _) if same => left,
            (Xor | Sub, _) if same => self.constant(width, 0),
            (Eq | Ult | Slt, _) if same => self.truth(operator == Eq),
            (And, _) if opposite => self.constant(width, 0),
            (Or | Xor, _) if opposite => self.constant(width, ones),
            (Eq, _) if opposite => self.truth(false),
            (And | Mul, Some(0)) => right,
            (Or | Xor | Add | Sub | Shl | Lshr | Ashr | Urem, Some(0)) => left,
            (Mul | Udiv, Some(1)) => left,
            (Ult, Some(0)) => self.truth(false),
            (And, Some(value)) if value == ones => left,
            (Or, Some(value)) if value == ones => right,
            (Xor, Some(value)) if value == ones => self.not(left),
            (Eq, Some(1)) if width == 1 => left,
            (Eq, Some(0)) if width == 1 => self.not(left),
            // An extension is never of an extension, so this call goes one level deep.
            (Eq, Some(value)) => match self.op(left) {
                Op::ZeroExtend(inner) => self.eq_constant(inner, value),
                _ => return None,
            },
            (Sub, None) => return self.difference(left, right, MAX_DIFFERENCE_DEPTH),
            (Add, None) => match (self.negated(left), self.negated(right)) {
                (Some(taken), _) => self.sub(right, taken),
                (_, Some(taken)) => self.sub(left, taken),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn negated(&self, node: Node) -> Option<Node> {
        match self.op(node) {
            Op::Binary(Binary::Sub, zero, of) if self.as_constant(zero) == Some(0) => Some(of),
            _ => None,
        }
    }

    /// Writes a difference in terms of an earlier one, as for `now - since` after `now += 10` and
    /// perhaps `since = now`. A solver is slow to see that two orders of adding agree.
    fn difference(&mut self, left: Node, right: Node, depth: u32) -> Option<Node> {
        let depth = depth.checked_sub(1).filter(|_| self.as_constant(left).is_none())?;
        let part = |graph: &mut Self, left, right| match left == right {
            true => graph.constant(graph.width(left), 0),
            false => (graph.difference(left, right, depth)).unwrap_or_else(|| {
                graph.fold(Op::Binary(Binary::Sub, left, right), graph.width(left))
            }),
        };
        match (self.op(left), self.op(right)) {
            (_, Op::Ite(condition, then, otherwise)) if self.may_be(right, left, depth) => {
                let (then, otherwise) = (part(self, left, then), part(self, left, otherwise));
                Some(self.ite(condition, then, otherwise))
            }
            (Op::Binary(Binary::Add, base, step), _) if self.as_constant(step).is_some() => {
                let earlier = part(self, base, right);
                Some(self.add(earlier, step))
            }
            _ => None,
        }
    }

    /// Whether a node is one of the choices of another.
    fn may_be(&self, whole: Node, node: Node, depth: u32) -> bool {
        match self.op(whole) {
            _ if whole == node => true,
            Op::Ite(_, then, otherwise) if depth > 0 => {
                self.may_be(then, node, depth - 1) || self.may_be(otherwise, node, depth - 1)
            }
            _ => false,
        }
    }

    fn fold(&mut self, op: Op, width: u32) -> Node {
        let is_constant = op.operands().all(|operand| self.as_constant(operand).is_some());
        let value = |operand| self.as_constant(operand).unwrap_or_default();
        let folded = is_constant.then(|| evaluate(self, op, width, value)).flatten();
        self.intern(folded.map_or(op, Op::Constant), width)
    }

    /// Builds an operator whose operands were replaced, and so may simplify now.
    pub(crate) fn rebuild(&mut self, op: Op, width: u32) -> Node {
        match op {
            Op::Constant(_) | Op::Input(_) | Op::Latch(_) => self.intern(op, width),
            Op::Not(of) => self.not(of),
            Op::Binary(operator, left, right) => self.binary(operator, left, right),
            Op::Ite(condition, then, otherwise) => self.ite(condition, then, otherwise),
            Op::ZeroExtend(of) => self.zero_extend(of, width),
            Op::SignExtend(of) => self.sign_extend(of, width),
            Op::Slice { of, low } => self.slice(of, low, width),
        }
    }
}
