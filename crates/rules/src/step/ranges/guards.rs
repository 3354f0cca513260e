//! Guards on ranges: their truth where the ranges decide it, and forks where they do not.

use smallvec::SmallVec;
use wherefore_program::CompareOp;

use super::{RangeStepper, Value};
use crate::code::{End, Guard, GuardId, Node, Pc, Slot};
use crate::range::{Range, solutions};
use crate::step::control::Flow;

/// How a run ends that the trail discards.
pub(super) const VOID: End = End::Rejected;

/// Slots with the values that they had before they were narrowed.
pub(super) type Narrowed = SmallVec<[(Slot, Value); 2]>;

impl RangeStepper<'_> {
    #[inline]
    pub(super) fn truth(&mut self, id: GuardId, pc: Pc) -> Option<bool> {
        let truth = match self.system.code.guards[id as usize] {
            Guard::Const(value) => Some(value),
            Guard::Within { slot, lo, hi, inside } => {
                self.cells.get(slot).range.is_within(lo, hi).map(|within| within == inside)
            }
            Guard::Compare { op, ty, left, right, .. } => {
                self.term(left, pc).range.compare(op, ty, self.term(right, pc).range)
            }
            Guard::Junction { all, first, count } => self.junction(all, first, count, pc),
        };
        truth.or_else(|| self.forced.filter(|forced| forced.0 == id).map(|forced| forced.1))
    }

    #[inline(never)]
    fn junction(&mut self, all: bool, first: u32, count: u32, pc: Pc) -> Option<bool> {
        let mut truth = Some(all);
        for &member in self.system.code.members(first, count) {
            let earlier = self.hazards.len();
            let value = self.truth(member, pc);
            if truth.is_none() {
                self.hazards[earlier..].iter_mut().for_each(|hazard| hazard.is_certain = false);
            }
            match value {
                Some(value) if value != all => return Some(value),
                Some(_) => {}
                None => truth = None,
            }
        }
        truth
    }

    /// The guard's value in this run.
    #[inline]
    pub(super) fn decide(&mut self, id: GuardId, pc: Pc) -> Flow<bool> {
        match self.truth(id, pc) {
            Some(value) if self.hazards.is_empty() => Ok(value),
            truth => self.decide_open(id, truth, pc),
        }
    }

    fn decide_open(&mut self, id: GuardId, truth: Option<bool>, pc: Pc) -> Flow<bool> {
        let code = &self.system.code;
        if let Guard::Junction { all, first, count } = code.guards[id as usize]
            && !self.hazards.is_empty()
        {
            // An earlier member may protect a later one, as in `i < n && a[i] > 0`.
            self.hazards.clear();
            for &member in code.members(first, count) {
                if self.decide(member, pc)? != all {
                    return Ok(!all);
                }
            }
            return Ok(all);
        }
        self.settle_hazards(pc)?;
        if let Some(value) = truth {
            return Ok(value);
        }
        let doubt = self.open_leaves(id, pc);
        let value = self.fork(&doubt, pc)?;
        let is_feasible = self.assume(id, value, &mut Narrowed::new(), pc);
        self.hazards.clear();
        if !is_feasible {
            self.trail.refute();
            return Err(VOID);
        }
        Ok(value)
    }

    /// Goes on only in the runs that raise none of the noted faults.
    pub(super) fn settle_hazards(&mut self, pc: Pc) -> Flow {
        for hazard in std::mem::take(&mut self.hazards) {
            if hazard.is_certain || self.fork(&[(hazard.operand, hazard.cut)], pc)? {
                return Err(hazard.end);
            }
        }
        if self.trail.is_feasible() { Ok(()) } else { Err(VOID) }
    }

    /// Takes both ways, unless splitting one of the values in doubt at its cut may avoid that.
    pub(super) fn fork(&mut self, doubt: &[(Value, i64)], pc: Pc) -> Flow<bool> {
        if !self.trail.is_feasible()
            || doubt.iter().any(|&(value, cut)| self.trail.split(value, cut))
        {
            return Err(VOID);
        }
        doubt.iter().for_each(|&(value, _)| self.trail.blame(value));
        self.trail.fork().ok_or(End::Unknown(pc))
    }

    /// The values that leave a guard open, each with a cut that helps to decide it.
    pub(super) fn open_leaves(&mut self, id: GuardId, pc: Pc) -> SmallVec<[(Value, i64); 2]> {
        let (code, hazards) = (&self.system.code, self.hazards.len());
        let mut leaves = SmallVec::new();
        match code.guards[id as usize] {
            _ if self.truth(id, pc).is_some() => {}
            Guard::Const(_) => {}
            Guard::Within { slot, lo, hi, .. } => {
                let value = self.cells.get(slot);
                leaves.push((value, value.range.cut_at(lo, hi)));
            }
            Guard::Compare { op, left, right, .. } => {
                let (left, right) = (self.term(left, pc), self.term(right, pc));
                let both = left.combine(right, left.range.join(right.range));
                for (op, value, bound) in [(op, left, right), (op.mirrored(), right, left)] {
                    let (lo, hi, _) = solutions(op, bound.range.lo);
                    if bound.range.is_single() {
                        leaves.push((value, value.range.cut_at(lo, hi)));
                    } else if value.origin.position().is_some() {
                        leaves.push((value, 0));
                    } else if !value.range.is_single() {
                        leaves.push((both, 0));
                    }
                }
            }
            Guard::Junction { first, count, .. } => {
                for &member in code.members(first, count) {
                    leaves.extend(self.open_leaves(member, pc));
                }
            }
        }
        self.hazards.truncate(hazards);
        leaves
    }

    /// Narrows the slots to the states in which the guard has this value. False if there are none.
    pub(super) fn assume(&mut self, id: GuardId, wanted: bool, old: &mut Narrowed, pc: Pc) -> bool {
        let code = &self.system.code;
        match code.guards[id as usize] {
            Guard::Const(value) => value == wanted,
            Guard::Within { slot, lo, hi, inside } => {
                self.narrow(slot, (lo, hi, inside == wanted), old)
            }
            Guard::Compare { op, ty, left, right, .. } => {
                let op = if wanted { op } else { op.negated() };
                [(op, left, right), (op.mirrored(), right, left)].into_iter().all(
                    |(op, value, bound)| {
                        let slot = code
                            .slot_read(Node::Term(value))
                            .filter(|_| ty.is_signed() || ty.bits() < 64);
                        let limits = limits(op, self.term(bound, pc).range);
                        slot.zip(limits).is_none_or(|(slot, limits)| self.narrow(slot, limits, old))
                    },
                )
            }
            Guard::Junction { all, first, count } => {
                let members = code.members(first, count);
                if all == wanted {
                    return members.iter().all(|&member| self.assume(member, wanted, old, pc));
                }
                let can_decide = |member: &&GuardId| self.truth(**member, pc) != Some(!wanted);
                match members.iter().filter(can_decide).collect::<SmallVec<[_; 4]>>()[..] {
                    [] => false,
                    [&only] => self.assume(only, wanted, old, pc),
                    _ => true,
                }
            }
        }
    }

    fn narrow(
        &mut self,
        slot: Slot,
        (lo, hi, inside): (i64, i64, bool),
        old: &mut Narrowed,
    ) -> bool {
        let value = self.cells.get(slot);
        let range = if inside { value.range.clamp(lo, hi) } else { value.range.without(lo, hi) };
        old.push((slot, value));
        range.map(|range| self.cells.set(slot, Value { range, ..value })).is_some()
    }
}

/// What `x op y` says about `x`, for some `y` of the range.
fn limits(op: CompareOp, bound: Range) -> Option<(i64, i64, bool)> {
    Some(match op {
        CompareOp::Equal => (bound.lo, bound.hi, true),
        CompareOp::NotEqual => solutions(op, bound.value()?),
        CompareOp::Less | CompareOp::LessEqual => solutions(op, bound.hi),
        CompareOp::Greater | CompareOp::GreaterEqual => solutions(op, bound.lo),
    })
}
