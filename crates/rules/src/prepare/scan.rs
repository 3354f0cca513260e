//! Supplies the main loop for a controller that has only functions for its platform to call.

use std::collections::BTreeSet;
use std::sync::Arc;

use wherefore_program::{
    Action, BlockBuilder, CompareOp, Enumeration, Expr, ExprId, InputSource, Piece, Platform,
    ProcId, Procedure, Program, Shape, Stream, Terminator, Type, VarId, Variable,
};
use wherefore_source::{Diagnostic, Span};

use super::flow::reads_world;
use super::named::{Cell, cells_named, procedure_named, require_value};
use super::parameters::{Passing, Supplies, Supply};

/// A call that the platform makes.
#[derive(Clone, Debug)]
pub(crate) struct PlatformCall {
    pub(crate) function: ProcId,
    pub(crate) arguments: Vec<Supply>,
    /// The cells that it sets for this call.
    pub(crate) inputs: Vec<Cell>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ScanLoop {
    pub(crate) inits: Vec<PlatformCall>,
    pub(crate) scans: Vec<PlatformCall>,
    /// The cells that it sets before each scan.
    pub(crate) inputs: Vec<Cell>,
    /// The pointers in its objects, each with the object that it leads to.
    pub(crate) links: Vec<(Cell, Supply)>,
    /// Whether each cycle starts with the input that says which function is called.
    pub(crate) names_entry: bool,
}

impl ScanLoop {
    /// All that the platform keeps for the parameters, each once.
    pub(crate) fn supplies(&self) -> Vec<&Supply> {
        let arguments = self.scans.iter().chain(&self.inits).flat_map(|call| &call.arguments);
        let mut all = Vec::from_iter(arguments.chain(self.links.iter().map(|it| &it.1)));
        all.sort_by_key(|it| it.variable);
        all.dedup_by_key(|it| it.variable);
        all
    }
}

/// Adds the loop as a procedure, and returns it.
pub(crate) fn add_main_loop(
    program: &mut Program,
    platform: &Platform,
) -> Result<(ProcId, ScanLoop), Diagnostic> {
    let span = program.procedures[procedure_named(program, &platform.scans[0])?].span;
    let main =
        program.procedures.push(Procedure { name: "$scan".into(), span, ..Default::default() });
    let (mut supplies, mut plan) = (Supplies::new(main), ScanLoop::default());
    for (names, is_scan) in [(&platform.scans, true), (&platform.inits, false)] {
        for name in names {
            let function = procedure_named(program, name)?;
            let calls = if is_scan { &mut plan.scans } else { &mut plan.inits };
            if !is_scan || calls.iter().all(|known| known.function != function) {
                let arguments = supplies.of(program, function, is_scan)?;
                calls.push(PlatformCall { function, arguments, inputs: Vec::new() });
            }
        }
    }
    // The calls alone tell which cells of the objects are inputs.
    plan.names_entry = true;
    Writer { program, main, code: BlockBuilder::default() }.write(&plan);
    let mut open: BTreeSet<Cell> = supplies.input_cells(program)?;
    for name in &platform.inputs {
        let mut cells = cells_named(program, name)?;
        // Any use of a number that is not modelled is refused where it stands.
        let is_whole = cells.len() > 1;
        cells.retain(|it| {
            !is_whole || program.variables[it.0].shape.cell_type(it.1) != Type::Opaque
        });
        for cell in cells {
            require_value(&program.variables[cell.0], cell.1, "input")?;
            if !plan.inputs.contains(&cell) {
                plan.inputs.push(cell);
            }
        }
    }
    open.retain(|cell| !plan.inputs.contains(cell));
    for call in &mut plan.scans {
        for Supply { variable, passing, .. } in &call.arguments {
            match passing {
                Passing::Scalar => call.inputs.push((*variable, 0)),
                _ => {
                    let objects = supplies.reached_from(*variable);
                    call.inputs.extend(open.iter().filter(|cell| objects.contains(&cell.0)));
                }
            }
        }
    }
    plan.links = supplies.links;
    plan.names_entry = match &plan.scans[..] {
        // Every scan is a step, and so needs an input.
        [only] => {
            plan.inputs.is_empty()
                && only.inputs.is_empty()
                && !always_reads(program, only.function)
        }
        _ => true,
    };
    Writer { program, main, code: BlockBuilder::default() }.write(&plan);
    Ok((main, plan))
}

/// Whether the function cannot return before it has read an input.
fn always_reads(program: &Program, function: ProcId) -> bool {
    let mut reads = program.procedures.map(|_| false);
    for id in program.call_order(function).into_iter().rev() {
        let blocks = &program.procedures[id].blocks;
        let (mut seen, mut pending) = (blocks.map(|_| false), vec![Procedure::ENTRY]);
        let mut returns = false;
        while let Some(at) = pending.pop() {
            let block = &blocks[at];
            let has_input = reads_world(block) || block.callees().any(|callee| reads[callee]);
            if !std::mem::replace(&mut seen[at], true) && !has_input {
                returns |= matches!(block.terminator, Terminator::Return(_));
                pending.extend(block.terminator.successors());
            }
        }
        reads[id] = !returns && program.procedures_with(id, reads_world)[id];
    }
    reads[function]
}

struct Writer<'a> {
    program: &'a mut Program,
    main: ProcId,
    code: BlockBuilder,
}

