//! The parser's state, and the small rules that all parts of the grammar use.

use wherefore_source::{Diagnostic, Span};

use super::Nesting;
use super::lexer::Lexer;
use super::token::{Kind, Token};
use super::tree::{
    Access, GuardId, List, MethodId, Name, Node, NodeId, NodeKind, Operator, OutsideCondition,
    Path, Site, TypeName, Unit,
};
use crate::{Result, unsupported};

/// Annotations that change no code. With others, a processor may.
const PLAIN_ANNOTATIONS: &str = "Deprecated FunctionalInterface Generated Nonnull NotNull Nullable Override SafeVarargs SuppressWarnings";

pub(super) struct Parser<'s> {
    pub unit: Unit<'s>,
    pub token: Token,
    pub nesting: Nesting,
    /// The method whose code is being read.
    pub method: MethodId,
    pub in_loop: bool,
    pub guard: Option<GuardId>,
    lexer: Lexer<'s>,
    previous_end: u32,
    /// The items of the lists that are being read, innermost last.
    open_items: Vec<NodeId>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Modifiers {
    pub is_static: bool,
    pub is_final: bool,
    pub is_volatile: bool,
    pub is_abstract: bool,
    pub access: Access,
}

impl<'s> Parser<'s> {
    pub(super) fn new() -> Self {
        let (mut unit, mut lexer) = (Unit::default(), Lexer::new("", Span::new(0, 0)));
        let token = lexer.next(&mut unit.names);
        let (nesting, method, in_loop, guard, open_items) = Default::default();
        Self { unit, token, nesting, method, in_loop, guard, lexer, previous_end: 0, open_items }
    }

    pub(super) fn open(&mut self, text: &'s str, span: Span) {
        self.lexer = Lexer::new(text, span);
        self.advance();
        self.previous_end = span.start;
    }

    /// The number of the file that is being read.
    pub(super) fn file(&self) -> usize {
        self.unit.files.len() - 1
    }

    /// Goes on with a text that is not part of the file. Nothing in it counts as a use of a method.
    pub(super) fn outside_condition(&mut self, text: &'s str) -> Result<OutsideCondition> {
        self.lexer = Lexer::new(text, Span::new(0, text.len() as u32));
        self.nesting = Nesting::default();
        self.advance();
        let first = self.unit.nodes.len();
        let (calls, creations) = (self.unit.calls.len(), self.unit.creations.len());
        let root = self.expression();
        self.unit.calls.truncate(calls);
        self.unit.creations.truncate(creations);
        let root = root?;
        self.expect(Kind::End, "an operator")?;
        Ok(OutsideCondition { root, nodes: first as NodeId..self.unit.nodes.len() as NodeId })
    }

    #[inline]
    pub(super) fn advance(&mut self) -> Token {
        self.previous_end = self.token.span.end;
        std::mem::replace(&mut self.token, self.lexer.next(&mut self.unit.names))
    }

    /// The kinds of the tokens after the current one, without end.
    pub(super) fn ahead(&mut self) -> impl FnMut() -> Kind {
        let mut lexer = self.lexer;
        move || lexer.next(&mut self.unit.names).kind
    }

