//! Symbolic execution of the flow, with states merged where paths meet.

mod paths;
mod segment;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wherefore_flow::{Call, Edge, Flow, Goal, Input, NOWHERE, NodeId};
use wherefore_smt::{Model, Substitution, Term, Terms};

pub(crate) use segment::{Segment, Visit};

use crate::run::Script;
use paths::{Path, Paths};

/// A variable without an entry stands for itself.
#[derive(Clone, Default)]
pub(crate) struct State {
    path: Path,
    pub(crate) values: Substitution,
}

impl State {
    pub(crate) fn value(&self, variable: Term) -> Term {
        self.values.get(&variable).copied().unwrap_or(variable)
    }
}

/// The states that wait at nodes.
pub(crate) type Frontier = BTreeMap<NodeId, State>;

pub(crate) struct Executor<'a> {
    pub(crate) flow: &'a Flow,
    pub(crate) terms: &'a mut Terms,
    paths: Paths,
    /// Each goal that may be reached, and when it is.
    pub(crate) hits: Vec<(Goal, Term)>,
    /// In the order of execution, each with the condition that it is read.
    inputs: Vec<(Term, Input)>,
    pub(crate) stock: Stock,
}

/// The variables that have stood for each input. An unrolling that uses those of the last one again
/// shares terms with it, and so what the solver has learnt.
#[derive(Default)]
pub(crate) struct Stock(FxHashMap<Term, (Vec<Term>, usize)>);

impl Stock {
    fn take(&mut self, terms: &mut Terms, input: Term) -> Term {
        let (made, used) = self.0.entry(input).or_default();
        if *used == made.len() {
            made.push(terms.declare_like(input));
        }
        *used += 1;
        made[*used - 1]
    }

    pub(crate) fn rewound(mut self) -> Self {
        self.0.values_mut().for_each(|entry| entry.1 = 0);
        self
    }
}

impl<'a> Executor<'a> {
    pub(crate) fn new(flow: &'a Flow, terms: &'a mut Terms) -> Self {
        Self {
            flow,
            terms,
            paths: Paths::default(),
            hits: Vec::new(),
            inputs: Vec::new(),
            stock: Stock::default(),
        }
    }

    /// When a run is in this state.
    pub(crate) fn guard(&self, state: &State) -> Term {
        self.paths.guard(state.path)
    }

    pub(crate) fn assume(&mut self, state: &mut State, condition: Term) {
        state.path = self.paths.extend(self.terms, state.path, condition);
    }

    pub(crate) fn evaluate(&mut self, state: &State, term: Term) -> Term {
        self.terms.replace(
            term,
            &|variable| state.values.get(&variable).copied(),
            &mut Substitution::default(),
        )
    }

    /// Passes an edge without a call. Gives `None` if no run gets through.
    pub(crate) fn step(&mut self, from: NodeId, state: &State, edge: &Edge) -> Option<State> {
        let (inputs, mut known) = self.fresh_inputs(edge);
        let lookup = |variable| state.values.get(&variable).copied();
        let (mut path, mut conditions) = (state.path, edge.conditions.iter());
        if self.flow.nodes[from].edges.len() > 1 {
            let is_taken = self.terms.replace(conditions.next()?.holds, &lookup, &mut known);
            path = self.paths.extend_unless_false(self.terms, path, is_taken)?;
        }
        self.inputs.extend(inputs.into_iter().map(|input| (self.paths.guard(path), input)));
        for condition in conditions {
            let holds = self.terms.replace(condition.holds, &lookup, &mut known);
            if let Some(goal) = condition.otherwise.filter(|_| holds != Term::TRUE) {
                let fails = self.terms.not(holds);
                self.hits.push((goal, self.terms.and([self.paths.guard(path), fails])));
            }
            path = self.paths.extend_unless_false(self.terms, path, holds)?;
        }
        let mut values = state.values.clone();
        for &(variable, value) in &edge.updates {
            values.insert(variable, self.terms.replace(value, &lookup, &mut known));
        }
        (edge.to != NOWHERE).then_some(State { path, values })
    }

    /// Passes an edge whatever its conditions are, and gives their values with the next state.
    pub(crate) fn force(&mut self, state: &State, edge: &Edge) -> (State, Vec<Term>) {
        let ((inputs, mut known), mut after) = (self.fresh_inputs(edge), state.clone());
        self.inputs.extend(inputs.into_iter().map(|input| (Term::TRUE, input)));
        let mut value = |term| {
            self.terms.replace(term, &|variable| state.values.get(&variable).copied(), &mut known)
        };
        after.values.extend(edge.updates.iter().map(|update| (update.0, value(update.1))));
        (after, edge.conditions.iter().map(|condition| value(condition.holds)).collect())
    }

    /// The edge's inputs with new variables, and what replaces the old ones.
    pub(crate) fn fresh_inputs(&mut self, edge: &Edge) -> (Vec<Input>, Substitution) {
        let (mut inputs, mut known) = (edge.inputs.clone(), Substitution::default());
        for variable in inputs.iter_mut().flat_map(|input| &mut input.variables) {
            if self.terms.variable(*variable).is_some() {
                let fresh = self.stock.take(self.terms, *variable);
                known.insert(std::mem::replace(variable, fresh), fresh);
            }
        }
        (inputs, known)
    }

    /// The state in which the callee starts.
    pub(crate) fn enter(&mut self, caller: &State, call: &Call) -> State {
        let mut callee = caller.clone();
        for &(parameter, value) in &call.arguments {
            callee.values.insert(parameter, self.evaluate(caller, value));
        }
        callee
    }

    /// The caller's state after the callee has returned in the state `end`.
    pub(crate) fn resume(&self, mut caller: State, call: &Call, end: &State) -> State {
        let changes = &self.flow.routines[call.routine].changes;
        caller.values.extend(changes.iter().map(|&variable| (variable, end.value(variable))));
        State { path: end.path, ..caller }
    }

    /// A state at the callee's exit of which nothing is known but how it was entered.
    pub(crate) fn skip(&mut self, mut callee: State, call: &Call) -> State {
        let routine = &self.flow.routines[call.routine];
        let copies: Vec<_> =
            routine.copies.iter().map(|&(copy, original)| (copy, callee.value(original))).collect();
        callee.values.extend(copies);
        callee.values.extend(routine.changes.iter().map(|&it| (it, self.terms.declare_like(it))));
        callee
    }

    /// Puts a state at a node. No run may be both in it and in the state that is already there.
    pub(crate) fn arrive(&mut self, frontier: &mut Frontier, node: NodeId, mut state: State) {
        if let Some(other) = frontier.remove(&node) {
            let (path, is_other) = self.paths.join(self.terms, other.path, state.path);
            let merged = |&variable: &Term| {
                (
                    variable,
                    self.terms.choose(is_other, other.value(variable), state.value(variable)),
                )
            };
            state = State { path, values: self.flow.nodes[node].live.iter().map(merged).collect() };
        }
        frontier.insert(node, state);
    }

    /// What the environment must answer so that the interpreter takes the run of this model.
    pub(crate) fn script(&self, model: &mut Model) -> Script {
        let mut script = Script::default();
        for (is_read, input) in &self.inputs {
            if model.holds(self.terms, *is_read) {
                script.add(self.terms, model, input);
            }
        }
        script
    }

    pub(crate) fn input_variables(&self) -> impl Iterator<Item = Term> {
        self.inputs.iter().flat_map(|(_, input)| input.variables.iter().copied())
    }
}
