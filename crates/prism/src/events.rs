//! Names for steps, and runs as traces.
//!
//! An event is an action, or an unlabelled command's module and update. The branches of a command
//! are different events, so an event's number has a digit for each module that takes part.

use wherefore_source::{Sources, Span};
use wherefore_system::{Change, Event, Expander, Flags, Location, Step, Successors, System, Trace};

use crate::Prism;
use crate::model::{Branch, Variable};
use crate::steps::Stepper;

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

    /// Of the branches that have made a step, the one that says most about it.
    fn fired(
        &self,
        stepper: &mut Stepper<'_>,
        before: &[u64],
        event: u32,
        after: &[u64],
    ) -> Option<Span> {
        let read = |variable: usize, state| self.variables()[variable].field.read(state);
        let mut fired = Vec::new();
        let groups = &self.rules[self.rule_of(event)].groups;
        for (&group, (_, meant)) in groups.iter().zip(self.branches_of(event)) {
            let mut open = stepper.open_branches(group, before);
            open.retain(|&branch| meant.iter().any(|&other| std::ptr::eq(branch, other)));
            // No other group of the rule writes the variables that this one does.
            let written = open.iter().flat_map(|branch| &branch.updates).map(|update| update.0);
            let changed: Vec<usize> =
                written.filter(|&it| read(it, before) != read(it, after)).collect();
            let leads_there = |branch: &&Branch| {
                let sets = |variable: &usize| branch.updates.iter().any(|it| it.0 == *variable);
                changed.iter().all(sets)
                    && branch.updates.iter().all(|(variable, value)| {
                        value.value(before) == Ok(read(*variable, after).into())
                    })
            };
            fired.extend(open.into_iter().find(leads_there).map(|it| (it, changed.is_empty())));
        }
        fired
            .into_iter()
            .min_by_key(|&(branch, is_idle)| (branch.digit == 0, is_idle))
            .map(|it| it.0.span)
    }

    fn step(
        &self,
        stepper: &mut Stepper<'_>,
        before: &[u64],
        event: u32,
        after: &[u64],
        sources: &Sources,
    ) -> Step {
        let Event { name, actor, span } = self.describe(event, sources);
        Step {
            actor: Some(actor),
            location: Location::of(
                self.fired(stepper, before, event, after).unwrap_or(span),
                sources,
            ),
            text: Some(name.chars().take(TEXT_WIDTH).collect()),
            changes: self.changes(Some(before), after),
            ..Step::default()
        }
    }

    fn initial_states(&self) -> Result<Successors, String> {
        let mut out = Successors::default();
        self.initial(&mut out).map(|()| out).map_err(|halt| halt.to_string())
    }

    /// The event of each step of a run, which is the given one if there is any.
    fn events_through(&self, states: &[&[u64]], given: &[u32]) -> Result<Vec<u32>, String> {
        let mut stepper = Stepper::new(self);
        let event = |(index, pair): (usize, &[&[u64]])| {
            let (successors, _) = steps_from(&mut stepper, pair[0])?;
            let found = successors.iter().find(|(state, label)| {
                pair[1].starts_with(state) && given.get(index).is_none_or(|&it| it == label.event)
            });
            found.map(|it| it.1.event).ok_or_else(|| format!("step {} is impossible", index + 1))
        };
        states.windows(2).enumerate().map(event).collect()
    }

    pub(crate) fn trace_through(
        &self,
        states: &[&[u64]],
        events: &[u32],
        sources: &Sources,
    ) -> Result<Trace, String> {
        let (mut trace, mut stepper) = (Trace::default(), Stepper::new(self));
        trace.steps.reserve_exact(states.len());
        trace.steps.extend(states.first().and_then(|first| self.opening(first, sources)));
        for (pair, event) in states.windows(2).zip(self.events_through(states, events)?) {
            trace.steps.push(self.step(&mut stepper, pair[0], event, pair[1], sources));
        }
        Ok(trace)
    }

    /// Runs through the states from the start, and says whether no command is enabled in the last.
    pub fn ends_in_deadlock(&self, states: &[&[u64]]) -> Result<bool, String> {
        let (first, last) = states.first().zip(states.last()).ok_or("the run has no state")?;
        let is_initial = match &self.initial {
            Some((conjuncts, _)) => self.all_hold(conjuncts, first) == Ok(true),
            None => first.starts_with(self.initial_states()?.state(0)),
        };
        if !is_initial {
            return Err("the run does not start in an initial state".into());
        }
        self.events_through(states, &[])?;
        Ok(steps_from(&mut Stepper::new(self), last)?.1.contains(Flags::DEADLOCK))
    }

    /// The states of a stored trace, in a model that may have been edited since. A step is known by
    /// its event; its changes decide only between several steps of that event. An earlier deadlock
    /// ends the run.
    pub fn follow(&self, trace: &Trace, sources: &Sources) -> Result<Vec<Vec<u64>>, String> {
        let mut steps = trace.steps.iter().zip(1..).peekable();
        let opening = steps.next_if(|(step, _)| step.actor.is_none()).map(|(step, _)| step);
        let initial = self.initial_states()?;
        let starts = initial.iter().map(|(state, _)| (state, self.changes(None, state)));
        let first = meant(starts, opening.map_or(&[], |step| &step.changes));
        let mut states = vec![first.ok_or("the trace does not start in an initial state")?];
        let mut stepper = Stepper::new(self);
        for (step, number) in steps {
            self.budget.check().map_err(|stop| stop.to_string())?;
            let (state, text) =
                (&states[states.len() - 1], step.text.as_deref().unwrap_or_default());
            let (successors, _) = steps_from(&mut stepper, state)?;
            if successors.is_empty() {
                break;
            }
            let named = successors.iter().filter(|(_, label)| {
                self.describe(label.event, sources).name.chars().take(TEXT_WIDTH).eq(text.chars())
            });
            let next = meant(
                named.map(|(next, _)| (next, self.changes(Some(state), next))),
                &step.changes,
            );
            states.push(next.ok_or_else(|| format!("step {number}, `{text}`, cannot be taken"))?);
        }
        Ok(states)
    }
}

fn steps_from(stepper: &mut Stepper<'_>, state: &[u64]) -> Result<(Successors, Flags), String> {
    let mut out = Successors::default();
    let flags = stepper.expand(state, &mut out).map_err(|halt| halt.to_string())?;
    Ok((out, flags))
}

/// The state with these changes, or else the only one.
fn meant<'a>(
    states: impl Iterator<Item = (&'a [u64], Vec<Change>)>,
    wanted: &[Change],
) -> Option<Vec<u64>> {
    let (mut only, mut count) = (None, 0);
    for (state, changes) in states {
        if changes == wanted {
            return Some(state.to_vec());
        }
        (only, count) = (Some(state), count + 1);
    }
    only.filter(|_| count == 1).map(<[u64]>::to_vec)
}
