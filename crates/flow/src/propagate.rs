//! Replaces variables by the constants or the other variables that they always equal. This is
//! also what resolves most pointers.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wherefore_smt::{Substitution, Term};
use wherefore_system::{Budget, Stop};

use crate::tuning::{NODE_WORK, VARIABLE_WORK};

use super::{Edge, Flow, NOWHERE, NodeId};

/// For each live variable of a node, in order: a number, or the leader of its class of equals.
type Classes = Vec<Term>;

impl Flow {
    pub(super) fn propagate(&mut self, budget: &Budget) -> Result<(), Stop> {
        let mut found: Vec<Option<Classes>> = vec![None; self.nodes.len()];
        found[self.start()] = Some(self.nodes[self.start()].live.clone());
        let order: Vec<_> = self.routines.iter().flat_map(|it| self.reachable(it.entry)).collect();
        let ranks: FxHashMap<_, _> =
            order.iter().enumerate().map(|(rank, &node)| (node, rank)).collect();
        let mut open = BTreeSet::from([0]);
        while let Some(rank) = open.pop_first() {
            budget.spend(
                NODE_WORK + 10 * VARIABLE_WORK * self.nodes[order[rank]].live.len() as u64,
            )?;
            let (node, Some(classes)) = (order[rank], found[order[rank]].clone()) else { continue };
            let before: Substitution = self.nodes[node].live.iter().copied().zip(classes).collect();
            for edge in self.specialised(node, &before) {
                for (target, values) in self.arrivals(&edge, &before) {
                    let merged = self.classes(target, found[target].as_deref(), &values);
                    if found[target].as_ref() != Some(&merged) {
                        found[target] = Some(merged);
                        open.insert(ranks[&target]);
                    }
                }
            }
        }
        for (node, classes) in found.into_iter().enumerate() {
            let before = classes.map(|it| self.nodes[node].live.iter().copied().zip(it).collect());
            self.nodes[node].edges = before.map_or(Vec::new(), |it| self.specialised(node, &it));
        }
        Ok(())
    }

    /// The edges of a node, given what is known there, without a branch that cannot be taken.
    fn specialised(&mut self, node: NodeId, before: &Substitution) -> Vec<Edge> {
        let (mut edges, mut known) = (self.nodes[node].edges.clone(), before.clone());
        if let [first, _] = &edges[..] {
            match self.terms.substitute(first.conditions[0].holds, &mut known) {
                Term::TRUE => drop(edges.remove(1)),
                Term::FALSE => drop(edges.remove(0)),
                _ => {}
            }
        }
        for edge in &mut edges {
            // Updates bypass `rewrite`: the classes are computed from all of them.
            let mut updates = std::mem::take(&mut edge.updates);
            edge.rewrite(|term| self.terms.substitute(term, &mut known));
            updates.iter_mut().for_each(|it| it.1 = self.terms.substitute(it.1, &mut known));
            edge.updates = if edge.to == NOWHERE { Vec::new() } else { updates };
        }
        edges
    }

    /// The nodes that an edge leads to, each with the values of its live variables.
    fn arrivals(&mut self, edge: &Edge, before: &Substitution) -> Vec<(NodeId, Vec<Term>)> {
        let mut changes = vec![(edge.to, edge.updates.clone())];
        if let Some(call) = &edge.call {
            let routine = &self.routines[call.routine];
            changes[0].1 =
                routine.changes.iter().map(|&it| (it, self.terms.declare_like(it))).collect();
            changes.push((routine.entry, call.arguments.clone()));
        }
        let arrival = |(target, updates): (NodeId, Vec<(Term, Term)>)| {
            let updates: Substitution = updates.into_iter().collect();
            let value =
                |variable| *updates.get(variable).or(before.get(variable)).unwrap_or(variable);
            (target, self.nodes[target].live.iter().map(value).collect())
        };
        changes.into_iter().filter(|it| it.0 != NOWHERE).map(arrival).collect()
    }

    /// What is true both of the `old` classes and of these values.
    fn classes(&self, node: NodeId, old: Option<&[Term]>, values: &[Term]) -> Classes {
        let (live, old) = (&self.nodes[node].live, old.unwrap_or(values));
        let standing = |variable: Term| {
            let name = self.terms.variable(variable).map_or("", |it| &it.name);
            (!name.starts_with("\\old"), name.contains(['$', '\\']), variable)
        };
        let mut leaders: FxHashMap<(Term, Term), Term> = FxHashMap::default();
        for (at, &variable) in live.iter().enumerate() {
            let leader = leaders.entry((old[at], values[at])).or_insert(variable);
            if *leader != variable {
                *leader = std::cmp::min_by_key(*leader, variable, |&it| standing(it));
            }
        }
        let class = |at: usize| match values[at] {
            number if number == old[at] && self.terms.as_number(number).is_some() => number,
            _ if self.terms.is_array(live[at]) => live[at],
            value => leaders[&(old[at], value)],
        };
        (0..live.len()).map(class).collect()
    }
}
