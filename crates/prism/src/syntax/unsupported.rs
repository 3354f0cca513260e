//! Tells a property that PRISM would answer from one that is mistyped.

use super::lexer::Class;
use super::parser::Parser;
use super::{Expression, Form};

const OTHER_FILTERS: [&str; 6] = ["argmin", "argmax", "range", "print", "printall", "store"];

/// An open `[`.
#[derive(Default)]
struct Bracket {
    parentheses: usize,
    has_temporal_operator: bool,
    is_about_rewards: bool,
}

impl Parser<'_> {
    /// Skips the property that starts here, if its brackets match and it has an operator that is
    /// not supported.
    pub(super) fn unsupported_property(&mut self) -> Option<Expression> {
        let start = self.peek(0).span;
        let (mut brackets, mut reason, mut previous) = (vec![Bracket::default()], None, "");
        let mut is_after_reward_operator = false;
        loop {
            let (token, next) = (self.next(), self.peek(0));
            let (is_in_query, open) = (brackets.len() > 1, brackets.last_mut()?);
            let is_operator = token.class == Class::Word
                && !matches!(next.text, "{" | "?")
                && !(token.text == "R" && next.text == "=" && self.peek(1).text == "?");
            let found = match (token.text, next.text) {
                ("multi", "(") => Some("multi-objective queries are not supported"),
                ("<", "<") | ("[", "[") => Some("strategy operators are not supported"),
                ("filter", "(") if OTHER_FILTERS.contains(&self.peek(1).text) => {
                    Some("this kind of filter is not supported")
                }
                ("}", "/") => Some("ratios of rewards are not supported"),
                ("F" | "G" | "U", "{" | "^") => Some("bounds on rewards are not supported"),
                (before, "{") if is_in_query && !before.starts_with('R') => {
                    Some("a filter in braces is not supported: write filter(min, PROPERTY, STATES)")
                }
                ("X" | "F" | "G" | "U" | "W" | "R", _) if is_in_query && is_operator => {
                    let is_nested = std::mem::replace(&mut open.has_temporal_operator, true)
                        || open.parentheses > 0
                        || previous == "!"
                        || open.is_about_rewards && token.text != "F";
                    is_nested.then_some("LTL is not supported: temporal operators cannot be nested")
                }
                _ => None,
            };
            (reason, previous) = (reason.or(found), token.text);
            match token.text {
                "(" => open.parentheses += 1,
                ")" => open.parentheses = open.parentheses.checked_sub(1)?,
                "R" | "Rmin" | "Rmax" if !is_in_query => is_after_reward_operator = true,
                "[" => {
                    let is_about_rewards = std::mem::take(&mut is_after_reward_operator);
                    brackets.push(Bracket { is_about_rewards, ..Bracket::default() });
                }
                "]" => _ = brackets.pop().filter(|closed| closed.parentheses == 0)?,
                _ => {}
            }
            let is_closed = matches!(brackets[..], [Bracket { parentheses: 0, .. }]);
            let ends_line = next.gap.contains(['\n', '\r'])
                && matches!(token.text, "]" | ")")
                && (next.class != Class::Symbol || matches!(next.text, "(" | "!"));
            if next.class == Class::End || next.text == ";" || is_closed && ends_line {
                let form = Form::Unsupported(reason.filter(|_| is_closed)?);
                return Some(Expression::new(form, start.to(token.span)));
            }
        }
    }
}
