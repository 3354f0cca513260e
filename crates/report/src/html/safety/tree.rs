//! The fault tree: an outline that folds for the screen, and sheets for paper.

use std::collections::BTreeMap;

use maud::{Markup, PreEscaped, html};

use crate::figure::{number, share_text};
use crate::html::table::bar;
use crate::safety::Analysis;
use crate::text::counted;
use crate::tree::factored::symbols::{self, Symbol, TRANSFER};
use crate::tree::factored::{Sheets, Tree};

/// A tree of up to this many nodes starts unfolded.
const SMALL: usize = 30;
/// From this depth on, the outline follows the transfers of the sheets. A sheet holds few levels, so
/// this limits the indentation and the recursion.
const DEEP: usize = 5;

/// A gate names this many of its inputs, so that it can be told from others while it is folded.
const NAMED_INPUTS: usize = 3;

struct Outline<'a> {
    tree: &'a Tree<'a>,
    transfer_of: &'a [Option<usize>],
    prefix: &'a str,
    /// The gates that are still to be shown apart, by the numbers of their transfers.
    pending: BTreeMap<usize, usize>,
    is_met: Vec<bool>,
}

pub(super) fn section(analysis: Analysis<'_>, prefix: &str) -> Markup {
    let Some(tree) = Tree::of(analysis.explanation) else { return html! {} };
    let Sheets { sheets, transfer_of, has_transfers } = Sheets::of(&tree, prefix);
    let is_met = vec![false; tree.nodes.len()];
    let mut outline = Outline {
        tree: &tree,
        transfer_of: &transfer_of,
        prefix,
        pending: BTreeMap::new(),
        is_met,
    };
    let top = outline.node(0, 0);
    let mut apart = BTreeMap::new();
    while let Some((number, index)) = outline.pending.pop_first() {
        apart.insert(number, outline.node(index, 0));
    }
    html! {
        section.tree.paged[sheets.len() > 1] {
            h2 { "Fault tree" }
            @for caveat in tree.caveats() { p.key { (caveat) } }
            @if let Some(key) = tree.key() { p.key { (key) } }
            p.legend { @for symbol in symbols::used_in(&tree, has_transfers) { span { (icon(symbol)) (symbol.meaning) } } }
            details.sheets open[sheets.len() == 1] {
                summary { "The drawing, on " (counted(sheets.len() as u64, "sheet")) }
                @for (number, sheet) in (1..).zip(&sheets) {
                    figure id={(prefix) "sheet-" (number)} {
                        @if sheets.len() > 1 { figcaption { "Sheet " (number) " of " (sheets.len()) } }
                        div.scroller {
                            svg.figure role="group" aria-label={"Fault tree, sheet " (number)} style={"--width:" (sheet.width)}
                                viewBox={"0 0 " (sheet.width) " " (sheet.height)} { (PreEscaped(&sheet.body)) }
                        }
                    }
                }
            }
            div.outline {
                div.controls { button data-open="true" { "Unfold all" } button data-open="false" { "Fold all" } }
                ul { li { (top) } }
                @if !apart.is_empty() { h3 { "Transferred gates" } ul { @for gate in apart.values() { li { (gate) } } } }
            }
        }
    }
}

fn icon(symbol: Symbol) -> Markup {
    let top = i32::from(symbol.height) / 2 - 19;
    html! { svg.icon aria-hidden="true" viewBox={"-25 " (top) " 50 42"} { path d=(symbol.path) {} } }
}

impl Outline<'_> {
    fn node(&mut self, index: usize, depth: usize) -> Markup {
        let node = &self.tree.nodes[index];
        if node.inputs.is_empty() {
            return html! { div.row { (icon(symbols::of(node))) (self.caption(index, None)) } };
        }
        let transfer = self.transfer_of[index];
        let is_apart = depth > 0 && (depth >= DEEP || self.tree.is_shared_gate(index));
        if let Some(number) = transfer.filter(|_| is_apart) {
            if !std::mem::replace(&mut self.is_met[index], true) {
                self.pending.insert(number, index);
            }
            let link =
                html! { a href={"#" (self.prefix) "transfer-" (number)} { "transfer " (number) } };
            return html! { div.row { (icon(TRANSFER)) (self.caption(index, Some(link))) } };
        }
        let transfer = transfer.filter(|_| depth == 0);
        let id = transfer.map(|number| format!("{}transfer-{number}", self.prefix));
        let mark = transfer.map(|number| html! { b { "transfer " (number) } });
        html! {
            details.top[index == 0] id=[id] open[index == 0 || self.tree.nodes.len() <= SMALL] {
                summary.row { (icon(symbols::of(node))) (self.caption(index, mark)) }
                ul.ordered[symbols::is_ordered(node)] { @for &input in &node.inputs { li { (self.node(input, depth + 1)) } } }
            }
        }
    }

    fn caption(&self, index: usize, transfer: Option<Markup>) -> Markup {
        let node = &self.tree.nodes[index];
        html! {
            span.name {
                @if let Some(transfer) = transfer { (transfer) ": " }
                code { (self.tree.title(index)) }
                @if let Some(label) = self.tree.label(index) { " " (label) }
                @if !node.inputs.is_empty() { " " span.faint { (self.tree.gist(index, NAMED_INPUTS)) } }
            }
            @if let Some(value) = node.probability { span.number { "P = " (number(value, 3)) } }
            @if let Some(share) = node.share { (bar(Some(share), &share_text(share))) }
        }
    }
}
