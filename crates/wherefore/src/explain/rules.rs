//! Hazards of rule systems.

use wherefore_cause::Hazard;
use wherefore_faults::entry_fits;
use wherefore_program::Program;
use wherefore_rules::{Property, Requirement};
use wherefore_source::{FileId, Span, nearest_name};
use wherefore_system::{Entry, Failure, Flags};

use super::{Inquiry, Insight, require_safety};
use crate::check::formulas::Formulas;
use crate::check::rules::{Loaded, Purpose, load};
use crate::job::Job;
use crate::language::Language;

pub(super) fn explain(
    job: &mut Job,
    input: (FileId, Language),
    (program, mut formulas): (Program, Formulas),
    inquiry: &Inquiry,
) -> Result<(), Failure> {
    let text = inquiry.options.hazard.trim();
    let (safety, is_condition) = (formulas.safety.take(), formulas.is_condition);
    let Loaded { mut system, properties } =
        load(job, input, program.clone(), formulas.clone(), Purpose::Check)?;
    let ids = || properties.iter().map(|property| property.entry.id.as_str());
    let (property, is_condition) = match (ids().position(|id| id == text), safety) {
        (Some(at), _) => (properties[at].clone(), false),
        (None, safety) => {
            let formula = safety.expect("the hazard was read with the formulas")?;
            let loaded = load(job, input, program, formulas, Purpose::Explain(&formula));
            system = loaded
                .map_err(|failure| match (failure, nearest_name(text, ids())) {
                    (Failure::Input(error), Some(id)) if !text.contains(' ') => {
                        let other =
                            error.help().map(|help| format!("; {help}")).unwrap_or_default();
                        error.with_help(format!("the nearest property is `{id}`{other}")).into()
                    }
                    (failure, _) => failure,
                })?
                .system;
            (
                Property { entry: Entry::new(text), requirement: Requirement::Formula(formula) },
                is_condition,
            )
        }
    };
    if let Some(formula) = property.formula() {
        require_safety(formula, formula.atoms().first().map_or(Span::NONE, |atom| atom.span))?;
    }
    let system = system.for_property(&property.entry.id);
    system.assumptions().into_iter().for_each(|assumption| job.results.assume(assumption));
    let options = &inquiry.options;
    let is_named = |input: &str| {
        let mut entries = options.safety.faults.iter().chain(&options.without);
        entries.any(|entry| names_of(input).iter().any(|name| entry_fits(entry, name)))
    };
    let is_fault = (!options.safety.faults.is_empty()).then_some(&is_named as _);
    system.with_model(&property, is_condition, is_fault, &job.budget, |model| {
        let insight = Insight { inputs_of: Some(inputs_of), ..Insight::default() };
        inquiry.run(job, model, Hazard::Flagged(Flags::REFUTED), insight)
    })??;
    Ok(())
}

/// An event is `INPUT,INPUT@LINE`.
fn inputs_of(event: &str) -> Vec<Vec<String>> {
    event.rsplit_once('@').map_or(event, |(inputs, _)| inputs).split(',').map(names_of).collect()
}

/// `SOURCE=VALUES` also goes by its source alone, if it is `true` or cannot be 0.
fn names_of(input: &str) -> Vec<String> {
    let is_set = |values: &str| {
        let (low, high) = values.split_once("..").unwrap_or((values, values));
        values == "true"
            || low.parse::<i128>().is_ok_and(|low| low > 0)
            || high.parse::<i128>().is_ok_and(|high| high < 0)
    };
    let source = input.rsplit_once('=').filter(|(_, values)| is_set(values)).map(|it| it.0);
    source.into_iter().chain([input]).map(String::from).collect()
}
