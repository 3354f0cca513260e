//! Moves every input into the entry procedure, so that between steps no call is in progress.

use wherefore_program::{Action, Block, BlockId, ProcId, Program, Statement, Table};
use wherefore_source::Diagnostic;

use super::flow::reads_input;

/// Reached by recursion through an input, or by very many paths of calls to one.
const MAX_INLINED_CALLS: usize = 2000;

pub(crate) fn inline_readers(program: &mut Program, entry: ProcId) -> Result<(), Diagnostic> {
    let reading = program.procedures_with(entry, reads_input);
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
            program.inline_call(entry, BlockId::from(next), position);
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
            blocks.split(id, position);
        }
    }
}
