//! States that short random runs of the flow have at cutpoints.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wherefore_flow::{Edge, Flow, NOWHERE, NodeId};
use wherefore_integer::Int;
use wherefore_smt::{Node, Range, Reduce, Reduction, Term, Terms};

use super::shrink::Shrunk;
use crate::tuning::{RETRIES, SAMPLE_STEP_WORK, SAMPLES_PER_NODE, STEPS_PER_RUN};
use crate::worker::{GiveUp, Worker};

/// By the number of dimensions: how many indices a reduction goes through at most.
const MAX_REDUCED: [i64; 3] = [200, 16, 6];
const MAX_CALL_DEPTH: usize = 200;

#[derive(Clone)]
struct Array {
    written: BTreeMap<Vec<Int>, Int>,
    /// The other cells have this value, or else noise from this seed.
    rest: Result<Int, u64>,
}

impl Array {
    fn get(&self, index: &[Int], range: &Range) -> Int {
        let noise = |seed| {
            fitted(Rng::with_seed(FxBuildHasher.hash_one((seed, index))).i64(-300..300), range)
        };
        self.written.get(index).cloned().unwrap_or_else(|| self.rest.clone().unwrap_or_else(noise))
    }
}

#[derive(Clone, Default)]
pub(super) struct Sample {
    pub(super) integers: FxHashMap<Term, Int>,
    arrays: FxHashMap<Term, Rc<Array>>,
}

/// Evaluates terms in one sample.
pub(super) struct Evaluator<'a> {
    terms: &'a Terms,
    sample: &'a Sample,
    pub(super) known: FxHashMap<Term, Int>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(terms: &'a Terms, sample: &'a Sample) -> Self {
        Self { terms, sample, known: FxHashMap::with_capacity_and_hasher(28, FxBuildHasher) }
    }

    pub(super) fn value(&mut self, term: Term) -> Int {
        if let Some(known) = self.terms.as_number(term).or_else(|| self.known.get(&term)) {
            return known.clone();
        }
        let terms = self.terms;
        let value = match terms.node(term) {
            Node::Variable(_) => {
                return self.sample.integers.get(&term).cloned().unwrap_or_default();
            }
            Node::Read(array, index) => {
                let index: Vec<_> = index.iter().map(|&it| self.value(it)).collect();
                self.array(*array).get(&index, terms.range(term))
            }
            Node::Reduce(reduce) => self.reduce(reduce),
            _ => terms.apply(term, |operand| self.value(operand)).unwrap_or_default(),
        };
        self.known.insert(term, value.clone());
        value
    }

    fn reduce(&mut self, reduce: &Reduce) -> Int {
        let Reduction { op, neutral, counter, ref parameters, body, .. } =
            *self.terms.reduction(reduce);
        let (mut inner, mut most) = (Sample::default(), MAX_REDUCED[0]);
        for (&parameter, &argument) in parameters.iter().zip(&*reduce.arguments) {
            match self.terms.variable(parameter).map_or(0, |it| it.dimensions) {
                0 => _ = inner.integers.insert(parameter, self.value(argument)),
                dimensions => {
                    most = MAX_REDUCED[dimensions.min(MAX_REDUCED.len()) - 1];
                    inner.arrays.insert(parameter, self.array(argument));
                }
            }
        }
        let mut element = Evaluator::new(self.terms, &inner);
        (0..self.value(reduce.end).to_i64().unwrap_or(0).min(most)).fold(
            self.value(neutral),
            |all, at| {
                element.known.clear();
                element.known.insert(counter, at.into());
                let next = element.value(body);
                op.map_or_else(|| &all + &next, |op| op.apply(&all, &next))
            },
        )
    }

    pub(super) fn holds(&mut self, condition: Term) -> bool {
        !self.value(condition).is_zero()
    }

    fn array(&mut self, term: Term) -> Rc<Array> {
        let blank = |rest| Rc::new(Array { written: BTreeMap::new(), rest });
        match self.terms.node(term) {
            Node::Filled(value) => blank(Ok(self.value(*value))),
            Node::Choice(condition, then, otherwise) => {
                let chosen = if self.holds(*condition) { then } else { otherwise };
                self.array(*chosen)
            }
            Node::Write(before, index, value) => {
                let (mut array, index) =
                    (self.array(*before), index.iter().map(|&it| self.value(it)).collect());
                Rc::make_mut(&mut array).written.insert(index, self.value(*value));
                array
            }
            _ => self.sample.arrays.get(&term).cloned().unwrap_or_else(|| blank(Err(0))),
        }
    }
}

fn fitted(value: i64, range: &Range) -> Int {
    let folded = if range.min.is_negative() { value } else { value.abs() };
    (Int::from(folded) - &range.min).rem_euclid(&(&range.max - &range.min + &Int::ONE)) + &range.min
}

impl Sample {
    fn assign(&mut self, terms: &Terms, updates: &[(Term, Term)]) {
        let (mut before, mut after) = (Evaluator::new(terms, self), Self::default());
        for &(variable, value) in updates {
            if terms.is_array(variable) {
                after.arrays.insert(variable, before.array(value));
            } else {
                after.integers.insert(variable, before.value(value));
            }
        }
        self.integers.extend(after.integers);
        self.arrays.extend(after.arrays);
    }

    fn take(&mut self, other: &Self, variables: &[Term]) {
        self.integers
            .extend(variables.iter().filter_map(|it| Some((*it, other.integers.get(it)?.clone()))));
        self.arrays
            .extend(variables.iter().filter_map(|it| Some((*it, other.arrays.get(it)?.clone()))));
    }
}

