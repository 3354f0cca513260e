//! Answers one property at the points that share a state space.

use wherefore_markov::{DEFAULT_PRECISION, Solver};
use wherefore_prism::{Constants, Question};
use wherefore_system::{Budget, Entry, Failure, Verdict};

use super::conclusion::conclude;
use super::queries::Evaluator;
use super::space::Space;
use super::study::Study;
use crate::check::models::{in_place, note_progress, unread};
use crate::job::Job;

/// The precision of the second attempt, when the first leaves a threshold or a difference in doubt.
const FINEST_PRECISION: f64 = 1e-14;

/// `results` are ids with their points. A query that is not supported, or has no meaning in some
/// state, is refused only if it `is_alone`.
pub(super) fn answer(
    job: &Job,
    study: &Study,
    space: &Space,
    property: usize,
    results: &[(String, &Constants)],
    is_alone: bool,
    budget: &Budget,
) -> Result<(), Failure> {
    let precision = job.options.models.precision.unwrap_or(DEFAULT_PRECISION);
    let evaluator = |precision| {
        let (Space { model, graph, .. }, process) = (space, space.process());
        let solver = Solver::new(process, precision, budget);
        Evaluator { model, graph, process, solver, series: Default::default() }
    };
    let (mut first, mut second) = (evaluator(precision), evaluator(FINEST_PRECISION));
    let question = |point| {
        let found = space.model.queries(&study.properties, &[property], point);
        found.map(|mut found| found.swap_remove(0)).map_err(|error| unread(job, error))
    };
    let open = || {
        results.iter().filter_map(|(id, point)| {
            Some((job.results.get(id).filter(|entry| !entry.is_answered())?, *point))
        })
    };
    for (_, point) in open() {
        question(point)?.query.iter().for_each(|(query, _)| first.expect(query));
    }
    for (entry, point) in open() {
        match evaluate(job, &entry, &question(point)?, [&mut first, &mut second], precision) {
            Ok(mut answer) => {
                space.assumptions.iter().for_each(|assumption| answer.assume(assumption));
                job.results.put(answer);
            }
            Err(Failure::Input(error)) if !is_alone => {
                job.results.put(entry.unknown(in_place(job, &error)))
            }
            Err(failure) => {
                let progress = format!(
                    "all {} states were found, but the value was not reached",
                    space.graph.expanded
                );
                note_progress(job, [entry.id.as_str()].into_iter(), &progress);
                return Err(failure);
            }
        }
    }
    Ok(())
}

fn evaluate(
    job: &Job,
    entry: &Entry,
    question: &Question,
    [first, second]: [&mut Evaluator<'_>; 2],
    precision: f64,
) -> Result<Entry, Failure> {
    let (query, of_type) = question.query.as_ref().map_err(Clone::clone)?;
    let attempt = |evaluator: &mut Evaluator<'_>| {
        let estimates = evaluator.values(query, &Vec::from_iter(0..evaluator.graph.initial));
        conclude(entry.clone(), estimates, *of_type, precision)
    };
    let mut answer = attempt(first)?;
    if answer.verdict() == Some(Verdict::Unknown) {
        answer = attempt(second)?;
    }
    let holds = answer.verdict() == Some(Verdict::Holds);
    for (trigger, span) in question.triggers.iter().filter(|_| holds) {
        if first.set(trigger).is_ok_and(|states| !states.contains(&true)) {
            let text = job.sources.excerpt(*span, 200);
            answer.doubts.push(format!("the trigger `{text}` never occurs"));
        }
    }
    Ok(answer)
}
