//! Automata that read the positions of each step. A latch for each state says whether the automaton
//! may be in it, so none is made deterministic.

use wherefore_circuit::{Circuit, Graph, Node};
use wherefore_ltl::{Atom, Automaton, Formula, Guard, Logic, Monitor, Untimed};
use wherefore_system::{Budget, Stop};

use super::reading::{Reading, Role};
use super::view::{Position, View};
use crate::graph::SILENCE;
use crate::questions::vacuity::{NO_ENDLESS_RUN, absent_trigger};
use crate::{RuleSystem, Runs};

const CHECKED: &str = "a system is built only if its formulas can be watched";

/// Evaluates what has no temporal operator at one position.
struct Evaluator<'a> {
    system: &'a RuleSystem,
    graph: &'a mut Graph,
    letters: &'a [Node],
    conditions: &'a [Node],
    is_silence: bool,
}

impl Logic<Node> for Evaluator<'_> {
    fn constant(&mut self, value: bool) -> Node {
        self.graph.truth(value)
    }

    fn atom(&mut self, atom: &Atom) -> Node {
        if atom.text == SILENCE {
            return self.graph.truth(self.is_silence);
        }
        let atoms = &self.system.atoms;
        let letter = || atoms.letters.iter().position(|it| it.text == atom.text).expect("a letter");
        atoms.bit_of(&atom.text).map_or_else(|| self.letters[letter()], |bit| self.conditions[bit])
    }

    fn not(&mut self, operand: Node) -> Node {
        self.graph.not(operand)
    }

    fn and(&mut self, left: Node, right: Node) -> Node {
        self.graph.and(left, right)
    }

    fn equivalent(&mut self, left: Node, right: Node) -> Node {
        self.graph.eq(left, right)
    }
}

impl Position {
    fn evaluator<'a>(&'a self, system: &'a RuleSystem, graph: &'a mut Graph) -> Evaluator<'a> {
        let Self { letters, conditions, is_silence, .. } = self;
        Evaluator { system, graph, letters, conditions, is_silence: *is_silence }
    }

    pub(super) fn atoms(
        &self,
        system: &RuleSystem,
        formula: &Formula,
        graph: &mut Graph,
    ) -> Vec<Node> {
        let mut evaluator = self.evaluator(system, graph);
        formula.atoms().iter().map(|atom| evaluator.atom(atom)).collect()
    }
}

pub(super) fn admits(graph: &mut Graph, guard: Guard, atoms: &[Node]) -> Node {
    let mut is_enabled = graph.truth(true);
    for (bit, &atom) in atoms.iter().enumerate() {
        if (guard.required | guard.forbidden) >> bit & 1 == 1 {
            let fits = graph.eq_constant(atom, u128::from(guard.required >> bit & 1));
            is_enabled = graph.and(is_enabled, fits);
        }
    }
    is_enabled
}

pub(super) struct Watcher<'a> {
    pub(super) reading: &'a Reading,
    pub(super) automaton: &'a Automaton,
    /// A state that is never left.
    pub(super) sink: Option<u32>,
    pub(super) budget: &'a Budget,
}

/// For each state of an automaton, whether it may be in it.
pub(super) struct Sets {
    pub(super) before: Vec<Node>,
    pub(super) after: Vec<Node>,
}

impl Watcher<'_> {
    /// The states after a position, if it is there.
    fn read(
        &self,
        graph: &mut Graph,
        states: &[Node],
        atoms: &[Node],
        is_there: Node,
    ) -> Result<Vec<Node>, Stop> {
        let mut next = vec![graph.truth(false); states.len()];
        for (state, &is_in) in (0..).zip(states) {
            self.budget.check()?;
            if self.sink == Some(state) {
                next[state as usize] = graph.or(next[state as usize], is_in);
            }
            for transition in self.automaton.transitions(state) {
                let is_enabled = admits(graph, transition.guard, atoms);
                let (is_taken, target) = (graph.and(is_in, is_enabled), transition.target as usize);
                next[target] = graph.or(next[target], is_taken);
            }
        }
        Ok(next
            .into_iter()
            .zip(states)
            .map(|(next, &old)| graph.ite(is_there, next, old))
            .collect())
    }

    /// Adds the latches, and gives the states around the step.
    pub(super) fn follow(&self, circuit: &mut Circuit) -> Result<Sets, Stop> {
        let latch = |state| {
            let is_initial = state == Automaton::INITIAL;
            circuit.latch(format!("$monitor[{state}]"), 1, Some(is_initial.into()))
        };
        let latches: Vec<_> = (0..self.automaton.state_count() as u32).map(latch).collect();
        let mut states = latches.clone();
        for (is_there, atoms) in &self.reading.positions {
            states = self.read(&mut circuit.graph, &states, atoms, *is_there)?;
        }
        latches.iter().zip(&states).for_each(|(&latch, &next)| circuit.set_next(latch, next));
        Ok(Sets { before: latches, after: states })
    }
}

impl View {
    pub(super) fn is_there(&self, runs: Runs, position: &Position, graph: &mut Graph) -> Node {
        let counts =
            if runs == Runs::Infinite { graph.not(self.is_start) } else { graph.truth(true) };
        graph.and(position.is_present, counts)
    }

