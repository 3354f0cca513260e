//! Statements.

mod assembly;
mod jumps;
mod lifetimes;
mod loops;
mod switch;

use wherefore_program::BlockId;
use wherefore_source::preprocess::{Punct, TokenKind};

use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;
use crate::tokens::Keyword;
use crate::types::CType;
pub(crate) use jumps::Labels;
pub(crate) use lifetimes::Lifetimes;
pub(crate) use switch::Switch;

impl Lowerer<'_> {
    /// A block, in the scope that is open.
    pub(crate) fn block_items(&mut self) -> Result {
        self.expect(Punct::OpenBrace)?;
        while !self.eat(Punct::CloseBrace)? {
            self.statement()?;
        }
        Ok(())
    }

    /// A block as an expression, whose value is that of its last statement.
    pub(crate) fn statement_expression(&mut self) -> Result<Operand> {
        let mut value = Operand { kind: Kind::Void, ty: CType::VOID, span: self.token.span };
        if self.body.procedure.is_none() {
            return Err(self.expected("an expression"));
        }
        let outer = std::mem::replace(&mut self.body.in_expression, true);
        self.advance()?;
        self.open_block();
        while !self.token.is(Punct::CloseBrace) {
            match self.nested(Self::labelled_statement)? {
                Some(last) if self.token.is(Punct::CloseBrace) => value = self.settle(last)?,
                Some(other) => self.discard(other)?,
                None => {}
            }
        }
        if self.has_mortals() {
            value = self.fixed(value)?;
        }
        self.close_block();
        self.body.sequence_point = self.journal_length();
        self.body.in_expression = outer;
        self.advance().map(|()| value)
    }

    fn statement(&mut self) -> Result {
        if let Some(operand) = self.nested(Self::labelled_statement)? {
            self.discard(operand)?;
        }
        if !self.body.in_expression {
            self.shorten_journal(0);
        }
        self.check_depth()
    }

    fn labelled_statement(&mut self) -> Result<Option<Operand>> {
        let mut label = None;
        loop {
            match self.keyword() {
                Some(Keyword::Case | Keyword::Default) => self.case_label()?,
                Some(Keyword::Extension) => self.advance()?,
                None if self.at_identifier() && self.peek()?.is(Punct::Colon) => {
                    label = Some(self.token.name);
                    self.define_label()?;
                }
                _ => break,
            }
            if self.token.is(Punct::CloseBrace) {
                return Ok(None);
            }
        }
        if label.is_some() || !self.body.in_expression {
            self.body.label = label;
        }
        let start = self.token.span;
        let value = self.unlabelled_statement()?;
        if self.options.lists_statements {
            self.program.statements.push(self.since(start));
        }
        Ok(value)
    }

    /// Gives the value of an expression statement, which is yet to be used or discarded.
    fn unlabelled_statement(&mut self) -> Result<Option<Operand>> {
        match self.keyword() {
            Some(Keyword::If) => self.if_statement()?,
            Some(Keyword::While) => self.while_loop()?,
            Some(Keyword::Do) => self.do_loop()?,
            Some(Keyword::For) => self.for_loop()?,
            Some(Keyword::Switch) => self.switch_statement()?,
            Some(Keyword::Return) => self.return_statement()?,
            Some(Keyword::Goto | Keyword::Break | Keyword::Continue) => self.jump()?,
            Some(Keyword::Asm) => self.assembly()?,
            _ if self.at_declaration() => {
                self.declaration()?;
                self.place_oddity();
            }
            _ => match self.token.kind {
                TokenKind::Punct(Punct::OpenBrace) => {
                    self.open_block();
                    self.block_items()?;
                    self.close_block();
                }
                TokenKind::Punct(Punct::Semicolon) => self.advance()?,
                TokenKind::End => self.expect(Punct::CloseBrace)?,
                _ => {
                    let operand = self.expression()?;
                    return self.expect(Punct::Semicolon).map(|()| Some(operand));
                }
            },
        }
        Ok(None)
    }

    /// Branches on a condition in parentheses.
    fn parenthesised_condition(&mut self) -> Result<(BlockId, BlockId)> {
        self.expect(Punct::OpenParen)?;
        let condition = self.expression()?;
        self.expect(Punct::CloseParen)?;
        self.fork(condition)
    }

    /// A whole chain of `else if`, without recursion: rule bases have thousands of arms.
    fn if_statement(&mut self) -> Result {
        let mut after = None;
        while self.eat_keyword(Keyword::If)? {
            let (then, otherwise) = self.parenthesised_condition()?;
            self.code.enter(then);
            self.statement()?;
            if !self.eat_keyword(Keyword::Else)? {
                if let Some(after) = after {
                    self.code.goto(after);
                }
                self.code.enter(otherwise);
                break;
            }
            if self.code.is_open() {
                let after = *after.get_or_insert_with(|| self.code.new_block());
                self.code.goto(after);
            }
            self.code.enter(otherwise);
            if self.keyword() != Some(Keyword::If) {
                self.statement()?;
                break;
            }
        }
        if let Some(after) = after {
            self.code.enter(after);
        }
        Ok(())
    }
}
