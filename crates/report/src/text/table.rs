//! Aligned columns.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::{DIM, plain};

/// A longer cell pushes the rest of its own row aside. `format!` panics on widths over 65,535.
pub(super) const WIDEST_COLUMN: usize = 200;

/// One line for each row, after a line of headings. Columns without content are left out.
pub(super) fn lines<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> Vec<String> {
    let rows: Vec<[String; N]> = rows.iter().map(|row| row.each_ref().map(|c| plain(c))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        if widest == 0 { 0 } else { widest.clamp(headings[column].len(), WIDEST_COLUMN) }
    });
    let line = |cells: [&str; N]| {
        let mut line = String::new();
        for (cell, width) in cells.into_iter().zip(widths).filter(|&(_, width)| width > 0) {
            let _ = write!(line, "  {cell}{:1$}", "", width.saturating_sub(cell.width()));
        }
        line.trim_end().to_owned()
    };
    let body = rows.iter().map(|row| line(row.each_ref().map(String::as_str)));
    std::iter::once(format!("{DIM}{}{DIM:#}", line(headings))).chain(body).collect()
}
