//! The lines that start with `#`.

use std::path::{Path, PathBuf};

use super::{MAX_INCLUDE_DEPTH, MAX_INCLUDES, OpenFile, Preprocessor, Punct, Token, TokenKind};
use crate::{Diagnostic, FileId, Span};

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    span: Span,
    taken: bool,
    seen_else: bool,
}

impl Conditional {
    pub(super) fn unclosed(&self) -> Diagnostic {
        Diagnostic::error(self.span, "this conditional has no `#endif`")
    }
}

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self, hash: Token) -> Result<(), Diagnostic> {
        let line = self.file.lexer.rest_of_line(&mut self.names)?;
        let Some((&word, rest)) = line.split_first() else { return Ok(()) };
        let span = hash.span.to(word.span);
        match self.names.spelling(word) {
            "define" => self.define(macro_name(rest, span)?, &rest[1..])?,
            "undef" => self.macros.set(macro_name(rest, span)?.name, None),
            "include" => self.include(rest, span)?,
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if !self.enter_group(word, rest)? {
                    self.skip_groups()?;
                }
            }
            "error" => {
                let message = format!("#error {}", self.spell(rest, str::to_owned));
                return Err(Diagnostic::error(span, message));
            }
            "warning" => {
                let message = format!("#warning {}", self.spell(rest, str::to_owned));
                self.warnings.push(Diagnostic::warning(span, message));
            }
            "pragma" => self.pragma(rest, span)?,
            "line" | "ident" => {}
            _ if word.kind == TokenKind::Number => {}
            other => return Err(Diagnostic::error(span, format!("unknown directive `#{other}`"))),
        }
        Ok(())
    }

    /// Acts on a conditional directive, and says whether the lines after it count.
    fn enter_group(&mut self, word: Token, rest: &[Token]) -> Result<bool, Diagnostic> {
        let (directive, span) = (self.names.text(word.name).to_owned(), word.span);
        let mut conditional = if directive.starts_with("if") {
            Conditional { span, taken: false, seen_else: false }
        } else {
            let stray = || Diagnostic::error(span, format!("`#{directive}` without `#if`"));
            self.file.conditionals.pop().ok_or_else(stray)?
        };
        let active = match directive.as_str() {
            "endif" => return Ok(true),
            _ if conditional.seen_else => {
                return Err(Diagnostic::error(span, format!("`#{directive}` after `#else`")));
            }
            _ if conditional.taken => false,
            "else" => true,
            "ifdef" | "elifdef" => self.tests_defined(macro_name(rest, span)?.name),
            "ifndef" | "elifndef" => !self.tests_defined(macro_name(rest, span)?.name),
            _ => self.condition(rest, span)?,
        };
        conditional.taken |= active;
        conditional.seen_else = directive == "else";
        self.file.conditionals.push(conditional);
        Ok(active)
    }

    /// Skips to the next group that counts, or to the end of the file.
    fn skip_groups(&mut self) -> Result<(), Diagnostic> {
        let mut depth = 0usize;
        loop {
            let token = self.file.lexer.next(&mut self.names)?;
            if token.kind == TokenKind::End {
                return Ok(());
            }
            let line = self.file.lexer.rest_of_line(&mut self.names)?;
            let Some((&word, rest)) = line.split_first().filter(|_| token.is(Punct::Hash)) else {
                continue;
            };
            match self.names.text(word.name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "else" | "endif" | "elifdef" | "elifndef" if depth == 0 => {
                    let counts = self.enter_group(word, rest)?;
                    if counts {
                        return Ok(());
                    }
                }
                _ => {}
            }
        }
    }

    fn include(&mut self, line: &[Token], span: Span) -> Result<(), Diagnostic> {
        let computed = line.first().is_some_and(|token| token.kind == TokenKind::Identifier);
        let tokens = if computed { self.expand_all(line, span)? } else { line.to_vec() };
        let span = line.last().map_or(span, |last| span.to(last.span));
        let text = self.spell(&tokens, str::to_owned);
        let between = |open, close| Some(text.strip_prefix(open)?.split_once(close)?.0);
        let Some(name) = between('"', '"').or_else(|| between('<', '>')) else {
            return Err(Diagnostic::error(span, "`#include` needs \"FILE\" or <FILE>"));
        };
        self.poll(span)?;
        self.includes += 1;
        if self.suspended.len() >= MAX_INCLUDE_DEPTH || self.includes > MAX_INCLUDES {
            let limits = format!("{MAX_INCLUDE_DEPTH} levels or {MAX_INCLUDES} files");
            return Err(Diagnostic::error(span, format!("includes pass the limit of {limits}")));
        }
        let file = self.find_header(name, text.starts_with('"'), span)?;
        // Some libraries' `assert` only calls `abort`, so the built-in one has the last word.
        if name == "assert.h"
            && text.starts_with('<')
            && self.sources.file(file).on_disk
            && let Some(&(_, own)) = self.settings.builtin_headers.iter().find(|it| it.0 == name)
        {
            let own = self.sources.add("<assert.h>", own);
            let opened = OpenFile::new(self.sources, own, true);
            self.suspended.push(std::mem::replace(&mut self.file, opened));
        }
        let header = self.sources.file(file);
        if self.included_once.is_empty() || !self.included_once.contains(&identity(&header.path)) {
            let opened = OpenFile::new(self.sources, file, !header.on_disk);
            self.suspended.push(std::mem::replace(&mut self.file, opened));
        }
        Ok(())
    }

    fn find_header(&mut self, name: &str, quoted: bool, span: Span) -> Result<FileId, Diagnostic> {
        let beside = self.file.lexer.file.path.parent().filter(|_| quoted);
        let given = self.settings.include_dirs.iter().map(PathBuf::as_path);
        let mut paths = beside.into_iter().chain(given).map(|directory| directory.join(name));
        let on_disk = paths.find(|path| !self.file.builtin && path.is_file());
        let path = on_disk.clone().unwrap_or_else(|| format!("<{name}>").into());
        if let Some(&(_, file)) = self.loaded.iter().find(|(known, _)| *known == path) {
            return Ok(file);
        }
        let builtin = self.settings.builtin_headers.iter().find(|header| header.0 == name);
        let file = match (on_disk, builtin) {
            (Some(_), _) => self
                .sources
                .load(&path)
                .map_err(|error| Diagnostic::error(span, error.message()))?,
            (None, Some(&(_, text))) => self.sources.add(&path, text),
            (None, None) => {
                return Err(Diagnostic::error(span, format!("cannot find the header `{name}`"))
                    .with_help("name its directory with -I"));
            }
        };
        self.loaded.push((path, file));
        Ok(file)
    }
}

pub(super) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn macro_name(tokens: &[Token], directive: Span) -> Result<Token, Diagnostic> {
    let name = tokens.first().filter(|token| token.kind == TokenKind::Identifier);
    name.copied().ok_or_else(|| Diagnostic::error(directive, "expected a macro's name"))
}
