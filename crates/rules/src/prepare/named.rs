//! Finds the functions and the cells that an option names.

use wherefore_program::{ProcId, Program, Type, VarId, Variable};
use wherefore_source::{Diagnostic, nearest_name};

use crate::tuning::MAX_NAMED_CELLS;

/// A variable, and an offset in it.
pub(super) type Cell = (VarId, u64);

pub(super) fn procedure_named(program: &Program, name: &str) -> Result<ProcId, Diagnostic> {
    let all = || program.procedures.iter().map(|(id, procedure)| (id, procedure.name.as_str()));
    let fitting = all().filter(|it| it.1 == name || it.1.rsplit('.').next() == Some(name));
    the_only("function", name, fitting.map(|it| it.0).collect(), all().map(|it| it.1))
}

/// `in->level`, `*in.level` and `in.level` are all the same here.
fn plain(name: &str) -> String {
    name.trim_start_matches('*').replace("->", ".").replace(' ', "")
}

fn starts_with_part(path: &str, part: &str) -> bool {
    path.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// All cells of a global, or of a member or an element of one. A field of Java may go without the
/// object that has it.
pub(super) fn cells_named(program: &Program, name: &str) -> Result<Vec<Cell>, Diagnostic> {
    let is_java = program.language == wherefore_program::Language::Java;
    let globals = || {
        let variables = program.variables.iter();
        variables.filter(|(_, it)| it.owner.is_none() && !it.is_temporary() && !it.name.is_empty())
    };
    let wanted = plain(name);
    let mut found = Vec::new();
    for (id, variable) in globals() {
        if !is_java && !starts_with_part(&wanted, &plain(&variable.name)) {
            continue;
        }
        let fits = |&offset: &u64| {
            let own = plain(&variable.cell_name(offset));
            let inner = own.match_indices('.').map(|(at, _)| &own[at + 1..]).filter(|_| is_java);
            let is_field = is_java && !own.contains('.') && wanted == format!("this.{own}");
            is_field || inner.chain([&*own]).any(|it| starts_with_part(it, &wanted))
        };
        let count = variable.shape.cells().unwrap_or(0);
        if count > MAX_NAMED_CELLS {
            let message = format!("`{}` has more than {MAX_NAMED_CELLS} cells", variable.name);
            return Err(Diagnostic::error(variable.span, message));
        }
        let cells = (0..count).filter(|&at| variable.shape.cell_type(at) != Type::Gap);
        let cells = Vec::from_iter(cells.filter(fits).map(|offset| (id, offset)));
        found.extend((!cells.is_empty()).then_some(cells));
    }
    // The fields of an object that exists once are variables of their own.
    let is_inside =
        |cells: &Vec<Cell>| program.variables[cells[0].0].name.starts_with(&format!("{wanted}."));
    if found.len() > 1 && found.iter().all(is_inside) {
        return Ok(found.concat());
    }
    let names = globals().flat_map(|(_, it)| {
        let cells = it.shape.cells().unwrap_or(0).min(MAX_NAMED_CELLS);
        (0..cells).map(|at| it.cell_name(at)).chain([it.name.clone()])
    });
    let names = if found.is_empty() { names.collect() } else { Vec::new() };
    the_only("global variable", name, found, names.iter().map(String::as_str))
}

/// Whether a cell holds a number, an enum or a string.
pub(super) fn is_value(variable: &Variable, offset: u64) -> bool {
    match variable.shape.cell_type(offset) {
        // A made-up symbol stands for an object whose fields are kept elsewhere.
        Type::Symbol => !variable.is_temporary(),
        ty => {
            ty.is_arithmetic()
                && !variable.traits_at(offset).is_some_and(|it| it.is_function_pointer)
        }
    }
}

/// `role` is `input` or `output`.
pub(super) fn require_value(
    variable: &Variable,
    offset: u64,
    role: &str,
) -> Result<(), Diagnostic> {
    if is_value(variable, offset) {
        return Ok(());
    }
    let name = variable.cell_name(offset);
    let name = name.trim_start_matches('$');
    let message = format!("the {role} `{name}` is not a number, an enum or a string");
    Err(Diagnostic::error(variable.span, message))
}

fn the_only<'a, T>(
    kind: &str,
    name: &str,
    mut found: Vec<T>,
    names: impl Iterator<Item = &'a str>,
) -> Result<T, Diagnostic> {
    match (found.pop(), found.is_empty()) {
        (Some(only), true) => Ok(only),
        (Some(_), false) => {
            Err(Diagnostic::general(format!("more than one {kind} is called `{name}`")))
        }
        (None, _) => {
            let error = Diagnostic::general(format!("the program has no {kind} `{name}`"));
            Err(match nearest_name(name, names) {
                Some(nearest) => error.with_help(format!("the nearest name is `{nearest}`")),
                None => error,
            })
        }
    }
}
