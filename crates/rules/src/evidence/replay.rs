//! Runs on the reference interpreter. It tries every guard in turn, so it is slow on a large rule
//! base; runs share their first steps through a tree.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Machine;
use wherefore_program::{InputSource, InputStatus};
use wherefore_source::Diagnostic;
use wherefore_system::{Budget, Trace};

use super::Ending;
use super::step::{Observed, is_same, take_step, waiting_site};
use crate::RuleSystem;

/// Steps deeper than this are not kept.
const SHARED_DEPTH: usize = 40;

pub(crate) struct Replayer<'a> {
    pub(super) system: &'a RuleSystem,
    pub(super) budget: &'a Budget,
    root: Arc<Moment<'a>>,
}

/// A machine between two steps.
pub(super) struct Moment<'a> {
    pub(super) machine: Machine<'a>,
    depth: usize,
    next: Mutex<FxHashMap<Vec<i64>, Taken<'a>>>,
}

/// A step, and where it leads.
type Taken<'a> = (Arc<Observed>, Arc<Moment<'a>>);

pub(crate) struct Replay<'a> {
    pub(crate) steps: Vec<Arc<Observed>>,
    /// Before the first step of the loop, or else at the start.
    pub(super) at_loop: Arc<Moment<'a>>,
    last: Arc<Moment<'a>>,
}

impl<'a> Replayer<'a> {
    pub(crate) fn new(system: &'a RuleSystem, budget: &'a Budget) -> Result<Self, Diagnostic> {
        let machine = system.start.machine(&system.program, &system.reactor)?;
        Ok(Self {
            system,
            budget,
            root: Arc::new(Moment { machine, depth: 0, next: Mutex::default() }),
        })
    }

    fn start(&self) -> Replay<'a> {
        Replay { steps: Vec::new(), at_loop: self.root.clone(), last: self.root.clone() }
    }

    pub(crate) fn run(
        &self,
        steps: &[Vec<i64>],
        loop_start: Option<usize>,
    ) -> Result<Replay<'a>, String> {
        if loop_start.is_some_and(|start| start >= steps.len()) {
            return Err("the loop has no step".into());
        }
        let mut replay = self.start();
        for (index, inputs) in steps.iter().enumerate() {
            if replay.has_ended() {
                return Err(format!("the run ends at step {index}, before its inputs do"));
            } else if loop_start == Some(index) {
                replay.at_loop = replay.last.clone();
            }
            let (step, moment) = self
                .step(&replay.last, inputs)
                .map_err(|why| format!("step {}: {why}", index + 1))?;
            replay.steps.push(step);
            replay.last = moment;
        }
        Ok(replay)
    }

    /// Runs on texts, which `read` turns into values for their sites, until they or the run end.
    pub(crate) fn run_texts(
        &self,
        texts: &[&str],
        read: impl Fn(u32, &str) -> Result<i64, String>,
    ) -> Result<Replay<'a>, String> {
        let (mut replay, mut texts) = (self.start(), texts.iter().peekable());
        let is_at_start = |replay: &Replay| {
            let site = waiting_site(self.system, &replay.last.machine);
            site.is_some_and(|site| *self.system.source(site) == InputSource::Start)
        };
        while !replay.has_ended() && (texts.peek().is_some() || is_at_start(&replay)) {
            let mut supply = |site| match self.system.source(site) {
                InputSource::Start => Ok(0),
                InputSource::StdinStatus { .. } => {
                    let status =
                        texts.peek().map_or(InputStatus::Ended, |text| InputStatus::of_text(text));
                    texts.next_if(|_| status != InputStatus::Ready);
                    Ok(status as i64)
                }
                InputSource::Choice(_) => {
                    let text = texts.next_if(|text| ["true", "false"].contains(text));
                    Ok((text != Some(&"false")).into())
                }
                _ => read(site, texts.next().ok_or("the last step needs more inputs")?),
            };
            let (step, machine) =
                take_step(self.system, self.budget, &replay.last.machine, &mut supply)?;
            replay.steps.push(Arc::new(step));
            replay.last = Arc::new(Moment { machine, depth: SHARED_DEPTH, next: Mutex::default() });
        }
        Ok(replay)
    }

    fn step(&self, from: &Moment<'a>, inputs: &[i64]) -> Result<Taken<'a>, String> {
        let known = || from.next.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(taken) = known().get(inputs) {
            return Ok(taken.clone());
        }
        let mut values = inputs.iter().copied();
        let mut supply =
            |_| values.next().ok_or_else(|| "the program reads more inputs".to_owned());
        let (step, machine) = take_step(self.system, self.budget, &from.machine, &mut supply)?;
        if values.next().is_some() {
            return Err("the program reads fewer inputs".into());
        }
        let taken = (
            Arc::new(step),
            Arc::new(Moment { machine, depth: from.depth + 1, next: Mutex::default() }),
        );
        if from.depth < SHARED_DEPTH {
            known().insert(inputs.to_vec(), taken.clone());
        }
        Ok(taken)
    }

    /// Whether the loop leads back to the very same memory, be it only from its second turn on:
    /// the first one may still overwrite variables that no step reads.
    pub(super) fn comes_back(&self, replay: &Replay<'a>, start: usize) -> bool {
        let again = || {
            replay.steps[start..].iter().try_fold(replay.last.clone(), |moment, first| {
                let (second, next) = self.step(&moment, &first.values()).ok()?;
                (second.label == first.label && second.ending == first.ending).then_some(next)
            })
        };
        is_same(&replay.at_loop.machine, &replay.last.machine)
            || again().is_some_and(|later| is_same(&replay.last.machine, &later.machine))
    }
}

impl Observed {
    pub(crate) fn values(&self) -> Vec<i64> {
        self.label.inputs.iter().map(|input| input.range.lo).collect()
    }
}

impl Replay<'_> {
    pub(crate) fn has_ended(&self) -> bool {
        self.steps
            .last()
            .is_some_and(|step| !matches!(step.ending, Ending::Next | Ending::Rejected))
    }

    pub(crate) fn trace(&self, system: &RuleSystem) -> Trace {
        let end = self.steps.last().and_then(|step| {
            let what = match &step.ending {
                Ending::Next | Ending::Rejected => return None,
                Ending::Error(error) => format!("{} is reached", system.error_id(*error)),
                Ending::Fault(fault) => fault.to_string(),
                Ending::Finished => "the program ends".into(),
                Ending::Endless => "the step never ends: it loops".into(),
                Ending::Unsupported(what) => format!("cannot follow {what}"),
            };
            Some(format!("{what} at {}", system.place(step.span)))
        });
        Trace {
            steps: self.steps.iter().map(|step| step.shown.clone()).collect(),
            end,
            ..Trace::default()
        }
    }
}
