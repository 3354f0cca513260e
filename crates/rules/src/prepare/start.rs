//! The program's state when it first asks for input.
//!
//! The code before that runs here, once, so that steps can take what it leaves for constants. If it
//! prints or ends the run, a first step without an input of its own does the same.

use std::collections::BTreeSet;

use wherefore_program::interpret::{Address, Environment, Event, Halt, Machine, Memory};
use wherefore_program::{
    Action, Block, BlockId, ErrorId, InputSource, Piece, Procedure, Program, Shape, Statement,
    Stream, Terminator, Type, VarId, Variable,
};
use wherefore_source::{Diagnostic, Span};

use super::flow::tested_assertions;
use super::{Reactor, calibration};

/// The most statements that may run before the first input.
pub(crate) const MAX_START_STATEMENTS: u64 = 50_000_000;
/// More than a step may print, so that the first step passes its limit too.
const MAX_START_OUTPUT: usize = 1 << 17;
/// For so many choices of the library, the run in which that one fails is tried.
const MAX_CHOICES: usize = 64;

/// Also fixes the numbers of objects. Without recursion a variable has one object at a time, so
/// one that does not exist yet can be given its number in advance.
#[derive(Debug)]
pub(crate) struct Start {
    pub(crate) memory: Memory,
    /// The block that starts the first step.
    pub(crate) block: BlockId,
    /// The assertions that are evaluated before it.
    pub(crate) tested: BTreeSet<ErrorId>,
    first_unused: u32,
}

/// What the world sees before the first input.
struct Prelude<'a> {
    program: &'a Program,
    reactor: &'a Reactor,
    tested: BTreeSet<ErrorId>,
    output: String,
    /// What the library has chosen, such as whether an allocation succeeds.
    choices: Vec<(InputSource, Span)>,
    /// The one choice that does not go the usual way.
    unusual: Option<usize>,
    /// The flags of the invariants that a write has broken.
    raised: Vec<Address>,
    /// Whether the run has stopped at a value that the first step must read.
    needs_calibration: bool,
}

impl Environment for Prelude<'_> {
    fn input(&mut self, source: &InputSource, _: Type, span: Span) -> Option<i64> {
        let InputSource::Choice(_) = source else { return None };
        self.choices.push((source.clone(), span));
        Some((self.unusual != Some(self.choices.len() - 1)).into())
    }

    fn undefined(&mut self, memory: &Memory, cell: Address, _: Span) -> Option<i64> {
        self.needs_calibration = calibration::is_calibration(self.program, memory, cell);
        None
    }

    fn observe(&mut self, memory: &Memory, event: Event<'_>, _: Span) {
        let mut flags = self.reactor.pulses.iter().flatten().map(|&flag| memory.home(flag));
        match event {
            Event::Enter { procedure, block } => {
                self.tested.extend(tested_assertions(self.program, procedure, block))
            }
            Event::Print { stream: Stream::Output, text }
                if self.output.len() < MAX_START_OUTPUT =>
            {
                self.output.push_str(text);
            }
            Event::Write { address, value: 1 }
                if flags.any(|it| it == Some(address.object))
                    && !self.raised.contains(&address) =>
            {
                self.raised.push(address);
            }
            _ => {}
        }
    }
}

fn run<'p>(
    program: &'p Program,
    reactor: &'p Reactor,
    unusual: Option<usize>,
) -> Result<(Machine<'p>, Halt, Prelude<'p>), Diagnostic> {
    let mut machine = Machine::new(program, reactor.entry, reactor.overflow)
        .map_err(|_| Diagnostic::general("the program cannot initialise its global variables"))?;
    let tested = tested_assertions(program, reactor.entry, Procedure::ENTRY).collect();
    let (output, choices, raised, needs_calibration) = Default::default();
    let mut prelude =
        Prelude { program, reactor, tested, output, choices, unusual, raised, needs_calibration };
    let halt = machine.run(&mut prelude, MAX_START_STATEMENTS);
    prelude.raised.iter().for_each(|&flag| _ = machine.set_cell(flag, 1));
    Ok((machine, halt, prelude))
}

