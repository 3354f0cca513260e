//! Depth-first search: the state that was found last is expanded next.

use wherefore_system::{Budget, Flags, Halt, Successors, System};

use crate::cycles::Selection;
use crate::graph::NOT_EXPANDED;
use crate::{Graph, Plan};

pub(crate) fn search(
    graph: &mut Graph,
    system: &dyn System,
    plan: &Plan<'_>,
    budget: &Budget,
) -> Result<(), Halt> {
    let (mut expander, mut successors) = (system.expander(), Successors::default());
    let (mut targets, mut selection) = (Vec::new(), Selection::default());
    if graph.expanded == 0 {
        graph.waiting = (0..graph.initial).rev().collect();
    }
    while let Some(&source) = graph.waiting.last().filter(|_| !graph.is_done(plan)) {
        if plan.cycles.is_some() && graph.row(source).is_some() {
            graph.waiting.pop();
            continue;
        }
        budget.check()?;
        successors.truncate(0);
        let flags = plan.expand(&mut *expander, graph.states.get(source), &mut successors)?;
        let widest = successors.iter().map(|(state, _)| state.len()).max().unwrap_or(0);
        graph.states.make_room(successors.len(), widest, budget)?;
        graph.check_edge_count(successors.len())?;
        graph.waiting.pop();
        if let Some(cycles) = &plan.cycles {
            selection.clear();
            selection.add_row(cycles, graph.states.get(source), &successors, 0);
        }
        targets.resize(successors.len(), 0);
        for (index, target) in targets.iter_mut().enumerate().rev() {
            let (id, is_new) = graph.states.insert(successors.state(index), budget)?;
            *target = id;
            if is_new {
                graph.parents.push(source);
            }
            // A cycle closes only if a state that waits further down is taken again.
            if is_new || plan.cycles.is_some() && graph.row(id).is_none() {
                graph.waiting.push(id);
            }
        }
        if plan.edges || plan.cycles.is_some() {
            graph.rows.resize(graph.states.len(), NOT_EXPANDED);
            graph.rows[source as usize] = graph.expanded as u32;
        }
        if plan.cycles.is_some() {
            graph.recurrent.append(&selection, 1, &targets);
        }
        if plan.edges {
            graph.keep_edges(plan, &targets, successors.labels(), &[targets.len() as u32]);
        }
        graph.flags.resize(graph.states.len(), Flags::NONE);
        graph.flags[source as usize] = flags;
        graph.count_expansion(flags, targets.len(), budget);
    }
    Ok(())
}
