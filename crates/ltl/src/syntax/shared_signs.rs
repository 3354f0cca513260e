//! The signs that LTL shares with C and Java: `&`, `|`, `~` and `->`. The operands' types decide.

use wherefore_source::Diagnostic;

use super::atom;
use super::lexer::{Kind, Token, keyword};
use crate::formula::{Binary, Unary};

/// What a text is as an expression of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// It is no expression, so at most the name of an input or an output.
    Foreign,
    /// It is never anything but 0 or 1.
    Truth,
    Number,
    /// It may be a mask, a bound, or the name of an input or an output.
    Constant(i64),
}

/// Gives the sort of a text.
pub type Sorts<'a> = &'a dyn Fn(&str) -> Sort;

fn sort_of(tokens: &[Token<'_>], sorts: Sorts) -> Sort {
    let is_temporal = |token: &Token<'_>| {
        let word = keyword(token.text).filter(|_| token.kind == Kind::Word && tokens.len() > 1);
        match word.unwrap_or(token.kind) {
            Kind::Unary(operator) => operator != Unary::Not,
            Kind::Timed(..) => true,
            Kind::Binary(operator) => !matches!(operator, Binary::And | Binary::Or),
            _ => false,
        }
    };
    if tokens.iter().any(is_temporal) { Sort::Foreign } else { sorts(&atom::spelling(tokens)) }
}

/// Whether the `&` or `|` at `sign` works on bits. `tokens` are its operands and itself.
pub(super) fn is_bitwise(
    tokens: &[Token<'_>],
    sign: usize,
    sorts: Sorts,
) -> Result<bool, Diagnostic> {
    let operator = tokens[sign];
    if !matches!(operator.text, "&" | "|") {
        return Ok(false);
    }
    let operands = [&tokens[..sign], &tokens[sign + 1..]];
    let has_literal = operands.iter().any(|operand| atom::is_nameless(operand));
    let kinds = operands.map(|operand| sort_of(operand, sorts));
    let has = |sort| kinds.contains(&sort);
    if has(Sort::Truth) && (has(Sort::Number) || has_literal) {
        let (single, whole) = (operator.text, atom::spelling(tokens));
        let message = format!("this `{single}` stands between a truth value and a number");
        return Err(Diagnostic::error(operator.span, message).with_help(format!(
            "write `{single}{single}` for logic, or `({whole}) != 0` for the operator on bits"
        )));
    }
    Ok(has_literal || (has(Sort::Number) && !has(Sort::Foreign)))
}

/// Refuses a `~` before a number, whose complement is seldom 0.
pub(super) fn check_negation(tokens: &[Token<'_>], sorts: Sorts) -> Result<(), Diagnostic> {
    if tokens[0].text != "~" || sort_of(&tokens[1..], sorts) != Sort::Number {
        return Ok(());
    }
    let help =
        format!("write `!` for logic, or `({}) != 0` for the complement", atom::spelling(tokens));
    Err(Diagnostic::error(tokens[0].span, "this `~` stands before a number").with_help(help))
}

/// Makes a selector of each `->` that leads from a pointer to its member.
pub(super) fn mark_members(
    tokens: &mut [Token<'_>],
    group_ends: &[usize],
    sorts: Sorts,
) -> Result<(), Diagnostic> {
    for at in 1..tokens.len() - 1 {
        let (arrow, member) = (tokens[at], tokens[at + 1]);
        if arrow.text != "->" || member.kind != Kind::Word {
            continue;
        }
        let Some(start) = path_start(tokens, group_ends, at) else { continue };
        if sorts(&atom::spelling(&tokens[start..at + 2])) == Sort::Foreign {
            continue;
        }
        let is_spaced = tokens[at - 1].span.end < arrow.span.start;
        if is_spaced && sorts(member.text) != Sort::Foreign {
            return Err(Diagnostic::error(arrow.span, "this may be an implication or a member")
                .with_help("write a member without spaces, and an implication as `=>`"));
        }
        tokens[at].kind = Kind::Selector;
    }
    Ok(())
}

/// Where the name with its members and indices starts that ends before `end`.
fn path_start(tokens: &[Token<'_>], group_ends: &[usize], mut end: usize) -> Option<usize> {
    loop {
        match tokens[end.checked_sub(1)?].kind {
            Kind::CloseBracket => end = (0..end).rfind(|&open| group_ends[open] == end)?,
            Kind::Word if end >= 2 && tokens[end - 2].kind == Kind::Selector => end -= 2,
            Kind::Word => return Some(end - 1),
            _ => return None,
        }
    }
}
