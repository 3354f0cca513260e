//! The engine that lists the states of guarded commands, breadth first.

use wherefore_commands::{InitialStates, Interpreter, Kind, Query};
use wherefore_explore::{Graph, Plan};
use wherefore_system::{
    Budget, Count, Expander, Failure, Flags, Halt, Proof, Stop, Successors, System,
};

use super::demand::Listed;
use super::facts::{Facts, Shown};
use super::reachability::holds;
use super::runs::Path;
use crate::tuning::{MAX_BATCH_WORK, STATE_BYTES, STATE_WORK, STEP_WORK};
use crate::{Engine, batch};

pub(super) struct Listing<'a> {
    facts: &'a Facts<'a>,
    /// Those that are still to be listed, and those that have been.
    unlisted: Option<InitialStates<'a>>,
    initial: Successors,
    graph: Graph,
    plan: Plan<'static>,
    /// The goals whose runs would be violations.
    watched: Vec<(usize, &'a Query)>,
    /// Gets the graph when it is complete.
    complete: &'a mut Option<Graph>,
}

struct Listable<'a> {
    interpreter: &'a Interpreter,
    initial: &'a Successors,
    turn: &'a Budget,
}

impl System for Listable<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        self.initial.iter().for_each(|(state, label)| out.push(state, label));
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.interpreter.expander(self.turn)
    }
}

impl<'a> Listing<'a> {
    pub(super) fn new(facts: &'a Facts<'a>, complete: &'a mut Option<Graph>) -> Self {
        let model = facts.commands();
        let questions =
            || facts.targets.asks.iter().filter_map(|asked| asked.ask.question.as_ref());
        let mut queries = questions().filter_map(|question| question.query.as_ref().ok());
        let plan = Plan {
            edges: true,
            choices: model.kind == Kind::Mdp,
            weights: questions().next().is_some(),
            events: queries.any(|it| it.0.reads_rewards(&|index| model.has_step_rewards(index))),
            ..Plan::default()
        };
        let watched = facts.targets.conditions().filter(|it| facts.targets.needs_trace(it.0));
        facts.demand().listing = Listed::Partly;
        Self {
            facts,
            unlisted: Some(InitialStates::new(model)),
            initial: Successors::default(),
            graph: Graph::default(),
            plan,
            watched: watched.collect(),
            complete,
        }
    }

    fn list(&mut self, turn: &Budget) -> Result<(), Failure> {
        self.refuse_too_many(turn)?;
        if let Some(unlisted) = &mut self.unlisted {
            let outcome = unlisted.list(&mut self.initial, turn);
            turn.set_progress(format!("{} initial states found", self.initial.len()));
            outcome?;
            self.unlisted = None;
        }
        loop {
            let (expanded, transitions) = (self.graph.expanded, self.graph.transitions);
            let plan = Plan { limit: Some(expanded + self.batch(turn)?), ..self.plan };
            let system = Listable {
                interpreter: self.facts.model.interpreter(),
                initial: &self.initial,
                turn,
            };
            let outcome = self.graph.explore(&system, &plan, turn);
            self.initial = Successors::default();
            turn.set_progress(self.graph.progress());
            if self.facts.has_open_ask() && self.facts.lacks_size() {
                self.facts
                    .publisher
                    .results
                    .set_size(self.graph.states.len() as u64, self.graph.transitions);
            }
            self.watch(expanded)?;
            outcome?;
            if self.graph.is_complete() {
                self.finish();
                return Ok(());
            }
            let states = (self.graph.expanded - expanded) as u64;
            turn.spend(states * STATE_WORK + (self.graph.transitions - transitions) * STEP_WORK)?;
        }
    }

    /// Once the diagrams have counted the states, a list that cannot fit is not worth going on with.
    fn refuse_too_many(&self, turn: &Budget) -> Result<(), Stop> {
        let count = match self.facts.demand().states {
            None => return Ok(()),
            Some(Count::Small(count)) if count <= u32::MAX.into() => count as usize,
            Some(_) => return Err(Stop::Memory),
        };
        let state_bytes = 8 * self.facts.commands().width() + STATE_BYTES;
        turn.reserve(count.saturating_sub(self.graph.states.len()) * state_bytes)
    }

    fn batch(&self, turn: &Budget) -> Result<usize, Stop> {
        let fan_out = self.graph.transitions.div_ceil(self.graph.expanded.max(1) as u64);
        let affordable = turn.work_left().min(MAX_BATCH_WORK) / (STATE_WORK + fan_out * STEP_WORK);
        batch::size(&self.graph, affordable, 0, turn)
    }

    /// Looks for violations among the states from number `first` on.
    fn watch(&self, first: usize) -> Result<(), Failure> {
        let (graph, facts) = (&self.graph, self.facts);
        for &(goal, target) in self.watched.iter().filter(|it| facts.is_open(it.0)) {
            let is_met = |&id: &u32| {
                let mut atom = |atom: &Query| match atom {
                    Query::Term(term) => term.holds(graph.states.get(id)),
                    Query::Initial => Ok(id < graph.initial),
                    _ => Ok(graph.flags[id as usize].contains(Flags::DEADLOCK)),
                };
                holds(target, &mut atom) != Ok(false)
            };
            if let Some(id) = (first as u32..graph.expanded as u32).find(is_met) {
                let states = graph.path_to(id).into_iter().map(<[u64]>::to_vec);
                let path = Path::through(facts.model, states, &|_| true, facts.publisher.budget);
                facts.reached(goal, path, None, true)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) {
        let (facts, exhausted) = (self.facts, self.graph.exhausted());
        for (index, asked) in facts.targets.asks.iter().enumerate() {
            if let (None, Some(exhausted), true) =
                (&asked.ask.question, &exhausted, facts.is_ask_open(index))
            {
                facts.answer(index, 1.0, Shown { proof: Proof::of(exhausted), engine: None });
            }
        }
        *self.complete = Some(std::mem::take(&mut self.graph));
    }
}

impl Engine for Listing<'_> {
    fn name(&self) -> &str {
        "search"
    }

    fn advance(&mut self, turn: &Budget) -> Result<(), Failure> {
        let outcome = self.list(turn);
        self.facts.demand().listing = match outcome {
            Ok(()) => Listed::Wholly,
            Err(Failure::Stopped(Stop::Turn)) => Listed::Partly,
            Err(_) => Listed::NotAtAll,
        };
        outcome
    }

    fn is_needed(&self) -> bool {
        let is_needed = self.facts.needs_listing();
        if !is_needed {
            self.facts.demand().listing = Listed::NotAtAll;
        }
        is_needed
    }
}
