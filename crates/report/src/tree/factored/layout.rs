//! Cuts a tree into parts that each fit a sheet, and draws them. Sizes are in the units of a font of 12.
//!
//! Gates are drawn from the leaves up. One that is shared or has grown too large becomes a part of
//! its own, and a transfer symbol stands for it. Inputs that outgrow a sheet go on in a further part.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::symbols::{self, Symbol, TRANSFER};
use super::{Tree, is_event};
use crate::markup::wrapped_name;
use crate::text::{plain, shortened};
use crate::tree::svg::{CHARACTER, LINE, box_size, moved, text_box};

/// At 178 mm, which A4 has room for, the text is 7.5 pt.
pub(super) const SHEET_WIDTH: f64 = 796.0;
pub(super) const SHEET_HEIGHT: f64 = 1140.0;
/// The first sheet shares its page with the heading and the legend.
pub(super) const FIRST_HEIGHT: f64 = 940.0;
/// A taller gate is a part of its own. This also limits the depth of a part.
const INLINE_HEIGHT: f64 = 560.0;
const INDENT: f64 = 12.0;
const ROW_WIDTH: f64 = SHEET_WIDTH - INDENT;
const GAP: f64 = 8.0;
const ROW_GAP: f64 = 14.0;
const STEM: f64 = 6.0;
const DROP: f64 = 14.0;
/// Six boxes of the least width fill a row. Long texts get wider ones, up to the greatest.
const BOX_COLUMNS: std::ops::RangeInclusive<usize> = 15..=36;
/// A box shows this many characters of a name or a label.
const MAX_TEXT: usize = 240;
/// The room for the transfer symbol above a part, with the sheets that lead to it.
pub(super) const HEADER_WIDTH: f64 = 250.0;
pub(super) const HEADER_HEIGHT: f64 = 40.0;
/// The room for the row that leads to further inputs.
const FOOTER_HEIGHT: f64 = 95.0;

/// A drawing whose top connects at `anchor`.
#[derive(Default)]
pub(super) struct Block {
    pub width: f64,
    pub height: f64,
    pub anchor: f64,
    pub body: String,
    /// They are drawn last, when the parts have their numbers and sheets.
    pub transfers: Vec<Transfer>,
}

pub(super) struct Transfer {
    pub x: f64,
    pub y: f64,
    pub part: usize,
}

pub(super) struct Parts {
    /// The top event's is the last.
    pub blocks: Vec<Block>,
    /// By node.
    pub part_of: Vec<Option<usize>>,
}

impl Block {
    /// The texts are wrapped, and the figures follow them.
    fn text(texts: &[&str], figures: &[String], class: &str) -> Self {
        let texts: Vec<String> = texts.iter().map(|it| shortened(&plain(it), MAX_TEXT)).collect();
        let area: usize = texts.iter().map(|text| text.width()).sum();
        let (least, most) = BOX_COLUMNS.into_inner();
        let columns = if class == "top" { most } else { (area * 6).isqrt().clamp(least, most) };
        let mut lines: Vec<String> =
            texts.iter().flat_map(|it| wrapped_name(it, columns)).collect();
        lines.extend_from_slice(figures);
        Self::lines(&lines, class)
    }

    fn lines(lines: &[String], class: &str) -> Self {
        let (width, height) = box_size(lines);
        let body = text_box(lines, class, false, 0.0);
        Self { width, height, anchor: width / 2.0, body, transfers: Vec::new() }
    }

    fn symbol(symbol: Symbol, tag: Option<String>) -> Self {
        let anchor = symbols::WIDTH / 2.0;
        let mut body = format!("<path class=\"solid\" d=\"{}\"/>", symbol.path);
        let mut width = symbols::WIDTH;
        match tag {
            Some(tag) if tag.len() <= 4 => _ = write!(body, "<text y=\"25\">{tag}</text>"),
            Some(tag) => {
                width += tag.len() as f64 * CHARACTER;
                let _ = write!(body, "<text class=\"left\" x=\"{anchor}\" y=\"25\">{tag}</text>");
            }
            None => {}
        }
        let body = moved(&body, anchor, 0.0);
        Self { width, height: symbol.height.into(), anchor, body, transfers: Vec::new() }
    }

