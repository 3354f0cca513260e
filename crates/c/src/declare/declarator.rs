//! Declarators: the name with the pointers, arrays and parameter lists around it.

use wherefore_program::interpret::Fault;
use wherefore_program::{CompareOp, Type};
use wherefore_source::preprocess::{Punct, Token, TokenKind};

use super::attributes::Attributes;
use super::specifiers::Specifiers;
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::tokens::Keyword;
use crate::types::{CType, Length, MAX_MEMBERS, MAX_TYPE_DEPTH, Signature, TypeKind, integer_of};

/// The most cells that one object may have.
const MAX_CELLS: u64 = 1 << 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Ordinary,
    Parameter,
}

pub(super) struct Declarator {
    pub(super) name: Option<Token>,
    pub(super) ty: CType,
    pub(super) attributes: Attributes,
    /// If it declares a function.
    pub(super) parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub(super) name: Option<Token>,
    /// `None` in an old-style list of names.
    pub(super) ty: Option<CType>,
    /// The length of the array that it was declared as, which is evaluated all the same.
    pub(super) dropped_length: Option<Length>,
}

enum Layer {
    /// With the qualifiers of this type.
    Pointer(CType),
    Array(Length),
    Function {
        parameters: Vec<Parameter>,
        open: bool,
    },
}

