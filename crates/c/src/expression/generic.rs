//! Choices that the compiler makes: `_Generic` and gcc's kin of it.

use wherefore_source::preprocess::Punct;

use super::{Kind, Operand};
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::tokens::Keyword;
use crate::types::CType;

const LOST_SPELLING: &str = "a choice between types of the same width";

impl Lowerer<'_> {
    pub(super) fn generic_selection(&mut self) -> Result<Operand> {
        let start = self.take()?.span;
        self.expect(Punct::OpenParen)?;
        let own = self.unevaluated(Self::assignment)?;
        let own = self.types.decayed(own).unqualified();
        // Which one counts is known only at the end, so each is kept as text.
        let (mut chosen, mut default, mut is_open) = (None, None, false);
        while self.eat(Punct::Comma)? {
            let is_default = self.eat_keyword(Keyword::Default)?;
            let ty = if is_default { None } else { Some(self.type_name()?) };
            self.expect(Punct::Colon)?;
            let tokens = Some(self.item()?);
            match ty.map(|ty| self.types.are_compatible(own, ty)) {
                None => default = tokens,
                Some(Some(true)) => chosen = tokens,
                Some(Some(false)) => {}
                Some(None) => (is_open, chosen) = (true, tokens),
            }
        }
        let Some(tokens) = chosen.or(default) else {
            return fail(self.since(start), "no type in this `_Generic` is that of its operand");
        };
        if is_open {
            self.has_guessed_type = true;
            self.unsupported(LOST_SPELLING, self.since(start));
        }
        self.replay(&tokens)?;
        let operand = self.assignment()?;
        self.expect(Punct::CloseParen)?;
        Ok(Operand { span: self.since(start), ..operand })
    }

    pub(super) fn types_compatible(&mut self) -> Result<Operand> {
        let start = self.take()?.span;
        self.expect(Punct::OpenParen)?;
        let first = self.type_name()?.unqualified();
        self.expect(Punct::Comma)?;
        let second = self.type_name()?.unqualified();
        self.expect(Punct::CloseParen)?;
        Ok(match self.types.are_compatible(first, second) {
            Some(answer) => self.int_constant(answer.into(), self.since(start)),
            None => self.unsupported_operand(LOST_SPELLING, CType::INT, self.since(start)),
        })
    }

    pub(super) fn constant_choice(&mut self) -> Result<Operand> {
        let start = self.take()?.span;
        self.expect(Punct::OpenParen)?;
        let takes_first = self.integer_constant()? != 0;
        self.expect(Punct::Comma)?;
        if !takes_first {
            self.item()?;
            self.expect(Punct::Comma)?;
        }
        let operand = self.assignment()?;
        if takes_first {
            self.expect(Punct::Comma)?;
            self.item()?;
        }
        self.expect(Punct::CloseParen)?;
        Ok(Operand { span: self.since(start), ..operand })
    }

    /// As gcc answers when it does not optimise.
    pub(super) fn constant_test(&mut self) -> Result<Operand> {
        let start = self.take()?.span;
        self.expect(Punct::OpenParen)?;
        let verdict = self.unevaluated(|this| {
            let (mark, operand) = (this.code.mark(), this.assignment()?);
            let is_constant = match operand.kind {
                Kind::Value(value) => this.as_constant(value).is_some() && this.code.is_at(mark),
                other => matches!(other, Kind::Text(_)),
            };
            this.discard(operand)?;
            // Only a type comes back from code that is not evaluated.
            Ok(if is_constant {
                this.int_constant(1, operand.span)
            } else {
                Operand::void(operand.span)
            })
        })?;
        self.expect(Punct::CloseParen)?;
        Ok(self.int_constant(verdict.is(CType::INT).into(), self.since(start)))
    }
}
