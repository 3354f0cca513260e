//! Expressions as words.

use wherefore_circuit::{Binary, Node};
use wherefore_program::interpret::Fault;
use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, Type};

use super::Executor;
use crate::memory::width_of;
use crate::words::Base;

impl Executor<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Node {
        let (exprs, ty) = (&self.program.exprs, self.program.exprs.ty(id));
        match exprs[id] {
            Expr::Const(value) => self.words.number(width_of(ty, &self.words), value.into()),
            Expr::Var(variable)
                if let Some(object) =
                    self.fixed_home(variable).filter(|&it| !self.memory[it].is_bytes) =>
            {
                self.cell(object, 0)
            }
            Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_) => {
                let spots = self.place(id);
                self.load(&spots, ty)
            }
            Expr::Address(variable) => self.address_of(variable),
            Expr::Offset(..) => self.moved_pointer(id),
            Expr::Distance(to, from) => self.distance(to, from),
            Expr::Length(pointer) => self.length(pointer),
            Expr::Pointer(op, of, size) => self.pointer_operation(op, of, size),
            Expr::RowMajor { row, width, column } => {
                let [row, width, column] = [row, width, column].map(|it| self.value(it));
                let (zero, last) = (self.words.index(0), self.words.plus(width, -1));
                let is_inside = self.words.within(column, zero, last);
                self.require(is_inside, Fault::Bounds);
                let column = self.within_width(column, last);
                let rows = self.saturating(Binary::Mul, row, width);
                self.saturating(Binary::Add, rows, column)
            }
            Expr::Cast(operand) => {
                let value = self.value(operand);
                self.cast(value, exprs.ty(operand), ty)
            }
            Expr::Unary(op, operand) => {
                let value = self.value(operand);
                self.unary(op, ty, value)
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                match op {
                    BinaryOp::Float(op) => self.float(op, ty, left, right),
                    _ => self.binary(op, ty, left, right),
                }
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(..) | Expr::Or(..) => self.test(id),
            Expr::Select { condition, then, otherwise } => {
                let condition = self.test(condition);
                if let Some(holds) = self.words.graph.as_constant(condition) {
                    return self.value(if holds == 1 { then } else { otherwise });
                }
                let denied = self.words.not(condition);
                let then = self.only_if(condition, |this| this.value(then));
                let otherwise = self.only_if(denied, |this| this.value(otherwise));
                self.words.choose(condition, then, otherwise)
            }
        }
    }

    /// A value that is used, and not just copied.
    pub(super) fn operand(&mut self, id: ExprId) -> Node {
        let value = self.value(id);
        if self.program.exprs.ty(id) == Type::Pointer && self.words.is_address(value) {
            let unset = self.targets(value).into_iter().find(|it| it.base == Base::Unset);
            unset.into_iter().for_each(|it| self.unsupported_if(it.when));
        }
        value
    }

    pub(super) fn test(&mut self, id: ExprId) -> Node {
        let exprs = &self.program.exprs;
        let condition = match exprs[id] {
            Expr::Compare(op, left, right) => {
                let (a, b) = (self.operand(left), self.operand(right));
                self.compare(op, exprs.ty(left), a, b)
            }
            Expr::Not(operand) => {
                let inner = self.test(operand);
                self.words.not(inner)
            }
            Expr::And(left, right) => match self.test(left) {
                left if left == self.words.no => left,
                left => {
                    let right = self.only_if(left, |this| this.test(right));
                    self.words.and(left, right)
                }
            },
            Expr::Or(left, right) => match self.test(left) {
                left if left == self.words.yes => left,
                left => {
                    let denied = self.words.not(left);
                    let right = self.only_if(denied, |this| this.test(right));
                    self.words.or(left, right)
                }
            },
            _ => {
                let value = self.operand(id);
                let zero = self.words.number(self.words.graph.width(value), 0);
                self.compare(CompareOp::NotEqual, exprs.ty(id), value, zero)
            }
        };
        self.decided(condition)
    }

    fn compare(&mut self, op: CompareOp, ty: Type, a: Node, b: Node) -> Node {
        let less = if ty.is_signed() { Binary::Slt } else { Binary::Ult };
        match op {
            CompareOp::Equal if ty == Type::Pointer => self.are_equal(a, b),
            CompareOp::Equal => self.words.equal(a, b),
            CompareOp::Less => self.words.binary(less, a, b),
            CompareOp::Greater => self.words.binary(less, b, a),
            _ => {
                let opposite = self.compare(op.negated(), ty, a, b);
                self.words.not(opposite)
            }
        }
    }
}
