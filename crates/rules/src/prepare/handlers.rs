//! A call through a pointer tests for every function of its type, and so a handler that calls
//! through another table looks recursive. This cuts the calls that no pointer can make.

use wherefore_program::{
    Action, Block, BlockId, CompareOp, Expr, ExprId, ProcId, Program, Terminator,
};

use super::values::Values;

/// If a run did get there, nothing would be known of it.
const CUT: &str = "a call through a pointer that comes from an unexpected place";

/// For an ordinary program, whose engines can follow recursion, if less well.
pub fn cut_false_recursion(program: &mut Program) {
    let Some(entry) = program.entry.filter(|_| !program.dispatches.is_empty()) else { return };
    let (mut passed, order) = (program.procedures.map(|_| false), program.call_order(entry));
    let is_recursive = order.iter().any(|&id| {
        passed[id] = true;
        program.procedures[id].callees().any(|callee| passed[callee])
    });
    // `Values` does not follow a pointer that is copied as bytes.
    let allocates_bytes =
        |action: &Action| matches!(action, Action::Allocate { element, .. } if element.is_bytes());
    let has_bytes = program.variables.values().iter().any(|it| it.shape.is_bytes())
        || order.iter().any(|&id| program.procedures[id].actions().any(allocates_bytes));
    if is_recursive && !has_bytes {
        cut_impossible_calls(program, entry);
    }
}

pub(super) fn cut_impossible_calls(program: &mut Program, entry: ProcId) {
    if program.dispatches.is_empty() {
        return;
    }
    let used = program.call_order(entry);
    let mut tests = Vec::new();
    for &id in &used {
        for block in program.procedures[id].blocks.values() {
            tests.extend(dispatch(program, id, block).map(|it| (id, it)));
        }
    }

    let values = Values::new(program, entry);
    tests.retain(|&(_, (pointer, function, _))| !values.may_be(pointer, function));
    for (id, (_, _, call)) in tests {
        let blocks = &mut program.procedures[id].blocks;
        let span = blocks[call].statements.first().map_or(blocks[call].span, |it| it.span);
        let terminator = Terminator::Unsupported(CUT.into());
        blocks[call] = Block { statements: Vec::new(), terminator, span };
    }
}

/// The pointer, the function's number and the block with its call, if this block tests for one.
fn dispatch(program: &Program, id: ProcId, block: &Block) -> Option<(ExprId, i64, BlockId)> {
    let Terminator::Branch { condition, then, .. } = block.terminator else { return None };
    let Expr::Compare(CompareOp::Equal, pointer, function) = program.exprs[condition] else {
        return None;
    };
    let is_call = program.dispatches.contains(&(id, then));
    Some((pointer, program.exprs.as_constant(function).filter(|_| is_call)?, then))
}
