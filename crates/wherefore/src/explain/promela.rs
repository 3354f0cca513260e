//! Hazards of Promela models.

use wherefore_cause::Hazard;
use wherefore_explore::Watched;
use wherefore_promela::{Demand, Promela, Property, invalid_statements};
use wherefore_source::{Diagnostic, FileId, Span};
use wherefore_system::{Failure, Flags, Model};

use super::{Inquiry, Insight, require_safety, with_names};
use crate::check::models::promela::{properties, read};
use crate::check::models::unread;
use crate::job::Job;

enum Meaning {
    Condition(Span),
    Violation(Property),
}

pub(super) fn explain(job: &mut Job, file: FileId, inquiry: &Inquiry) -> Result<(), Failure> {
    let mut model = read(job, file)?;
    let outcome = match meaning(job, &model, inquiry.options.hazard.trim())? {
        Meaning::Condition(span) => inquiry
            .run(
                job,
                &model,
                Hazard::Condition(model.condition(span, &job.sources)?),
                Insight::default(),
            )
            .map(drop),
        Meaning::Violation(property) => {
            if matches!(property.demand, Demand::Assertions) {
                model.end_runs_at_failure();
                return violation(job, &model, &property, inquiry);
            }
            property.doubts.iter().for_each(|doubt| job.warn(doubt));
            violation(job, &model, &property, inquiry)
        }
    };
    if model.has_met_invalid_statement() {
        job.results.assume(invalid_statements());
    }
    outcome
}

fn meaning(job: &mut Job, model: &Promela, text: &str) -> Result<Meaning, Failure> {
    let known = properties(job, model)?;
    let named = |id: &str| known.iter().find(|property| property.id == id).cloned();
    let span = job.add_text("--hazard", text);
    let error = match (model.condition(span, &job.sources), named(text)) {
        (Ok(_), Some(_)) => {
            let error = Diagnostic::error(span, "this is both a property and a condition");
            return Err(error
                .with_help(format!("write `({text})` for the condition, or rename the property"))
                .into());
        }
        (Ok(_), None) => return Ok(Meaning::Condition(span)),
        (Err(_), Some(property)) => return Ok(Meaning::Violation(property)),
        (Err(error), None) => error,
    };
    let alias = match text {
        "deadlock" | "deadlocks" => named("end-states"),
        "assert" | "assertion" => named("assertions"),
        _ => None,
    };
    let error = match alias.map_or_else(|| model.formula(text.into(), span, &job.sources), Ok) {
        Ok(property) if matches!(&property.demand, Demand::Temporal(it) if !it.formula.is_temporal()) => {
            error
        }
        Ok(property) => return Ok(Meaning::Violation(property)),
        // The reading that came further is the one that was meant.
        Err(other) if other.span.start > error.span.start => other,
        Err(_) => error,
    };
    Err(unread(job, with_names(error, text, known.iter().map(|property| property.id.as_str()))))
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
            Insight::default(),
        ),
        Demand::EndStates => inquiry.run(
            job,
            model,
            Hazard::Condition(Box::new(|state| Ok(model.is_deadlock(state)))),
            Insight::default(),
        ),
        Demand::Temporal(temporal) => {
            require_safety(&temporal.formula, property.span)?;
            let watched = Watched::new(
                model,
                &temporal.formula,
                Box::new(|state| model.valuation(temporal, state)),
                &job.budget,
            )?;
            inquiry.run(job, &watched, Hazard::Flagged(Flags::REFUTED), Insight::default())
        }
        Demand::Unsupported(reason) => Err(reason.clone().into()),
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
