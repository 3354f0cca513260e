//! Moves every input into the entry procedure, so that between steps no call is in progress.

use wherefore_program::{
    Action, Block, BlockId, Expr, ExprId, ProcId, Program, Shape, Statement, Table, Terminator,
    Type, VarId, Variable,
};
use wherefore_source::{Diagnostic, Span};

use super::flow::{procedures_with, reads_input};

/// Reached by recursion through an input, or by very many paths of calls to one.
const MAX_INLINED_CALLS: usize = 2000;

pub(crate) fn inline_readers(program: &mut Program, entry: ProcId) -> Result<(), Diagnostic> {
    let reading = procedures_with(program, entry, reads_input);
    let is_reader = |statement: &Statement| match statement.action {
        Action::Call { callee, .. } => reading[callee],
        _ => false,
    };
    // For each block, the calls that were inlined on the way to it.
    let mut enclosing = vec![vec![entry]; program.procedures[entry].blocks.len()];
    let (mut next, mut inlined) = (0, 0);
    while let Some(block) = program.procedures[entry].blocks.values().get(next) {
        if let Some(position) = block.statements.iter().position(is_reader) {
            let Statement { action: Action::Call { callee, .. }, span } =
                block.statements[position]
            else {
                unreachable!("only calls are readers");
            };
            inlined += 1;
            if enclosing[next].contains(&callee) {
                return Err(Diagnostic::error(span, "a function that reads input calls itself"));
            } else if inlined > MAX_INLINED_CALLS {
                let message = format!("more than {MAX_INLINED_CALLS} calls lead to an input");
                return Err(Diagnostic::error(span, message));
            }
            inline_call(program, entry, BlockId::from(next), position);
            enclosing.push(enclosing[next].clone());
            let inner = [&enclosing[next][..], &[callee]].concat();
            enclosing.resize(program.procedures[entry].blocks.len(), inner);
        }
        next += 1;
    }
    Ok(())
}

/// Afterwards a step always starts at the start of a block.
pub(super) fn start_blocks_at_inputs(blocks: &mut Table<BlockId, Block>) {
    let is_input = |statement: &Statement| matches!(statement.action, Action::Input { .. });
    for id in blocks.ids() {
        while let Some(position @ 1..) = blocks[id].statements.iter().rposition(is_input) {
            split_block(blocks, id, position);
        }
    }
}

/// Moves the statements from `position` on into a new block, and returns it.
pub(super) fn split_block(
    blocks: &mut Table<BlockId, Block>,
    id: BlockId,
    position: usize,
) -> BlockId {
    let rest = BlockId::from(blocks.len());
    let block = &mut blocks[id];
    let statements = block.statements.split_off(position);
    let terminator = std::mem::replace(&mut block.terminator, Terminator::Goto(rest));
    let span = std::mem::take(&mut block.span);
    blocks.push(Block { statements, terminator, span })
}

/// Appends the rest of the block, then a copy of the callee. Its variables are shared between
/// copies, which is right as long as it is not recursive.
fn inline_call(program: &mut Program, entry: ProcId, at: BlockId, position: usize) {
    let caller = &mut program.procedures[entry].blocks;
    let after = split_block(caller, at, position + 1);
    let Some(Statement { action: Action::Call { callee, arguments, result }, span }) =
        caller[at].statements.pop()
    else {
        unreachable!("the position is a call's");
    };
    let first = caller.len() as u32;
    caller[at].terminator = Terminator::Goto(BlockId(first));
    let body = program.procedures[callee].clone();
    for &variable in body.parameters.iter().chain(&body.locals) {
        if program.variables[variable].owner.replace(entry) != Some(entry) {
            program.procedures[entry].locals.push(variable);
        }
    }
    for (&parameter, &value) in body.parameters.iter().zip(&arguments) {
        let statement = assignment(program, parameter, value, span);
        program.procedures[entry].blocks[at].statements.push(statement);
    }
    for mut block in body.blocks.values().iter().cloned() {
        match &mut block.terminator {
            Terminator::Goto(target) => target.0 += first,
            Terminator::Branch { then, otherwise, .. } => {
                then.0 += first;
                otherwise.0 += first;
            }
            &mut Terminator::Return(value) => {
                block.statements.extend(result.map(|variable| match value {
                    Some(value) => assignment(program, variable, value, block.span),
                    None => {
                        let lengths = Box::default();
                        Statement {
                            action: Action::Declare { variable, lengths, zeroed: false },
                            span,
                        }
                    }
                }));
                block.terminator = Terminator::Goto(after);
            }
            _ => {}
        }
        program.procedures[entry].blocks.push(block);
    }
}

pub(crate) fn place_of(program: &mut Program, variable: VarId) -> ExprId {
    let ty = program.variables[variable].shape.cell_type(0);
    program.exprs.add(Expr::Var(variable), ty)
}

/// The place of a new local.
pub(super) fn temporary(program: &mut Program, owner: ProcId, ty: Type) -> ExprId {
    let variable = Variable::new("$read", Span::NONE, Shape::Scalar(ty), Some(owner));
    let variable = program.variables.push(variable);
    program.procedures[owner].locals.push(variable);
    place_of(program, variable)
}

fn assignment(program: &mut Program, variable: VarId, value: ExprId, span: Span) -> Statement {
    Statement { action: Action::Assign { target: place_of(program, variable), value }, span }
}
