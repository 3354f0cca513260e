//! Runs the operations of one step.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;
use wherefore_program::{Piece, Type};
use wherefore_system::Budget;

use super::{Input, Label, Mark, Recording, UNKNOWN_NUMBER, final_conditions};
use crate::RuleSystem;
use crate::code::{
    End, GuardId, Inside, Op, Part, Pc, Place, RuleId, Site, Slot, TermId, extend_path,
};
use crate::range::Range;

const MAX_INPUTS: usize = 256;
pub(super) const MAX_PINNED: u64 = 32;
const MAX_OUTPUT_BYTES: usize = 1 << 16;
/// Turns of loops and calls in one step.
const MAX_TURNS: u64 = 1 << 21;
/// Shorter loops are not watched for a repeated state.
const FIRST_SNAPSHOT: u64 = 256;

/// An error is the end of the step.
pub(super) type Flow<T = ()> = Result<T, End>;

/// Values, and what the operations do to them. `pc` is the operation at fault if one fails.
pub(super) trait Domain {
    fn bounds(&self, slot: Slot) -> (i64, i64);
    fn set_constant(&mut self, slot: Slot, value: i64);
    fn copy(&mut self, from: Slot, to: Slot);
    fn assign(&mut self, slot: Slot, value: TermId, pc: Pc) -> Flow;
    fn store(&mut self, place: Place, value: TermId, pc: Pc) -> Flow;
    fn undefine(&mut self, slot: Slot);
    /// Puts the step's input number `index` into the site's slot.
    fn read(&mut self, index: usize, site: u32) -> Flow<Range>;
    /// Whether that input has a value already. The limit is for those that must be tried.
    fn is_given(&self, _index: usize) -> bool {
        false
    }
    fn test(&mut self, guard: GuardId, pc: Pc) -> Flow<bool>;
    /// `None` if the term may have more values than the `most` that are taken one by one.
    fn pin(&mut self, term: TermId, most: u64, pc: Pc) -> Flow<Option<i64>>;
    fn pin_slot(&mut self, slot: Slot, pc: Pc) -> Flow<Option<i64>>;
    /// Whether a live slot differs from the start of the step.
    fn has_changed(&mut self, pc: Pc) -> Flow<bool>;
    /// Equal at two moments of a step only if what follows them is the same.
    fn snapshot(&self) -> impl Iterator<Item = i64>;
}

/// Takes a step from the input at `start`. Also gives a fingerprint of the branches taken.
pub(super) fn take_step<D: Domain>(
    system: &RuleSystem,
    recording: Recording,
    budget: &Budget,
    domain: &mut D,
    start: Pc,
) -> (Label, u64) {
    system.code.shadows.iter().for_each(|&(slot, shadow)| domain.copy(slot, shadow));
    let mut step = Step { system, recording, budget, domain, start, progress: Progress::default() };
    let Err(end) = step.run();
    step.progress.label.end = step.finish(end).unwrap_or_else(|end| end);
    (step.progress.label, step.progress.path)
}

struct Step<'a, D> {
    system: &'a RuleSystem,
    recording: Recording,
    budget: &'a Budget,
    domain: &'a mut D,
    start: Pc,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    label: Label,
    path: u64,
    returns: SmallVec<[Pc; 8]>,
    has_turned: bool,
    /// The length of the output at the turn.
    early_bytes: usize,
    is_rejecting: bool,
    gives_up: bool,
    turns: u64,
    snapshot: Option<(Pc, SmallVec<[Pc; 8]>, Vec<i64>)>,
    /// The bounds of the slots that formulas see, as the snapshot has them.
    watched: Vec<(i64, i64)>,
    /// Whether those have changed, or something was printed, since the snapshot.
    has_stirred: bool,
    /// The operation that passed the limit on output.
    overflow: Option<Pc>,
}

