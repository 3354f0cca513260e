//! `#pragma` and `_Pragma`.

use std::rc::Rc;

use super::definition::Macro;
use super::directive::identity;
use super::lexer::Lexer;
use super::{IntegerLiteral, Name, Preprocessor, Punct, Token, TokenKind, unquote};
use crate::{Diagnostic, Sources, Span};

/// The first words of pragmas that bear only on messages, speed or linking.
const HARMLESS: &str = "message warning region endregion mark comment ident hdrstop deprecated \
    unroll nounroll ivdep loop loopbound inline noinline auto_inline optimize intrinsic \
    diag_suppress diag_default diag_remark diag_warning diag_error diag_push diag_pop diagnostic \
    system_include anon_unions language push pop STDC coverity PRQA";
/// The same for the word after `GCC` or `clang`.
const HARMLESS_TO_COMPILERS: &str = "diagnostic system_header visibility poison warning dependency \
    unroll ivdep novector loop push_options pop_options reset_options";

#[derive(Default)]
pub struct Pragmas {
    /// The greatest alignment that `pack` now allows to a member.
    pub pack: Option<u64>,
    /// The first pragma whose effect is not known.
    pub unknown: Option<(String, Span)>,
    /// What `pack(push)` has saved, with its label.
    saved_packs: Vec<(Option<String>, Option<u64>)>,
    saved_macros: Vec<(Name, Option<Rc<Macro>>)>,
}

impl Pragmas {
    pub(super) fn reset(&mut self) {
        *self = Self { unknown: self.unknown.take(), ..Self::default() };
    }

    /// `None` if compilers disagree on these arguments.
    fn change_pack(&mut self, arguments: &[&str]) -> Option<()> {
        let (words, limit) = match arguments.split_last() {
            Some((last, words)) if let Some(number) = IntegerLiteral::parse(last) => {
                (words, Some([1, 2, 4, 8, 16].into_iter().find(|&it| it == number.value)?))
            }
            _ => (arguments, None),
        };
        match (words, limit) {
            ([], _) => self.pack = limit,
            (["push"] | ["push", _], _) => {
                // Some compilers expand a macro here, and others take it for a label.
                if words.len() == 2 && limit.is_none() {
                    return None;
                }
                self.saved_packs.push((words.get(1).map(|&label| label.into()), self.pack));
                self.pack = limit.or(self.pack);
            }
            (["pop"], None) => self.pack = self.saved_packs.pop()?.1,
            (["pop", label], None) => {
                let at = self.saved_packs.iter().rposition(|it| it.0.as_deref() == Some(label))?;
                self.pack = self.saved_packs.drain(at..).next()?.1;
            }
            _ => return None,
        }
        Some(())
    }
}

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, tokens: &[Token], span: Span) -> Result<(), Diagnostic> {
        let words = tokens.iter().filter(|token| !matches!(token.kind, TokenKind::Punct(_)));
        let words: Vec<_> = words.map(|token| self.names.text(token.name).to_owned()).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let is_among = |list: &str, word: &str| list.split(' ').any(|it| it == word);
        match words[..] {
            [] => {}
            ["once"] => _ = self.included_once.insert(identity(&self.file.lexer.file.path)),
            ["pack", ref arguments @ ..] if self.pragmas.change_pack(arguments).is_some() => {}
            ["push_macro", name] => {
                let name = self.names.intern(name.trim_matches('"'));
                self.pragmas.saved_macros.push((name, self.macros.get(name).cloned()));
            }
            ["pop_macro", name] => {
                let name = self.names.intern(name.trim_matches('"'));
                if let Some(at) = self.pragmas.saved_macros.iter().rposition(|it| it.0 == name) {
                    self.macros.set(name, self.pragmas.saved_macros.remove(at).1);
                }
            }
            ["GCC" | "clang", "error", ..] => {
                return Err(Diagnostic::error(span, format!("#pragma {}", words.join(" "))));
            }
            ["GCC" | "clang", "optimize", ref levels @ ..]
                if levels.iter().all(|it| is_level(it)) => {}
            ["GCC" | "clang", second, ..] if is_among(HARMLESS_TO_COMPILERS, second) => {}
            [first, ..] if is_among(HARMLESS, first) => {}
            _ => {
                let text = self.spell(tokens, str::to_owned);
                self.pragmas.unknown.get_or_insert((text, span));
            }
        }
        Ok(())
    }

    /// The rest of `_Pragma("...")`.
    pub(super) fn pragma_operator(&mut self, span: Span) -> Result<(), Diagnostic> {
        self.isolated_depth += 1;
        let [open, text, close] = [self.next_token()?, self.next_token()?, self.next_token()?];
        self.isolated_depth -= 1;
        let is_well_formed = open.is(Punct::OpenParen)
            && text.kind == TokenKind::String
            && close.is(Punct::CloseParen);
        let Some(bytes) = is_well_formed.then(|| unquote(self.names.text(text.name))).flatten()
        else {
            return Err(Diagnostic::error(span, "`_Pragma` needs a string in parentheses"));
        };
        let mut apart = Sources::default();
        let file = apart.add("", String::from_utf8_lossy(&bytes));
        let tokens = Lexer::new(apart.file(file).clone()).rest_of_line(&mut self.names);
        self.pragma(&tokens.map_err(|error| Diagnostic::error(span, error.message()))?, span)
    }
}

/// Whether an argument of `optimize` only says how hard to try. Others, such as `wrapv`, change
/// what a program means.
fn is_level(argument: &str) -> bool {
    let level = argument.trim_matches(['"', '-']).trim_start_matches('O');
    ["0", "1", "2", "3", "s", "g", "z", "fast", "on", "off", "unroll-loops", "inline"]
        .contains(&level)
}
