//! Hazards of Promela models.

use wherefore_cause::{Hazard, Watched};
use wherefore_promela::{Demand, Promela, Property};
use wherefore_source::{Diagnostic, FileId};
use wherefore_system::{Flags, Model};

use super::{Task, require_safety, with_names};
use crate::check::models::promela::{properties, read};
use crate::error::Failure;
use crate::job::Job;

pub(super) fn explain(job: &mut Job, file: FileId, task: &Task) -> Result<(), Failure> {
    let model = read(job, file, true)?;
    let known = properties(job, &model)?;
    let text = task.options.hazard.trim();
    let id = match text {
        "deadlock" | "deadlocks" => "end-states",
        "assert" | "assertion" => "assertions",
        other => other,
    };
    let span = job.add_text("--hazard", text);
    if let Some(property) = known.iter().find(|property| property.id == text) {
        return violation(job, &model, property, task);
    }
    match (model.condition(span, &job.sources), model.formula(text.into(), span, &job.sources)) {
        (Ok(condition), _) => task.run(job, &model, Hazard::Condition(condition)).map(drop),
        (_, Ok(property)) if matches!(&property.demand, Demand::Temporal(it) if it.formula.is_temporal()) => {
            violation(job, &model, &property, task)
        }
        _ if let Some(property) = known.iter().find(|property| property.id == id) => {
            violation(job, &model, property, task)
        }
        (Err(error), _) => {
            Err(with_names(error, text, known.iter().map(|property| property.id.as_str())).into())
        }
    }
}

fn violation(job: &Job, model: &Promela, property: &Property, task: &Task) -> Result<(), Failure> {
    match &property.demand {
        Demand::Assertions => {
            task.run(job, model, Hazard::Condition(Box::new(|state| Ok(model.has_failed(state)))))
        }
        Demand::EndStates => {
            task.run(job, model, Hazard::Condition(Box::new(|state| Ok(model.is_deadlock(state)))))
        }
        Demand::Temporal(temporal) => {
            require_safety(&temporal.formula, property.span)?;
            let watched = Watched::new(
                model,
                &temporal.formula,
                Box::new(|state| model.valuation(temporal, state)),
                &job.budget,
            )?;
            task.run(job, &watched, Hazard::Flagged(Flags::REFUTED))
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
