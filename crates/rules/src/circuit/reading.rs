//! The steps of the circuit as one formula reads them. For a timed formula, the registers of its
//! observer become latches, and its guesses become inputs.

use wherefore_circuit::{Circuit, Graph, Node, mask};
use wherefore_ltl::{Formula, Moment, Untimed, Words};

use super::view::View;
use crate::{RuleSystem, Runs};

pub(super) struct Reading {
    /// For each position that a step may have: whether it does, and the plain formula's atoms there.
    pub(super) positions: Vec<(Node, Vec<Node>)>,
    /// The atoms of the silence after the step, unless they change with time. Then the silence is
    /// the position of further steps.
    pub(super) silence: Option<Vec<Node>>,
    pub(super) registers: Vec<Node>,
}

/// What a formula is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The end of a run breaks none.
    Assumption,
    Requirement,
}

impl View {
    pub(super) fn read(
        &self,
        (system, runs): (&RuleSystem, Runs),
        (formula, untimed): (&Formula, &Untimed),
        role: Role,
        circuit: &mut Circuit,
    ) -> Reading {
        let graph = &mut circuit.graph;
        let mut positions = Vec::new();
        for position in &self.positions {
            let is_there = self.is_there(runs, position, graph);
            positions.push((is_there, position.atoms(system, formula, graph)));
        }
        let Some(observer) = &untimed.observer else {
            let silence = Some(self.silence.atoms(system, formula, graph));
            return Reading { positions, silence, registers: Vec::new() };
        };
        let mut times = Vec::from_iter((0..positions.len()).map(|at| self.time_of(at, graph)));
        if let Some(lingering) = &self.lingering
            && (runs, role) == (Runs::All, Role::Requirement)
        {
            positions.push((lingering.is_present, lingering.atoms(system, formula, graph)));
            times.push([graph.truth(true); 2]);
        }
        let latch = |it: &wherefore_ltl::Register| {
            circuit.latch("$count", it.width, Some(it.initial.into()))
        };
        let registers = Vec::from_iter(observer.registers().iter().map(latch));
        let mut values = registers.clone();
        for ((is_there, atoms), [is_first_of_step, is_last_of_step]) in
            positions.iter_mut().zip(times)
        {
            let guesses =
                Vec::from_iter((0..observer.guesses()).map(|_| circuit.input("$guess", 1)));
            let moment = Moment { atoms, is_first_of_step, is_last_of_step, guesses: &guesses };
            let (graph, mut after) = (&mut circuit.graph, values.clone());
            *atoms = observer.read(&mut Gates(graph), &mut after, &moment);
            for (value, after) in values.iter_mut().zip(after) {
                *value = graph.ite(*is_there, after, *value);
            }
        }
        registers.iter().zip(values).for_each(|(&latch, next)| circuit.set_next(latch, next));
        Reading { positions, silence: None, registers }
    }

    /// Whether a position, if it is there, is the first of its step, and whether the last.
    fn time_of(&self, at: usize, graph: &mut Graph) -> [Node; 2] {
        let never = graph.truth(false);
        let is_outside = if at == 0 { never } else { self.is_outside };
        let [before, after] = [at.wrapping_sub(1), at + 1]
            .map(|beside| self.positions.get(beside).map_or(never, |it| it.is_present));
        let ends_input = graph.and(self.is_past_input, self.finishes);
        [[is_outside, before, never], [is_outside, after, ends_input]].map(|reasons| {
            let is_not = graph.any(reasons);
            graph.not(is_not)
        })
    }
}

struct Gates<'a>(&'a mut Graph);

impl Words<Node> for Gates<'_> {
    fn constant(&mut self, width: u32, value: u64) -> Node {
        self.0.constant(width, value.into())
    }

    fn not(&mut self, operand: Node) -> Node {
        self.0.not(operand)
    }

    fn and(&mut self, left: Node, right: Node) -> Node {
        self.0.and(left, right)
    }

    fn or(&mut self, left: Node, right: Node) -> Node {
        self.0.or(left, right)
    }

    fn choose(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        self.0.ite(condition, then, otherwise)
    }

    fn at_most(&mut self, counter: Node, bound: u64) -> Node {
        let (width, bound) = (self.0.width(counter), u128::from(bound));
        match bound {
            0 => self.0.eq_constant(counter, 0),
            _ if bound >= mask(width) => self.0.truth(true),
            _ => {
                let limit = self.0.constant(width, bound + 1);
                self.0.ult(counter, limit)
            }
        }
    }

    fn increment(&mut self, counter: Node) -> Node {
        let one = self.0.constant(self.0.width(counter), 1);
        self.0.add(counter, one)
    }
}
