//! Expressions as terms. Their faults become conditions of the edge under construction.

use wherefore_program::interpret::{Fault, Overflow};
use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, Site, Type};
use wherefore_smt::Term;

use super::access::Offset;
use super::{Builder, Value};
use crate::operators::{self, Checked};

impl Builder<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Value {
        let exprs = &self.subject.program.exprs;
        let ty = exprs.ty(id);
        Value::integer(match exprs[id] {
            Expr::Const(value) => self.flow.terms.number(ty.number(value)),
            Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_) => {
                let cells = self.place(id);
                return self.load(&cells, ty);
            }
            Expr::Address(variable) => {
                let object = self.objects(Site::Variable(variable)).remove(0);
                if self.retired.contains(&variable) {
                    let is_alive = self.is_alive(&object);
                    self.insist(is_alive, "the address of a block's local in a lasting array");
                }
                return Value { number: Term::ZERO, object: object.number };
            }
            Expr::Offset(pointer, cells) => {
                let (base, cells) = (self.operand(pointer), self.value(cells).number);
                let number = self.flow.terms.add(base.number, cells);
                if let Some(element) = exprs.confinement(id) {
                    self.insist_on_one_array(pointer, base, number, element);
                }
                return Value { number, ..base };
            }
            Expr::Distance(to, from) => {
                let (to, from) = (self.operand(to), self.operand(from));
                self.insist_on_one_object(to, from, "the distance between two objects");
                self.flow.terms.subtract(to.number, from.number)
            }
            Expr::Pointer(op, of, size) => return self.pointer_operation(op, of, size),
            Expr::Length(pointer) => self.length(pointer),
            Expr::RowMajor { .. } => self.offset(id).cells,
            Expr::Cast(operand) => {
                let value = self.value(operand).number;
                operators::cast(&mut self.flow.terms, value, exprs.ty(operand), ty)
            }
            Expr::Unary(op, operand) => {
                let value = self.value(operand).number;
                let checked = operators::unary(&mut self.flow.terms, op, ty, value);
                self.accept(checked, ty)
            }
            Expr::Binary(BinaryOp::Float(op), left, right) => self.float(id, op, [left, right]),
            Expr::Binary(op, left, right) => self.binary(op, ty, left, right)[0],
            Expr::Compare(..) | Expr::Not(_) | Expr::And(..) | Expr::Or(..) => {
                let condition = self.test(id);
                self.flow.terms.choose(condition, Term::ONE, Term::ZERO)
            }
            Expr::Select { condition, then, otherwise } => {
                let condition = self.test(condition);
                let denied = self.flow.terms.not(condition);
                let then = self.only_if(condition, |this| this.value(then));
                let otherwise = self.only_if(denied, |this| this.value(otherwise));
                return self.choose(condition, then, otherwise);
            }
        })
    }

    /// The result and the two operands.
    fn binary(&mut self, op: BinaryOp, ty: Type, left: ExprId, right: ExprId) -> [Term; 3] {
        let (a, b) = (self.value(left).number, self.value(right).number);
        let checked = operators::binary(&mut self.flow.terms, op, ty, a, b);
        [self.accept(checked, ty), a, b]
    }

    pub(super) fn offset(&mut self, id: ExprId) -> Offset {
        let Expr::RowMajor { row, width, column } = self.subject.program.exprs[id] else {
            return Offset::plain(self.value(id).number);
        };
        let (row, width, column) =
            (self.offset(row), self.value(width).number, self.value(column).number);
        let inside = self.flow.terms.within(column, width);
        self.require(inside, Fault::Bounds);
        let rows = self.flow.terms.multiply(row.cells, width);
        Offset {
            cells: self.flow.terms.add(rows, column),
            parts: Some(Box::new((row, width, column))),
        }
    }

    pub(super) fn test(&mut self, id: ExprId) -> Term {
        match self.subject.program.exprs[id] {
            Expr::Compare(op, left, right) => self.compare(op, left, right),
            Expr::Not(operand) => {
                let inner = self.test(operand);
                self.flow.terms.not(inner)
            }
            Expr::And(left, right) => {
                let left = self.test(left);
                let right = self.only_if(left, |this| this.test(right));
                self.flow.terms.and([left, right])
            }
            Expr::Or(left, right) => {
                let left = self.test(left);
                let denied = self.flow.terms.not(left);
                let right = self.only_if(denied, |this| this.test(right));
                self.flow.terms.or([left, right])
            }
            _ => {
                let value = self.operand(id);
                let is_zero = self.equal(value, Value::integer(Term::ZERO));
                self.flow.terms.not(is_zero)
            }
        }
    }

    fn compare(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> Term {
        let exprs = &self.subject.program.exprs;
        let equal = match (op, exprs[left]) {
            (CompareOp::Equal | CompareOp::NotEqual, Expr::Binary(BinaryOp::Remainder, a, b))
                if exprs.as_constant(right) == Some(0) =>
            {
                let [_, a, b] = self.binary(BinaryOp::Remainder, exprs.ty(left), a, b);
                operators::is_multiple(&mut self.flow.terms, a, b)
            }
            _ => {
                let (a, b) = (self.operand(left), self.operand(right));
                if !matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
                    self.insist_on_one_object(a, b, "the order of two objects");
                    return operators::compare(&mut self.flow.terms, op, a.number, b.number);
                }
                if exprs.ty(left) == Type::Pointer {
                    self.insist_on_comparable([(left, a), (right, b)]);
                }
                self.equal(a, b)
            }
        };
        if op == CompareOp::Equal { equal } else { self.flow.terms.not(equal) }
    }

    pub(super) fn equal(&mut self, a: Value, b: Value) -> Term {
        self.flow.terms.same_index(&a.parts(), &b.parts())
    }

    pub(super) fn choose(&mut self, condition: Term, then: Value, otherwise: Value) -> Value {
        let number = self.flow.terms.choose(condition, then.number, otherwise.number);
        Value { number, object: self.flow.terms.choose(condition, then.object, otherwise.object) }
    }

    fn insist_on_one_object(&mut self, a: Value, b: Value, construct: &str) {
        let same = self.flow.terms.equal(a.object, b.object);
        self.insist(same, construct);
    }

    fn accept(&mut self, Checked { mut value, needs }: Checked, ty: Type) -> Term {
        for (condition, fault) in needs {
            if fault == Fault::Overflow && self.subject.overflow == Overflow::Wrap {
                value = self.flow.terms.wrap(value, &operators::range_of(ty));
            } else {
                self.require(condition, fault);
            }
        }
        value
    }

    /// Evaluates what is evaluated only under a condition.
    fn only_if<T>(&mut self, condition: Term, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        self.context = self.flow.terms.and([outer, condition]);
        let result = evaluate(self);
        self.context = outer;
        result
    }
}
