//! Hazards of PRISM models.

use wherefore_cause::{Hazard, Valuation, Watched};
use wherefore_ltl::Formula;
use wherefore_prism::Prism;
use wherefore_prism::syntax::{Form, ModelFile, Subject};
use wherefore_source::{Diagnostic, FileId, Span};
use wherefore_system::{Failure, Flags, Model};

use super::{Inquiry, require_safety, with_names};
use crate::check::models::prism::Study;
use crate::files::write_whole;
use crate::job::Job;

pub(super) fn explain(job: &mut Job, file: FileId, inquiry: &Inquiry) -> Result<(), Failure> {
    let mut text = inquiry.options.hazard.trim().to_owned();
    // A formula of LTL is no PRISM query, so the model's reader must not see it.
    let number = text.strip_prefix("property_").and_then(|number| number.parse::<usize>().ok());
    let given = number
        .filter(|_| job.options.properties.is_none())
        .and_then(|number| job.options.property.get(number).cloned());
    if let Some(formula) = given.filter(|formula| temporal(job, formula).is_some()) {
        text = formula;
        job.options.property.clear();
    }
    let study = Study::read(job, file)?;
    let [constants] = &study.experiment.points[..] else {
        return Err(Diagnostic::general(
            "--const: `explain` takes one value for each constant, not a range",
        )
        .into());
    };
    let model = Prism::new(&study.file, constants, &job.budget)?;
    let text = goal_of(job, &study, &text)?.unwrap_or(text);
    let span = condition_text(job, &study.file, &text);
    let formula =
        model.condition(span, &job.sources).err().map(|error| (error, temporal(job, &text)));
    if formula.is_some() && inquiry.prism_export.is_some() {
        return Err(Diagnostic::general(
            "--export-prism needs a hazard that is a label or a condition",
        )
        .into());
    }
    match formula {
        None => {
            let automata = inquiry.run(
                job,
                &model,
                Hazard::Condition(model.condition(span, &job.sources)?),
            )?;
            let export = |path| {
                write_whole(
                    path,
                    model.with_observers(&study.file, &job.sources, span, &automata)?.as_bytes(),
                )
            };
            Ok(inquiry.prism_export.as_deref().map_or(Ok(()), export)?)
        }
        Some(_) if ["deadlocks", "deadlock", "\"deadlock\""].contains(&text.as_str()) => {
            inquiry.run(job, &model, Hazard::Flagged(Flags::DEADLOCK)).map(drop)
        }
        Some((_, Some((formula, span)))) => {
            require_safety(&formula, span)?;
            let valuation = valuation(job, &model, &study.file, &formula)?;
            inquiry
                .run(
                    job,
                    &Watched::new(&model, &formula, valuation, &job.budget)?,
                    Hazard::Flagged(Flags::REFUTED),
                )
                .map(drop)
        }
        Some((error, None)) => Err(with_names(
            error,
            &text,
            study.file.definitions.labels.iter().map(|label| label.0.text.as_str()),
        )
        .into()),
    }
}

fn temporal(job: &mut Job, text: &str) -> Option<(Formula, Span)> {
    let span = job.add_text("--hazard", text);
    let is_query = text.contains("=?")
        || text
            .trim_start()
            .strip_prefix(['P', 'R', 'S', 'A', 'E'])
            .is_some_and(|rest| rest.trim_start().starts_with(['<', '>', '[']));
    wherefore_ltl::parse(&job.sources, span)
        .ok()
        .filter(|formula| formula.is_temporal() && !is_query)
        .map(|formula| (formula, span))
}

/// A label may go without its quotes.
fn condition_text(job: &mut Job, file: &ModelFile, text: &str) -> Span {
    let is_label = file.definitions.labels.iter().any(|label| label.0.text == text);
    job.add_text("--hazard", &if is_label { format!("\"{text}\"") } else { text.to_owned() })
}

/// For the id of a query about `F goal` or `G safe`, the condition that it is about.
fn goal_of(job: &Job, study: &Study, id: &str) -> Result<Option<String>, Diagnostic> {
    let Some((_, property)) = study.named_properties().find(|it| it.0 == id.trim_matches('"'))
    else {
        return Ok(None);
    };
    let text = |span| job.sources.text(span);
    let labels = &study.properties.definitions.labels;
    let defined = |span| {
        labels.iter().fold(text(span).to_owned(), |all, (name, body)| {
            all.replace(&format!("\"{}\"", name.text), &format!("({})", text(body.span)))
        })
    };
    match &property.expression.form {
        Form::Measure(measured) if let Subject::Until(None, _, goal) = &measured.subject => {
            Ok(Some(defined(goal.span)))
        }
        Form::Measure(measured) if let Subject::WeakUntil(safe, _, None) = &measured.subject => {
            Ok(Some(format!("!({})", defined(safe.span))))
        }
        _ => Err(Diagnostic::error(
            property.expression.span,
            "only a query about `F hazard` or `G safe` names a hazard",
        )),
    }
}

fn valuation<'m>(
    job: &mut Job,
    model: &'m Prism,
    file: &ModelFile,
    formula: &Formula,
) -> Result<Valuation<'m>, Diagnostic> {
    let mut atoms = Vec::new();
    for atom in formula.atoms() {
        let text = job.sources.text(atom.span).to_owned();
        atoms.push(model.condition(condition_text(job, file, &text), &job.sources)?);
    }
    Ok(Box::new(move |state| {
        (0..).zip(&atoms).map(|(bit, atom)| Ok(u64::from(atom(state)?) << bit)).sum()
    }))
}
