//! The cells that are defined elsewhere, such as calibration values. Each starts with any value,
//! which the first step reads, so that a trace shows it.

use rustc_hash::FxHashSet;
use wherefore_program::interpret::{Address, Memory};
use wherefore_program::{
    Action, Block, Expr, ExprId, Initial, InputSource, Procedure, Program, Statement, Terminator,
    VarId,
};
use wherefore_source::Span;

use super::Reactor;
use super::named::is_value;
use crate::tuning::MAX_CALIBRATION_CELLS;

/// Whether the cell has the value that it has had from the start, and that is any value.
pub(super) fn is_calibration(program: &Program, memory: &Memory, cell: Address) -> bool {
    let variable = memory.object(cell.object).and_then(|it| it.variable);
    variable.map(|id| &program.variables[id]).is_some_and(|it| {
        it.owner.is_none()
            && matches!(it.initial, Initial::Unknown)
            && it.shape.cells().is_some_and(|cells| cells <= MAX_CALIBRATION_CELLS)
            && !it.is_volatile_at(cell.offset as u64)
    })
}

/// Makes the run wait for an input before it does anything. Gives the block for after that.
pub(super) fn wait_at_entry(
    program: &mut Program,
    reactor: &mut Reactor,
    target: ExprId,
) -> wherefore_program::BlockId {
    let blocks = &mut program.procedures[reactor.entry].blocks;
    let moved = blocks.push(blocks[Procedure::ENTRY].clone());
    blocks.values_mut().iter_mut().for_each(|it| it.terminator.redirect(Procedure::ENTRY, moved));
    let (action, span) = (Action::Input { target, source: InputSource::Start }, Span::NONE);
    let statements = vec![Statement { action, span }];
    blocks[Procedure::ENTRY] = Block { statements, terminator: Terminator::Goto(moved), span };
    let turns = std::mem::take(&mut reactor.turns[Procedure::ENTRY]);
    reactor.turns.push(turns);
    moved
}

/// A statement for each cell of a global that has no value in `memory`, and that may be read.
pub(super) fn inputs(program: &mut Program, reactor: &Reactor, memory: &Memory) -> Vec<Statement> {
    let mut cells = Vec::new();
    for (id, variable) in program.variables.iter().filter(|it| it.1.owner.is_none()) {
        let Some(object) = memory.home(id).and_then(|it| memory.object(it)) else { continue };
        let offsets = (0..object.length).take_while(|_| object.length <= MAX_CALIBRATION_CELLS);
        let is_open = |&at: &u64| {
            object.get(at).is_none() && is_value(variable, at) && !variable.is_volatile_at(at)
        };
        cells.extend(offsets.filter(is_open).map(|offset| (id, offset)));
    }
    if cells.is_empty() {
        return Vec::new();
    }
    let uses = Uses::of(program, reactor);
    cells.retain(|&(id, offset)| {
        [None, Some(offset)].iter().any(|&it| uses.read.contains(&(id, it)))
            && !uses.supplied.contains(&(id, Some(offset)))
    });
    let input = |(id, offset): (VarId, u64)| {
        let variable = &program.variables[id];
        let (source, span) =
            (InputSource::Calibration(variable.cell_name(offset).into()), variable.span);
        Statement { action: Action::Input { target: program.place_in(id, offset), source }, span }
    };
    cells.into_iter().map(input).collect()
}

/// Cells of variables. `None` stands for all of them.
#[derive(Default)]
struct Uses {
    read: FxHashSet<(VarId, Option<u64>)>,
    /// The platform sets these before each scan.
    supplied: FxHashSet<(VarId, Option<u64>)>,
}

impl Uses {
    fn of(program: &Program, reactor: &Reactor) -> Self {
        let (exprs, mut this) = (&program.exprs, Self::default());
        let cell = |expr| match expr {
            Expr::Var(id) => Some((id, Some(0))),
            Expr::Cell(id, offset) => Some((id, exprs.as_constant(offset).map(|it| it as u64))),
            Expr::Address(id) => Some((id, None)),
            _ => None,
        };
        let mut read = |root| exprs.walk(root, &mut |_, expr| this.read.extend(cell(expr)));
        for id in program.call_order(reactor.entry) {
            for action in program.procedures[id].actions() {
                action.for_each_operand(&mut read);
                action.target().into_iter().flat_map(|it| exprs[it].operands()).for_each(&mut read);
                if let Action::Input { target, source: InputSource::Platform(_) } = *action {
                    this.supplied.extend(cell(exprs[target]));
                }
            }
            let blocks = program.procedures[id].blocks.values().iter();
            blocks.filter_map(|it| it.terminator.operand()).for_each(&mut read);
        }
        program.conditions.by_text.values().flatten().for_each(|it| read(it.value));
        this
    }
}