/// A block that prints and ends as a run does.
fn ending(halt: Halt, output: String, span: Span, waiting: impl FnOnce() -> Terminator) -> Block {
    let unsupported = |what: String| Terminator::Unsupported(what.into());
    let terminator = match halt {
        Halt::NeedsInput => waiting(),
        Halt::Finished => Terminator::Exit,
        Halt::Error(error) => Terminator::Fail(error),
        Halt::Fault(fault) => Terminator::Fault(fault, "before the first input"),
        Halt::Unsupported(what) => unsupported(what),
        Halt::OutOfFuel => unsupported(format!(
            "more than {MAX_START_STATEMENTS} statements before the first input"
        )),
        Halt::AssumptionFailed => unsupported("an assumption that no run gets past".into()),
    };
    let action =
        Action::Print { stream: Stream::Output, pieces: [Piece::Text(output.into())].into() };
    Block { statements: vec![Statement { action, span }], terminator, span }
}

/// How the run ends in which this choice is the first to go the unusual way.
fn unusual_ending(
    program: &Program,
    reactor: &Reactor,
    choice: usize,
    span: Span,
) -> Result<Block, Diagnostic> {
    let lost = || Terminator::Unsupported("a run that goes on after this has failed".into());
    if choice >= MAX_CHOICES {
        return Ok(ending(Halt::NeedsInput, String::new(), span, lost));
    }
    let (machine, halt, prelude) = run(program, reactor, Some(choice))?;
    Ok(match halt {
        // A further choice would have to be tried both ways.
        _ if prelude.choices.len() > choice + 1 => {
            ending(Halt::NeedsInput, String::new(), span, lost)
        }
        Halt::NeedsInput => ending(halt, String::new(), span, lost),
        halt => ending(halt, prelude.output, machine.span(), lost),
    })
}

impl Start {
    /// A machine that is about to take the first step.
    pub(crate) fn machine<'p>(
        &self,
        program: &'p Program,
        reactor: &'p Reactor,
    ) -> Result<Machine<'p>, Diagnostic> {
        let (mut machine, ..) = run(program, reactor, None)?;
        machine.resume_at(self.block);
        Ok(machine)
    }

    pub(crate) fn new(
        program: &mut Program,
        reactor: &mut Reactor,
        insists_on_step: bool,
    ) -> Result<Self, Diagnostic> {
        let way = Variable::new("$start", Span::NONE, Shape::Scalar(Type::Bool), None);
        let way = program.variables.push(way);
        let way = program.place_of(way);
        let (mut first, mut resumed) = (run(program, reactor, None)?, None);
        if first.2.needs_calibration {
            resumed = Some(calibration::wait_at_entry(program, reactor, way));
            first = run(program, reactor, None)?;
        }
        let (machine, halt, Prelude { output, tested, mut choices, .. }) = first;
        let (memory, span) = (machine.memory().clone(), machine.span());
        let (first_unused, waiting) =
            (memory.first_unused_number(), resumed.unwrap_or(machine.frames()[0].block));
        let calibration = calibration::inputs(program, reactor, &memory);
        let has_step = insists_on_step || resumed.is_some() || !calibration.is_empty();
        if halt == Halt::NeedsInput && output.is_empty() && choices.is_empty() && !has_step {
            return Ok(Self { memory, block: waiting, tested, first_unused });
        }
        choices.truncate(MAX_CHOICES + 1);
        let others =
            choices.iter().enumerate().map(|(at, it)| unusual_ending(program, reactor, at, it.1));
        let others = others.collect::<Result<Vec<_>, _>>()?;
        let blocks = &mut program.procedures[reactor.entry].blocks;
        let turn = blocks.push(Block {
            statements: Vec::new(),
            terminator: Terminator::Goto(waiting),
            span: Span::NONE,
        });
        reactor.turns.push(true);
        let mut block = blocks.push(ending(halt, output, span, || Terminator::Goto(turn)));
        let asking = |source, span, terminator| {
            let statements =
                vec![Statement { action: Action::Input { target: way, source }, span }];
            Block { statements, terminator, span: Span::NONE }
        };
        for ((source, span), other) in choices.into_iter().zip(others).rev() {
            let branch =
                Terminator::Branch { condition: way, then: block, otherwise: blocks.push(other) };
            block = blocks.push(asking(source, span, branch));
        }
        for statement in calibration.into_iter().rev() {
            let (statements, terminator) = (vec![statement], Terminator::Goto(block));
            block = blocks.push(Block { statements, terminator, span: Span::NONE });
        }
        let block = blocks.push(asking(InputSource::Start, span, Terminator::Goto(block)));
        Ok(Self { memory, block, tested, first_unused })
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
            Some(variable) if !variable.name.is_empty() => variable.cell_name(cell.offset as u64),
            _ => self.memory.name(program, cell),
        }
    }
}
