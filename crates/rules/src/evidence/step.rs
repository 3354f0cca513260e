//! One step on the reference interpreter, and all that can be seen of it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wherefore_program::interpret::{Address, Environment, Event, Halt, Machine, Memory, Overflow};
use wherefore_program::{BlockId, InputSource, ProcId, Stream, Type};
use wherefore_source::Span;
use wherefore_system::Budget;

use super::Ending;
use crate::RuleSystem;
use crate::code::End;
use crate::prepare::{Row, gives_up};
use crate::range::Range;
use crate::step::{Input, Label, final_conditions};

/// A step is run in slices of this many statements, and watched for a repeated state between them.
const SLICE: u64 = 1 << 16;
const MAX_STATEMENTS: u64 = 1 << 28;
const MAX_OUTPUT_BYTES: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(crate) struct Observed {
    /// Its end has no place in the compiled code.
    pub(crate) label: Label,
    pub(crate) ending: Ending,
    /// The last statement that ran.
    pub(crate) span: Span,
    /// The branches that were taken.
    pub(super) fired: Vec<(ProcId, BlockId)>,
    /// The first row of a table that has fired.
    pub(super) row: Option<(String, Span)>,
    /// The cells that it has given another value.
    pub(super) changed: Vec<Address>,
}

struct Observer<'a> {
    system: &'a RuleSystem,
    offered: Option<i64>,
    /// The current block of each call in progress.
    blocks: Vec<(ProcId, BlockId)>,
    /// The branches that were taken.
    fired: Vec<(ProcId, BlockId)>,
    row: Option<&'a Row>,
    written: IndexSet<Address, FxBuildHasher>,
    output: String,
    is_rejecting: bool,
    has_turned: bool,
    /// The length of the output at the turn.
    early_bytes: usize,
}

/// For the evaluation of conditions, which read no input.
struct Silent;

impl Environment for Silent {
    fn input(&mut self, _: &InputSource, _: Type, _: Span) -> Option<i64> {
        None
    }

    fn undefined(&mut self, _: &Memory, _: Address, _: Span) -> Option<i64> {
        Some(0)
    }
}

impl Environment for Observer<'_> {
    fn input(&mut self, _: &InputSource, _: Type, _: Span) -> Option<i64> {
        self.offered.take()
    }

    fn undefined(&mut self, _: &Memory, _: Address, _: Span) -> Option<i64> {
        Some(0)
    }

    fn observe(&mut self, memory: &Memory, event: Event<'_>, _: Span) {
        match event {
            Event::Enter { procedure, block } => {
                self.early_bytes =
                    if self.has_turned { self.early_bytes } else { self.output.len() };
                self.has_turned |= self.system.reactor.turns_at(procedure, block);
                self.blocks.pop();
                self.blocks.push((procedure, block));
            }
            Event::Call(callee) => self.blocks.push((callee, BlockId::default())),
            Event::Return(_) => _ = self.blocks.pop(),
            Event::Branch { taken: true } if self.fired.len() < SLICE as usize => {
                self.fired.extend(self.blocks.last());
            }
            Event::Write { address, value } => {
                self.written.insert(address);
                let tables = &self.system.reactor.tables;
                let note = tables.notes.iter().find(|it| memory.home(it.0) == Some(address.object));
                self.row = self.row.or_else(|| tables.row_at(note?.1, value));
            }
            Event::Print { stream: Stream::Output, text }
                if self.output.len() < MAX_OUTPUT_BYTES =>
            {
                self.output.push_str(text);
            }
            Event::Print { stream: Stream::Error, .. } | Event::Reject => self.is_rejecting = true,
            _ => {}
        }
    }
}

/// The input statement at which a machine waits.
pub(super) fn waiting_site(system: &RuleSystem, machine: &Machine) -> Option<u32> {
    let block = machine.frames()[0].block;
    system.code.sites.iter().position(|site| site.block == block).map(|site| site as u32)
}

