//! Makes outputs of the variables that are observed: lines such as `valve=1`. A volatile cell prints
//! one at each write, and any other cell one as each step ends.

use wherefore_program::{
    Action, Block, BlockBuilder, BlockId, CompareOp, Expr, ExprId, Piece, ProcId, Procedure,
    Program, Statement, Stream, Terminator, Type,
};
use wherefore_source::{Diagnostic, Span};

use super::named::{Cell, cells_named, require_value};
use super::turns::gives_up;
use super::volatile::{sameness, written_place};

/// The observed cells. The front end has seen to the functions.
pub(crate) fn observed_cells(
    program: &mut Program,
    names: &[String],
) -> Result<Vec<Cell>, Diagnostic> {
    let mut all = Vec::new();
    for name in names.iter().filter(|name| !program.boundary.observed.contains(*name)) {
        let with_option = |error: Diagnostic| match error.help() {
            Some(_) => error,
            None => error.with_help("--observe takes functions, globals and their members"),
        };
        for cell in cells_named(program, name).map_err(with_option)? {
            require_value(&program.variables[cell.0], cell.1, "output")?;
            if !all.contains(&cell) {
                all.push(cell);
            }
        }
    }
    let names = all.iter().map(|&(id, offset)| program.variables[id].cell_name(offset));
    program.boundary.observed.extend(names);
    // Two versions of a struct may have their members in different orders.
    all.sort_by_cached_key(|&(id, offset)| program.variables[id].cell_name(offset));
    Ok(all)
}

fn print(program: &mut Program, (id, offset): Cell) -> Action {
    let mut value = program.place_in(id, offset);
    if program.exprs.ty(value) == Type::Bool {
        value = program.exprs.add(Expr::Cast(value), Type::U8);
    }
    let start = format!("\n{}=", program.variables[id].cell_name(offset));
    let pieces = [Piece::Text(start.into()), Piece::Value(value), Piece::Text("\n".into())];
    Action::Print { stream: Stream::Output, pieces: pieces.into() }
}

fn is_volatile(program: &Program, (id, offset): Cell) -> bool {
    program.variables[id].is_volatile_at(offset)
}

pub(super) fn show_writes(program: &mut Program, entry: ProcId, cells: &[Cell]) {
    let cells = Vec::from_iter(cells.iter().copied().filter(|&it| is_volatile(program, it)));
    for procedure in program.call_order(entry).into_iter().filter(|_| !cells.is_empty()) {
        for block in program.procedures[procedure].blocks.ids() {
            for at in (0..program.procedures[procedure].blocks[block].statements.len()).rev() {
                for &cell in &cells {
                    show_write(program, (procedure, block, at), cell);
                }
            }
        }
    }
}

fn show_write(program: &mut Program, (procedure, block, at): (ProcId, BlockId, usize), cell: Cell) {
    let Statement { action, span } =
        program.procedures[procedure].blocks[block].statements[at].clone();
    let Some(written) = written_place(program, &action) else { return };
    let place = program.place_in(cell.0, cell.1);
    let Some(condition) = sameness(program, written, place) else { return };
    let line = Statement { action: print(program, cell), span };
    let is_sure = program.exprs.as_constant(condition).is_some();
    let blocks = &mut program.procedures[procedure].blocks;
    if is_sure {
        return blocks[block].statements.insert(at + 1, line);
    }
    let otherwise = blocks.split(block, at + 1);
    let (statements, terminator) = (vec![line], Terminator::Goto(otherwise));
    let then = blocks.push(Block { statements, terminator, span: Span::NONE });
    blocks[block].terminator = Terminator::Branch { condition, then, otherwise };
}

fn placeless(action: Action) -> Statement {
    Statement { action, span: Span::NONE }
}

fn set(program: &mut Program, target: ExprId, truth: bool) -> Statement {
    placeless(Action::Assign { target, value: program.exprs.constant(truth.into(), Type::Bool) })
}

/// Shows the other cells on the way back to each turn, and where the program ends itself.
pub(super) fn show_values(program: &mut Program, entry: ProcId, turns: &[BlockId], cells: &[Cell]) {
    let cells = Vec::from_iter(cells.iter().copied().filter(|&it| !is_volatile(program, it)));
    if cells.is_empty() {
        return;
    }
    let (used, span) = (program.call_order(entry), program.procedures[entry].span);
    let mut code = BlockBuilder::default();
    if let Some(is_idle) = watch_rejections(program, (entry, turns), &cells) {
        let (end, shown) = (code.new_block(), code.new_block());
        code.branch(is_idle, end, shown, Span::NONE);
        code.enter(shown);
    }
    cells.iter().for_each(|&cell| code.push(print(program, cell), span));
    let (name, blocks) = ("$show".to_owned(), code.finish());
    let callee = program.procedures.push(Procedure { name, blocks, ..Procedure::default() });
    let call = placeless(Action::Call { callee, arguments: Box::default(), result: None });
    for id in used {
        for block in program.procedures[id].blocks.values_mut() {
            let leaves = id == entry && matches!(block.terminator, Terminator::Return(_));
            if gives_up(block) {
                block.statements.insert(block.statements.len() - 1, call.clone());
            } else if leaves || matches!(block.terminator, Terminator::Exit) {
                block.statements.push(call.clone());
            }
        }
    }
    for &turn in turns {
        let procedure = &mut program.procedures[entry];
        let later = procedure.block_order(turn);
        let (statements, terminator) = (vec![call.clone()], Terminator::Goto(turn));
        let shown = procedure.blocks.push(Block { statements, terminator, span: Span::NONE });
        later.into_iter().for_each(|it| procedure.blocks[it].terminator.redirect(turn, shown));
    }
}

/// A step that turns its input down and leaves the cells as they were must print nothing, or it
/// would not count as rejected. Gives the condition for that, if the program has such steps.
fn watch_rejections(
    program: &mut Program,
    (entry, turns): (ProcId, &[BlockId]),
    cells: &[Cell],
) -> Option<ExprId> {
    let rejects =
        |it: &Action| matches!(it, Action::Reject | Action::Print { stream: Stream::Error, .. });
    if !program.procedures.values().iter().flat_map(Procedure::actions).any(rejects) {
        return None;
    }
    let is_rejecting = program.add_scalar("$rejecting", None, Type::Bool);
    let raise = set(program, is_rejecting, true);
    for procedure in program.procedures.values_mut() {
        for block in procedure.blocks.values_mut() {
            if let Some(at) = block.statements.iter().position(|it| rejects(&it.action)) {
                block.statements.insert(at, raise.clone());
            }
        }
    }
    let (mut is_idle, mut resets) = (is_rejecting, vec![set(program, is_rejecting, false)]);
    for &(id, offset) in cells {
        let value = program.place_in(id, offset);
        let target = program.add_scalar("$shown", None, program.exprs.ty(value));
        let is_same = program.exprs.add(Expr::Compare(CompareOp::Equal, value, target), Type::Bool);
        is_idle = program.exprs.add(Expr::And(is_idle, is_same), Type::Bool);
        resets.push(placeless(Action::Assign { target, value }));
    }
    for &turn in turns {
        program.procedures[entry].blocks[turn].statements.splice(..0, resets.iter().cloned());
    }
    Some(is_idle)
}
