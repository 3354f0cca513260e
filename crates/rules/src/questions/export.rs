//! The behaviour of a rule system as a whole.

use wherefore_circuit::Circuit;
use wherefore_flow::Unbuilt;
use wherefore_source::Diagnostic;
use wherefore_system::{Budget, Failure, Stop};

use super::{Inquiry, Property};
use crate::RuleSystem;
use crate::abstraction::Doubt;
use crate::circuit::{Encoding, Purpose};
use crate::graph::{Graph, to_dot};
use crate::rounds::{Engine, Rounds};
use crate::step::Recording;
use crate::tuning::MAX_INEXACT_GRAPHS;

/// A graph whose paths are exactly the runs if one is found, or else one that has more. It
/// gives `Stop::Turn` once `is_spent`.
pub(super) fn closest_graph<'a>(
    inquiry: &'a Inquiry<'a>,
    is_spent: impl Fn() -> bool,
) -> Result<Option<Graph>, Failure> {
    let mut rounds = Rounds::new(&inquiry.steppers, &[Engine::Search, Engine::Abstraction]);
    let (mut first, mut count) = (None, 0);
    while count < MAX_INEXACT_GRAPHS {
        if is_spent() {
            return Err(Stop::Turn.into());
        }
        let Some(round) = rounds.next(|_| true)? else { break };
        if round.is_exact() {
            return Ok(Some(round.clone()));
        } else if round.is_closed {
            count += 1;
            first.get_or_insert_with(|| round.clone());
        }
        let edges: Vec<u32> =
            round.uncertain_edges().iter().map(|&id| round.origins[id as usize]).collect();
        drop(round);
        rounds.note(
            Some(Doubt { goal: 0, reached: edges.len(), edges })
                .filter(|doubt| doubt.reached > 0)
                .as_slice(),
        );
    }
    Ok(first)
}

/// The minimal Mealy machine in DOT, and whether it is exact. If it is not, it has all the runs of
/// the system and some more.
pub fn mealy_machine(system: &RuleSystem, budget: &Budget) -> Result<(String, bool), Failure> {
    if system.code.sites.iter().any(|site| site.has_value() && !site.has_position()) {
        return Err(Diagnostic::general("each calibration value has a Mealy machine of its own")
            .with_help("define the `extern` variables with the values that are meant")
            .into());
    }
    let graph = closest_graph(
        &Inquiry::new(system, Recording { every_input: true, ..Recording::default() }, budget)?,
        || false,
    )?;
    let graph = graph
        .ok_or_else(|| Diagnostic::general("no finite graph of this rule system was found"))?;
    Ok((to_dot(system, &graph, budget)?, graph.is_exact()))
}

/// The step as a circuit, and the ids of the properties that it leaves out. Each other property has
/// a bad state of its name, and the last one stands for the steps that cannot be followed.
pub fn export_circuit(
    system: &RuleSystem,
    properties: &[Property],
    budget: &Budget,
) -> Result<(Circuit, Vec<String>), Failure> {
    // Where only infinite runs count, a bad prefix is not yet a violation.
    let (kept, others): (Vec<_>, Vec<_>) = properties.iter().cloned().partition(|property| {
        std::ptr::eq(system.for_property(&property.entry.id), system)
            && property.formula().is_none_or(|it| system.runs_for(it) == crate::Runs::All)
    });
    let Encoding { mut circuit, properties: bads, lost, .. } =
        match Encoding::new(system, &kept, Purpose::All, budget) {
            Ok(encoding) => encoding,
            Err(Unbuilt::Stopped(stop)) => return Err(stop.into()),
            Err(reason) => {
                return Err(Diagnostic::general(format!(
                    "this rule system is no circuit: {reason}"
                ))
                .into());
            }
        };
    let parts = std::mem::take(&mut circuit.bad);
    circuit.lassos.clear();
    for own in bads.iter().flatten().cloned().chain(std::iter::once(lost..lost + 1)) {
        let condition = circuit.graph.any(parts[own.clone()].iter().map(|bad| bad.condition));
        circuit.add_bad(&parts[own.start].name, condition);
    }
    let refused = kept.into_iter().zip(bads).filter(|(_, bad)| bad.is_err()).map(|(it, _)| it);
    Ok((circuit, refused.chain(others).map(|it| it.entry.id).collect()))
}
