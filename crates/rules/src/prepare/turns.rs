//! Finds where steps end, and where the program gives up on an input.

use rustc_hash::FxHashSet;
use wherefore_program::{
    Action, BinaryOp, Block, BlockId, Expr, ExprId, Exprs, ProcId, Procedure, Program, Statement,
    Terminator, VarId,
};
use wherefore_source::Span;

use super::flow::reads_world;

/// Makes a turn of each edge back into a loop that may read inputs for ever, as one that waits or
/// asks again does. A loop that counts its rounds stays within one step. Gives the new blocks.
pub(super) fn add_inner_turns(
    program: &mut Program,
    entry: ProcId,
    main_head: BlockId,
) -> Vec<BlockId> {
    let procedure = &program.procedures[entry];
    let order = procedure.block_order(Procedure::ENTRY);
    let mut predecessors = procedure.blocks.map(|_| Vec::new());
    let (mut passed, mut back_edges) = (procedure.blocks.map(|_| false), Vec::new());
    for &block in &order {
        passed[block] = true;
        for next in procedure.blocks[block].terminator.successors() {
            predecessors[next].push(block);
            if passed[next] && next != main_head {
                back_edges.push((block, next));
            }
        }
    }
    // The blocks from which `from` is reached without passing the head or an avoided block.
    let before = |from: BlockId, head: BlockId, is_avoided: &dyn Fn(BlockId) -> bool| {
        let (mut found, mut pending) = (FxHashSet::default(), vec![from]);
        while let Some(block) = pending.pop() {
            if !is_avoided(block) && found.insert(block) && block != head {
                pending.extend(&predecessors[block]);
            }
        }
        found
    };
    back_edges.retain(|&(from, head)| {
        let body = before(from, head, &|_| false);
        let tested = tested_variables(&program.exprs, procedure, &body);
        let counts = |id: BlockId| advances(&program.exprs, &procedure.blocks[id], &tested);
        body.iter().any(|&id| reads_world(&procedure.blocks[id]))
            && before(from, head, &counts).contains(&head)
    });
    let blocks = &mut program.procedures[entry].blocks;
    let add_turn = |(from, head): (BlockId, BlockId)| {
        let (statements, terminator) = (Vec::new(), Terminator::Goto(head));
        let turn = blocks.push(Block { statements, terminator, span: Span::NONE });
        blocks[from].terminator.redirect(head, turn);
        turn
    };
    back_edges.into_iter().map(add_turn).collect()
}

/// The variables on which leaving the loop depends.
fn tested_variables(exprs: &Exprs, procedure: &Procedure, body: &FxHashSet<BlockId>) -> Vec<VarId> {
    let mut tested = Vec::new();
    for block in body.iter().map(|&id| &procedure.blocks[id]) {
        if let Terminator::Branch { condition, .. } = block.terminator
            && block.terminator.successors().any(|next| !body.contains(&next))
        {
            exprs.walk(condition, &mut |_, expr| {
                if let Expr::Var(variable) = expr {
                    tested.push(variable);
                }
            });
        }
    }
    // A counter that the loop resets does not bound it.
    for statement in body.iter().flat_map(|&id| &procedure.blocks[id].statements) {
        if let Action::Assign { target, value } = statement.action
            && exprs.as_constant(value).is_some()
        {
            tested.retain(|&it| exprs[target] != Expr::Var(it));
        }
    }
    tested
}

/// Whether the block moves one of these variables on.
fn advances(exprs: &Exprs, block: &Block, tested: &[VarId]) -> bool {
    let uncast = |mut id: ExprId| {
        while let Expr::Cast(operand) = exprs[id] {
            id = operand;
        }
        id
    };
    block.statements.iter().any(|statement| {
        let Action::Assign { target, value } = statement.action else { return false };
        let moved = match exprs[uncast(value)] {
            Expr::Binary(
                BinaryOp::Add | BinaryOp::Subtract | BinaryOp::ShiftLeft | BinaryOp::ShiftRight,
                moved,
                by,
            )
            | Expr::Offset(moved, by)
                if exprs.as_constant(by).is_some() =>
            {
                uncast(moved)
            }
            _ => return false,
        };
        moved == target && matches!(exprs[target], Expr::Var(it) if tested.contains(&it))
    })
}

/// To leave `main` with a status of failure is a way to turn an input down.
pub(super) fn mark_failing_returns(program: &mut Program, entry: ProcId) {
    for block in program.procedures[entry].blocks.values_mut() {
        if let Terminator::Return(Some(status)) = block.terminator
            && program.exprs.as_constant(status).is_some_and(|status| status != 0)
        {
            block.statements.push(Statement { action: Action::Reject, span: block.span });
        }
    }
}

/// Whether the run ends here only because the program turns its input down.
pub(crate) fn gives_up(block: &Block) -> bool {
    matches!(block.statements.last(), Some(Statement { action: Action::Reject, .. }))
        && matches!(
            block.terminator,
            Terminator::Return(_) | Terminator::Exit | Terminator::Fail(_)
        )
}
