//! Runs the engine for rule systems.

use std::path::PathBuf;

use wherefore_ltl::{Formula, PropertyFile, parse, read_properties};
use wherefore_program::Program;
use wherefore_rules::{
    CheckOptions, Engine, Mapping, Property, Requirement, RuleSystem, Scan, Settings,
};
use wherefore_source::Diagnostic;
use wherefore_system::{Failure, Finding, Location};

use crate::files::write_whole;
use crate::job::Job;
use crate::language::Language;
use crate::options::foreign::Kind;

const ENGINES: [(&str, Engine); 3] = [
    ("search", Engine::Search),
    ("directed", Engine::Directed),
    ("abstraction", Engine::Abstraction),
];

/// A rule system, and all its properties: first the errors, then the formulas.
pub(crate) struct Loaded {
    pub(crate) system: RuleSystem,
    pub(crate) properties: Vec<Property>,
}

pub(super) fn check(job: &mut Job, program: Program, language: Language) -> Result<(), Failure> {
    let own = job.options.rules.clone();
    let engine = job.options.engine.as_deref().map(engine_named).transpose()?;
    let Loaded { system, properties } = load(job, program, language, None)?;
    let properties = job.select(properties, |property| &property.finding.id)?;
    let options = CheckOptions { engine, finite_runs: own.finite_runs, certify: own.certify };
    wherefore_rules::check(&system, &properties, &options, &job.budget, &job.results)?;
    if let Some(path) = &own.mealy {
        let machine = wherefore_rules::mealy_machine(&system, &job.budget);
        let (dot, is_exact) =
            machine.inspect_err(|_| job.remark(format!("{} was not written", path.display())))?;
        write_whole(path, dot.as_bytes())?;
        if !is_exact {
            let doubt = "is not deterministic: it has every run of the system, and perhaps more";
            job.remark(format!("the machine in {} {doubt}", path.display()));
        }
    }
    job.finish();
    Ok(())
}

pub(crate) fn diagnose(job: &mut Job) -> Result<(), Failure> {
    let system = open(job)?.system;
    wherefore_rules::diagnose(&system, &job.budget, &job.results)?;
    job.finish();
    Ok(())
}

/// The job's input is the new version.
pub(crate) fn diff(job: &mut Job, old: PathBuf) -> Result<(), Failure> {
    let new = std::mem::replace(&mut job.input, old);
    let old = open(job)?.system;
    job.input = new;
    let new = open(job)?.system;
    wherefore_rules::diff([&old, &new], &job.budget, &job.results)?;
    job.finish();
    Ok(())
}

/// Reads the job's input as a rule system, whatever its shape.
pub(crate) fn open(job: &mut Job) -> Result<Loaded, Diagnostic> {
    let (file, language) = super::open(job)?;
    let program = super::lower::lower(job, file, language)?;
    load(job, program, language, None)
}

/// `other` is a formula that is not a property, but whose atoms steps must show.
pub(crate) fn load(
    job: &mut Job,
    program: Program,
    language: Language,
    other: Option<&Formula>,
) -> Result<Loaded, Diagnostic> {
    job.options.refuse_foreign(Kind::Rules)?;
    let file = job.options.properties.clone().map(|path| job.load(&path)).transpose()?;
    let file = file.map(|file| read_properties(&job.sources, file)).transpose()?;
    let formulas = formulas(job, file.as_ref())?;
    let settings = settings(job, file)?;
    job.read_as(language, "rules");
    let all = formulas.iter().filter_map(Property::formula).chain(other);
    let system = RuleSystem::new(program, &job.sources, &settings, all)?;
    let properties = system.error_properties().into_iter().chain(formulas).collect();
    Ok(Loaded { system, properties })
}

fn formulas(job: &mut Job, file: Option<&PropertyFile>) -> Result<Vec<Property>, Diagnostic> {
    let mut properties = Vec::new();
    for listed in file.iter().flat_map(|file| &file.properties) {
        let finding = Finding {
            description: listed.description.clone(),
            formula: Some(job.sources.text(listed.span).trim().to_owned()),
            location: Location::of(listed.span, &job.sources),
            ..Finding::new(format!("ltl_{}", listed.number))
        };
        properties
            .push(Property { finding, requirement: Requirement::Formula(listed.formula.clone()) });
    }
    for (number, text) in job.options.property.clone().into_iter().enumerate() {
        let requirement = Requirement::Formula(formula(job, "--property", &text)?);
        let finding = Finding { formula: Some(text), ..Finding::new(format!("property_{number}")) };
        properties.push(Property { finding, requirement });
    }
    Ok(properties)
}

pub(crate) fn formula(job: &mut Job, option: &str, text: &str) -> Result<Formula, Diagnostic> {
    let span = job.add_text(option, text);
    parse(&job.sources, span)
}

fn settings(job: &mut Job, file: Option<PropertyFile>) -> Result<Settings, Diagnostic> {
    let own = job.options.rules.clone();
    let mapping = own.alphabet.map(|path| job.load(&path)).transpose()?;
    let (inputs, outputs) = file.map(|file| (file.inputs, file.outputs)).unwrap_or_default();
    Ok(Settings {
        scan: own.scan.map(|function| Scan { function, init: own.init, inputs: own.scan_inputs }),
        mapping: mapping.map(|file| Mapping::read(&job.sources, file)).transpose()?,
        inputs,
        outputs,
        assumptions: own
            .assume
            .iter()
            .map(|text| formula(job, "--assume", text))
            .collect::<Result<_, _>>()?,
    })
}

fn engine_named(name: &str) -> Result<Engine, Diagnostic> {
    ENGINES.iter().find(|engine| engine.0 == name).map(|engine| engine.1).ok_or_else(|| {
        Diagnostic::general(format!("--engine: a rule system has no engine `{name}`"))
            .with_help(format!("its engines are {}", ENGINES.map(|engine| engine.0).join(", ")))
    })
}
