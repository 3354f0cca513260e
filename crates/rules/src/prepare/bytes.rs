//! Objects of bytes.

use wherefore_program::{Expr, ProcId, Program};
use wherefore_source::Diagnostic;

pub(super) fn spell_out(program: &mut Program, entry: ProcId) -> Result<(), Diagnostic> {
    let mut span =
        program.variables.values().iter().find(|it| it.shape.is_bytes()).map(|it| it.span);
    for id in program.call_order(entry) {
        for block in program.procedures[id].blocks.values() {
            let mut roots = Vec::from_iter(block.terminator.operand());
            for statement in &block.statements {
                statement.action.for_each_operand(|it| roots.push(it));
                roots.extend(statement.action.target());
            }
            for root in roots {
                program.exprs.walk(root, &mut |_, expr| {
                    span = span.or(matches!(expr, Expr::Pointer(..)).then_some(block.span));
                });
            }
        }
    }
    span.map_or(Ok(()), |span| {
        Err(Diagnostic::error(span, "memory of several types in a controller"))
    })
}
