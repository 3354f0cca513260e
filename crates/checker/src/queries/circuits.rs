//! Guarded commands and the targets of queries as a circuit.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use wherefore_circuit::{Circuit, Node};
use wherefore_commands::{Commands, Condition, Encoding, Operator, Query, Term};
use wherefore_system::{Budget, Evidence, Failure, Halt, Proof, Stop};

use super::Instance;
use super::facts::{Facts, Shown};
use super::reachability::Reachability;
use super::runs::Path;
use super::space::scaling;
use super::targets::INVALID;
use crate::{Found, Symbolic};

/// A model's circuit, with a bad condition for each goal.
pub(super) struct Encoded {
    pub encoding: Encoding,
    /// The terms that a circuit can express.
    pub atoms: FxHashMap<Term, Condition>,
    /// By goal: the states in which its condition has no value. They count as meeting it.
    pub faults: Vec<Node>,
}

impl Encoded {
    fn new(model: &Commands, budget: &Budget) -> Result<Self, Halt> {
        let mut encoding = Encoding::new(model, budget)?;
        let circuit = &mut encoding.circuit;
        circuit.add_bad("invalid", encoding.invalid);
        let faults = vec![circuit.graph.truth(false)];
        Ok(Self { encoding, atoms: FxHashMap::default(), faults })
    }

    pub(super) fn with_goals(
        model: &Commands,
        facts: &Facts<'_>,
        budget: &Budget,
    ) -> Result<Self, Halt> {
        let mut encoded = Self::new(model, budget)?;
        facts.assume(scaling(encoded.encoding.scaled_command, facts.publisher.sources));
        encoded.add_goal("any state", &Query::Term(Term::Constant(1.0)), budget)?;
        for (goal, target) in facts.targets.conditions() {
            encoded.add_goal(&format!("goal {goal}"), target, budget)?;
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
pub(super) struct Lazy<T>(OnceLock<Result<Result<T, String>, Stop>>);

impl<T> Lazy<T> {
    pub(super) fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn get(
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

    pub(super) fn built(&self) -> &T {
        let built = self.0.get().and_then(|built| built.as_ref().ok()?.as_ref().ok());
        built.expect("an engine has results only once it has a circuit")
    }
}

pub(super) fn take_run(
    facts: &Facts<'_>,
    goal: usize,
    found: &Found<'_>,
    matters: &dyn Fn(usize) -> bool,
) -> Result<(), Failure> {
    let states = found.states.iter().map(|latches| facts.commands().decode(latches));
    let path = Path::through(facts.model, states, matters, facts.publisher.budget);
    facts.reached(goal, path, Some(found.engine), found.is_shortest)
}

pub(super) fn shown(engine: Symbolic, evidence: &dyn Evidence) -> Shown {
    Shown { proof: Proof::of(evidence), engine: Some(engine) }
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
