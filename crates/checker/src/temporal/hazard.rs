//! Whether any model reaches a state that a function picks out.

use wherefore_source::{Sources, Span};
use wherefore_system::{
    Actors, Expander, Failure, Flags, Halt, Model, Observable, Observer, Replayed, Subject,
    Successors, System, Trace, Witness,
};

use super::{Goal, Strategy, Task, check};
use crate::Publisher;

type IsHazard<'a> = &'a (dyn Fn(&[u64]) -> bool + Sync);

/// Answers the declared property `id`, which says that no such state is reached.
pub fn check_hazard(
    id: &str,
    model: &dyn Model,
    is_hazard: IsHazard<'_>,
    publisher: &Publisher<'_>,
) -> Result<(), Failure> {
    let task = Task {
        goals: vec![Goal { id, flag: Flags::REFUTED }],
        formula: None,
        place: Span::NONE,
        subject: Box::new(|| Ok(Hazardous { model, is_hazard })),
    };
    check(&[task], Strategy::default(), publisher)
}

struct Hazardous<'a> {
    model: &'a dyn Model,
    is_hazard: IsHazard<'a>,
}

struct Guard<'a> {
    inner: Box<dyn Expander + 'a>,
    is_hazard: IsHazard<'a>,
}

struct Run(Trace);

impl System for Hazardous<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        self.model.initial(out)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.observer()
    }
}

impl Observable for Hazardous<'_> {
    fn observer(&self) -> Box<dyn Observer + '_> {
        Box::new(Guard { inner: self.model.expander(), is_hazard: self.is_hazard })
    }
}

impl Expander for Guard<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        if (self.is_hazard)(state) { Ok(Flags::REFUTED) } else { self.inner.expand(state, out) }
    }
}

/// The hazard is the one atom, and the model as a whole the one actor.
impl Observer for Guard<'_> {
    fn valuation(&mut self, state: &[u64]) -> Result<u64, Halt> {
        Ok((self.is_hazard)(state).into())
    }

    fn actors(&self, _: usize) -> Actors {
        Actors { moved: 1, enabled: 1, count: 1 }
    }
}

impl Subject for Hazardous<'_> {
    type Violation = Run;

    const METHOD: &'static str = "a shortest trace, replayed on the model";

    fn replay(&self, _: Flags, run: &Witness, sources: &Sources) -> Result<Option<Run>, String> {
        let states = Vec::from_iter(run.states.iter().map(Vec::as_slice));
        let trace = self.model.trace(&states, &[], sources)?;
        Ok(states.last().filter(|last| (self.is_hazard)(last)).map(|_| Run(trace)))
    }
}

impl Replayed for Run {
    fn steps(&self) -> usize {
        self.0.steps.len()
    }

    fn trace(&self, _: &Sources) -> Result<Trace, String> {
        Ok(self.0.clone())
    }
}
