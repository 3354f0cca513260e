//! A model with values for its constants.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{
    Budget, Event, Expander, Halt, Label, Model, Predicate, Successors, System, Trace, Weights,
};

use crate::build::Scope;
use crate::steps::{Guards, Stepper};
use crate::syntax::{Kind, parse_expression};
use crate::term::Field;
use crate::{Term, Type};

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub of_type: Type,
    pub field: Field,
    pub high: i32,
    pub initial: i32,
    /// None for a global one.
    pub module: Option<usize>,
}

pub(crate) struct Command {
    pub module: usize,
    /// The index of its group: the commands of its module that have its action.
    pub group: usize,
    /// The conjuncts of its guard that no table answers.
    pub guard: Vec<Term>,
    pub branches: Vec<Branch>,
    pub span: Span,
}

pub(crate) struct Branch {
    pub weight: Term,
    /// Variables by index, with their new values.
    pub updates: Vec<(usize, Term)>,
    /// Tells it from the other branches of its group that are events of their own; else 0.
    pub digit: u32,
    pub span: Span,
}

/// One way to step: one enabled command of each group, all together.
pub(crate) struct Rule {
    pub action: Option<String>,
    pub groups: Vec<usize>,
    /// Its events count from here.
    pub first_event: u32,
    /// What a digit of each group adds to the event.
    pub place_values: Vec<u32>,
}

pub(crate) struct Rewards {
    pub(crate) name: Option<String>,
    pub(crate) in_states: Vec<Reward>,
    /// By rule.
    pub(crate) by_rules: Vec<Vec<Reward>>,
}

#[derive(Clone)]
pub(crate) struct Reward {
    pub guard: Term,
    pub value: Term,
    pub span: Span,
}

pub struct Prism {
    pub kind: Kind,
    pub(crate) scope: Scope,
    pub(crate) modules: Vec<String>,
    /// Sorted by group.
    pub(crate) commands: Vec<Command>,
    pub(crate) groups: Vec<Range<usize>>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) guards: Guards,
    pub(crate) initial: Option<(Vec<Term>, Span)>,
    pub(crate) rewards: Vec<Rewards>,
    pub(crate) budget: Budget,
    /// The least index of a command whose probabilities have been scaled by more than rounding.
    pub(crate) first_scaled: AtomicUsize,
}

impl Prism {
    /// A command whose probabilities summed to nearly 1 in some state that has been expanded.
    pub fn scaled_command(&self) -> Option<Span> {
        self.commands.get(self.first_scaled.load(Ordering::Relaxed)).map(|command| command.span)
    }

    pub(crate) fn variables(&self) -> &[Variable] {
        &self.scope.variables
    }

    /// Whether a constant, a variable or a formula has this name.
    pub fn is_declared(&self, name: &str) -> bool {
        self.scope.has(name)
    }

    pub(crate) fn width(&self) -> usize {
        self.variables().last().map_or(1, |last| last.field.word as usize + 1)
    }

    /// The values of the variables, in the order of their declaration.
    pub fn values(&self, state: &[u64]) -> impl Iterator<Item = i32> {
        self.variables().iter().map(|variable| variable.field.read(state))
    }

    /// Adds the state to an error that arose in it.
    #[cold]
    pub fn in_state(&self, error: Diagnostic, state: &[u64]) -> Diagnostic {
        let values = self.changes(None, state).into_iter();
        let values: Vec<_> =
            values.map(|change| format!("{}={}", change.variable, change.value)).collect();
        error.with_help(format!("in the state {}", values.join(", ")))
    }

    /// What a state earns in a step, or in a unit of continuous time.
    pub fn state_reward(&self, structure: usize, state: &[u64]) -> Result<f64, Diagnostic> {
        self.earned(&self.rewards[structure].in_states, state)
    }

    /// What a step with this event earns.
    pub fn step_reward(
        &self,
        structure: usize,
        state: &[u64],
        event: u32,
    ) -> Result<f64, Diagnostic> {
        self.earned(&self.rewards[structure].by_rules[self.rule_of(event)], state)
    }

    pub fn has_step_rewards(&self, structure: usize) -> bool {
        self.rewards[structure].by_rules.iter().any(|rewards| !rewards.is_empty())
    }

    fn earned(&self, rewards: &[Reward], state: &[u64]) -> Result<f64, Diagnostic> {
        let add = |sum: f64, reward: &Reward| {
            let value = if reward.guard.holds(state)? { reward.value.value(state)? } else { 0.0 };
            if value < 0.0 || value.is_infinite() {
                let message =
                    format!("this reward is {value}, but must be finite and not negative");
                return Err(Diagnostic::error(reward.span, message));
            }
            Ok(sum + value)
        };
        rewards.iter().try_fold(0.0, add).map_err(|error| self.in_state(error, state))
    }

    #[inline]
    pub(crate) fn all_hold(&self, conjuncts: &[Term], state: &[u64]) -> Result<bool, Diagnostic> {
        for conjunct in conjuncts {
            if !conjunct.holds(state).map_err(|error| self.in_state(error, state))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl System for Prism {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        let Some((conjuncts, span)) = &self.initial else {
            let mut state = vec![0; self.width()];
            self.variables().iter().for_each(|v| v.field.write(&mut state, v.initial));
            out.push(&state, Label::default());
            return Ok(());
        };
        let before = out.len();
        self.satisfying(conjuncts, out)?;
        if out.len() == before {
            return Err(Diagnostic::error(*span, "no state satisfies the initial condition").into());
        }
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(Stepper::new(self))
    }
}

impl Model for Prism {
    fn weights(&self) -> Weights {
        match self.kind {
            Kind::Dtmc => Weights::Probabilities,
            Kind::Ctmc => Weights::Rates,
            Kind::Mdp => Weights::Choices,
        }
    }

    fn event(&self, event: u32, sources: &Sources) -> Event {
        self.describe(event, sources)
    }

    fn condition(&self, text: Span, sources: &Sources) -> Result<Predicate<'_>, Diagnostic> {
        let term = self.scope.condition(&parse_expression(sources, text)?)?;
        Ok(Box::new(move |state| term.holds(state).map_err(|error| self.in_state(error, state))))
    }

    fn trace(&self, states: &[&[u64]], events: &[u32], sources: &Sources) -> Result<Trace, String> {
        self.trace_through(states, events, sources)
    }
}
