//! Tables that sort. Each entry is a `tbody`, so that its rows move together.

use maud::{Markup, html};

use crate::text::{capitalised, grouped};

/// A longer table starts with this many entries on screen; `table.css` has the number too.
const SHORT: usize = 15;

pub(super) struct Heading {
    text: String,
    is_number: bool,
    /// Whether a first click puts the greatest value first.
    is_falling: bool,
}

impl Heading {
    pub(super) fn words(text: &str) -> Self {
        Self { text: capitalised(text), is_number: false, is_falling: false }
    }

    pub(super) fn figure(text: &str) -> Self {
        Self { is_number: true, is_falling: true, ..Self::words(text) }
    }

    /// With a name of the user's, which keeps its case.
    pub(super) fn named(self, name: &str) -> Self {
        Self { text: name.to_owned(), ..self }
    }

    pub(super) fn ordinal(text: &str) -> Self {
        Self { is_number: true, ..Self::words(text) }
    }
}

pub(super) fn table(name: &str, headings: &[Heading], entries: &[Markup]) -> Markup {
    let is_long = entries.len() > SHORT;
    html! {
        div.sortable.short[is_long] {
            @if is_long {
                div.controls {
                    input type="search" placeholder="Find a name" aria-label={"Find in: " (name)};
                    button.all { "Show all " (grouped(entries.len() as u64)) }
                }
            }
            div.scroller { table aria-label=(name) {
                thead { tr { @for heading in headings {
                    th.number[heading.is_number] scope="col" data-first=(if heading.is_falling { "descending" } else { "ascending" }) {
                        button { (heading.text) }
                    }
                } } }
                @for entry in entries { (entry) }
            } }
            @if is_long {
                p.faint.rest { "These are the first " (SHORT) " of " (grouped(entries.len() as u64)) "." }
                p.faint.nothing role="status" hidden { "No row matches." }
            }
        }
    }
}

/// A cell that is sorted by `value`.
pub(super) fn number_cell(value: Option<f64>, content: impl maud::Render) -> Markup {
    let key = value.map(|value| format!("{:e}", value.clamp(f64::MIN, f64::MAX)));
    html! { td.number data-value=[key] { (content) } }
}

/// A share, over a bar of its length.
pub(super) fn bar(share: Option<f64>, text: &str) -> Markup {
    let percent = share.unwrap_or(0.0).clamp(0.0, 1.0) * 100.0;
    html! { span.bar style={"--share:" (format!("{percent:.1}")) "%"} { (text) } }
}
