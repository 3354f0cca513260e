//! Checks what the engines claim, on the Program form itself.
//!
//! Nothing here runs the compiled step function or a search. Violations are replayed on the
//! reference interpreter. Recurrent sets and certificates are checked on a second interpreter, for
//! boxes, which shares only the arithmetic of ranges and the numbering of cells with the engines.

mod boxes;
mod certificate;
mod folding;
mod recurrence;
mod refit;
mod replay;
mod rows;
mod step;
mod words;

use wherefore_ltl::{Formula, is_bad_prefix};
use wherefore_program::ErrorId;
use wherefore_program::interpret::Fault;
use wherefore_system::{Trace, VariableRange};

pub(crate) use certificate::check_certificate;
pub(crate) use replay::{Replay, Replayer};
pub(crate) use words::violates;
use words::{breaking_step, word};

use crate::code::End;
use crate::step::Label;
use crate::witness::Witness;
use crate::{RuleSystem, Runs};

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
    /// By a lasso, by the silence after its end, or by a step after which nothing can help.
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

/// Why a witness does not show its claim.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// The program takes the run, and it is no violation.
    Harmless(String),
    Invalid(String),
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self::Invalid(why)
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Harmless(why) | Self::Invalid(why)) = self;
        out.write_str(why)
    }
}

const REPLAYED: &str = "replay on the reference interpreter";

impl<'a> Replayer<'a> {
    pub(crate) fn confirm(&self, witness: &Witness, claim: Claim) -> Result<Confirmed, Refusal> {
        let replay = self.run(witness)?;
        let (system, mut trace) = (self.system, replay.trace(self.system));
        let labels: Vec<&Label> = replay.steps.iter().map(|step| &step.label).collect();
        let ending = replay.steps.last().map_or(&Ending::Next, |step| &step.ending);
        let (mut runs, mut method) = (Runs::All, REPLAYED);
        let is_shown = match claim {
            Claim::Violates(formula) => {
                runs = system.runs_for(formula);
                let breaking_step = breaking_step(system, formula, runs, &labels);
                trace.breaking_step = breaking_step.map(|step| replay.row_of(step));
                if let Some(start) = witness.loop_start {
                    method = self.confirm_lasso(witness, &replay, start, (formula, &labels))?;
                    (trace.loop_start, trace.recurrent_set) =
                        (Some(replay.row_of(start)), ranges(system, witness));
                }
                trace.breaking_step.is_some()
                    || violates(system, formula, runs, &labels, witness.loop_start)
            }
            Claim::Reaches(id) => ending.violation(system).is_some_and(|reached| reached == id),
            Claim::Diverges => *ending == Ending::Endless,
            Claim::Runs => true,
        };
        if !is_shown {
            let end = trace.end.take().unwrap_or_else(|| "the program waits for input".into());
            let why = format!("the run does not violate the property; after its last step: {end}");
            let is_cut_short = matches!(ending, Ending::Unsupported(_));
            return Err(if is_cut_short { Refusal::Invalid(why) } else { Refusal::Harmless(why) });
        }
        let is_broken = |assumption: &&Formula| {
            let runs = if runs == Runs::All { system.runs_for(assumption) } else { runs };
            is_bad_prefix(assumption, &word(system, assumption, runs, &labels))
        };
        match system.assumptions.iter().find(is_broken) {
            Some(broken) => Err(format!("the run breaks the assumption {broken}").into()),
            None => Ok(Confirmed { trace, method }),
        }
    }

    /// Says how the loop is known to repeat for ever.
    fn confirm_lasso(
        &self,
        witness: &Witness,
        replay: &Replay<'a>,
        start: usize,
        (formula, labels): (&Formula, &[&Label]),
    ) -> Result<&'static str, String> {
        let (system, runs) = (self.system, self.system.runs_for(formula));
        let is_past_input = labels.iter().any(|it| system.is_past_input(&it.inputs, it.end));
        if word(system, formula, runs, &labels[start..]).is_empty()
            || replay.has_ended()
            || is_past_input
        {
            return Err("the run does not go on for ever".into());
        }
        let is_broken = |it: &&Formula| violates(system, it, runs, labels, Some(start));
        if let Some(broken) = system.assumptions.iter().find(is_broken) {
            return Err(format!("the run breaks the assumption {broken}"));
        } else if witness.recurrent_set.is_empty() && self.comes_back(replay, start) {
            return Ok("replay on the reference interpreter, to a state that comes back");
        }
        recurrence::check(self, replay, start, &witness.recurrent_set)?;
        Ok("replay on the reference interpreter, into a recurrent set")
    }
}

fn ranges(system: &RuleSystem, witness: &Witness) -> Vec<VariableRange> {
    let ranges = witness.recurrent_set.iter().map(|&(position, range)| VariableRange {
        variable: system.unique_name(position as usize),
        min: range.lo,
        max: range.hi,
        stride: range.stride,
    });
    ranges.collect()
}
