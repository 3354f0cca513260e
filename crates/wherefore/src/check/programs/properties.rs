//! The properties of a program, and their entries.

use std::collections::BTreeMap;

use wherefore_program::interpret::Fault;
use wherefore_program::{ErrorId, Program};
use wherefore_prover::{Invariant, Outcome, Point, Property};
use wherefore_source::Sources;
use wherefore_system::{Answer, Assumption, Entry, Location, Proof};

use crate::options::programs::ProgramOptions;

const FAULTS: [Fault; 4] = [Fault::Overflow, Fault::Bounds, Fault::Division, Fault::Shift];

/// Each property with its entry, which has no answer yet.
pub(super) fn of(
    program: &Program,
    sources: &Sources,
    options: &ProgramOptions,
) -> Vec<(Property, Entry)> {
    let described = |id: &str, text: String| Entry { description: Some(text), ..Entry::new(id) };
    let fault = |fault: Fault, id| (Property::Fault(fault), described(id, format!("no {fault}")));
    if let Some(specification) = &options.specification {
        let unreach_call = specification.error_function.iter().map(|name| {
            (
                Property::Errors(program.errors.ids().collect()),
                described("unreach-call", format!("{name}() is never called")),
            )
        });
        return unreach_call
            .chain(specification.no_overflow.then(|| fault(Fault::Overflow, "no-overflow")))
            .collect();
    }
    let home = program.entry.and_then(|main| Location::of(program.procedures[main].span, sources));
    let mut lines: BTreeMap<(Option<String>, u32), Vec<ErrorId>> = BTreeMap::new();
    for (id, site) in program.errors.iter() {
        let place = Location::of(site.span, sources);
        let other_file = place
            .as_ref()
            .map(|it| &it.file)
            .filter(|&file| home.as_ref().is_none_or(|it| it.file != *file));
        lines
            .entry((other_file.cloned(), place.as_ref().map_or(0, |it| it.line)))
            .or_default()
            .push(id);
    }
    let assertions = lines.into_iter().map(|((file, line), errors)| {
        let (span, file) =
            (program.errors[errors[0]].span, file.map(|it| it + ":").unwrap_or_default());
        let entry = described(&format!("assert:{file}{line}"), sources.excerpt(span, 200));
        (Property::Errors(errors), Entry { location: Location::of(span, sources), ..entry })
    });
    let faults = FAULTS.into_iter().chain(options.checks_leaks().then_some(Fault::Leak));
    assertions.chain(faults.map(|it| fault(it, it.property_id()))).collect()
}

/// The faults that end a run although nothing here checks them.
pub(super) fn unchecked_faults(checked: &[Property]) -> Option<Assumption> {
    let unchecked = FAULTS.into_iter().filter(|&it| !checked.contains(&Property::Fault(it)));
    let mut names: Vec<_> = unchecked.map(|fault| fault.to_string()).collect();
    let last = names.pop()?;
    let others = if names.is_empty() { String::new() } else { names.join(", ") + " or " };
    Some(Assumption::UncheckedFaults(others + &last))
}

pub(super) fn answered(
    blank: &Entry,
    outcome: &Outcome,
    program: &Program,
    sources: &Sources,
) -> Entry {
    let entry = blank.clone();
    match outcome {
        Outcome::Holds(argument) => {
            let mut proof = Proof::of(argument);
            proof.invariants =
                argument.invariants.iter().map(|it| placed(it, program, sources)).collect();
            proof.refinements = argument.rounds.clone();
            Entry {
                engine: Some(argument.engine.to_string()),
                answer: Answer::Holds(proof),
                ..entry
            }
        }
        Outcome::Violated(engine, run) => Entry {
            engine: Some(engine.to_string()),
            ..entry.violated(
                run.trace.clone(),
                format!("a run from the {engine} engine, replayed on the reference interpreter"),
            )
        },
        Outcome::Unknown(doubt) => {
            let place = Location::of(doubt.span, sources).map(|it| format!(" ({it})"));
            entry.unknown(format!("{}{}", doubt.reason, place.unwrap_or_default()))
        }
    }
}

fn placed(invariant: &Invariant, program: &Program, sources: &Sources) -> String {
    let (name, formula) = (&program.procedures[invariant.procedure].name, &invariant.formula);
    match (invariant.point, Location::of(invariant.span, sources)) {
        (Point::Entry, _) => format!("when {name} is called: {formula}"),
        (Point::Return, _) => format!("when {name} returns: {formula}"),
        (Point::Loop, Some(place)) => format!("at the loop in line {}: {formula}", place.line),
        (Point::Loop, None) => format!("at a loop in {name}: {formula}"),
    }
}
