//! Numbers the parts of a tree, lays them out on sheets, and joins them by transfer symbols.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::Tree;
use super::layout::{
    self, Block, FIRST_HEIGHT, HEADER_HEIGHT, HEADER_WIDTH, SHEET_HEIGHT, SHEET_WIDTH,
};
use super::symbols::TRANSFER;
use crate::tree::svg::moved;

const GAP: f64 = 26.0;
/// Keeps the outer half of a line on the sheet.
const BORDER: f64 = 2.0;

pub(crate) struct Sheets {
    pub sheets: Vec<Sheet>,
    /// By node: the number of the transfer symbol that leads to it.
    pub transfer_of: Vec<Option<usize>>,
    pub has_transfers: bool,
}

/// The inside of an SVG picture, with its size.
#[derive(Default)]
pub(crate) struct Sheet {
    pub width: f64,
    pub height: f64,
    pub body: String,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// Of its transfer symbol. The top event's part has 0.
    number: usize,
    /// Counted from 1.
    sheet: usize,
    x: f64,
    y: f64,
}

impl Sheets {
    /// A transfer symbol links to the id `sheet-N`, after `prefix`.
    pub(crate) fn of(tree: &Tree<'_>, prefix: &str) -> Self {
        let layout::Parts { blocks, part_of } = layout::parts(tree);
        let top = blocks.len() - 1;
        let header = || Block {
            width: HEADER_WIDTH,
            height: HEADER_HEIGHT,
            anchor: HEADER_WIDTH / 2.0,
            ..Block::default()
        };
        let headed = |(part, block)| if part == top { block } else { header().over(block, 0.0) };
        let blocks: Vec<Block> = blocks.into_iter().enumerate().map(headed).collect();
        let order = reading_order(&blocks);
        let places = places(&blocks, &order);
        let mut sources = vec![BTreeSet::new(); blocks.len()];
        for (block, place) in blocks.iter().zip(&places) {
            block.transfers.iter().for_each(|it| _ = sources[it.part].insert(place.sheet));
        }
        let mut sheets: Vec<Sheet> = Vec::new();
        for &part in &order {
            let (block, place) = (&blocks[part], places[part]);
            let mut body = block.body.clone();
            for transfer in &block.transfers {
                body += &moved(&transfer_in(places[transfer.part], prefix), transfer.x, transfer.y);
            }
            if part != top {
                body += &moved(&transfer_out(place.number, &sources[part]), block.anchor, 0.0);
            }
            sheets.resize_with(place.sheet, Sheet::default);
            let sheet = &mut sheets[place.sheet - 1];
            sheet.body += &moved(&body, place.x + BORDER, place.y + BORDER);
            sheet.width = sheet.width.max((place.x + block.width + 2.0 * BORDER).ceil());
            sheet.height = sheet.height.max((place.y + block.height + 2.0 * BORDER).ceil());
        }
        let transfer_of = part_of.iter().map(|part| part.map(|it| places[it].number)).collect();
        Self { sheets, transfer_of, has_transfers: top > 0 }
    }
}

/// Breadth first from the top event's part, so that the numbers rise along each sheet.
fn reading_order(blocks: &[Block]) -> Vec<usize> {
    let (mut order, mut next) = (vec![blocks.len() - 1], 0);
    let mut is_met = vec![false; blocks.len()];
    while let Some(&part) = order.get(next) {
        let targets = blocks[part].transfers.iter().map(|transfer| transfer.part);
        order.extend(targets.filter(|&it| !std::mem::replace(&mut is_met[it], true)));
        next += 1;
    }
    debug_assert_eq!(order.len(), blocks.len());
    order
}

/// Fills each sheet with rows of parts, in their order.
fn places(blocks: &[Block], order: &[usize]) -> Vec<Place> {
    let mut places = vec![Place::default(); blocks.len()];
    let (mut next, mut bottom) = (Place { sheet: 1, ..Place::default() }, 0.0);
    for &part in order {
        let block = &blocks[part];
        if next.x > 0.0 && next.x + block.width > SHEET_WIDTH {
            (next.x, next.y) = (0.0, bottom + GAP);
        }
        let height = if next.sheet == 1 { FIRST_HEIGHT } else { SHEET_HEIGHT };
        if next.number > 0 && next.y + block.height > height {
            (next, bottom) = (Place { sheet: next.sheet + 1, x: 0.0, y: 0.0, ..next }, 0.0);
        }
        places[part] = next;
        bottom = f64::max(bottom, next.y + block.height);
        // Nothing stands beside the top event.
        next.x += if next.number == 0 { SHEET_WIDTH } else { block.width + GAP };
        next.number += 1;
    }
    places
}

fn triangle(number: usize) -> String {
    format!("<path class=\"condition\" d=\"{}\"/><text y=\"28\">{number}</text>", TRANSFER.path)
}

/// Below a gate that is developed elsewhere.
fn transfer_in(target: Place, prefix: &str) -> String {
    format!(
        "<a class=\"transfer-in\" href=\"#{prefix}sheet-{0}\">{1}<text y=\"45\">sheet {0}</text></a>",
        target.sheet,
        triangle(target.number)
    )
}

/// Above a part: the line leaves the triangle at its side.
fn transfer_out(number: usize, sources: &BTreeSet<usize>) -> String {
    let mut text = "from sheet".to_owned();
    let mut sources = sources.iter();
    sources.next().iter().for_each(|first| _ = write!(text, " {first}"));
    let more = match (sources.len(), sources.next()) {
        (1, Some(second)) => format!("and sheet {second}"),
        (0, _) => String::new(),
        (count, _) => format!("and {count} more"),
    };
    format!(
        "<g class=\"transfer-out\"><path d=\"M-34 16H0V{HEADER_HEIGHT}\"/>{}\
         <text class=\"left\" x=\"8\" y=\"20\">{text}</text><text class=\"left\" x=\"8\" y=\"34\">{more}</text></g>",
        moved(&triangle(number), -45.0, 0.0)
    )
}
