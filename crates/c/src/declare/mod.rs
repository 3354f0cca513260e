//! Declarations: of types, variables and functions.

mod attributes;
mod declarator;
mod function;
mod initializer;
mod model;
mod specifiers;
mod tagged;
mod variable;

use wherefore_source::preprocess::{Punct, Token};

use crate::Result;
use crate::functions::FunctionId;
use crate::link::Symbol;
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::tokens::Keyword;
use crate::types::CType;
use attributes::Attributes;
pub(crate) use attributes::is_gcc_attribute;
use declarator::Context;
pub(crate) use function::Body;
pub(crate) use model::Expansion;
use specifiers::Storage;
pub(crate) use variable::{Extern, Global};

impl Lowerer<'_> {
    /// A declaration with its semicolon, or a function's definition.
    pub(crate) fn declaration(&mut self) -> Result {
        if self.eat(Punct::Semicolon)? || self.static_assertion()? {
            return Ok(());
        }
        if self.keyword() == Some(Keyword::Asm) {
            return fail(self.token.span, "assembly outside a function is not supported");
        }
        if self.body.procedure.is_some() && self.eat_keyword(Keyword::AutoType)? {
            return self.inferred_local();
        }
        let specifiers = self.specifiers()?;
        if self.eat(Punct::Semicolon)? {
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers, Context::Ordinary)?;
            let Some(name) = declarator.name else { return Err(self.expected("a declaration")) };
            if specifiers.storage == Storage::Typedef {
                self.declare_typedef(name, &declarator)?;
            } else if self.types.is_function(declarator.ty) {
                let is_static = specifiers.storage == Storage::Static;
                self.functions.id(
                    name.name,
                    is_static.then_some(self.linker.unit),
                    &self.preprocessor.names,
                );
                let id = self.declare_function(name, declarator.ty)?;
                self.note_declaration(id, name, declarator.attributes);
                let old_style = declarator.parameters.iter().any(|it| it.ty.is_none());
                if self.token.is(Punct::OpenBrace) || (old_style && self.at_declaration()) {
                    return self.function_definition(id, name, declarator, specifiers.storage);
                }
            } else {
                self.place_oddity();
                if declarator.attributes.is_alias {
                    self.obstruct(("the attribute `alias`".into(), name.span));
                }
                self.declare_variable(
                    name,
                    declarator.ty,
                    specifiers.storage,
                    declarator.attributes,
                )?;
            }
            if !self.eat(Punct::Comma)? {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    fn note_declaration(&mut self, id: FunctionId, name: Token, attributes: Attributes) {
        let function = &mut self.functions.all[id];
        function.declared = true;
        function.noreturn |= attributes.noreturn;
        function.is_weak |= attributes.is_weak;
        function.is_standard |= self.preprocessor.is_builtin(name.span);
        function.oddity = self.oddity.take().or(function.oddity.take());
        function.is_handler |= attributes.is_handler;
        function.is_alias |= attributes.is_alias;
        function.constructor = attributes.constructor.or(function.constructor);
        if attributes.is_weak {
            function.weak_in = Some(self.linker.unit);
        }
    }

    fn static_assertion(&mut self) -> Result<bool> {
        let start = self.token.span;
        if !self.eat_keyword(Keyword::StaticAssert)? {
            return Ok(false);
        }
        self.expect(Punct::OpenParen)?;
        let holds = self.integer_constant()? != 0;
        if self.eat(Punct::Comma)? {
            self.string_literal()?;
        }
        self.expect(Punct::CloseParen)?;
        if !holds {
            return fail(self.since(start), "this static assertion fails");
        }
        self.expect(Punct::Semicolon).map(|()| true)
    }

    fn declare_typedef(&mut self, name: Token, declarator: &declarator::Declarator) -> Result {
        if self.scopes.at_file_level() {
            self.types
                .name_record(declarator.ty, || self.preprocessor.names.text(name.name).into());
        }
        if declarator.attributes.align > 0 {
            self.realigned.push(declarator.ty.unqualified());
        }
        match self.scopes.ordinary.get_here(name.name) {
            // Old programs define `size_t` and the like for themselves, beside the headers.
            Some(Entity::Typedef(_)) => {
                self.scopes.ordinary.bind(name.name, Entity::Typedef(declarator.ty));
                Ok(())
            }
            _ => self.bind_new(name, Entity::Typedef(declarator.ty)),
        }
    }

    pub(crate) fn declare_function(&mut self, name: Token, ty: CType) -> Result<FunctionId> {
        let id = self.functions.id(name.name, None, &self.preprocessor.names);
        self.note_function(id, ty);
        if self.body.procedure.is_some() {
            self.linker.mention(Symbol::Function(id));
        }
        let says_less =
            self.types.signature(ty).is_some_and(|it| it.open && it.parameters.is_empty());
        let result = |ty| self.types.signature(ty).map(|signature| signature.result);
        match self.scopes.ordinary.get_here(name.name) {
            Some(Entity::Function(_, known)) if says_less && result(known) == result(ty) => {}
            Some(Entity::Function(..)) => {
                self.scopes.ordinary.bind(name.name, Entity::Function(id, ty));
            }
            _ => self.bind_new(name, Entity::Function(id, ty))?,
        }
        Ok(id)
    }

    /// Binds a name that must be new to its scope.
    fn bind_new(&mut self, name: Token, entity: Entity) -> Result {
        if self.scopes.ordinary.get_here(name.name).is_some() {
            return self.redefined(name);
        }
        self.scopes.ordinary.bind(name.name, entity);
        Ok(())
    }

    pub(crate) fn redefined<T>(&self, name: Token) -> Result<T> {
        fail(name.span, format!("`{}` is already defined", self.text(name.name)))
    }
}
