//! An interpreter of the Program form for boxes of states.
//!
//! It never joins and never guesses. Where a box leaves something open it asks for a split of the
//! *unknown* at fault, and both parts are run again from the start.

mod evaluate;
mod execute;

use std::cell::Cell;

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Overflow;
use wherefore_program::{BlockId, ExprId};
use wherefore_system::Budget;

use super::Ending;
use crate::RuleSystem;
use crate::code::Slot;
use crate::range::Range;

/// The most runs for one box.
const MAX_CASES: usize = 1 << 17;

/// A quantity that a case can restrict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Unknown {
    /// A cell at the start.
    Cell(Slot),
    /// What the statement with this number read.
    Input(u64),
    /// What it computed.
    Result(u64, ExprId),
    /// Whether its comparison of two wide ranges held.
    Outcome(u64, ExprId),
    /// What it left in a cell that has no value.
    Undefined(u64, Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub(super) range: Range,
    /// It is exactly this unknown plus a constant. A single value needs none.
    origin: Option<(Unknown, i64)>,
}

/// The unknown's values below the cut, and the others, are to be run apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split(Unknown, i64);

/// Why a run stops short.
pub(super) enum Pause {
    Split(Split),
    /// No state is in this case.
    Empty,
    Ended(Ending),
}

impl Value {
    const fn single(value: i64) -> Self {
        Self { range: Range::single(value), origin: None }
    }

    /// Asks for a split at `cut` if there are values on both sides of it, or else in the middle.
    pub(super) fn split(self, cut: i64) -> Pause {
        let cut = if self.range.split(cut).is_some() { cut } else { self.range.middle() };
        match self.origin {
            Some((unknown, shift)) => Pause::Split(Split(unknown, cut.wrapping_sub(shift))),
            None => Pause::Ended(Ending::Unsupported("a value that cannot be split".into())),
        }
    }

    /// Whether all its values lie in the range, once it is split so that all or none do.
    pub(super) fn lies_in(self, range: Range) -> Result<bool, Pause> {
        match self.range.is_within(range.lo, range.hi) {
            _ if range.includes(self.range) => Ok(true),
            _ if !range.may_meet(self.range) || self.range.is_single() => Ok(false),
            Some(false) => Ok(false),
            _ => Err(self.split(self.range.cut_at(range.lo, range.hi))),
        }
    }
}

/// All that can be seen of a step.
pub(super) struct Seen {
    pub(super) inputs: Vec<(u32, Value)>,
    pub(super) output: Vec<u8>,
    pub(super) conditions: [u128; 3],
    pub(super) ending: Ending,
}

/// One case of a box. A cell outside the state may hold anything, unless it is constant.
pub(super) struct BoxMachine<'a> {
    system: &'a RuleSystem,
    budget: &'a Budget,
    state: &'a [Range],
    bounds: &'a FxHashMap<Unknown, (i64, i64)>,
    written: FxHashMap<Slot, Value>,
    /// Where the next step starts.
    block: BlockId,
    statements: u64,
    /// The narrowest input or cell of the start that was computed with, which loses its relation
    /// to the result.
    blurred: Cell<Option<Value>>,
    /// Whether signed overflow ends the run. It never does in a condition.
    traps: Cell<bool>,
}

/// Runs `check` on cases that together cover the box. It says what is wrong with a case, if
/// anything is.
pub(super) fn check_cases(
    system: &RuleSystem,
    budget: &Budget,
    state: &[Range],
    check: impl Fn(&mut BoxMachine) -> Result<Result<(), String>, Pause>,
) -> Result<(), String> {
    let site = system.code.sites.iter().find(|site| state[0] == Range::single(site.at.into()));
    let block = site.ok_or("a box does not wait at an input")?.block;
    let mut cases = vec![FxHashMap::default()];
    for _ in 0..MAX_CASES {
        let Some(bounds) = cases.pop() else { return Ok(()) };
        budget.check().map_err(|stop| stop.to_string())?;
        let written = FxHashMap::default();
        match check(&mut BoxMachine {
            system,
            budget,
            state,
            bounds: &bounds,
            written,
            block,
            statements: 0,
            blurred: Cell::new(None),
            traps: Cell::new(system.reactor.overflow == Overflow::Fault),
        }) {
            Ok(verdict) => verdict?,
            Err(Pause::Empty) => {}
            Err(Pause::Ended(ending)) => return Err(format!("the check cannot go on: {ending:?}")),
            Err(Pause::Split(Split(unknown, cut))) => {
                let (lo, hi) = bounds.get(&unknown).copied().unwrap_or((i64::MIN, i64::MAX));
                for part in [(cut, hi), (lo, cut.saturating_sub(1))] {
                    let mut case = bounds.clone();
                    case.insert(unknown, part);
                    cases.push(case);
                }
            }
        }
    }
    Err(format!("a box has more than {MAX_CASES} cases"))
}

impl BoxMachine<'_> {
    fn unknown(&self, unknown: Unknown, range: Range) -> Result<Value, Pause> {
        let range = match self.bounds.get(&unknown) {
            Some(&(lo, hi)) => range.clamp(lo, hi).ok_or(Pause::Empty)?,
            None => range,
        };
        Ok(Value { range, origin: (!range.is_single()).then_some((unknown, 0)) })
    }

    fn initial(&self, slot: Slot) -> Result<Value, Pause> {
        let cell = &self.system.code.layout.cells[slot as usize];
        let range = match (
            self.state.get(self.system.state.positions[slot as usize] as usize),
            cell.initial,
        ) {
            (Some(&range), _) => range,
            (None, Some(value)) if cell.is_constant => Range::single(value),
            (None, _) => Range::of_type(cell.ty),
        };
        if range.is_single() {
            Ok(Value::single(range.lo))
        } else {
            self.unknown(Unknown::Cell(slot), range)
        }
    }

    fn get(&self, slot: Slot) -> Result<Value, Pause> {
        self.written.get(&slot).map_or_else(|| self.initial(slot), |value| Ok(*value))
    }

    fn blur(&self, operand: Value) {
        let is_root = matches!(operand.origin, Some((Unknown::Cell(_) | Unknown::Input(_), _)));
        if is_root
            && self.blurred.get().is_none_or(|known| operand.range.count() < known.range.count())
        {
            self.blurred.set(Some(operand));
        }
    }

    /// Fails the case, unless a split may yet show that no state takes it.
    pub(super) fn fail(&self, why: String) -> Result<Result<(), String>, Pause> {
        self.blurred.get().map_or(Ok(Err(why)), |value| Err(value.split(value.range.middle())))
    }

    /// The state after the last step.
    pub(super) fn state(&self) -> Result<Vec<Value>, Pause> {
        let site = self.system.code.sites.iter().find(|site| site.block == self.block);
        let resume = Value::single(site.map_or(-1, |site| site.at.into()));
        std::iter::once(Ok(resume))
            .chain(self.system.state.slots[1..].iter().map(|&slot| self.get(slot)))
            .collect()
    }
}

/// Whether a box holds all of a state, once that is split so that it holds all or nothing.
pub(super) fn holds_state(ranges: &[Range], state: &[Value]) -> Result<bool, Pause> {
    let mut doubt = None;
    for (value, &range) in state.iter().zip(ranges) {
        match value.lies_in(range) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(pause) => doubt = doubt.or(Some(pause)),
        }
    }
    doubt.map_or(Ok(true), Err)
}