    /// The room for a transfer symbol, with the name of its sheet below.
    fn transfer(part: usize) -> Self {
        let (width, height) = (10.0 * CHARACTER, f64::from(TRANSFER.height) + LINE);
        let transfers = vec![Transfer { x: width / 2.0, y: 0.0, part }];
        Self { width, height, anchor: width / 2.0, body: String::new(), transfers }
    }

    pub(super) fn place(&mut self, other: Self, x: f64, y: f64) {
        self.body += &moved(&other.body, x, y);
        let shifted = |it: Transfer| Transfer { x: it.x + x, y: it.y + y, ..it };
        self.transfers.extend(other.transfers.into_iter().map(shifted));
        self.width = self.width.max(x + other.width);
        self.height = self.height.max(y + other.height);
    }

    /// With `lower` hanging from it on a line of this length.
    pub(super) fn over(self, lower: Self, stem: f64) -> Self {
        let anchor = self.anchor.max(lower.anchor);
        let (top, upper_x, lower_x) = (self.height, anchor - self.anchor, anchor - lower.anchor);
        let body = format!("<path d=\"M{anchor} {top}v{stem}\"/>");
        let mut both = Self { anchor, body, ..Self::default() };
        both.place(self, upper_x, 0.0);
        both.place(lower, lower_x, top + stem);
        both
    }

    /// With the rows below it. The first hangs from its stem, and the others from a line at the left.
    fn over_rows(self, rows: Vec<Row>) -> Self {
        let is_wrapped = rows.len() > 1;
        let (mut all, mut span) = (Self::default(), (0.0, 0.0));
        for row in rows {
            let top = if all.height > 0.0 { all.height + ROW_GAP } else { 0.0 };
            let mut x = if is_wrapped { INDENT } else { 0.0 };
            let (first, mut last) = (x + row.inputs[0].anchor, 0.0);
            for input in row.inputs {
                last = x + input.anchor;
                let _ = write!(all.body, "<path d=\"M{last} {top}v{DROP}\"/>");
                let width = input.width;
                all.place(input, x, top + DROP);
                x += width + GAP;
            }
            if top == 0.0 {
                span = (first, last);
            } else {
                let _ = write!(all.body, "<path d=\"M1 0V{top}H{last}\"/>");
            }
        }
        // What stands above must not stick out at a side of a full row.
        let margin = (self.width - self.anchor).max(self.anchor).max(HEADER_WIDTH / 2.0);
        all.anchor = ((span.0 + span.1) / 2.0).round();
        if all.width >= 2.0 * margin {
            all.anchor = all.anchor.clamp(margin, all.width - margin);
        }
        let left = if is_wrapped { 1.0 } else { all.anchor.min(span.0) };
        let _ = write!(all.body, "<path d=\"M{left} 0H{}\"/>", all.anchor.max(span.1));
        self.over(all, 2.0 * STEM)
    }

    /// With its position among the inputs beside the line above it.
    fn numbered(mut self, number: usize) -> Self {
        let x = self.anchor + 4.0;
        let _ = write!(self.body, "<text class=\"left\" x=\"{x}\" y=\"-2\">{number}</text>");
        self
    }
}

#[derive(Default)]
struct Row {
    inputs: Vec<Block>,
    width: f64,
    height: f64,
}

fn rows(inputs: Vec<Block>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for input in inputs {
        if rows.last().is_none_or(|row| row.width + input.width > ROW_WIDTH) {
            rows.push(Row::default());
        }
        let last = rows.len() - 1;
        let row = &mut rows[last];
        row.width += input.width + GAP;
        row.height = row.height.max(DROP + input.height + ROW_GAP);
        row.inputs.push(input);
    }
    rows
}

struct Drawer<'a> {
    tree: &'a Tree<'a>,
    parts: Parts,
    /// The gates that wait for their one parent.
    waiting: Vec<Option<Block>>,
}

pub(super) fn parts(tree: &Tree<'_>) -> Parts {
    let parts = Parts { blocks: Vec::new(), part_of: vec![None; tree.nodes.len()] };
    let mut drawer = Drawer { tree, parts, waiting: tree.nodes.iter().map(|_| None).collect() };
    for (index, _) in tree.used().rev().filter(|it| it.0 > 0 && !it.1.inputs.is_empty()) {
        let block = drawer.gate(index, drawer.caption(index), SHEET_HEIGHT - HEADER_HEIGHT);
        if tree.is_shared_gate(index) || block.width > ROW_WIDTH || block.height > INLINE_HEIGHT {
            drawer.parts.part_of[index] = Some(drawer.add_part(block));
        } else {
            drawer.waiting[index] = Some(block);
        }
    }
    let top = drawer.top();
    drawer.add_part(top);
    drawer.parts
}

