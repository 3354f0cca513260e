//! Steps on plain numbers. A cell without a value counts as 0.

use wherefore_program::interpret::{Address, Fault};
use wherefore_system::Budget;

use super::cells::Cells;
use super::control::{Domain, Flow, take_step};
use super::{Input, Label, Recording};
use crate::RuleSystem;
use crate::code::{End, Guard, GuardId, Pc, Place, RESUME, Slot, Term, TermId};
use crate::range::{Range, apply};

/// The most combinations of inputs that are tried in one state.
const MAX_STEPS: usize = 1 << 20;

pub(crate) struct Stepper<'a> {
    system: &'a RuleSystem,
    recording: Recording,
    budget: &'a Budget,
    cells: Cells<i64>,
    /// The values to read, if they are given.
    given: Option<Vec<i64>>,
    /// Otherwise, for each input of the step, the index of its range among the site's.
    choices: Vec<usize>,
    wants_input: bool,
    has_met_rejection: bool,
}

impl<'a> Stepper<'a> {
    /// A stepper in the initial state.
    pub(crate) fn new(system: &'a RuleSystem, recording: Recording, budget: &'a Budget) -> Self {
        let values = system.code.layout.cells.iter().map(|cell| cell.initial.unwrap_or(0));
        let cells = Cells::new(values.collect());
        Self {
            system,
            recording,
            budget,
            cells,
            given: None,
            choices: Vec::new(),
            wants_input: false,
            has_met_rejection: false,
        }
    }

    pub(crate) fn load(&mut self, state: impl IntoIterator<Item = i64>) {
        self.cells.undo();
        for (&slot, value) in self.system.state.slots.iter().zip(state) {
            self.cells.load(slot, value);
        }
    }

    /// The state after the last step, or else the one that was loaded.
    pub(crate) fn state(&self) -> impl Iterator<Item = i64> {
        self.system.state.slots.iter().map(|&slot| self.cells.get(slot))
    }

    /// Makes the state after the last step the one from which steps are taken.
    pub(crate) fn advance(&mut self) {
        let state: Vec<i64> = self.state().collect();
        self.load(state);
    }

    /// Takes one step on these inputs. If it wants more, it ends as rejected.
    pub(crate) fn step(&mut self, inputs: &[i64]) -> Label {
        self.given = Some(inputs.to_vec());
        self.run().0
    }

    /// Takes a step on one value from each range of inputs. `visit` also gets the path's
    /// fingerprint. False if there were too many combinations.
    pub(crate) fn for_each_step(&mut self, mut visit: impl FnMut(&Self, Label, u64)) -> bool {
        self.given = None;
        self.choices.clear();
        for _ in 0..MAX_STEPS {
            let (label, path) = self.run();
            let is_last = |index: usize, input: &Input| {
                self.choices[index] + 1 == self.ranges(input.site).len()
            };
            let turning =
                label.inputs.iter().enumerate().rposition(|(at, input)| !is_last(at, input));
            visit(self, label, path);
            let Some(index) = turning else { return true };
            self.choices.truncate(index + 1);
            self.choices[index] += 1;
        }
        false
    }

    /// Whether the last step wrote a live slot that can hold an input.
    pub(crate) fn has_stored_input(&self) -> bool {
        let system = self.system;
        self.cells.writes().any(|(slot, ..)| system.state.is_kept(slot) && system.holds_input(slot))
    }

    /// Whether the last step asked for more inputs than it was given.
    pub(crate) fn wants_input(&self) -> bool {
        self.wants_input
    }

    /// Whether it mattered to the last step that it changed the state, or did not.
    pub(crate) fn has_met_rejection(&self) -> bool {
        self.has_met_rejection
    }

