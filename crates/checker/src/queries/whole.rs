//! The goals of the diagrams. They get the whole model, whose states they count.

use std::sync::OnceLock;

use wherefore_circuit::Circuit;
use wherefore_commands::{Kind, Query};
use wherefore_diagrams::{Error, Reachable, Relation};
use wherefore_system::{Assumption, Budget, Evidence, Failure, Halt};

use super::circuits::{Encoded, Lazy, shown, take_run};
use super::demand::Listed;
use super::facts::{Facts, doubt_trigger};
use super::qualitative::{Sets, Undecided};
use super::space::note_deadlocks;
use super::targets::{ANY_STATE, INVALID};
use crate::symbolic::decide;
use crate::tuning::SHORT_PATIENCE;
use crate::{Found, Goals, Symbolic};

pub(super) struct Whole<'a> {
    facts: &'a Facts<'a>,
    encoded: Lazy<Encoded>,
    /// The work at which the count of transitions is given up, once only that is left.
    deadline: OnceLock<u64>,
}

impl<'a> Whole<'a> {
    pub(super) fn new(facts: &'a Facts<'a>) -> Self {
        Self { facts, encoded: Lazy::new(), deadline: OnceLock::new() }
    }

    fn encode(&self, budget: &Budget) -> Result<Encoded, Halt> {
        let mut encoded = Encoded::with_goals(self.facts.commands(), self.facts, budget)?;
        for question in
            self.facts.targets.asks.iter().filter_map(|asked| asked.ask.question.as_ref())
        {
            let triggers = question.triggers.iter().map(|trigger| &trigger.0);
            for query in question.query.iter().map(|query| &query.0).chain(triggers) {
                query.for_each_atom(&mut |atom| {
                    if let Query::Term(term) = atom
                        && !encoded.atoms.contains_key(term)
                        && let Ok(condition) = encoded.encoding.condition(term, budget)
                    {
                        encoded.atoms.insert(term.clone(), condition);
                    }
                });
            }
        }
        Ok(encoded)
    }

    /// Decides the goals, but for those that need a run.
    fn meet_goals(&self, relation: &Relation<'_>, reachable: &Reachable) -> Result<(), Error> {
        let (facts, encoded) = (self.facts, self.encoded.built());
        let is_met = |condition| {
            Ok::<_, Error>(
                !relation.store.is_empty(&relation.satisfying(reachable.states(), condition)?),
            )
        };
        for (goal, _) in facts.targets.conditions().filter(|it| facts.is_open(it.0)) {
            if !is_met(relation.circuit().bad[goal].condition)? {
                facts.unreachable(goal, shown(Symbolic::Diagrams, reachable))?;
            } else if facts.targets.needs_trace(goal) {
                continue;
            } else if is_met(encoded.faults[goal])? {
                facts.is_faulty(goal);
            } else {
                facts.is_met(goal, shown(Symbolic::Diagrams, reachable));
            }
        }
        Ok(())
    }

    fn answer_queries(&self, sets: &Sets<'_>, reachable: &Reachable) -> Result<(), Error> {
        let facts = self.facts;
        for (index, asked) in facts.targets.asks.iter().enumerate() {
            let Some(question) = &asked.ask.question else { continue };
            let Ok((query, of_type)) = &question.query else { continue };
            if !facts.is_ask_open(index)
                || asked.goal_of_invariant().is_some_and(|goal| facts.is_open(goal))
            {
                continue;
            }
            let outcome = sets.value(query, *of_type).and_then(|value| {
                facts.answer(index, value, shown(Symbolic::Diagrams, reachable));
                for (trigger, span) in &question.triggers {
                    if sets.never_holds(trigger)? {
                        doubt_trigger(facts.publisher, &asked.ask.id, *span);
                    }
                }
                Ok(())
            });
            if let Err(Undecided::Failed(error)) = outcome {
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Goals for Whole<'_> {
    fn circuit(&self, budget: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        Ok(self.encoded.get(self.facts, || self.encode(budget))?.map(|it| &it.encoding.circuit))
    }

    fn is_needed(&self) -> bool {
        let work = self.facts.publisher.budget.work();
        self.deadline.get().is_none_or(|&deadline| work < deadline) && self.facts.needs_diagrams()
    }

    fn has_rival_for_memory(&self) -> bool {
        self.facts.demand().listing == Listed::Partly
    }

    fn is_open(&self, bad: usize) -> bool {
        self.facts.is_open(bad)
    }

    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        take_run(self.facts, bad, found, &|_| true)
    }

    fn unreachable(
        &self,
        bad: usize,
        engine: Symbolic,
        evidence: &dyn Evidence,
    ) -> Result<(), Failure> {
        self.facts.unreachable(bad, shown(engine, evidence))
    }

    fn analyse(&self, relation: &Relation<'_>, reachable: &Reachable) -> Result<(), Error> {
        let (facts, encoded, states) = (self.facts, self.encoded.built(), reachable.states());
        let (publisher, kind) = (facts.publisher, facts.commands().kind);
        decide(self, INVALID, relation, reachable)?;
        decide(self, ANY_STATE, relation, reachable)?;
        facts.demand().states = Some(reachable.count().clone());
        publisher.results.set_known_size(Some(reachable.count().clone()), None);
        let deadlocks = relation.satisfying(states, encoded.encoding.deadlock)?;
        publisher.results.set_count("initial_states", relation.count(relation.initial()));
        publisher.results.set_count("deadlocks", relation.count(&deadlocks));
        let has_queries = facts.targets.asks.iter().any(|asked| asked.ask.question.is_some());
        if has_queries && !relation.store.is_empty(&deadlocks) {
            facts.assume(Some(Assumption::DeadlocksRepeat));
            note_deadlocks(publisher);
        }
        self.meet_goals(relation, reachable)?;
        let sets = Sets::new(relation, states, deadlocks, encoded, kind);
        self.answer_queries(&sets, reachable)?;
        facts
            .targets
            .conditions()
            .try_for_each(|(goal, _)| decide(self, goal, relation, reachable))?;
        let count = reachable.count();
        relation
            .store
            .budget()
            .set_progress(format!("all {count} states found, but this needs their list"));
        self.deadline.get_or_init(|| 2 * publisher.budget.work() + SHORT_PATIENCE);
        let choices = if kind == Kind::Mdp { sets.choices().map(Some) } else { Ok(None) };
        match choices.and_then(|choices| relation.count_steps(states, choices)) {
            Ok(steps) => publisher.results.set_known_size(Some(count.clone()), Some(steps)),
            // The count of steps is not worth doing much work again.
            Err(Error::Full) if !relation.store.is_trial() => {}
            Err(failure) => return Err(failure),
        }
        Ok(())
    }
}
