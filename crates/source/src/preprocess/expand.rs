//! Macro expansion.

use super::definition::Macro;
use super::lexer::scan;
use super::query::QUERIES;
use super::{MAX_EXPANSION_TOKENS, Name, Preprocessor, Punct, Token, TokenKind};
use crate::{Diagnostic, Span};

/// Tokens to read before the file goes on.
pub(super) struct Expansion {
    tokens: std::vec::IntoIter<Token>,
    /// The macro that may not be expanded meanwhile; empty if there is none.
    of: Name,
}

/// One use of a macro.
struct Invocation<'a> {
    definition: &'a Macro,
    arguments: Vec<Vec<Token>>,
    span: Span,
}

impl Preprocessor<'_> {
    pub(super) fn next_from_expansion(&mut self) -> Option<Token> {
        loop {
            let expansion = self.expansions.last_mut()?;
            if let Some(mut token) = expansion.tokens.next() {
                token.painted |= token.name != Name::EMPTY && self.macros.is_expanding(token.name);
                return Some(token);
            }
            self.macros.set_expanding(expansion.of, false);
            self.expansions.pop();
        }
    }

    fn push_tokens(&mut self, tokens: Vec<Token>, of: Name) {
        self.macros.set_expanding(of, true);
        self.expansions.push(Expansion { tokens: tokens.into_iter(), of });
    }

    /// Expands macros until the first token is not one.
    pub(super) fn expand(&mut self, mut token: Token) -> Result<Token, Diagnostic> {
        while let Some(definition) = self.macros.get(token.name).filter(|_| !token.painted).cloned()
        {
            self.poll(token.span)?;
            if definition.computed && self.names.text(token.name) == "_Pragma" {
                // Within an argument it waits until it has its place in the text.
                if self.isolated_depth > 0 {
                    break;
                }
                self.pragma_operator(token.span)?;
                token = self.next_unexpanded()?;
                continue;
            }
            if definition.computed && QUERIES.contains(&self.names.text(token.name)) {
                return self.answer(token);
            }
            if definition.computed {
                return Ok(self.computed(token));
            }
            let mut call =
                Invocation { definition: &definition, arguments: Vec::new(), span: token.span };
            if definition.parameters.is_some() {
                let next = self.next_unexpanded()?;
                if !next.is(Punct::OpenParen) {
                    self.push_tokens(vec![next], Name::EMPTY);
                    break;
                }
                self.read_arguments(token, &mut call)?;
            }
            let replacement = self.substitute(&call)?;
            let empty = replacement.is_empty();
            self.push_tokens(replacement, token.name);
            let next = self.next_unexpanded()?;
            token = Token {
                starts_line: token.starts_line || (empty && next.starts_line),
                after_space: token.after_space || (empty && next.after_space),
                ..next
            };
        }
        Ok(token)
    }

    fn computed(&mut self, token: Token) -> Token {
        let position = self.sources.position(token.span);
        let (kind, text) = match self.names.text(token.name) {
            "__LINE__" => {
                let line =
                    i64::from(position.map_or(0, |at| at.line)) + self.file.renumbering.shift;
                (TokenKind::Number, line.max(0).to_string())
            }
            "__FILE__" if let Some(name) = &self.file.renumbering.name => {
                (TokenKind::String, name.clone())
            }
            "__FILE__" => {
                let path = self.file.lexer.file.path.display().to_string();
                (TokenKind::String, format!("\"{}\"", escape(&path)))
            }
            _ => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
        };
        Token { kind, name: self.names.intern(&text), ..token }
    }

    fn read_arguments(&mut self, name: Token, call: &mut Invocation) -> Result<(), Diagnostic> {
        let wanted = call.definition.parameters.as_ref().map_or(0, Vec::len);
        let variadic = call.definition.variadic;
        let (mut argument, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_unexpanded()?;
            match token.kind {
                TokenKind::End => {
                    return Err(Diagnostic::error(name.span, "this macro call is never closed"));
                }
                TokenKind::Punct(Punct::CloseParen) if depth == 0 => {
                    call.span = call.span.to(token.span);
                    break;
                }
                TokenKind::Punct(Punct::Comma)
                    if depth == 0 && !(variadic && call.arguments.len() + 1 == wanted) =>
                {
                    call.arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                TokenKind::Punct(Punct::OpenParen) => depth += 1,
                TokenKind::Punct(Punct::CloseParen) => depth -= 1,
                _ => {}
            }
            argument.push(Token { starts_line: false, ..token });
        }
        if wanted > 0 || !argument.is_empty() || !call.arguments.is_empty() {
            call.arguments.push(argument);
        }
        if variadic && call.arguments.len() + 1 == wanted {
            call.arguments.push(Vec::new());
        }
        if call.arguments.len() != wanted {
            let (name, given) = (self.names.text(name.name), call.arguments.len());
            let message = format!("the macro `{name}` takes {wanted} arguments, not {given}");
            return Err(Diagnostic::error(call.span, message));
        }
        Ok(())
    }

    /// Expands tokens on their own, as if nothing followed them.
    pub(super) fn expand_all(
        &mut self,
        tokens: &[Token],
        span: Span,
    ) -> Result<Vec<Token>, Diagnostic> {
        self.isolated(tokens, span, Self::next_token)
    }

    /// Collects what `next` makes of the tokens.
    pub(super) fn isolated(
        &mut self,
        tokens: &[Token],
        span: Span,
        next: fn(&mut Self) -> Result<Token, Diagnostic>,
    ) -> Result<Vec<Token>, Diagnostic> {
        self.count_tokens(tokens.len(), span)?;
        self.nesting.enter(span)?;
        self.isolated_depth += 1;
        let end = Token::new(TokenKind::End, Name::EMPTY, span);
        self.push_tokens(tokens.iter().copied().chain([end]).collect(), Name::EMPTY);
        let mut expanded = Vec::new();
        loop {
            match next(self)? {
                Token { kind: TokenKind::End, .. } => break,
                token => expanded.push(token),
            }
        }
        self.nesting.leave();
        self.isolated_depth -= 1;
        Ok(expanded)
    }

    fn count_tokens(&mut self, count: usize, span: Span) -> Result<(), Diagnostic> {
        self.expanded_tokens += count;
        if self.expanded_tokens > MAX_EXPANSION_TOKENS {
            let limit = MAX_EXPANSION_TOKENS;
            let message = format!("this macro expands to more than the limit of {limit} tokens");
            return Err(Diagnostic::error(span, message));
        }
        Ok(())
    }

    /// A body that has `__VA_OPT__(...)`, with its content if there are variable arguments.
    fn without_options(&mut self, call: &Invocation) -> Result<Option<Vec<Token>>, Diagnostic> {
        let Some(rest) = call.arguments.last().filter(|_| call.definition.variadic) else {
            return Ok(None);
        };
        let option = self.names.intern("__VA_OPT__");
        let body = &call.definition.body;
        if body.iter().all(|token| token.name != option) {
            return Ok(None);
        }
        let is_pasted = |token: &Token| token.is(Punct::Hash) || token.is(Punct::HashHash);
        let refused = || Diagnostic::error(call.span, "this use of `__VA_OPT__` is not supported");
        let has_rest = !self.expand_all(rest, call.span)?.is_empty();
        let (mut chosen, mut tokens) = (Vec::new(), body.iter().peekable());
        while let Some(&token) = tokens.next() {
            if token.name != option {
                chosen.push(token);
                continue;
            }
            if chosen.last().is_some_and(is_pasted)
                || !tokens.next().is_some_and(|it| it.is(Punct::OpenParen))
            {
                return Err(refused());
            }
            let mut depth = 1;
            loop {
                let &inner = tokens.next().ok_or_else(refused)?;
                depth +=
                    i32::from(inner.is(Punct::OpenParen)) - i32::from(inner.is(Punct::CloseParen));
                if depth == 0 {
                    break;
                }
                chosen.extend(has_rest.then_some(inner));
            }
            if tokens.peek().is_some_and(|it| it.is(Punct::HashHash)) {
                return Err(refused());
            }
        }
        Ok(Some(chosen))
    }

    fn substitute(&mut self, call: &Invocation) -> Result<Vec<Token>, Diagnostic> {
        let definition = call.definition;
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; call.arguments.len()];
        let mut output: Vec<Token> = Vec::with_capacity(definition.body.len());
        let chosen = self.without_options(call)?;
        let mut body = chosen.as_ref().unwrap_or(&definition.body).iter().copied().peekable();
        // Where the left operand of a `##` starts: it may be empty.
        let (mut operand_start, mut pasting) = (0, false);
        while let Some(token) = body.next() {
            if token.is(Punct::HashHash) {
                pasting = true;
                continue;
            }
            let start = output.len();
            let following = body.peek().and_then(|&next| definition.parameter(next));
            if let Some(index) = following.filter(|_| token.is(Punct::Hash)) {
                body.next();
                output.push(self.stringify(&call.arguments[index], call.span)?);
            } else if let Some(index) = definition.parameter(token) {
                let argument = &call.arguments[index];
                let is_rest = definition.variadic && index + 1 == call.arguments.len();
                if pasting && is_rest && output.last().is_some_and(|last| last.is(Punct::Comma)) {
                    // GNU C drops the comma of `, ## __VA_ARGS__` when nothing follows it.
                    output.truncate(start - usize::from(argument.is_empty()));
                    pasting = false;
                }
                if pasting || body.peek().is_some_and(|next| next.is(Punct::HashHash)) {
                    output.extend(argument);
                } else {
                    if expanded[index].is_none() {
                        expanded[index] = Some(self.expand_all(argument, call.span)?);
                    }
                    output.extend(expanded[index].iter().flatten());
                }
            } else {
                output.push(Token { span: call.span, ..token });
            }
            self.count_tokens(output.len().saturating_sub(start), call.span)?;
            if let Some(first) = output.get_mut(start) {
                first.after_space = token.after_space;
            }
            if !std::mem::take(&mut pasting) {
                operand_start = start;
            } else if operand_start < start && start < output.len() {
                let right = output.remove(start);
                output[start - 1] = self.paste(output[start - 1], right, call.span)?;
            }
        }
        Ok(output)
    }

    fn stringify(&mut self, tokens: &[Token], span: Span) -> Result<Token, Diagnostic> {
        let text = format!("\"{}\"", self.spell(tokens, escape));
        self.count_tokens(text.len(), span)?;
        Ok(Token::new(TokenKind::String, self.names.intern(&text), span))
    }

    /// The tokens as text, with `literal` applied to those in quotes.
    pub(super) fn spell(&self, tokens: &[Token], literal: fn(&str) -> String) -> String {
        let mut text = String::new();
        for &token in tokens {
            if token.after_space && !text.is_empty() {
                text.push(' ');
            }
            let spelling = self.names.spelling(token);
            match token.kind {
                TokenKind::String | TokenKind::Character => text.push_str(&literal(spelling)),
                _ => text.push_str(spelling),
            }
        }
        text
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Token, Diagnostic> {
        let text = [self.names.spelling(left), self.names.spelling(right)].concat();
        self.count_tokens(text.len(), span)?;
        let (kind, length) = scan(text.as_bytes());
        if length != text.len() {
            return Err(Diagnostic::error(span, format!("`##` gives `{text}`, not one token")));
        }
        let name = self.names.intern(if matches!(kind, TokenKind::Punct(_)) { "" } else { &text });
        Ok(Token { after_space: left.after_space, ..Token::new(kind, name, span) })
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
