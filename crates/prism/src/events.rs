//! Names for steps, and runs as traces.
//!
//! An event is an action, or an unlabelled command's module and update. The branches of a command
//! are different events, so an event's number has a digit for each module that takes part.

use wherefore_source::{Sources, Span};
use wherefore_system::{Change, Event, Flags, Location, Step, Successors, System, Trace};

use crate::Prism;
use crate::model::{Branch, Variable};

const TEXT_WIDTH: usize = 200;

impl Prism {
    pub(crate) fn rule_of(&self, event: u32) -> usize {
        self.rules.partition_point(|rule| rule.first_event <= event) - 1
    }

    /// The action of an event, if it has one.
    pub fn action(&self, event: u32) -> Option<&str> {
        self.rules[self.rule_of(event)].action.as_deref()
    }

    /// For each module that takes part in an event, its index in the file, and the updates that it
    /// may perform, each by the span of its [`crate::syntax::Branch`].
    pub(crate) fn participants(&self, event: u32) -> Vec<(usize, Vec<Span>)> {
        let spans = |branches: Vec<&Branch>| branches.iter().map(|branch| branch.span).collect();
        self.branches_of(event).map(|(module, branches)| (module, spans(branches))).collect()
    }

    fn branches_of(&self, event: u32) -> impl Iterator<Item = (usize, Vec<&Branch>)> {
        let rule = &self.rules[self.rule_of(event)];
        let mut rest = event - rule.first_event;
        rule.groups.iter().zip(&rule.place_values).map(move |(&group, &place_value)| {
            let digit = rest.checked_div(place_value);
            rest = rest.checked_rem(place_value).unwrap_or(rest);
            let commands = &self.commands[self.groups[group].clone()];
            let branches = commands.iter().flat_map(|command| &command.branches);
            let fitting = branches.filter(|branch| digit.is_none_or(|digit| digit == branch.digit));
            (commands[0].module, fitting.collect())
        })
    }

    pub(crate) fn describe(&self, event: u32, sources: &Sources) -> Event {
        let parts: Vec<(usize, Vec<&Branch>)> = self.branches_of(event).collect();
        let modules: Vec<&str> = parts.iter().map(|part| self.modules[part.0].as_str()).collect();
        let own = parts.iter().filter_map(|(module, branches)| match branches.as_slice() {
            [only] if only.digit != 0 => Some(self.scope.renamed_text(*module, only.span, sources)),
            _ => None,
        });
        let (updates, actor) = (own.collect::<Vec<_>>().join("&"), modules.join(", "));
        let name = match self.action(event) {
            Some(action) if updates.is_empty() => action.to_owned(),
            Some(action) => format!("{action}:{updates}"),
            None if updates.is_empty() => modules.join("+"),
            None => format!("{}:{updates}", modules.join("+")),
        };
        let first = parts.iter().flat_map(|part| &part.1).min_by_key(|branch| branch.digit == 0);
        Event { name, actor, span: first.map_or(Span::NONE, |branch| branch.span) }
    }

    pub(crate) fn changes(&self, before: Option<&[u64]>, after: &[u64]) -> Vec<Change> {
        let differs =
            |v: &&Variable| before.is_none_or(|old| v.field.read(old) != v.field.read(after));
        let change = |variable: &Variable| Change {
            scope: None,
            variable: variable.name.clone(),
            value: variable.of_type.show(f64::from(variable.field.read(after))),
        };
        self.variables().iter().filter(differs).map(change).collect()
    }

    /// Where there are several initial states, a trace starts with a step that sets all variables.
    fn opening(&self, state: &[u64], sources: &Sources) -> Option<Step> {
        self.initial.as_ref().map(|(_, span)| Step {
            location: Location::of(*span, sources),
            text: Some("init".into()),
            changes: self.changes(None, state),
            ..Step::default()
        })
    }

    fn step(&self, before: &[u64], event: u32, after: &[u64], sources: &Sources) -> Step {
        let Event { name, actor, span } = self.describe(event, sources);
        Step {
            actor: Some(actor),
            location: Location::of(span, sources),
            text: Some(name.chars().take(TEXT_WIDTH).collect()),
            changes: self.changes(Some(before), after),
            ..Step::default()
        }
    }

    fn steps_from(&self, state: Option<&[u64]>) -> Result<(Successors, Flags), String> {
        let mut out = Successors::default();
        let flags = match state {
            None => self.initial(&mut out).map(|()| Flags::NONE),
            Some(state) => self.expander().expand(state, &mut out),
        };
        Ok((out, flags.map_err(|halt| halt.to_string())?))
    }

    pub(crate) fn trace_through(
        &self,
        states: &[&[u64]],
        events: &[u32],
        sources: &Sources,
    ) -> Result<Trace, String> {
        let mut trace = Trace::default();
        trace.steps.extend(states.first().and_then(|first| self.opening(first, sources)));
        for (index, pair) in states.windows(2).enumerate() {
            let (successors, _) = self.steps_from(Some(pair[0]))?;
            let found = successors.iter().find(|(state, label)| {
                pair[1].starts_with(state)
                    && events.get(index).is_none_or(|&event| event == label.event)
            });
            let (_, label) = found.ok_or_else(|| format!("step {} is impossible", index + 1))?;
            trace.steps.push(self.step(pair[0], label.event, pair[1], sources));
        }
        Ok(trace)
    }

    /// Runs a trace from the start, and confirms that it ends in a deadlock.
    pub fn replay_deadlock(&self, trace: &Trace, sources: &Sources) -> Result<(), String> {
        let is_same = |a: &Step, b: &Step| (&a.text, &a.changes) == (&b.text, &b.changes);
        let (initial, mut steps) =
            (self.steps_from(None)?.0, trace.steps.iter().zip(1..).peekable());
        let opening = steps.next_if(|_| self.initial.is_some());
        let opens = |state: &&[u64]| {
            opening.zip(self.opening(state, sources)).is_none_or(|((a, _), b)| is_same(a, &b))
        };
        let first = initial.iter().map(|(state, _)| state).find(opens);
        let mut state = first.ok_or("the trace does not start in an initial state")?.to_vec();
        for (step, number) in steps {
            let (successors, _) = self.steps_from(Some(&state))?;
            let found = successors.iter().find(|(next, label)| {
                is_same(step, &self.step(&state, label.event, next, sources))
            });
            state = found.ok_or_else(|| format!("step {number} is impossible"))?.0.to_vec();
        }
        let is_stuck = self.steps_from(Some(&state))?.1.contains(Flags::DEADLOCK);
        if is_stuck { Ok(()) } else { Err("a command is enabled after the last step".into()) }
    }
}
