//! Stuck states on a circuit. "Every input has no effect" is no bad state, so a few inputs stand in
//! for all. A state in which none of those has an effect either has another that does, which then
//! joins them, or is stuck.

use std::sync::OnceLock;

use wherefore_checker::{Found, Goals, Symbolic};
use wherefore_circuit::{Circuit, Node, Run, mask};
use wherefore_program::InputSource;
use wherefore_system::{Budget, Evidence, Failure, Proof};

use super::circuits::{Built, Circuits};
use super::events::Question;
use crate::tuning::MAX_STAND_IN_INPUTS;

/// It must end both where there is a run and where there is none.
pub(super) const ENGINE: Symbolic = Symbolic::Ic3;

pub(super) fn decide(circuits: &Circuits, turn: &Budget) -> Result<(), Failure> {
    let system = circuits.findings.inquiry.system;
    // A read that fails is no input, and a cell without a value is not one to choose.
    let may_fail = system.code.sites.iter().any(|site| {
        matches!(site.source, InputSource::StdinStatus { .. } | InputSource::Choice(_))
    });
    if may_fail || system.state.may_read_undefined || circuits.circuit(turn)?.is_err() {
        return Ok(());
    }
    let Some(built @ &Built { has_effect: Some(has_effect), .. }) = circuits.built() else {
        return Ok(());
    };
    let mut circuit = Circuit { bad: Vec::new(), ..built.encoding.circuit.clone() };
    let mut is_idle = circuit.graph.truth(true);
    let mut stand_ins = Vec::from([0, 1].map(|value| vec![value; circuit.inputs.len()]));
    for count in 0..MAX_STAND_IN_INPUTS {
        turn.set_progress(format!("{count} states tried"));
        for inputs in stand_ins.drain(..) {
            let acts = circuit.graph.with_inputs(has_effect, &inputs);
            let rests = circuit.graph.not(acts);
            is_idle = circuit.graph.and(is_idle, rests);
        }
        let (run, state) = match reach(circuit.clone(), is_idle, turn)? {
            Some(Ok(found)) => found,
            Some(Err(proof)) => {
                circuits.is_never_stuck(proof);
                break;
            }
            None => break,
        };
        let mut there = circuit.clone();
        there.latches.iter_mut().zip(&state).for_each(|(it, &value)| it.initial = Some(value));
        there.constraints = vec![there.graph.truth(false)];
        match reach(there, has_effect, turn)? {
            Some(Ok((step, _))) => stand_ins.extend(step.inputs),
            Some(Err(_)) => return report(circuits, built, circuit, (run, &state), turn),
            None => break,
        }
    }
    Ok(())
}

/// One such state is reported. Others would take a search each.
fn report(
    circuits: &Circuits,
    built: &Built,
    mut circuit: Circuit,
    (run, state): (Run, &[u128]),
    turn: &Budget,
) -> Result<(), Failure> {
    let (findings, graph) = (circuits.findings, &mut circuit.graph);
    let same = circuit.latches.iter().zip(state);
    let same =
        same.map(|(it, &value)| graph.eq_constant(it.node, value & mask(graph.width(it.node))));
    let same = Vec::from_iter(same);
    let is_there = graph.all(same);
    let bad = circuit.add_bad("stuck", is_there);
    let run = run.tidied(&circuit, bad, turn)?;
    let mut witness = built.encoding.witness(findings.inquiry.system, (&run, bad), turn)?;
    // The last state takes no step.
    witness.steps.pop();
    let last = circuits.follow(&witness)?;
    findings.show(findings.rules.stuck_after(last.as_ref()), &witness)?;
    findings.drop_question(Question::Stuck);
    Ok(())
}

/// A run and its last state, or the proof that there is none.
type Outcome = Result<(Run, Vec<u128>), Proof>;

fn reach(mut circuit: Circuit, wanted: Node, turn: &Budget) -> Result<Option<Outcome>, Failure> {
    circuit.add_bad("wanted", wanted);
    let query = Query { circuit, outcome: OnceLock::new() };
    ENGINE.run_alone(&query, turn)?;
    Ok(query.outcome.into_inner())
}

struct Query {
    circuit: Circuit,
    outcome: OnceLock<Outcome>,
}

impl Goals for Query {
    fn circuit(&self, _: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        Ok(Ok(&self.circuit))
    }

    fn is_needed(&self) -> bool {
        self.outcome.get().is_none()
    }

    fn is_open(&self, _: usize) -> bool {
        self.is_needed()
    }

    fn reached(&self, _: usize, found: &Found<'_>) -> Result<(), Failure> {
        _ = self
            .outcome
            .set(Ok((found.run.clone(), found.states.last().cloned().unwrap_or_default())));
        Ok(())
    }

    fn unreachable(&self, _: usize, _: Symbolic, evidence: &dyn Evidence) -> Result<(), Failure> {
        _ = self.outcome.set(Err(Proof::of(evidence)));
        Ok(())
    }
}
