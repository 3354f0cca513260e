//! Replays a stored trace, or inputs that a user types.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_program::interpret::Fault;
use wherefore_source::{Diagnostic, nearest_name};
use wherefore_system::{Answer, Budget, Entry, Failure, Step, Trace, Verdict, Warning};

use super::{Property, Requirement};
use crate::RuleSystem;
use crate::evidence::{Claim, Ending, Refusal, Replayer};
use crate::range::Range;
use crate::witness::Witness;

/// `violated` if the trace still shows a violation, `holds` if the program takes it without one, and
/// `unknown` if it cannot be replayed.
pub fn replay_stored(
    system: &RuleSystem,
    property: &Property,
    trace: &Trace,
    budget: &Budget,
) -> Result<Entry, Failure> {
    let replayer = Replayer::new(system.for_property(&property.entry.id), budget)?;
    let entry = replay_trace(&replayer, property, trace)?;
    let is_violated = entry.verdict() == Some(Verdict::Violated);
    let Some(fitted) = (!is_violated).then(|| replayer.refit(trace)).flatten() else {
        return Ok(budget.check().map(|()| entry)?);
    };
    let mut entry = replay_trace(&replayer, property, &fitted)?;
    entry.warnings.push(Warning::new(
        "the stored trace has other inputs than the program reads, so they were matched by name: \
         scans that read nothing were added, spare members dropped, and missing values are 0",
    ));
    Ok(entry)
}

fn replay_trace(replayer: &Replayer, property: &Property, trace: &Trace) -> Result<Entry, Failure> {
    let (&Replayer { system, budget, .. }, mut entry) = (replayer, property.entry.clone());
    let confirmed = witness_of(system, replayer, trace).map_err(Refusal::Invalid).and_then(
        |(witness, reached)| {
            match (&property.requirement, reached) {
                (Requirement::Formula(formula), _) => {
                    replayer.confirm(&witness, Claim::Violates(formula))
                }
                (Requirement::Unreachable, reached) => {
                    // An id has a line, which may have moved; and any error on this run is no fix.
                    let mut errors = system.error_properties().into_iter().map(|it| it.entry);
                    if let Some(other) =
                        errors.find(|it| Some(&it.id) == reached.as_ref() && it.id != entry.id)
                    {
                        entry.description = Some(format!("its trace now reaches {}", other.id));
                        entry.location = other.location;
                    }
                    replayer
                        .confirm(&witness, Claim::Reaches(reached.as_ref().unwrap_or(&entry.id)))
                }
            }
        },
    );
    budget.check()?;
    Ok(match confirmed {
        Ok(confirmed) => entry.violated(confirmed.trace, confirmed.method),
        Err(Refusal::Harmless(why)) => {
            entry.passes(format!("the stored trace alone, which no longer fails: {why}"))
        }
        Err(Refusal::Invalid(why)) => entry.unknown(format!("the trace cannot be replayed: {why}")),
    })
}

/// Also gives the id of the error in which the run ends.
pub(crate) fn witness_of(
    system: &RuleSystem,
    replayer: &Replayer,
    trace: &Trace,
) -> Result<(Witness, Option<String>), String> {
    let inputs = trace.steps.iter().flat_map(|step| &step.inputs);
    let mut texts: Vec<&str> = inputs.map(|input| input.value.as_str()).collect();
    // Older reports have 0 for each calibration value, and do not say so.
    if trace.steps.first().is_some_and(|it| it.text.is_none() || it.inputs.is_empty()) {
        let sites = system.code.sites.iter().filter(|it| it.has_value() && !it.has_position());
        texts.splice(..0, sites.map(|_| "0"));
    }
    let read = |site: u32, text: &str| {
        system
            .program
            .read(system.code.sites[site as usize].ty, text)
            .ok_or_else(|| format!("the program cannot read `{text}`"))
    };
    let (mut left, mut repeats) = (texts.len(), FxHashMap::default());
    for step in &trace.steps {
        left -= step.inputs.len();
        repeats.extend(step.repeats.map(|count| (left, count)));
    }
    let replay = replayer.run_texts(&texts, &repeats, read)?;
    let taken = replay.trace(system).steps;
    let read_before = |steps: &[Step], end: usize| {
        steps
            .iter()
            .take(end)
            .map(|it| it.inputs.len().saturating_mul(it.count()))
            .fold(0, usize::saturating_add)
    };
    let loop_start = trace.loop_start.filter(|_| !replay.has_ended()).map(|start| {
        let same = |at: &usize| read_before(&taken, *at) == read_before(&trace.steps, start);
        let row = (0..taken.len()).rfind(same).ok_or("no step starts where the loop does")?;
        Ok::<_, &str>(taken[..row].iter().map(Step::count).sum())
    });
    let ranges = trace.recurrent_set.iter().map(|stored| {
        let named = |fits: &dyn Fn(String) -> bool| {
            (1..system.state.slots.len()).find(|&at| fits(system.unique_name(at)))
        };
        // Older reports name a field of Java without the object that has it.
        let position = named(&|name| name == stored.variable)
            .or_else(|| named(&|name| name.ends_with(&format!(".{}", stored.variable))));
        let range = Range::congruent(stored.min, stored.max, stored.min, stored.stride);
        let entry =
            position.zip(range).filter(|&(at, range)| system.whole_range(at).includes(range));
        entry
            .map(|(at, range)| (at as u32, range))
            .ok_or_else(|| format!("the state has no `{}` with such values", stored.variable))
    });
    let equal = replay.steps.chunk_by(Arc::ptr_eq);
    let steps = equal.flat_map(|it| std::iter::repeat_n(it[0].values().into(), it.len())).collect();
    let witness = Witness {
        steps,
        is_folded: !repeats.is_empty(),
        loop_start: loop_start.transpose()?,
        recurrent_set: ranges.collect::<Result<_, _>>()?,
    };
    Ok((witness, replay.steps.last().and_then(|step| step.ending.violation(system))))
}

/// Runs the program on inputs, each given by its name or its value.
pub fn replay_inputs(
    system: &RuleSystem,
    inputs: &[&str],
    budget: &Budget,
) -> Result<Entry, Failure> {
    let entry = run_inputs(system, inputs, budget)?;
    let trapped = system.trapping.as_ref().map(|it| run_inputs(it, inputs, budget)).transpose()?;
    Ok(trapped.filter(|it| it.id == Fault::Overflow.property_id()).unwrap_or(entry))
}

fn run_inputs(system: &RuleSystem, inputs: &[&str], budget: &Budget) -> Result<Entry, Failure> {
    let replay =
        Replayer::new(system, budget)?
            .run_texts(inputs, &FxHashMap::default(), |site, text| typed_value(system, site, text));
    budget.check()?;
    let replay = replay.map_err(Diagnostic::general)?;
    let (trace, method) = (replay.trace(system), "replay on the reference interpreter");
    let ending = replay.steps.last().map_or(&Ending::Next, |step| &step.ending);
    Ok(match (ending.violation(system), ending) {
        (Some(id), _) => Entry::new(id).violated(trace, method),
        (None, Ending::Unsupported(what)) => {
            let reason = format!("cannot follow {what}");
            Entry::new("run").answered(Answer::Unknown { reason, trace: Some(trace) })
        }
        (None, Ending::Endless) => Entry::new("termination").violated(trace, method),
        (None, _) => {
            let description = Some("these inputs reach no error".into());
            let answer = Answer::Passes { method: method.into(), trace: Some(trace) };
            Entry { description, answer, ..Entry::new("run") }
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
