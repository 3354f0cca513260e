//! Guarded commands as goals for the symbolic engines. Diagrams get the whole model, whose states
//! they count. The solver's engines get the slice that bears on the goals.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use wherefore_circuit::{Circuit, Node};
use wherefore_commands::{Commands, Condition, Encoding, Kind, Operator, Query, Term};
use wherefore_diagrams::{Error, Reachable, Relation};
use wherefore_system::{Assumption, Budget, Evidence, Failure, Halt, Proof};

use super::Instance;
use super::facts::{ANY_STATE, Facts, INVALID, Shown, doubt_trigger};
use super::qualitative::{Sets, Undecided};
use super::reachability::Reachability;
use super::runs::Path;
use super::space::{note_deadlocks, scaling};
use crate::symbolic::decide;
use crate::tuning::SHORT_PATIENCE;
use crate::{Found, Goals, Symbolic};

/// A model's circuit, with a bad condition for each goal.
pub(super) struct Encoded {
    pub encoding: Encoding,
    /// The terms that a circuit can express.
    pub atoms: FxHashMap<Term, Condition>,
    /// By goal: the states in which its condition has no value. They count as meeting it.
    faults: Vec<Node>,
}

impl Encoded {
    fn new(model: &Commands, budget: &Budget) -> Result<Self, Halt> {
        let mut encoding = Encoding::new(model, budget)?;
        let circuit = &mut encoding.circuit;
        circuit.add_bad("invalid", encoding.invalid);
        let faults = vec![circuit.graph.truth(false)];
        Ok(Self { encoding, atoms: FxHashMap::default(), faults })
    }

    fn with_goals(model: &Commands, facts: &Facts<'_>, budget: &Budget) -> Result<Self, Halt> {
        let mut encoded = Self::new(model, budget)?;
        facts.assume(scaling(encoded.encoding.scaled_command, facts.publisher.sources));
        encoded.add_goal("any state", &Query::Term(Term::Constant(1.0)), budget)?;
        for (goal, target) in facts.targets() {
            encoded.add_goal(&format!("goal {goal}"), &target.condition, budget)?;
        }
        Ok(encoded)
    }

    fn add_goal(&mut self, name: &str, target: &Query, budget: &Budget) -> Result<(), Halt> {
        let Condition { holds, is_faulty } = self.condition(target, budget)?;
        let circuit = &mut self.encoding.circuit;
        let condition = circuit.graph.or(holds, is_faulty);
        circuit.add_bad(name, condition);
        self.faults.push(is_faulty);
        Ok(())
    }

    fn condition(&mut self, local: &Query, budget: &Budget) -> Result<Condition, Halt> {
        let is_faulty = self.faults[INVALID];
        let (operator, operands) = match local {
            Query::Term(term) => return self.encoding.condition(term, budget),
            Query::Initial => return Ok(Condition { holds: self.encoding.initial, is_faulty }),
            Query::Apply(operator, operands) => (operator, operands),
            _ => return Ok(Condition { holds: self.encoding.deadlock, is_faulty }),
        };
        let a = self.condition(&operands[0], budget)?;
        let b = operands.get(1).map_or(Ok(a), |second| self.condition(second, budget))?;
        let graph = &mut self.encoding.circuit.graph;
        let holds = match operator {
            Operator::Not => graph.not(a.holds),
            Operator::And => graph.and(a.holds, b.holds),
            Operator::Or => graph.or(a.holds, b.holds),
            Operator::Implies => graph.implies(a.holds, b.holds),
            _ => graph.eq(a.holds, b.holds),
        };
        Ok(Condition { holds, is_faulty: graph.or(a.is_faulty, b.is_faulty) })
    }
}

/// A circuit that is built when an engine first asks for it.
struct Lazy<T>(OnceLock<Result<Result<T, String>, wherefore_system::Stop>>);

impl<T> Lazy<T> {
    fn get(
        &self,
        facts: &Facts<'_>,
        build: impl FnOnce() -> Result<T, Halt>,
    ) -> Result<Result<&T, &str>, Failure> {
        let built = self.0.get_or_init(|| match build() {
            Ok(built) => Ok(Ok(built)),
            Err(Halt::Invalid(reason)) => Ok(Err(facts.publisher.in_place(&reason))),
            Err(Halt::Stopped(stop)) => Err(stop),
        });
        Ok(built.as_ref().map_err(|&stop| stop)?.as_ref().map_err(String::as_str))
    }

    fn built(&self) -> &T {
        let built = self.0.get().and_then(|built| built.as_ref().ok()?.as_ref().ok());
        built.expect("an engine has results only once it has a circuit")
    }
}

fn take_run(
    facts: &Facts<'_>,
    goal: usize,
    found: &Found<'_>,
    matters: &dyn Fn(usize) -> bool,
) -> Result<(), Failure> {
    let states = found.states.iter().map(|latches| facts.commands().decode(latches));
    let path = Path::through(facts.model, states, matters, facts.publisher.budget);
    facts.reached(goal, path, Some(found.engine), found.is_shortest)
}

fn shown(engine: Symbolic, evidence: &dyn Evidence) -> Shown {
    Shown { proof: Proof::of(evidence), engine: Some(engine) }
}

