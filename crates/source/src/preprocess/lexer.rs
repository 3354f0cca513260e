//! Cuts one file into preprocessing tokens.

use std::sync::Arc;

use super::{Name, Names, Punct, Token, TokenKind};
use crate::space::{self, UNDECODABLE, is_space};
use crate::{Diagnostic, SourceFile, Span, typed_sign};

/// The words with which the specifications of ACSL start.
const ACSL: &str = "assert check admit requires ensures assigns terminates decreases behavior loop \
    invariant global type ghost predicate logic lemma axiomatic inductive allocates frees exits";

pub(super) struct Lexer {
    pub(super) file: Arc<SourceFile>,
    /// The first comment that holds a specification in ACSL.
    pub(super) annotation: Option<Span>,
    at: usize,
    starts_line: bool,
    after_space: bool,
}

impl Lexer {
    pub(super) fn new(file: Arc<SourceFile>) -> Self {
        Self { file, annotation: None, at: 0, starts_line: true, after_space: false }
    }

    #[inline]
    pub(super) fn next(&mut self, names: &mut Names) -> Result<Token, Diagnostic> {
        self.skip_space(true)?;
        let rest = &self.file.text[self.at..];
        let (mut kind, mut length) = scan(rest.as_bytes());
        let mut name = Name::EMPTY;
        if kind == TokenKind::Other || rest.as_bytes().get(length) == Some(&b'\\') {
            (kind, name, length) = scan_spliced(rest, names);
        } else if !matches!(kind, TokenKind::Punct(_)) {
            name = names.intern(&rest[..length]);
        }
        let mut token = Token::new(kind, name, self.span(self.at, length));
        token.starts_line = std::mem::take(&mut self.starts_line);
        token.after_space = std::mem::take(&mut self.after_space);
        self.at += length;
        Ok(token)
    }

    /// The tokens up to the end of the line.
    pub(super) fn rest_of_line(&mut self, names: &mut Names) -> Result<Vec<Token>, Diagnostic> {
        let mut tokens = Vec::new();
        loop {
            self.skip_space(false)?;
            if matches!(self.file.text.as_bytes().get(self.at), None | Some(b'\n' | b'\r')) {
                return Ok(tokens);
            }
            tokens.push(self.next(names)?);
        }
    }

    #[inline]
    fn span(&self, from: usize, length: usize) -> Span {
        self.file.span().slice(from, from + length)
    }

    #[inline]
    fn skip_space(&mut self, across_lines: bool) -> Result<(), Diagnostic> {
        loop {
            match self.file.text.as_bytes()[self.at..] {
                [b' ' | b'\t' | 0x0B | 0x0C, ..] => self.at += 1,
                [b'\n' | b'\r', ..] if across_lines => {
                    (self.at, self.starts_line) = (self.at + 1, true)
                }
                [b'/', b'/' | b'*', ..] => self.skip_comment()?,
                [b'\\', ..] => {
                    let Some(length) = splice_length(&self.file.text[self.at..]) else { break };
                    self.at += length;
                    continue;
                }
                [0x1A | 0x80.., ..] => match self.file.text[self.at..].chars().next() {
                    Some(odd) if is_space(odd) => self.at += odd.len_utf8(),
                    _ => break,
                },
                _ => break,
            }
            self.after_space = true;
        }
        Ok(())
    }

    fn skip_comment(&mut self) -> Result<(), Diagnostic> {
        let rest = &self.file.text[self.at..];
        let body = &rest[2..];
        let length = if rest.starts_with("//") {
            let mut lines = space::lines(rest);
            let last = lines.find(|line| !line.1.trim_end_matches([' ', '\t']).ends_with('\\'));
            last.map_or(rest.len(), |(start, line)| start + line.len())
        } else {
            let end = memchr::memchr_iter(b'/', body.as_bytes())
                .find(|&end| without_last_splices(&body[..end]).ends_with('*'));
            let open = || Diagnostic::error(self.span(self.at, 2), "this comment is never closed");
            end.ok_or_else(open)? + 3
        };
        if self.annotation.is_none() && is_annotation(&rest[2..length]) {
            self.annotation = Some(self.span(self.at, length));
        }
        self.at += length;
        Ok(())
    }
}

fn is_annotation(comment: &str) -> bool {
    let Some(text) = comment.strip_prefix('@') else { return false };
    let mut words = text.split(|it: char| !it.is_ascii_alphabetic());
    words.any(|word| ACSL.split(' ').any(|keyword| keyword == word)) && text.contains(';')
}

fn without_last_splices(mut text: &str) -> &str {
    while let Some(rest) = ["\\\n", "\\\r\n", "\\\r"].iter().find_map(|it| text.strip_suffix(it)) {
        text = rest;
    }
    text
}

/// The length of a backslash and line end at the start of `text`. Blanks may lie between them.
fn splice_length(text: &str) -> Option<usize> {
    let after = space::strip_line_end(text.strip_prefix('\\')?.trim_start_matches([' ', '\t']))?;
    Some(text.len() - after.len())
}

