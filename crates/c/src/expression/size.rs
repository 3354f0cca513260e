//! Sizes in cells and bytes, and expressions that are read only for their type or constant value.

use wherefore_program::{BinaryOp, ExprId, Type};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;

use super::Operand;
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::tokens::Keyword;
use crate::types::{CType, Length};

impl Lowerer<'_> {
    pub(super) fn length(&mut self, length: Length) -> Option<ExprId> {
        match length {
            Length::Fixed(length) => Some(self.index(length)),
            Length::Variable(length) => Some(length),
            Length::Unknown | Length::Deferred(_) => None,
        }
    }

    /// The cells, or the bytes, that `count` values of a complete type take.
    pub(crate) fn scaled(&mut self, count: ExprId, ty: CType, in_bytes: bool) -> ExprId {
        let (factor, rest) = match (self.types.extent(ty, in_bytes), self.types.array(ty)) {
            (None, None) if in_bytes && self.types.is_record(ty) => {
                self.unsupported("the size of a struct with a realigned type", self.previous);
                return count;
            }
            (Some(1), _) | (None, None) => return count,
            (Some(cells), _) => (Some(self.index(cells)), None),
            (None, Some((element, length))) => (self.length(length), Some(element)),
        };
        let count = factor.map_or(count, |factor| self.apply(BinaryOp::Multiply, count, factor));
        rest.map_or(count, |element| self.scaled(count, element, in_bytes))
    }

    /// The type of an operand that is not evaluated.
    pub(crate) fn unevaluated(&mut self, parse: fn(&mut Self) -> Result<Operand>) -> Result<CType> {
        let (mark, unsupported) = (self.code.mark(), self.last_unsupported.take());
        let bypassed = std::mem::replace(&mut self.body.bypassed, true);
        let (guessed, effects) =
            (std::mem::take(&mut self.has_guessed_type), self.journal_length());
        let operand = parse(self)?;
        if matches!(operand.kind, super::Kind::Pending | super::Kind::Fork(..)) {
            self.discard(operand)?;
        }
        let has_code = !self.code.is_at(mark);
        if has_code {
            self.code.cut(mark);
        }
        self.shorten_journal(effects);
        (self.last_unsupported, self.body.bypassed) = (unsupported, bypassed);
        if std::mem::replace(&mut self.has_guessed_type, guessed) {
            self.unsupported("the type of this expression", operand.span);
        } else if has_code && self.types.shape(operand.ty).is_some_and(|it| it.cells().is_none()) {
            self.unsupported("a side effect in an array of variable length", operand.span);
        }
        Ok(operand.ty)
    }

    pub(crate) fn constant_expression(&mut self) -> Result<ExprId> {
        let (mark, unsupported) = (self.code.mark(), self.last_unsupported.take());
        let outer = std::mem::replace(&mut self.constant_context, true);
        let operand = self.nested(Self::conditional)?;
        let value = self.integer_value(operand)?;
        self.constant_context = outer;
        if let Some(what) = std::mem::replace(&mut self.last_unsupported, unsupported)
            && !self.code.is_at(mark)
        {
            return fail(
                operand.span,
                format!("this constant depends on what is not modelled: {what}"),
            );
        }
        if self.as_constant(value).is_none() || !self.code.is_at(mark) {
            return fail(operand.span, "expected an integer constant");
        }
        Ok(value)
    }

    pub(crate) fn integer_constant(&mut self) -> Result<i128> {
        self.constant_expression().map(|value| self.as_number(value).unwrap_or_default())
    }

    /// `sizeof` or `_Alignof` with its operand.
    pub(super) fn size_operator(&mut self) -> Result<Operand> {
        let (is_size, start) = (self.keyword() == Some(Keyword::Sizeof), self.take()?.span);
        let next = self.peek()?;
        let names_type = self.token.is(Punct::OpenParen) && self.starts_declaration(next);
        let ty = if names_type {
            self.advance()?;
            let ty = self.type_name()?;
            self.expect(Punct::CloseParen)?;
            if self.token.is(Punct::OpenBrace) {
                let mark = self.code.mark();
                let literal = self.compound_literal(ty, start)?;
                self.code.cut(mark);
                literal.ty
            } else {
                ty
            }
        } else {
            self.unevaluated(Self::operand_of_prefix)?
        };
        let (span, size_type) = (self.since(start), self.types.size_type());
        let value = if is_size {
            self.size_of(ty, span)?
        } else if let Some(align) = self.align_of(ty).filter(|_| names_type) {
            self.constant(align as i64, size_type)
        } else {
            return Ok(self.unsupported_operand("this alignment", CType::integer(size_type), span));
        };
        Ok(Operand::value(value, CType::integer(size_type), span))
    }

    /// `None` if it is incomplete, or if a `typedef` may have changed it.
    pub(crate) fn align_of(&self, ty: CType) -> Option<u64> {
        let element = self.types.innermost(ty).unqualified();
        let is_realigned = self.realigned.iter().any(|&it| self.types.innermost(it).is(element));
        Some(self.types.layout(element).filter(|_| !is_realigned)?.align)
    }

    /// The path ends if it is not known.
    pub(crate) fn size_in_bytes(&mut self, ty: CType, span: Span) -> Option<u64> {
        let size = self.types.extent(ty, true);
        if size.is_none() {
            self.unsupported("the size of a struct with a realigned type", span);
        }
        size
    }

    fn size_of(&mut self, ty: CType, span: Span) -> Result<ExprId> {
        let size_type = self.types.size_type();
        if let Some(layout) = self.types.layout(ty) {
            return Ok(self.constant(size_type.wrap(layout.size as i64), size_type));
        }
        self.object_shape(ty, span)?;
        if let Some((element, length)) = self.types.array(ty)
            && let Some(length) = self.length(length)
        {
            let (length, size) = (self.cast(length, size_type), self.size_of(element, span)?);
            return Ok(self.apply(BinaryOp::Multiply, length, size));
        }
        self.unsupported("the size of a struct with a realigned type", span);
        Ok(self.constant(1, size_type))
    }

    pub(super) fn offset_of(&mut self) -> Result<Operand> {
        let start = self.take()?.span;
        self.expect(Punct::OpenParen)?;
        let (mut ty, mut bytes) = (self.type_name()?, 0i128);
        if self.types.layout(ty).is_none() {
            self.unsupported("an offset in a struct with a realigned type", start);
        }
        self.expect(Punct::Comma)?;
        loop {
            for index in self.named_member(ty)? {
                let Some(record) = self.types.record(ty) else { break };
                (ty, bytes) =
                    (record.members[index].ty, bytes + i128::from(record.members[index].byte));
            }
            while let Some((element, _)) = self.types.array(ty)
                && self.eat(Punct::OpenBracket)?
            {
                let size = self.types.layout(element).map_or(0, |layout| layout.size);
                bytes += i128::from((self.integer_constant()? as i64).wrapping_mul(size as i64));
                ty = element;
                self.expect(Punct::CloseBracket)?;
            }
            if !self.eat(Punct::Dot)? {
                break;
            }
        }
        self.expect(Punct::CloseParen)?;
        let size_type: Type = self.types.size_type();
        let value = self.constant(size_type.wrap(bytes as i64), size_type);
        Ok(Operand::value(value, CType::integer(size_type), self.since(start)))
    }
}
