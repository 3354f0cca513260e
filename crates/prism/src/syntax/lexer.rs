//! Cuts text into tokens.

use wherefore_source::{Diagnostic, Span, space, typed_sign};

/// Longer ones first.
const SYMBOLS: [&str; 31] = [
    "<=>", "|||", "||", "=>", "->", "<=", ">=", "!=", "..", "(", ")", "[", "]", "{", "}", ",", ";",
    ":", "?", "'", "+", "-", "*", "/", "^", "!", "&", "|", "=", "<", ">",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Integer,
    Real,
    Quoted,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
    /// The white space and comments before it.
    pub gap: &'a str,
}

/// The last token has the class `End`.
pub(super) fn tokens(text: &str, whole: Span) -> Result<Vec<Token<'_>>, Diagnostic> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    loop {
        let gap = &text[at..at + gap_length(&text[at..])];
        at += gap.len();
        let rest = &text[at..];
        let sign = rest.chars().next().unwrap_or_default();
        if let Some(typed) = typed_sign(sign) {
            let (class, text) = match typed {
                "&&" | "||" => (Class::Symbol, &typed[1..]),
                _ if typed.starts_with(char::is_alphabetic) => (Class::Word, typed),
                _ => (Class::Symbol, typed),
            };
            tokens.push(Token { class, text, span: whole.slice(at, at + sign.len_utf8()), gap });
            at += sign.len_utf8();
            continue;
        }
        let Some((class, length)) = scan(rest) else {
            let message = match sign {
                '"' => "this quote is never closed".to_owned(),
                _ => format!("`{sign}` has no meaning in the PRISM language"),
            };
            return Err(Diagnostic::error(whole.slice(at, at + sign.len_utf8()), message));
        };
        tokens.push(Token {
            class,
            text: &rest[..length],
            span: whole.slice(at, at + length),
            gap,
        });
        if class == Class::End {
            return Ok(tokens);
        }
        at += length;
    }
}

fn gap_length(text: &str) -> usize {
    let mut rest = space::trim_start(text);
    loop {
        let after = match rest.as_bytes() {
            [b'/', b'/', ..] => &rest[space::first_line(rest).len()..],
            [b'/', b'*', ..] if let Some((_, after)) = rest[2..].split_once("*/") => after,
            _ => return text.len() - rest.len(),
        };
        rest = space::trim_start(after);
    }
}

/// A name in quotes ends within its line, and has no bytes that could not be decoded.
fn quotable(text: &str) -> &str {
    space::first_line(text).split(space::UNDECODABLE).next().unwrap_or_default()
}

fn scan(text: &str) -> Option<(Class, usize)> {
    let bytes = text.as_bytes();
    let digits =
        |from: usize| from + bytes[from..].iter().take_while(|b| b.is_ascii_digit()).count();
    Some(match bytes {
        [] => (Class::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let whole = digits(0);
            let mut end = match bytes[whole..] {
                [b'.', b'0'..=b'9', ..] => digits(whole + 1),
                _ => whole,
            };
            match bytes[end..] {
                [b'e' | b'E', b'0'..=b'9', ..] => end = digits(end + 1),
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => end = digits(end + 2),
                _ => {}
            }
            (if end == whole { Class::Integer } else { Class::Real }, end)
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let word = bytes.iter().take_while(|b| b.is_ascii_alphanumeric() || **b == b'_');
            (Class::Word, word.count())
        }
        [b'"', ..] => (Class::Quoted, quotable(&text[1..]).find('"')? + 2),
        _ if text.starts_with('“') => (Class::Quoted, quotable(text).find('”')? + '”'.len_utf8()),
        _ => (Class::Symbol, SYMBOLS.iter().find(|symbol| text.starts_with(**symbol))?.len()),
    })
}