/// The value of a slot in a machine's memory.
pub(super) fn cell_value(system: &RuleSystem, memory: &Memory, slot: u32) -> Option<i64> {
    let address = system.code.layout.cells[slot as usize].address?;
    memory.get(system.start.address_in(&system.program, memory, address))
}

/// Takes a step from `before`, which waits for input. `supply` gives the value for a site.
pub(super) fn take_step<'a>(
    system: &'a RuleSystem,
    budget: &Budget,
    before: &Machine<'a>,
    supply: &mut dyn FnMut(u32) -> Result<i64, String>,
) -> Result<(Observed, Machine<'a>), String> {
    let blocks = vec![(system.reactor.entry, before.frames()[0].block)];
    let (fired, written, output) = Default::default();
    let mut world = Observer {
        system,
        offered: None,
        blocks,
        fired,
        row: None,
        written,
        output,
        is_rejecting: false,
        has_turned: false,
        early_bytes: 0,
    };
    let (mut machine, mut inputs, mut at_turn) = (before.clone(), Vec::new(), None);
    let ending = loop {
        let halt = run(&mut machine, &mut world, &mut at_turn, budget);
        let is_idle = || {
            let at_end = at_turn.unwrap_or_else(|| conditions(system, &machine));
            world.output.is_empty()
                && !system.is_seen_by_formulas(inputs.iter().map(|it: &Input| it.site), at_end)
                && !has_changed(system, before, &machine)
        };
        match halt {
            Halt::NeedsInput if world.has_turned => {
                break if world.is_rejecting && is_idle() {
                    Ending::Rejected
                } else {
                    Ending::Next
                };
            }
            Halt::NeedsInput => {
                // A scan reads its hundreds of inputs in order.
                let block = machine.frames()[0].block;
                let is_it = |&site: &u32| {
                    system.code.sites.get(site as usize).is_some_and(|it| it.block == block)
                };
                let site = (inputs.last().map(|it| it.site + 1).filter(is_it))
                    .or_else(|| waiting_site(system, &machine))
                    .ok_or("the program reads outside its main loop")?;
                let value = supply(site)?;
                inputs.push(Input { site, range: Range::single(value) });
                world.offered = Some(value);
            }
            Halt::Finished | Halt::Error(_) if world.gives_up() && is_idle() => {
                machine = before.clone();
                break Ending::Rejected;
            }
            Halt::AssumptionFailed => {
                machine = before.clone();
                break Ending::Rejected;
            }
            Halt::Finished => break Ending::Finished,
            Halt::Error(error) => break Ending::Error(error),
            Halt::Fault(fault) => break Ending::Fault(fault),
            Halt::OutOfFuel => break Ending::Endless,
            Halt::Unsupported(what) => break Ending::Unsupported(what),
        }
    };
    let differs = |it: &Address| before.memory().get(*it) != machine.memory().get(*it);
    let changed = world.written.iter().copied().filter(differs).collect();
    let (fired, row) = (world.fired.clone(), world.row.map(|it| (it.name.clone(), it.span)));
    let (span, at_end) = (machine.span(), at_turn.unwrap_or_else(|| conditions(system, &machine)));
    let mut label = Label { inputs: inputs[..].into(), end: end_of(&ending), ..Label::default() };
    if ending != Ending::Rejected {
        label.conditions = [at_input(system, before, &inputs), at_end, at_end];
        label.output = world.output.bytes().collect();
        if label.end.ends_run()
            || (label.end == End::Next && world.output.len() > world.early_bytes)
        {
            let last = final_conditions(system, at_end, conditions(system, &machine));
            label.set_final_conditions(last, world.early_bytes);
        }
        label.is_restless = ending == Ending::Endless && is_restless(&machine, &mut world, at_end);
    }
    Ok((Observed { label, ending, span, fired, row, changed }, machine))
}