pub(super) struct Sliced<'a> {
    facts: &'a Facts<'a>,
    /// With the variables that it keeps.
    encoded: Lazy<(Encoded, Vec<bool>)>,
}

impl<'a> Sliced<'a> {
    pub(super) fn new(facts: &'a Facts<'a>) -> Self {
        Self { facts, encoded: Lazy(OnceLock::new()) }
    }

    fn encode(&self, budget: &Budget) -> Result<(Encoded, Vec<bool>), Halt> {
        let model = self.facts.commands();
        let (mut variables, mut needs_all) = (BTreeSet::new(), false);
        for (_, target) in self.facts.targets() {
            target.condition.for_each_atom(&mut |atom| match atom {
                Query::Term(term) => variables.extend(term.reads()),
                _ => needs_all = true,
            });
        }
        if needs_all {
            return Ok((
                Encoded::with_goals(model, self.facts, budget)?,
                vec![true; model.variables.len()],
            ));
        }
        let slice = model.slice(variables, budget)?;
        tracing::debug!(rules = slice.model.rules.len(), of = model.rules.len(), "sliced");
        Ok((Encoded::with_goals(&slice.model, self.facts, budget)?, slice.is_kept))
    }
}

impl Goals for Sliced<'_> {
    fn circuit(&self, budget: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        Ok(self.encoded.get(self.facts, || self.encode(budget))?.map(|it| &it.0.encoding.circuit))
    }

    fn is_needed(&self) -> bool {
        self.facts.needs_symbolic(false)
    }

    fn has_rival_for_memory(&self) -> bool {
        self.facts.is_listing()
    }

    fn is_open(&self, bad: usize) -> bool {
        self.facts.is_open(bad)
    }

    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        take_run(self.facts, bad, found, &|variable| self.encoded.built().1[variable])
    }

    fn unreachable(
        &self,
        bad: usize,
        engine: Symbolic,
        evidence: &dyn Evidence,
    ) -> Result<(), Failure> {
        self.facts.unreachable(bad, shown(engine, evidence))
    }
}

pub(super) struct Whole<'a> {
    facts: &'a Facts<'a>,
    encoded: Lazy<Encoded>,
    /// The work at which the count of transitions is given up, once only that is left.
    deadline: OnceLock<u64>,
}

impl<'a> Whole<'a> {
    pub(super) fn new(facts: &'a Facts<'a>) -> Self {
        Self { facts, encoded: Lazy(OnceLock::new()), deadline: OnceLock::new() }
    }

    fn encode(&self, budget: &Budget) -> Result<Encoded, Halt> {
        let mut encoded = Encoded::with_goals(self.facts.commands(), self.facts, budget)?;
        for question in self.facts.asks.iter().filter_map(|asked| asked.ask.question.as_ref()) {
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
        for (goal, _) in facts.targets().filter(|it| facts.is_open(it.0)) {
            if !is_met(relation.circuit().bad[goal].condition)? {
                facts.unreachable(goal, shown(Symbolic::Diagrams, reachable))?;
            } else if facts.needs_trace(goal) {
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
        for (index, asked) in facts.asks.iter().enumerate() {
            let Some(question) = &asked.ask.question else { continue };
            let Ok((query, of_type)) = &question.query else { continue };
            if !facts.is_ask_open(index) || facts.awaits_trace(index) {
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
        self.deadline.get().is_none_or(|&deadline| work < deadline)
            && self.facts.needs_symbolic(true)
    }

    fn has_rival_for_memory(&self) -> bool {
        self.facts.is_listing()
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
        facts.set_states(reachable.count());
        let deadlocks = relation.satisfying(states, encoded.encoding.deadlock)?;
        publisher.results.set_count("initial_states", relation.count(relation.initial()));
        publisher.results.set_count("deadlocks", relation.count(&deadlocks));
        let has_queries = facts.asks.iter().any(|asked| asked.ask.question.is_some());
        if has_queries && !relation.store.is_empty(&deadlocks) {
            facts.assume(Some(Assumption::DeadlocksRepeat));
            note_deadlocks(publisher);
        }
        self.meet_goals(relation, reachable)?;
        let sets = Sets::new(relation, states, deadlocks, encoded, kind);
        self.answer_queries(&sets, reachable)?;
        facts.targets().try_for_each(|(goal, _)| decide(self, goal, relation, reachable))?;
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

/// The circuit of a model, for other tools. Its first bad condition is an invalid state, and each
/// other one violates the property that it is named after.
pub struct Export {
    pub circuit: Circuit,
    /// The ids of the properties that no single run can violate.
    pub left_out: Vec<String>,
}

pub fn export(instance: &Instance, budget: &Budget) -> Result<Export, Failure> {
    let model = instance.model.interpreter().model();
    let (mut encoded, mut left_out) = (Encoded::new(model, budget)?, Vec::new());
    for ask in instance.asks.iter().flatten() {
        match Reachability::of_ask(ask, model.kind).filter(Reachability::is_invariant) {
            Some(invariant) => encoded.add_goal(&ask.id, &invariant.target, budget)?,
            None => left_out.push(ask.id.clone()),
        }
    }
    Ok(Export { circuit: encoded.encoding.circuit, left_out })
}
