//! Hazards of rule systems.

use wherefore_cause::Hazard;
use wherefore_program::Program;
use wherefore_rules::{Property, Requirement};
use wherefore_source::{Diagnostic, Span};
use wherefore_system::{Failure, Finding, Flags};

use super::{Inquiry, require_safety, with_names};
use crate::check::rules::{Loaded, formula, load};
use crate::job::Job;
use crate::language::Language;

pub(super) fn explain(
    job: &mut Job,
    program: Program,
    language: Language,
    inquiry: &Inquiry,
) -> Result<(), Failure> {
    let text = inquiry.options.hazard.trim();
    // It may still turn out to be an id, such as `assert:12`, which is no formula.
    let written = formula(job, "--hazard", text);
    let is_condition = written.as_ref().is_ok_and(|formula| !formula.is_temporal());
    let own =
        if is_condition { formula(job, "--hazard", &format!("G !({text})")) } else { written };
    let Loaded { system, properties } = load(job, program, language, own.as_ref().ok())?;
    let (property, is_condition) =
        match properties.iter().find(|property| property.finding.id == text) {
            Some(property) => (property.clone(), false),
            None => {
                let formula = own?;
                if let Some(atom) = formula.atoms().iter().find(|atom| !system.may_know(&atom.text))
                {
                    let error = Diagnostic::general(format!(
                        "--hazard: `{}` is no label, property, variable, input or output",
                        atom.text
                    ));
                    return Err(with_names(
                        error,
                        &atom.text,
                        properties.iter().map(|property| property.finding.id.as_str()),
                    )
                    .into());
                }
                (
                    Property {
                        finding: Finding::new(text),
                        requirement: Requirement::Formula(formula),
                    },
                    is_condition,
                )
            }
        };
    if let Some(formula) = property.formula() {
        require_safety(formula, formula.atoms().first().map_or(Span::NONE, |atom| atom.span))?;
    }
    system.with_model(&property, is_condition, &job.budget, |model| {
        inquiry.run(job, model, Hazard::Flagged(Flags::REFUTED))
    })??;
    Ok(())
}
