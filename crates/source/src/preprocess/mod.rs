//! A C preprocessor that hands out one token at a time and knows no keywords.

mod condition;
mod definition;
mod directive;
mod expand;
mod lexer;
mod literal;
mod pragma;
mod token;

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::{Diagnostic, FileId, Nesting, Sources, Span};
use definition::Macros;
use directive::Conditional;
use expand::Expansion;
use lexer::Lexer;
pub use literal::{IntegerLiteral, character_value, unquote};
pub use pragma::Pragmas;
pub use token::{Name, Names, Punct, Token, TokenKind};

/// How deeply files may include each other.
const MAX_INCLUDE_DEPTH: usize = 200;
/// How many `#include` lines one run may follow.
const MAX_INCLUDES: usize = 100_000;
/// How many tokens one use of a macro may produce, counting those of the macros that it uses.
const MAX_EXPANSION_TOKENS: usize = 4_000_000;
/// How deeply macro calls may nest in arguments, and operators in an `#if`.
const MAX_MACRO_NESTING: usize = 256;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    pub include_dirs: &'a [PathBuf],
    /// `NAME` or `NAME=VALUE`, as after `-D`.
    pub defines: &'a [String],
    /// The names and texts of headers to use when no directory has them.
    pub builtin_headers: &'a [(&'a str, &'a str)],
    /// Text that is read before everything else.
    pub prelude: &'a str,
}

struct OpenFile {
    lexer: Lexer,
    builtin: bool,
    conditionals: Vec<Conditional>,
}

pub struct Preprocessor<'a> {
    sources: &'a mut Sources,
    settings: Settings<'a>,
    pub names: Names,
    pub warnings: Vec<Diagnostic>,
    pub pragmas: Pragmas,
    /// The first comment that holds a specification in ACSL, among the files that have ended.
    pub annotation: Option<Span>,
    /// Asked at each macro and each `#include`. If it says yes, reading ends with an error.
    pub must_stop: Box<dyn Fn() -> bool>,
    file: OpenFile,
    /// The files to go on with after this one, the next one last.
    suspended: Vec<OpenFile>,
    loaded: Vec<(PathBuf, FileId)>,
    included_once: FxHashSet<PathBuf>,
    includes: usize,
    macros: Macros,
    expansions: Vec<Expansion>,
    expanded_tokens: usize,
    nesting: Nesting<MAX_MACRO_NESTING>,
    /// How many arguments or directives are being expanded on their own.
    isolated_depth: usize,
    counter: usize,
    /// The names that a condition in the user's text has found undefined.
    missed: FxHashSet<Name>,
}

impl OpenFile {
    fn new(sources: &Sources, file: FileId, builtin: bool) -> Self {
        Self { lexer: Lexer::new(sources.file(file).clone()), builtin, conditionals: Vec::new() }
    }
}

impl<'a> Preprocessor<'a> {
    pub fn new(sources: &'a mut Sources, file: FileId, settings: Settings<'a>) -> Self {
        let definitions = settings.defines.iter().map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {} \n\n", format!("{name} {value}").replace(['\n', '\r'], " "))
        });
        let command_line = sources.add("<command line>", definitions.collect::<String>());
        let prelude = sources.add("<built-in>", settings.prelude);
        let mut names = Names::default();
        Self {
            file: OpenFile::new(sources, prelude, true),
            suspended: [file, command_line].map(|id| OpenFile::new(sources, id, false)).into(),
            macros: Macros::new(&mut names),
            sources,
            settings,
            names,
            warnings: Vec::new(),
            pragmas: Pragmas::default(),
            annotation: None,
            must_stop: Box::new(|| false),
            isolated_depth: 0,
            loaded: Vec::new(),
            included_once: FxHashSet::default(),
            includes: 0,
            expansions: Vec::new(),
            expanded_tokens: 0,
            nesting: Nesting::default(),
            counter: 0,
            missed: FxHashSet::default(),
        }
    }

    /// Goes on after the end with another file, under the macros defined so far.
    pub fn continue_with(&mut self, file: FileId) {
        self.file = OpenFile::new(self.sources, file, false);
    }

    /// After the end: the tokens of one more text, under the macros defined so far.
    pub fn expand_text(&mut self, text: &str) -> Result<Vec<Token>, Diagnostic> {
        // The parenthesis keeps a `#` from starting a directive.
        let file =
            self.sources.add("<condition>", format!("({})", text.replace(['\n', '\r'], " ")));
        self.continue_with(file);
        let tokens = std::iter::repeat_with(|| self.next_token());
        tokens
            .take_while(|token| !matches!(token, Ok(Token { kind: TokenKind::End, .. })))
            .collect()
    }

    /// The next token after preprocessing. At the end it gives [`TokenKind::End`] for ever.
    #[inline]
    pub fn next_token(&mut self) -> Result<Token, Diagnostic> {
        let token = self.next_unexpanded()?;
        if self.macros.is_defined(token.name) { self.expand(token) } else { Ok(token) }
    }

    #[inline]
    fn next_unexpanded(&mut self) -> Result<Token, Diagnostic> {
        if !self.expansions.is_empty()
            && let Some(token) = self.next_from_expansion()
        {
            return Ok(token);
        }
        self.expanded_tokens = 0;
        loop {
            let token = self.file.lexer.next(&mut self.names)?;
            match token.kind {
                TokenKind::Punct(Punct::Hash) if token.starts_line => self.directive(token)?,
                TokenKind::End if self.close_file()? => {}
                _ => return Ok(token),
            }
        }
    }

    #[inline]
    pub fn poll(&self, span: Span) -> Result<(), Diagnostic> {
        if (self.must_stop)() { Err(Diagnostic::stop(span)) } else { Ok(()) }
    }

    /// Whether a span lies in a built-in header.
    pub fn is_builtin(&self, span: Span) -> bool {
        self.loaded
            .iter()
            .map(|entry| self.sources.file(entry.1))
            .any(|file| !file.on_disk && (file.span().start..file.span().end).contains(&span.start))
    }

    /// Whether there is a file to go on with.
    fn close_file(&mut self) -> Result<bool, Diagnostic> {
        if let Some(open) = self.file.conditionals.last() {
            return Err(open.unclosed());
        }
        self.annotation = self.annotation.or(self.file.lexer.annotation);
        Ok(self.suspended.pop().map(|outer| self.file = outer).is_some())
    }
}
