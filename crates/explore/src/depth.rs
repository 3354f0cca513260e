//! Depth-first search for flagged states: the state that was found last is expanded next.

use wherefore_system::{Budget, Flags, Halt, Successors, System};

use crate::{Graph, Plan};

pub(crate) fn search(
    graph: &mut Graph,
    system: &dyn System,
    plan: &Plan<'_>,
    budget: &Budget,
) -> Result<(), Halt> {
    assert!(!plan.edges, "only a breadth-first search keeps edges");
    let (mut expander, mut successors) = (system.expander(), Successors::default());
    let mut waiting: Vec<u32> = (0..graph.initial).rev().collect();
    while let Some(source) = waiting.pop().filter(|_| !graph.is_done(plan)) {
        budget.check()?;
        successors.truncate(0);
        let flags = plan.expand(&mut *expander, graph.states.get(source), &mut successors)?;
        for index in (0..successors.len()).rev() {
            if let (id, true) = graph.states.insert(successors.state(index), budget)? {
                graph.parents.push(source);
                waiting.push(id);
            }
        }
        graph.flags.resize(graph.states.len(), Flags::NONE);
        graph.flags[source as usize] = flags;
        graph.seen |= flags;
        graph.expanded += 1;
        graph.transitions += successors.len() as u64;
        if graph.expanded.is_multiple_of(1 << 16) {
            budget.set_progress(graph.progress());
        }
    }
    Ok(())
}
