//! What a print statement adds to the lines that formulas see.

use wherefore_program::{ExprId, NumberFormat, Piece, Program, Type};

use crate::RuleSystem;
use crate::alphabet::lines;

/// Stands for the one number of a statement that is not constant.
const HOLE: char = '\u{FFFC}';

/// The letters that name a line, as a bit for each of the system's.
pub(super) struct Line {
    pub(super) letters: u64,
    /// Other letters, for when the line's number has a certain value.
    pub(super) cases: Vec<Case>,
}

pub(super) struct Case {
    pub(super) number: ExprId,
    pub(super) value: i64,
    pub(super) letters: u64,
}

pub(super) fn letters_among(system: &RuleSystem, names: &[String]) -> u64 {
    let named =
        system.atoms.letters.iter().zip(0..64).filter(|(atom, _)| names.contains(&atom.text));
    named.map(|(_, bit)| 1 << bit).sum()
}

/// False only if no formula names a line of the statement.
pub(crate) fn may_print_letter(system: &RuleSystem, pieces: &[Piece]) -> bool {
    let is_named = |line: &Line| line.letters != 0 || !line.cases.is_empty();
    match (system.atoms.letters.len(), system.names.observed.template(pieces)) {
        (0, _) => false,
        (_, Some(Ok(template))) => {
            let mut patterns = system.names.observed.patterns.iter();
            patterns.any(|it| template.demands(&system.program, it).is_some())
        }
        (count, _) => {
            count > 64 || lines_of(system, pieces).map_or(true, |it| it.iter().any(is_named))
        }
    }
}

/// Whether a statement prints anything, if its text alone tells.
pub(super) fn is_printing(program: &Program, pieces: &[Piece]) -> Option<bool> {
    let is_filled = |piece: &Piece| match *piece {
        Piece::Text(ref text) => Some(!text.is_empty()),
        Piece::Value(id) => program.exprs.ty(id).is_arithmetic().then_some(true),
        Piece::Formatted(_, format) => (format.precision != Some(0)).then_some(true),
        Piece::Character(_) | Piece::Unrendered => Some(true),
        Piece::String(_) => None,
    };
    match pieces.iter().any(|piece| is_filled(piece) == Some(true)) {
        true => Some(true),
        false => pieces.iter().all(|piece| is_filled(piece).is_some()).then_some(false),
    }
}

/// The lines of a statement that prints whole lines, with at most one number in them.
pub(super) fn lines_of(system: &RuleSystem, pieces: &[Piece]) -> Result<Vec<Line>, &'static str> {
    const INTRICATE: &str = "a statement prints more than fixed text and one number";
    if let Some(template) = system.names.observed.template(pieces) {
        // Its letters come from `observed`.
        return template
            .map(|_| vec![Line { letters: 0, cases: Vec::new() }])
            .map_err(|()| INTRICATE);
    }
    let (program, mut text, mut varying) = (&system.program, String::new(), None);
    let render = |piece: &Piece, ty: Type, value: i64| match *piece {
        Piece::Formatted(_, format) => format.render(ty, value),
        Piece::Character(_) => char::from(value as u8).to_string(),
        _ => program.show(ty, value),
    };
    for piece in pieces {
        let Some(id) = piece.operand() else {
            let Piece::Text(part) = piece else { return Err(INTRICATE) };
            text += part;
            continue;
        };
        let ty = program.exprs.ty(id);
        let is_number = match piece {
            Piece::Formatted(_, format) => format.precision != Some(0),
            _ => matches!(piece, Piece::Value(_)) && ty.is_integer(),
        };
        match (piece, program.exprs.as_constant(id)) {
            (Piece::Value(_) | Piece::Formatted(..), Some(value))
            | (Piece::Character(_), Some(value @ 1..128)) => {
                text += &render(piece, ty, value);
            }
            _ if is_number && varying.replace((piece, id, ty)).is_none() => text.push(HOLE),
            _ => return Err(INTRICATE),
        }
    }
    if !text.is_empty() && !text.ends_with('\n') {
        return Err("a statement prints only a part of a line");
    }
    let letters = |line: &str| letters_among(system, &system.names.output_aliases(line.trim()));
    let line = |line: String| {
        let Some(((before, after), (piece, number, ty))) = line.split_once(HOLE).zip(varying)
        else {
            return Ok(Line { letters: letters(&line), cases: Vec::new() });
        };
        let radix = match piece {
            Piece::Formatted(_, NumberFormat { letter: 'x' | 'X', .. }) => 16,
            Piece::Formatted(_, NumberFormat { letter: 'o', .. }) => 8,
            _ => 10,
        };
        // A digit or a sign beside the number would make it read as another.
        let joins = |c: char| c.is_digit(radix.max(10)) || c == HOLE;
        if before.ends_with(|c| joins(c) || c == '-') || after.starts_with(joins) {
            return Err(INTRICATE);
        }
        let (min, max) = ty.bounds();
        let values = system.names.notable_numbers(radix).into_iter();
        let case = |value: i128| {
            let shown = render(piece, ty, value as i64);
            Case {
                number,
                value: value as i64,
                letters: letters(&format!("{before}{shown}{after}")),
            }
        };
        let cases = values.filter(|value| (min..=max).contains(value)).map(case);
        Ok(Line { letters: 0, cases: cases.filter(|case| case.letters != 0).collect() })
    };
    lines(text.as_bytes()).into_iter().map(line).collect()
}
