//! Several hazards or designs side by side, for a terminal.

use std::fmt::Write;

use super::{BOLD, DIM, table};
use crate::Batch;
use crate::comparison::{Comparison, FIGURE};

/// A table with a row for each explanation, if there are several.
pub fn comparison(batch: &Batch) -> Option<String> {
    let Comparison { mut headings, rows, notes } = Comparison::of(batch)?;
    let rows: Vec<_> = rows.into_iter().map(|row| row.cells.map(|cell| cell.text)).collect();
    // The figure's full name would make its column wide.
    let figure = std::mem::replace(&mut headings[FIGURE], "figure".into());
    let mut out = format!("{BOLD}Comparison{BOLD:#}");
    out.extend((figure != headings[FIGURE]).then(|| format!(" of the {figure}")));
    let lines = table::lines(headings.each_ref().map(String::as_str), &rows);
    let _ = writeln!(out, "\n{}", lines.join("\n"));
    for note in notes {
        let _ = writeln!(out, "  {DIM}{note}{DIM:#}");
    }
    Some(out)
}
