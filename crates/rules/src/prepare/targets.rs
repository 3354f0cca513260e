//! Simplifies the places that the world writes to.

use rustc_hash::FxHashSet;
use wherefore_program::{
    Action, Block, BlockId, Expr, ExprId, InputSource, Pointers, ProcId, Program, Shape, Site,
    Statement, Type, VarId, Variable,
};

/// A larger object that a function without a body may change just loses its values.
const MAX_INPUT_CELLS: u64 = 16;

/// Makes inputs of what a function without a body may write to a variable that holds no pointers.
/// Only in loops: the code that sets a controller up is to stay before its first step.
pub(crate) fn spell_out_clobbers(program: &mut Program, entry: ProcId) {
    for (procedure, block) in repeated_clobbers(program, entry) {
        let old = std::mem::take(&mut program.procedures[procedure].blocks[block].statements);
        for Statement { action, span } in old {
            let actions = match action {
                Action::Clobber { pointer } => changes(program, pointer),
                _ => None,
            };
            let new = actions.unwrap_or_else(|| vec![action]).into_iter();
            let statements = &mut program.procedures[procedure].blocks[block].statements;
            statements.extend(new.map(|action| Statement { action, span }));
        }
    }
}

/// The blocks with a [`Action::Clobber`] that are in a loop, or are called from one.
fn repeated_clobbers(program: &Program, entry: ProcId) -> Vec<(ProcId, BlockId)> {
    let clobbers = |block: &Block| {
        block.statements.iter().any(|it| matches!(it.action, Action::Clobber { .. }))
    };
    let leads_there = program.procedures_with(entry, clobbers);
    let (mut found, mut seen, mut pending) =
        (Vec::new(), FxHashSet::default(), vec![(entry, false)]);
    while let Some((procedure, is_repeated)) = pending.pop() {
        if !leads_there[procedure] || !seen.insert((procedure, is_repeated)) {
            continue;
        }
        for (id, block) in program.procedures[procedure].blocks.iter() {
            if clobbers(block) || block.callees().any(|it| leads_there[it]) {
                let is_repeated =
                    is_repeated || program.procedures[procedure].comes_back(id, |_| false);
                found.extend((is_repeated && clobbers(block)).then_some((procedure, id)));
                pending.extend(block.callees().map(|callee| (callee, is_repeated)));
            }
        }
    }
    found
}

fn changes(program: &mut Program, pointer: ExprId) -> Option<Vec<Action>> {
    let variable = match program.exprs[pointer] {
        Expr::Address(variable) => variable,
        Expr::Offset(base, cells) if program.exprs.as_constant(cells).is_some() => {
            return changes(program, base);
        }
        _ => return None,
    };
    let Variable { name, shape, read_only, .. } = program.variables[variable].clone();
    let count = shape.cells().filter(|_| !has_pointers(&shape))?;
    if read_only {
        return Some(Vec::new());
    } else if count > MAX_INPUT_CELLS {
        let action = Action::Declare { variable, lengths: Box::default(), zeroed: false };
        return (!may_be_watched(program, variable)).then(|| vec![action]);
    }
    let cells = (0..count).filter(|&at| shape.cell_type(at).is_integer());
    let input = |at: u64| {
        let place = match shape {
            Shape::Scalar(_) => Expr::Var(variable),
            _ => Expr::Cell(variable, program.exprs.constant(at as i64, Type::Index)),
        };
        let source = InputSource::Volatile(format!("{name}{}", shape.cell_path(at)).into());
        Action::Input { target: program.exprs.add(place, shape.cell_type(at)), source }
    };
    Some(cells.map(input).collect())
}

/// Conditions do not see that a cell has lost its value.
fn may_be_watched(program: &Program, variable: VarId) -> bool {
    let mut found = false;
    for condition in program.conditions.by_text.values().flatten() {
        program.exprs.walk(condition.value, &mut |_, expr| {
            found |= matches!(expr, Expr::Cell(it, _) if it == variable)
                || matches!(expr, Expr::Deref(_));
        });
    }
    found
}

fn has_pointers(shape: &Shape) -> bool {
    match shape.element() {
        Shape::Record(fields) => fields.iter().any(|field| has_pointers(&field.1)),
        scalar => *scalar == Shape::Scalar(Type::Pointer),
    }
}

fn has_arrays(shape: &Shape) -> bool {
    match shape {
        Shape::Record(fields) => fields.iter().any(|field| has_arrays(&field.1)),
        other => matches!(other, Shape::Array(..)),
    }
}

/// A step starts at an input statement, so that statement itself must not fault.
pub(super) fn make_inputs_safe(program: &mut Program, entry: ProcId) {
    let mut pointers = None;
    let mut repairs = Vec::new();
    for (id, block) in program.procedures[entry].blocks.iter() {
        for (at, statement) in block.statements.iter().enumerate() {
            let Action::Input { target, .. } = statement.action else { continue };
            let exprs = &program.exprs;
            let fixed_pointer = match exprs[target] {
                Expr::Var(_) => continue,
                Expr::Cell(variable, offset) if is_inside(program, variable, offset) => continue,
                Expr::Deref(pointer) => {
                    let pointers = pointers.get_or_insert_with(|| {
                        Pointers::new(program, &Vec::from_iter(program.procedures.ids()))
                    });
                    Some(pointer).filter(|&it| names_a_member(program, pointers, it))
                }
                _ => None,
            };
            repairs.push((id, at, target, fixed_pointer));
        }
    }
    for (block, at, place, fixed_pointer) in repairs.into_iter().rev() {
        let ty = if fixed_pointer.is_some() { Type::Index } else { program.exprs.ty(place) };
        let temporary = program.add_scalar("$read", Some(entry), ty);
        let statements = &mut program.procedures[entry].blocks[block].statements;
        let span = statements[at].span;
        if let Some(pointer) = fixed_pointer {
            // Formulas see such a place as it is read. All that can be wrong with it is null.
            let value = program.exprs.add(Expr::Length(pointer), ty);
            let action = Action::Assign { target: temporary, value };
            statements.insert(at, Statement { action, span });
        } else if let Action::Input { target, .. } = &mut statements[at].action {
            *target = temporary;
            let action = Action::Assign { target: place, value: temporary };
            statements.insert(at + 1, Statement { action, span });
        }
    }
}

fn is_inside(program: &Program, variable: VarId, offset: ExprId) -> bool {
    let (offset, cells) =
        (program.exprs.as_constant(offset), program.variables[variable].shape.cells());
    offset.zip(cells).is_some_and(|(offset, cells)| (offset as u64) < cells)
}

/// Whether the pointer, unless it is null, leads to a variable or to a member of a struct.
fn names_a_member(program: &Program, pointers: &Pointers, pointer: ExprId) -> bool {
    let (exprs, mut is_member) = (&program.exprs, false);
    let base = match exprs[pointer] {
        _ if exprs.confinement(pointer).is_some() => return false,
        Expr::Offset(base, cells) if exprs.as_constant(cells).is_some() => {
            is_member = true;
            base
        }
        _ => pointer,
    };
    let fits = |site: Site| {
        let Site::Variable(id) = site else { return false };
        let Variable { shape, read_only, .. } = &program.variables[id];
        !read_only && (!has_arrays(shape) || (is_member && matches!(shape, Shape::Record(_))))
    };
    matches!(exprs[base], Expr::Var(_)) && pointers.targets(base).into_iter().all(fits)
}
