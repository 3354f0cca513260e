//! How many lines a formula takes. It goes on only where a line could not be a whole formula.

use wherefore_source::Span;

use super::atom::joins_operands;
use super::lexer::{Kind, Token, kind_at, tokenize};

/// The number of lines of the formula that starts the list, and its text on one line.
pub(super) fn formula_lines(
    lines: &[(&str, Span)],
    is_stop: impl Fn(&(&str, Span)) -> bool,
) -> (usize, String) {
    let (mut depth, mut is_unfinished, mut count, mut parts) = (0, true, 1, Vec::new());
    for (at, entry @ &(line, span)) in lines.iter().enumerate() {
        if at > 0 && (is_stop(entry) || (line.is_empty() && depth <= 0)) {
            break;
        }
        let Ok(tokens) = tokenize(line, span) else {
            // The parser will say what is wrong with it.
            count = if is_unfinished { at + 1 } else { count };
            break;
        };
        let Some(last) = tokens.len().checked_sub(2) else { continue };
        if !is_unfinished && !starts_with_binary(&tokens) {
            break;
        }
        for token in &tokens {
            depth += i32::from(matches!(token.kind, Kind::Open | Kind::OpenBracket));
            depth -= i32::from(matches!(token.kind, Kind::Close | Kind::CloseBracket));
        }
        (count, is_unfinished) = (at + 1, depth > 0 || ends_with_operator(&tokens, last));
        parts.push(line.get(..(tokens[last].span.end - span.start) as usize).unwrap_or(line));
    }
    (count, if count == 1 { lines[0].0.to_owned() } else { parts.join(" ") })
}

fn starts_with_binary(tokens: &[Token<'_>]) -> bool {
    let has_bounds = matches!(tokens[0].text, "U" | "R" | "S")
        && tokens[1].kind == Kind::OpenBracket
        && tokens.iter().take_while(|it| it.kind != Kind::CloseBracket).any(is_comma);
    let is_since = tokens[0].text == "S" && matches!(kind_at(tokens, 1), Kind::Word | Kind::Open);
    has_bounds || is_since || matches!(kind_at(tokens, 0), Kind::Binary(_))
}

fn ends_with_operator(tokens: &[Token<'_>], last: usize) -> bool {
    match kind_at(tokens, last) {
        _ if last > 0 && is_part_of_atom(tokens[last - 1].kind) => false,
        Kind::Unary(_) | Kind::Binary(_) => true,
        Kind::CloseBracket => {
            let inside = tokens[..last].iter().rev();
            inside
                .take_while(|it| !matches!(it.kind, Kind::OpenBracket | Kind::Close))
                .any(is_comma)
        }
        kind => joins_operands(kind),
    }
}

/// Whether a word after it is a name, as in `mode == R`.
fn is_part_of_atom(kind: Kind) -> bool {
    joins_operands(kind) || kind == Kind::Selector
}

fn is_comma(token: &Token<'_>) -> bool {
    token.kind == Kind::Comma
}
