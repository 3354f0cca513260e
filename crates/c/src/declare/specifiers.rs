//! The words before a declarator: storage class, qualifiers and base type.

use wherefore_program::Type;
use wherefore_source::preprocess::{Punct, Token, TokenKind};

use super::attributes::Attributes;
use super::declarator::Context;
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::tokens::Keyword;
use crate::types::{CType, Rank, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Default,
    Typedef,
    Extern,
    Static,
}

pub(super) struct Specifiers {
    pub(super) ty: CType,
    pub(super) storage: Storage,
    pub(super) attributes: Attributes,
}

impl Lowerer<'_> {
    /// Types that compilers know without a declaration. Older headers declare some of them.
    pub(crate) fn declare_builtin_types(&mut self) -> Result {
        let extended = self.types.long_double_size();
        let floats = [("_Float32", Type::F32), ("_Float32x", Type::F64), ("_Float64", Type::F64)];
        let wide = ["_Float128", "__float128", "__int128_t", "__uint128_t"].map(|name| (name, 16));
        let opaque = wide.into_iter().chain([("_Float64x", extended)]);
        let opaque = opaque.map(|(name, size)| (name, TypeKind::Opaque(size)));
        for (name, kind) in opaque.chain(floats.map(|(name, ty)| (name, TypeKind::Float(ty)))) {
            let ty = self.types.intern(kind);
            self.scopes.ordinary.bind(self.preprocessor.names.intern(name), Entity::Typedef(ty));
        }
        let (name, list) = (self.preprocessor.names.intern("__builtin_va_list"), self.list_type()?);
        self.scopes.ordinary.bind(name, Entity::Typedef(list));
        Ok(())
    }

    #[inline]
    pub(crate) fn starts_declaration(&self, token: Token) -> bool {
        token.kind == TokenKind::Identifier
            && match self.keywords.of(token) {
                Some(keyword) => keyword < Keyword::If,
                None => matches!(self.scopes.ordinary.get(token.name), Some(Entity::Typedef(_))),
            }
    }

    #[inline]
    pub(crate) fn at_declaration(&self) -> bool {
        self.starts_declaration(self.token)
    }

    pub(crate) fn type_name(&mut self) -> Result<CType> {
        if !self.at_declaration() {
            return Err(self.expected("a type"));
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Context::Ordinary)?;
        match declarator.name {
            Some(name) => fail(name.span, "expected a type without a name"),
            None => Ok(declarator.ty),
        }
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.token.span;
        let attributes = Attributes::default();
        let mut found = Specifiers { ty: CType::INT, storage: Storage::Default, attributes };
        let (mut words, mut named) = (Vec::new(), Vec::new());
        loop {
            match self.keyword() {
                Some(word) if word <= Keyword::Int128 => {
                    words.push(word);
                    self.advance()?;
                }
                Some(Keyword::Struct | Keyword::Union | Keyword::Enum) => {
                    named.push(self.nested(Self::tagged_type)?);
                }
                Some(Keyword::Typeof) => named.push(self.nested(Self::type_of_operand)?),
                Some(Keyword::Atomic) if self.peek()?.is(Punct::OpenParen) => {
                    found.ty.is_atomic = true;
                    named.push(self.nested(Self::type_of_operand)?);
                }
                Some(_) if self.modifier(&mut found)? => {}
                None if words.is_empty() && named.is_empty() && self.at_identifier() => {
                    let Some(Entity::Typedef(ty)) = self.scopes.ordinary.get(self.token.name)
                    else {
                        self.refuse_unknown_type()?;
                        break;
                    };
                    named.push(ty);
                    self.advance()?;
                }
                _ => break,
            }
        }
        let base = match named[..] {
            [] => self.arithmetic_type(&mut words),
            [ty] if words.is_empty() => Some(ty),
            _ => None,
        };
        let Some(base) = base else { return fail(self.since(start), "these words make no type") };
        Ok(Specifiers { ty: base.qualified_like(found.ty), ..found })
    }

    /// Two names in a row are a misspelt type, not a declaration of an implicit `int`.
    pub(super) fn refuse_unknown_type(&mut self) -> Result {
        let next = self.peek()?;
        let is_name = next.kind == TokenKind::Identifier && self.keywords.of(next).is_none();
        if is_name || next.is(Punct::Star) { Err(self.undeclared(self.token)) } else { Ok(()) }
    }

    /// Consumes a specifier that is no part of the base type, if there is one.
    fn modifier(&mut self, found: &mut Specifiers) -> Result<bool> {
        match self.keyword() {
            Some(Keyword::Typedef) => found.storage = Storage::Typedef,
            Some(Keyword::Extern) => found.storage = Storage::Extern,
            Some(Keyword::Static) => found.storage = Storage::Static,
            Some(Keyword::Noreturn) => found.attributes.noreturn = true,
            Some(Keyword::Inline) => found.attributes.is_inline = true,
            Some(Keyword::Hint | Keyword::Extension) => {}
            Some(Keyword::Attribute) => {
                return self.attributes(&mut found.attributes).map(|()| true);
            }
            Some(Keyword::Alignas) => {
                self.advance()?;
                return self.alignment(&mut found.attributes).map(|()| true);
            }
            _ => return self.qualifier(&mut found.ty),
        }
        self.advance().map(|()| true)
    }

    pub(super) fn qualifier(&mut self, ty: &mut CType) -> Result<bool> {
        match self.keyword() {
            Some(Keyword::Const) => ty.is_const = true,
            Some(Keyword::Volatile) => ty.is_volatile = true,
            Some(Keyword::Atomic) => ty.is_atomic = true,
            Some(Keyword::Restrict) => {}
            _ => return Ok(false),
        }
        self.advance().map(|()| true)
    }

    fn type_of_operand(&mut self) -> Result<CType> {
        self.advance()?;
        self.expect(Punct::OpenParen)?;
        let is_type = self.at_declaration();
        let ty = if is_type { self.type_name() } else { self.unevaluated(Self::expression) }?;
        self.expect(Punct::CloseParen).map(|()| ty)
    }

    fn arithmetic_type(&mut self, words: &mut [Keyword]) -> Option<CType> {
        use Keyword::{Bool, Char, Complex, Double, Float, Int, Int128, Long, Short, Signed};
        words.sort();
        let long_double = self.types.long_double_size();
        let (signed, sized) = match &*words {
            [Keyword::Void] => return Some(CType::VOID),
            [Bool] => return Some(CType::integer(Type::Bool)),
            [rest @ .., Signed] => (true, rest),
            [rest @ .., Keyword::Unsigned] => (false, rest),
            all => (true, all),
        };
        let rank = match sized {
            [Char] if words.len() == 1 => return Some(CType::CHAR),
            [Char] => Rank::Char,
            [Short] | [Short, Int] => Rank::Short,
            [] | [Int] => Rank::Int,
            [Long] | [Int, Long] => Rank::Long,
            [Long, Long] | [Int, Long, Long] => Rank::LongLong,
            _ => {
                let size = match words {
                    [Float] => return Some(self.types.floating(Type::F32)),
                    [Double] => return Some(self.types.floating(Type::F64)),
                    [Float, Complex] => 8,
                    [Long, Double] => long_double,
                    [Long, Double, Complex] => 2 * long_double,
                    [Double, Complex] | [Complex] | [.., Int128] => 16,
                    _ => return None,
                };
                return Some(self.types.intern(TypeKind::Opaque(size)));
            }
        };
        Some(CType::spelt(rank, signed))
    }
}
