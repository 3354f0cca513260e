//! Replays runs of guarded commands.

use wherefore_commands::{CommandModel, Query, Replayer};
use wherefore_source::{Diagnostic, Sources};
use wherefore_system::{Budget, Replayed, Trace};

use super::Ask;
use super::reachability::{Reachability, holds};
use crate::{Publisher, Replay};

/// A run of the model, from an initial state.
pub(super) struct Path<'a> {
    model: &'a dyn CommandModel,
    states: Vec<Vec<u64>>,
}

/// The part of a path up to its first state that meets a target.
pub(super) struct Reaching<'a> {
    path: &'a Path<'a>,
    steps: usize,
    ends_in_deadlock: bool,
}

impl<'a> Path<'a> {
    /// The run that agrees with these states on the variables that matter.
    pub(super) fn through(
        model: &'a dyn CommandModel,
        mut given: impl Iterator<Item = Vec<u64>>,
        matters: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Self, String> {
        let mut replayer = Replayer::new(model.interpreter(), budget);
        let first = given.next().filter(|first| replayer.is_initial(first) != Ok(false));
        let mut states = vec![first.ok_or("the run does not start in an initial state")?];
        for goal in given {
            let step = replayer.step_towards(&states[states.len() - 1], &goal, None, matters);
            let impossible = || format!("step {} is impossible", states.len());
            let step = step.map_err(|error| error.message().to_owned())?.ok_or_else(impossible)?;
            states.push(step.target);
        }
        Ok(Self { model, states })
    }

    /// The first error that the model has on it.
    pub(super) fn check(&self, budget: &Budget) -> Result<(), Diagnostic> {
        let mut replayer = Replayer::new(self.model.interpreter(), budget);
        replayer.is_initial(&self.states[0])?;
        self.states.iter().try_for_each(|state| replayer.check(state))
    }

    pub(super) fn reaching(
        &self,
        target: &Query,
        budget: &Budget,
    ) -> Result<Option<Reaching<'_>>, Diagnostic> {
        let mut replayer = Replayer::new(self.model.interpreter(), budget);
        for (steps, state) in self.states.iter().enumerate() {
            let mut atom = |atom: &Query| match atom {
                Query::Term(term) => term.holds(state),
                Query::Initial => replayer.is_initial(state),
                _ => replayer.is_deadlock(state),
            };
            if holds(target, &mut atom)? {
                return Ok(Some(Reaching {
                    path: self,
                    steps,
                    ends_in_deadlock: *target == Query::Deadlock,
                }));
            }
        }
        Ok(None)
    }
}

impl Replayed for &Reaching<'_> {
    fn steps(&self) -> usize {
        self.steps
    }

    fn trace(&self, sources: &Sources) -> Result<Trace, String> {
        let states = Vec::from_iter(self.path.states[..=self.steps].iter().map(Vec::as_slice));
        let end = if self.ends_in_deadlock {
            "no command is enabled"
        } else {
            "this state breaks the property"
        };
        let initial = self.path.model.interpreter().model().changes(None, states[0]);
        Ok(Trace {
            initial,
            end: Some(end.into()),
            ..self.path.model.trace(&states, &[], sources)?
        })
    }
}

/// Publishes what has become of the states of a stored trace, or of the attempt to follow it.
pub fn replay(
    model: &dyn CommandModel,
    ask: &Ask,
    states: Result<Vec<Vec<u64>>, String>,
    publisher: &Publisher<'_>,
) {
    let budget = publisher.budget;
    let path =
        states.and_then(|states| Path::through(model, states.into_iter(), &|_| true, budget));
    let invariant = Reachability::of_ask(ask, model.interpreter().model().kind)
        .filter(Reachability::is_invariant);
    let outcome: Replay<Reaching<'_>> = path.as_ref().map_err(Clone::clone).and_then(|path| {
        let invariant = invariant.ok_or("no single run can violate the property as it is now")?;
        path.reaching(&invariant.target, budget).map_err(|error| publisher.in_place(&error))
    });
    let outcome = outcome.as_ref().map(Option::as_ref).map_err(Clone::clone);
    publisher.stored(publisher.entry(&ask.id), outcome);
}
