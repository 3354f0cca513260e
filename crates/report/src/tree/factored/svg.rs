//! The tree as one picture: its legend and notes, and then its sheets from top to bottom.

use std::fmt::Write;

use super::layout::SHEET_WIDTH;
use super::{Sheets, Tree, symbols};
use crate::markup::{escaped, wrapped_at_spaces};
use crate::tree::svg::{CHARACTER, LINE, STYLE, moved};

const MARGIN: f64 = 16.0;
const LEGEND_LINE: f64 = 26.0;

pub(in crate::tree) fn svg(tree: &Tree<'_>) -> String {
    let Sheets { sheets, has_transfers, .. } = Sheets::of(tree, "");
    let (mut body, mut x, mut y) = (String::new(), 0.0, 0.0);
    for symbol in symbols::used_in(tree, has_transfers) {
        let width = 48.0 + symbol.meaning.len() as f64 * CHARACTER;
        if x + width > SHEET_WIDTH {
            (x, y) = (0.0, y + LEGEND_LINE);
        }
        let entry = format!(
            "<path class=\"solid\" transform=\"scale(.55)\" d=\"{}\"/><text class=\"left\" x=\"18\" y=\"13\">{}</text>",
            symbol.path, symbol.meaning
        );
        body += &moved(&entry, x + 13.0, y);
        x += width;
    }
    y += LEGEND_LINE;
    for note in tree.key().map(String::from).into_iter().chain(tree.notes()) {
        for line in wrapped_at_spaces(&note, (SHEET_WIDTH / CHARACTER) as usize) {
            y += LINE;
            let _ = write!(body, "<text class=\"left\" y=\"{y}\">{}</text>", escaped(&line));
        }
    }
    for (number, sheet) in (1..).zip(&sheets) {
        y += MARGIN;
        let _ = write!(
            body,
            "\n<path id=\"sheet-{number}\" class=\"dashed\" d=\"M0 {y}H{SHEET_WIDTH}\"/>"
        );
        if sheets.len() > 1 {
            y += LINE;
            let title = format!("Sheet {number} of {}", sheets.len());
            let _ = write!(body, "<text class=\"left strong\" y=\"{y}\">{title}</text>");
        }
        body += &moved(&sheet.body, ((SHEET_WIDTH - sheet.width) / 2.0).round(), y + MARGIN);
        y += MARGIN + sheet.height;
    }
    let (width, height) = (SHEET_WIDTH + 2.0 * MARGIN, y + 2.0 * MARGIN);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"figure\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\
         <title>Fault tree of {}</title>{STYLE}<rect class=\"sheet\" width=\"100%\" height=\"100%\"/>\n{}</svg>\n",
        escaped(&tree.analysis.explanation.hazard),
        moved(&body, MARGIN, MARGIN),
    )
}
