//! Finds the run of a stored trace in a model that may have been edited since.
//!
//! A step is known by its process and its text. Lines only say which of several such options to try
//! first, and the stored values say nothing: what counts is what the statements do now.

use rustc_hash::FxHashSet;
use wherefore_source::Sources;
use wherefore_system::{Budget, Step, Trace};

use super::simulation::{Saved, Simulation};
use super::steps::{line, number, parts, statement};
use super::{Path, Violation, judge};
use crate::Demand;
use crate::program::Program;
use crate::run::Move;
use crate::tuning::MAX_RETRIES;

/// How far a run has followed the trace.
#[derive(Clone, Copy, Default)]
struct Progress {
    steps: usize,
    moves: usize,
    /// By how many lines the last statement has moved.
    shift: i64,
}

struct Follower<'a> {
    program: &'a Program,
    demand: &'a Demand,
    trace: &'a Trace,
    sources: &'a Sources,
    simulation: Simulation<'a>,
    path: Path,
    /// The options that were passed over, the next one to try last.
    others: Vec<(Saved, Progress, Move)>,
    /// The texts of the model's statements, and of the trace's.
    present: FxHashSet<&'a str>,
    stored: FxHashSet<&'a str>,
}

/// Gives nothing if the trace runs and no longer violates the property. Fails, with the cause, if it
/// does not run.
pub(crate) fn find_again<'a>(
    program: &'a Program,
    demand: &Demand,
    trace: &Trace,
    is_fair: bool,
    sources: &Sources,
    budget: &Budget,
) -> Result<Option<Violation<'a>>, String> {
    let mut follower = Follower {
        program,
        demand,
        trace,
        sources,
        simulation: Simulation::new(program, demand.claim())?,
        path: Path::default(),
        others: Vec::new(),
        present: program.statements.iter().map(|statement| statement.text.as_str()).collect(),
        stored: trace.steps.iter().filter_map(|step| step.text.as_deref()).collect(),
    };
    let (mut progress, mut outcome) = (Progress::default(), None);
    for _ in 0..=MAX_RETRIES {
        let judged = |path| judge(program, demand, path, is_fair, sources);
        let found = follower.go_on(progress, budget).and_then(judged).or_else(|cause| {
            // The part that does run may violate the property by itself.
            let part = Path { loop_start: None, ..follower.path.clone() };
            judged(part).ok().flatten().map(Some).ok_or(cause)
        });
        match found {
            Ok(Some(violation)) => return Ok(Some(violation)),
            Ok(None) => outcome = Some(Ok(None)),
            Err(cause) => _ = outcome.get_or_insert(Err(cause)),
        }
        let Some((saved, earlier, other)) = follower.others.pop() else { break };
        follower.simulation.restore(&saved);
        progress = follower.take(&other, earlier);
    }
    outcome.expect("there was an attempt")
}

fn stored_line(step: &Step) -> i64 {
    step.location.as_ref().map_or(0, |place| place.line.into())
}

impl Follower<'_> {
    fn go_on(&mut self, mut progress: Progress, budget: &Budget) -> Result<Path, String> {
        let ends_at_fault = matches!(self.demand, Demand::Assertions | Demand::Never(_));
        loop {
            budget.check().map_err(|stop| stop.to_string())?;
            if ends_at_fault && self.simulation.own_fault().is_some() {
                return Ok(Path { loop_start: None, ..self.path.clone() });
            } else if self.trace.loop_start == Some(progress.steps) {
                self.path.loop_start = Some(progress.moves);
            }
            let Some(step) = self.trace.steps.get(progress.steps) else { break };
            let candidates = self.candidates(progress);
            let Some((best, others)) = candidates.split_first() else {
                let [actor, text] = [&step.actor, &step.text].map(|it| it.as_deref().unwrap_or(""));
                return Err(format!(
                    "at step {}, {actor} cannot take `{text}`",
                    progress.steps + 1
                ));
            };
            for other in others.iter().rev() {
                self.others.push((self.simulation.save(), progress, *other));
            }
            if self.others.len() > 2 * MAX_RETRIES {
                self.others.drain(..self.others.len() - MAX_RETRIES);
            }
            progress = self.take(best, progress);
        }
        if self.trace.loop_start.is_some() != self.path.loop_start.is_some() {
            return Err("the loop starts at no step".into());
        }
        Ok(self.path.clone())
    }

    fn take(&mut self, taken: &Move, progress: Progress) -> Progress {
        self.path.moves.truncate(progress.moves);
        self.path.moves.push(*taken);
        self.simulation.take(taken);
        Progress {
            steps: progress.steps + parts(taken).count(),
            moves: progress.moves + 1,
            shift: self.shift(taken.transition, &self.trace.steps[progress.steps]),
        }
    }

    fn shift(&self, transition: u32, step: &Step) -> i64 {
        i64::from(line(statement(self.program, transition), self.sources)) - stored_line(step)
    }

    /// The options that the next steps may mean, the likeliest first.
    fn candidates(&mut self, progress: Progress) -> Vec<Move> {
        let (options, steps) = (self.simulation.options(), &self.trace.steps[progress.steps..]);
        let fits = |option: &&Move| {
            let fitting = parts(option).zip(steps).filter(|&((who, transition), step)| {
                let actor =
                    self.program.actor(statement(self.program, transition).proctype, who.pid);
                step.actor == Some(actor) && self.is_meant(transition, step, progress.shift)
            });
            fitting.count() == parts(option).count()
        };
        let mut found: Vec<Move> = options.iter().filter(fits).copied().collect();
        let wanted = steps[0].inputs.first().and_then(|choice| choice.value.parse().ok());
        found.sort_by_cached_key(|option| {
            let distance =
                |(part, step): ((_, u32), _)| (self.shift(part.1, step) - progress.shift).abs();
            let distance: i64 = parts(option).zip(steps).map(distance).sum();
            (distance, number(self.program, option, &options, self.sources) != wanted)
        });
        found
    }

    /// Whether a transition has the step's statement, or a new one that has taken its place.
    fn is_meant(&self, transition: u32, step: &Step, shift: i64) -> bool {
        let old = step.text.as_deref().unwrap_or_default();
        let new = statement(self.program, transition).text.as_str();
        let first_word = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .find(|word| !word.is_empty())
                .map(str::to_owned)
        };
        old == new
            || !self.present.contains(old)
                && !self.stored.contains(new)
                && self.shift(transition, step) == shift
                && first_word(old) == first_word(new)
    }
}
