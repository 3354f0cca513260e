//! Replays a stored trace, or inputs that a user types.

use wherefore_source::{Diagnostic, nearest_name};
use wherefore_system::{Budget, Failure, Finding, Trace};

use super::{Property, Requirement};
use crate::RuleSystem;
use crate::evidence::{Claim, Ending, Replayer};
use crate::range::Range;
use crate::witness::Witness;

/// The property as `violated` if the trace still shows that, or else as `unknown` with the reason.
pub fn replay_stored(
    system: &RuleSystem,
    property: &Property,
    trace: &Trace,
    budget: &Budget,
) -> Result<Finding, Failure> {
    let (replayer, finding) = (Replayer::new(system, budget)?, property.finding.clone());
    let claim = match &property.requirement {
        Requirement::Unreachable => Claim::Reaches(&finding.id),
        Requirement::Formula(formula) => Claim::Violates(formula),
    };
    let confirmed =
        witness_of(system, &replayer, trace).and_then(|witness| replayer.confirm(&witness, claim));
    budget.check()?;
    Ok(match confirmed {
        Ok(confirmed) => finding.violated(confirmed.trace, confirmed.method),
        Err(why) => finding.unknown(format!("the trace is not confirmed: {why}")),
    })
}

fn witness_of(system: &RuleSystem, replayer: &Replayer, trace: &Trace) -> Result<Witness, String> {
    let texts: Vec<&str> = trace
        .steps
        .iter()
        .flat_map(|step| &step.inputs)
        .map(|input| input.value.as_str())
        .collect();
    let read = |site: u32, text: &str| {
        system
            .program
            .read(system.code.sites[site as usize].ty, text)
            .ok_or_else(|| format!("the program cannot read `{text}`"))
    };
    let replay = replayer.run_texts(&texts, read)?;
    let pairs = replay.steps.iter().zip(&trace.steps);
    let agreeing =
        pairs.take_while(|(step, stored)| step.inputs.len() == stored.inputs.len()).count();
    if agreeing < trace.steps.len() {
        return Err(format!("the program leaves the trace after step {agreeing}"));
    }
    let ranges = trace.recurrent_set.iter().map(|stored| {
        let position =
            (1..system.state.slots.len()).find(|&at| system.unique_name(at) == stored.variable);
        let range = Range::congruent(stored.min, stored.max, stored.min, stored.stride);
        let entry =
            position.zip(range).filter(|&(at, range)| system.whole_range(at).includes(range));
        entry
            .map(|(at, range)| (at as u32, range))
            .ok_or_else(|| format!("the state has no `{}` with such values", stored.variable))
    });
    let steps = replay.steps.iter().map(|step| step.values()).collect();
    Ok(Witness {
        steps,
        loop_start: trace.loop_start,
        recurrent_set: ranges.collect::<Result<_, _>>()?,
    })
}

/// Runs the program on inputs, each given by its name or its value.
pub fn replay_inputs(
    system: &RuleSystem,
    inputs: &[&str],
    budget: &Budget,
) -> Result<Finding, Failure> {
    let replay = Replayer::new(system, budget)?
        .run_texts(inputs, |site, text| typed_value(system, site, text));
    budget.check()?;
    let replay = replay.map_err(Diagnostic::general)?;
    let (trace, method) = (replay.trace(system), "replay on the reference interpreter");
    let ending = replay.steps.last().map_or(&Ending::Next, |step| &step.ending);
    Ok(match (ending.violation(system), ending) {
        (Some(id), _) => Finding::new(id).violated(trace, method),
        (None, Ending::Unsupported(what)) => Finding { trace: Some(trace), ..Finding::new("run") }
            .unknown(format!("cannot follow {what}")),
        (None, Ending::Endless) => Finding::new("termination").violated(trace, method),
        (None, _) => {
            let description = Some("these inputs reach no error".into());
            Finding { description, ..Finding::new("run").violated(trace, method) }.holds(method)
        }
    })
}

fn typed_value(system: &RuleSystem, site: u32, text: &str) -> Result<i64, String> {
    let RuleSystem { program, names, code, .. } = system;
    let bare = names
        .channel(site)
        .and_then(|channel| text.strip_prefix(channel)?.strip_prefix('='))
        .unwrap_or(text);
    names
        .input_called(program, site, bare)
        .or_else(|| program.read(code.sites[site as usize].ty, bare))
        .ok_or_else(|| {
            let values =
                system.alphabet.ranges(site, true).iter().filter_map(|range| range.value());
            let known: Vec<String> =
                values.map(|value| names.input_name(program, site, value)).collect();
            let nearest = nearest_name(text, known.iter().map(String::as_str))
                .map(|name| format!("; the nearest is `{name}`"));
            let place = system.place(code.spans[code.sites[site as usize].at as usize]);
            format!(
                "`{text}` is not an input that the program reads at {place}{}",
                nearest.unwrap_or_default()
            )
        })
}
