//! Promela's tokens, made from the preprocessor's.

use std::rc::Rc;

use wherefore_source::preprocess::{Name, Preprocessor, TokenKind};
use wherefore_source::{Diagnostic, Span, typed_sign};
use wherefore_system::Budget;

const MAX_TOKENS: usize = 20_000_000;
const KEYWORDS: [&str; 45] = [
    "active", "assert", "atomic", "bit", "bool", "break", "byte", "chan", "d_step", "do", "else",
    "empty", "enabled", "eval", "false", "fi", "for", "full", "goto", "hidden", "if", "init",
    "inline", "int", "len", "ltl", "mtype", "nempty", "never", "nfull", "od", "of", "printf",
    "printm", "proctype", "run", "select", "short", "skip", "timeout", "true", "typedef", "unless",
    "unsigned", "provided",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Number,
    Character,
    String,
    Symbol,
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(super) class: Class,
    pub(super) text: Rc<str>,
    /// The macro that stands for this number.
    pub(super) alias: Option<Rc<str>>,
    pub(super) span: Span,
    pub(super) starts_line: bool,
    pub(super) after_space: bool,
}

impl Token {
    pub(super) fn is_name(&self) -> bool {
        self.class == Class::Word && !KEYWORDS.contains(&&*self.text) && !self.is_embedded_c()
    }

    pub(super) fn is_embedded_c(&self) -> bool {
        matches!(&*self.text, "c_code" | "c_decl" | "c_expr" | "c_state" | "c_track")
    }

    pub(super) fn refuse_embedded_c(&self) -> Diagnostic {
        Diagnostic::error(self.span, format!("embedded C (`{}`) is not supported", self.text))
    }
}

/// The tokens on one line, as they were spaced.
pub(super) fn spelled(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if !text.is_empty() && (token.after_space || token.starts_line) {
            text.push(' ');
        }
        text.push_str(token.alias.as_ref().unwrap_or(&token.text));
    }
    text
}

/// Up to and with the end of the file.
pub(crate) fn tokens(
    preprocessor: &mut Preprocessor<'_>,
    budget: &Budget,
) -> Result<Vec<Token>, Diagnostic> {
    let mut tokens: Vec<Token> = Vec::new();
    loop {
        let raw = preprocessor.next_token()?;
        super::poll(budget, raw.span)?;
        if tokens.len() > MAX_TOKENS {
            return Err(Diagnostic::error(
                raw.span,
                format!("the model has more than {MAX_TOKENS} tokens"),
            ));
        }
        let (names, mut is_first) = (&preprocessor.names, true);
        let mut push = |class: Class, text: &str| {
            let (starts_line, after_space) =
                (is_first && raw.starts_line, is_first && raw.after_space);
            is_first = false;
            match tokens.last_mut() {
                Some(last)
                    if matches!(text, ":" | ".")
                        && &*last.text == text
                        && !after_space
                        && !starts_line =>
                {
                    (last.text, last.span) = (text.repeat(2).into(), last.span.to(raw.span));
                }
                // Spin skips the second end of a comment that was meant to contain another.
                Some(last) if (&*last.text, text) == ("*", "/") && !after_space => {
                    drop(tokens.pop())
                }
                _ => {
                    let is_named = class == Class::Number && raw.constant != Name::EMPTY;
                    let alias = is_named.then(|| names.text(raw.constant).into());
                    tokens.push(Token {
                        class,
                        text: text.into(),
                        alias,
                        span: raw.span,
                        starts_line,
                        after_space,
                    });
                }
            }
        };
        let text = names.spelling(raw);
        match raw.kind {
            TokenKind::Identifier => push(Class::Word, text),
            TokenKind::Character => push(Class::Character, text),
            TokenKind::String => push(Class::String, text),
            TokenKind::Other if let Some(sign) = text.chars().next().and_then(typed_sign) => {
                // Spin's signs are used where it has them, since a variable may be called `G`.
                let pieces = match sign {
                    "G" => &["[", "]"][..],
                    "F" => &["<", ">"],
                    "<=>" => &["<", "->"],
                    "=>" => &["->"],
                    _ => &[sign],
                };
                pieces.iter().for_each(|piece| push(Class::Symbol, piece));
            }
            TokenKind::Punct(_) | TokenKind::Other => push(Class::Symbol, text),
            // To the preprocessor, `1..3` is one number.
            TokenKind::Number => {
                for piece in text.split_inclusive('.') {
                    match piece.trim_end_matches('.') {
                        "" => {}
                        digits if digits.starts_with(|first: char| first.is_ascii_digit()) => {
                            push(Class::Number, digits)
                        }
                        word => push(Class::Word, word),
                    }
                    if piece.ends_with('.') {
                        push(Class::Symbol, ".");
                    }
                }
            }
            TokenKind::End => {
                push(Class::End, "");
                return Ok(tokens);
            }
        }
    }
}
