//! Checks an ordinary C program: its assertions and faults, or what an SV-COMP property asks.

mod harness;
mod properties;
mod specification;
mod witness;

use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use wherefore_program::{Language, ProcId, Program};
use wherefore_prover::{Engine, Outcome, Run, Settings, Task, Vacuity};
use wherefore_report::Report;
use wherefore_source::Diagnostic;
use wherefore_system::{Finding, Verdict, Warning};

pub(crate) use specification::{Specification, read_specification};

use crate::error::Failure;
use crate::files::{check_writable, write_whole};
use crate::job::Job;

/// The search for vacuous proofs gets a quarter of the time of the proofs, but at least this.
const MIN_VACUITY_TIME: Duration = Duration::from_millis(700);

pub(crate) fn check(job: &Job, program: &Program) -> Result<(), Failure> {
    let (started, settings, entry) = (Instant::now(), settings(job)?, entry(job, program)?);
    job.read_as(crate::language::Language::C, "program");
    let all = properties::of(program, &job.sources, job.options.programs.specification.as_ref());
    let (properties, mut blanks): (Vec<_>, Vec<_>) =
        job.select(all, |it| &it.1.id)?.into_iter().unzip();
    blanks.iter().for_each(|blank| job.results.put(blank.clone()));
    let assumptions = properties::assumptions(program, &properties);
    blanks.iter_mut().for_each(|blank| blank.assumptions.clone_from(&assumptions));
    let task = Task { program, sources: &job.sources, entry, properties: &properties };
    // The first violation is written out at once, so that it survives a limit.
    let written = OnceLock::new();
    let publish = |at: usize, outcome: &Outcome| {
        if let Outcome::Violated(_, run) = outcome {
            written.get_or_init(|| write_violation(job, task, run));
        }
        job.results.put(properties::answered(&blanks[at], outcome, program, &job.sources))
    };
    let defect = |defect: wherefore_prover::Defect| Failure::Internal(defect.0);
    let outcomes =
        wherefore_prover::prove(task, settings, &job.budget, &publish).map_err(defect)?;
    outcomes
        .iter()
        .enumerate()
        .filter(|it| matches!(it.1, Outcome::Unknown(_)))
        .for_each(|(at, it)| publish(at, it));
    written.into_inner().unwrap_or_else(|| write_proof(job, task, &outcomes))?;
    let proved: Vec<_> =
        (0..outcomes.len()).filter(|&at| matches!(outcomes[at], Outcome::Holds(_))).collect();
    if !proved.is_empty() {
        let time = (started.elapsed() / 4).max(MIN_VACUITY_TIME);
        let found = wherefore_prover::vacuities(task, &proved, settings, &job.budget, time)
            .map_err(defect)?;
        found.into_iter().for_each(|vacuity| flag(job, &blanks, vacuity));
    }
    note_ended_runs(job, &blanks, &outcomes);
    Ok(())
}

fn settings(job: &Job) -> Result<Settings, Diagnostic> {
    let options = &job.options;
    if !options.property.is_empty()
        || (options.properties.is_some() && options.programs.specification.is_none())
    {
        return Err(Diagnostic::general(
            "the properties of an ordinary program are its assertions, or those of a .prp file",
        )
        .with_help("formulas are for rule systems: see --as rules"));
    }
    [&options.programs.harness, &options.programs.witness]
        .into_iter()
        .flatten()
        .try_for_each(|path| check_writable(path))?;
    let named = |name: &String| {
        Engine::ALL.into_iter().find(|engine| engine.name() == name).ok_or_else(|| {
            Diagnostic::general(format!("--engine: there is no engine `{name}` for programs"))
                .with_help(format!("the engines are {}", Engine::ALL.map(Engine::name).join(", ")))
        })
    };
    Ok(Settings {
        engine: options.engine.as_ref().map(named).transpose()?,
        threads: rayon::current_num_threads(),
    })
}

fn entry(job: &Job, program: &Program) -> Result<ProcId, Diagnostic> {
    let path = job.input.display();
    if program.language == Language::Java {
        return Err(Diagnostic::general(format!(
            "{path} is not a rule system, and only those are checked in Java"
        ))
        .with_help("its `main` needs a loop that reads an input; or name a method that runs in each cycle with --scan"));
    }
    if let Some(other) = job.options.programs.specification.as_ref().filter(|it| it.entry != "main")
    {
        return Err(Diagnostic::general(format!(
            "the property starts at `{}`; only `main` is supported",
            other.entry
        )));
    }
    program.entry.ok_or_else(|| Diagnostic::general(format!("{path} has no `main`")).with_help(
        "add one that calls the code, with `__VERIFIER_nondet_int()` for any value; or name a controller's cycle with --scan"))
}