/// Scans a token that may go on after line splices, and gives its length in the source.
#[cold]
fn scan_spliced(text: &str, names: &mut Names) -> (TokenKind, Name, usize) {
    let mut window = 8;
    loop {
        let (mut joined, mut ends, mut at) = (String::new(), vec![0], 0);
        while joined.len() < window && !joined.ends_with(['\n', '\r']) {
            if let Some(length) = splice_length(&text[at..]) {
                at += length;
                continue;
            }
            let Some(character) = text[at..].chars().next() else { break };
            at += character.len_utf8();
            joined.push(character);
            ends.resize(joined.len() + 1, at);
        }
        let (kind, length) = scan(joined.as_bytes());
        let open_quote = kind == TokenKind::Other && joined.starts_with(['"', '\'']);
        if joined.len() < window || (length + 2 < joined.len() && !open_quote) {
            let spelling = if matches!(kind, TokenKind::Punct(_)) { "" } else { &joined[..length] };
            return (kind, names.intern(spelling), ends[length]);
        }
        window *= 2;
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// A name may have any character beyond ASCII but a space, or a typeset sign or quote.
#[cold]
fn wide_word(bytes: &[u8]) -> (TokenKind, usize) {
    let mut length = 0;
    while let Some(chunk) = bytes[length..bytes.len().min(length + 4)].utf8_chunks().next() {
        let Some(next) = chunk.valid().chars().next() else { break };
        let stands_alone = typed_sign(next).is_some()
            || "“”‘’".contains(next)
            || next == UNDECODABLE
            || is_space(next);
        if stands_alone && length == 0 {
            return (TokenKind::Other, next.len_utf8());
        } else if stands_alone || next.is_ascii() && !is_word_byte(next as u8) {
            break;
        }
        length += next.len_utf8();
    }
    (TokenKind::Identifier, length)
}

/// The kind and length of the token at the start of `bytes`.
#[inline]
pub(super) fn scan(bytes: &[u8]) -> (TokenKind, usize) {
    match bytes {
        [] => (TokenKind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(bytes)),
        [b'"' | b'\'', ..] => quoted(bytes, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(bytes, 1),
        [b'u', b'8', b'"', ..] => quoted(bytes, 2),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => {
            match bytes.iter().position(|&byte| !is_word_byte(byte)) {
                Some(length) if !bytes[length].is_ascii() => wide_word(bytes),
                length => (TokenKind::Identifier, length.unwrap_or(bytes.len())),
            }
        }
        _ => match punctuator(bytes) {
            Some(punct) => (TokenKind::Punct(punct), punct.text().len()),
            None => (TokenKind::Other, 1),
        },
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.'] => true,
        _ => is_word_byte(pair[1]),
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

fn quoted(bytes: &[u8], prefix: usize) -> (TokenKind, usize) {
    let quote = bytes[prefix];
    let mut at = prefix + 1;
    loop {
        match bytes[at..] {
            [] | [b'\n' | b'\r', ..] | [b'\\', b'\n' | b'\r', ..] => return (TokenKind::Other, 1),
            [b'\\', _, ..] => at += 2,
            [b'"', ..] if quote == b'"' => return (TokenKind::String, at + 1),
            [b'\'', ..] if quote == b'\'' => return (TokenKind::Character, at + 1),
            _ => at += 1,
        }
    }
}

#[inline]
fn punctuator(bytes: &[u8]) -> Option<Punct> {
    Some(match bytes {
        [b'(', ..] => Punct::OpenParen,
        [b')', ..] => Punct::CloseParen,
        [b'[', ..] => Punct::OpenBracket,
        [b']', ..] => Punct::CloseBracket,
        [b'{', ..] => Punct::OpenBrace,
        [b'}', ..] => Punct::CloseBrace,
        [b',', ..] => Punct::Comma,
        [b';', ..] => Punct::Semicolon,
        [b':', ..] => Punct::Colon,
        [b'?', ..] => Punct::Question,
        [b'~', ..] => Punct::Tilde,
        [b'.', b'.', b'.', ..] => Punct::Ellipsis,
        [b'.', ..] => Punct::Dot,
        [b'+', b'+', ..] => Punct::PlusPlus,
        [b'+', b'=', ..] => Punct::PlusAssign,
        [b'+', ..] => Punct::Plus,
        [b'-', b'-', ..] => Punct::MinusMinus,
        [b'-', b'=', ..] => Punct::MinusAssign,
        [b'-', b'>', ..] => Punct::Arrow,
        [b'-', ..] => Punct::Minus,
        [b'*', b'=', ..] => Punct::StarAssign,
        [b'*', ..] => Punct::Star,
        [b'/', b'=', ..] => Punct::SlashAssign,
        [b'/', ..] => Punct::Slash,
        [b'%', b'=', ..] => Punct::PercentAssign,
        [b'%', ..] => Punct::Percent,
        [b'&', b'&', ..] => Punct::AndAnd,
        [b'&', b'=', ..] => Punct::AmpersandAssign,
        [b'&', ..] => Punct::Ampersand,
        [b'|', b'|', ..] => Punct::OrOr,
        [b'|', b'=', ..] => Punct::PipeAssign,
        [b'|', ..] => Punct::Pipe,
        [b'^', b'=', ..] => Punct::CaretAssign,
        [b'^', ..] => Punct::Caret,
        [b'!', b'=', ..] => Punct::NotEqual,
        [b'!', ..] => Punct::Bang,
        [b'=', b'=', ..] => Punct::EqualEqual,
        [b'=', ..] => Punct::Assign,
        [b'<', b'<', b'=', ..] => Punct::ShiftLeftAssign,
        [b'<', b'<', ..] => Punct::ShiftLeft,
        [b'<', b'=', ..] => Punct::LessEqual,
        [b'<', ..] => Punct::Less,
        [b'>', b'>', b'=', ..] => Punct::ShiftRightAssign,
        [b'>', b'>', ..] => Punct::ShiftRight,
        [b'>', b'=', ..] => Punct::GreaterEqual,
        [b'>', ..] => Punct::Greater,
        [b'#', b'#', ..] => Punct::HashHash,
        [b'#', ..] => Punct::Hash,
        _ => return None,
    })
}
