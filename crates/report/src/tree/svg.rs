//! The fault tree as a picture, with the symbols of IEC 61025.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;
use wherefore_system::explanation::{Cause, Chance, Explanation};
use wherefore_system::safety::Measure;

use super::factored::{self, Tree};
use super::{Gate, Node, absence_text, gates, notes};
use crate::figure::{chance_text, share_of, share_text};
use crate::markup::{escaped, wrapped};

/// Inputs that would be wider than this go on in a further row.
const PAGE_WIDTH: f64 = 1180.0;
const MIN_WIDTH: f64 = 420.0;
/// What fits on A4 when the smallest text has 7 pt. `page.css` has the scale.
pub(super) const PRINTED_WIDTH: f64 = 780.0;
const PRINTED_HEIGHT: f64 = 1060.0;
/// The font has a fixed width, so that text can be measured here.
pub(super) const CHARACTER: f64 = 7.3;
pub(super) const LINE: f64 = 15.0;
pub(super) const PADDING: f64 = 7.0;
const GAP: f64 = 14.0;
const STEM: f64 = 12.0;
const SYMBOL: f64 = 40.0;
const NAME_WIDTH: usize = 18;
const TEXT_WIDTH: usize = 30;
const NOTE_WIDTH: usize = 100;

/// Each starts at the top of its middle line, and is [`SYMBOL`] high.
const OR: &str = "M0 0Q20 12 20 44Q0 32 -20 44Q-20 12 0 0zM0 38V40";
const AND: &str = "M-20 40V20A20 20 0 0 1 20 20V40z";
const PRIORITY_AND: &str = "M-20 40V20A20 20 0 0 1 20 20V40zM-20 40L0 0L20 40";
const INHIBIT: &str = "M0 0L17 10V30L0 40L-17 30V10z";
const BASIC: &str = "M0 0A14 14 0 0 0 0 28A14 14 0 0 0 0 0z";
const HOUSE: &str = "M0 0L14 11V28H-14V11z";
const UNDEVELOPED: &str = "M0 0L20 14L0 28L-20 14z";

pub(crate) const STYLE: &str = "<style>\
.figure{font:12px ui-monospace,'DejaVu Sans Mono',Menlo,Consolas,monospace}\
.figure text{fill:var(--ink,#1b1f24);text-anchor:middle;white-space:pre}\
.figure path,.figure rect{fill:none;stroke:var(--ink,#1b1f24);stroke-width:1.2}\
.figure .solid{fill:var(--paper,#fff)}.figure .top{fill:var(--hazard-tint,#fde7e4)}\
.figure .cause{fill:var(--cause-tint,#e4eefb)}.figure .condition{fill:var(--absent-tint,#fdf3d7)}\
.figure .dashed{stroke-dasharray:4 3}.figure .strong{font-weight:700}.figure .left{text-anchor:start}\
.figure .faint{fill:var(--faint,#59636e);font-size:11px}.figure .sheet{fill:var(--paper,#fff);stroke:none}\
</style>";

/// A drawing whose top connects at `anchor`.
#[derive(Clone, Default)]
struct Block {
    width: f64,
    height: f64,
    anchor: f64,
    body: String,
}

pub(super) fn box_size(lines: &[String]) -> (f64, f64) {
    let longest = lines.iter().map(|line| line.width()).max().unwrap_or(0);
    (
        (longest as f64 * CHARACTER + 2.0 * PADDING).max(44.0).round(),
        lines.len() as f64 * LINE + 2.0 * PADDING - 2.0,
    )
}

pub(super) fn text_box(lines: &[String], class: &str, has_title: bool, radius: f64) -> String {
    let (width, height) = box_size(lines);
    let mut body =
        format!("<rect class=\"{class}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\"/>");
    for (index, line) in (0..).zip(lines) {
        let (class, y) = (
            if has_title && index == 0 { " class=\"strong\"" } else { "" },
            PADDING + 10.5 + LINE * f64::from(index),
        );
        let _ =
            write!(body, "<text{class} x=\"{}\" y=\"{y}\">{}</text>", width / 2.0, escaped(line));
    }
    body
}

pub(super) fn moved(body: &str, x: f64, y: f64) -> String {
    format!("<g transform=\"translate({x} {y})\">{body}</g>")
}

impl Block {
    fn text(lines: &[String], class: &str, has_title: bool) -> Self {
        let (width, height) = box_size(lines);
        Self { width, height, anchor: width / 2.0, body: text_box(lines, class, has_title, 0.0) }
    }

    fn symbol(path: &str, height: f64) -> Self {
        Self {
            width: SYMBOL,
            height,
            anchor: SYMBOL / 2.0,
            body: moved(&format!("<path class=\"solid\" d=\"{path}\"/>"), SYMBOL / 2.0, 0.0),
        }
    }

