//! The expressions of `#if` and `#elif`.

use super::{
    IntegerLiteral, MAX_MACRO_NESTING, Name, Names, Preprocessor, Punct, Token, TokenKind,
    character_value,
};
use crate::{Diagnostic, Nesting, Span};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], span: Span) -> Result<bool, Diagnostic> {
        let tokens = self.isolated(line, span, Self::next_in_condition)?;
        for token in tokens.iter().filter(|token| token.kind == TokenKind::Identifier) {
            self.tests_defined(token.name);
        }
        let mut evaluator =
            Evaluator { names: &self.names, tokens: &tokens, span, nesting: Nesting::default() };
        let value = evaluator.conditional(true)?;
        if evaluator.tokens.is_empty() { Ok(value.bits != 0) } else { Err(evaluator.malformed()) }
    }

    pub(super) fn tests_defined(&mut self, name: Name) -> bool {
        let is_defined = self.macros.is_defined(name);
        if !is_defined && !self.file.builtin {
            self.missed.insert(name);
        }
        is_defined
    }

    /// The macros that conditions have asked for and nothing has defined, but a compiler or a
    /// platform might. In the order of the alphabet.
    pub fn missing_platform_macros(&self) -> Vec<String> {
        let missing = self.missed.iter().filter(|&&name| !self.macros.is_defined(name));
        let is_of_platform = |name: &&str| {
            name.starts_with('_') && *name != "__cplusplus" || ["linux", "unix"].contains(name)
        };
        let names = missing.map(|&name| self.names.text(name)).filter(is_of_platform);
        let mut names = Vec::from_iter(names.map(str::to_owned).chain(self.missing.clone()));
        names.sort_unstable();
        names.dedup();
        names
    }

    fn next_in_condition(&mut self) -> Result<Token, Diagnostic> {
        let token = self.next_token()?;
        if self.names.text(token.name) != "defined" {
            return Ok(token);
        }
        let first = self.next_unexpanded()?;
        let parenthesised = first.is(Punct::OpenParen);
        let name = if parenthesised { self.next_unexpanded()? } else { first };
        if name.kind != TokenKind::Identifier
            || (parenthesised && !self.next_unexpanded()?.is(Punct::CloseParen))
        {
            return Err(Diagnostic::error(token.span, "`defined` needs a macro's name"));
        }
        let truth = if self.tests_defined(name.name) { "1" } else { "0" };
        let truth = self.names.intern(truth);
        Ok(Token::new(TokenKind::Number, truth, token.span))
    }
}

#[derive(Clone, Copy)]
struct Number {
    bits: i64,
    unsigned: bool,
}

impl Number {
    fn signed(bits: impl Into<i64>) -> Self {
        Self { bits: bits.into(), unsigned: false }
    }

    fn widened(self, unsigned: bool) -> i128 {
        if unsigned { i128::from(self.bits as u64) } else { i128::from(self.bits) }
    }
}

/// `live` is false in operands whose value does not count, where dividing by zero is harmless.
struct Evaluator<'a> {
    names: &'a Names,
    tokens: &'a [Token],
    span: Span,
    nesting: Nesting<MAX_MACRO_NESTING>,
}

impl Evaluator<'_> {
    fn malformed(&self) -> Diagnostic {
        let span = self.tokens.first().map_or(self.span, |token| token.span);
        Diagnostic::error(span, "malformed preprocessor condition")
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.tokens.first().is_some_and(|token| token.is(punct));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn nested(
        &mut self,
        parse: fn(&mut Self, bool) -> Result<Number, Diagnostic>,
        live: bool,
    ) -> Result<Number, Diagnostic> {
        self.nesting.enter(self.span)?;
        let value = parse(self, live);
        self.nesting.leave();
        value
    }

    fn conditional(&mut self, live: bool) -> Result<Number, Diagnostic> {
        let condition = self.binary(1, live)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let then = self.nested(Self::conditional, live && holds)?;
        if !self.eat(Punct::Colon) {
            return Err(self.malformed());
        }
        let otherwise = self.nested(Self::conditional, live && !holds)?;
        let bits = if holds { then.bits } else { otherwise.bits };
        Ok(Number { bits, unsigned: then.unsigned || otherwise.unsigned })
    }

    fn binary(&mut self, weakest: u8, live: bool) -> Result<Number, Diagnostic> {
        let mut left = self.unary(live)?;
        while let Some(&Token { kind: TokenKind::Punct(operator), span, .. }) = self.tokens.first()
            && operator.precedence() >= weakest
        {
            self.eat(operator);
            let decided = operator == if left.bits == 0 { Punct::AndAnd } else { Punct::OrOr };
            let right = self.binary(operator.precedence() + 1, live && !decided)?;
            left = match apply(operator, left, right) {
                None if live => return Err(Diagnostic::error(span, "division by zero")),
                result => result.unwrap_or(left),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Number, Diagnostic> {
        let (&token, rest) = self.tokens.split_first().ok_or_else(|| self.malformed())?;
        let text = self.names.text(token.name);
        let leaf = match token.kind {
            TokenKind::Identifier => Some(Number::signed(0)),
            TokenKind::Character => character_value(text).map(Number::signed),
            TokenKind::Number => IntegerLiteral::parse(text).map(|literal| {
                let bits = literal.value as i64;
                Number { bits, unsigned: literal.unsigned || bits < 0 }
            }),
            TokenKind::Punct(Punct::OpenParen) => {
                self.tokens = rest;
                let value = self.nested(Self::conditional, live)?;
                return if self.eat(Punct::CloseParen) { Ok(value) } else { Err(self.malformed()) };
            }
            TokenKind::Punct(sign @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                self.tokens = rest;
                let value = self.nested(Self::unary, live)?;
                return Ok(match sign {
                    Punct::Minus => Number { bits: value.bits.wrapping_neg(), ..value },
                    Punct::Tilde => Number { bits: !value.bits, ..value },
                    Punct::Bang => Number::signed(value.bits == 0),
                    _ => value,
                });
            }
            _ => None,
        };
        let value = leaf.ok_or_else(|| self.malformed())?;
        self.tokens = rest;
        Ok(value)
    }
}

fn apply(operator: Punct, left: Number, right: Number) -> Option<Number> {
    let shifts = matches!(operator, Punct::ShiftLeft | Punct::ShiftRight);
    let unsigned = left.unsigned || (right.unsigned && !shifts);
    let (a, b) = (left.widened(unsigned), right.widened(unsigned));
    let truth = |holds: bool| Some(Number::signed(holds));
    let value = match operator {
        Punct::OrOr => return truth(a != 0 || b != 0),
        Punct::AndAnd => return truth(a != 0 && b != 0),
        Punct::EqualEqual => return truth(a == b),
        Punct::NotEqual => return truth(a != b),
        Punct::Less => return truth(a < b),
        Punct::LessEqual => return truth(a <= b),
        Punct::Greater => return truth(a > b),
        Punct::GreaterEqual => return truth(a >= b),
        Punct::Pipe => a | b,
        Punct::Caret => a ^ b,
        Punct::Ampersand => a & b,
        Punct::ShiftLeft => a << b.clamp(0, 64),
        Punct::ShiftRight => a >> b.clamp(0, 64),
        Punct::Plus => a + b,
        Punct::Minus => a - b,
        Punct::Star => a.wrapping_mul(b),
        Punct::Slash => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Number { bits: value as i64, unsigned })
}
