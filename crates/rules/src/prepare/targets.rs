//! Simplifies the places that the world writes to.

use wherefore_program::{
    Action, Expr, ExprId, Pointers, ProcId, Program, Shape, Site, Statement, Type, VarId, Variable,
};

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