impl<D: Domain> Step<'_, D> {
    fn run(&mut self) -> Flow<std::convert::Infallible> {
        let (code, mut pc) = (&self.system.code, self.start);
        loop {
            let mut next = pc + 1;
            match code.ops[pc as usize] {
                Op::Assign { slot, value } => {
                    self.domain.assign(slot, value, pc)?;
                    self.note_write(Some(slot));
                }
                Op::Store { place, value } => {
                    self.domain.store(place, value, pc)?;
                    self.note_write(None);
                }
                Op::Read(site) => self.read(site, pc)?,
                Op::Forget { first, count, zeroed: true } => {
                    (first..first + count).for_each(|slot| self.domain.set_constant(slot, 0));
                }
                Op::Forget { first, count, zeroed: false } => {
                    (first..first + count).for_each(|slot| self.domain.undefine(slot));
                }
                Op::Test(rule) => next = self.choose_rule(rule)?,
                Op::Jump(target) => next = target,
                Op::Call(callee) => {
                    self.count_turn(pc)?;
                    self.progress.returns.push(std::mem::replace(&mut next, callee));
                }
                Op::Return => next = self.progress.returns.pop().ok_or(End::Finished)?,
                Op::Print(parts) => self.print(&code.prints[parts as usize], pc)?,
                Op::Reject => self.progress.is_rejecting = true,
                Op::GiveUp => self.progress.gives_up = true,
                Op::Reach(error) => self.reach(error.index()),
                Op::Loop => self.watch_loop(pc)?,
                Op::Turn => self.turn(pc)?,
                Op::Stop(end) => return Err(end),
            }
            pc = next;
        }
    }

    fn read(&mut self, site: u32, pc: Pc) -> Flow {
        let index = self.progress.label.inputs.len();
        if self.progress.has_turned {
            let is_rejected = self.progress.is_rejecting && self.is_idle(pc)?;
            self.domain.set_constant(crate::code::RESUME, pc.into());
            return Err(match is_rejected {
                true if pc == self.start => End::Rejected,
                true => End::Retry,
                false => End::Next,
            });
        } else if index >= MAX_INPUTS && !self.domain.is_given(index) {
            return Err(End::Unknown(pc));
        }
        let range = self.domain.read(index, site)?;
        self.progress.label.inputs.push(Input { site, range });
        if let Site { slot, shadow: Some(shadow), .. } = self.system.code.sites[site as usize] {
            self.domain.copy(slot, shadow);
        }
        Ok(())
    }

    fn is_idle(&mut self, pc: Pc) -> Flow<bool> {
        let label = &self.progress.label;
        let sites = label.inputs.iter().map(|input| input.site);
        let is_seen = self.system.is_seen_by_formulas(sites, label.conditions[1]);
        Ok(label.output.is_empty() && !is_seen && !self.domain.has_changed(pc)?)
    }

    fn reach(&self, error: usize) {
        let flag = &self.system.code.reached[error][usize::from(self.recording.is_speculative)];
        // Reading first keeps the cache line shared between threads.
        if !flag.load(Ordering::Relaxed) {
            flag.store(true, Ordering::Relaxed);
        }
    }

    /// `slot` is `None` for a write through a pointer.
    #[inline]
    fn note_write(&mut self, slot: Option<Slot>) {
        let Progress { watched, has_stirred, .. } = &mut self.progress;
        for (&(known, _), &before) in self.system.code.shadows.iter().zip(&*watched) {
            let (lo, hi) = self.domain.bounds(known);
            *has_stirred |=
                slot.is_none_or(|slot| slot == known) && ((lo, hi) != before || lo != hi);
        }
    }

    #[inline]
    fn choose_rule(&mut self, first: RuleId) -> Flow<Pc> {
        let code = &self.system.code;
        let chain = &code.chains[code.rules[first as usize].chain as usize];
        let candidates = chain.candidates(code, first, |slot| self.domain.bounds(slot));
        for (index, &id) in candidates.iter().enumerate() {
            let rule = &code.rules[id as usize];
            if self.domain.test(rule.guard, rule.at)? {
                self.progress.path = extend_path(self.progress.path, rule.at);
                if self.recording.rules {
                    self.mark(id, &candidates[index + 1..]);
                }
                return Ok(rule.then);
            }
        }
        Ok(chain.exit)
    }

    fn mark(&mut self, fired: RuleId, later: &[RuleId]) {
        let rules = &self.system.code.rules;
        self.progress
            .label
            .marks
            .retain(|mark| !matches!(*mark, Mark::Overlap(_, second) if second == fired));
        let rivals =
            later.iter().filter(|&&id| rules[id as usize].then != rules[fired as usize].then);
        let overlaps: Vec<_> = rivals
            .filter_map(|&id| self.enabled_within(id))
            .map(|second| Mark::Overlap(fired, second))
            .collect();
        for mark in overlaps.into_iter().chain([Mark::Fired(fired)]) {
            if !self.progress.label.marks.contains(&mark) {
                self.progress.label.marks.push(mark);
            }
        }
    }

    /// The rule that would act if control came to this one.
    fn enabled_within(&mut self, mut id: RuleId) -> Option<RuleId> {
        let (system, code) = (self.system, &self.system.code);
        let mut is_enabled = |id: &RuleId| {
            self.domain.test(code.rules[*id as usize].guard, code.rules[*id as usize].at)
                == Ok(true)
        };
        if !is_enabled(&id) {
            return None;
        }
        loop {
            match system.inside(id) {
                Inside::Acts => return Some(id),
                Inside::Hidden => return None,
                Inside::Tests { rules, acts_otherwise } => {
                    match rules.iter().copied().find(&mut is_enabled) {
                        Some(nested) => id = nested,
                        None => return acts_otherwise.then_some(id),
                    }
                }
            }
        }
    }

    fn print(&mut self, parts: &[Part], pc: Pc) -> Flow {
        let mut bytes = Vec::new();
        for part in parts {
            match *part {
                Part::Text(ref text) => self.write(text.as_bytes(), pc),
                Part::Value(id, ty) => match self.domain.pin(id, MAX_PINNED, pc)? {
                    Some(value) => self.write(self.system.program.show(ty, value).as_bytes(), pc),
                    None if ty.is_integer() => self.write(&[UNKNOWN_NUMBER], pc),
                    None => return Err(End::Unknown(pc)),
                },
                Part::Formatted(id, ty, format) => match self.domain.pin(id, MAX_PINNED, pc)? {
                    Some(value) => self.write(format.render(ty, value).as_bytes(), pc),
                    None => self.write(&[UNKNOWN_NUMBER], pc),
                },
                Part::Character(id, ty) => {
                    let code = self.domain.pin(id, 256, pc)?.ok_or(End::Unknown(pc))?;
                    Piece::push_character(&mut bytes, ty, code);
                }
                Part::String(id) => bytes = self.string(id, pc)?,
                Part::Logged(id) => _ = self.string(id, pc)?,
            }
            // A stray byte must not pass for the mark of an unknown number.
            bytes.iter_mut().filter(|byte| **byte == UNKNOWN_NUMBER).for_each(|byte| *byte -= 1);
            self.write(&bytes, pc);
            bytes.clear();
        }
        Ok(())
    }

    fn string(&mut self, id: TermId, pc: Pc) -> Flow<Vec<u8>> {
        let (pointer, mut bytes) =
            (self.domain.pin(id, MAX_PINNED, pc)?.ok_or(End::Unknown(pc))?, Vec::new());
        loop {
            let slot = self.system.code.layout.locate(pointer, bytes.len() as i64, Type::U8, pc)?;
            match self.domain.pin_slot(slot, pc)?.ok_or(End::Unknown(pc))? as u8 {
                0 => return Ok(bytes),
                byte => bytes.push(byte),
            }
        }
    }

    fn write(&mut self, bytes: &[u8], pc: Pc) {
        self.progress.has_stirred |= !bytes.is_empty();
        let output = &mut self.progress.label.output;
        if output.len() + bytes.len() > MAX_OUTPUT_BYTES {
            self.progress.overflow = Some(pc);
        } else {
            output.extend_from_slice(bytes);
        }
    }

    fn count_turn(&mut self, pc: Pc) -> Flow {
        self.progress.turns += 1;
        let is_spent = self.progress.turns > FIRST_SNAPSHOT && self.budget.check().is_err();
        if is_spent || self.progress.turns > MAX_TURNS { Err(End::Unknown(pc)) } else { Ok(()) }
    }

    /// Brent's method: compare with a snapshot that is taken anew at each power of two.
    fn watch_loop(&mut self, pc: Pc) -> Flow {
        self.count_turn(pc)?;
        let Progress { turns, snapshot, returns, label, watched, has_stirred, .. } =
            &mut self.progress;
        if *turns < FIRST_SNAPSHOT {
            return Ok(());
        }
        let epoch = [i64::from(turns.ilog2()), label.inputs.len() as i64];
        let now = || epoch.into_iter().chain(self.domain.snapshot());
        match snapshot {
            Some((at, calls, values)) if values[0] == epoch[0] => {
                if *at == pc && calls == returns && now().eq(values.iter().copied()) {
                    label.is_restless = *has_stirred;
                    return Err(End::Diverges(pc));
                }
            }
            _ => {
                *snapshot = Some((pc, returns.clone(), now().collect()));
                let shadows = self.system.code.shadows.iter();
                *watched = shadows.map(|&(slot, _)| self.domain.bounds(slot)).collect();
                *has_stirred = false;
            }
        }
        Ok(())
    }

    /// Outputs see the variables as they are when the main loop turns, before it declares its own
    /// anew.
    fn turn(&mut self, pc: Pc) -> Flow {
        if !std::mem::replace(&mut self.progress.has_turned, true) {
            self.progress.early_bytes = self.progress.label.output.len();
            self.observe(1, pc)?;
        }
        Ok(())
    }

    fn observe(&mut self, moment: usize, pc: Pc) -> Flow {
        for (bit, guards) in self.system.code.conditions.iter().enumerate() {
            let is_gone = moment == 2 && self.system.code.lasting_conditions >> bit & 1 == 0;
            let holds = !is_gone && self.domain.test(guards[moment.min(1)], pc)?;
            self.progress.label.conditions[moment] |= u128::from(holds) << bit;
        }
        Ok(())
    }

    fn finish(&mut self, end: End) -> Flow<End> {
        let had_turned = self.progress.has_turned;
        if end != End::Rejected {
            if matches!(end, End::Diverges(_)) && self.progress.has_turned {
                // What formulas see may have changed between the turn and the endless loop.
                let at_turn = std::mem::take(&mut self.progress.label.conditions[1]);
                self.observe(1, self.start)?;
                let label = &mut self.progress.label;
                label.is_restless |=
                    std::mem::replace(&mut label.conditions[1], at_turn) != at_turn;
            }
            self.turn(self.start)?;
        }
        if end == End::Rejected || (self.progress.gives_up && self.is_idle(self.start)?) {
            let label = &mut self.progress.label;
            (label.output, label.conditions) = Default::default();
            return Ok(End::Rejected);
        }
        let (at_turn, early_bytes) = (self.progress.label.conditions[1], self.progress.early_bytes);
        let prints_late = end == End::Next && self.progress.label.output.len() > early_bytes;
        let mut at_end = at_turn;
        if had_turned && (prints_late || end.ends_run()) {
            self.observe(2, self.start)?;
            at_end = final_conditions(self.system, at_turn, self.progress.label.conditions[2]);
        }
        self.progress.label.set_final_conditions(at_end, early_bytes);
        self.observe(0, self.start)?;
        Ok(match (end, self.progress.overflow) {
            (End::Diverges(_), _) | (_, None) => end,
            (_, Some(pc)) => End::Unknown(pc),
        })
    }
}
