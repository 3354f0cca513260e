//! Checks that a graph of boxes is closed: it holds the initial state, and every step from a box,
//! on every input, is one of the box's edges and ends inside that edge's target.

use wherefore_system::Budget;

use super::Ending;
use super::boxes::{BoxMachine, Pause, Seen, check_cases, holds_state};
use crate::RuleSystem;
use crate::code::End;
use crate::graph::{Graph, NOWHERE};
use crate::step::{Input, is_instance};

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
            if has_edge(graph, node, &seen, machine)? {
                return Ok(Ok(()));
            }
            // The edges' own inputs are the likeliest cases.
            for label in graph.edge_ids(node).map(|id| graph.label(id)) {
                for (input, (_, value)) in label.inputs.iter().zip(&seen.inputs) {
                    value.lies_in(input.range)?;
                }
            }
            let inputs = seen
                .inputs
                .iter()
                .map(|&(site, value)| system.input_text(Input { site, range: value.range }));
            let inputs = inputs.collect::<Vec<_>>().join(", ");
            machine.fail(format!(
                "box {node} has no edge for a step on {inputs} that ends as {:?}",
                seen.ending
            ))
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

#[cfg(test)]
mod tests {
    use wherefore_source::Sources;

    use super::*;
    use crate::range::Range;
    use crate::rounds::{Engine, Rounds};
    use crate::step::{Recording, Steppers};

    const PROGRAM: &str = "extern int next(void); extern void __VERIFIER_error(int); int x;
        int main(void) { for (;;) { int input = next();
            if (input == 1) x = (x * 7 + 3) % 1000;
            if (input == 2 && x > 500) __VERIFIER_error(0); } }";

    #[test]
    fn a_graph_that_is_not_closed_is_refused() {
        let (mut sources, budget) = (Sources::default(), Budget::unlimited());
        let file = sources.add("test.c", PROGRAM);
        let program = wherefore_c::lower(&mut sources, file, &Default::default()).unwrap().program;
        let system = RuleSystem::new(program, &sources, &Default::default(), []).unwrap();
        let steppers = Steppers::new(
            &system,
            Recording { every_input: true, ..Recording::default() },
            &budget,
        );
        let graph: Graph =
            Rounds::new(&steppers, &[Engine::Abstraction]).next(|_| true).unwrap().unwrap().clone();
        let is_refused = |spoil: &dyn Fn(&mut Graph)| {
            let mut spoilt = graph.clone();
            spoil(&mut spoilt);
            check_certificate(&system, &spoilt, &budget).is_err()
        };
        assert!(!is_refused(&|_| {}));
        let error =
            graph.labels.iter().position(|label| matches!(label.end, End::Error(_))).unwrap();
        let is_refused_with = |at: usize, change: fn(&mut crate::step::Label)| {
            let mut label = graph.labels[at].clone();
            change(&mut label);
            is_refused(&|graph| _ = graph.labels.replace_index(at, label.clone()).unwrap())
        };
        assert!(is_refused_with(error, |label| label.end = End::Finished));
        assert!(is_refused_with(0, |label| label.output.push(b'1')));
        assert!(is_refused(&|graph| graph.rows.items[0].to = 0));
        for node in 0..graph.node_count {
            assert!(is_refused(&|graph| graph.regions[node]
                .counters
                .push((1, Range::single(777)))));
        }
    }
}
