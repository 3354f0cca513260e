//! Tries an abstract error trace on the real program, and learns from it if it is false.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wherefore_flow::{Edge, Flow, NodeId};
use wherefore_smt::{Answer, Node, Term, Terms};

use super::precision::Precision;
use super::reach::{ErrorTrace, Move};
use crate::oracle::Oracle;
use crate::proof::show;
use crate::run::confirm;
use crate::symbolic::{Executor, State};
use crate::tuning::{MAX_CORE_READS, SMALL_ARRAY};
use crate::worker::GiveUp;

pub(super) struct Simulation<'a, 'w> {
    pub(super) flow: &'a Flow,
    pub(super) terms: &'a mut Terms,
    pub(super) oracle: &'a mut Oracle<'w>,
    pub(super) trace: &'a ErrorTrace,
}

/// One read of an array on the trace.
struct Read {
    array: Term,
    /// As the program has it, and as the trace makes it.
    written_index: Vec<Term>,
    index: Vec<Term>,
    /// A variable that stands for what is read, and the condition that it is right.
    stand_in: Term,
    is_right: Term,
}

impl Simulation<'_, '_> {
    /// Reports the trace if it is real. Says what it has changed, if anything.
    pub(super) fn refine(&mut self, precision: &mut Precision) -> Result<Option<String>, GiveUp> {
        let (worker, mut indices) = (self.oracle.worker, Vec::new());
        let mut executor = Executor::new(self.flow, self.terms);
        let last = follow(&mut executor, self.trace, &mut |executor, state, edge| {
            worker.poll_with(executor.terms)?;
            for (_, _, index) in reads_of(executor.terms, edge) {
                indices
                    .push(index.iter().map(|&it| executor.evaluate(state, it)).collect::<Vec<_>>());
            }
            Ok(edge.clone())
        })?;
        if let Answer::Satisfiable(mut model) = self.oracle.solve(executor.terms, last.0)? {
            confirm(worker, executor.script(&mut model))?;
            if !worker.board.is_open(self.trace.goal) {
                return Ok(Some("an error trace was real".into()));
            }
        }
        let (reads, (event, test)) = self.relax(indices)?;
        let parts: Vec<_> = reads.iter().map(|read| read.is_right).collect();
        let core = match parts.len() {
            1..=MAX_CORE_READS => {
                self.oracle.contradiction(self.terms, event, &parts)?.unwrap_or_default()
            }
            _ => Vec::new(),
        };
        // A trace that is false because a widened loop ends too soon has a core without reads.
        let whole = if precision.step > 0 { event } else { test };
        for suspects in [core, self.cone(&reads, test), self.cone(&reads, whole)] {
            let added = self.keep(precision, suspects.iter().map(|&at| &reads[at]).collect());
            if !added.is_empty() {
                return Ok(Some(format!("keep {}", show::cells(self.flow, self.terms, &added))));
            }
        }
        Ok(None)
    }

    /// The trace with any value for each read. The `indices` are those of the reads on the real trace.
    fn relax(&mut self, indices: Vec<Vec<Term>>) -> Result<(Vec<Read>, (Term, Term)), GiveUp> {
        let (worker, mut indices, mut reads) =
            (self.oracle.worker, indices.into_iter(), Vec::new());
        let last = follow(
            &mut Executor::new(self.flow, self.terms),
            self.trace,
            &mut |executor, state, edge| {
                worker.poll_with(executor.terms)?;
                let mut known = executor.fresh_inputs(edge).1;
                for (read, array, written_index) in reads_of(executor.terms, edge) {
                    let stand_in =
                        executor.terms.declare("$read", executor.terms.range(read).clone(), 0);
                    let value = executor.terms.substitute(read, &mut known);
                    let value = executor.evaluate(state, value);
                    let (index, is_right) =
                        (indices.next().unwrap_or_default(), executor.terms.equal(stand_in, value));
                    reads.push(Read { array, written_index, index, stand_in, is_right });
                    known.insert(read, stand_in);
                }
                let mut relaxed = Edge { inputs: Vec::new(), ..edge.clone() };
                relaxed
                    .conditions
                    .iter_mut()
                    .for_each(|it| it.holds = executor.terms.substitute(it.holds, &mut known));
                relaxed
                    .updates
                    .iter_mut()
                    .for_each(|it| it.1 = executor.terms.substitute(it.1, &mut known));
                Ok(relaxed)
            },
        )?;
        Ok((reads, last))
    }

