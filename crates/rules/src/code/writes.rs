//! Finds the cells that no step can change, so that they can be folded into the code.

use wherefore_program::interpret::Address;
use wherefore_program::{
    Action, BinaryOp, Expr, ExprId, Program, Statement, Table, Terminator, Type, VarId, Variable,
};

use super::layout::{Layout, StepBlocks};
use crate::prepare::Start;

/// What is known about a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pointer {
    Unset,
    Always(i64),
    /// Anywhere in the object that starts here.
    Into(i64),
    Any,
}

impl Pointer {
    fn object(self) -> Option<i64> {
        let (Self::Always(pointer) | Self::Into(pointer)) = self else { return None };
        Some(i64::from(Address::from_pointer(pointer).object) << 32)
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, known) | (known, Self::Unset) => known,
            _ if self == other => self,
            _ if self.object() == other.object() => self.object().map_or(Self::Any, Self::Into),
            _ => Self::Any,
        }
    }

    fn moved(self, cells: Option<i64>) -> Self {
        match (self, cells.and_then(|cells| i16::try_from(cells).ok())) {
            (Self::Always(pointer), Some(cells)) => Self::Always(pointer + i64::from(cells)),
            _ => self.object().map_or(self, Self::Into),
        }
    }
}

/// Follows pointer variables, so that a struct passed by address is as cheap as a global one.
pub(super) struct Writes<'a> {
    program: &'a Program,
    start: &'a Start,
    pointers: Table<VarId, Pointer>,
}

impl<'a> Writes<'a> {
    pub(super) fn new(program: &'a Program, start: &'a Start, blocks: &StepBlocks) -> Self {
        let initial = |(id, variable): (VarId, &Variable)| match start
            .memory
            .get(Address::from_pointer(start.pointer_to(id)))
        {
            _ if variable.address_taken => Pointer::Any,
            Some(pointer) => Pointer::Always(pointer),
            None if variable.owner.is_none() => Pointer::Any,
            None => Pointer::Unset,
        };
        let pointers = program.variables.iter().map(initial).collect();
        let mut writes = Self { program, start, pointers };
        let copies = pointer_copies(program, blocks);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(variable, value) in &copies {
                let value = value.map_or(Pointer::Any, |value| writes.pointer(value));
                let joined = writes.pointers[variable].join(value);
                changed |= std::mem::replace(&mut writes.pointers[variable], joined) != joined;
            }
        }
        writes
    }

    fn pointer(&self, id: ExprId) -> Pointer {
        match self.program.exprs[id] {
            Expr::Const(pointer) => Pointer::Always(pointer),
            Expr::Var(variable) => self.pointers[variable],
            Expr::Address(variable) => Pointer::Always(self.start.pointer_to(variable)),
            Expr::Offset(base, cells) => self.pointer(base).moved(self.index(cells)),
            _ => Pointer::Any,
        }
    }

    fn index(&self, id: ExprId) -> Option<i64> {
        match self.program.exprs[id] {
            Expr::Const(value) => Some(value),
            Expr::Binary(BinaryOp::Add, left, right) => {
                self.index(left)?.checked_add(self.index(right)?)
            }
            _ => None,
        }
    }

    fn place(&self, id: ExprId) -> Pointer {
        let start_of = |variable| Pointer::Always(self.start.pointer_to(variable));
        match self.program.exprs[id] {
            Expr::Var(variable) => start_of(variable),
            Expr::Cell(variable, offset) => start_of(variable).moved(self.index(offset)),
            Expr::Deref(pointer) => self.pointer(pointer),
            _ => Pointer::Any,
        }
    }

    pub(super) fn mark(&self, layout: &mut Layout, blocks: &StepBlocks) {
        let whole = |variable| Pointer::Into(self.start.pointer_to(variable));
        let mut written_anywhere = Vec::new();
        for statement in statements(self.program, blocks) {
            let target = statement.action.target();
            let written = match statement.action {
                Action::Declare { variable, .. } | Action::Call { result: Some(variable), .. } => {
                    whole(variable)
                }
                _ => target.map_or(Pointer::Unset, |target| self.place(target)),
            };
            match written {
                Pointer::Any => written_anywhere.extend(target.map(|id| self.program.exprs.ty(id))),
                Pointer::Always(pointer) | Pointer::Into(pointer) => {
                    let Some((first, length, at)) = layout.object_at(pointer) else { continue };
                    let cells = &mut layout.cells[first as usize..][..length as usize];
                    let span = if written == Pointer::Always(pointer) { 1 } else { cells.len() };
                    let cells = cells.iter_mut().skip(at as usize).take(span);
                    cells.for_each(|cell| cell.is_constant = false);
                }
                Pointer::Unset => {}
            }
        }
        written_anywhere.sort_unstable();
        written_anywhere.dedup();
        for cell in layout.cells.iter_mut().filter(|cell| cell.is_addressable) {
            cell.is_constant &= !written_anywhere.iter().any(|ty| ty.can_access(cell.ty));
        }
        for (id, variable) in self.program.variables.iter() {
            let home = layout.object_at(self.start.pointer_to(id));
            if let (Some(Type::Pointer), Pointer::Always(pointer), Some((slot, ..))) =
                (variable.scalar_type(), self.pointers[id], home)
            {
                let cell = &mut layout.cells[slot as usize];
                (cell.initial, cell.is_constant) = (Some(pointer), true);
            }
        }
    }
}

fn statements<'a>(
    program: &'a Program,
    blocks: &'a StepBlocks,
) -> impl Iterator<Item = &'a Statement> {
    blocks.iter().flat_map(move |(procedure, blocks)| {
        let blocks = blocks.iter().map(move |&id| &program.procedures[*procedure].blocks[id]);
        blocks.flat_map(|block| &block.statements)
    })
}

/// Each pointer variable that a step may set, with its new value if an expression gives it.
fn pointer_copies(program: &Program, blocks: &StepBlocks) -> Vec<(VarId, Option<ExprId>)> {
    let mut copies = Vec::new();
    let mut copy = |variable: VarId, value| {
        if program.variables[variable].scalar_type() == Some(Type::Pointer) {
            copies.push((variable, value));
        }
    };
    for statement in statements(program, blocks) {
        match (&statement.action, statement.action.target().map(|id| program.exprs[id])) {
            (&Action::Assign { value, .. }, Some(Expr::Var(variable))) => {
                copy(variable, Some(value))
            }
            (_, Some(Expr::Var(variable)))
            | (&Action::Declare { variable, zeroed: true, .. }, _) => {
                copy(variable, None);
            }
            (Action::Call { callee, arguments, result }, _) => {
                let callee = &program.procedures[*callee];
                for (&parameter, &argument) in callee.parameters.iter().zip(arguments) {
                    copy(parameter, Some(argument));
                }
                let Some(result) = result.filter(|_| callee.result == Some(Type::Pointer)) else {
                    continue;
                };
                for block in callee.blocks.values() {
                    if let Terminator::Return(Some(value)) = block.terminator {
                        copy(result, Some(value));
                    }
                }
            }
            _ => {}
        }
    }
    copies
}
