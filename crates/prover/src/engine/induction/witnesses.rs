//! A loop that searches an array leaves its counter at what it has found, such as the end of a
//! string. Later invariants may need that place, though the program has no more use for it.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_flow::{Flow, NodeId};
use wherefore_smt::Term;

use super::hints::indices_in;

/// Each adds to all guesses after its loop.
const MAX_WITNESSES: usize = 2;

/// For each cutpoint, the variables that lemmas may speak of.
pub(super) type Scopes = BTreeMap<NodeId, Vec<Term>>;

/// Makes such counters live in all of the first routine, so that no join forgets them.
pub(super) fn keep(flow: &mut Flow) -> Scopes {
    let mut scopes: Scopes =
        flow.cutpoints().into_iter().map(|it| (it, flow.nodes[it].live.clone())).collect();
    let nodes: BTreeSet<_> = flow.routines[0].order.iter().flat_map(|it| it.nodes()).collect();
    let mut kept = BTreeSet::new();
    for members in flow.loops().into_iter().filter(|it| nodes.contains(&it[0])) {
        let Some((counter, array)) = search(flow, &members) else { continue };
        let last = members.iter().map(|&it| flow.nodes[it].rank).max();
        for (node, scope) in &mut scopes {
            let is_later = nodes.contains(node) && Some(flow.nodes[*node].rank) > last;
            let has_room = kept.len() < MAX_WITNESSES || kept.contains(&counter);
            if is_later && has_room && scope.contains(&array) && !scope.contains(&counter) {
                scope.push(counter);
                kept.insert(counter);
            }
        }
    }
    for node in nodes {
        let live = &mut flow.nodes[node].live;
        live.extend(&kept);
        live.sort_unstable();
        live.dedup();
    }
    for counter in kept {
        // The program may have put its variable to other uses, of which the flow has no trace.
        flow.scalars.remove(&counter);
        let name = |it: Term| flow.terms.variable(it).map(|it| it.name.clone());
        let mut neighbours = scopes.values().filter(|it| it.contains(&counter)).flatten();
        if let Some(own) = name(counter)
            .filter(|_| neighbours.any(|&it| it != counter && name(it) == name(counter)))
        {
            flow.terms.rename(counter, &format!("{own}'"));
        }
    }
    scopes
}

/// The counter and the array of a loop that is left when the cell at its counter passes a test.
fn search(flow: &Flow, members: &[NodeId]) -> Option<(Term, Term)> {
    let (terms, edges) = (&flow.terms, || members.iter().flat_map(|&it| &flow.nodes[it].edges));
    let is_counter = |it: &Term| {
        flow.nodes[members[0]].live.contains(it)
            && edges().flat_map(|edge| &edge.updates).any(|update| update.0 == *it)
    };
    let forks = members.iter().map(|&it| &flow.nodes[it].edges).filter(|it| it.len() == 2);
    let mut exits =
        forks.flatten().filter(|it| it.to != wherefore_flow::NOWHERE && !members.contains(&it.to));
    exits.find_map(|exit| {
        let test = exit.conditions.first()?.holds;
        let array = terms.variables_in([test]).into_iter().find(|&it| terms.is_array(it))?;
        let subscripts = terms.variables_in(indices_in(terms, [test]).into_iter().flatten());
        Some((subscripts.into_iter().filter(|&it| !terms.is_array(it)).find(is_counter)?, array))
    })
}
