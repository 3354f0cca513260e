//! Keywords, and the parser's place in the token stream.

use wherefore_source::preprocess::{Names, Punct, Token, TokenKind};
use wherefore_source::{Diagnostic, Span};

use crate::Result;
use crate::lowerer::Lowerer;

macro_rules! keywords {
    ($($keyword:ident $spellings:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Keyword { $($keyword),* }

        const SPELLINGS: &[(Keyword, &str)] = &[$((Keyword::$keyword, $spellings)),*];
    };
}

// Those before `If` can start a declaration.
keywords! {
    Void "void" Char "char" Short "short" Int "int" Long "long" Bool "_Bool"
    Signed "signed __signed __signed__" Unsigned "unsigned" Float "float" Double "double"
    Complex "_Complex __complex__" Int128 "__int128" Struct "struct" Union "union" Enum "enum"
    Typeof "typeof __typeof __typeof__" Const "const __const __const__"
    Volatile "volatile __volatile __volatile__" Restrict "restrict __restrict __restrict__"
    Atomic "_Atomic" Typedef "typedef" Extern "extern" Static "static"
    Hint "auto register _Thread_local __thread" Inline "inline __inline __inline__"
    Noreturn "_Noreturn" Alignas "_Alignas" Attribute "__attribute__ __attribute"
    StaticAssert "_Static_assert" AutoType "__auto_type"
    If "if" Else "else" While "while" Do "do" For "for" Switch "switch" Case "case"
    Default "default" Break "break" Continue "continue" Goto "goto" Return "return"
    Asm "asm __asm __asm__" Extension "__extension__" Sizeof "sizeof"
    Alignof "_Alignof __alignof __alignof__" Generic "_Generic" Offsetof "__builtin_offsetof"
    Compatible "__builtin_types_compatible_p" Choose "__builtin_choose_expr"
    IsConstant "__builtin_constant_p"
    VaArg "__builtin_va_arg" FunctionName "__func__ __FUNCTION__ __PRETTY_FUNCTION__"
}

/// The keyword, if any, of each name.
pub(crate) struct Keywords(Vec<Option<Keyword>>);

impl Keywords {
    pub(crate) fn new(names: &mut Names) -> Self {
        let mut table = Vec::new();
        for &(keyword, spellings) in SPELLINGS {
            for name in spellings.split(' ').map(|spelling| names.intern(spelling)) {
                table.resize(table.len().max(name.index() + 1), None);
                table[name.index()] = Some(keyword);
            }
        }
        Self(table)
    }

    #[inline]
    pub(crate) fn of(&self, token: Token) -> Option<Keyword> {
        *self.0.get(token.name.index())?
    }
}

impl Lowerer<'_> {
    /// Consumes the current token.
    #[inline]
    pub(crate) fn advance(&mut self) -> Result {
        self.previous = self.token.span;
        self.position = self.position.wrapping_add(1);
        self.token = match self.lookahead.pop() {
            Some(token) => token,
            None => self.preprocessor.next_token()?,
        };
        Ok(())
    }

    pub(crate) fn take(&mut self) -> Result<Token> {
        let token = self.token;
        self.advance().map(|()| token)
    }

    /// The token after the current one.
    pub(crate) fn peek(&mut self) -> Result<Token> {
        if self.lookahead.is_empty() {
            self.lookahead.push(self.preprocessor.next_token()?);
        }
        Ok(self.lookahead[self.lookahead.len() - 1])
    }

    /// Makes `tokens` the next ones to be read.
    pub(crate) fn replay(&mut self, tokens: &[Token]) -> Result {
        self.lookahead.push(self.token);
        self.lookahead.extend(tokens.iter().rev());
        self.advance()
    }

    #[inline]
    pub(crate) fn keyword(&self) -> Option<Keyword> {
        self.keywords.of(self.token)
    }

    pub(crate) fn at_identifier(&self) -> bool {
        self.token.kind == TokenKind::Identifier && self.keyword().is_none()
    }

    #[inline]
    pub(crate) fn eat(&mut self, punct: Punct) -> Result<bool> {
        if self.token.is(punct) { self.advance().map(|()| true) } else { Ok(false) }
    }

    pub(crate) fn eat_keyword(&mut self, keyword: Keyword) -> Result<bool> {
        if self.keyword() == Some(keyword) { self.advance().map(|()| true) } else { Ok(false) }
    }

    #[inline]
    pub(crate) fn expect(&mut self, punct: Punct) -> Result {
        if self.eat(punct)? { Ok(()) } else { Err(self.expected(&format!("`{}`", punct.text()))) }
    }

    pub(crate) fn identifier(&mut self) -> Result<Token> {
        if self.at_identifier() { self.take() } else { Err(self.expected("a name")) }
    }

    #[cold]
    pub(crate) fn expected(&self, wanted: &str) -> Diagnostic {
        if self.token.kind == TokenKind::End {
            let message = format!("expected {wanted}, but the file ends here");
            return Diagnostic::error(self.previous, message);
        }
        let found: String = self.preprocessor.names.spelling(self.token).chars().take(40).collect();
        // What is missing at the end of a line is best shown on that line.
        let missing = self.token.starts_line && wanted == "`;`";
        let span = if missing { self.previous } else { self.token.span };
        Diagnostic::error(span, format!("expected {wanted}, found `{found}`"))
    }

    /// From `start` to the last token that was consumed.
    #[inline]
    pub(crate) fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    /// Consumes a bracketed group, and gives its tokens with the brackets.
    pub(crate) fn group(&mut self, open: Punct, close: Punct) -> Result<Vec<Token>> {
        let (mut tokens, mut depth) = (vec![self.token], 1);
        self.expect(open)?;
        while depth > 0 {
            if self.token.kind == TokenKind::End {
                self.expect(close)?;
            }
            depth += i32::from(self.token.is(open)) - i32::from(self.token.is(close));
            tokens.push(self.take()?);
        }
        Ok(tokens)
    }

    /// Consumes the tokens up to the next `,`, `;` or closing bracket that is outside brackets.
    pub(crate) fn item(&mut self) -> Result<Vec<Token>> {
        use Punct::{CloseBrace, CloseBracket, CloseParen, OpenBrace, OpenBracket, OpenParen};
        let (mut tokens, mut depth) = (Vec::new(), 0usize);
        loop {
            match self.token.kind {
                TokenKind::End => return Ok(tokens),
                TokenKind::Punct(OpenBrace | OpenBracket | OpenParen) => depth += 1,
                TokenKind::Punct(CloseBrace | CloseBracket | CloseParen) if depth > 0 => depth -= 1,
                TokenKind::Punct(
                    CloseBrace | CloseBracket | CloseParen | Punct::Comma | Punct::Semicolon,
                ) if depth == 0 => return Ok(tokens),
                _ => {}
            }
            tokens.push(self.take()?);
        }
    }

    pub(crate) fn parenthesised_group(&mut self) -> Result<Vec<Token>> {
        self.group(Punct::OpenParen, Punct::CloseParen)
    }
}
