//! What the engines have learnt about the reachable states, and the answers that follow.
//!
//! A violation is published at once. Any other answer waits until the model is known to have an
//! initial state and no invalid one, as it does when the states are listed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use wherefore_commands::{CommandModel, Commands, Query, Type};
use wherefore_source::Span;
use wherefore_system::{
    Answer, Assumption, Count, Entry, Evidence, Failure, Proof, Value, Verdict, Violation,
};

use super::qualitative::is_qualitative;
use super::reachability::{Reachability, is_local};
use super::runs::{Path, Reaching};
use super::{Ask, Instance};
use crate::tuning::{LONG_PATIENCE, SHORT_PATIENCE};
use crate::{Publisher, Symbolic};

/// The numbers of the two goals that every model has. The targets of queries follow.
pub(super) const INVALID: usize = 0;
pub(super) const ANY_STATE: usize = 1;
const FIRST_TARGET: usize = 2;

#[derive(Clone)]
enum Fact {
    Open,
    Reached(Shown),
    Unreachable(Shown),
    /// Its condition has no value in some state.
    Faulty,
}

#[derive(Clone)]
pub(super) struct Shown {
    pub proof: Proof,
    pub engine: Option<Symbolic>,
}

pub(super) struct Target {
    pub condition: Query,
    /// The indices of the asks that it bears on.
    asks: Vec<usize>,
}

pub(super) struct Asked<'a> {
    pub ask: &'a Ask,
    /// With the number of its target's goal.
    reachability: Option<(usize, Reachability)>,
    triggers: Vec<(usize, Span)>,
    is_qualitative: bool,
}

struct Knowledge {
    /// By goal.
    facts: Vec<Fact>,
    /// By ask.
    is_answered: Vec<bool>,
    /// The number of open asks, and of those that need no numerics.
    open: usize,
    open_qualitative: usize,
    /// Once it is known: the number of reachable states.
    states: Option<Count>,
    wants_size: bool,
    /// What the symbolic engines' answers to queries rest on.
    assumptions: Vec<Assumption>,
    listing: Listed,
    /// The work at which the engines give up on what is not essential.
    patience: Option<u64>,
}

impl Knowledge {
    fn is_listing_essential(&self) -> bool {
        self.open > 0 || self.wants_size && self.states.is_none()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listed {
    NotAtAll,
    Partly,
    Wholly,
}

pub(super) struct Facts<'a> {
    pub model: &'a dyn CommandModel,
    pub publisher: &'a Publisher<'a>,
    pub asks: Vec<Asked<'a>>,
    targets: Vec<Target>,
    knowledge: Mutex<Knowledge>,
}

impl Evidence for Reaching<'_> {
    fn method(&self) -> String {
        "a run that reaches its goal, replayed on the model".into()
    }
}

impl<'a> Facts<'a> {
    pub(super) fn new(instance: &'a Instance, publisher: &'a Publisher<'a>) -> Self {
        let (model, kind) = (&*instance.model, instance.model.interpreter().model().kind);
        let (mut targets, mut asks) = (Vec::<Target>::new(), Vec::new());
        let mut goals = FxHashMap::default();
        for ask in instance.asks.iter().flatten().filter(|ask| publisher.results.is_open(&ask.id)) {
            let mut goal_of = |condition: &Query| {
                let index = *goals.entry(format!("{condition:?}")).or_insert_with(|| {
                    targets.push(Target { condition: condition.clone(), asks: Vec::new() });
                    targets.len() - 1
                });
                targets[index].asks.push(asks.len());
                FIRST_TARGET + index
            };
            let reachability = Reachability::of_ask(ask, kind).map(|it| (goal_of(&it.target), it));
            let triggers = ask.question.iter().flat_map(|question| &question.triggers);
            let triggers = triggers.filter(|it| reachability.is_some() && is_local(&it.0));
            let triggers = triggers.map(|(trigger, span)| (goal_of(trigger), *span)).collect();
            let is_qualitative = ask
                .question
                .as_ref()
                .is_none_or(|it| it.query.as_ref().is_ok_and(|it| is_qualitative(&it.0)));
            asks.push(Asked { ask, reachability, triggers, is_qualitative });
        }
        let knowledge = Mutex::new(Knowledge {
            facts: vec![Fact::Open; FIRST_TARGET + targets.len()],
            is_answered: vec![false; asks.len()],
            open: asks.len(),
            open_qualitative: asks.iter().filter(|asked| asked.is_qualitative).count(),
            states: None,
            assumptions: Vec::new(),
            wants_size: asks.iter().any(|asked| asked.ask.question.is_none()),
            listing: Listed::NotAtAll,
            patience: None,
        });
        Self { model, publisher, asks, targets, knowledge }
    }

