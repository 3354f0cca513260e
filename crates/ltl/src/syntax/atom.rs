//! Finds where an atom ends. What is inside it stays text.

use wherefore_source::{Diagnostic, typed_sign};

use super::lexer::{Kind, Token, keyword};
use crate::formula::Unary;
use crate::{Atom, Form};

/// Functions that may stand apart from their parenthesis. After any other name, that gap is more
/// likely a missing operator.
const CHANNEL_FUNCTIONS: [&str; 7] =
    ["len", "empty", "nempty", "full", "nfull", "enabled", "pc_value"];

/// For each opening parenthesis or bracket, the index after its partner.
pub(super) fn group_ends(tokens: &[Token<'_>]) -> Result<Vec<usize>, Diagnostic> {
    let mut ends = vec![0; tokens.len()];
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Open => open.push((at, Kind::Close)),
            Kind::OpenBracket => open.push((at, Kind::CloseBracket)),
            Kind::Close | Kind::CloseBracket => match open.pop() {
                Some((start, partner)) if partner == token.kind => ends[start] = at + 1,
                _ => return Err(unpaired(token, "opened")),
            },
            _ => {}
        }
    }
    open.pop().map_or(Ok(ends), |(start, _)| Err(unpaired(&tokens[start], "closed")))
}

fn unpaired(token: &Token<'_>, verb: &str) -> Diagnostic {
    Diagnostic::error(token.span, format!("this `{}` is never {verb}", token.text))
}

pub(super) fn joins_operands(kind: Kind) -> bool {
    matches!(kind, Kind::Comparison(_) | Kind::Arithmetic | Kind::Minus)
}

/// The index after the atom that starts at `at`, and whether it has an operator outside groups.
pub(super) fn scan(
    tokens: &[Token<'_>],
    group_ends: &[usize],
    mut at: usize,
) -> Result<(usize, bool), Diagnostic> {
    let mut compound = false;
    loop {
        while matches!(tokens[at].kind, Kind::Minus | Kind::Unary(Unary::Not))
            || tokens[at].text == "*"
        {
            at += 1;
        }
        at = match tokens[at].kind {
            Kind::Word => name_end(tokens, group_ends, at)?,
            Kind::Number | Kind::Quoted => at + 1,
            Kind::Open if is_cast(tokens, group_ends, at) => {
                at = group_ends[at];
                continue;
            }
            Kind::Open => group_ends[at],
            _ => return Err(tokens[at].unexpected("a name or a number")),
        };
        if !joins_operands(tokens[at].kind) {
            return Ok((at, compound));
        }
        (at, compound) = (at + 1, true);
    }
}

/// Whether the group that opens at `at` has only words, and is followed at once by an operand.
pub(super) fn is_cast(tokens: &[Token<'_>], group_ends: &[usize], at: usize) -> bool {
    let (end, is_name) = (group_ends[at], |token: &Token<'_>| {
        token.kind == Kind::Word && keyword(token.text).is_none()
    });
    tokens[at + 1..end - 1].iter().all(is_name)
        && (is_name(&tokens[end]) || matches!(tokens[end].kind, Kind::Number | Kind::Open))
}

fn name_end(tokens: &[Token<'_>], ends: &[usize], start: usize) -> Result<usize, Diagnostic> {
    let mut at = start + 1;
    loop {
        let (previous, token) = (tokens[at - 1], tokens[at]);
        let is_called = previous.kind == Kind::Word
            && (previous.span.end == token.span.start
                || CHANNEL_FUNCTIONS.contains(&previous.text));
        at = match token.kind {
            Kind::OpenBracket => ends[at],
            Kind::Open if is_called => ends[at],
            Kind::Poll if tokens[at + 1].kind == Kind::OpenBracket => ends[at + 1],
            Kind::Selector if tokens[at + 1].kind == Kind::Word => at + 2,
            Kind::Selector => return Err(tokens[at + 1].unexpected("a name")),
            _ => return Ok(at),
        };
    }
}

/// The atom that these tokens spell.
pub(super) fn from_tokens(tokens: &[Token<'_>]) -> Result<Atom, Diagnostic> {
    let span = tokens[0].span.to(tokens[tokens.len() - 1].span);
    if let [Token { kind: Kind::Quoted, text, .. }] = tokens {
        let mut inner = text.chars();
        let open = inner.next().map_or(0, char::len_utf8);
        inner.next_back();
        let text = inner.as_str().to_owned();
        if text.is_empty() {
            return Err(Diagnostic::error(span, "an atom cannot be empty"));
        }
        let inside = span.slice(open, open + text.len());
        return Ok(Atom::new(text, inside, Form::Quoted));
    }
    let is_temporal = |(at, token): &(usize, &Token<'_>)| match token.kind {
        Kind::Unary(operator) => operator != Unary::Not,
        Kind::Timed(..) => true,
        Kind::Word if *at > 0 && tokens[at - 1].kind == Kind::Word => {
            keyword(token.text).or(keyword(tokens[at - 1].text)).is_some()
        }
        _ => false,
    };
    if let Some((_, token)) = tokens.iter().enumerate().find(is_temporal) {
        let message = "a formula cannot stand inside a comparison, an index or a call";
        return Err(Diagnostic::error(token.span, message));
    }
    Ok(Atom::new(spelling(tokens), span, Form::Plain))
}

pub(super) fn is_nameless(tokens: &[Token<'_>]) -> bool {
    tokens.iter().any(|token| token.kind == Kind::Number)
        && tokens.iter().all(|token| !matches!(token.kind, Kind::Word | Kind::Comparison(_)))
}

/// The tokens as C has them.
pub(super) fn spelling(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        if at > 0 && tokens[at - 1].span.end < token.span.start {
            text.push(' ');
        }
        text.push_str(match token.kind {
            Kind::Comparison(spelling) => spelling,
            _ => token.text.parse().ok().and_then(typed_sign).unwrap_or(token.text),
        });
    }
    text
}
