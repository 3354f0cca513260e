//! Statements and steps on boxes.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, Block, BlockId, Expr, ExprId, Piece, ProcId, Procedure, Stream, Terminator, Type, VarId,
};

use super::evaluate::{OUT_OF_BOUNDS, unsupported};
use super::{BoxMachine, Pause, Seen, Unknown, Value};
use crate::code::Slot;
use crate::evidence::Ending;
use crate::range::Range;
use crate::step::UNKNOWN_NUMBER;

const MAX_STATEMENTS: u64 = 1 << 24;
/// Shorter steps are not watched for a repeated state.
const FIRST_SNAPSHOT: u64 = 1 << 16;
/// A printed number with more values than this is not spelt out.
const MAX_SPELT: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
struct Frame {
    procedure: ProcId,
    block: BlockId,
    statement: usize,
    result: Option<VarId>,
}

struct Step {
    frames: Vec<Frame>,
    /// The cells that earlier steps had written.
    earlier: FxHashMap<Slot, Value>,
    seen: Seen,
    is_rejecting: bool,
    has_turned: bool,
    /// The length of the output at the turn.
    early_bytes: usize,
}

impl BoxMachine<'_> {
    /// Takes a step. `inputs` gives the values that a site may read as the step's nth input.
    pub(in crate::evidence) fn step(
        &mut self,
        inputs: &dyn Fn(usize, u32) -> Option<Range>,
    ) -> Result<Seen, Pause> {
        let frame = Frame {
            procedure: self.system.reactor.entry,
            block: self.block,
            statement: 0,
            result: None,
        };
        let seen = Seen {
            inputs: Vec::new(),
            output: Vec::new(),
            conditions: [0; 3],
            ending: Ending::Next,
        };
        let earlier = self.written.clone();
        let mut step = Step {
            frames: vec![frame],
            earlier,
            seen,
            is_rejecting: false,
            has_turned: false,
            early_bytes: 0,
        };
        let ending = match self.run(&mut step, inputs) {
            Err(Pause::Ended(ending)) => ending,
            Err(pause) => return Err(pause),
        };
        if ending == Ending::Rejected {
            (step.seen.output, step.seen.conditions) = Default::default();
        } else {
            self.turn(&mut step)?;
            let prints_late = ending == Ending::Next && step.seen.output.len() > step.early_bytes;
            let ends_run = matches!(ending, Ending::Finished | Ending::Error(_) | Ending::Fault(_));
            let at_turn = step.seen.conditions[1];
            step.seen.conditions[2] = match prints_late || ends_run {
                true => crate::step::final_conditions(self.system, at_turn, self.conditions()?),
                false => at_turn,
            };
            for &(site, value) in &step.seen.inputs {
                step.earlier.insert(self.system.code.sites[site as usize].slot, value);
            }
            std::mem::swap(&mut self.written, &mut step.earlier);
            step.seen.conditions[0] = self.conditions()?;
            self.written = step.earlier;
        }
        Ok(Seen { ending, ..step.seen })
    }

    fn run(
        &mut self,
        step: &mut Step,
        inputs: &dyn Fn(usize, u32) -> Option<Range>,
    ) -> Result<std::convert::Infallible, Pause> {
        let (mut done, mut snapshot) = (0u64, None);
        // A state that repeats shows a loop only if no restriction of the case lies ahead.
        let last_restricted = self.bounds.keys().map(|unknown| match *unknown {
            Unknown::Cell(_) => 0,
            Unknown::Input(at)
            | Unknown::Result(at, _)
            | Unknown::Outcome(at, _)
            | Unknown::Undefined(at, _) => at,
        });
        let last_restricted = last_restricted.max().unwrap_or(0);
        loop {
            self.advance(step, inputs)?;
            (done, self.statements) = (done + 1, self.statements + 1);
            if done < FIRST_SNAPSHOT {
                continue;
            } else if done > MAX_STATEMENTS || self.budget.check().is_err() {
                return Err(unsupported("a step that may not end"));
            } else if snapshot
                .as_ref()
                .is_some_and(|(frames, cells)| step.frames == *frames && self.written == *cells)
            {
                return Err(Pause::Ended(Ending::Endless));
            } else if done.is_power_of_two() && self.statements > last_restricted {
                snapshot = Some((step.frames.clone(), self.written.clone()));
            }
        }
    }

    fn advance(
        &mut self,
        step: &mut Step,
        inputs: &dyn Fn(usize, u32) -> Option<Range>,
    ) -> Result<(), Pause> {
        let depth = step.frames.len() - 1;
        let frame = step.frames[depth];
        let block = &self.system.program.procedures[frame.procedure].blocks[frame.block];
        if let Some(statement) = block.statements.get(frame.statement) {
            step.frames[depth].statement += 1;
            return self.perform(&statement.action, step, inputs);
        }
        let target = match block.terminator {
            Terminator::Goto(target) => target,
            Terminator::Branch { condition, then, otherwise } => {
                if self.test(condition)? {
                    then
                } else {
                    otherwise
                }
            }
            Terminator::Return(value) if depth > 0 => return self.leave(value, step),
            Terminator::Return(value) => {
                value.map(|value| self.value(value)).transpose()?;
                return self.exit(block, Ending::Finished, step);
            }
            Terminator::Exit => return self.exit(block, Ending::Finished, step),
            Terminator::Fail(error) => return self.exit(block, Ending::Error(error), step),
            Terminator::Fault(fault, _) => return Err(Pause::Ended(Ending::Fault(fault))),
            Terminator::Unsupported(ref what) => return Err(unsupported(what)),
        };
        step.frames[depth] = Frame { block: target, statement: 0, ..frame };
        if self.system.reactor.turns_at(frame.procedure, target) { self.turn(step) } else { Ok(()) }
    }

    fn perform(
        &mut self,
        action: &Action,
        step: &mut Step,
        inputs: &dyn Fn(usize, u32) -> Option<Range>,
    ) -> Result<(), Pause> {
        match *action {
            Action::Assign { target, value } => {
                let value = self.value(value)?;
                self.store(target, value)
            }
            Action::Input { target, .. } => self.read(target, step, inputs),
            Action::Declare { variable, ref lengths, zeroed } if lengths.is_empty() => {
                self.declare(variable, zeroed)
            }
            Action::Call { callee, ref arguments, result }
                if step.frames.iter().all(|f| f.procedure != callee) =>
            {
                let values = arguments
                    .iter()
                    .map(|&argument| self.value(argument))
                    .collect::<Result<Vec<_>, _>>()?;
                let parameters = &self.system.program.procedures[callee].parameters;
                for ((&parameter, &argument), value) in parameters.iter().zip(arguments).zip(values)
                {
                    self.set(self.cells_of(parameter)?.0, argument, value)?;
                }
                step.frames.push(Frame {
                    procedure: callee,
                    block: Procedure::ENTRY,
                    statement: 0,
                    result,
                });
                Ok(())
            }
            Action::Assume { condition } if self.test(condition)? => Ok(()),
            Action::Assume { .. } => {
                self.written.clone_from(&step.earlier);
                Err(Pause::Ended(Ending::Rejected))
            }
            Action::Print { stream: Stream::Output, ref pieces } => {
                pieces.iter().try_for_each(|piece| self.print(piece, &mut step.seen.output))
            }
            Action::Print { stream: Stream::Error, .. } | Action::Reject => {
                let mut operands = Vec::new();
                action.for_each_operand(|operand| operands.push(operand));
                step.is_rejecting = true;
                if let Action::Print { pieces, .. } = action {
                    let mut strings = pieces.iter().filter(|it| matches!(it, Piece::String(_)));
                    strings.try_for_each(|piece| self.print(piece, &mut Vec::new()))?;
                }
                operands.into_iter().try_for_each(|operand| self.value(operand).map(drop))
            }
            _ => Err(unsupported("recursion or dynamic memory inside a step")),
        }
    }

    fn read(
        &mut self,
        target: ExprId,
        step: &mut Step,
        inputs: &dyn Fn(usize, u32) -> Option<Range>,
    ) -> Result<(), Pause> {
        let block = step.frames[0].block;
        if step.has_turned {
            let is_rejected = step.is_rejecting && self.is_idle(step)?;
            self.block = block;
            return Err(Pause::Ended(if is_rejected { Ending::Rejected } else { Ending::Next }));
        }
        let site =
            self.system.code.sites.iter().position(|site| site.block == block).unwrap_or(0) as u32;
        let range =
            inputs(step.seen.inputs.len(), site).ok_or_else(|| unsupported("one more input"))?;
        let value = self.unknown(Unknown::Input(self.statements), range)?;
        step.seen.inputs.push((site, value));
        self.store(target, value)
    }

    fn leave(&mut self, value: Option<ExprId>, step: &mut Step) -> Result<(), Pause> {
        let returned = value.map(|id| Ok((id, self.value(id)?))).transpose()?;
        match (step.frames.pop().and_then(|frame| frame.result), returned) {
            (Some(result), Some((id, value))) => self.set(self.cells_of(result)?.0, id, value),
            (Some(result), None) => self.declare(result, false),
            (None, _) => Ok(()),
        }
    }

    fn exit(&mut self, block: &Block, ending: Ending, step: &mut Step) -> Result<(), Pause> {
        self.turn(step)?;
        let is_rejected = crate::prepare::gives_up(block) && self.is_idle(step)?;
        Err(Pause::Ended(if is_rejected { Ending::Rejected } else { ending }))
    }

    fn turn(&self, step: &mut Step) -> Result<(), Pause> {
        if !std::mem::replace(&mut step.has_turned, true) {
            step.early_bytes = step.seen.output.len();
            step.seen.conditions[1] = self.conditions()?;
        }
        Ok(())
    }

    fn conditions(&self) -> Result<u128, Pause> {
        let traps = self.traps.replace(false);
        let each = (0..).zip(&self.system.atoms.conditions);
        let bits = each.map(|(bit, known)| Ok(u128::from(self.test(known.holds)?) << bit)).sum();
        self.traps.set(traps);
        bits
    }

    /// Whether the step has printed nothing and changed no variable of the state.
    fn is_idle(&self, step: &Step) -> Result<bool, Pause> {
        let sites = step.seen.inputs.iter().map(|input| input.0);
        if self.system.is_seen_by_formulas(sites, step.seen.conditions[1]) {
            return Ok(false);
        }
        let mut doubt = None;
        for &slot in &self.system.state.slots[1..] {
            let Some(&new) = self.written.get(&slot) else { continue };
            let old = step.earlier.get(&slot).map_or_else(|| self.initial(slot), |old| Ok(*old))?;
            let is_related = old.origin.zip(new.origin).is_some_and(|(a, b)| a.0 == b.0);
            if old != new && (is_related || !old.range.may_meet(new.range)) {
                return Ok(false);
            } else if old != new {
                let (wide, narrow) =
                    if old.range.count() > new.range.count() { (old, new) } else { (new, old) };
                doubt = Some(wide.split(wide.range.cut_at(narrow.range.lo, narrow.range.hi)));
            }
        }
        doubt.filter(|_| step.seen.output.is_empty()).map_or(Ok(step.seen.output.is_empty()), Err)
    }

    fn store(&mut self, target: ExprId, value: Value) -> Result<(), Pause> {
        let slot = self.place(target)?;
        let is_indirect = matches!(self.system.program.exprs[target], Expr::Deref(_));
        if is_indirect && self.system.code.layout.cells[slot as usize].is_read_only {
            return Err(OUT_OF_BOUNDS);
        }
        self.set(slot, target, value)
    }

    /// `like` is an expression of the value's type.
    fn set(&mut self, slot: Slot, like: ExprId, value: Value) -> Result<(), Pause> {
        let (cell, from) =
            (self.system.code.layout.cells[slot as usize], self.system.program.exprs.ty(like));
        let value = match from == cell.ty || Range::of_type(cell.ty).includes(value.range) {
            true => value,
            false => {
                self.blur(value);
                self.unknown(
                    Unknown::Undefined(self.statements, slot),
                    value.range.cast(from, cell.ty),
                )?
            }
        };
        if cell.is_constant && cell.initial != value.range.value() {
            return Err(unsupported("a write to a cell that was taken for a constant"));
        }
        self.written.insert(slot, value);
        Ok(())
    }

    fn declare(&mut self, variable: VarId, zeroed: bool) -> Result<(), Pause> {
        let (first, length) = self.cells_of(variable)?;
        for slot in first..first + length {
            let range = if zeroed {
                Range::single(0)
            } else {
                Range::of_type(self.system.code.layout.cells[slot as usize].ty)
            };
            let value = self.unknown(Unknown::Undefined(self.statements, slot), range)?;
            self.written.insert(slot, value);
        }
        Ok(())
    }

    fn print(&self, piece: &Piece, output: &mut Vec<u8>) -> Result<(), Pause> {
        let (program, start) = (&self.system.program, output.len());
        match *piece {
            Piece::Text(ref text) => output.extend(text.bytes()),
            Piece::Value(id) => match (self.value(id)?, program.exprs.ty(id)) {
                (value, ty) if ty.is_integer() && value.range.count() > MAX_SPELT => {
                    output.push(UNKNOWN_NUMBER);
                    return Ok(());
                }
                (value, ty) => output.extend(program.show(ty, self.pinned(value)?).bytes()),
            },
            Piece::Formatted(id, format) => match self.value(id)? {
                value if value.range.count() > MAX_SPELT => {
                    output.push(UNKNOWN_NUMBER);
                    return Ok(());
                }
                value => {
                    output.extend(format.render(program.exprs.ty(id), self.pinned(value)?).bytes())
                }
            },
            Piece::Unrendered => output.push(b'?'),
            Piece::Character(id) => {
                Piece::push_character(output, program.exprs.ty(id), self.pinned(self.value(id)?)?)
            }
            Piece::String(id) => {
                let base = self.address(id)?;
                for offset in 0.. {
                    match Type::U8
                        .wrap(self.pinned(self.get(self.slot_at(base, Value::single(offset))?)?)?)
                    {
                        0 => break,
                        byte => output.push(byte as u8),
                    }
                }
            }
        }
        output[start..]
            .iter_mut()
            .filter(|byte| **byte == UNKNOWN_NUMBER)
            .for_each(|byte| *byte -= 1);
        Ok(())
    }
}
