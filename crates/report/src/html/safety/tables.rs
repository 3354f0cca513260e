//! The tables of cut sets, faults and improvements.

use maud::{Markup, html};
use wherefore_system::explanation::Cause;
use wherefore_system::safety::Fault;

use crate::figure::{chance_name, number, time_text, value_text};
use crate::html::data::Data;
use crate::html::explanation::example;
use crate::html::table::{Heading, bar, number_cell, table};
use crate::safety::{Analysis, Column, Family, ListedSet, Ranked, improvement_text, saving_text};
use crate::text::{capitalised, grouped};
use crate::tree::order_diagram;

/// Paper has this many improvements; `safety.css` has the number too.
const PRINTED_IMPROVEMENTS: usize = 15;

pub(super) fn cut_sets<'a>(
    analysis: Analysis<'a>,
    families: &[Family<'a>],
    prefix: &str,
    data: &mut Data<'a>,
) -> Markup {
    let measure = analysis.explanation.measure;
    let has_figures = families.iter().any(|family| family.minimal.chance.is_some());
    let mut headings =
        vec![Heading::ordinal("No."), Heading::words("Faults"), Heading::ordinal("Size")];
    if has_figures {
        headings.extend([Heading::figure(chance_name(measure)), Heading::figure("Share")]);
    }
    let mut rows = |set: &ListedSet<'a>, position: usize| {
        let has_more = !set.causes.is_empty() || set.set.probability.len() > 1;
        html! {
            tr.extension[set.set.extends.is_some()] id={(prefix) "set-" (set.number)} {
                (number_cell(Some(position as f64), html! {
                    @if has_more { button aria-expanded="false" aria-label={"Cause of cut set " (set.number)} { (set.number) } }
                    @else { (set.number) }
                }))
                td.name {
                    code { (set.members()) }
                    @if set.set.extends.is_some() { " " span.faint { "(further set, not minimal)" } }
                    div.conditions { (set.conditions(false)) }
                }
                (number_cell(Some(set.set.faults.len() as f64), set.set.faults.len()))
                @if has_figures {
                    (number_cell(set.chance.map(|it| it.value), set.chance_text()))
                    (number_cell(set.share, bar(set.share, &set.share_text())))
                }
            }
            @if has_more { tr.unfolded hidden { td colspan=(headings.len()) { div {
                @if set.set.probability.len() > 1 { dl { @for chance in &set.set.probability {
                    dt { (capitalised(&time_text(measure, chance.within))) } dd { (value_text(chance, 4)) }
                } } }
                @for it in &set.causes { (cause(it, data)) }
            } } } }
        }
    };
    let entries = families.iter().enumerate().map(|(position, family)| {
        html! { tbody { (rows(&family.minimal, position)) @for set in &family.further { (rows(set, position)) } } }
    });
    let entries: Vec<Markup> = entries.collect();
    html! {
        h2 { "Minimal cut sets" }
        p.key {
            "Listed: " (grouped(families.len() as u64)) " of " (analysis.total_text()) "."
            @if has_figures {
                " Each has the hazard's " (chance_name(measure))
                @if let Some(figure) = analysis.figure() { " " (time_text(measure, figure.within)) }
                " with at least its faults, when all others are ruled out, and the share that this is of the whole figure."
                " Sets overlap, so shares need not add up to 100%."
            }
            @if !analysis.explanation.causes.is_empty() { span.on-screen { " A set's number opens its cause." } }
        }
        (table("Minimal cut sets", &headings, &entries))
    }
}

fn cause<'a>(cause: &'a Cause, data: &mut Data<'a>) -> Markup {
    html! {
        p.lead { @if !cause.verified { span.badge.unknown { "not verified" } " " } (cause.sentence) }
        @if !cause.formula.is_empty() { dl { dt { "Formula" } dd { code { (cause.formula) } } } }
        @if let Some(diagram) = order_diagram(cause) { (diagram) }
        @if cause.example != Default::default() { (example("Example", &cause.example, data)) }
    }
}

type Property = fn(&Fault) -> Option<f64>;

pub(super) fn faults(analysis: Analysis<'_>, ranking: &[Ranked<'_>]) -> Markup {
    let columns = analysis.columns();
    let has = |property: Property| ranking.iter().any(|it| property(it.fault).is_some());
    let properties: [(&str, Property); 2] = [("Rate", |it| it.rate), ("Outage", |it| it.outage)];
    let properties: Vec<_> = properties.into_iter().filter(|it| has(it.1)).collect();
    let has_lines = ranking.iter().any(|it| it.fault.location.is_some());
    let mut headings = vec![Heading::words("Fault"), Heading::words("Effect")];
    headings.extend(columns.iter().map(|column| Heading::figure(column.name())));
    headings.extend(properties.iter().map(|property| Heading::figure(property.0)));
    headings.extend(has_lines.then(|| Heading::ordinal("Line")));
    let entry = |it: &Ranked<'_>| {
        let place = it.fault.location.as_ref();
        html! { tbody { tr {
            td.name { code { (it.fault.name) } }
            td.effect { (it.role()) }
            @for &column in &columns {
                @let value = it.importance.and_then(|importance| column.value(importance));
                (number_cell(value, html! {
                    @if column == Column::FussellVesely {
                        (bar(value, &it.text(column)))
                        @if let Some(interval) = it.interval_text() { div.conditions { (interval) } }
                    } @else { (it.text(column)) }
                }))
            }
            @for value in properties.iter().map(|property| property.1(it.fault)) {
                (number_cell(value, value.map(|value| number(value, 3)).unwrap_or_default()))
            }
            @if has_lines {
                (number_cell(place.map(|it| it.line.into()), html! { @if let Some(place) = place { span title=(place) { (place.line) } } }))
            }
        } } }
    };
    let title = if columns.is_empty() { "Faults" } else { "Importance of the faults" };
    html! {
        h2 { (title) }
        p.key {
            @if !columns.is_empty() { (Column::formulas(&columns)) " " (analysis.approximation_text().unwrap_or_default()) }
            @if has(|it| it.outage) { " An outage is how long a fault lasts on average when it is the only one." }
            @if ranking.iter().any(|it| it.fault.latent == Some(true)) { " A latent fault can stay unnoticed for long." }
        }
        div.crowded[columns.len() > 3] { (table(title, &headings, &Vec::from_iter(ranking.iter().map(entry)))) }
    }
}

pub(super) fn improvements(analysis: Analysis<'_>) -> Markup {
    let improvements = &analysis.safety.improvements;
    let headings = [Heading::words("Change"), Heading::words("Event"), Heading::figure("Saves")];
    let entries = improvements.iter().map(|it| {
        html! { tbody { tr {
            td.effect { (capitalised(improvement_text(it))) }
            td.name { code { (it.event) } }
            (number_cell(Some(it.saves), bar(Some(it.saves), &saving_text(it))))
        } } }
    });
    html! {
        section.improvements {
            h2 { "What to improve" }
            p.key {
                "The share of the hazard's figure that each change saves when it is made alone. A negative one does harm. "
                (analysis.approximation_text().unwrap_or_default())
                @if improvements.len() > PRINTED_IMPROVEMENTS {
                    span.on-paper { " These are " (PRINTED_IMPROVEMENTS) " of " (grouped(improvements.len() as u64)) "; the page on screen has all." }
                }
            }
            (table("What to improve", &headings, &Vec::from_iter(entries)))
        }
    }
}
