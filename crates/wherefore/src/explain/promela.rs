//! Hazards of Promela models.

use wherefore_cause::{Hazard, Watched};
use wherefore_promela::{Demand, Promela, Property};
use wherefore_source::{Diagnostic, FileId};
use wherefore_system::{Failure, Flags, Model};

use super::{Inquiry, require_safety, with_names};
use crate::check::models::promela::{properties, read};
use crate::job::Job;

pub(super) fn explain(job: &mut Job, file: FileId, inquiry: &Inquiry) -> Result<(), Failure> {
    let model = read(job, file, true)?;
    let known = properties(job, &model)?;
    let text = inquiry.options.hazard.trim();
    let id = match text {
        "deadlock" | "deadlocks" => "end-states",
        "assert" | "assertion" => "assertions",
        other => other,
    };
    let span = job.add_text("--hazard", text);
    if let Some(property) = known.iter().find(|property| property.id == text) {
        return violation(job, &model, property, inquiry);
    }
    match (model.condition(span, &job.sources), model.formula(text.into(), span, &job.sources)) {
        (Ok(condition), _) => inquiry.run(job, &model, Hazard::Condition(condition)).map(drop),
        (_, Ok(property)) if matches!(&property.demand, Demand::Temporal(it) if it.formula.is_temporal()) => {
            violation(job, &model, &property, inquiry)
        }
        _ if let Some(property) = known.iter().find(|property| property.id == id) => {
            violation(job, &model, property, inquiry)
        }
        (Err(error), _) => {
            Err(with_names(error, text, known.iter().map(|property| property.id.as_str())).into())
        }
    }
}

fn violation(
    job: &Job,
    model: &Promela,
    property: &Property,
    inquiry: &Inquiry,
) -> Result<(), Failure> {
    match &property.demand {
        Demand::Assertions => inquiry.run(
            job,
            model,
            Hazard::Condition(Box::new(|state| Ok(model.has_failed(state)))),
        ),
        Demand::EndStates => inquiry.run(
            job,
            model,
            Hazard::Condition(Box::new(|state| Ok(model.is_deadlock(state)))),
        ),
        Demand::Temporal(temporal) => {
            require_safety(&temporal.formula, property.span)?;
            let watched = Watched::new(
                model,
                &temporal.formula,
                Box::new(|state| model.valuation(temporal, state)),
                &job.budget,
            )?;
            inquiry.run(job, &watched, Hazard::Flagged(Flags::REFUTED))
        }
        Demand::Never(_) => {
            let error = Diagnostic::error(
                property.span,
                "a never claim cannot be a hazard, since it may speak of infinite runs",
            );
            Err(error.with_help("give a condition or a safety formula").into())
        }
    }
    .map(drop)
}
