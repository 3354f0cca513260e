//! Runs the engine for rule systems.

use std::path::PathBuf;

use wherefore_ltl::Formula;
use wherefore_program::Program;
use wherefore_rules::{
    CheckOptions, Engine, Mapping, Property, Requirement, RuleSystem, Runs, Settings,
};
use wherefore_source::{Diagnostic, FileId, Span};
use wherefore_system::{Entry, Failure, Location};

use super::formulas::{Formulas, lower_with_formulas};
use crate::job::Job;
use crate::language::Language;
use crate::options::foreign::Kind;

/// A rule system, and all its properties: first the errors, then the formulas.
pub(crate) struct Loaded {
    pub(crate) system: RuleSystem,
    pub(crate) properties: Vec<Property>,
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    Check,
    Compare,
    Diagnose,
    /// With a formula that is not a property, but whose atoms steps must show.
    Explain(&'a Formula),
}

pub(super) fn check(job: &mut Job, Loaded { system, properties }: Loaded) -> Result<(), Failure> {
    let own = job.options.rules.clone();
    let engine = engine(job)?;
    let properties = job.select(properties, |property| &property.entry.id)?;
    if job.options.circuits.is_any() {
        let (circuit, left_out) =
            wherefore_rules::export_circuit(&system, &properties, &job.budget)?;
        super::circuits::write_circuit(job, &circuit, &left_out)?;
    }
    let options = CheckOptions { engine, certify: own.certify };
    let outcome = wherefore_rules::check(&system, &properties, &options, &job.budget, &job.results);
    // The budget may have ended on another property.
    super::regression::write_test(job, &system, &properties);
    outcome?;
    if let Some(path) = &own.mealy {
        let machine = wherefore_rules::mealy_machine(&system, &job.budget);
        let (dot, is_exact) =
            machine.inspect_err(|_| job.remark(format!("{} was not written", path.display())))?;
        job.write(path, &dot);
        if !is_exact {
            let doubt = "is not deterministic: it has every run of the system, and perhaps more";
            job.remark(format!("the machine in {} {doubt}", path.display()));
        }
    }
    job.finish();
    Ok(())
}

pub(crate) fn engine(job: &Job) -> Result<Option<Engine>, Diagnostic> {
    let engines = Vec::from_iter(Engine::all().map(|engine| (engine.name(), engine)));
    job.options.engine_among(&engines, "rule systems")
}

pub(crate) fn diagnose(job: &mut Job) -> Result<(), Failure> {
    let Loaded { system, properties } = open_for(job, Purpose::Diagnose)?;
    let engine = engine(job)?;
    wherefore_rules::diagnose(&system, &properties, engine, &job.budget, &job.results)?;
    job.finish();
    Ok(())
}

/// The job's input is the new version.
pub(crate) fn diff(job: &mut Job, old: PathBuf) -> Result<(), Failure> {
    let new = std::mem::replace(&mut job.input, old);
    let old = open_for(job, Purpose::Compare)?.system;
    job.input = new;
    let new = open_for(job, Purpose::Compare)?.system;
    wherefore_rules::diff([&old, &new], engine(job)?, &job.budget, &job.results)?;
    job.finish();
    Ok(())
}

/// Reads the job's input as a rule system, whatever its shape.
pub(crate) fn open(job: &mut Job) -> Result<Loaded, Failure> {
    open_for(job, Purpose::Check)
}

fn open_for(job: &mut Job, purpose: Purpose) -> Result<Loaded, Failure> {
    let input = super::open(job)?;
    let (program, formulas) = lower_with_formulas(job, input, None)?;
    load(job, input, program, formulas, purpose)
}

pub(crate) fn load(
    job: &mut Job,
    (file, language): (FileId, Language),
    program: Program,
    formulas: Formulas,
    purpose: Purpose,
) -> Result<Loaded, Failure> {
    job.options.refuse_foreign(Kind::Rules)?;
    let properties = formula_properties(job, &formulas);
    let listed = formulas.file.iter().flat_map(|file| &file.properties);
    let headings = Vec::from_iter(listed.map(|it| (it.id.clone(), it.heading)));
    let is_compared = matches!(purpose, Purpose::Compare);
    let tests_rows = matches!(purpose, Purpose::Diagnose);
    let settings =
        Settings { main_file: Some(file), is_compared, tests_rows, ..settings(job, formulas)? };
    job.read_as(language, "rules");
    let other = if let Purpose::Explain(formula) = purpose { Some(formula) } else { None };
    let all = properties.iter().filter_map(Property::formula).chain(other);
    job.budget.reserve(RuleSystem::bytes_for(&program))?;
    let system = RuleSystem::new(program, &job.sources, &settings, all)?;
    let properties = Vec::from_iter(system.error_properties().into_iter().chain(properties));
    check_names(&headings, &properties)?;
    Ok(Loaded { system, properties })
}

/// A requirement's name must not be the id of an assertion, a fault or a `--property` as well.
fn check_names(headings: &[(String, Span)], properties: &[Property]) -> Result<(), Diagnostic> {
    let is_shared = |id: &str| properties.iter().filter(|it| it.entry.id == id).count() > 1;
    headings.iter().find(|it| is_shared(&it.0)).map_or(Ok(()), |(id, span)| {
        Err(Diagnostic::error(*span, format!("another property has the id `{id}`"))
            .with_help("give this requirement another name"))
    })
}

fn formula_properties(job: &Job, formulas: &Formulas) -> Vec<Property> {
    let mut properties = Vec::new();
    for listed in formulas.file.iter().flat_map(|file| &file.properties) {
        let entry = Entry {
            description: listed.description.clone(),
            formula: Some(listed.text.clone()),
            location: Location::of(listed.span, &job.sources),
            ..Entry::new(&listed.id)
        };
        properties
            .push(Property { entry, requirement: Requirement::Formula(listed.formula.clone()) });
    }
    for (number, (text, formula)) in
        job.options.property.iter().zip(&formulas.properties).enumerate()
    {
        let entry =
            Entry { formula: Some(text.clone()), ..Entry::new(format!("property_{number}")) };
        properties.push(Property { entry, requirement: Requirement::Formula(formula.clone()) });
    }
    properties
}

fn settings(job: &mut Job, formulas: Formulas) -> Result<Settings, Diagnostic> {
    let own = job.options.rules.clone();
    let mapping = own.alphabet.map(|path| job.load(&path)).transpose()?;
    let (inputs, outputs) =
        formulas.file.map(|file| (file.inputs, file.outputs)).unwrap_or_default();
    Ok(Settings {
        platform: job.options.rules.platform(),
        mapping: mapping.map(|file| Mapping::read(&job.sources, file)).transpose()?,
        inputs,
        outputs,
        assumptions: formulas.assumptions,
        runs: own.finite_runs.then_some(Runs::All).or(own.infinite_runs.then_some(Runs::Infinite)),
        ..Settings::default()
    })
}
