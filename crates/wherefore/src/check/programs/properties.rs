//! The properties of a program, and their findings.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_program::interpret::Fault;
use wherefore_program::{Action, ErrorId, InputSource, Program};
use wherefore_prover::{Invariant, Outcome, Point, Property};
use wherefore_source::Sources;
use wherefore_system::{Finding, Location};

use super::Specification;

const FAULTS: [Fault; 4] = [Fault::Overflow, Fault::Bounds, Fault::Division, Fault::Shift];

/// Each property with its finding, which has no answer yet.
pub(super) fn of(
    program: &Program,
    sources: &Sources,
    specification: Option<&Specification>,
) -> Vec<(Property, Finding)> {
    let described =
        |id: &str, text: String| Finding { description: Some(text), ..Finding::new(id) };
    let fault = |fault: Fault, id| (Property::Fault(fault), described(id, format!("no {fault}")));
    if let Some(specification) = specification {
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
        let finding = described(&format!("assert:{file}{line}"), sources.excerpt(span, 200));
        (Property::Errors(errors), Finding { location: Location::of(span, sources), ..finding })
    });
    assertions.chain(FAULTS.map(|it| fault(it, it.property_id()))).collect()
}

/// What a proof takes for granted: the faults that nothing here checks, and a benign environment.
pub(super) fn assumptions(program: &Program, checked: &[Property]) -> Vec<String> {
    let unchecked = FAULTS.into_iter().filter(|&it| !checked.contains(&Property::Fault(it)));
    let mut names: Vec<_> = unchecked.map(|fault| fault.to_string()).collect();
    let mut all = Vec::from_iter(names.pop().map(|last| {
        let others = if names.is_empty() { String::new() } else { names.join(", ") + " or " };
        format!("a run ends at its first {others}{last}")
    }));
    let blocks = program.procedures.values().iter().flat_map(|it| it.blocks.values());
    let granted = blocks.flat_map(|block| &block.statements).filter_map(|it| match it.action {
        Action::Allocate { .. } => Some("allocation never fails"),
        Action::Input { source: InputSource::Stdin | InputSource::StdinByte, .. } => {
            Some("reading standard input never fails")
        }
        _ => None,
    });
    all.extend(granted.collect::<BTreeSet<_>>().into_iter().map(str::to_owned));
    all
}

pub(super) fn answered(
    blank: &Finding,
    outcome: &Outcome,
    program: &Program,
    sources: &Sources,
) -> Finding {
    let finding = blank.clone();
    match outcome {
        Outcome::Holds(argument) => Finding {
            engine: Some(argument.engine.to_string()),
            invariants: argument.invariants.iter().map(|it| placed(it, program, sources)).collect(),
            refinements: argument.rounds.clone(),
            ..finding.holds(&argument.method)
        },
        Outcome::Violated(engine, run) => Finding {
            engine: Some(engine.to_string()),
            assumptions: Vec::new(),
            ..finding.violated(
                run.trace.clone(),
                format!("a run from the {engine} engine, replayed on the reference interpreter"),
            )
        },
        Outcome::Unknown(doubt) => {
            let place = Location::of(doubt.span, sources).map(|it| format!(" ({it})"));
            Finding {
                assumptions: Vec::new(),
                ..finding.unknown(format!("{}{}", doubt.reason, place.unwrap_or_default()))
            }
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
