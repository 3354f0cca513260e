//! Hazards of rule systems.

use wherefore_cause::Hazard;
use wherefore_program::Program;
use wherefore_rules::{Property, Requirement};
use wherefore_source::{FileId, Span, nearest_name};
use wherefore_system::{Entry, Failure, Flags};

use super::{Inquiry, require_safety};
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
    system.with_model(&property, is_condition, &job.budget, |model| {
        inquiry.run(job, model, Hazard::Flagged(Flags::REFUTED))
    })??;
    Ok(())
}