    /// With `lower` hanging from it on a line of this length.
    fn over(self, lower: Self, stem: f64) -> Self {
        let anchor = self.anchor.max(lower.anchor);
        let width = anchor + (self.width - self.anchor).max(lower.width - lower.anchor);
        let line = format!("<path d=\"M{anchor} {}v{stem}\"/>", self.height);
        let body = line
            + &moved(&self.body, anchor - self.anchor, 0.0)
            + &moved(&lower.body, anchor - lower.anchor, self.height + stem);
        Self { width, height: self.height + stem + lower.height, anchor, body }
    }

    /// Side by side under one line. Further rows hang from a line down the left side.
    fn inputs(blocks: Vec<Self>, room: f64, is_numbered: bool) -> Self {
        let mut rows: Vec<(f64, Vec<Self>)> = Vec::new();
        for block in blocks {
            match rows.last_mut() {
                Some((width, row)) if *width + GAP + block.width <= room => {
                    *width += GAP + block.width;
                    row.push(block);
                }
                _ => rows.push((block.width, vec![block])),
            }
        }
        let (mut all, indent, mut number) =
            (Self::default(), if rows.len() > 1 { GAP } else { 0.0 }, 0);
        for (width, row) in rows {
            let (top, mut x) =
                (if all.height > 0.0 { all.height + 2.0 * GAP } else { 0.0 }, indent);
            let (first, mut last) = (indent + row[0].anchor, 0.0);
            for block in row {
                (last, number) = (x + block.anchor, number + 1);
                let _ = write!(
                    all.body,
                    "<path d=\"M{last} {top}v{}\"/>{}",
                    STEM + 4.0,
                    moved(&block.body, x, top + STEM + 4.0)
                );
                if is_numbered {
                    let _ = write!(
                        all.body,
                        "<text class=\"faint left\" x=\"{}\" y=\"{}\">{number}</text>",
                        last + 4.0,
                        top + STEM
                    );
                }
                all.height = all.height.max(top + STEM + 4.0 + block.height);
                x += block.width + GAP;
            }
            let start = if indent > 0.0 { format!("M1 0V{top}") } else { format!("M{first} 0") };
            let _ = write!(all.body, "<path d=\"{start}H{last}\"/>");
            all.anchor = if top == 0.0 { ((first + last) / 2.0).round() } else { all.anchor };
            all.width = all.width.max(indent + width);
        }
        all
    }
}

fn draw(node: &Node, room: f64) -> Block {
    let leaf = |text: &str, symbol| {
        Block::text(&wrapped(text, NAME_WIDTH), "solid", false)
            .over(Block::symbol(symbol, 28.0), 5.0)
    };
    match node {
        Node::Always => leaf("no event is needed", HOUSE),
        Node::Basic(run) => leaf(&run.label(), BASIC),
        Node::Undeveloped(count) => leaf(&format!("{count} events"), UNDEVELOPED),
        Node::Gate(gate, children) => {
            let room = (room - GAP).max(MIN_WIDTH);
            let inputs = Block::inputs(
                children.iter().map(|child| draw(child, room)).collect(),
                room,
                *gate == Gate::PriorityAnd,
            );
            Block::symbol(if *gate == Gate::And { AND } else { PRIORITY_AND }, SYMBOL)
                .over(inputs, STEM)
        }
    }
}

fn titled(title: &str, chances: &[Chance], measure: Measure) -> Vec<String> {
    wrapped(title, 2 * TEXT_WIDTH)
        .into_iter()
        .chain(chances.iter().flat_map(|it| wrapped(&chance_text(it, measure, 4), 2 * TEXT_WIDTH)))
        .collect()
}

/// The gates and events of a cause, under the condition that its absences are.
fn draw_events(cause: &Cause, room: f64) -> Block {
    let mut tree = draw(&gates(cause), room);
    if !cause.absent.is_empty() {
        let lines: Vec<String> = cause
            .absent
            .iter()
            .flat_map(|absent| wrapped(&absence_text(cause, absent), TEXT_WIDTH))
            .collect();
        let ((width, height), mut gate) = (box_size(&lines), Block::symbol(INHIBIT, SYMBOL));
        let (left, stem) = (SYMBOL + GAP, (height - SYMBOL).max(0.0) + STEM);
        let _ = write!(
            gate.body,
            "<path d=\"M37 20H{left}\"/>{}",
            moved(
                &text_box(&lines, "condition", false, 13.0),
                left,
                (20.0 - height / 2.0).max(0.0)
            )
        );
        gate.width = left + width;
        tree = gate.over(tree, stem);
    }
    tree
}

