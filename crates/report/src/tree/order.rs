//! A cause's order as a diagram. An arrow leads from each event to those that wait for it, and what
//! must not happen is a box of its own, tied by dashed lines to the events at its ends.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use maud::{Markup, PreEscaped, html};
use wherefore_system::explanation::Cause;

use super::layers::{Item, Layers, layers};
use super::svg::{PRINTED_WIDTH, box_size, moved, text_box};
use super::{MAX_STEPS, Run, absence_text, runs};
use crate::markup::wrapped;

const NAME_WIDTH: usize = 26;
const ABSENCE_WIDTH: usize = 44;
/// The rest of the paper's width is for the edges that pass a row.
const ROOM: f64 = 620.0;
const MARGIN: f64 = 6.0;

#[derive(Default)]
struct Graph {
    items: Vec<Item>,
    labels: Vec<Vec<String>>,
    is_absence: Vec<bool>,
}

fn precedes(runs: &[Run<'_>], first: usize, second: usize) -> bool {
    let mut follows = vec![false; runs.len()];
    for (index, run) in runs.iter().enumerate() {
        follows[index] = run.earlier.iter().any(|&it| it == first || follows[it]);
    }
    follows[second]
}

impl Graph {
    fn of(cause: &Cause, runs: &[Run<'_>], places: &[usize]) -> Self {
        // By the run that ends them, which is past the last if none does, and the run that starts them.
        let mut absences = BTreeMap::<_, Vec<String>>::new();
        // These hang below both their ends, since a box in between would put the two in an order.
        let mut unordered = BTreeMap::<_, Vec<String>>::new();
        for absent in &cause.absent {
            let [start, end] = [absent.after, absent.before].map(|it| it.map(|at| places[at]));
            let lines = match start.zip(end) {
                Some((start, end)) if !precedes(runs, start, end) => {
                    unordered.entry(BTreeSet::from([start, end])).or_default()
                }
                _ => absences.entry((end.unwrap_or(runs.len()), start)).or_default(),
            };
            lines.extend(wrapped(&absence_text(cause, absent), ABSENCE_WIDTH));
        }
        let (mut graph, mut item_of) = (Self::default(), Vec::new());
        for index in 0..=runs.len() {
            let earlier = runs.get(index).into_iter().flat_map(|run| &run.earlier);
            let events: Vec<usize> = earlier.map(|&it| item_of[it]).collect();
            let mut earlier = events.clone();
            for (&(_, start), lines) in absences.range((index, None)..(index + 1, None)) {
                let start = Vec::from_iter(start.map(|it| item_of[it]));
                earlier.push(graph.add(lines.clone(), true, start, events.clone()));
            }
            if let Some(run) = runs.get(index) {
                let lines = wrapped(&run.label(), NAME_WIDTH);
                item_of.push(graph.add(lines, false, earlier, Vec::new()));
            }
        }
        for (ends, lines) in unordered {
            graph.add(lines, true, ends.into_iter().map(|it| item_of[it]).collect(), Vec::new());
        }
        graph
    }

    fn add(
        &mut self,
        lines: Vec<String>,
        is_absence: bool,
        earlier: Vec<usize>,
        not_above: Vec<usize>,
    ) -> usize {
        self.items.push(Item { size: box_size(&lines), earlier, not_above });
        self.labels.push(lines);
        self.is_absence.push(is_absence);
        self.items.len() - 1
    }
}

pub(crate) fn order_diagram(cause: &Cause) -> Option<Markup> {
    let (runs, places) = runs(cause, &cause.absent);
    if runs.is_empty() || runs.len() > MAX_STEPS {
        return None;
    }
    let graph = Graph::of(cause, &runs, &places);
    let Layers { corners, edges, size } = layers(&graph.items, ROOM);
    let mut body = String::new();
    for edge in edges {
        let points = Vec::from_iter(edge.points.iter().map(|(x, y)| format!("{x} {y}")));
        let is_tie = edge.ends.iter().any(|&it| graph.is_absence[it]);
        let (class, head) = if is_tie { ("dashed", "") } else { ("edge", "m-4 -6l4 6l4 -6") };
        let _ = write!(body, "<path class=\"{class}\" d=\"M{}{head}\"/>", points.join("L"));
    }
    for (index, (x, y)) in corners.into_iter().enumerate() {
        let (class, radius) =
            if graph.is_absence[index] { ("condition", 13.0) } else { ("solid", 4.0) };
        body += &moved(&text_box(&graph.labels[index], class, false, radius), x, y);
    }
    let (width, height) = (size.0 + 2.0 * MARGIN, size.1 + 2.0 * MARGIN);
    let is_too_wide = width > PRINTED_WIDTH;
    Some(html! {
        h3 { "Order" }
        p.faint {
            "Only arrows order the events."
            @if !cause.absent.is_empty() { " Dashed lines tie what must not happen to the ends of its interval." }
        }
        div.picture.order.too-wide[is_too_wide] {
            svg.figure role="img" aria-label="The order of the events" width=(width) height=(height) viewBox={"0 0 " (width) " " (height)} {
                (PreEscaped(moved(&body, MARGIN, MARGIN)))
            }
            @if is_too_wide { (in_words(cause, &runs)) }
        }
    })
}

/// For paper, where the diagram would be too small to read.
fn in_words(cause: &Cause, runs: &[Run<'_>]) -> Markup {
    html! {
        ul.in-words {
            @for run in runs { li {
                code { (run.label()) }
                @for (number, &it) in run.earlier.iter().enumerate() {
                    (if number == 0 { " after " } else { " and " }) code { (runs[it].label()) }
                }
            } }
            @for absent in &cause.absent { li { (absence_text(cause, absent)) } }
        }
    }
}
