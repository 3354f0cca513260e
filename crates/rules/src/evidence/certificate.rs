//! Checks that a graph of boxes is closed: it holds the initial state, and every step from a box,
//! on every input, is one of the box's edges and ends inside that edge's target.

use wherefore_system::Budget;

use super::Ending;
use super::boxes::{BoxMachine, Pause, Seen, check_cases, holds_state};
use crate::RuleSystem;
use crate::code::End;
use crate::graph::{Graph, NOWHERE};
use crate::step::is_instance;

/// The graph must have regions and an edge for every input, and no assumption may have cut it.
pub(crate) fn check_certificate(
    system: &RuleSystem,
    graph: &Graph,
    budget: &Budget,
) -> Result<(), String> {
    let first = graph.regions[0].ranges();
    if !first
        .iter()
        .zip(system.initial_box())
        .all(|(range, start)| range.includes(start) || !start.is_single())
    {
        return Err("the first box does not hold the initial state".into());
    }
    (0..graph.node_count as u32).try_for_each(|node| {
        let ranges = graph.regions[node as usize].ranges();
        check_cases(system, budget, &ranges, |machine| {
            let seen = machine.step(&|_, site| Some(system.alphabet.hull(site)))?;
            for &(site, value) in &seen.inputs {
                if !system
                    .alphabet
                    .domain(site)
                    .iter()
                    .try_fold(false, |is_in, &part| Ok(is_in || value.lies_in(part)?))?
                {
                    return Err(Pause::Empty);
                }
            }
            Ok(has_edge(graph, node, &seen, machine)?.then_some(()).ok_or_else(|| {
                let inputs: Vec<_> = seen
                    .inputs
                    .iter()
                    .map(|&(site, value)| {
                        system.input_text(crate::step::Input { site, range: value.range })
                    })
                    .collect();
                format!(
                    "box {node} has no edge for a step on {} that ends as {:?}",
                    inputs.join(", "),
                    seen.ending
                )
            }))
        })
    })
}

fn has_edge(graph: &Graph, node: u32, seen: &Seen, machine: &BoxMachine) -> Result<bool, Pause> {
    let (state, mut doubt) = (machine.state()?, None);
    let values: Vec<_> = seen.inputs.iter().map(|input| input.1).collect();
    for id in graph.edge_ids(node) {
        let (label, to) = (graph.label(id), graph.edge(id).to);
        let is_alike = Ending::of(label.end) == seen.ending
            && label
                .inputs
                .iter()
                .map(|input| input.site)
                .eq(seen.inputs.iter().map(|input| input.0))
            && (matches!(label.end, End::Retry | End::Diverges(_))
                || (label.conditions == seen.conditions
                    && is_instance(&seen.output, &label.output)));
        if !is_alike {
            continue;
        }
        let inputs: Vec<_> = label.inputs.iter().map(|input| input.range).collect();
        let arrives = || match (to, label.end) {
            (NOWHERE, End::Rejected) => {
                Ok(graph.regions[node as usize].shared[0] == state[0].range)
            }
            (NOWHERE, end) => Ok(!end.has_successor()),
            _ => holds_state(&graph.regions[to as usize].ranges(), &state),
        };
        match holds_state(&inputs, &values)
            .and_then(|is_read| if is_read { arrives() } else { Ok(false) })
        {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(pause) => doubt = doubt.or(Some(pause)),
        }
    }
    doubt.map_or(Ok(false), Err)
}
