//! Supplies the main loop for a controller that has only a scan function.

use wherefore_program::{
    Action, BlockBuilder, InputSource, Piece, ProcId, Procedure, Program, Shape, Stream, Type,
    VarId, Variable,
};
use wherefore_source::{Diagnostic, nearest_name};

use super::flow::reads_world;

/// A function that the platform calls once in each cycle. Its parameters are inputs, and its
/// result is an output.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub function: String,
    /// A function without parameters that runs once before the first scan.
    pub init: Option<String>,
    /// Globals that the platform sets before each scan.
    pub inputs: Vec<String>,
}

/// Adds the loop as a procedure, and returns it.
pub(crate) fn add_main_loop(program: &mut Program, scan: &Scan) -> Result<ProcId, Diagnostic> {
    let function = procedure_named(program, &scan.function)?;
    let Procedure { span, result, ref parameters, .. } = program.procedures[function];
    let parameters = parameters.clone();
    let main =
        program.procedures.push(Procedure { name: "$scan".into(), span, ..Default::default() });
    let local = |program: &mut Program, like: Variable| {
        let variable = program.variables.push(Variable { owner: Some(main), ..like });
        program.procedures[main].locals.push(variable);
        variable
    };
    let temporary = |name: &str, ty| Variable::new(name, span, Shape::Scalar(ty), None);
    let call = |callee| Action::Call { callee, arguments: Box::default(), result: None };
    let mut code = BlockBuilder::default();
    for setup in program.initialiser.into_iter().chain(init_function(program, scan)?) {
        code.push(call(setup), span);
    }
    let head = code.new_block();
    code.enter(head);
    let globals = scan.inputs.iter().map(|name| global_named(program, name));
    let mut inputs = globals.collect::<Result<Vec<_>, _>>()?;
    let mut arguments = Vec::new();
    for parameter in parameters {
        let copy = local(program, program.variables[parameter].clone());
        inputs.push(copy);
        let copy = program.place_of(copy);
        arguments.push(copy);
        // In a condition, a parameter stands for the input, whatever the function does to it.
        let conditions = program.conditions.by_text.values_mut().flatten();
        conditions.for_each(|it| it.value = program.exprs.substitute(it.value, parameter, copy));
    }
    inputs.iter().try_for_each(|&input| check_input(&program.variables[input]))?;
    if inputs.is_empty() && !program.procedures_with(function, reads_world)[function] {
        inputs.push(local(program, temporary("$tick", Type::Bool)));
    }
    for input in inputs {
        let source = InputSource::Platform(program.variables[input].name.as_str().into());
        code.push(Action::Input { target: program.place_of(input), source }, span);
    }
    let enumeration = program.result_enumerations.get(&program.procedures[function].name).cloned();
    let result =
        result.map(|ty| local(program, Variable { enumeration, ..temporary("$result", ty) }));
    code.push(Action::Call { callee: function, arguments: arguments.into(), result }, span);
    if let Some(result) = result {
        let value = program.place_of(result);
        let is_text = program.exprs.ty(value) == Type::Pointer;
        let piece = if is_text { Piece::String(value) } else { Piece::Value(value) };
        let pieces = [Piece::Text("\n".into()), piece, Piece::Text("\n".into())].into();
        code.push(Action::Print { stream: Stream::Output, pieces }, span);
    }
    code.goto(head);
    program.procedures[main].blocks = code.finish();
    Ok(main)
}

fn check_input(variable: &Variable) -> Result<(), Diagnostic> {
    // A made-up symbol stands for an object whose fields are kept elsewhere.
    let is_value = |ty: Type| ty.is_integer() || ty == Type::Symbol && !variable.is_temporary();
    if variable.scalar_type().is_some_and(is_value) {
        return Ok(());
    }
    let name = variable.name.trim_start_matches('$');
    Err(Diagnostic::error(
        variable.span,
        format!("the input `{name}` is not a number, an enum or a string"),
    ))
}

fn init_function(program: &Program, scan: &Scan) -> Result<Option<ProcId>, Diagnostic> {
    let Some(name) = &scan.init else { return Ok(None) };
    let init = procedure_named(program, name)?;
    let Procedure { parameters, span, .. } = &program.procedures[init];
    if !parameters.is_empty() {
        return Err(Diagnostic::error(*span, format!("`{name}` must not have parameters")));
    }
    Ok(Some(init))
}

pub(super) fn procedure_named(program: &Program, name: &str) -> Result<ProcId, Diagnostic> {
    let names = program.procedures.iter().map(|(id, procedure)| (id, procedure.name.as_str()));
    the_one_named("function", name, &names.collect::<Vec<_>>())
}

fn global_named(program: &Program, name: &str) -> Result<VarId, Diagnostic> {
    let globals = program.variables.iter().filter(|(_, variable)| variable.owner.is_none());
    let names = globals.map(|(id, variable)| (id, variable.name.as_str()));
    the_one_named("global variable", name, &names.collect::<Vec<_>>())
}

/// A name may leave out the class that it belongs to.
fn the_one_named<Id: Copy>(kind: &str, name: &str, all: &[(Id, &str)]) -> Result<Id, Diagnostic> {
    let fits = |full: &str| full == name || full.rsplit('.').next() == Some(name);
    match all.iter().filter(|candidate| fits(candidate.1)).collect::<Vec<_>>()[..] {
        [only] => Ok(only.0),
        [] => {
            let error = Diagnostic::general(format!("the program has no {kind} `{name}`"));
            Err(match nearest_name(name, all.iter().map(|candidate| candidate.1)) {
                Some(nearest) => error.with_help(format!("the nearest name is `{nearest}`")),
                None => error,
            })
        }
        _ => Err(Diagnostic::general(format!("more than one {kind} is called `{name}`"))),
    }
}
