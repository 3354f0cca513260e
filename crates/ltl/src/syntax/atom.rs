//! Finds where an atom ends. What is inside it stays text.

use wherefore_source::{Diagnostic, typed_sign};

use super::lexer::{Kind, Token};
use crate::Atom;
use crate::formula::Unary;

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
        while matches!(tokens[at].kind, Kind::Minus | Kind::Unary(Unary::Not)) {
            at += 1;
        }
        at = match tokens[at].kind {
            Kind::Word => name_end(tokens, group_ends, at)?,
            Kind::Number | Kind::Quoted => at + 1,
            Kind::Open => group_ends[at],
            _ => return Err(tokens[at].unexpected("a name or a number")),
        };
        if !joins_operands(tokens[at].kind) {
            return Ok((at, compound));
        }
        (at, compound) = (at + 1, true);
    }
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
        return Ok(Atom { span: span.slice(open, open + text.len()), text });
    }
    if tokens.iter().all(|token| token.kind != Kind::Word) {
        return Err(Diagnostic::error(span, "an atom must mention a name").with_help(
            "quote a number that names an input or output, and write a bit test as `(x & 1) != 0`",
        ));
    }
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let previous = at.checked_sub(1).map(|at| tokens[at]);
        if matches!(token.kind, Kind::Unary(operator) if operator != Unary::Not)
            || token.kind == Kind::Word && previous.is_some_and(|token| token.kind == Kind::Word)
        {
            let message = "a formula cannot stand inside a comparison, an index or a call";
            return Err(Diagnostic::error(token.span, message));
        }
        if previous.is_some_and(|previous| previous.span.end < token.span.start) {
            text.push(' ');
        }
        text.push_str(match token.kind {
            Kind::Comparison(spelling) => spelling,
            _ => token.text.parse().ok().and_then(typed_sign).unwrap_or(token.text),
        });
    }
    Ok(Atom { text, span })
}
