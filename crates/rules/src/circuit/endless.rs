//! Whether some run goes on for ever, as a bad state. An input chooses a moment at which the state
//! is copied, and the run must come back to that copy: liveness as safety.

use wherefore_circuit::{Circuit, Node};
use wherefore_ltl::{Automaton, Formula};
use wherefore_system::{Budget, Stop};

use super::monitors::admits;
use super::view::View;
use crate::{RuleSystem, Runs};

/// What a loop must do.
struct Demands {
    /// The latches that must come back to their values.
    state: Vec<Node>,
    /// What no step of the run may do.
    faults: Vec<Node>,
    /// What some step of the loop must do, each.
    marks: Vec<Node>,
}

impl View {
    /// Whether the run so far ends in a loop that keeps the assumptions, or falls silent now.
    pub(super) fn is_endless(
        &self,
        system: &RuleSystem,
        runs: Runs,
        state: &[Node],
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let present = self.positions.iter().map(|it| self.is_there(runs, it, &mut circuit.graph));
        let present = Vec::from_iter(present);
        let marks = vec![circuit.graph.any(present.iter().copied())];
        let mut demands = Demands { state: state.into(), faults: vec![self.is_past_input], marks };
        for formula in &system.assumptions {
            self.guess_run(system, formula, &present, &mut demands, circuit, budget)?;
        }
        let starts = circuit.input("$loop", 1);
        let (was_inside, is_inside) = ever(circuit, starts);
        let is_faulty = circuit.graph.any(demands.faults);
        let was_faulty = ever(circuit, is_faulty).0;
        let mut closing = vec![was_inside, circuit.graph.not(was_faulty)];
        for latch in demands.state {
            let copy = circuit.latch("$loop", circuit.graph.width(latch), Some(0));
            let next = circuit.graph.ite(was_inside, copy, latch);
            circuit.set_next(copy, next);
            closing.push(circuit.graph.eq(copy, latch));
        }
        for mark in demands.marks {
            let counts = circuit.graph.and(is_inside, mark);
            closing.push(ever(circuit, counts).0);
        }
        let closes = circuit.graph.all(closing);
        let falls_silent = self.silence.is_present;
        Ok(if runs == Runs::All { circuit.graph.or(closes, falls_silent) } else { closes })
    }

    /// Inputs choose one run of an assumption's automaton. A set of states would not tell its marks.
    fn guess_run(
        &self,
        system: &RuleSystem,
        formula: &Formula,
        present: &[Node],
        demands: &mut Demands,
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let automaton = Automaton::of_models(formula, None, budget)?;
        let width = automaton.state_count().max(1).ilog2() + 1;
        let latch = circuit.latch("$guess", width, Some(Automaton::INITIAL.into()));
        let (mut state, mut taken) = (latch, Vec::new());
        for (position, &is_there) in self.positions.iter().zip(present) {
            let (target, graph) = (circuit.input("$guess", width), &mut circuit.graph);
            let (atoms, mut is_stuck) = (position.atoms(system, formula, graph), is_there);
            for source in 0..automaton.state_count() as u32 {
                budget.check()?;
                // Of several arcs to one target, later rounds of the loop can take each in turn.
                for arc in automaton.transitions(source) {
                    let parts = [
                        is_there,
                        graph.eq_constant(state, source.into()),
                        graph.eq_constant(target, arc.target.into()),
                        admits(graph, arc.guard, &atoms),
                    ];
                    let is_taken = graph.all(parts);
                    let is_passed_over = graph.not(is_taken);
                    is_stuck = graph.and(is_stuck, is_passed_over);
                    taken.push((arc.marks, is_taken));
                }
            }
            demands.faults.push(is_stuck);
            state = graph.ite(is_there, target, state);
        }
        circuit.set_next(latch, state);
        demands.state.push(latch);
        for bit in (0..u64::BITS).filter(|bit| automaton.all_marks() >> bit & 1 == 1) {
            let marked = taken.iter().filter(|it| it.0 >> bit & 1 == 1);
            demands.marks.push(circuit.graph.any(marked.map(|it| it.1)));
        }
        Ok(())
    }
}

/// Whether the condition has held before this step, and whether it has by its end.
fn ever(circuit: &mut Circuit, condition: Node) -> (Node, Node) {
    let before = circuit.latch("$ever", 1, Some(0));
    let after = circuit.graph.or(before, condition);
    circuit.set_next(before, after);
    (before, after)
}
