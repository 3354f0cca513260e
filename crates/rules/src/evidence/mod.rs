//! Checks what the engines claim, on the Program form itself.
//!
//! Nothing here runs the compiled step function or a search. Violations are replayed on the
//! reference interpreter. Recurrent sets and certificates are checked on a second interpreter, for
//! boxes, which shares only the arithmetic of ranges and the numbering of cells with the engines.

mod boxes;
mod certificate;
mod recurrence;
mod replay;
mod step;

use wherefore_ltl::{Formula, holds_on_lasso, is_bad_prefix};
use wherefore_program::ErrorId;
use wherefore_program::interpret::Fault;
use wherefore_system::{Trace, VariableRange};

pub(crate) use certificate::check_certificate;
pub(crate) use replay::{Replay, Replayer};
pub(crate) use step::Observed;

use crate::RuleSystem;
use crate::code::End;
use crate::graph::Letter;
use crate::witness::Witness;

/// How a step ends, in terms of the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Next,
    Rejected,
    Error(ErrorId),
    Fault(Fault),
    Finished,
    Endless,
    Unsupported(String),
}

impl Ending {
    pub(crate) fn of(end: End) -> Self {
        match end {
            End::Next => Self::Next,
            End::Retry | End::Rejected => Self::Rejected,
            End::Error(error) => Self::Error(error),
            End::Fault(fault, _) => Self::Fault(fault),
            End::Finished => Self::Finished,
            End::Diverges(_) => Self::Endless,
            End::Unknown(_) => Self::Unsupported(String::new()),
        }
    }

    /// The id of the property that this ending violates.
    pub(crate) fn violation(&self, system: &RuleSystem) -> Option<String> {
        match *self {
            Self::Error(error) => Some(system.error_id(error)),
            Self::Fault(fault) => Some(fault.property_id().into()),
            _ => None,
        }
    }
}

/// What a witness is to show.
#[derive(Clone, Copy)]
pub(crate) enum Claim<'a> {
    /// The error or fault with this id ends the run.
    Reaches(&'a str),
    /// By a lasso, or else by a bad prefix.
    Violates(&'a Formula),
    /// The last step does not end.
    Diverges,
    /// The program takes all the steps.
    Runs,
}

/// A trace, and how it was confirmed.
pub(crate) struct Confirmed {
    pub(crate) trace: Trace,
    pub(crate) method: &'static str,
}

const REPLAYED: &str = "replay on the reference interpreter";

impl<'a> Replayer<'a> {
    /// Fails with the reason why the witness does not show the claim.
    pub(crate) fn confirm(&self, witness: &Witness, claim: Claim) -> Result<Confirmed, String> {
        let replay = self.run(&witness.steps, witness.loop_start)?;
        let (system, mut trace) = (self.system, replay.trace(self.system));
        let ending = replay.steps.last().map_or(&Ending::Next, |step| &step.ending);
        let is_shown = match (claim, witness.loop_start) {
            (Claim::Violates(formula), Some(start)) => {
                return self.confirm_lasso(witness, &replay, start, formula);
            }
            (Claim::Violates(formula), None) => {
                is_bad_prefix(formula, &word(system, formula, &replay.steps))
            }
            (Claim::Reaches(id), _) => {
                ending.violation(system).is_some_and(|reached| reached == id)
            }
            (Claim::Diverges, _) => *ending == Ending::Endless,
            (Claim::Runs, _) => true,
        };
        if !is_shown {
            let end = trace.end.take().unwrap_or_else(|| "the program waits for input".into());
            return Err(format!(
                "the run does not violate the property; after its last step: {end}"
            ));
        }
        match system.assumptions.iter().find(|f| is_bad_prefix(f, &word(system, f, &replay.steps)))
        {
            Some(broken) => Err(format!("the run breaks the assumption {broken}")),
            None => Ok(Confirmed { trace, method: REPLAYED }),
        }
    }

    fn confirm_lasso(
        &self,
        witness: &Witness,
        replay: &Replay<'a>,
        start: usize,
        formula: &Formula,
    ) -> Result<Confirmed, String> {
        let system = self.system;
        let (prefix, cycle) = replay.steps.split_at(start);
        if cycle.iter().all(|step| step.ending == Ending::Rejected) || replay.has_ended() {
            return Err("the run does not go on for ever".into());
        }
        let holds =
            |f: &Formula| holds_on_lasso(f, &word(system, f, prefix), &word(system, f, cycle));
        if let Some(broken) = system.assumptions.iter().find(|&assumption| !holds(assumption)) {
            return Err(format!("the run breaks the assumption {broken}"));
        } else if holds(formula) {
            return Err("the run satisfies the formula".into());
        }
        let method = if witness.recurrent_set.is_empty() && self.comes_back(replay, start) {
            "replay on the reference interpreter, to a state that comes back"
        } else {
            recurrence::check(self, replay, start, &witness.recurrent_set)?;
            "replay on the reference interpreter, into a recurrent set"
        };
        let ranges = witness.recurrent_set.iter().map(|&(position, range)| VariableRange {
            variable: system.unique_name(position as usize),
            min: range.lo,
            max: range.hi,
            stride: range.stride,
        });
        let trace = Trace {
            loop_start: Some(start),
            recurrent_set: ranges.collect(),
            ..replay.trace(system)
        };
        Ok(Confirmed { trace, method })
    }
}

fn word(system: &RuleSystem, formula: &Formula, steps: &[std::sync::Arc<Observed>]) -> Vec<u64> {
    let letters = steps.iter().flat_map(|step| &step.letters);
    letters.map(|letter: &Letter| letter.valuation(system, formula)).collect()
}