/// With `links`, it leads to the cause's part of the page, whose id starts with that.
fn draw_head(index: usize, whole: &Explanation, links: Option<&str>) -> Block {
    let cause = &whole.causes[index];
    let share =
        share_of(cause, whole).map(|it| format!(": {}", share_text(it))).unwrap_or_default();
    let note = match (cause.extends, cause.verified) {
        (_, false) => " (not verified)".into(),
        (Some(minimal), _) => format!(", extends {}", minimal + 1),
        (None, _) => String::new(),
    };
    let mut head = Block::text(
        &titled(&format!("Cause {}{share}{note}", index + 1), &cause.probability, whole.measure),
        "cause",
        true,
    );
    if let Some(prefix) = links {
        head.body = format!(
            "<a href=\"#{prefix}cause-{0}\" aria-label=\"Show cause {0}\">{1}</a>",
            index + 1,
            head.body
        );
    }
    head
}

fn legend(explanation: &Explanation) -> Block {
    let entries = [
        (OR, "any of"),
        (AND, "all of"),
        (PRIORITY_AND, "all, in order"),
        (INHIBIT, "only if"),
        (BASIC, "event"),
    ];
    let mut legend = Block { height: 31.0, ..Block::default() };
    for (path, meaning) in entries {
        let symbol = format!(
            "<path class=\"solid\" transform=\"scale(.5)\" d=\"{path}\"/><text class=\"faint left\" x=\"16\" y=\"14\">{meaning}</text>"
        );
        legend.body += &moved(&symbol, legend.width + 10.0, 0.0);
        legend.width += 46.0 + meaning.len() as f64 * CHARACTER;
    }
    for line in notes(explanation).iter().flat_map(|note| wrapped(note, NOTE_WIDTH)) {
        legend.height += LINE;
        legend.width = legend.width.max(line.chars().count() as f64 * CHARACTER);
        let y = legend.height - 4.0;
        let _ =
            write!(legend.body, "<text class=\"faint left\" y=\"{y}\">{}</text>", escaped(&line));
    }
    legend
}

/// The hazard over these causes.
fn draw_top(explanation: &Explanation, causes: Vec<Block>, room: f64) -> Block {
    let Explanation { hazard, probability, measure, .. } = explanation;
    let top = Block::text(&titled(hazard, probability, *measure), "top", true);
    if causes.is_empty() {
        return top;
    }
    top.over(Block::symbol(OR, SYMBOL).over(Block::inputs(causes, room, false), STEM + 4.0), STEM)
}

/// The tree with its legend below, as the size of the picture and its content.
fn framed(tree: &Block, legend: &Block) -> (f64, f64, String) {
    let (width, height) =
        (tree.width.max(legend.width) + 2.0 * GAP, tree.height + legend.height + 4.0 * GAP);
    let upper = moved(&tree.body, ((width - tree.width) / 2.0).round(), GAP);
    (width, height, upper + "\n" + &moved(&legend.body, GAP, tree.height + 3.0 * GAP))
}

/// The tree for the page, on sheets that each fit on paper. Each has the hazard over some of the
/// causes, which link to the ids that start with `prefix`.
pub(crate) fn tree_sheets(explanation: &Explanation, prefix: &str) -> Vec<String> {
    let (room, legend) = (PRINTED_WIDTH - 3.0 * GAP, legend(explanation));
    let sheet = |causes: &[Block]| framed(&draw_top(explanation, causes.to_vec(), room), &legend);
    let fits = |causes: &[Block]| {
        let (width, height, _) = sheet(causes);
        width <= PRINTED_WIDTH && height <= PRINTED_HEIGHT
    };
    let mut sheets = vec![Vec::new()];
    for (index, cause) in explanation.causes.iter().enumerate() {
        let head = draw_head(index, explanation, Some(prefix));
        let mut block = head.clone().over(draw_events(cause, room - 2.0 * GAP), STEM);
        // The cause's own part of the page has what no sheet has room for.
        if !fits(std::slice::from_ref(&block)) {
            block = head.over(draw(&Node::Undeveloped(cause.events.len()), room), STEM);
        }
        let last = sheets.len() - 1;
        sheets[last].push(block);
        if sheets[last].len() > 1 && !fits(&sheets[last]) {
            let moved_on = Vec::from_iter(sheets[last].pop());
            sheets.push(moved_on);
        }
    }
    let picture = |causes: &Vec<Block>| {
        let (width, height, body) = sheet(causes);
        format!(
            "<svg class=\"figure\" role=\"group\" aria-label=\"Fault tree\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">{body}</svg>"
        )
    };
    sheets.iter().map(picture).collect()
}

pub fn svg(explanation: &Explanation) -> String {
    if let Some(tree) = Tree::of(explanation) {
        return factored::svg(&tree);
    }
    let causes = explanation.causes.iter().enumerate().map(|(index, cause)| {
        draw_head(index, explanation, None).over(draw_events(cause, PAGE_WIDTH - 2.0 * GAP), STEM)
    });
    let tree = draw_top(explanation, causes.collect(), PAGE_WIDTH);
    let (width, height, body) = framed(&tree, &legend(explanation));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"figure\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\
         <title>Fault tree of {}</title>{STYLE}<rect class=\"sheet\" width=\"100%\" height=\"100%\"/>\n{body}</svg>\n",
        escaped(&explanation.hazard),
    )
}
