//! A C preprocessor that hands out one token at a time and knows no keywords.

mod condition;
mod definition;
mod directive;
mod expand;
mod guard;
mod lexer;
mod literal;
mod pragma;
mod query;
mod token;

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Diagnostic, FileId, Nesting, Sources, Span};
use definition::Macros;
use directive::Conditional;
use expand::Expansion;
use lexer::Lexer;
pub use literal::{IntegerLiteral, character_value, unquote};
pub use pragma::Pragmas;
use query::Renumbering;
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
    /// Lines that stand for a compiler's options. They are read before `defines`.
    pub directives: &'a str,
    /// Answers `__has_attribute` and its kin, given that word and its operand.
    pub has_feature: Option<fn(&str, &str) -> bool>,
}

struct OpenFile {
    lexer: Lexer,
    builtin: bool,
    conditionals: Vec<Conditional>,
    renumbering: Renumbering,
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
    loaded: FxHashMap<PathBuf, FileId>,
    builtin_headers: FxHashSet<FileId>,
    included_once: FxHashSet<PathBuf>,
    /// The macro that guards each header that was included twice, if one does.
    guards: FxHashMap<FileId, Option<Name>>,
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
    /// What earlier units have found missing.
    missing: Vec<String>,
}

impl OpenFile {
    fn new(sources: &Sources, file: FileId, builtin: bool) -> Self {
        Self {
            lexer: Lexer::new(sources.file(file).clone()),
            builtin,
            conditionals: Vec::new(),
            renumbering: Renumbering::default(),
        }
    }
}

/// The prelude, and what is to be read after it.
fn first_files(
    sources: &mut Sources,
    file: FileId,
    settings: Settings,
) -> (OpenFile, Vec<OpenFile>) {
    let definitions = settings.defines.iter().map(|define| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        format!("#define {} \n\n", format!("{name} {value}").replace(['\n', '\r'], " "))
    });
    let lines = definitions.collect::<String>();
    let command_line = sources.add("<command line>", settings.directives.to_owned() + &lines);
    let prelude = sources.add("<built-in>", settings.prelude);
    let following = [file, command_line].map(|id| OpenFile::new(sources, id, false));
    (OpenFile::new(sources, prelude, true), following.into())
}

impl<'a> Preprocessor<'a> {
    pub fn new(sources: &'a mut Sources, file: FileId, settings: Settings<'a>) -> Self {
        let (file, suspended) = first_files(sources, file, settings);
        let mut names = Names::default();
        Self {
            file,
            suspended,
            macros: Macros::new(&mut names),
            sources,
            settings,
            names,
            warnings: Vec::new(),
            pragmas: Pragmas::default(),
            annotation: None,
            must_stop: Box::new(|| false),
            isolated_depth: 0,
            loaded: FxHashMap::default(),
            builtin_headers: FxHashSet::default(),
            included_once: FxHashSet::default(),
            guards: FxHashMap::default(),
            includes: 0,
            expansions: Vec::new(),
            expanded_tokens: 0,
            nesting: Nesting::default(),
            counter: 0,
            missed: FxHashSet::default(),
            missing: Vec::new(),
        }
    }

    /// Goes on after the end with another translation unit. Only names and loaded files are kept.
    pub fn start_unit(&mut self, file: FileId, settings: Settings<'a>) {
        self.missing = self.missing_platform_macros();
        self.missed.clear();
        self.macros.reset(&mut self.names);
        self.included_once.clear();
        self.pragmas.reset();
        (self.includes, self.counter, self.settings) = (0, 0, settings);
        (self.file, self.suspended) = first_files(self.sources, file, settings);
    }

    pub fn sources(&self) -> &Sources {
        self.sources
    }

    /// The tokens of a text that is no part of the input, with no macro expanded.
    pub fn plain_tokens(&mut self, text: &str) -> Result<Vec<Token>, Diagnostic> {
        let mut apart = Sources::default();
        let file = apart.add("", text);
        let mut lexer = Lexer::new(apart.file(file).clone());
        let tokens = std::iter::repeat_with(|| lexer.next(&mut self.names));
        tokens.take_while(|it| !matches!(it, Ok(Token { kind: TokenKind::End, .. }))).collect()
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
        self.sources.id_at(span).is_some_and(|file| self.builtin_headers.contains(&file))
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
