//! A cause's order as a diagram: time runs down, and absences are brackets at the side.

use std::fmt::Write;

use wherefore_system::explanation::Cause;

use super::svg::{CHARACTER, box_size, moved, text_box};
use super::{MAX_STEPS, absence_text, runs};
use crate::markup::{escaped, wrapped};

const NAME_WIDTH: usize = 26;
const GAP: f64 = 24.0;
const BRACKET: f64 = 14.0;

/// It uses the style of the tree on the same page.
pub(crate) fn order_diagram(cause: &Cause) -> Option<String> {
    let (runs, places) = runs(cause, &cause.absent);
    if runs.is_empty() || runs.len() > MAX_STEPS {
        return None;
    }
    // A run continues the lane of an earlier one where it can.
    let (mut cells, mut lane_ends) = (Vec::<(usize, usize)>::new(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        let row = run.earlier.iter().map(|&it| cells[it].0 + 1).max().unwrap_or(0);
        let ends = run
            .earlier
            .iter()
            .filter(|&&it| lane_ends[cells[it].1] == it)
            .max_by_key(|&&it| cells[it].0);
        let lane = ends.map_or(lane_ends.len(), |&it| cells[it].1);
        lane_ends.resize(lane_ends.len().max(lane + 1), index);
        lane_ends[lane] = index;
        cells.push((row, lane));
    }
    let labels: Vec<Vec<String>> =
        runs.iter().map(|run| wrapped(&run.label(), NAME_WIDTH)).collect();
    let sizes: Vec<(f64, f64)> = labels.iter().map(|lines| box_size(lines)).collect();
    let (lane, row) = sizes.iter().fold((0.0, 0.0), |(width, height), size| {
        (f64::max(width, size.0 + GAP), f64::max(height, size.1 + GAP))
    });
    let centre =
        |run: usize| ((cells[run].1 as f64 + 0.5) * lane, (cells[run].0 as f64 + 0.5) * row);
    let (mut body, right) = (String::new(), lane_ends.len() as f64 * lane);
    let height = (cells.iter().map(|cell| cell.0).max().unwrap_or(0) + 1) as f64 * row;
    for (index, run) in runs.iter().enumerate() {
        let (x, y) = (centre(index).0, centre(index).1 - sizes[index].1 / 2.0);
        for &earlier in &run.earlier {
            let (from_x, from_y) = (centre(earlier).0, centre(earlier).1 + sizes[earlier].1 / 2.0);
            let _ = write!(
                body,
                "<path d=\"M{from_x} {from_y}V{}H{x}V{y}m-4 -6l4 6l4 -6\"/>",
                y - GAP * 0.6
            );
        }
    }
    for (index, lines) in labels.iter().enumerate() {
        body += &moved(
            &text_box(lines, "solid", false, 4.0),
            centre(index).0 - sizes[index].0 / 2.0,
            centre(index).1 - sizes[index].1 / 2.0,
        );
    }
    let (text_x, mut width, mut label_ys) =
        (right + BRACKET * (cause.absent.len() + 1) as f64, right, Vec::<f64>::new());
    for (number, absent) in (1..).zip(&cause.absent) {
        let y =
            |end: Option<usize>, open: f64| end.map_or(open, |position| centre(places[position]).1);
        let (from, to, x) = (
            y(absent.after, 2.0),
            y(absent.before, height - 2.0),
            right + BRACKET * f64::from(number),
        );
        let mut label_y = (from + to) / 2.0;
        while label_ys.iter().any(|other| (other - label_y).abs() < 15.0) {
            label_y += 8.0;
        }
        label_ys.push(label_y);
        let text = absence_text(cause, absent);
        width = width.max(text_x + text.chars().count() as f64 * CHARACTER);
        let _ = write!(
            body,
            "<path class=\"dashed\" d=\"M{} {from}H{x}V{to}h-8\"/><text class=\"left\" x=\"{text_x}\" y=\"{}\">{}</text>",
            x - 8.0,
            label_y + 4.0,
            escaped(&text)
        );
    }
    let height = label_ys.iter().fold(height, |height, y| height.max(y + 10.0));
    Some(format!(
        "<svg class=\"figure\" role=\"img\" aria-label=\"The order of the events\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">{body}</svg>"
    ))
}