fn end_of(ending: &Ending) -> End {
    match *ending {
        Ending::Next => End::Next,
        Ending::Rejected => End::Rejected,
        Ending::Error(error) => End::Error(error),
        Ending::Fault(fault) => End::Fault(fault, 0),
        Ending::Finished => End::Finished,
        Ending::Endless => End::Diverges(0),
        Ending::Unsupported(_) => End::Unknown(0),
    }
}

/// Goes once more round the endless loop that a machine is in.
fn is_restless(in_loop: &Machine, world: &mut Observer, at_end: u128) -> bool {
    let mut machine = in_loop.clone();
    world.output.clear();
    loop {
        machine.run(world, 1);
        if !world.output.is_empty() || conditions(world.system, &machine) != at_end {
            return true;
        } else if is_same(&machine, in_loop) {
            return false;
        }
    }
}

/// `OutOfFuel` means that a state has come back, so that the step never ends.
fn run(
    machine: &mut Machine,
    world: &mut Observer,
    at_turn: &mut Option<u128>,
    budget: &Budget,
) -> Halt {
    let (mut done, mut snapshot) = (0, None::<Machine>);
    while done < MAX_STATEMENTS && budget.check().is_ok() {
        let is_watched = at_turn.is_none() && !world.system.atoms.conditions.is_empty();
        let fuel = if is_watched || done >= SLICE { 1 } else { SLICE };
        let halt = machine.run(world, fuel);
        if is_watched && world.has_turned {
            *at_turn = Some(conditions(world.system, machine));
        }
        done += fuel;
        if halt != Halt::OutOfFuel
            || snapshot.as_ref().is_some_and(|earlier| is_same(earlier, machine))
        {
            return halt;
        } else if done >= SLICE && done.is_power_of_two() {
            snapshot = Some(machine.clone());
        }
    }
    Halt::Unsupported("a step that is too long to replay".into())
}

/// Whether two machines must go on alike.
pub(super) fn is_same(first: &Machine, second: &Machine) -> bool {
    let place = |frame: &wherefore_program::interpret::Frame| {
        (frame.procedure, frame.block, frame.statement)
    };
    first.frames().iter().map(place).eq(second.frames().iter().map(place))
        && first.memory().objects().eq(second.memory().objects())
}

fn has_changed(system: &RuleSystem, before: &Machine, after: &Machine) -> bool {
    let value = |machine: &Machine, slot| cell_value(system, machine.memory(), slot).unwrap_or(0);
    system.state.slots[1..].iter().any(|&slot| value(before, slot) != value(after, slot))
}

fn conditions(system: &RuleSystem, machine: &Machine) -> u128 {
    if system.atoms.conditions.is_empty() {
        0
    } else {
        evaluate_conditions(system, &mut machine.clone())
    }
}

fn evaluate_conditions(system: &RuleSystem, machine: &mut Machine) -> u128 {
    machine.set_overflow(Overflow::Wrap);
    let conditions = system.atoms.conditions.iter();
    let each =
        conditions.map(|it| machine.evaluate(it.holds, &mut Silent).is_ok_and(|value| value != 0));
    (0..).zip(each).map(|(bit, holds)| u128::from(holds) << bit).sum()
}

/// An input position sees the variables as the step found them, and the inputs as it read them.
fn at_input(system: &RuleSystem, before: &Machine, inputs: &[Input]) -> u128 {
    if system.atoms.conditions.is_empty() {
        return 0;
    }
    let mut machine = before.clone();
    // This brings the conditions' variables into being.
    evaluate_conditions(system, &mut machine);
    for input in inputs {
        let slot = system.code.sites[input.site as usize].slot;
        if let Some(address) = system.code.layout.cells[slot as usize].address {
            machine.set_cell(
                system.start.address_in(&system.program, machine.memory(), address),
                input.range.lo,
            );
        }
    }
    evaluate_conditions(system, &mut machine)
}

impl Observer<'_> {
    fn gives_up(&self) -> bool {
        let procedures = &self.system.program.procedures;
        self.blocks
            .last()
            .is_some_and(|&(procedure, block)| gives_up(&procedures[procedure].blocks[block]))
    }
}