    #[inline]
    pub(super) fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    pub(super) fn at_word(&self, word: &str) -> bool {
        self.at(Kind::Name) && &self.unit.names[self.token.name()] == word
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: Kind, expected: &str) -> Result<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.unexpected(expected)) }
    }

    #[cold]
    pub(super) fn unexpected(&self, expected: &str) -> Diagnostic {
        let Token { kind, span, .. } = self.token;
        let text = self.lexer.text_of(span);
        match kind {
            Kind::Invalid => Diagnostic::error(span, self.lexer.problem),
            Kind::Refused => unsupported(span, format_args!("`{text}`")),
            Kind::Arrow => unsupported(span, "lambdas"),
            Kind::End => {
                let last = Span::new(self.previous_end, self.previous_end);
                Diagnostic::error(last, format!("expected {expected}, but the file ends here"))
            }
            _ => Diagnostic::error(span, format!("expected {expected}, found `{text}`")),
        }
    }

    /// From `start` to the end of the last token that was taken.
    #[inline]
    pub(super) fn since(&self, start: Span) -> Span {
        Span::new(start.start, self.previous_end)
    }

    #[inline]
    pub(super) fn node(&mut self, kind: NodeKind, start: Span) -> NodeId {
        self.unit.nodes.push(Node { kind, span: self.since(start) });
        self.unit.nodes.len() as NodeId - 1
    }

    /// Collects the nodes that `item` reads, until it gives `None`.
    pub(super) fn list(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<Option<NodeId>>,
    ) -> Result<List> {
        let base = self.open_items.len();
        while let Some(node) = item(self)? {
            self.open_items.push(node);
        }
        let list = List(self.unit.lists.len() as u32);
        self.unit.lists.push((self.open_items.len() - base) as u32);
        self.unit.lists.extend(self.open_items.drain(base..));
        Ok(list)
    }

    pub(super) fn site(&self, name: Name) -> Site {
        Site { name, method: self.method as u32, in_loop: self.in_loop, guard: self.guard }
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        Ok(self.expect(Kind::Name, "a name")?.name())
    }

    /// The last part of a qualified name.
    pub(super) fn class_name(&mut self) -> Result<Name> {
        let start = self.expect(Kind::Name, "a type")?;
        let (mut name, file) = (start.name(), self.file());
        let mut parts = vec![name];
        while self.eat(Kind::Dot) {
            name = self.name()?;
            parts.push(name);
        }
        if name != start.name() {
            let (span, first) = (self.since(start.span), start.name());
            self.unit.paths.push(Path { first, last: name, span, is_import: false, file });
        }
        self.unit.files[file].types.insert(parts);
        self.refuse_generics()?;
        Ok(name)
    }

    pub(super) fn refuse_generics(&self) -> Result<()> {
        match self.token.kind {
            Kind::Operator(Operator::Less) => {
                Err(unsupported(self.token.span, "generics and collections"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn element_type(&mut self) -> Result<TypeName> {
        let name =
            if self.at(Kind::Primitive) { self.advance().name() } else { self.class_name()? };
        Ok(TypeName { name, dimensions: 0 })
    }

    pub(super) fn type_name(&mut self) -> Result<TypeName> {
        let element = self.element_type()?;
        self.dimensions(element)
    }

    /// Adds each `[]` or `...` that follows.
    pub(super) fn dimensions(&mut self, mut ty: TypeName) -> Result<TypeName> {
        loop {
            if self.eat(Kind::OpenBracket) {
                self.expect(Kind::CloseBracket, "`]`")?;
            } else if !self.eat(Kind::Ellipsis) {
                return Ok(ty);
            }
            ty = self.array_of(ty)?;
        }
    }

    pub(super) fn array_of(&self, ty: TypeName) -> Result<TypeName> {
        let too_many = || Diagnostic::error(self.token.span, "an array has at most 255 dimensions");
        Ok(TypeName { dimensions: ty.dimensions.checked_add(1).ok_or_else(too_many)?, ..ty })
    }

    /// Also skips the annotations that mean nothing to a run.
    pub(super) fn modifiers(&mut self) -> Result<Modifiers> {
        let mut modifiers = Modifiers::default();
        loop {
            if self.eat(Kind::Static) {
                modifiers.is_static = true;
            } else if self.eat(Kind::Final) {
                modifiers.is_final = true;
            } else if self.eat(Kind::At) {
                let (span, name) = (self.token.span, self.class_name()?);
                let name = &self.unit.names[name];
                if !PLAIN_ANNOTATIONS.split(' ').any(|known| known == name) {
                    return Err(unsupported(span, format_args!("the annotation `@{name}`")));
                }
                self.skip_parentheses()?;
            } else if self.at(Kind::Modifier) {
                let word = self.advance().name();
                match &self.unit.names[word] {
                    "volatile" => modifiers.is_volatile = true,
                    "abstract" => modifiers.is_abstract = true,
                    "private" => modifiers.access = Access::Private,
                    "protected" => modifiers.access = Access::Protected,
                    "public" => modifiers.access = Access::Public,
                    _ => {}
                }
            } else {
                return Ok(modifiers);
            }
        }
    }

    fn skip_parentheses(&mut self) -> Result<()> {
        let mut depth = usize::from(self.eat(Kind::Open));
        while depth > 0 {
            match self.token.kind {
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::End => return Err(self.unexpected("`)`")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// One or more items with a separator between them.
    pub(super) fn separated<T>(
        &mut self,
        separator: Kind,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