    fn ranges(&self, site: u32) -> &'a [Range] {
        self.system.alphabet.ranges(site, self.recording.every_input)
    }

    fn run(&mut self) -> (Label, u64) {
        self.cells.undo();
        (self.wants_input, self.has_met_rejection) = (false, false);
        let start = self.cells.get(RESUME) as Pc;
        take_step(self.system, self.recording, self.budget, self, start)
    }

    #[inline]
    fn term(&self, id: TermId, pc: Pc) -> Flow<i64> {
        match self.system.code.terms[id as usize] {
            Term::Const(value) => Ok(value),
            Term::Slot(slot) => Ok(self.cells.get(slot)),
            compound => self.compound(compound, pc),
        }
    }

    fn compound(&self, term: Term, pc: Pc) -> Flow<i64> {
        let (layout, out_of_bounds) = (&self.system.code.layout, End::Fault(Fault::Bounds, pc));
        let address = |id| self.term(id, pc).map(Address::from_pointer);
        Ok(match term {
            Term::Const(value) => value,
            Term::Slot(slot) => self.cells.get(slot),
            Term::Load(place) => place.ty.wrap(self.cells.get(self.locate(place, pc)?)),
            Term::Offset(base, cells, confinement) => {
                let (pointer, cells) = (self.term(base, pc)?, self.term(cells, pc)?);
                if layout.foreign_cell(pointer, cells, confinement).is_some() {
                    return Err(End::Unknown(pc));
                }
                let base = Address::from_pointer(pointer);
                let offset = base.offset.saturating_add(cells);
                Address { offset, ..base }.to_pointer().ok_or(End::Unknown(pc))?
            }
            Term::Distance(to, from) => match (address(to)?, address(from)?) {
                (to, from) if to.object == from.object => to.offset - from.offset,
                _ => return Err(End::Unknown(pc)),
            },
            Term::Length(array) => {
                layout.object_at(self.term(array, pc)?).ok_or(out_of_bounds)?.1.into()
            }
            Term::RowMajor { row, width, column } => {
                let (row, width) = (self.term(row, pc)?, self.term(width, pc)?);
                let column = Some(self.term(column, pc)?).filter(|at| (0..width).contains(at));
                row.saturating_mul(width).saturating_add(column.ok_or(out_of_bounds)?)
            }
            Term::Cast { from, to, operand } => {
                Range::single(self.term(operand, pc)?).cast(from, to).lo
            }
            Term::Binary(op, ty, left, right) => {
                let result = apply(op, ty, self.term(left, pc)?, self.term(right, pc)?);
                result.ok_or(End::Fault(Fault::Division, pc))?
            }
            Term::Checked(op, ty, left, right) => {
                let (left, right) = (self.term(left, pc)?, self.term(right, pc)?);
                if Range::single(left).overflows(op, ty, Range::single(right)) == Some(true) {
                    return Err(End::Fault(Fault::Overflow, pc));
                }
                apply(op, ty, left, right).ok_or(End::Fault(Fault::Division, pc))?
            }
            Term::Select { condition, then, otherwise } => {
                self.term(if self.holds(condition, pc)? { then } else { otherwise }, pc)?
            }
        })
    }

    fn locate(&self, place: Place, pc: Pc) -> Flow<Slot> {
        let (base, offset) = (self.term(place.base, pc)?, self.term(place.offset, pc)?);
        self.system.code.layout.reach(place, base, offset, pc)
    }

    #[inline]
    fn holds(&self, id: GuardId, pc: Pc) -> Flow<bool> {
        match self.system.code.guards[id as usize] {
            Guard::Const(value) => Ok(value),
            Guard::Within { slot, lo, hi, inside } => {
                Ok((lo..=hi).contains(&self.cells.get(slot)) == inside)
            }
            Guard::Compare { op, ty, left, right, .. } => {
                Ok(op.holds(ty.number(self.term(left, pc)?), ty.number(self.term(right, pc)?)))
            }
            Guard::Junction { all, first, count } => {
                self.junction(all, self.system.code.members(first, count), pc)
            }
        }
    }

    #[inline(never)]
    fn junction(&self, all: bool, members: &[GuardId], pc: Pc) -> Flow<bool> {
        for &member in members {
            if self.holds(member, pc)? != all {
                return Ok(!all);
            }
        }
        Ok(all)
    }
}

impl Domain for Stepper<'_> {
    #[inline]
    fn bounds(&self, slot: Slot) -> (i64, i64) {
        (self.cells.get(slot), self.cells.get(slot))
    }

    fn set_constant(&mut self, slot: Slot, value: i64) {
        self.cells.set(slot, value);
    }

    fn copy(&mut self, from: Slot, to: Slot) {
        self.cells.set(to, self.cells.get(from));
    }

    fn assign(&mut self, slot: Slot, value: TermId, pc: Pc) -> Flow {
        self.term(value, pc).map(|value| self.cells.set(slot, value))
    }

    fn store(&mut self, place: Place, value: TermId, pc: Pc) -> Flow {
        let (value, slot) = (self.term(value, pc)?, self.locate(place, pc)?);
        self.cells.set(slot, self.system.code.layout.cells[slot as usize].ty.wrap(value));
        Ok(())
    }

    fn undefine(&mut self, slot: Slot) {
        self.cells.set(slot, 0);
    }

    fn read(&mut self, index: usize, site: u32) -> Flow<Range> {
        let range = if let Some(given) = &self.given {
            self.wants_input = index == given.len();
            Range::single(*given.get(index).ok_or(End::Rejected)?)
        } else {
            self.choices.resize(self.choices.len().max(index + 1), 0);
            self.ranges(site)[self.choices[index]]
        };
        self.cells.set(self.system.code.sites[site as usize].slot, range.nearest_to_zero());
        Ok(range)
    }

    #[inline]
    fn is_given(&self, index: usize) -> bool {
        self.given.as_ref().is_some_and(|given| index < given.len())
    }

    fn test(&mut self, guard: GuardId, pc: Pc) -> Flow<bool> {
        self.holds(guard, pc)
    }

    fn pin(&mut self, term: TermId, _: u64, pc: Pc) -> Flow<Option<i64>> {
        self.term(term, pc).map(Some)
    }

    fn pin_slot(&mut self, slot: Slot, _: Pc) -> Flow<Option<i64>> {
        Ok(Some(self.cells.get(slot)))
    }

    fn has_changed(&mut self, _: Pc) -> Flow<bool> {
        self.has_met_rejection = true;
        Ok(self
            .cells
            .writes()
            .any(|(slot, old, new)| old != new && self.system.state.is_kept(slot)))
    }

    fn snapshot(&self) -> impl Iterator<Item = i64> {
        self.cells.writes().map(|(_, _, value)| value)
    }
}
