//! Expands a function of the library that is written in C (see `library/models.rs`) at its call.
//! So each call has its own pointers and constants, and a fault has the place of the user's call.

use wherefore_program::BlockId;
use wherefore_source::Span;
use wherefore_source::preprocess::{Token, TokenKind};

use super::declarator::Context;
use crate::Result;
use crate::expression::{Kind, Operand, Place};
use crate::lowerer::{Lowerer, fail};
use crate::scope::Entity;
use crate::types::CType;

/// Where a `return` in the model that is being expanded goes.
#[derive(Clone, Copy)]
pub(crate) struct Expansion {
    result: Option<Operand>,
    end: BlockId,
}

impl Lowerer<'_> {
    /// `element` is the type that the model knows by this name. The arguments are settled.
    pub(crate) fn expand_with(
        &mut self,
        name: &str,
        element: CType,
        arguments: &[Operand],
        span: Span,
    ) -> Result<Operand> {
        let (tokens, previous) = (self.model_tokens(name, span)?, self.previous);
        self.open_block();
        self.bind_model_types(element)?;
        self.replay(&tokens)?;
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Context::Ordinary)?;
        let (wanted, given) = (declarator.parameters.len(), arguments.len());
        if wanted != given {
            return fail(span, format!("`{name}` takes {wanted} arguments, not {given}"));
        }
        let ty = self.types.signature(declarator.ty).map_or(CType::VOID, |it| it.result);
        let result = self.types.shape(ty).map(|shape| {
            Operand::place(Place::variable(self.temporary_object(shape, span), self.zero), ty, span)
        });
        for (parameter, &argument) in declarator.parameters.iter().zip(arguments) {
            if let (Some(name), Some(ty)) = (parameter.name, parameter.ty) {
                self.bind_argument(name, ty, argument)?;
            }
        }
        let end = self.code.new_block();
        let outer = self.body.expansion.replace(Expansion { result, end });
        let in_expression = std::mem::replace(&mut self.body.in_expression, true);
        let statements = self.program.statements.len();
        self.block_items()?;
        self.code.enter(end);
        self.close_block();
        if let (None, Some(owner)) = (outer, self.body.procedure) {
            self.program.library_code.push((owner, end..self.code.new_block()));
            self.program.library_calls.insert(span);
        }
        self.program.statements.truncate(statements);
        (self.body.expansion, self.body.in_expression, self.previous) =
            (outer, in_expression, previous);
        result.map_or(Ok(Operand::void(span)), |result| self.settle(result))
    }

    pub(crate) fn expand(
        &mut self,
        name: &str,
        arguments: &[Operand],
        span: Span,
    ) -> Result<Operand> {
        self.expand_with(name, CType::integer(wherefore_program::Type::U8), arguments, span)
    }

    /// A `const` parameter that gets a constant is one, so that the code for other cases is dead.
    fn bind_argument(&mut self, name: Token, ty: CType, argument: Operand) -> Result {
        let value = self.convert(argument, ty)?;
        if ty.is_const && self.as_constant(value).is_some() {
            return self.bind_new(name, Entity::Constant(value, ty.unqualified()));
        }
        let variable = self.named_local(name, ty)?;
        let target = self.cell(Place::variable(variable, self.zero), ty);
        self.assign(target, value, name.span);
        Ok(())
    }

    /// The rest of a `return`.
    pub(crate) fn return_from_model(&mut self, expansion: Expansion) -> Result {
        if let Some(result) = expansion.result {
            let value = self.expression()?;
            let stored = self.store(result, value, result.span)?;
            self.discard(stored)?;
        }
        self.code.goto(expansion.end);
        self.expect(wherefore_source::preprocess::Punct::Semicolon)
    }

    /// Reads a declaration of Wherefore's own, and gives the type that it names.
    pub(crate) fn own_type(&mut self, text: &str) -> Result<CType> {
        let (mut tokens, previous) = (self.hidden_tokens(text)?, self.previous);
        tokens.push(Token::new(
            TokenKind::Other,
            wherefore_source::preprocess::Name::EMPTY,
            Span::NONE,
        ));
        self.replay(&tokens)?;
        let ty = self.type_name()?;
        self.advance()?;
        self.previous = previous;
        Ok(ty)
    }

    /// The constant that an operand is, if it is one.
    pub(crate) fn constant_operand(&self, operand: Operand) -> Option<i128> {
        if let Kind::Value(value) = operand.kind { self.as_number(value) } else { None }
    }
}