    fn knowledge(&self) -> MutexGuard<'_, Knowledge> {
        self.knowledge.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn commands(&self) -> &'a Commands {
        self.model.interpreter().model()
    }

    /// Each with the number of its goal.
    pub(super) fn targets(&self) -> impl Iterator<Item = (usize, &Target)> {
        (FIRST_TARGET..).zip(&self.targets)
    }

    pub(super) fn has_open_ask(&self) -> bool {
        self.knowledge().open > 0
    }

    pub(super) fn has_qualitative_ask(&self) -> bool {
        self.knowledge().open_qualitative > 0
    }

    pub(super) fn is_ask_open(&self, index: usize) -> bool {
        !self.knowledge().is_answered[index]
    }

    pub(super) fn is_open(&self, goal: usize) -> bool {
        matches!(self.knowledge().facts[goal], Fact::Open)
    }

    /// Whether a run to this goal would be shown as a violation.
    pub(super) fn needs_trace(&self, goal: usize) -> bool {
        self.invariants(goal).next().is_some()
    }

    fn invariants(&self, goal: usize) -> impl Iterator<Item = usize> {
        self.targets[goal - FIRST_TARGET].asks.iter().copied().filter(move |&index| {
            self.asks[index]
                .reachability
                .as_ref()
                .is_some_and(|it| it.0 == goal && it.1.is_invariant())
        })
    }

    /// Whether this ask is left to a run that has not been found yet.
    pub(super) fn awaits_trace(&self, index: usize) -> bool {
        self.asks[index]
            .reachability
            .as_ref()
            .is_some_and(|it| it.1.is_invariant() && self.is_open(it.0))
    }

    pub(super) fn needs_listing(&self) -> bool {
        let knowledge = &mut *self.knowledge();
        knowledge.is_listing_essential()
            || knowledge.states.is_none() && self.has_patience(knowledge)
    }

    /// `can_count` says whether the engine can give the model's size.
    pub(super) fn needs_symbolic(&self, can_count: bool) -> bool {
        let knowledge = &mut *self.knowledge();
        let has_use = can_count || knowledge.facts.iter().any(|fact| matches!(fact, Fact::Open));
        if !has_use || knowledge.listing == Listed::Wholly {
            return false;
        }
        let is_rival = knowledge.listing == Listed::Partly && knowledge.is_listing_essential();
        knowledge.open_qualitative > 0 || is_rival || self.has_patience(knowledge)
    }

    /// For work on what is not essential.
    fn has_patience(&self, knowledge: &mut Knowledge) -> bool {
        let work = self.publisher.budget.work();
        let is_asked_for = knowledge.open > 0 || knowledge.wants_size;
        let extra = if is_asked_for { LONG_PATIENCE } else { SHORT_PATIENCE };
        work < *knowledge.patience.get_or_insert(2 * work + extra)
    }

    pub(super) fn set_listing(&self, listing: Listed) {
        self.knowledge().listing = listing;
    }

    pub(super) fn is_listing(&self) -> bool {
        self.knowledge().listing == Listed::Partly
    }

    pub(super) fn assume(&self, assumption: Option<Assumption>) {
        self.knowledge().assumptions.extend(assumption);
    }

    pub(super) fn states(&self) -> Option<Count> {
        self.knowledge().states.clone()
    }

    pub(super) fn set_states(&self, states: &Count) {
        self.knowledge().states = Some(states.clone());
        self.publisher.results.set_known_size(Some(states.clone()), None);
    }

    /// The states of an unfinished search would pass for the model's size beside a set of answers.
    pub(super) fn withdraw_partial_size(&self) {
        let knowledge = self.knowledge();
        let is_known = knowledge.states.is_some() || knowledge.listing == Listed::Wholly;
        if !is_known && knowledge.open == 0 && !self.asks.is_empty() {
            self.publisher.results.set_known_size(None, None);
        }
    }

    pub(super) fn note_progress(&self, progress: &str) {
        if self.knowledge().listing != Listed::Wholly && !progress.is_empty() {
            let open = (0..self.asks.len()).filter(|&index| self.is_ask_open(index));
            open.for_each(|index| {
                self.publisher.results.note_progress(&self.asks[index].ask.id, progress)
            });
        }
    }

    /// Takes in a run that an engine has found to a goal.
    pub(super) fn reached(
        &self,
        goal: usize,
        path: Result<Path<'_>, String>,
        engine: Option<Symbolic>,
        is_shortest: bool,
    ) -> Result<(), Failure> {
        let defect =
            |cause: &str| Failure::Internal(format!("a run of the model does not replay: {cause}"));
        let (path, budget) = (path.map_err(|cause| defect(&cause))?, self.publisher.budget);
        path.check(budget)?;
        let anywhere = Query::Term(wherefore_commands::Term::Constant(1.0));
        let target = match goal {
            INVALID => return Err(defect("none of its states is invalid")),
            ANY_STATE => &anywhere,
            _ => &self.targets[goal - FIRST_TARGET].condition,
        };
        let Ok(reaching) = path.reaching(target, budget) else {
            self.learn(goal, Fact::Faulty);
            return Ok(());
        };
        let reaching = reaching.ok_or_else(|| defect("it does not reach its goal"))?;
        let method = if is_shortest {
            "a shortest trace, replayed on the model"
        } else {
            "a trace, replayed on the model"
        };
        for index in (goal >= FIRST_TARGET).then(|| self.invariants(goal)).into_iter().flatten() {
            self.publisher.found(self.entry(index, engine), method, Ok(Some(&reaching)))?;
            self.close(index);
        }
        self.learn(goal, Fact::Reached(Shown { proof: Proof::of(&reaching), engine }));
        Ok(())
    }

    /// For a goal that some state of the diagrams meets, and that needs no trace.
    pub(super) fn is_met(&self, goal: usize, shown: Shown) {
        self.learn(goal, Fact::Reached(shown));
    }

    pub(super) fn is_faulty(&self, goal: usize) {
        self.learn(goal, Fact::Faulty);
    }

    pub(super) fn unreachable(&self, goal: usize, shown: Shown) -> Result<(), Failure> {
        if goal == ANY_STATE {
            return Err(self.commands().no_initial_state().into());
        }
        self.learn(goal, Fact::Unreachable(shown));
        Ok(())
    }

    fn learn(&self, goal: usize, fact: Fact) {
        self.knowledge().facts[goal] = fact;
        match goal.checked_sub(FIRST_TARGET) {
            Some(target) => self.targets[target].asks.iter().for_each(|&index| self.settle(index)),
            None => (0..self.asks.len()).for_each(|index| self.settle(index)),
        }
    }

    /// Publishes what the facts say about one ask.
    fn settle(&self, index: usize) {
        let asked = &self.asks[index];
        let Some((goal, reachability)) = &asked.reachability else { return };
        let fact = |goal: usize| self.knowledge().facts[goal].clone();
        let (Fact::Unreachable(_), Fact::Reached(_)) = (fact(INVALID), fact(ANY_STATE)) else {
            return;
        };
        match fact(*goal) {
            _ if !self.is_ask_open(index) => {}
            Fact::Unreachable(shown) => self.answer(index, reachability.if_unreachable, shown),
            Fact::Reached(shown)
                if reachability.is_witnessed(self.commands().initial.is_none()) =>
            {
                self.answer(index, 1.0, shown);
            }
            _ => return,
        }
        for &(_, span) in
            asked.triggers.iter().filter(|it| matches!(fact(it.0), Fact::Unreachable(_)))
        {
            doubt_trigger(self.publisher, &asked.ask.id, span);
        }
    }

    /// Publishes the value that a query has in all initial states, or a Boolean one's least.
    pub(super) fn answer(&self, index: usize, value: f64, Shown { proof, engine }: Shown) {
        let question = self.asks[index].ask.question.as_ref();
        let is_boolean = question.is_none_or(|it| matches!(it.query, Ok((_, Type::Bool))));
        let answer = match value {
            _ if !is_boolean => {
                Answer::Value { value: Value::Finite(value), relative_error: 0.0, proof }
            }
            0.0 => Answer::Violated(Violation::untraced(proof.method())),
            _ => Answer::Holds(proof),
        };
        let mut entry = self.entry(index, engine).answered(answer);
        if question.is_some() {
            self.knowledge().assumptions.iter().for_each(|assumption| entry.assume(assumption));
        }
        self.publisher.results.put(entry);
        self.close(index);
    }

    fn entry(&self, index: usize, engine: Option<Symbolic>) -> Entry {
        let engine = engine.map(|engine| engine.name().to_owned());
        Entry { engine, ..self.publisher.entry(&self.asks[index].ask.id) }
    }

    fn close(&self, index: usize) {
        let knowledge = &mut *self.knowledge();
        if !std::mem::replace(&mut knowledge.is_answered[index], true) {
            knowledge.open -= 1;
            knowledge.open_qualitative -= usize::from(self.asks[index].is_qualitative);
        }
    }
}

/// For a trigger that no reachable state meets.
pub(super) fn doubt_trigger(publisher: &Publisher<'_>, id: &str, trigger: Span) {
    let doubt = format!("the trigger `{}` never occurs", publisher.sources.excerpt(trigger, 200));
    let mut entry = publisher.entry(id);
    if entry.verdict() == Some(Verdict::Holds) && !entry.doubts.contains(&doubt) {
        entry.doubts.push(doubt);
        publisher.results.put(entry);
    }
}