fn write_violation(job: &Job, task: Task<'_>, run: &Run) -> Result<(), Diagnostic> {
    let options = &job.options.programs;
    if let Some(path) = &options.harness {
        write_whole(path, harness::of(run).as_bytes())?;
        if !harness::is_faithful(run) {
            job.results.warn(
                "warning: the run reads uninitialised or volatile data, which a harness cannot set",
            );
        }
    }
    options
        .witness
        .iter()
        .try_for_each(|path| write_witness(job, path, witness::of(job, task, Some(run), &[])))
}

fn write_proof(job: &Job, task: Task<'_>, outcomes: &[Outcome]) -> Result<(), Diagnostic> {
    let options = &job.options.programs;
    if let Some(path) = &options.harness {
        job.results
            .warn(format!("warning: {} is not written: no violation was found", path.display()));
    }
    options
        .witness
        .iter()
        .try_for_each(|path| write_witness(job, path, witness::of(job, task, None, outcomes)))
}

fn write_witness(job: &Job, path: &Path, text: Option<String>) -> Result<(), Diagnostic> {
    let Some(text) = text else {
        job.results
            .warn(format!("warning: {} is not written: there is no verdict", path.display()));
        return Ok(());
    };
    write_whole(path, text.as_bytes())
}

fn flag(job: &Job, blanks: &[Finding], vacuity: Vacuity) {
    match vacuity {
        Vacuity::Unreached(at) => amend(job, &blanks[at].id, |finding| {
            finding.description = finding.description.take().map(|text| text + " (vacuously)");
            finding
                .warnings
                .push(Warning::new("it holds vacuously: no run gets as far as the test"));
        }),
        Vacuity::Contradiction(span) => {
            job.warn(&Diagnostic::warning(
                span,
                "no run gets past this assumption, so what follows it holds vacuously",
            ));
        }
    }
}

/// A violation ends its run, so the other properties say nothing of what would follow it.
fn note_ended_runs(job: &Job, blanks: &[Finding], outcomes: &[Outcome]) {
    let ids = |wanted: fn(&Outcome) -> bool| {
        blanks.iter().zip(outcomes).filter(move |it| wanted(it.1)).map(|it| it.0.id.as_str())
    };
    let violated: Vec<_> = ids(|it| matches!(it, Outcome::Violated(..))).take(8).collect();
    for id in ids(|it| matches!(it, Outcome::Holds(_))).filter(|_| !violated.is_empty()) {
        amend(job, id, |it| {
            it.assumptions.push(format!(
                "a run ends where it violates another property: {}",
                violated.join(", ")
            ))
        });
    }
}

fn amend(job: &Job, id: &str, change: impl FnOnce(&mut Finding)) {
    if let Some(mut finding) = job.results.get(id) {
        change(&mut finding);
        job.results.put(finding);
    }
}

/// Runs the inputs of stored traces again.
pub(crate) fn replay(job: &mut Job, stored: &[Finding]) -> Result<(), Failure> {
    let (file, language) = super::open(job)?;
    let program = &super::lower::lower(job, file, language)?;
    job.read_as(language, "program");
    let all = properties::of(program, &job.sources, job.options.programs.specification.as_ref());
    for finding in stored {
        let Some(((property, blank), trace)) =
            all.iter().find(|it| it.1.id == finding.id).cloned().zip(finding.trace.as_ref())
        else {
            job.results
                .put(Finding::new(&finding.id).unknown("the input no longer has this property"));
            continue;
        };
        let task = Task {
            program,
            sources: &job.sources,
            entry: entry(job, program)?,
            properties: &[property],
        };
        job.results.put(match wherefore_prover::replay(task, trace, &job.budget)? {
            None => blank.unknown("the trace's inputs are not numbers"),
            Some(run) if task.violated_by(&run.halt).is_some() => {
                blank.violated(run.trace, "replayed on the reference interpreter")
            }
            Some(run) => blank.unknown(format!(
                "the trace no longer violates it: {}",
                run.trace.end.unwrap_or_default()
            )),
        });
    }
    Ok(())
}

/// The verdict as SV-COMP spells it.
pub(crate) fn verdict_word(report: &Report) -> String {
    let violated = report.results.iter().find(|result| result.verdict == Some(Verdict::Violated));
    match (violated.map(|result| result.id.as_str()), report.verdict) {
        (Some("no-overflow" | "overflow"), _) => "false(no-overflow)".into(),
        (Some("unreach-call"), _) => "false(unreach-call)".into(),
        (Some(_), _) => "false".into(),
        (None, Verdict::Holds) => "true".into(),
        (None, _) => "unknown".into(),
    }
}
