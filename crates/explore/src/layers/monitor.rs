//! The product of a model with the monitor of a safety formula.

use wherefore_ltl::{Formula, Monitor};
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{
    Budget, Event, Expander, Flags, Halt, Model, Predicate, Stop, Successors, System, Trace,
    Weights,
};

/// A state is the monitor's words, then the model's. It is flagged `REFUTED` once the run up to it
/// is a bad prefix. A run that cannot go on stays in its last state.
pub struct Watched<'a> {
    model: &'a dyn Model,
    monitor: Monitor,
    valuation: Valuation<'a>,
}

/// The truth of a formula's atoms in a state, one bit each.
pub type Valuation<'a> = Box<dyn Fn(&[u64]) -> Result<u64, Diagnostic> + Sync + 'a>;

impl<'a> Watched<'a> {
    pub fn new(
        model: &'a dyn Model,
        formula: &Formula,
        valuation: Valuation<'a>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        Ok(Self { model, monitor: Monitor::new(formula, budget)?, valuation })
    }

    fn follow(
        &self,
        watch: &[u64],
        steps: &Successors,
        out: &mut Successors,
    ) -> Result<(), Diagnostic> {
        for (state, label) in steps.iter() {
            out.push_joined(&self.monitor.next(watch, (self.valuation)(state)?), state, label);
        }
        Ok(())
    }

    fn is_violated_by_staying(&self, watch: &[u64], state: &[u64]) -> Result<bool, Diagnostic> {
        let (valuation, mut seen) = ((self.valuation)(state)?, vec![watch.to_vec()]);
        loop {
            let next = self.monitor.next(&seen[seen.len() - 1], valuation);
            if seen.contains(&next) {
                return Ok(self.monitor.is_violated(&next));
            }
            seen.push(next);
        }
    }
}

struct Watcher<'a> {
    watched: &'a Watched<'a>,
    inner: Box<dyn Expander + 'a>,
    steps: Successors,
}

impl Expander for Watcher<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        let (watch, state) = state.split_at(self.watched.monitor.width());
        if self.watched.monitor.is_violated(watch) {
            return Ok(Flags::REFUTED);
        }
        self.steps.truncate(0);
        self.inner.expand(state, &mut self.steps)?;
        self.watched.follow(watch, &self.steps, out)?;
        let is_refuted =
            self.steps.is_empty() && self.watched.is_violated_by_staying(watch, state)?;
        Ok(if is_refuted { Flags::REFUTED } else { Flags::NONE })
    }
}

impl System for Watched<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        let mut starts = Successors::default();
        self.model.initial(&mut starts)?;
        Ok(self.follow(&self.monitor.start(), &starts, out)?)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(Watcher {
            watched: self,
            inner: self.model.expander(),
            steps: Successors::default(),
        })
    }
}

impl Model for Watched<'_> {
    fn weights(&self) -> Weights {
        self.model.weights()
    }

    fn event(&self, event: u32, sources: &Sources) -> Event {
        self.model.event(event, sources)
    }

    fn condition(&self, text: Span, sources: &Sources) -> Result<Predicate<'_>, Diagnostic> {
        let inner = self.model.condition(text, sources)?;
        Ok(Box::new(move |state| inner(&state[self.monitor.width()..])))
    }

    fn trace(&self, states: &[&[u64]], events: &[u32], sources: &Sources) -> Result<Trace, String> {
        let inner: Vec<&[u64]> =
            states.iter().map(|state| &state[self.monitor.width()..]).collect();
        let mut trace = self.model.trace(&inner, events, sources)?;
        if states.last().is_some_and(|last| self.monitor.is_violated(&last[..self.monitor.width()]))
        {
            trace.breaking_step = trace.steps.len().checked_sub(1);
        }
        Ok(trace)
    }
}
