//! Lets time pass after the program has ended a run, so that a deadline can be missed there. The
//! circuit then goes on with steps that only repeat the silence.

use wherefore_circuit::{Circuit, Node};
use wherefore_flow::Step;

use super::FINISHED;
use super::view::{Position, View};

/// Adds the latch that says that the run is over, in which case a step does nothing. `None` if the
/// program never ends a run.
pub(super) fn add_end(step: &mut Step) -> Option<Node> {
    step.hits.get(&FINISHED)?;
    let is_over = step.circuit.latch("$over", 1, Some(0));
    let graph = &mut step.circuit.graph;
    let runs = graph.not(is_over);
    let acts = (step.goes_on.iter_mut().chain(step.hits.values_mut()))
        .chain(step.obstacles.iter_mut().map(|it| &mut it.1))
        .chain(step.reads.iter_mut().map(|it| &mut it.when))
        .chain(step.entered.iter_mut().map(|it| &mut it.2));
    acts.for_each(|when| *when = graph.and(*when, runs));
    Some(is_over)
}

impl View {
    /// Keeps the state, and the conditions, as the end of the run finds them.
    pub(super) fn linger(&mut self, is_over: Node, circuit: &mut Circuit) {
        let rests = circuit.graph.or(is_over, self.silence.is_present);
        for latch in &mut circuit.latches {
            latch.next = circuit.graph.ite(rests, latch.node, latch.next);
        }
        circuit.set_next(is_over, rests);
        let hold = |&condition: &Node| {
            let latch = circuit.latch("$last", 1, Some(0));
            let next = circuit.graph.ite(self.silence.is_present, condition, latch);
            circuit.set_next(latch, next);
            latch
        };
        let conditions = self.silence.conditions.iter().map(hold).collect();
        let letters = self.silence.letters.clone();
        self.lingering =
            Some(Position { is_present: is_over, letters, conditions, is_silence: true });
    }

    /// Whether the circuit takes a further step.
    pub(super) fn moves_on(&self, circuit: &mut Circuit) -> Node {
        let silent = self.lingering.iter().flat_map(|it| [it.is_present, self.silence.is_present]);
        circuit.graph.any(silent.chain([self.goes_on]))
    }
}
