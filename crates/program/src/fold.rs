//! Constant folding for all front ends, by the arithmetic of the reference interpreter.

use crate::interpret::{Overflow, arithmetic};
use crate::{Expr, ExprId, Exprs, Type};

impl Exprs {
    /// What an operation comes to, if constant operands decide it. One that faults is left for the
    /// run to find.
    #[inline]
    pub fn folded(&mut self, expr: Expr, ty: Type, overflow: Overflow) -> Option<ExprId> {
        let known = |id| self.as_constant(id);
        let value = match expr {
            Expr::Unary(op, operand) => {
                arithmetic::unary(op, ty, known(operand)?, overflow).ok()?
            }
            Expr::Binary(op, left, right) => {
                arithmetic::binary(op, ty, (known(left)?, known(right)?), overflow).ok()?
            }
            Expr::Compare(op, left, right) => {
                let number = |id| Some(self.ty(id).number(known(id)?));
                op.holds(number(left)?, number(right)?).into()
            }
            Expr::Not(operand) if let Expr::Not(inner) = self[operand] => return Some(inner),
            Expr::Not(operand) => 1 - known(operand)?,
            Expr::And(left, right) | Expr::Or(left, right) => {
                let neutral = Some(i64::from(matches!(expr, Expr::And(..))));
                let is_left = known(left).is_some() || known(right) == neutral;
                return if known(left) == neutral { Some(right) } else { is_left.then_some(left) };
            }
            Expr::Select { condition, then, otherwise } => {
                return Some(if known(condition)? == 0 { otherwise } else { then });
            }
            _ => return None,
        };
        Some(self.constant(value, ty))
    }

    /// Adds an operation whose overflow wraps, unless it folds.
    pub fn add_folded(&mut self, expr: Expr, ty: Type) -> ExprId {
        self.folded(expr, ty, Overflow::Wrap).unwrap_or_else(|| self.add(expr, ty))
    }
}
