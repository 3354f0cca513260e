//! Invariants, and their check by SMT, which knows nothing of how they were found.

mod argument;
mod instantiate;
pub(crate) mod show;

use std::collections::{BTreeMap, BTreeSet};

use wherefore_flow::{Flow, Goal, NodeId};
use wherefore_smt::{Answer, Term, Terms};

pub use argument::Argument;
pub(crate) use instantiate::{assuming, at, facts};

use crate::Point;
use crate::oracle::Oracle;
use crate::symbolic::{Executor, Frontier, Segment, State, Visit};
use crate::worker::GiveUp;

/// The lemmas of each cutpoint: conditions on its live variables, for all values of the ghosts.
pub(crate) type Invariants = BTreeMap<NodeId, Vec<Term>>;

/// Invariants that have passed [`Checker::inductive`].
pub(crate) struct Checked(Invariants);

pub(crate) enum Induction {
    Holds(Checked),
    Fails,
    Unknown,
}

pub(crate) struct Checker<'a, 'w> {
    pub(crate) flow: &'a Flow,
    pub(crate) terms: &'a mut Terms,
    pub(crate) oracle: &'a mut Oracle<'w>,
}

impl Checker<'_, '_> {
    /// The first `count` segments of the runs from a cutpoint.
    pub(crate) fn segments(&mut self, from: NodeId, count: usize) -> Result<Vec<Segment>, GiveUp> {
        let mut frontier = Frontier::from([(from, State::default())]);
        let mut executor = Executor::new(self.flow, self.terms);
        (0..count).map(|_| executor.segment(&mut frontier, self.oracle.worker)).collect()
    }

    /// Whether every segment that starts in the invariants ends in them.
    pub(crate) fn inductive(&mut self, mut invariants: Invariants) -> Result<Induction, GiveUp> {
        invariants.remove(&self.flow.start());
        for from in self.flow.cutpoints() {
            let segment = self.segments(from, 1)?.remove(0);
            for arrival in &segment.arrivals {
                let lemmas = invariants.get(&arrival.node).map_or(&[][..], Vec::as_slice);
                let mut groups = vec![lemmas];
                while let Some(group) = groups.pop() {
                    let all = self.terms.and(group.iter().copied());
                    match self.breaks(&invariants, &segment.premises, arrival, all)? {
                        Answer::Unsatisfiable => {}
                        Answer::Satisfiable(_) => return Ok(Induction::Fails),
                        Answer::Unknown if group.len() > 1 => groups.extend(group.chunks(1)),
                        Answer::Unknown => return Ok(Induction::Unknown),
                    }
                }
            }
        }
        Ok(Induction::Holds(Checked(invariants)))
    }

    /// Whether the claim can be false on arrival.
    pub(crate) fn breaks(
        &mut self,
        invariants: &Invariants,
        premises: &[Visit],
        arrival: &Visit,
        claim: Term,
    ) -> Result<Answer, GiveUp> {
        let holds = at(self.terms, arrival, &[claim])[0];
        let fails = self.terms.not(holds);
        let event = self.terms.and([arrival.guard, fails]);
        let formula = assuming(self.flow, self.terms, invariants, premises, event);
        self.oracle.solve(self.terms, formula)
    }

    /// Those of the properties that no run violates after `depth` segments without a violation, nor
    /// sooner after it has entered a routine. This is k-induction, and plain induction for 0.
    fn safe(
        &mut self,
        checked: &Checked,
        properties: &[usize],
        depth: usize,
    ) -> Result<Vec<usize>, GiveUp> {
        self.safe_if_invariant(&checked.0, properties, depth)
    }

    /// The same for lemmas that are yet to be checked.
    pub(crate) fn safe_if_invariant(
        &mut self,
        invariants: &Invariants,
        properties: &[usize],
        depth: usize,
    ) -> Result<Vec<usize>, GiveUp> {
        let mut safe: BTreeSet<_> = properties.iter().copied().collect();
        for from in self.flow.cutpoints().into_iter().rev() {
            let segments = self.segments(from, depth + 1)?;
            let skipped = if self.flow.nodes[from].point == Some(Point::Entry) { 0 } else { depth };
            let mut hits: BTreeMap<Option<usize>, Vec<Term>> = BTreeMap::new();
            for &(goal, when) in segments[skipped..].iter().flat_map(|segment| &segment.hits) {
                hits.entry(if let Goal::Property(at) = goal { Some(at) } else { None })
                    .or_default()
                    .push(when);
            }
            let premises: Vec<_> =
                segments.into_iter().flat_map(|segment| segment.premises).collect();
            for (property, ways) in hits {
                if property.is_some_and(|it| !safe.contains(&it))
                    || self.excludes(invariants, &premises, &ways)?
                {
                    continue;
                }
                safe.retain(|&other| property.is_some_and(|it| it != other));
                if safe.is_empty() {
                    return Ok(Vec::new());
                }
            }
        }
        Ok(safe.into_iter().collect())
    }

    fn excludes(
        &mut self,
        invariants: &Invariants,
        premises: &[Visit],
        ways: &[Term],
    ) -> Result<bool, GiveUp> {
        let event = self.terms.or(ways.iter().copied());
        let formula = assuming(self.flow, self.terms, invariants, premises, event);
        match self.oracle.solve(self.terms, formula)? {
            Answer::Unknown if ways.len() > 1 => ways
                .chunks(1)
                .try_fold(true, |all, way| Ok(all && self.excludes(invariants, premises, way)?)),
            answer => Ok(matches!(answer, Answer::Unsatisfiable)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::worker::Worker;

    #[test]
    fn an_invariant_must_be_inductive_and_strong_enough() {
        if !wherefore_testing::has("Z3", wherefore_smt::version().is_ok()) {
            return;
        }
        Worker::on("int main() { int i = 0; while (i < 10) i++; assert(i == 10); }", |worker| {
            let flow = worker.board.flow(worker).unwrap();
            let (mut terms, mut oracle) = (flow.terms.clone(), Oracle::new(worker, u64::MAX));
            let (head, mut checker) =
                (flow.loops()[0][0], Checker { flow, terms: &mut terms, oracle: &mut oracle });
            let verdicts = [-1, 9, 10, 11].map(|limit| {
                let limit = checker.terms.number(limit);
                let lemma = checker.terms.at_most(flow.nodes[head].live[0], limit);
                match checker.inductive([(head, vec![lemma])].into()).unwrap() {
                    Induction::Holds(checked) => {
                        Some(checker.safe(&checked, &[0], 0).unwrap().len())
                    }
                    _ => None,
                }
            });
            assert_eq!(verdicts, [None, None, Some(1), Some(0)]);
        });
    }
}
