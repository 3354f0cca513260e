//! The texts that a program could read or print, as far as its literals tell.

use std::collections::BTreeSet;

use wherefore_program::{Action, Initial, Piece, Program, Shape, Stream, Type, Variable};

#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    /// Literals that are a whole line of input or output.
    lines: BTreeSet<String>,
    /// What lines of output are put together from.
    fragments: BTreeSet<String>,
    has_numbers: bool,
    has_other_bases: bool,
    /// Whether it prints characters that it computes.
    is_open: bool,
}

impl Vocabulary {
    pub(crate) fn of(program: &Program) -> Self {
        let mut this = Self::default();
        let (mut has_symbols, mut has_strings) = (false, false);
        let is_symbol = |id| program.exprs.ty(id) == Type::Symbol;
        for action in program.procedures.values().iter().flat_map(|it| it.actions()) {
            has_symbols |= matches!(*action, Action::Input { target, .. } if is_symbol(target));
            let Action::Print { stream: Stream::Output, pieces } = action else { continue };
            for (at, piece) in pieces.iter().enumerate() {
                match *piece {
                    Piece::Text(ref text) => this.add_text(text, at == 0),
                    Piece::Value(id) if let Some(value) = program.exprs.as_constant(id) => {
                        this.add_text(&program.show(program.exprs.ty(id), value), false);
                    }
                    Piece::Value(id) if is_symbol(id) => has_symbols = true,
                    Piece::Value(id) if program.exprs.ty(id) == Type::Bool => {
                        this.add_text("true\nfalse", false)
                    }
                    Piece::Value(_) => this.has_numbers = true,
                    Piece::Formatted(..) => (this.has_numbers, this.has_other_bases) = (true, true),
                    Piece::Character(id)
                        if let Some(code @ 0..128) = program.exprs.as_constant(id) =>
                    {
                        this.add_text(&char::from(code as u8).to_string(), false);
                    }
                    Piece::Character(_) | Piece::Unrendered => this.is_open = true,
                    Piece::String(_) => has_strings = true,
                }
            }
        }
        for number in (1..program.symbols.other()).filter(|_| has_symbols) {
            this.add_text(&format!("{}\n", program.symbols.text(number)), true);
        }
        this.fragments.extend(has_symbols.then(|| "null".to_owned()));
        let variables = program.variables.values().iter();
        for variable in variables.filter(|it| has_strings && has_characters(it)) {
            this.is_open |= !variable.read_only && variable.address_taken;
            this.add_text(&initial_text(program, variable), true);
        }
        this
    }

    fn add_text(&mut self, text: &str, starts_line: bool) {
        for (index, part) in text.split_inclusive('\n').enumerate() {
            if part.ends_with('\n') && (starts_line || index > 0) {
                self.lines.insert(part.trim().to_owned());
            }
            let part = part.trim_end_matches(['\r', '\n']);
            self.fragments
                .extend([part, part.trim_start(), part.trim_end(), part.trim()].map(str::to_owned));
        }
    }

    pub(crate) fn has_line(&self, text: &str) -> bool {
        self.lines.contains(text)
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.fragments.iter().map(String::as_str).filter(|text| *text == text.trim())
    }

    /// False only if no line of output can be this text.
    pub(crate) fn may_print(&self, text: &str) -> bool {
        self.is_open || self.spells(text)
    }

    /// Whether the text can be put together from literals and numbers.
    pub(crate) fn spells(&self, text: &str) -> bool {
        // For each length, whether so much of the text can be put together.
        let mut fits = vec![false; text.len() + 1];
        fits[0] = true;
        for (at, next) in text.char_indices() {
            if !fits[at] {
                continue;
            }
            let is_decimal = self.has_numbers && (next == '-' || next.is_ascii_digit());
            let is_numeral = self.has_other_bases && crate::step::is_numeral(next as u8);
            fits[at + 1] |= next.is_ascii() && (is_decimal || is_numeral);
            for fragment in self.fragments.iter().filter(|it| text[at..].starts_with(*it)) {
                fits[at + fragment.len()] = true;
            }
        }
        fits[text.len()]
    }
}

fn has_characters(variable: &Variable) -> bool {
    fn has(shape: &Shape) -> bool {
        match shape {
            Shape::Scalar(_) => false,
            Shape::Array(element, _) => {
                matches!(**element, Shape::Scalar(Type::I8 | Type::U8)) || has(element)
            }
            _ => true,
        }
    }
    has(&variable.shape)
}

/// Its 8-bit cells, with a line break for each other cell and each zero.
fn initial_text(program: &Program, variable: &Variable) -> String {
    let Initial::Cells(cells) = &variable.initial else { return String::new() };
    let (mut bytes, mut next) = (Vec::new(), 0);
    for &(offset, value) in cells {
        bytes.extend((offset != next).then_some(b'\n'));
        next = offset + 1;
        let code = program
            .exprs
            .as_constant(value)
            .filter(|&code| code != 0 && program.exprs.ty(value).bits() == 8);
        bytes.push(code.map_or(b'\n', |code| code as u8));
    }
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}
