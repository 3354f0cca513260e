//! Answers queries on the listed states: PCTL and CSL in terms of the numerical methods.

mod conclusion;
mod estimate;
mod evaluate;
mod measures;

use wherefore_commands::{Commands, Question};
use wherefore_markov::{DEFAULT_PRECISION, Solver};
use wherefore_system::{Budget, Entry, Failure, Verdict};

use super::facts::doubt_trigger;
use super::space::Space;
use super::{Ask, Settings};
use crate::Publisher;
use conclusion::{conclude, sole_value};
use evaluate::Evaluator;

/// The precision of the second attempt, when the first leaves a threshold or a difference in doubt.
const FINEST_PRECISION: f64 = 1e-14;

/// The asks are of one property, so those that differ only in a time bound share one pass.
pub(super) fn answer(
    model: &Commands,
    space: &Space,
    asks: &[Ask],
    settings: Settings,
    publisher: &Publisher<'_>,
    turn: &Budget,
) -> Result<(), Failure> {
    let (results, precision) = (publisher.results, settings.precision.unwrap_or(DEFAULT_PRECISION));
    let evaluator = |precision| {
        let (graph, process) = (&space.graph, space.process());
        let solver = Solver::new(process, precision, turn);
        Evaluator { model, graph, process, solver, series: Default::default() }
    };
    let (mut first, mut second) = (evaluator(precision), evaluator(FINEST_PRECISION));
    let questions =
        || asks.iter().filter_map(|ask| Some((ask.id.as_str(), ask.question.as_ref()?)));
    let progress =
        format!("all {} states were found, but the value was not reached", space.graph.expanded);
    for (id, question) in questions().filter(|it| results.is_open(it.0)) {
        results.note_progress(id, &progress);
        question.query.iter().for_each(|(query, _)| first.expect(query));
    }
    for (id, question) in questions() {
        let entry = publisher.entry(id);
        if !entry.is_answered() {
            let mut answer = match evaluate(&entry, question, [&mut first, &mut second], precision)
            {
                Err(Failure::Input(error)) if !settings.is_alone => {
                    entry.unknown(publisher.in_place(&error))
                }
                outcome => outcome?,
            };
            space.assumptions.iter().for_each(|assumption| answer.assume(assumption));
            results.put(answer);
        }
        for (trigger, span) in &question.triggers {
            let holds = publisher.entry(id).verdict() == Some(Verdict::Holds);
            if holds && first.never_holds(trigger)? {
                doubt_trigger(publisher, id, *span);
            }
        }
    }
    Ok(())
}

fn evaluate(
    entry: &Entry,
    question: &Question,
    [first, second]: [&mut Evaluator<'_>; 2],
    precision: f64,
) -> Result<Entry, Failure> {
    let (query, of_type) = question.query.as_ref().map_err(Clone::clone)?;
    let attempt = |evaluator: &mut Evaluator<'_>| {
        let initial = Vec::from_iter(0..evaluator.graph.initial);
        let (estimates, compared) = match evaluator.values_and_compared(query, &initial) {
            Ok([estimates, compared]) => (Ok(estimates), sole_value(&compared, precision)),
            Err(unanswered) => (Err(unanswered), None),
        };
        conclude(Entry { compared, ..entry.clone() }, estimates, *of_type, precision)
    };
    let answer = attempt(first)?;
    if answer.verdict() == Some(Verdict::Unknown) { attempt(second) } else { Ok(answer) }
}
