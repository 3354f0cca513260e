//! What the operations of a step do to ranges.

use smallvec::SmallVec;

use super::guards::{Narrowed, VOID};
use super::terms::cast;
use super::{Origin, RangeStepper, Source, Value};
use crate::code::{End, GuardId, Node, Pc, Place, Slot, TermId};
use crate::range::Range;
use crate::step::control::{Domain, Flow, MAX_PINNED};

impl RangeStepper<'_> {
    /// An open `Select` is settled by cases, which keeps what its condition says about the
    /// operands around it, as in `x += x < LIMIT ? 1 : 0`.
    fn evaluate(&mut self, id: TermId, pc: Pc) -> Flow<Value> {
        self.open_select = None;
        let mut value = self.term(id, pc);
        if let Some(condition) = self.open_select {
            // The cases find the faults again, but narrowing could hide the condition's own.
            self.hazards.clear();
            self.truth(condition, pc);
            let cases = [true, false].map(|wanted| self.case(id, (condition, wanted), pc));
            self.hazards.iter_mut().for_each(|hazard| hazard.is_certain = false);
            let range = cases.into_iter().flatten().reduce(Range::join).unwrap_or(value.range);
            value = value.derive(range);
        }
        self.settle_hazards(pc)?;
        Ok(value)
    }

    fn case(&mut self, id: TermId, (condition, wanted): (GuardId, bool), pc: Pc) -> Option<Range> {
        let mut narrowed = Narrowed::new();
        let is_feasible = self.assume(condition, wanted, &mut narrowed, pc);
        self.forced = Some((condition, wanted));
        let range = is_feasible.then(|| self.term(id, pc).range);
        self.forced = None;
        narrowed.into_iter().rev().for_each(|(slot, value)| self.cells.set(slot, value));
        range
    }

    fn pinned(
        &mut self,
        mut value: Value,
        slot: Option<Slot>,
        most: u64,
        pc: Pc,
    ) -> Flow<Option<i64>> {
        if value.range.count() > most {
            return Ok(None);
        }
        while let Some([lower, upper]) = value.range.split(value.range.middle()) {
            value.range = if self.fork(&[(value, upper.lo)], pc)? { lower } else { upper };
        }
        slot.into_iter().for_each(|slot| self.cells.set(slot, value));
        Ok(value.range.value())
    }
}

impl Domain for RangeStepper<'_> {
    #[inline]
    fn bounds(&self, slot: Slot) -> (i64, i64) {
        let range = self.cells.get(slot).range;
        (range.lo, range.hi)
    }

    fn set_constant(&mut self, slot: Slot, value: i64) {
        self.cells.set(slot, Value::plain(Range::single(value)));
    }

    fn copy(&mut self, from: Slot, to: Slot) {
        self.cells.set(to, self.cells.get(from));
    }

    fn assign(&mut self, slot: Slot, value: TermId, pc: Pc) -> Flow {
        self.evaluate(value, pc).map(|value| self.cells.set(slot, value))
    }

    fn store(&mut self, place: Place, value: TermId, pc: Pc) -> Flow {
        let value = self.evaluate(value, pc)?;
        let (slots, address) = self.locate(place, pc);
        self.settle_hazards(pc)?;
        let mut slots = &slots[..];
        while slots.len() > 1 {
            let (lower, upper) = slots.split_at(slots.len() / 2);
            slots = if self.fork(&[(address, 0)], pc)? { lower } else { upper };
        }
        let Some(&slot) = slots.first() else {
            self.trail.refute();
            return Err(VOID);
        };
        self.cells
            .set(slot, cast(value, place.ty, self.system.code.layout.cells[slot as usize].ty));
        Ok(())
    }

    fn undefine(&mut self, slot: Slot) {
        let ty = self.system.code.layout.cells[slot as usize].ty;
        self.cells.set(slot, Value::plain(Range::of_type(ty)));
    }

    fn read(&mut self, index: usize, site: u32) -> Flow<Range> {
        let given = self.only_inputs.as_ref().and_then(|inputs| inputs.get(index));
        let value = match given.filter(|input| input.site == site).map(|input| input.range) {
            Some(range) => self.trail.choose(&[range]),
            None => {
                self.trail.choose(self.system.alphabet.ranges(site, self.recording.every_input))
            }
        };
        self.cells.set(self.system.code.sites[site as usize].slot, value);
        Ok(value.range)
    }

    #[inline]
    fn test(&mut self, guard: GuardId, pc: Pc) -> Flow<bool> {
        self.tests += 1;
        self.forked_tests += usize::from(self.trail.forks() > 0);
        if self.is_spent() { Err(End::Unknown(pc)) } else { self.decide(guard, pc) }
    }

    fn pin(&mut self, term: TermId, most: u64, pc: Pc) -> Flow<Option<i64>> {
        let value = self.evaluate(term, pc)?;
        self.pinned(value, self.system.code.slot_read(Node::Term(term)), most, pc)
    }

    fn pin_slot(&mut self, slot: Slot, pc: Pc) -> Flow<Option<i64>> {
        self.pinned(self.cells.get(slot), Some(slot), MAX_PINNED, pc)
    }

    fn has_changed(&mut self, pc: Pc) -> Flow<bool> {
        let state = &self.system.state;
        let mut doubt = SmallVec::<[(Value, i64); 2]>::new();
        for (slot, old, new) in self.cells.writes().filter(|write| state.is_kept(write.0)) {
            let own = Source::State(state.positions[slot as usize]);
            match new.origin {
                Origin::Shift(source, by) if source == own && by != 0 => return Ok(true),
                Origin::Shift(source, _) if source == own => {}
                _ if !old.range.may_meet(new.range) => return Ok(true),
                _ if old.range.is_single() && new.range.is_single() => {}
                _ => doubt.extend([(new, new.range.cut_at(old.range.lo, old.range.hi)), (old, 0)]),
            }
        }
        Ok(!doubt.is_empty() && self.fork(&doubt, pc)?)
    }

    fn snapshot(&self) -> impl Iterator<Item = i64> {
        let ranges = self.cells.writes().map(|(_, _, value)| value.range);
        let numbers = ranges.flat_map(|range| [range.lo, range.hi, range.stride as i64]);
        std::iter::once(self.trail.forks() as i64).chain(numbers)
    }
}