struct Sampler<'a> {
    flow: &'a Flow,
    terms: &'a Terms,
    shrunk: &'a Shrunk,
    rng: Rng,
    /// Then sizes stay smaller, and loops go on for longer.
    has_matrices: bool,
    /// Fixes each input's habit for one run.
    run: u64,
    steps: usize,
    /// How often this run has been at each node.
    visits: FxHashMap<NodeId, usize>,
    /// The samples of each node, and the number of those that they were drawn from.
    found: BTreeMap<NodeId, (Vec<Sample>, usize)>,
}

pub(super) fn collect(
    flow: &Flow,
    terms: &Terms,
    shrunk: &Shrunk,
    runs: u64,
    worker: &Worker<'_>,
) -> Result<BTreeMap<NodeId, Vec<Sample>>, GiveUp> {
    let (visits, found) = Default::default();
    let dimensions = flow
        .nodes
        .iter()
        .flat_map(|it| &it.live)
        .filter_map(|&it| terms.variable(it))
        .map(|it| it.dimensions)
        .max();
    let (rng, has_matrices) = (Rng::with_seed(runs), dimensions > Some(1));
    let mut sampler =
        Sampler { flow, terms, shrunk, rng, has_matrices, run: 0, steps: 0, visits, found };
    for run in 0..runs {
        let (mut state, mut size) = (Sample::default(), 0);
        for &(parameter, _) in &shrunk.parameters {
            size += sampler.rng.i64(match dimensions {
                Some(3..) if size > 0 => 0..=1,
                Some(3..) => 1..=2,
                Some(2) => 1..=3,
                _ => 1..=14 / shrunk.parameters.len() as i64 + 1,
            });
            state.integers.insert(parameter, (size + 1).into());
        }
        (sampler.run, sampler.steps) =
            (run, if run < 2 && dimensions <= Some(0) { 0 } else { 19 * STEPS_PER_RUN });
        sampler.visits.clear();
        let before = sampler.steps;
        sampler.routine(0, state, 0);
        worker.budget.spend(SAMPLE_STEP_WORK * (sampler.steps - before) as u64)?;
    }
    Ok(sampler.found.into_iter().map(|(node, found)| (node, found.0)).collect())
}

impl Sampler<'_> {
    fn routine(&mut self, at: usize, mut state: Sample, depth: usize) -> Option<Sample> {
        let (mut node, exit) = (self.flow.routines[at].entry, self.flow.routines[at].exit);
        while node != NOWHERE && self.steps < 20 * STEPS_PER_RUN && depth < MAX_CALL_DEPTH {
            self.steps += 1;
            self.note(node, &state);
            if node == exit {
                return Some(state);
            }
            let edges = &self.shrunk.edges[node];
            let mut test = Evaluator::new(self.terms, &state);
            let edge = edges.iter().find(|it| {
                edges.len() == 1 || it.conditions.first().is_none_or(|it| test.holds(it.holds))
            })?;
            if let Some(call) = &edge.call {
                let mut callee = state.clone();
                callee.assign(self.terms, &call.arguments);
                let end = self.routine(call.routine, callee, depth + 1)?;
                state.take(&end, &self.flow.routines[call.routine].changes);
            } else {
                (0..if edge.inputs.is_empty() { 1 } else { RETRIES })
                    .find(|&retry| self.admits(edge, &mut state, retry))?;
                state.assign(self.terms, &edge.updates);
            }
            node = edge.to;
        }
        None
    }

    /// Draws the edge's inputs, and says whether the run goes on.
    fn admits(&mut self, edge: &Edge, state: &mut Sample, retry: usize) -> bool {
        for input in edge.input_variables().filter(|&it| self.terms.variable(it).is_some()) {
            let mut fixed = Rng::with_seed(FxBuildHasher.hash_one((self.run, input, retry / 3)));
            let value = match fixed.u8(..8) {
                _ if retry > RETRIES - 6 => self
                    .rng
                    .i64(-1 << (2 * (retry + 8 - RETRIES))..1 << (2 * (retry + 8 - RETRIES))),
                0 => self.rng.i64(0..2),
                1 => fixed.i64(0..9),
                2 => self.rng.i64(-6..12),
                3 if !self.has_matrices => self.rng.i64(-40..40),
                4 => self.rng.i64(0..5),
                _ => self.rng.i64(0..13),
            };
            if self.terms.is_array(input) {
                let rest = if fixed.u8(..8) == 0 {
                    Ok(fitted(value, self.terms.range(input)))
                } else {
                    Err(self.rng.u64(..))
                };
                state.arrays.insert(input, Rc::new(Array { written: BTreeMap::new(), rest }));
            } else {
                state.integers.insert(input, fitted(value, self.terms.range(input)));
            }
        }
        let mut test = Evaluator::new(self.terms, state);
        edge.conditions.iter().all(|condition| test.holds(condition.holds))
    }

    /// Reservoir sampling, in which the late rounds of a long loop count for less.
    fn note(&mut self, node: NodeId, state: &Sample) {
        if self.flow.nodes[node].point.is_none() {
            return;
        }
        let visits = self.visits.entry(node).or_default();
        *visits += 1;
        if self.rng.usize(..*visits) >= if self.has_matrices { 64 } else { 16 } {
            return;
        }
        let (samples, seen) = self.found.entry(node).or_default();
        *seen += 1;
        match self.rng.usize(..*seen) {
            _ if samples.len() < SAMPLES_PER_NODE => samples.push(state.clone()),
            at if at < SAMPLES_PER_NODE => samples[at] = state.clone(),
            _ => {}
        }
    }
}
