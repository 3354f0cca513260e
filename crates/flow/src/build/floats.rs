//! Floating point, on bit patterns. Comparisons are exact. Any other result is an input, which a
//! step's circuit computes, and of which the other engines know nothing.

use wherefore_program::{BinaryOp, Expr, ExprId, FloatOp, Type};
use wherefore_smt::{Term, Terms};

use super::Builder;
use crate::operators::range_of;
use crate::{Input, Origin};

impl Builder<'_> {
    /// Puts each result within an expression into a variable, on an edge of its own. An input
    /// could not be used beyond its edge, and some statements have several.
    pub(super) fn prepare_floats(&mut self, id: ExprId) {
        let exprs = &self.subject.program.exprs;
        exprs[id].operands().for_each(|operand| self.prepare_floats(operand));
        let Expr::Binary(BinaryOp::Float(op), left, right) = exprs[id] else { return };
        if op.is_comparison() {
            return;
        }
        let ty = exprs.ty(id);
        let origin = match self.cycle {
            Some(_) => Origin::Float(op, ty, [left, right].map(|it| self.unchecked(it))),
            None => Origin::Hidden,
        };
        let input = self.flow.terms.declare("$float", range_of(ty), 0);
        self.draft.inputs.push(Input { variables: vec![input], origin });
        let result = self.scratch(range_of(ty));
        self.set(result, input);
        self.floats.insert(id, result);
        self.cut();
    }

    pub(super) fn has_float_arithmetic(&self, id: ExprId) -> bool {
        let mut found = false;
        self.subject.program.exprs.walk(id, &mut |_, expr| {
            found |= matches!(expr, Expr::Binary(BinaryOp::Float(op), ..) if !op.is_comparison());
        });
        found
    }

    /// The value alone. The statement itself has the tests for faults.
    fn unchecked(&mut self, id: ExprId) -> Term {
        let outer = std::mem::replace(&mut self.context, Term::FALSE);
        let value = self.value(id).number;
        self.context = outer;
        value
    }

    pub(super) fn float(&mut self, id: ExprId, op: FloatOp, operands: [ExprId; 2]) -> Term {
        let known = self.floats.get(&id).copied();
        if let Some(result) = known.filter(|_| self.context == Term::FALSE) {
            return result;
        }
        let [a, b] = operands.map(|it| self.value(it).number);
        known.unwrap_or_else(|| {
            let holds = compare(&mut self.flow.terms, op, a, b);
            self.flow.terms.choose(holds, Term::ONE, Term::ZERO)
        })
    }
}

fn compare(terms: &mut Terms, op: FloatOp, a: Term, b: Term) -> Term {
    let (ty, relation): (_, fn(&mut Terms, Term, Term) -> Term) = match op {
        FloatOp::Equal(ty) => (ty, Terms::equal),
        FloatOp::Less(ty) => (ty, Terms::less),
        FloatOp::LessEqual(ty) => (ty, Terms::at_most),
        _ => unreachable!("{op:?} has been prepared"),
    };
    let [a, b] = [a, b].map(|it| rank(terms, ty, it));
    let (least, most) = (terms.number(-ty.infinity()), terms.number(ty.infinity()));
    let all = [
        relation(terms, a, b),
        terms.at_most(least, a),
        terms.at_most(a, most),
        terms.at_most(least, b),
        terms.at_most(b, most),
    ];
    terms.and(all)
}

/// An integer in the order of the numbers: 0 for both zeros, and beyond the infinities for a NaN.
fn rank(terms: &mut Terms, ty: Type, bits: Term) -> Term {
    let sign = terms.number(ty.number(ty.sign_bit()));
    let (is_positive, negated) = (terms.less(bits, sign), terms.subtract(sign, bits));
    terms.choose(is_positive, bits, negated)
}
