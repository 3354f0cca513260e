//! What the engines have learnt about the reachable states, and the answers that follow.
//!
//! A violation is published at once. Any other answer waits until the model is known to have an
//! initial state and no invalid one, as it does when the states are listed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use wherefore_commands::{CommandModel, Commands, Query, Term, Type};
use wherefore_source::Span;
use wherefore_system::{
    Answer, Assumption, Entry, Evidence, Failure, Proof, Value, Verdict, Violation,
};

use super::Instance;
use super::demand::{Demand, Listed};
use super::runs::{Path, Reaching};
use super::targets::{ANY_STATE, Asked, INVALID, Targets};
use crate::{Publisher, Symbolic};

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

struct Knowledge {
    /// By goal.
    facts: Vec<Fact>,
    /// By ask.
    is_answered: Vec<bool>,
    open_asks: usize,
    /// What the symbolic engines' answers to queries rest on.
    assumptions: Vec<Assumption>,
}

pub(super) struct Facts<'a> {
    pub model: &'a dyn CommandModel,
    pub publisher: &'a Publisher<'a>,
    pub targets: Targets<'a>,
    knowledge: Mutex<Knowledge>,
    demand: Mutex<Demand>,
}

impl Evidence for Reaching<'_> {
    fn method(&self) -> String {
        "a run that reaches its goal, replayed on the model".into()
    }
}

impl<'a> Facts<'a> {
    pub(super) fn new(instance: &'a Instance, publisher: &'a Publisher<'a>) -> Self {
        let targets = Targets::new(instance, publisher.results);
        let knowledge = Mutex::new(Knowledge {
            facts: vec![Fact::Open; targets.goal_count()],
            is_answered: vec![false; targets.asks.len()],
            open_asks: targets.asks.len(),
            assumptions: Vec::new(),
        });
        Self { model: &*instance.model, publisher, targets, knowledge, demand: Mutex::default() }
    }

    fn knowledge(&self) -> MutexGuard<'_, Knowledge> {
        self.knowledge.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn demand(&self) -> MutexGuard<'_, Demand> {
        self.demand.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn commands(&self) -> &'a Commands {
        self.model.interpreter().model()
    }

    pub(super) fn has_open_ask(&self) -> bool {
        self.knowledge().open_asks > 0
    }

    pub(super) fn is_ask_open(&self, index: usize) -> bool {
        !self.knowledge().is_answered[index]
    }

    pub(super) fn open_asks(&self) -> impl Iterator<Item = &Asked<'a>> {
        self.targets.asks.iter().enumerate().filter(|it| self.is_ask_open(it.0)).map(|it| it.1)
    }

    pub(super) fn is_open(&self, goal: usize) -> bool {
        matches!(self.knowledge().facts[goal], Fact::Open)
    }

    pub(super) fn assume(&self, assumption: Option<Assumption>) {
        self.knowledge().assumptions.extend(assumption);
    }

    pub(super) fn note_progress(&self, progress: &str) {
        if self.demand().listing != Listed::Wholly && !progress.is_empty() {
            self.open_asks()
                .for_each(|it| self.publisher.results.note_progress(&it.ask.id, progress));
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
        let anywhere = Query::Term(Term::Constant(1.0));
        let target = match goal {
            INVALID => return Err(defect("none of its states is invalid")),
            ANY_STATE => &anywhere,
            _ => self.targets.condition(goal),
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
        for index in self.targets.invariants(goal) {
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
        self.targets.asks_about(goal).into_iter().for_each(|index| self.settle(index));
    }

    /// Publishes what the facts say about one ask.
    fn settle(&self, index: usize) {
        let asked = &self.targets.asks[index];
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
        let question = self.targets.asks[index].ask.question.as_ref();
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
        Entry { engine, ..self.publisher.entry(&self.targets.asks[index].ask.id) }
    }

    fn close(&self, index: usize) {
        let mut knowledge = self.knowledge();
        knowledge.open_asks -=
            usize::from(!std::mem::replace(&mut knowledge.is_answered[index], true));
        // The states of an unfinished search would pass for the model's size beside all answers.
        if knowledge.open_asks == 0 && self.lacks_size() {
            self.publisher.results.set_known_size(None, None);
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
