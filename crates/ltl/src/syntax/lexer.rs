//! The tokens of a formula, in all their spellings.

use wherefore_source::{Diagnostic, Span, space, typed_sign};

use super::timed::Operator;
use crate::formula::{Binary, Bounds, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, or an operator that is spelled with letters: only its place tells.
    Word,
    Number,
    Quoted,
    Constant(bool),
    Unary(Unary),
    Binary(Binary),
    /// A past operator, or one with bounds. Only `timed` tells these from names.
    Timed(Operator, Option<Bounds>),
    /// With its spelling in C.
    Comparison(&'static str),
    Arithmetic,
    Minus,
    /// What joins the parts of a name.
    Selector,
    /// Promela's test of a channel's contents, as in `c?[ack]`.
    Poll,
    Comma,
    Open,
    Close,
    OpenBracket,
    CloseBracket,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    pub(super) fn unexpected(&self, expected: &str) -> Diagnostic {
        let message = match self.kind {
            Kind::End => format!("expected {expected}, but the formula ends here"),
            _ => format!("expected {expected}, found `{}`", self.text),
        };
        Diagnostic::error(self.span, message)
    }
}

/// A spelling comes before those that it starts with.
const SYMBOLS: &[(&[&str], Kind)] = &[
    (&["<->", "<=>"], Kind::Binary(Binary::Equivalent)),
    (&["->", "=>", "-->", "==>", "–>", "—>", "−>"], Kind::Binary(Binary::Implies)),
    (&["&&", "&", "/\\"], Kind::Binary(Binary::And)),
    (&["||", "|", "\\/"], Kind::Binary(Binary::Or)),
    (&["[]", "[ ]"], Kind::Unary(Unary::Always)),
    (&["<>"], Kind::Unary(Unary::Eventually)),
    (&["<<", ">>", "+", "*", "/", "%", "^"], Kind::Arithmetic),
    (&["==", "="], Kind::Comparison("==")),
    (&["!="], Kind::Comparison("!=")),
    (&["<="], Kind::Comparison("<=")),
    (&[">="], Kind::Comparison(">=")),
    (&["<"], Kind::Comparison("<")),
    (&[">"], Kind::Comparison(">")),
    (&["!", "~"], Kind::Unary(Unary::Not)),
    (&["-"], Kind::Minus),
    (&["⊤"], Kind::Constant(true)),
    (&["⊥"], Kind::Constant(false)),
    (&[".", "@", "::", ":"], Kind::Selector),
    (&["??", "?"], Kind::Poll),
    (&[","], Kind::Comma),
    (&["("], Kind::Open),
    (&[")"], Kind::Close),
    (&["["], Kind::OpenBracket),
    (&["]"], Kind::CloseBracket),
];

/// The operator or constant that a word spells. A run such as `GF` gives its first operator.
pub(super) fn keyword(word: &str) -> Option<Kind> {
    Some(match word {
        "true" | "TRUE" | "True" => Kind::Constant(true),
        "false" | "FALSE" | "False" => Kind::Constant(false),
        "not" => Kind::Unary(Unary::Not),
        "X" | "next" => Kind::Unary(Unary::Next),
        "F" | "eventually" => Kind::Unary(Unary::Eventually),
        "G" | "always" => Kind::Unary(Unary::Always),
        "and" => Kind::Binary(Binary::And),
        "or" => Kind::Binary(Binary::Or),
        "implies" => Kind::Binary(Binary::Implies),
        "equivalent" | "iff" => Kind::Binary(Binary::Equivalent),
        "U" | "until" | "stronguntil" => Kind::Binary(Binary::Until),
        "W" | "WU" | "weakuntil" => Kind::Binary(Binary::WeakUntil),
        "R" | "V" | "release" => Kind::Binary(Binary::Release),
        _ if is_operator_run(word) => return keyword(&word[..1]),
        _ => return None,
    })
}

/// A token's kind, with words read as operators unless they go on like a variable: `X == 1`.
pub(super) fn kind_at(tokens: &[Token<'_>], at: usize) -> Kind {
    let token = tokens[at];
    if token.kind != Kind::Word {
        return token.kind;
    }
    match tokens[at + 1].kind {
        _ if is_dereference(tokens, at + 1) => keyword(token.text).unwrap_or(Kind::Word),
        Kind::Comparison(_) | Kind::Arithmetic | Kind::Selector | Kind::OpenBracket => Kind::Word,
        _ => keyword(token.text).unwrap_or(Kind::Word),
    }
}

/// Whether a `*` stands apart from the word before it, and not from what follows, as in `X *p`.
fn is_dereference(tokens: &[Token<'_>], at: usize) -> bool {
    let touches = |left: usize| tokens[left].span.end == tokens[left + 1].span.start;
    tokens[at].text == "*" && !touches(at - 1) && touches(at)
}

pub(super) fn is_operator_run(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|letter| b"XFG".contains(&letter))
}

/// The last token is [`Kind::End`].
pub(super) fn tokenize(text: &str, span: Span) -> Result<Vec<Token<'_>>, Diagnostic> {
    let mut tokens = Vec::new();
    let mut rest = space::trim_start(text);
    while !rest.is_empty() {
        let at = text.len() - rest.len();
        let (kind, length) = first_token(rest)
            .map_err(|message| Diagnostic::error(span.slice(at, at + 1), message))?;
        if let Some(kind) = kind {
            tokens.push(Token { kind, text: &rest[..length], span: span.slice(at, at + length) });
        }
        rest = space::trim_start(&rest[length..]);
    }
    let end = tokens.last().map_or(span.start, |token| token.span.end);
    tokens.push(Token { kind: Kind::End, text: "", span: Span::new(end, end) });
    Ok(tokens)
}

/// A number may have a fraction, and a decimal exponent with a sign.
fn number_length(text: &str, is_word: impl Fn(char) -> bool) -> usize {
    let goes_on = |at: usize, c: char| {
        let is_exponent = || text[..at].ends_with(['e', 'E']) && !text[..at].contains(['x', 'X']);
        let is_mark = c == '.' || ("+-".contains(c) && is_exponent());
        is_word(c) || (is_mark && text[at + 1..].starts_with(|next: char| next.is_ascii_digit()))
    };
    text.char_indices().find(|&(at, c)| !goes_on(at, c)).map_or(text.len(), |it| it.0)
}

/// Its kind, or `None` for a comment, and its length.
fn first_token(text: &str) -> Result<(Option<Kind>, usize), String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let first = text.chars().next().unwrap_or_default();
    if let Some(typed) = typed_sign(first).filter(|_| symbol(text).is_none()) {
        return Ok((keyword(typed).or(symbol(typed).map(|it| it.0)), first.len_utf8()));
    } else if first.is_ascii_digit() {
        return Ok((Some(Kind::Number), number_length(text, is_word)));
    } else if is_word(first) {
        return Ok((Some(Kind::Word), text.find(|c| !is_word(c)).unwrap_or(text.len())));
    } else if first == '#' || text.starts_with("//") {
        return Ok((None, space::first_line(text).len()));
    } else if let Some(comment) = text.strip_prefix("/*") {
        return Ok((None, comment.find("*/").ok_or("this comment never ends")? + 4));
    }
    for quotes in [['"', '“', '”', '„'], ['\'', '‘', '’', '‚']] {
        if let Some(inner) = text.strip_prefix(quotes) {
            let mut line = space::first_line(inner).char_indices();
            let (at, last) =
                line.find(|(_, c)| quotes.contains(c)).ok_or("this quote never ends")?;
            if inner[..at].contains(space::UNDECODABLE) {
                return Err(space::NOT_UTF_8.into());
            }
            return Ok((Some(Kind::Quoted), first.len_utf8() + at + last.len_utf8()));
        }
    }
    let (kind, length) =
        symbol(text).ok_or_else(|| format!("{first:?} has no meaning in a formula"))?;
    Ok((Some(kind), length))
}

fn symbol(text: &str) -> Option<(Kind, usize)> {
    SYMBOLS.iter().find_map(|(spellings, kind)| {
        let found = spellings.iter().find(|spelling| text.starts_with(**spelling))?;
        Some((*kind, found.len()))
    })
}
