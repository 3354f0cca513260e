//! Macro definitions.

use std::rc::Rc;

use super::query::QUERIES;
use super::{IntegerLiteral, Name, Names, Preprocessor, Punct, Token, TokenKind};
use crate::Diagnostic;

#[derive(Default)]
pub(super) struct Macro {
    /// `None` for an object-like macro.
    pub(super) parameters: Option<Vec<Name>>,
    /// Whether the last parameter takes all remaining arguments.
    pub(super) variadic: bool,
    pub(super) body: Vec<Token>,
    /// Whether the preprocessor works out the text, as for `__LINE__`.
    pub(super) computed: bool,
}

impl Macro {
    pub(super) fn parameter(&self, token: Token) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|&name| name == token.name)
    }
}

#[derive(Clone, Default)]
struct Slot {
    definition: Option<Rc<Macro>>,
    expanding: bool,
}

/// The macros, by name.
#[derive(Default)]
pub(super) struct Macros {
    slots: Vec<Slot>,
    /// Every name that was set, so that a reset need not go through all names.
    touched: Vec<Name>,
}

impl Macros {
    pub(super) fn new(names: &mut Names) -> Self {
        let mut macros = Self::default();
        macros.reset(names);
        macros
    }

    pub(super) fn reset(&mut self, names: &mut Names) {
        self.touched.drain(..).for_each(|name| self.slots[name.index()] = Slot::default());
        for name in ["__LINE__", "__FILE__", "__COUNTER__", "_Pragma"].into_iter().chain(QUERIES) {
            let definition = Macro { computed: true, ..Macro::default() };
            self.set(names.intern(name), Some(definition.into()));
        }
    }

    #[inline]
    pub(super) fn get(&self, name: Name) -> Option<&Rc<Macro>> {
        self.slots.get(name.index())?.definition.as_ref()
    }

    #[inline]
    pub(super) fn is_defined(&self, name: Name) -> bool {
        self.get(name).is_some()
    }

    pub(super) fn set(&mut self, name: Name, definition: Option<Rc<Macro>>) {
        if self.slots.len() <= name.index() {
            self.slots.resize(name.index() + 1, Slot::default());
        }
        self.slots[name.index()].definition = definition;
        self.touched.push(name);
    }

    pub(super) fn is_expanding(&self, name: Name) -> bool {
        self.slots.get(name.index()).is_some_and(|slot| slot.expanding)
    }

    pub(super) fn set_expanding(&mut self, name: Name, expanding: bool) {
        self.slots[name.index()].expanding = expanding;
    }
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, name: Token, mut rest: &[Token]) -> Result<(), Diagnostic> {
        let mut definition = Macro::default();
        if rest.first().is_some_and(|open| open.is(Punct::OpenParen) && !open.after_space) {
            let malformed = || Diagnostic::error(name.span, "malformed macro parameter list");
            let close = rest.iter().position(|token| token.is(Punct::CloseParen));
            let close = close.ok_or_else(malformed)?;
            self.parameters(&rest[1..close], &mut definition).ok_or_else(malformed)?;
            rest = &rest[close + 1..];
        }
        if rest.first().into_iter().chain(rest.last()).any(|token| token.is(Punct::HashHash)) {
            return Err(Diagnostic::error(name.span, "`##` needs a token on each side"));
        }
        definition.body = rest.to_vec();
        if definition.parameters.is_none() && !self.file.builtin {
            self.name_constant(name.name, &mut definition.body);
        }
        self.macros.set(name.name, Some(definition.into()));
        Ok(())
    }

    fn parameters(&mut self, list: &[Token], definition: &mut Macro) -> Option<()> {
        let mut names = Vec::new();
        for parameter in list.split(|token| token.is(Punct::Comma)).filter(|_| !list.is_empty()) {
            if definition.variadic {
                return None;
            }
            definition.variadic = parameter.last()?.is(Punct::Ellipsis);
            names.push(match parameter[..parameter.len() - usize::from(definition.variadic)] {
                [] => self.names.intern("__VA_ARGS__"),
                [name] if name.kind == TokenKind::Identifier => name.name,
                _ => return None,
            });
        }
        definition.parameters = Some(names);
        Some(())
    }

    /// Marks a body that is just an integer with the macro's name.
    fn name_constant(&self, name: Name, body: &mut [Token]) {
        let mut inner = body;
        while inner.len() > 2
            && inner[0].is(Punct::OpenParen)
            && inner[inner.len() - 1].is(Punct::CloseParen)
        {
            let end = inner.len() - 1;
            inner = &mut inner[1..end];
        }
        let sign = usize::from(inner.first().is_some_and(|token| token.is(Punct::Minus)));
        if let [number] = inner[sign..]
            && IntegerLiteral::parse(self.names.text(number.name)).is_some()
        {
            inner[0].constant = name;
        }
    }
}
