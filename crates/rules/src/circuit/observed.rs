//! The letters of the lines that show observed calls and values, which may have many numbers.

use wherefore_program::{BinaryOp, CompareOp, Expr, ExprId, Program, Type};

use super::lines::letters_among;
use crate::RuleSystem;
use crate::alphabet::Template;

/// A number of type `ty` with a bit for each letter that names the line.
pub(super) fn letters(
    system: &RuleSystem,
    program: &mut Program,
    template: &Template,
    ty: Type,
) -> ExprId {
    let exprs = &mut program.exprs;
    let otherwise = exprs.constant(0, ty);
    let mut all = otherwise;
    for pattern in &system.names.observed.patterns {
        let Some(demands) = template.demands(&system.program, pattern) else { continue };
        let mut condition = exprs.constant(1, Type::Bool);
        for (id, value) in demands {
            let value = exprs.constant(value, exprs.ty(id));
            let is_equal = exprs.add_folded(Expr::Compare(CompareOp::Equal, id, value), Type::Bool);
            condition = exprs.add_folded(Expr::And(condition, is_equal), Type::Bool);
        }
        let then = letters_among(system, std::slice::from_ref(&pattern.atom));
        let then = exprs.constant(then as i64, ty);
        let own = exprs.add_folded(Expr::Select { condition, then, otherwise }, ty);
        all = exprs.add_folded(Expr::Binary(BinaryOp::BitOr, all, own), ty);
    }
    all
}
