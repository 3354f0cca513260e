//! Include guards. To skip a guarded header's lines at each `#include` would take half the time of
//! reading a library.

use super::lexer::Lexer;
use super::{Name, Preprocessor, Punct, TokenKind};
use crate::FileId;

impl Preprocessor<'_> {
    /// Whether all of the file is under an `#ifndef` of a macro that is defined.
    pub(super) fn is_guarded(&mut self, file: FileId) -> bool {
        if !self.guards.contains_key(&file) {
            let guard = self.guard_of(file);
            self.guards.insert(file, guard);
        }
        self.guards[&file].is_some_and(|name| self.macros.is_defined(name))
    }

    fn guard_of(&mut self, file: FileId) -> Option<Name> {
        let mut lexer = Lexer::new(self.sources.file(file).clone());
        let (mut guard, mut depth) = (None, 0usize);
        loop {
            let first = lexer.next(&mut self.names).ok()?;
            if first.kind == TokenKind::End {
                return guard.filter(|_| depth == 0);
            }
            let line = lexer.rest_of_line(&mut self.names).ok()?;
            let word = line.first().filter(|_| first.is(Punct::Hash));
            match (word.map_or("", |it| self.names.text(it.name)), depth) {
                ("ifndef", 0) if guard.is_none() => (guard, depth) = (Some(line.get(1)?.name), 1),
                (_, 0) | ("else" | "elif" | "elifdef" | "elifndef", 1) => return None,
                ("if" | "ifdef" | "ifndef", _) => depth += 1,
                ("endif", _) => depth -= 1,
                _ => {}
            }
        }
    }
}