impl Lowerer<'_> {
    pub(super) fn declarator(&mut self, base: &Specifiers, context: Context) -> Result<Declarator> {
        let (ty, attributes) = (base.ty, base.attributes);
        let mut declarator = Declarator { name: None, ty, attributes, parameters: Vec::new() };
        let mut layers = Vec::new();
        self.layers(&mut declarator, &mut layers, context)?;
        self.trailing_attributes(&mut declarator.attributes, declarator.name)?;
        if let Some(bits) = declarator.attributes.bits {
            let resized = self.types.integer(ty).and_then(|it| integer_of(bits, it.is_signed()));
            let kind = resized.map_or(TypeKind::Opaque(16), TypeKind::Integer);
            declarator.ty = self.types.intern(kind).qualified_like(ty);
        }
        for layer in layers.into_iter().rev() {
            let inner = declarator.ty;
            declarator.ty = match layer {
                Layer::Pointer(qualifiers) => {
                    self.types.pointer_to(inner).qualified_like(qualifiers)
                }
                Layer::Array(_) if self.types.shape(inner).is_none() => {
                    return fail(self.previous, "an array's elements need a complete type");
                }
                Layer::Array(length) => self.types.array_of(inner, length),
                Layer::Function { .. } if self.types.decayed(inner) != inner => {
                    return fail(self.previous, "a function cannot return an array or a function");
                }
                Layer::Function { parameters: declared, open } => {
                    let parameters = declared.iter().filter_map(|it| it.ty).collect();
                    declarator.parameters = declared;
                    self.types.function(Signature { result: inner.unqualified(), parameters, open })
                }
            };
            self.check_type(declarator.ty)?;
        }
        Ok(declarator)
    }

    pub(super) fn check_type(&self, ty: CType) -> Result {
        if self.types.depth(ty) > MAX_TYPE_DEPTH {
            let message = format!("this type nests deeper than the limit of {MAX_TYPE_DEPTH}");
            return fail(self.previous, message);
        }
        if self.types.record(ty).is_some_and(|it| it.all_members > MAX_MEMBERS) {
            return fail(self.previous, format!("this type has more than {MAX_MEMBERS} members"));
        }
        if self.types.cells(ty).is_some_and(|cells| cells > MAX_CELLS) {
            return fail(self.previous, "this type is larger than the limit of 2^48 cells");
        }
        Ok(())
    }

    /// Collects the layers from the name outwards.
    fn layers(
        &mut self,
        found: &mut Declarator,
        layers: &mut Vec<Layer>,
        context: Context,
    ) -> Result {
        let mut pointers = Vec::new();
        self.attributes(&mut found.attributes)?;
        while self.eat(Punct::Star)? {
            let mut qualifiers = CType::VOID;
            while self.qualifier(&mut qualifiers)? || self.keyword() == Some(Keyword::Attribute) {
                self.attributes(&mut found.attributes)?;
            }
            pointers.push(Layer::Pointer(qualifiers));
        }
        if self.at_identifier() {
            found.name = Some(self.take()?);
        } else if self.token.is(Punct::OpenParen) && self.opens_inner_declarator()? {
            self.advance()?;
            self.nested(|this| this.layers(found, layers, context))?;
            self.expect(Punct::CloseParen)?;
        }
        loop {
            if self.token.is(Punct::OpenBracket) {
                layers.push(Layer::Array(match context {
                    Context::Ordinary => self.array_length()?,
                    Context::Parameter => self.parameter_length()?,
                }));
            } else if self.eat(Punct::OpenParen)? {
                self.scopes.open();
                layers.push(self.nested(Self::parameter_list)?);
                self.scopes.close();
            } else {
                layers.extend(pointers.into_iter().rev());
                return Ok(());
            }
        }
    }

    fn opens_inner_declarator(&mut self) -> Result<bool> {
        let next = self.peek()?;
        let parameters = next.is(Punct::CloseParen) || self.starts_declaration(next);
        Ok(!parameters || self.keywords.of(next) == Some(Keyword::Attribute))
    }

    pub(super) fn array_length(&mut self) -> Result<Length> {
        self.expect(Punct::OpenBracket)?;
        while self.qualifier(&mut { CType::VOID })? || self.eat_keyword(Keyword::Static)? {}
        if self.eat(Punct::CloseBracket)? {
            return Ok(Length::Unknown);
        }
        let outer = self.last_unsupported.take();
        let operand = self.assignment()?;
        let (length, span) = (self.integer_value(operand)?, operand.span);
        self.expect(Punct::CloseBracket)?;
        if let Some(what) = self.last_unsupported.clone() {
            if self.body.procedure.is_none() || self.constant_context {
                return fail(span, format!("this length depends on what is not modelled: {what}"));
            }
            return Ok(Length::Variable(self.temporary(Type::Index, span)));
        }
        self.last_unsupported = outer;
        match self.as_number(length).map(u64::try_from) {
            Some(Ok(length)) if length <= MAX_CELLS => Ok(Length::Fixed(length)),
            Some(_) => fail(span, "an array's length must be from 0 to 2^48"),
            None if self.body.procedure.is_none() => fail(span, "this length must be constant"),
            None => {
                let length = self.cast(length, Type::Index);
                let length = self.saved(length, span);
                if !self.options.sv_comp {
                    let is_valid = self.compare(CompareOp::GreaterEqual, length, self.zero);
                    self.require(is_valid, Fault::Bounds, "the length is negative", span);
                }
                Ok(Length::Variable(length))
            }
        }
    }

    /// A length that names variables can be computed only once the parameters exist.
    fn parameter_length(&mut self) -> Result<Length> {
        let tokens = self.group(Punct::OpenBracket, Punct::CloseBracket)?;
        let varies = |token: &Token| {
            let entity = self.scopes.ordinary.get(token.name);
            token.kind == TokenKind::Identifier
                && !matches!(entity, None | Some(Entity::Constant(..) | Entity::Typedef(_)))
        };
        if tokens.iter().any(varies) || tokens[tokens.len() - 2].is(Punct::Star) {
            self.types.deferred_lengths.push(tokens);
            return Ok(Length::Deferred(self.types.deferred_lengths.len() - 1));
        }
        self.replay(&tokens)?;
        self.array_length()
    }

    fn parameter_list(&mut self) -> Result<Layer> {
        let mut parameters = Vec::new();
        let mut open = !self.at_declaration();
        let old_style = open;
        while !self.token.is(Punct::CloseParen) {
            if self.eat(Punct::Ellipsis)? {
                open = true;
                break;
            }
            if old_style {
                self.refuse_unknown_type()?;
                parameters.push(Parameter {
                    name: Some(self.identifier()?),
                    ty: None,
                    dropped_length: None,
                });
            } else {
                parameters.push(self.parameter()?);
            }
            if !self.eat(Punct::Comma)? {
                break;
            }
        }
        self.expect(Punct::CloseParen)?;
        if matches!(parameters[..], [Parameter { name: None, ty: Some(CType::VOID), .. }]) {
            parameters.clear();
        }
        Ok(Layer::Function { parameters, open })
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Context::Parameter)?;
        let ty = self.types.decayed(declarator.ty);
        if let Some(name) = declarator.name {
            self.bind_new(name, Entity::Placeholder(ty))?;
        }
        let dropped_length = self.types.array(declarator.ty).map(|array| array.1);
        Ok(Parameter { name: declarator.name, ty: Some(ty), dropped_length })
    }
}
