//! Tokens, and the table of names.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wherefore_source::Span;

use super::tree::{Name, Operator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Int,
    Long,
    Character,
    Text,
    Primitive,
    /// A modifier that changes nothing in a single thread.
    Modifier,
    /// A keyword of a construct that is refused wherever it stands.
    Refused,
    Assert,
    Break,
    Case,
    Catch,
    Class,
    Continue,
    Default,
    Do,
    Else,
    Enum,
    Extends,
    False,
    Final,
    Finally,
    For,
    If,
    Implements,
    Import,
    InstanceOf,
    Interface,
    New,
    Null,
    Return,
    Static,
    Super,
    Switch,
    This,
    Throw,
    Throws,
    True,
    Try,
    While,
    Operator(Operator),
    Assign(Option<Operator>),
    /// `++` or `--`.
    Step(Operator),
    Not,
    Complement,
    Question,
    Colon,
    Semicolon,
    Comma,
    Dot,
    Ellipsis,
    Arrow,
    At,
    Open,
    Close,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    /// The lexer holds the reason.
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// A number, or the [`Name`] of a word or a string.
    pub value: i64,
    pub span: Span,
}

impl Token {
    pub(super) fn name(self) -> Name {
        Name(self.value as u32)
    }
}

const KEYWORDS: &[(Kind, &str)] = &[
    (Kind::Primitive, "boolean byte char double float int long short void"),
    (Kind::Modifier, "abstract private protected public strictfp synchronized transient volatile"),
    (Kind::Refused, "const goto native"),
    (Kind::Assert, "assert"),
    (Kind::Break, "break"),
    (Kind::Case, "case"),
    (Kind::Catch, "catch"),
    (Kind::Class, "class"),
    (Kind::Continue, "continue"),
    (Kind::Default, "default"),
    (Kind::Do, "do"),
    (Kind::Else, "else"),
    (Kind::Enum, "enum"),
    (Kind::Extends, "extends"),
    (Kind::False, "false"),
    (Kind::Final, "final"),
    (Kind::Finally, "finally"),
    (Kind::For, "for"),
    (Kind::If, "if"),
    (Kind::Implements, "implements"),
    (Kind::Import, "import package"),
    (Kind::InstanceOf, "instanceof"),
    (Kind::Interface, "interface"),
    (Kind::New, "new"),
    (Kind::Null, "null"),
    (Kind::Return, "return"),
    (Kind::Static, "static"),
    (Kind::Super, "super"),
    (Kind::Switch, "switch"),
    (Kind::This, "this"),
    (Kind::Throw, "throw"),
    (Kind::Throws, "throws"),
    (Kind::True, "true"),
    (Kind::Try, "try"),
    (Kind::While, "while"),
];

/// Words and the contents of strings, each stored once.
pub(crate) struct Names<'s> {
    texts: Vec<Cow<'s, str>>,
    numbers: FxHashMap<Cow<'s, str>, Name>,
    /// Keywords are the first names.
    keywords: Vec<Kind>,
}

impl Default for Names<'_> {
    fn default() -> Self {
        let (texts, numbers, keywords) = Default::default();
        let mut names = Self { texts, numbers, keywords };
        for &(kind, words) in KEYWORDS {
            for word in words.split(' ') {
                names.intern(word.into());
                names.keywords.push(kind);
            }
        }
        names
    }
}

impl<'s> Names<'s> {
    #[inline]
    pub(super) fn intern(&mut self, text: Cow<'s, str>) -> Name {
        self.find(&text).unwrap_or_else(|| {
            let name = Name(self.texts.len() as u32);
            self.texts.push(text.clone());
            self.numbers.insert(text, name);
            name
        })
    }

    #[inline]
    pub(crate) fn find(&self, text: &str) -> Option<Name> {
        self.numbers.get(text).copied()
    }

    pub(crate) fn count(&self) -> usize {
        self.texts.len()
    }

    pub(super) fn kind(&self, word: Name) -> Kind {
        self.keywords.get(word.index()).copied().unwrap_or(Kind::Name)
    }
}

impl std::ops::Index<Name> for Names<'_> {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.texts[name.index()]
    }
}
