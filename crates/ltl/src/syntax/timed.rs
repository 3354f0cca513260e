//! Finds the past operators and the bounds. `Y`, `O`, `H` and `S` are names wherever a name could stand.

use wherefore_source::{Diagnostic, Span};

use super::atom::{group_ends, joins_operands, spelling};
use super::lexer::{Kind, Token, is_operator_run, keyword, kind_at};
use super::shared_signs::{Sort, Sorts};
use crate::builder::MAX_STEPS;
use crate::formula::{Binary, Bounds, Timed, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Yesterday,
    Unary(Timed),
    Binary(Timed),
}

fn past_operator(token: &Token<'_>) -> Option<Operator> {
    Some(match token.text {
        "Y" => Operator::Yesterday,
        "O" => Operator::Unary(Timed::Since),
        "H" => Operator::Unary(Timed::Trigger),
        "S" => Operator::Binary(Timed::Since),
        _ => return None,
    })
}

/// The same tokens, with one for each timed operator and its bounds.
pub(super) fn mark_timed<'a>(
    tokens: &[Token<'a>],
    sorts: Sorts,
) -> Result<Vec<Token<'a>>, Diagnostic> {
    let ends = &group_ends(tokens)?;
    let (mut marked, mut at, mut follows_operand) = (Vec::new(), 0, false);
    while let Some(&(mut token)) = tokens.get(at) {
        let mut next = at + 1;
        let is_member = at > 0 && tokens[at - 1].kind == Kind::Selector;
        if let Some(comma) = comma_of_bounds(tokens, ends, next).filter(|_| !is_member)
            && let Some(operator) = bounded_operator(&mut token, &mut marked)?
        {
            let (open, close) = (next, ends[next] - 1);
            let span = tokens[open].span.to(tokens[close].span);
            let bounds =
                bounds([&tokens[open + 1..comma], &tokens[comma + 1..close]], span, sorts)?;
            (token.kind, next) = (Kind::Timed(operator, Some(bounds)), close + 1);
        } else if let Some(operator) = past_operator(&token).filter(|_| !is_member) {
            let is_operator = match operator {
                // After a parenthesis, it may be what a cast converts.
                Operator::Binary(_) if at > 0 && tokens[at - 1].kind == Kind::Close => {
                    starts_operand(tokens, next)
                }
                Operator::Binary(_) => follows_operand,
                _ => has_operand(tokens, ends, at, sorts),
            };
            token.kind = if is_operator { Kind::Timed(operator, None) } else { token.kind };
        }
        follows_operand = match token.kind {
            Kind::Word if is_member => true,
            Kind::Word => matches!(kind_at(tokens, at), Kind::Word | Kind::Constant(_)),
            Kind::Number | Kind::Quoted | Kind::Constant(_) | Kind::Close | Kind::CloseBracket => {
                true
            }
            _ => false,
        };
        marked.push(token);
        at = next;
    }
    Ok(marked)
}

fn starts_operand(tokens: &[Token<'_>], at: usize) -> bool {
    matches!(
        kind_at(tokens, at),
        Kind::Word | Kind::Number | Kind::Quoted | Kind::Constant(_) | Kind::Unary(_) | Kind::Open
    )
}

/// Whether what follows the `Y`, `O` or `H` at `at` could not follow a name.
fn has_operand(tokens: &[Token<'_>], ends: &[usize], at: usize, sorts: Sorts) -> bool {
    let (token, next) = (tokens[at], tokens[at + 1]);
    let has_bounds = comma_of_bounds(tokens, ends, at + 2).is_some();
    let is_binary = match keyword(next.text) {
        Some(kind) => has_bounds && matches!(kind, Kind::Binary(_)),
        None => next.text == "S" && (has_bounds || starts_operand(tokens, at + 2)),
    };
    let is_call = || {
        joins_operands(tokens[ends[at + 1]].kind)
            || sorts(&spelling(&tokens[at..ends[at + 1]])) != Sort::Foreign
    };
    let is_attached = next.kind == Kind::Open && token.span.end == next.span.start;
    starts_operand(tokens, at + 1) && !is_binary && !(is_attached && is_call())
}

/// No index has a comma, so brackets with one hold bounds.
fn comma_of_bounds(tokens: &[Token<'_>], ends: &[usize], open: usize) -> Option<usize> {
    if tokens.get(open)?.kind != Kind::OpenBracket {
        return None;
    }
    let inside = std::iter::successors(Some(open + 1), |&at| Some(ends[at].max(at + 1)));
    inside.take_while(|&at| at + 1 < ends[open]).find(|&at| tokens[at].kind == Kind::Comma)
}

/// What a token in front of bounds means. In a run such as `GF`, they belong to the last letter.
fn bounded_operator<'a>(
    token: &mut Token<'a>,
    marked: &mut Vec<Token<'a>>,
) -> Result<Option<Operator>, Diagnostic> {
    if is_operator_run(token.text) {
        let (text, span, cut) = (token.text, token.span, token.text.len() - 1);
        marked.push(Token { text: &text[..cut], span: span.slice(0, cut), ..*token });
        (token.text, token.span) = (&text[cut..], span.slice(cut, cut + 1));
    }
    let word = keyword(token.text).filter(|_| token.kind == Kind::Word);
    Ok(match (word.unwrap_or(token.kind), past_operator(token)) {
        (Kind::Unary(Unary::Eventually), _) => Some(Operator::Unary(Timed::Until)),
        (Kind::Unary(Unary::Always), _) => Some(Operator::Unary(Timed::Release)),
        (Kind::Binary(Binary::Until), _) => Some(Operator::Binary(Timed::Until)),
        (Kind::Binary(Binary::Release), _) => Some(Operator::Binary(Timed::Release)),
        (Kind::Unary(_) | Kind::Binary(_), _) | (_, Some(Operator::Yesterday)) => {
            return Err(Diagnostic::error(token.span, format!("`{}` has no bounds", token.text))
                .with_help("those with bounds are F, G, U, R, O, H and S"));
        }
        (_, operator) => operator,
    })
}

fn bounds(texts: [&[Token<'_>]; 2], span: Span, sorts: Sorts) -> Result<Bounds, Diagnostic> {
    let number = |tokens: &[Token<'_>]| {
        let text = spelling(tokens);
        let constant = || if let Sort::Constant(value) = sorts(&text) { Some(value) } else { None };
        let value = text.parse().ok().or_else(constant).ok_or_else(|| {
            let message = format!("the bound `{text}` is no number and no constant of the program");
            Diagnostic::error(span, message).with_help("bounds count steps, as in `F[0,50] done`")
        })?;
        u32::try_from(value).ok().filter(|&it| it <= MAX_STEPS).ok_or_else(|| {
            Diagnostic::error(span, format!("a bound must be from 0 to {MAX_STEPS} steps"))
        })
    };
    let [low, high] = texts.map(number);
    let (low, high) = (low?, high?);
    if low > high {
        return Err(Diagnostic::error(span, format!("no step is from {low} to {high} steps away")));
    }
    Ok(Bounds { low, high })
}
