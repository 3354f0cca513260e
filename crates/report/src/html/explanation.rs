//! The causes of a hazard on the page.

use maud::{Markup, PreEscaped, html};
use wherefore_system::explanation::{Cause, Chance, Example, Explanation, Hypothesis, Remainder};
use wherefore_system::safety::Measure;

use super::data::Data;
use super::plot::plot;
use crate::figure::{chance_name, chance_text, time_text};
use crate::safety::subject;
use crate::text::{
    capitalised, completeness, folded, numbers, percent, remainder_title, rounded, sufficiency,
};
use crate::tree::{order_diagram, tree_picture};

const DIGITS: usize = 6;

/// Its ids start with `prefix`.
pub(super) fn section<'a>(
    explanation: &'a Explanation,
    prefix: &str,
    data: &mut Data<'a>,
) -> Markup {
    let measure = explanation.measure;
    html! {
        h2 { "Hazard " code { (subject(explanation)) } }
        p.lead { (explanation.summary) }
        @if let Some(limit) = &explanation.limit { p.notice { "The analysis was stopped: " (limit) "." } }
        dl {
            (chances(&explanation.probability, measure))
            @if let Some(method) = &explanation.probability_method { dt { "Method" } dd { (method) } }
            @for event in &explanation.ruled_out { dt { "Ruled out" } dd { code { (event) } } }
            @for assumption in &explanation.assumptions { dt { "Assuming" } dd { (assumption) } }
        }
        h2 { "Fault tree" }
        div.picture { (PreEscaped(tree_picture(explanation, Some(prefix)))) }
        @if !explanation.causes.is_empty() { h2 { "Causes" } }
        @for (index, it) in explanation.causes.iter().enumerate() { (cause(index, it, explanation, prefix, data)) }
        @if let Some(rest) = &explanation.unexplained { h2 { (remainder_title(rest)) } (remainder(rest, measure, data)) }
        @for it in &explanation.hypotheses { (hypothesis(it, measure, data)) }
        @if let Some(plot) = plot(explanation) { h2 { "Probability over mission time" } div.picture { (PreEscaped(plot)) } }
        @if explanation.causes.iter().any(|cause| !cause.events.is_empty()) { (analysis(explanation)) }
    }
}

fn chances(chances: &[Chance], measure: Measure) -> Markup {
    html! {
        @for chance in chances {
            dt { (capitalised(chance_name(measure))) }
            dd {
                (chance_text(chance, measure, DIGITS))
                @if let Some(alone) = chance.exclusive { "; " (rounded(alone, DIGITS)) " with no other cause" }
            }
        }
    }
}

pub(super) fn example<'a>(title: &str, example: &'a Example, data: &mut Data<'a>) -> Markup {
    html! { h3 { (title) } p { code { (folded(&example.events)) } } (data.viewer(&example.trace)) }
}

fn cause<'a>(
    index: usize,
    cause: &'a Cause,
    whole: &Explanation,
    prefix: &str,
    data: &mut Data<'a>,
) -> Markup {
    let share = cause
        .probability
        .last()
        .zip(whole.probability.last())
        .filter(|pair| pair.1.value > 0.0)
        .map(|(own, all)| own.value / all.value);
    html! {
        details.result.further[!cause.minimal] id={(prefix) "cause-" (index + 1)} open[index == 0] {
            summary {
                b { "Cause " (index + 1) } " "
                @if let Some(share) = share { span.badge.computed { (percent(share)) } " " }
                @if !cause.verified { span.badge.unknown { "not verified" } " " }
                (cause.sentence)
            }
            dl {
                dt { "Formula" } dd { code { (cause.formula) } }
                @if let Some(minimal) = cause.extends { dt { "Extends" } dd { a href={"#" (prefix) "cause-" (minimal + 1)} { "cause " (minimal + 1) } } }
                (chances(&cause.probability, whole.measure))
            }
            @if let Some(diagram) = order_diagram(cause) { h3 { "Order" } div.picture { (PreEscaped(diagram)) } }
            (example("Example", &cause.example, data))
        }
    }
}

fn remainder<'a>(rest: &'a Remainder, measure: Measure, data: &mut Data<'a>) -> Markup {
    html! {
        dl { (chances(&rest.probability, measure)) }
        @match &rest.example {
            Some(shortest) => (example("A shortest unexplained run", shortest, data)),
            None => p { "Any run through a state that was not explored." },
        }
    }
}

pub(super) fn hypothesis<'a>(
    hypothesis: &'a Hypothesis,
    measure: Measure,
    data: &mut Data<'a>,
) -> Markup {
    html! {
        h2 { "Hypothesis " code { (hypothesis.formula) } }
        dl {
            dt { "Sufficient" } dd { (sufficiency(hypothesis)) }
            dt { "Complete" } dd { (completeness(hypothesis)) }
            (chances(&hypothesis.probability, measure))
        }
        @if let Some(good) = &hypothesis.counterexample { (example("A harmless run that matches", good, data)) }
        @if let Some(rest) = &hypothesis.unexplained { h3 { (remainder_title(rest)) } (remainder(rest, measure, data)) }
    }
}

fn analysis(explanation: &Explanation) -> Markup {
    html! {
        h2 { "Safety analysis" }
        dl {
            dt { "Single points of failure" }
            dd { @if explanation.single_points.is_empty() { "none" } @else { code { (explanation.single_points.join(", ")) } } }
            dt { "Minimal cut sets" }
            dd { @for set in &explanation.cut_sets { div { code { "{" (set.join(", ")) "}" } } } }
        }
        div.picture { table {
            thead { tr {
                th { "Event" } th { "Place" }
                @for chance in &explanation.probability { th { "Share " (time_text(explanation.measure, chance.within)) } }
                th { "In causes" } th { "Root of" } th { "Leads to" }
            } }
            tbody { @for event in explanation.events.iter().filter(|event| !event.causes.is_empty()) { tr {
                td { code { (event.name) } }
                td { @if let Some(place) = &event.location { "line " (place.line) } }
                @for share in &event.share { td { (percent(share.value)) } }
                td { (numbers(&event.causes)) } td { (numbers(&event.root_of)) } td { code { (event.cascade.join(", ")) } }
            } } }
        } }
    }
}
