//! Models that are written in Rust.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;
use wherefore_checker::temporal::check_hazard;
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{
    Answer, Change, Entry, Event, Expander, Failure, Flags, Halt, Label, Model, Predicate,
    Successors, Trace, Weights,
};

use crate::job::Job;

/// How far the probabilities of a state's steps may be from adding up to 1.
const ROUNDING: f64 = 1e-9;

/// A system with finitely many states, given by its steps. Each method must give the same answer
/// whenever it is asked.
pub trait System: Send + Sync + 'static {
    /// Traces show a state in its `Debug` form.
    type State: Clone + Eq + Hash + Debug + Send + Sync;

    /// The state in which every run starts.
    fn initial(&self) -> Self::State;

    /// All that can happen next.
    fn steps(&self, state: &Self::State) -> Vec<Step<Self::State>>;

    /// Whether the state is one that must not be reached.
    fn is_hazard(&self, state: &Self::State) -> bool;

    /// What the weights of steps mean.
    fn clock(&self) -> Clock {
        Clock::None
    }
}

/// What the weights of a system's steps mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// Nothing: there are no probabilities.
    None,
    /// They are probabilities, which add up to 1 in each state. Time counts steps.
    Discrete,
    /// They are rates.
    Continuous,
}

/// An event, and the state that it leads to.
#[derive(Clone, Debug)]
pub struct Step<State> {
    event: String,
    target: State,
    weight: f64,
}

impl<State> Step<State> {
    /// A step of weight 1.
    pub fn new(event: impl Into<String>, target: State) -> Self {
        Self { event: event.into(), target, weight: 1.0 }
    }

    /// With a probability or a rate. A step of weight 0 never happens.
    #[must_use]
    pub fn weighted(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

pub(super) trait Hazardous: Model + Send {
    fn is_hazard(&self, state: &[u64]) -> bool;
}

/// Gives values their numbers as they turn up.
struct Numbering<T>(Mutex<IndexSet<T>>);

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn number(&self, value: T) -> u32 {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert_full(value).0 as u32
    }

    fn value(&self, number: usize) -> T {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)[number].clone()
    }
}

/// A state is one word: its number.
pub(super) struct Adapter<S: System> {
    system: S,
    states: Numbering<S::State>,
    events: Numbering<String>,
}

impl<S: System> Adapter<S> {
    pub(super) fn new(system: S) -> Self {
        Self { system, states: Numbering(Mutex::default()), events: Numbering(Mutex::default()) }
    }

    fn state(&self, words: &[u64]) -> S::State {
        self.states.value(words.first().map_or(0, |&number| number as usize))
    }
}

impl<S: System> Expander for &Adapter<S> {
    fn expand(&mut self, words: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let state = self.state(words);
        let steps = self.system.steps(&state);
        let total: f64 = steps.iter().map(|step| step.weight).sum();
        if steps.iter().any(|step| step.weight < 0.0) || !total.is_finite() {
            return Err(Diagnostic::general(format!(
                "a step from {state:?} has a weight that is negative or not finite"
            ))
            .into());
        } else if self.system.clock() == Clock::Discrete
            && !steps.is_empty()
            && (total - 1.0).abs() > ROUNDING
        {
            return Err(Diagnostic::general(format!(
                "the probabilities of the steps from {state:?} add up to {total}"
            ))
            .into());
        }
        for Step { event, target, weight } in steps.into_iter().filter(|step| step.weight > 0.0) {
            out.push(
                &[self.states.number(target).into()],
                Label { event: self.events.number(event), weight, ..Label::default() },
            );
        }
        Ok(Flags::NONE)
    }
}

impl<S: System> wherefore_system::System for Adapter<S> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&[self.states.number(self.system.initial()).into()], Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
}

impl<S: System> Model for Adapter<S> {
    fn weights(&self) -> Weights {
        match self.system.clock() {
            Clock::None => Weights::None,
            Clock::Discrete => Weights::Probabilities,
            Clock::Continuous => Weights::Rates,
        }
    }

    fn event(&self, event: u32, _: &Sources) -> Event {
        Event { name: self.events.value(event as usize), actor: String::new(), span: Span::NONE }
    }

    fn condition(&self, text: Span, _: &Sources) -> Result<Predicate<'_>, Diagnostic> {
        Err(Diagnostic::error(
            text,
            "a system that is written in Rust has no language for conditions",
        ))
    }

    fn trace(&self, states: &[&[u64]], events: &[u32], _: &Sources) -> Result<Trace, String> {
        let step = |(index, pair): (usize, &[&[u64]])| {
            let (target, event) = (
                self.state(pair[1]),
                events.get(index).map(|&event| self.events.value(event as usize)),
            );
            let fits = |step: &Step<S::State>| {
                step.target == target && event.as_ref().is_none_or(|event| *event == step.event)
            };
            let found = self.system.steps(&self.state(pair[0])).into_iter().find(fits);
            let text = Some(
                found
                    .ok_or_else(|| {
                        format!("step {} is impossible when it is asked for again", index + 1)
                    })?
                    .event,
            );
            Ok(wherefore_system::Step {
                text,
                changes: vec![Change::global("state".into(), format!("{target:?}"))],
                ..Default::default()
            })
        };
        Ok(Trace {
            steps: states.windows(2).enumerate().map(step).collect::<Result<_, String>>()?,
            ..Trace::default()
        })
    }
}

impl<S: System> Hazardous for Adapter<S> {
    fn is_hazard(&self, state: &[u64]) -> bool {
        self.system.is_hazard(&self.state(state))
    }
}

pub(super) fn check(job: &Job, system: &dyn Hazardous) -> Result<(), Failure> {
    const ID: &str = "hazard";
    let description = Some("no hazard state is reached".into());
    job.results.put(Entry { description, ..Entry::new(ID) });
    let publisher = job.publisher();
    let outcome = check_hazard(ID, system, &|state| system.is_hazard(state), &publisher);
    // The events stand where a program's inputs would.
    let mut entry = publisher.entry(ID);
    if let Answer::Violated(violation) = &mut entry.answer {
        let events = |trace: &Trace| trace.steps.iter().filter_map(|it| it.text.clone()).collect();
        violation.inputs = violation.trace.as_ref().map(events);
    }
    job.results.put(entry);
    outcome
}