    /// The reads whose values flow into a term.
    fn cone(&self, reads: &[Read], root: Term) -> Vec<usize> {
        let positions: FxHashMap<_, _> =
            reads.iter().enumerate().map(|(at, read)| (read.stand_in, at)).collect();
        let (mut found, mut roots) = (BTreeSet::new(), vec![root]);
        while !roots.is_empty() {
            let used = self
                .terms
                .variables_in(roots)
                .into_iter()
                .filter_map(|it| positions.get(&it).copied());
            roots = used.filter(|&at| found.insert(at)).map(|at| reads[at].is_right).collect();
        }
        found.into_iter().collect()
    }

    /// Adds the indices of these reads, and gives the new cells. Those that the program names go first.
    fn keep(&mut self, precision: &mut Precision, reads: Vec<&Read>) -> Vec<Term> {
        let (flow, mut added) = (self.flow, Vec::new());
        let is_fixed = |terms: &Terms, index: &[Term]| {
            !index.is_empty() && index.iter().all(|&it| terms.as_number(it).is_some())
        };
        let (named, computed): (Vec<_>, Vec<_>) =
            reads.into_iter().partition(|it| is_fixed(self.terms, &it.written_index));
        for group in [named, computed] {
            for read in group {
                let (dimensions, size) = (
                    read.written_index.len(),
                    flow.size(flow.original(read.array)).filter(|&it| it <= SMALL_ARRAY),
                );
                let indices = match (is_fixed(self.terms, &read.index), size) {
                    _ if is_fixed(self.terms, &read.written_index) => {
                        vec![read.written_index.clone()]
                    }
                    (_, None) if precision.level().has_ghosts => {
                        Vec::from_iter(flow.ghosts.get(..dimensions).map(<[_]>::to_vec))
                    }
                    (true, _) => vec![read.index.clone()],
                    (false, Some(size)) if dimensions == 1 => {
                        (0..size).map(|at| vec![self.terms.number(at as i64)]).collect()
                    }
                    (false, _) => Vec::new(),
                };
                for index in
                    indices.into_iter().filter(|it| precision.keep(flow, read.array, it.clone()))
                {
                    added.push(self.terms.read(read.array, &index));
                }
            }
            if !added.is_empty() {
                break;
            }
        }
        added
    }
}

/// Each read with its array and index, inner reads first. Arrays that are inputs are left out.
fn reads_of(terms: &Terms, edge: &Edge) -> Vec<(Term, Term, Vec<Term>)> {
    let read = |term| match terms.node(term) {
        Node::Read(array, index) if edge.input_variables().all(|it| it != *array) => {
            Some((term, *array, index.to_vec()))
        }
        _ => None,
    };
    terms.subterms(edge.terms()).into_iter().filter_map(read).collect()
}

type Adapt<'a> = &'a mut dyn FnMut(&mut Executor<'_>, &State, &Edge) -> Result<Edge, GiveUp>;

/// Goes through the trace to its end even if it is false. Gives the condition that it reaches its
/// goal, and the last test on the way.
fn follow(
    executor: &mut Executor<'_>,
    trace: &ErrorTrace,
    adapt: Adapt<'_>,
) -> Result<(Term, Term), GiveUp> {
    let (flow, mut state, mut callers) =
        (executor.flow, State::default(), Vec::<(NodeId, State)>::new());
    let (mut passed, mut failures) = (Vec::new(), Vec::new());
    for (position, &next) in trace.moves.iter().enumerate() {
        state = match next {
            Move::Step(node, at) => {
                let edge = adapt(executor, &state, &flow.nodes[node].edges[at])?;
                let (after, tests) = executor.force(&state, &edge);
                for (condition, holds) in edge.conditions.iter().zip(tests) {
                    if position + 1 == trace.moves.len() && condition.otherwise == Some(trace.goal)
                    {
                        failures.push((passed.len(), executor.terms.not(holds)));
                    }
                    passed.push(holds);
                }
                after
            }
            Move::Enter(node) => {
                let callee = executor.enter(&state, flow.call_at(node));
                callers.push((node, state));
                callee
            }
            Move::Leave => {
                let (node, caller) = callers.pop().expect("a call to leave");
                executor.resume(caller, flow.call_at(node), &state)
            }
            Move::Skip(node) => {
                let end = executor.skip(state.clone(), flow.call_at(node));
                executor.resume(state, flow.call_at(node), &end)
            }
        };
    }
    let terms = &mut *executor.terms;
    let ways: Vec<_> = failures
        .iter()
        .map(|&(count, fails)| terms.and(passed[..count].iter().copied().chain([fails])))
        .collect();
    Ok((terms.or(ways), terms.or(failures.iter().map(|it| it.1))))
}
