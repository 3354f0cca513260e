//! `__has_include` and the other questions that a program may ask its compiler, and `#line`.

use super::{IntegerLiteral, Preprocessor, Punct, Token, TokenKind};
use crate::{Diagnostic, Span};

pub(super) const QUERIES: [&str; 4] =
    ["__has_include", "__has_attribute", "__has_c_attribute", "__has_builtin"];

/// What `#line` has made of a file's numbering and name.
#[derive(Default)]
pub(super) struct Renumbering {
    pub(super) shift: i64,
    /// With its quotes.
    pub(super) name: Option<String>,
}

impl Preprocessor<'_> {
    /// Reads the operand of one of the [`QUERIES`], and gives 0 or 1.
    pub(super) fn answer(&mut self, query: Token) -> Result<Token, Diagnostic> {
        let malformed = || Diagnostic::error(query.span, "this needs a name in parentheses");
        if !self.next_unexpanded()?.is(Punct::OpenParen) {
            return Err(malformed());
        }
        let mut tokens = Vec::new();
        loop {
            match self.next_unexpanded()? {
                Token { kind: TokenKind::End, .. } => return Err(malformed()),
                token if token.is(Punct::CloseParen) => break,
                token => tokens.push(token),
            }
        }
        let truth = if self.names.text(query.name) == "__has_include" {
            let (name, is_quoted) = self.header_name(&tokens, query.span)?;
            self.path_of_header(&name, is_quoted, 0).is_some()
                || self.settings.builtin_headers.iter().any(|header| header.0 == name)
        } else {
            let name = self.spell(&tokens, str::to_owned);
            self.settings.has_feature.is_some_and(|has| has(self.names.text(query.name), &name))
        };
        let name = self.names.intern(if truth { "1" } else { "0" });
        Ok(Token { kind: TokenKind::Number, name, ..query })
    }

    /// It bears on `__LINE__` and `__FILE__`. Spans stay those of the text that was read.
    pub(super) fn renumber(&mut self, line: &[Token], span: Span) -> Result<(), Diagnostic> {
        let end = line.last().map_or(span, |last| last.span);
        let tokens = self.expand_all(line, span)?;
        let number =
            tokens.first().map(|token| self.names.text(token.name).trim_start_matches('0'));
        let number =
            number.and_then(|it| IntegerLiteral::parse(if it.is_empty() { "0" } else { it }));
        let Some(number) = number.and_then(|it| u32::try_from(it.value).ok()) else {
            return Err(Diagnostic::error(span, "`#line` needs a line number"));
        };
        let own = self.sources.position(end).map_or(0, |at| at.line);
        self.file.renumbering.shift = i64::from(number) - i64::from(own) - 1;
        if let Some(name) = tokens.get(1).filter(|token| token.kind == TokenKind::String) {
            self.file.renumbering.name = Some(self.names.text(name.name).to_owned());
        }
        Ok(())
    }
}
