//! All paths from cutpoints to the next cutpoints, as one formula.

use std::collections::BTreeSet;

use wherefore_flow::{Goal, NodeId};
use wherefore_smt::{Range, Substitution, Term};

use super::{Executor, Frontier, State};
use crate::worker::{GiveUp, Worker};

/// A run is at a cutpoint with these values, if the guard holds.
#[derive(Clone)]
pub(crate) struct Visit {
    pub(crate) node: NodeId,
    pub(crate) guard: Term,
    pub(crate) values: Substitution,
}

#[derive(Default)]
pub(crate) struct Segment {
    /// Where the invariants may be assumed: at the start, and when a call has returned.
    pub(crate) premises: Vec<Visit>,
    /// Where they must be shown.
    pub(crate) arrivals: Vec<Visit>,
    pub(crate) hits: Vec<(Goal, Term)>,
}

impl Executor<'_> {
    fn visit(&self, node: NodeId, state: &State) -> Visit {
        Visit { node, guard: self.guard(state), values: state.values.clone() }
    }

    /// Moves the states of the frontier on to the next cutpoints of their routine.
    pub(crate) fn segment(
        &mut self,
        frontier: &mut Frontier,
        worker: &Worker<'_>,
    ) -> Result<Segment, GiveUp> {
        let (flow, mut open, mut segment) =
            (self.flow, std::mem::take(frontier), Segment::default());
        segment.premises.extend(open.iter().map(|(&node, state)| self.visit(node, state)));
        let mut order: BTreeSet<_> =
            open.keys().map(|&node| (flow.nodes[node].rank, node)).collect();
        while let Some((_, node)) = order.pop_first() {
            worker.poll_with(self.terms)?;
            let state = open.remove(&node).expect("a state for each node in the order");
            for edge in &flow.nodes[node].edges {
                let next = match &edge.call {
                    None => self.step(node, &state, edge),
                    Some(call) => {
                        let (routine, callee) =
                            (&flow.routines[call.routine], self.enter(&state, call));
                        segment.arrivals.push(self.visit(routine.entry, &callee));
                        let mut end = self.skip(callee, call);
                        // The summary may be assumed only of calls that do return.
                        let flag = self.terms.declare("$returns", Range::new(0, 1), 0);
                        let returns = self.terms.equal(flag, Term::ONE);
                        self.assume(&mut end, returns);
                        segment.premises.push(self.visit(routine.exit, &end));
                        Some(self.resume(state.clone(), call, &end))
                    }
                };
                let Some(next) = next else { continue };
                if flow.nodes[edge.to].point.is_some() {
                    self.arrive(frontier, edge.to, next);
                } else {
                    self.arrive(&mut open, edge.to, next);
                    order.insert((flow.nodes[edge.to].rank, edge.to));
                }
            }
        }
        segment.arrivals.extend(frontier.iter().map(|(&node, state)| self.visit(node, state)));
        segment.hits = std::mem::take(&mut self.hits);
        Ok(segment)
    }
}
