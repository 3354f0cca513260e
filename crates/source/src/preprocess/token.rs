//! Preprocessing tokens and their interned spellings.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::Span;

/// An interned spelling. Names are numbered densely, so they can index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    /// The empty text.
    pub const EMPTY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Names {
    texts: Vec<Rc<str>>,
    numbers: FxHashMap<Rc<str>, Name>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { texts: Vec::new(), numbers: FxHashMap::default() };
        names.intern("");
        names
    }
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(&name) = self.numbers.get(text) {
            return name;
        }
        let (name, text) = (Name(self.texts.len() as u32), Rc::<str>::from(text));
        self.texts.push(Rc::clone(&text));
        self.numbers.insert(text, name);
        name
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.index()]
    }

    /// The token as it is written.
    pub fn spelling(&self, token: Token) -> &str {
        match token.kind {
            TokenKind::Punct(punct) => punct.text(),
            _ => self.text(token.name),
        }
    }
}

macro_rules! punctuators {
    ($($name:ident $text:literal)*) => {
        /// C's punctuators. Other languages build theirs from adjacent ones.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub fn text(self) -> &'static str {
                match self { $(Self::$name => $text),* }
            }
        }
    };
}

punctuators! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Colon ":" Question "?" Dot "." Ellipsis "..." Arrow "->"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Ampersand "&" Pipe "|" Caret "^"
    Tilde "~" Bang "!" ShiftLeft "<<" ShiftRight ">>" AndAnd "&&" OrOr "||"
    Less "<" LessEqual "<=" Greater ">" GreaterEqual ">=" EqualEqual "==" NotEqual "!="
    PlusPlus "++" MinusMinus "--" Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*="
    SlashAssign "/=" PercentAssign "%=" AmpersandAssign "&=" PipeAssign "|=" CaretAssign "^="
    ShiftLeftAssign "<<=" ShiftRightAssign ">>=" Hash "#" HashHash "##"
}

impl Punct {
    /// How tightly it binds as one of C's binary operators, from 1 for `||`; 0 if it is none.
    #[inline]
    pub fn precedence(self) -> u8 {
        match self {
            Self::OrOr => 1,
            Self::AndAnd => 2,
            Self::Pipe => 3,
            Self::Caret => 4,
            Self::Ampersand => 5,
            Self::EqualEqual | Self::NotEqual => 6,
            Self::Less | Self::LessEqual | Self::Greater | Self::GreaterEqual => 7,
            Self::ShiftLeft | Self::ShiftRight => 8,
            Self::Plus | Self::Minus => 9,
            Self::Star | Self::Slash | Self::Percent => 10,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    /// A digit and all letters, digits and dots after it: `1..3` is one number.
    Number,
    /// Spelled with its prefix and quotes.
    String,
    /// Spelled with its prefix and quotes.
    Character,
    Punct(Punct),
    /// Any other character, such as `@` or a quote that is not closed.
    Other,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// The spelling; empty for punctuators.
    pub name: Name,
    /// For a token from a macro's body, the place where the macro is used.
    pub span: Span,
    /// The user's macro that stands for just this number, or for the negative number that this
    /// minus sign starts. Otherwise empty.
    pub constant: Name,
    pub starts_line: bool,
    /// Whether white space or a comment sets it apart from the token before it.
    pub after_space: bool,
    /// A macro's name met within its own expansion is never expanded again.
    pub(super) painted: bool,
}

impl Token {
    pub fn new(kind: TokenKind, name: Name, span: Span) -> Self {
        let constant = Name::EMPTY;
        Self { kind, name, span, constant, starts_line: false, after_space: false, painted: false }
    }

    #[inline]
    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }
}
