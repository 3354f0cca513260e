//! A safety analysis on the page: the summary, and then its tables and its tree.

mod summary;
mod tables;
mod tree;

use maud::{Markup, html};

use super::data::Data;
use super::explanation::hypothesis;
use crate::safety::Analysis;

/// Its ids start with `prefix`.
pub(super) fn section<'a>(analysis: Analysis<'a>, prefix: &str, data: &mut Data<'a>) -> Markup {
    let Analysis { explanation, safety } = analysis;
    let (families, ranking) = (analysis.families(), analysis.ranking());
    html! {
        div.safety {
            (summary::summary(analysis, &families, &ranking, prefix))
            @if !families.is_empty() { (tables::cut_sets(analysis, &families, prefix, data)) }
            @if !ranking.is_empty() { (tables::faults(analysis, &ranking)) }
            @if !safety.improvements.is_empty() { (tables::improvements(analysis)) }
            @for it in &explanation.hypotheses { (hypothesis(it, explanation.measure, data)) }
            @if !safety.tree.is_empty() { (tree::section(analysis, prefix)) }
        }
    }
}
