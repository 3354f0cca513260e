//! The first screen: the figure, and the weakest parts.

use maud::{Markup, html};

use crate::figure::{
    band, certainty, chance_name, measure_meaning, measure_name, time_text, value_text,
};
use crate::html::table::bar;
use crate::safety::{
    Analysis, Column, Family, NO_FAULT, Ranked, first_of, improvement_text, saving_text, subject,
};
use crate::text::capitalised;

/// The entries of each list.
const ROWS: usize = 5;
const IMPROVEMENTS: usize = 3;

pub(super) fn summary(
    analysis: Analysis<'_>,
    families: &[Family<'_>],
    ranking: &[Ranked<'_>],
    prefix: &str,
) -> Markup {
    let Analysis { explanation, safety } = analysis;
    let (sum, protecting) = (analysis.sum_text(), analysis.protecting());
    let helpful = safety.improvements.iter().filter(|it| it.saves > 0.0).take(IMPROVEMENTS);
    html! {
        section.summary {
            h2 { "Hazard " code { (subject(explanation)) } }
            p { (explanation.summary) }
            @if analysis.fails_with_no_fault() { p.notice.alarm { (NO_FAULT) } }
            @if let Some(limit) = &explanation.limit { p.notice { "The analysis was stopped: " (limit) "." } }
            div.columns {
                @if !explanation.probability.is_empty() { (figures(analysis)) }
                dl {
                    @if !analysis.fails_with_no_fault() {
                        dt { "Single points" } dd.weak[analysis.single_point_count() > 0.0] { (analysis.single_points_text(ROWS)) }
                    }
                    dt { "Minimal cut sets" } dd { (analysis.counts_text()) }
                    @if !explanation.ruled_out.is_empty() { dt { "Ruled out" } dd { (explanation.ruled_out.join(", ")) } }
                }
            }
            @if let Some(sum) = sum.as_ref().filter(|sum| sum.is_too_small) { p.notice.alarm { (sum.sentences) } }
            div.columns {
                @if !families.is_empty() { (top_sets(analysis, families, prefix)) }
                @if ranking.first().is_some_and(Ranked::matters) { (top_faults(analysis, ranking)) }
            }
            dl {
                @if let Some(sum) = sum.as_ref().filter(|sum| !sum.is_too_small) { dt { "Sum" } dd { (sum.sentences) } }
                @if !safety.aggravating.is_empty() {
                    dt { "Aggravating" }
                    dd { (first_of(&safety.aggravating, ROWS, safety.aggravating.len())) span.faint { ": in no minimal cut set, yet adding to the figure" } }
                }
                @if !protecting.is_empty() { dt { "Protecting" } dd { (first_of(&protecting, ROWS, protecting.len())) } }
                @for (index, it) in helpful.enumerate() {
                    dt { @if index == 0 { "To improve" } }
                    dd { (capitalised(improvement_text(it))) " " code { (it.event) } ": saves " (saving_text(it)) }
                }
                @for note in &safety.notes { dt { "Note" } dd { (note) } }
                @for assumption in &explanation.assumptions { dt { "Assuming" } dd { (assumption) } }
            }
        }
    }
}

fn figures(analysis: Analysis<'_>) -> Markup {
    let explanation = analysis.explanation;
    let measure = explanation.measure;
    html! {
        div.figures {
            @for chance in &explanation.probability {
                p {
                    (capitalised(measure_name(measure))) " "
                    b.main[analysis.figure() == Some(chance)] { (value_text(chance, 4)) } " "
                    (time_text(measure, chance.within)) " (" (certainty(chance)) ")"
                    @if let Some(band) = band(chance, measure) { ", " b { (band) } }
                }
            }
            @if let Some(text) = analysis.uncertainty_text() { p { "Uncertainty: " (text) "." } }
            p.faint {
                "This is " (measure_meaning(measure)) "."
                @if let Some(method) = &explanation.probability_method { " Method: " (method.trim_end_matches('.')) "." }
            }
        }
    }
}

fn top_sets(analysis: Analysis<'_>, families: &[Family<'_>], prefix: &str) -> Markup {
    let has_figures = families[0].minimal.chance.is_some();
    // A further set can outweigh every minimal one.
    let further = families.iter().flat_map(|family| &family.further);
    let minimal = families.iter().map(|family| &family.minimal);
    let mut sets: Vec<_> = minimal.take(ROWS).chain(further).collect();
    let weight =
        |chance: Option<&wherefore_system::explanation::Chance>| chance.map_or(0.0, |it| it.value);
    sets.sort_by(|a, b| weight(b.chance).total_cmp(&weight(a.chance)));
    html! {
        div.scroller { table.top-sets {
            thead { tr {
                th.number { "No." }
                th { @if has_figures { "Likeliest cut sets" } @else { "First cut sets" } }
                @if has_figures { th.number { (capitalised(chance_name(analysis.explanation.measure))) } th.number { "Share" } }
            } }
            tbody { @for set in sets.into_iter().take(ROWS) { tr {
                td.number { a href={"#" (prefix) "set-" (set.number)} { (set.number) } }
                td.name {
                    code { (set.members()) }
                    @if set.set.extends.is_some() { " " span.faint { "(further set, not minimal)" } }
                    div.conditions { (set.conditions(true)) }
                }
                @if has_figures { td.number { (set.chance_text()) } td.number { (bar(set.share, &set.share_text())) } }
            } } }
        } }
    }
}

fn top_faults(analysis: Analysis<'_>, ranking: &[Ranked<'_>]) -> Markup {
    let has_figures = !analysis.safety.importance.is_empty();
    let column = Column::FussellVesely;
    html! {
        div {
            div.scroller { table.top-faults {
                thead { tr {
                    th { @if has_figures { "Most important faults" } @else { "Faults in the smallest cut sets" } }
                    th { "Effect" }
                    @if has_figures { th.number { (column.name()) } }
                } }
                tbody { @for it in ranking.iter().filter(|it| it.matters()).take(ROWS) { tr {
                    td.name { code { (it.fault.name) } }
                    td { (it.role()) }
                    @if has_figures { td.number { (bar(it.importance.map(|it| it.fussell_vesely), &it.text(column))) } }
                } } }
            } }
            @if has_figures { p.key { (Column::formulas(&[column])) " " (analysis.approximation_text().unwrap_or_default()) } }
        }
    }
}
