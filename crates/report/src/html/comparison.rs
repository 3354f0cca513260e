//! Several hazards or designs side by side, at the top of the page.

use maud::{Markup, html};

use super::id_prefix;
use super::table::{Heading, number_cell, table};
use crate::comparison::{COLUMNS, Comparison, HAZARD};

pub(super) fn article(comparison: &Comparison, title: &str) -> Markup {
    let cells = |column: usize| comparison.rows.iter().map(move |row| &row.cells[column]);
    let columns: Vec<usize> =
        (0..COLUMNS).filter(|&it| cells(it).any(|cell| !cell.text.is_empty())).collect();
    let is_number: [bool; COLUMNS] =
        std::array::from_fn(|column| cells(column).any(|cell| cell.value.is_some()));
    let heading = |&column: &usize| {
        let text = &comparison.headings[column];
        if is_number[column] { Heading::figure(text) } else { Heading::words(text) }
    };
    let entries = comparison.rows.iter().map(|row| {
        html! { tbody { tr { @for &column in &columns {
            @let cell = &row.cells[column];
            @if column == HAZARD { td.name { a href={"#" (id_prefix(row.report)) "report"} { (cell.text) } } }
            @else if is_number[column] { (number_cell(cell.value, &cell.text)) }
            @else { td.name { (cell.text) } }
        } } } }
    });
    html! {
        article.comparison {
            header { p.product { "Wherefore comparison" } h1 { (title) } }
            (table("Comparison", &Vec::from_iter(columns.iter().map(heading)), &Vec::from_iter(entries)))
            @for note in &comparison.notes { p.faint { (note) } }
        }
    }
}
