//! A function without a body that a formula names is treated as a volatile variable is: it has a
//! value in each step, whether or not the code asks for it.

use wherefore_program::{
    Action, Block, BlockId, CompareOp, Expr, ExprId, ProcId, Program, Statement, Terminator, Type,
};
use wherefore_source::{Diagnostic, Span};

/// Makes each call that may be a watched one a read of that one's variable.
pub(super) fn watch_calls(
    program: &mut Program,
    entry: ProcId,
    watched: &[ExprId],
) -> Result<(), Diagnostic> {
    for (call, variable) in program.conditions.calls.clone() {
        let cell = program.place_of(variable);
        for block in program.procedures[entry].blocks.ids().filter(|_| watched.contains(&cell)) {
            for at in (0..program.procedures[entry].blocks[block].statements.len()).rev() {
                watch(program, (entry, block, at), &call, cell)?;
            }
        }
    }
    Ok(())
}

fn watch(
    program: &mut Program,
    (entry, block, at): (ProcId, BlockId, usize),
    call: &str,
    cell: ExprId,
) -> Result<(), Diagnostic> {
    let statements = &program.procedures[entry].blocks[block].statements;
    let Statement { action: Action::Input { target, ref source }, span } = statements[at] else {
        return Ok(());
    };
    let Some(wanted) = source.arguments_for(call) else { return Ok(()) };
    let saved = statements[..at].iter().rev().map_while(|it| match it.action {
        Action::Assign { target, .. } if let Expr::Var(variable) = program.exprs[target] => {
            (program.variables[variable].name == "$argument").then_some(target)
        }
        _ => None,
    });
    let saved = Vec::from_iter(saved.take(wanted.len()));
    if saved.len() < wanted.len() {
        let message = format!("a formula names `{call}`, and this call may or may not be that one");
        return Err(Diagnostic::error(span, message)
            .with_help("put the arguments into variables before the call"));
    }
    let mut condition = program.exprs.constant(1, Type::Bool);
    for (&argument, number) in saved.iter().rev().zip(wanted) {
        let ty = program.exprs.ty(argument);
        if ty.number(ty.wrap(number as i64)) != number {
            return Ok(());
        }
        let number = program.exprs.constant(ty.wrap(number as i64), ty);
        let fits = program.exprs.add(Expr::Compare(CompareOp::Equal, argument, number), Type::Bool);
        condition = program.exprs.add_folded(Expr::And(condition, fits), Type::Bool);
    }
    let value = program.add_scalar("$read", Some(entry), program.exprs.ty(cell));
    program.volatile_reads.insert(value, cell);
    let source = wherefore_program::InputSource::Function(call.into());
    let actions = [Action::Input { target: value, source }, Action::Assign { target, value }];
    let read = Vec::from(actions.map(|action| Statement { action, span }));
    let blocks = &mut program.procedures[entry].blocks;
    if saved.is_empty() {
        blocks[block].statements.splice(at..=at, read);
        return Ok(());
    }
    // The other way saves the arguments again, for the next watched call to find.
    let again = saved.iter().rev().map(|&it| Action::Assign { target: it, value: it });
    let terminator = Terminator::Goto(blocks.split(block, at + 1));
    let otherwise = blocks.split(block, at);
    blocks[otherwise].statements.splice(..0, again.map(|action| Statement { action, span }));
    let then = blocks.push(Block { statements: read, terminator, span: Span::NONE });
    blocks[block].terminator = Terminator::Branch { condition, then, otherwise };
    Ok(())
}
