//! A loop that searches an array leaves its counter at what it has found, such as the end of a
//! string. Later invariants may need that place, though the program has no more use for it.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_flow::{Flow, NOWHERE, NodeId};
use wherefore_smt::Term;

use super::hints::indices_in;

/// Each adds to all guesses after its loop.
const MAX_WITNESSES: usize = 2;

/// A new variable, which takes the counter's value when the loop is left. Nothing reads it.
pub(super) struct Witness {
    pub(super) head: NodeId,
    pub(super) counter: Term,
    pub(super) variable: Term,
}

#[derive(Default)]
pub(super) struct Witnesses {
    pub(super) all: Vec<Witness>,
    /// For each cutpoint, the variables that lemmas may speak of.
    pub(super) scopes: BTreeMap<NodeId, Vec<Term>>,
}

impl Witnesses {
    /// They are live in all of the first routine, so that no join forgets them.
    pub(super) fn add_to(flow: &mut Flow) -> Self {
        let scopes = flow.cutpoints().into_iter().map(|it| (it, flow.nodes[it].live.clone()));
        let mut this = Self { all: Vec::new(), scopes: scopes.collect() };
        let nodes: BTreeSet<_> = flow.routines[0].order.iter().flat_map(|it| it.nodes()).collect();
        for members in flow.loops().into_iter().filter(|it| nodes.contains(&it[0])) {
            let Some((counter, array)) = search(flow, &members) else { continue };
            let last = members.iter().map(|&it| flow.nodes[it].rank).max();
            let later = this.scopes.iter_mut().filter(|(node, scope)| {
                nodes.contains(node)
                    && Some(flow.nodes[**node].rank) > last
                    && scope.contains(&array)
            });
            let later = Vec::from_iter(later.map(|it| it.1));
            if later.is_empty() || this.all.len() == MAX_WITNESSES {
                continue;
            }
            let variable = record(flow, &members, counter);
            later.into_iter().for_each(|scope| scope.push(variable));
            this.all.push(Witness { head: members[0], counter, variable });
        }
        // New variables come last, so the lists stay sorted.
        for node in nodes {
            flow.nodes[node].live.extend(this.all.iter().map(|it| it.variable));
        }
        this
    }
}

/// The counter and the array of a loop that is left when the cell at its counter passes a test.
fn search(flow: &Flow, members: &[NodeId]) -> Option<(Term, Term)> {
    let (terms, edges) = (&flow.terms, || members.iter().flat_map(|&it| &flow.nodes[it].edges));
    let is_counter = |it: &Term| {
        flow.nodes[members[0]].live.contains(it)
            && edges().flat_map(|edge| &edge.updates).any(|update| update.0 == *it)
    };
    let forks = members.iter().map(|&it| &flow.nodes[it].edges).filter(|it| it.len() == 2);
    let mut exits = forks.flatten().filter(|it| it.to != NOWHERE && !members.contains(&it.to));
    exits.find_map(|exit| {
        let test = exit.conditions.first()?.holds;
        let array = terms.variables_in([test]).into_iter().find(|&it| terms.is_array(it))?;
        let subscripts = terms.variables_in(indices_in(terms, [test]).into_iter().flatten());
        Some((subscripts.into_iter().filter(|&it| !terms.is_array(it)).find(is_counter)?, array))
    })
}

fn record(flow: &mut Flow, members: &[NodeId], counter: Term) -> Term {
    let name = flow.terms.variable(counter).map_or("", |it| &it.name);
    let variable = flow.terms.declare(format!("{name}'"), flow.terms.range(counter).clone(), 0);
    for &member in members {
        let node = &mut flow.nodes[member];
        for edge in node.edges.iter_mut().filter(|_| node.live.contains(&counter)) {
            if edge.to != NOWHERE && edge.call.is_none() && !members.contains(&edge.to) {
                edge.updates.push((variable, counter));
            }
        }
    }
    variable
}
