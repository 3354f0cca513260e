//! Drops the conditions that earlier ones imply, which keeps thousands of checks in a row from
//! becoming one huge formula.

use rustc_hash::FxHashMap;
use wherefore_integer::Int;
use wherefore_smt::{Node, Term, Terms};
use wherefore_system::{Budget, Stop};

use crate::tuning::NODE_WORK;

use super::{Edge, Flow};
use crate::tuning::MANY_CONDITIONS;

/// For sums without a constant, the least known upper bound.
#[derive(Clone, Default)]
struct Bounds(FxHashMap<Term, Int>);

/// A term as a sum without a constant, and that constant.
fn split(terms: &mut Terms, term: Term) -> (Term, Int) {
    let (summands, constant) = terms.summands(term);
    (terms.sum(summands, Int::ZERO), constant)
}

impl Bounds {
    /// Takes note that a condition holds, and says whether that was known.
    fn learn(&mut self, terms: &mut Terms, condition: Term) -> bool {
        let parts = match terms.node(condition).clone() {
            Node::AtMostZero(term) => {
                let (sum, constant) = split(terms, term);
                let is_known = self.0.get(&sum).is_some_and(|known| *known <= -&constant);
                if !is_known {
                    self.0.insert(sum, -constant);
                }
                return is_known;
            }
            Node::And(all) => all.to_vec(),
            Node::Not(inner) if let Node::Or(any) = terms.node(inner).clone() => {
                any.iter().map(|&it| terms.not(it)).collect()
            }
            _ => return false,
        };
        parts.into_iter().filter(|&part| !self.learn(terms, part)).count() == 0
    }

    fn after(&self, terms: &mut Terms, edge: &Edge) -> Self {
        let changed: Vec<_> =
            edge.updates.iter().map(|it| it.0).chain(edge.input_variables()).collect();
        let mut next = self.clone();
        next.0.retain(|&sum, _| terms.variables_in([sum]).iter().all(|it| !changed.contains(it)));
        for &(variable, value) in &edge.updates {
            if terms.is_array(variable) {
                continue;
            }
            for (variable, value) in
                [(variable, value), (terms.negate(variable), terms.negate(value))]
            {
                let (sum, constant) = split(terms, value);
                next.0.extend(self.0.get(&sum).map(|bound| (variable, bound + &constant)));
            }
        }
        next
    }
}

impl Flow {
    pub(super) fn subsume(&mut self, budget: &Budget) -> Result<(), Stop> {
        if self.edges().all(|edge| edge.conditions.len() < MANY_CONDITIONS) {
            return Ok(());
        }
        let mut incoming = vec![0; self.nodes.len()];
        self.edges().for_each(|edge| incoming[edge.to] += 1);
        self.routines.iter().for_each(|it| incoming[it.entry] += 2);
        let order: Vec<_> = self.routines.iter().flat_map(|it| self.reachable(it.entry)).collect();
        let mut known = FxHashMap::<_, Bounds>::default();
        for node in order {
            budget.spend(NODE_WORK)?;
            let (before, is_fork) =
                (known.remove(&node).unwrap_or_default(), self.nodes[node].edges.len() > 1);
            for edge in &mut self.nodes[node].edges {
                let (mut bounds, mut must_stay) = (before.clone(), is_fork);
                edge.conditions.retain(|it| {
                    !bounds.learn(&mut self.terms, it.holds) | std::mem::take(&mut must_stay)
                });
                if incoming[edge.to] == 1 && edge.call.is_none() {
                    known.insert(edge.to, bounds.after(&mut self.terms, edge));
                }
            }
        }
        Ok(())
    }
}