impl Drawer<'_> {
    fn add_part(&mut self, block: Block) -> usize {
        debug_assert!(block.width <= SHEET_WIDTH, "a part is {} wide", block.width);
        self.parts.blocks.push(block);
        self.parts.blocks.len() - 1
    }

    fn top(&mut self) -> Block {
        let (tree, node) = (self.tree, &self.tree.nodes[0]);
        let mut texts = tree.heading();
        if node.inputs.is_empty() {
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            return Block::text(&texts, &[], "top").over(self.input(0), DROP);
        }
        let name = node.name.iter().filter(|name| **name != tree.analysis.explanation.hazard);
        texts.splice(1..1, name.chain(&node.label).cloned());
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let figures = if tree.analysis.figure().is_some() { Vec::new() } else { tree.figures(0) };
        self.gate(0, Block::text(&texts, &figures, "top"), FIRST_HEIGHT)
    }

    fn caption(&self, index: usize) -> Block {
        let (node, title) = (&self.tree.nodes[index], self.tree.title(index));
        let (label, figures) = (self.tree.label(index), self.tree.figures(index));
        if node.inputs.is_empty() || node.name.is_some() || label.is_some() {
            let class = if is_event(node) { "solid" } else { "cause" };
            return Block::text(
                &Vec::from_iter([&*title].into_iter().chain(label)),
                &figures,
                class,
            );
        }
        match self.parts.part_of[index] {
            // A bare number would not tell what the transfer stands for.
            Some(_) => {
                Block::text(&[&format!("{title}: {}", self.tree.gist(index, 1))], &figures, "cause")
            }
            None => Block::lines(&[[vec![title], figures].concat().join(", ")], "cause"),
        }
    }

    fn input(&mut self, index: usize) -> Block {
        let below = match self.parts.part_of[index] {
            Some(part) => Block::transfer(part),
            None => match self.waiting[index].take() {
                Some(gate) => return gate,
                None => Block::symbol(symbols::of(&self.tree.nodes[index]), None),
            },
        };
        self.caption(index).over(below, STEM)
    }

    fn gate(&mut self, index: usize, caption: Block, height: f64) -> Block {
        let node = &self.tree.nodes[index];
        let head = caption.over(Block::symbol(symbols::of(node), symbols::tag(node)), STEM);
        let mut inputs = Vec::new();
        for (number, &input) in (1..).zip(&node.inputs) {
            let block = self.input(input);
            inputs.push(if symbols::is_ordered(node) { block.numbered(number) } else { block });
        }
        let title = shortened(&plain(&self.tree.title(index)), *BOX_COLUMNS.start());
        let gate = symbols::of(node).meaning.split(':').next().unwrap_or_default();
        let note = |first: usize| {
            let text = format!("{title} ({gate}), from input {first} of {}", node.inputs.len());
            Block::lines(&[text], "solid dashed")
        };
        // Each entry is what stands above some rows, with those rows and the number of their first input.
        let mut pieces: Vec<(Block, Vec<Row>, usize)> = Vec::new();
        let (mut room, mut count) = (height - head.height - 2.0 * STEM, 0);
        let (mut above, mut filled, mut first) = (head, Vec::new(), 1);
        let rows = rows(inputs);
        let mut rest: f64 = rows.iter().map(|row| row.height).sum();
        for row in rows {
            if !filled.is_empty() && rest > room && row.height + FOOTER_HEIGHT > room {
                pieces.push((above, std::mem::take(&mut filled), first));
                (above, first) = (note(count + 1), count + 1);
                room = SHEET_HEIGHT - HEADER_HEIGHT - above.height - 2.0 * STEM;
            }
            (room, rest) = (room - row.height, rest - row.height);
            count += row.inputs.len();
            filled.push(row);
        }
        let mut block = above.over_rows(filled);
        for (above, mut filled, start) in pieces.into_iter().rev() {
            let onward = note(first).over(Block::transfer(self.add_part(block)), STEM);
            filled.push(Row { inputs: vec![onward], ..Row::default() });
            (block, first) = (above.over_rows(filled), start);
        }
        block
    }
}