    /// Whether the environment can still keep all assumptions after the step.
    pub(super) fn assume(
        &self,
        system: &RuleSystem,
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let mut kept = Vec::new();
        for formula in &system.assumptions {
            let untimed = &Untimed::for_models(formula).expect(CHECKED);
            let automaton = &Automaton::of_models(&untimed.formula, None, budget)?;
            let runs = system.runs_for(formula);
            let reading = &self.read((system, runs), (formula, untimed), Role::Assumption, circuit);
            let states = Watcher { reading, automaton, sink: None, budget }.follow(circuit)?.after;
            kept.push(circuit.graph.any(states));
        }
        Ok(circuit.graph.all(kept))
    }

    /// Whether the step completes a bad prefix. Where only infinite runs count, that need not be a
    /// violation.
    pub(super) fn violates(
        &self,
        system: &RuleSystem,
        formula: &Formula,
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let (runs, untimed) = (system.runs_for(formula), Untimed::for_violations(formula));
        let both = (formula, &untimed.expect(CHECKED));
        let by_prefix = self.ends_bad_prefix((system, runs), both, circuit, budget)?;
        if runs == Runs::Infinite {
            return Ok(by_prefix);
        }
        let by_invariant = self.breaks_invariant(system, formula, &mut circuit.graph);
        Ok(circuit.graph.or(by_prefix, by_invariant))
    }

    fn ends_bad_prefix(
        &self,
        (system, runs): (&RuleSystem, Runs),
        (formula, untimed): (&Formula, &Untimed),
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<Node, Stop> {
        let monitor = Monitor::new(&untimed.formula, budget)?;
        let Some((automaton, done)) = monitor.automaton() else {
            return Ok(circuit.graph.truth(false));
        };
        let reading = &self.read((system, runs), (formula, untimed), Role::Requirement, circuit);
        let watcher = Watcher { reading, automaton, sink: Some(done), budget };
        let mut states = watcher.follow(circuit)?.after;
        let (graph, mut counts) = (&mut circuit.graph, self.counts);
        match (&reading.silence, &self.lingering) {
            _ if runs == Runs::Infinite => {}
            (Some(atoms), _) => {
                // On one letter, what can be reached at all is reached within so many positions.
                for _ in 0..automaton.state_count() {
                    states = watcher.read(graph, &states, atoms, self.silence.is_present)?;
                }
            }
            (None, Some(lingering)) => counts = graph.or(counts, lingering.is_present),
            (None, None) => {}
        }
        Ok(graph.and(counts, states[done as usize]))
    }

    /// As `Invariant::is_broken_by` has it, apart from what the monitor sees as well.
    fn breaks_invariant(&self, system: &RuleSystem, formula: &Formula, graph: &mut Graph) -> Node {
        let mut ways = Vec::new();
        for invariant in system.invariants(formula) {
            let [at_turn, at_end] = [&self.at_turn, &self.silence.conditions].map(|conditions| {
                let holds = invariant.condition.fold(&mut Evaluator {
                    system,
                    graph,
                    letters: &[],
                    conditions,
                    is_silence: false,
                });
                graph.not(holds)
            });
            let comes_to_rest = graph.or(self.goes_on, self.finishes);
            let is_settled =
                if invariant.is_settled_by_step { comes_to_rest } else { self.silence.is_present };
            let at_end = graph.and(self.finishes, at_end);
            let is_false = graph.or(at_turn, at_end);
            ways.push(graph.and(is_settled, is_false));
            ways.extend(
                invariant
                    .pulse
                    .iter()
                    .flat_map(|&bit| [self.at_turn[bit], self.silence.conditions[bit]]),
            );
        }
        let is_broken = graph.any(ways);
        graph.and(self.counts, is_broken)
    }

    /// Doubts about the formula, each with the step that dispels it.
    pub(super) fn vacuities(
        &self,
        system: &RuleSystem,
        formula: &Formula,
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<Vec<(String, Node)>, Stop> {
        let (runs, graph) = (system.runs_for(formula), &mut circuit.graph);
        let mut occurs = |holds: &dyn Fn(&mut Evaluator<'_>) -> Node| {
            let mut ways = Vec::new();
            for position in
                self.positions.iter().chain((runs == Runs::All).then_some(&self.silence))
            {
                let (holds, is_there) = (
                    holds(&mut position.evaluator(system, graph)),
                    self.is_there(runs, position, graph),
                );
                ways.push(graph.and(is_there, holds));
            }
            graph.any(ways)
        };
        let mut found = Vec::new();
        if !system.needs_endless_run(formula) {
            found.push((NO_ENDLESS_RUN.into(), occurs(&|at| at.constant(true))));
        }
        let (timed, plain): (Vec<_>, Vec<_>) =
            formula.triggers().into_iter().partition(Formula::is_temporal);
        for trigger in plain {
            found.push((absent_trigger(&trigger), occurs(&|at| trigger.fold(at))));
        }
        for atom in formula.atoms() {
            if let Some(doubt) = system.doubt_if_absent(&atom.text) {
                found.push((doubt, occurs(&|at| at.atom(atom))));
            }
        }
        for trigger in timed {
            if let Ok(never) = &trigger.never()
                && let Ok(untimed) = &Untimed::for_violations(never)
            {
                let occurs =
                    self.ends_bad_prefix((system, runs), (never, untimed), circuit, budget)?;
                found.push((absent_trigger(&trigger), occurs));
            }
        }
        Ok(found)
    }
}
