//! A step as a circuit that shows all that two versions must agree on.

use std::cell::RefCell;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use wherefore_circuit::{Circuit, Node};
use wherefore_flow::{Obstacle, Step, Unbuilt};
use wherefore_program::interpret::Halt;
use wherefore_source::Span;
use wherefore_system::Budget;

use super::cycle::Rewritten;
use super::printed::{self, Forms};
use super::view::View;
use super::{FINISHED, step_of};
use crate::RuleSystem;
use crate::evidence::Ending;

pub(crate) struct Behaviour {
    /// It has no constraints and no bad states.
    pub(crate) circuit: Circuit,
    /// In the order of execution: the site, when it is read, and the index of the circuit's input.
    pub(crate) reads: Vec<(u32, Node, usize)>,
    pub(crate) goes_on: Node,
    /// The step is followed to its end, and turns no input down.
    pub(crate) counts: Node,
    /// It also shows that the assumptions allow some step.
    pub(crate) is_step: Node,
    /// The environment can still keep all assumptions after it.
    pub(crate) is_allowed: Node,
    /// When it ends the run in each way.
    pub(crate) endings: BTreeMap<String, Node>,
    /// The forms and the values of what it prints, and then zeros.
    pub(crate) printed: Vec<Node>,
    pub(crate) obstacles: Vec<(Obstacle, Node)>,
}

impl Behaviour {
    /// `name` has one text for the endings that count as one.
    pub(crate) fn new(
        system: &RuleSystem,
        forms: &mut Forms,
        name: impl Fn(&Ending) -> String,
        budget: &Budget,
    ) -> Result<Self, Unbuilt> {
        let mut rewritten = Rewritten::of(system, &system.program, false, system.has_rejections())?;
        if system.has_rejections() && (!rewritten.sees_effects || system.pulses != 0) {
            return Err(Unbuilt::Inexpressible("whether a step that rejects has had an effect"));
        }
        let own_probes = rewritten.cycle.probes.len();
        printed::record(&mut rewritten, (&system.program, system.reactor.entry), forms);
        let names = RefCell::new(IndexSet::new());
        let number = |ending| Some(names.borrow_mut().insert_full(name(&ending)).0);
        let property_of = &|halt: &Halt| match *halt {
            Halt::Error(error) => number(Ending::Error(error)),
            Halt::Fault(fault) => number(Ending::Fault(fault)),
            _ => Some(FINISHED),
        };
        let (mut step, reads, _) = step_of(system, &rewritten, property_of, false, budget)?;
        let mut printed = step.probes.split_off(own_probes);
        let view = View::new(system, &rewritten, &mut step, &reads);
        let is_allowed = view.assume(system, &mut step.circuit, budget)?;

        let Step { mut circuit, hits, mut obstacles, .. } = step;
        let (is_unknown, beyond) = (printed.remove(0), printed.split_off(printed.len() - 2)[0]);
        let fits = circuit.graph.eq_constant(beyond, 0);
        let limits = [
            (is_unknown, "a step that prints a text which varies".to_owned()),
            (
                circuit.graph.not(fits),
                format!("a step that prints more than {} values", printed.len() / 2),
            ),
        ];
        let is_whole = circuit.graph.any(hits.values().copied().chain([view.goes_on]));
        for (when, construct) in limits {
            let when = circuit.graph.and(is_whole, when);
            obstacles.push((Obstacle { construct, span: Span::NONE }, when));
        }
        let names = names.into_inner();
        let ending = |(number, when): (usize, Node)| {
            (names.get_index(number).cloned().unwrap_or_else(|| name(&Ending::Finished)), when)
        };
        Ok(Self {
            circuit,
            reads: reads.iter().map(|it| (it.site, it.when, it.input)).collect(),
            goes_on: view.goes_on,
            counts: view.counts,
            is_step: view.is_step,
            is_allowed,
            endings: hits.into_iter().map(ending).collect(),
            printed,
            obstacles,
        })
    }
}
