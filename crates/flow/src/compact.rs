//! Joins chains of edges, so that only loops, calls and real forks are left.

use wherefore_smt::{Substitution, Term};
use wherefore_system::{Budget, Stop};

use crate::tuning::NODE_WORK;

use super::{Condition, Edge, Flow, NOWHERE, NodeId};
use crate::tuning::MAX_EDGE_SIZE;

impl Flow {
    pub(super) fn compact(&mut self, budget: &Budget) -> Result<(), Stop> {
        loop {
            let order = self.drop_unreachable();
            let mut incoming = vec![0; self.nodes.len()];
            self.edges().for_each(|edge| incoming[edge.to] += 1);
            self.routines.iter().for_each(|it| incoming[it.entry] += 2);
            let mut changed = false;
            for &node in &order {
                budget.spend(NODE_WORK)?;
                for position in 0..self.nodes[node].edges.len() {
                    while self.extend(node, position, &mut incoming) {
                        changed = true;
                    }
                }
                changed |= self.absorb_dead_end(node);
            }
            if !changed {
                return Ok(());
            }
        }
    }

    /// Gives the nodes that are left, in order.
    fn drop_unreachable(&mut self) -> Vec<NodeId> {
        let (mut order, mut open) = (Vec::new(), vec![0]);
        let mut kept = vec![false; self.nodes.len()];
        while let Some(routine) = open.pop() {
            let entry = self.routines[routine].entry;
            for node in if kept[entry] { Vec::new() } else { self.reachable(entry) } {
                kept[node] = true;
                order.push(node);
                open.extend(
                    self.nodes[node].edges.iter().filter_map(|it| Some(it.call.as_ref()?.routine)),
                );
            }
        }
        self.nodes.iter_mut().zip(kept).filter(|it| !it.1).for_each(|it| it.0.edges.clear());
        order
    }

    /// Appends to an edge the only one that follows it, if that copies no work.
    fn extend(&mut self, node: NodeId, position: usize, incoming: &mut [u32]) -> bool {
        let first = &self.nodes[node].edges[position];
        let (middle, [second]) = (first.to, &self.nodes[first.to].edges[..]) else { return false };
        let is_idle = second.updates.is_empty() && second.inputs.is_empty();
        let is_stop = is_idle && second.to == NOWHERE && second.conditions.len() == 1;
        let size = first.conditions.len() + first.updates.len();
        let may_join = is_stop || (incoming[middle] == 1 && size <= MAX_EDGE_SIZE);
        if !may_join || middle == node || first.call.is_some() || second.call.is_some() {
            return false;
        }
        let second = second.clone();
        incoming[middle] -= 1;
        if incoming[middle] == 0 {
            self.nodes[middle].edges.clear();
        }
        let first = std::mem::take(&mut self.nodes[node].edges[position]);
        self.nodes[node].edges[position] = self.compose(first, second);
        true
    }

    fn compose(&mut self, mut first: Edge, mut second: Edge) -> Edge {
        let mut known: Substitution = first.updates.iter().copied().collect();
        first.updates.retain(|earlier| second.updates.iter().all(|later| later.0 != earlier.0));
        second.rewrite(|term| self.terms.substitute(term, &mut known));
        first.to = second.to;
        first.conditions.extend(second.conditions);
        first.updates.extend(second.updates);
        first.inputs.extend(second.inputs);
        first.tidy();
        first
    }

    /// Turns a branch that only ends the run, as a failed assertion does, into conditions.
    fn absorb_dead_end(&mut self, node: NodeId) -> bool {
        let edges = &mut self.nodes[node].edges;
        let is_dead_end = |edge: &Edge| edge.to == NOWHERE && edge.inputs.is_empty();
        let Some(position) = edges.iter().position(is_dead_end).filter(|_| edges.len() == 2) else {
            return false;
        };
        let dead_end = edges.remove(position).conditions;
        let taken = dead_end[0].holds;
        let guarded = dead_end[1..].iter().map(|condition| Condition {
            holds: self.terms.implies(taken, condition.holds),
            otherwise: condition.otherwise,
        });
        let mut conditions: Vec<_> = guarded.filter(|it| it.holds != Term::TRUE).collect();
        conditions.append(&mut edges[0].conditions);
        edges[0].conditions = conditions;
        edges[0].tidy();
        true
    }
}
