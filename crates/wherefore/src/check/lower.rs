//! Brings C and Java into the Program form, and decides how that is to be read.

use wherefore_program::{ConditionRequest, Program};
use wherefore_source::{Diagnostic, FileId};
use wherefore_system::Location;

use super::project;
use crate::job::Job;
use crate::language::Language;
use crate::options::ReadAs;

pub(crate) fn lower(
    job: &mut Job,
    file: FileId,
    language: Language,
) -> Result<Program, Diagnostic> {
    lower_with(job, file, language, &[])
}

/// Also has the front end compile these conditions.
pub(super) fn lower_with(
    job: &mut Job,
    file: FileId,
    language: Language,
    texts: &[String],
) -> Result<Program, Diagnostic> {
    job.budget.set_progress(format!("reading {}", job.sources.file(file).path.display()));
    let scan = job.options.rules.scan.clone();
    let locals = &|program: &Program| wherefore_rules::observable_locals(program, &scan);
    let mut program = translate(job, file, language, ConditionRequest { texts, locals })?;
    if !program.interrupts.handlers.is_empty() || !program.dispatches.is_empty() {
        if is_rule_system(job, &program) {
            program.refuse_handlers();
        } else {
            program.interleave_handlers();
            wherefore_rules::cut_false_recursion(&mut program);
        }
    }
    program.assumptions.iter().for_each(|assumption| job.results.assume(assumption.clone()));
    Ok(program)
}

fn translate(
    job: &mut Job,
    file: FileId,
    language: Language,
    conditions: ConditionRequest,
) -> Result<Program, Diagnostic> {
    match language {
        Language::Java => {
            job.options.refuse_for_java()?;
            let platform = job.options.rules.platform();
            let files = [vec![file], project::linked_files(job, file)?].concat();
            wherefore_java::lower_with(&mut job.sources, &files, &platform, conditions)
        }
        Language::C => {
            let (main, others) = project::units(job, file)?;
            let options = wherefore_c::Options {
                include_dirs: job.options.include_dirs.clone(),
                defines: job.options.defines.clone(),
                data_model: job.options.data_model.map(Into::into).unwrap_or_default(),
                char_is_unsigned: job.options.unsigned_char,
                entry: job.options.programs.entry.clone(),
                interrupts: job.options.programs.interrupt.clone(),
                error_function: job
                    .options
                    .programs
                    .specification
                    .as_ref()
                    .and_then(|it| it.error_function.clone()),
                sv_comp: job.options.programs.specification.is_some(),
                allocation_succeeds: job.options.programs.allocation_succeeds,
                checks_leaks: job.options.programs.checks_leaks(),
                platform: job.options.rules.platform(),
                observes_output: !job.options.rules.observe.is_empty()
                    || job.options.properties.is_some()
                    || !job.options.property.is_empty(),
                lists_statements: job.options.programs.witness.is_some(),
                budget: Some(job.budget.clone()),
            };
            let lowered = wherefore_c::link(&mut job.sources, main, others, &options, conditions)?;
            lowered.warnings.iter().for_each(|warning| job.warn(warning));
            for (doubt, span) in lowered.doubts {
                let place = Location::of(span, &job.sources).map(|it| format!(" ({it})"));
                job.results.doubt(doubt.to_owned() + &place.unwrap_or_default());
            }
            Ok(lowered.program)
        }
        Language::Promela | Language::Prism | Language::Galileo | Language::Mef => {
            let path = job.sources.file(file).path.display();
            Err(Diagnostic::general(format!(
                "{path} is a model, and this needs a C or Java program"
            )))
        }
    }
}

/// By `--as`, or else by the kind of the properties, or else by the program's shape.
pub(crate) fn is_rule_system(job: &Job, program: &Program) -> bool {
    let options = &job.options;
    let has_formulas = options.properties.is_some() || !options.property.is_empty();
    match options.read_as {
        Some(kind) => kind == ReadAs::Rules,
        None if options.programs.specification.is_some() => false,
        None => {
            has_formulas
                || !options.rules.scan.is_empty()
                || !options.rules.observe.is_empty()
                || (!program.interrupts.matter && wherefore_rules::is_rule_system(program))
                || is_interactive_java(program)
        }
    }
}

/// Java is checked in no other way, so what follows its loop does not make it an ordinary program.
fn is_interactive_java(program: &Program) -> bool {
    use wherefore_program::{Action, Language};
    let mut actions = program.procedures.values().iter().flat_map(|it| it.actions());
    program.language == Language::Java
        && actions
            .any(|it| matches!(it, Action::Input { source, .. } if source.is_standard_input()))
}
