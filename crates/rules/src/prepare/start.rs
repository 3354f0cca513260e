//! The program's state when it first asks for input.

use wherefore_program::interpret::{Address, Environment, Halt, Machine, Memory, Overflow};
use wherefore_program::{BlockId, InputSource, Program, Shape, Type, VarId};
use wherefore_source::{Diagnostic, Span};

use super::Reactor;

/// The most statements that may run before the first input.
const MAX_START_STATEMENTS: u64 = 50_000_000;

/// Also fixes the numbers of objects. Without recursion a variable has one object at a time, so
/// one that does not exist yet can be given its number in advance.
#[derive(Debug)]
pub(crate) struct Start {
    pub(crate) memory: Memory,
    /// The block that reads the first input.
    pub(crate) block: BlockId,
    first_unused: u32,
}

struct NoInput;

impl Environment for NoInput {
    fn input(&mut self, _: &InputSource, _: Type, _: Span) -> Option<i64> {
        None
    }
}

impl Start {
    pub(crate) fn machine(program: &Program, reactor: Reactor) -> Result<Machine<'_>, Diagnostic> {
        let refuse = |span, what: &str| {
            Diagnostic::error(span, format!("before it reads its first input, the program {what}"))
        };
        let mut machine = Machine::new(program, reactor.entry, Overflow::Wrap)
            .map_err(|_| refuse(Span::NONE, "cannot initialise its global variables"))?;
        let what = match machine.run(&mut NoInput, MAX_START_STATEMENTS) {
            Halt::NeedsInput => return Ok(machine),
            Halt::OutOfFuel => format!("runs more than {MAX_START_STATEMENTS} statements"),
            Halt::Finished | Halt::AssumptionFailed => "ends".into(),
            Halt::Error(_) => "fails".into(),
            Halt::Fault(fault) => format!("fails: {fault}"),
            Halt::Unsupported(what) => format!("uses what is not supported: {what}"),
        };
        Err(refuse(machine.span(), &what))
    }

    pub(crate) fn new(program: &Program, reactor: Reactor) -> Result<Self, Diagnostic> {
        let machine = Self::machine(program, reactor)?;
        let memory = machine.memory().clone();
        let first_unused = memory.first_unused_number();
        Ok(Self { memory, block: machine.frames()[0].block, first_unused })
    }

    pub(crate) fn object_of(&self, variable: VarId) -> u32 {
        self.memory.home(variable).unwrap_or(self.first_unused + variable.0)
    }

    pub(crate) fn pointer_to(&self, variable: VarId) -> i64 {
        i64::from(self.object_of(variable)) << 32
    }

    pub(crate) fn variable_of(&self, program: &Program, object: u32) -> Option<VarId> {
        match object.checked_sub(self.first_unused) {
            Some(index) => ((index as usize) < program.variables.len()).then_some(VarId(index)),
            None => self.memory.object(object)?.variable,
        }
    }

    pub(crate) fn shape_of<'a>(&'a self, program: &'a Program, object: u32) -> Option<&'a Shape> {
        match self.memory.object(object) {
            Some(existing) => Some(&existing.shape),
            None => Some(&program.variables[self.variable_of(program, object)?].shape),
        }
    }

    /// The same cell in the memory of a machine that has run on from the start.
    pub(crate) fn address_in(&self, program: &Program, later: &Memory, cell: Address) -> Address {
        let variable = self.variable_of(program, cell.object);
        let object = variable.map_or(cell.object, |variable| later.home(variable).unwrap_or(0));
        Address { object, ..cell }
    }

    pub(crate) fn name(&self, program: &Program, cell: Address) -> String {
        match self.variable_of(program, cell.object).map(|id| &program.variables[id]) {
            Some(variable) => variable.name.clone() + &variable.shape.cell_path(cell.offset as u64),
            None => self.memory.name(program, cell),
        }
    }
}