impl Writer<'_> {
    fn write(mut self, plan: &ScanLoop) {
        let span = self.program.procedures[self.main].span;
        if let Some(callee) = self.program.initialiser {
            self.code.push(Action::Call { callee, arguments: Box::default(), result: None }, span);
        }
        plan.inits.iter().for_each(|call| self.call(call, None));
        // A formula sees the parameters of all scans, also before their first calls.
        let parameters = plan.scans.iter().flat_map(|call| &call.arguments);
        for supply in parameters.filter(|it| plan.scans.len() > 1 && it.passing == Passing::Scalar)
        {
            let (variable, lengths) = (supply.variable, Box::default());
            self.code.push(Action::Declare { variable, lengths, zeroed: true }, span);
        }
        let head = self.code.new_block();
        self.code.enter(head);
        let entry = plan.names_entry.then(|| self.choose_entry(plan, span));
        self.read(&plan.inputs, span);
        for (number, call) in (0..).zip(&plan.scans) {
            let next = self.code.new_block();
            if let Some(entry) = entry.filter(|_| number + 1 < plan.scans.len() as i64) {
                let (exprs, then) = (&mut self.program.exprs, self.code.new_block());
                let number = exprs.constant(number, exprs.ty(entry));
                let is_it = exprs.add(Expr::Compare(CompareOp::Equal, entry, number), Type::Bool);
                self.code.branch(is_it, then, next, Span::NONE);
                self.code.enter(then);
            }
            self.scan(call);
            self.code.goto(head);
            self.code.enter(next);
        }
        self.program.procedures[self.main].blocks = self.code.finish();
    }

    fn temporary(&mut self, name: &str, ty: Type, enumeration: Option<Arc<Enumeration>>) -> VarId {
        let span = self.program.procedures[self.main].span;
        let variable = Variable::new(name, span, Shape::Scalar(ty), Some(self.main));
        let id = self.program.variables.push(Variable { enumeration, ..variable });
        self.program.procedures[self.main].locals.push(id);
        id
    }

    fn choose_entry(&mut self, plan: &ScanLoop, span: Span) -> ExprId {
        let names = plan.scans.iter().map(|it| self.program.procedures[it.function].name.clone());
        let enumeration = Enumeration { constants: names.zip(0..).collect() };
        let types = [Type::Bool, Type::U8, Type::U32];
        let ty = types.into_iter().find(|ty| ty.bounds().1 >= plan.scans.len() as i128);
        let variable = self.temporary("$entry", ty.unwrap_or(Type::U64), Some(enumeration.into()));
        let target = self.program.place_of(variable);
        self.code.push(Action::Input { target, source: InputSource::Entry }, span);
        target
    }

    fn read(&mut self, cells: &[Cell], span: Span) {
        for &(variable, offset) in cells {
            let name = self.program.variables[variable].cell_name(offset);
            let (target, source) =
                (self.program.place_in(variable, offset), InputSource::Platform(name.into()));
            self.code.push(Action::Input { target, source }, span);
        }
    }

    fn call(&mut self, call: &PlatformCall, result: Option<VarId>) {
        let span = self.program.procedures[call.function].span;
        let arguments = call.arguments.iter().map(|supply| match supply.passing {
            Passing::Scalar => self.program.place_of(supply.variable),
            _ => self.program.address_of(supply.variable),
        });
        let action = Action::Call { callee: call.function, arguments: arguments.collect(), result };
        self.code.push(action, span);
    }

    fn scan(&mut self, call: &PlatformCall) {
        let Procedure { span, result, ref name, .. } = self.program.procedures[call.function];
        let enumeration = self.program.result_enumerations.get(name).cloned();
        self.read(&call.inputs, span);
        let result = result.map(|ty| self.temporary("$result", ty, enumeration));
        self.call(call, result);
        if let Some(result) = result {
            let value = self.program.place_of(result);
            let is_text = self.program.exprs.ty(value) == Type::Pointer;
            let piece = if is_text { Piece::String(value) } else { Piece::Value(value) };
            let pieces = [Piece::Text("\n".into()), piece, Piece::Text("\n".into())].into();
            self.code.push(Action::Print { stream: Stream::Output, pieces }, span);
        }
    }
}
