//! The grammar of operators.

use wherefore_program::{Mark, Type};
use wherefore_source::preprocess::{Name, Punct, TokenKind};

use super::{Kind, Operand, Start, Unsequenced};
use crate::Result;
use crate::lowerer::Lowerer;
use crate::scope::Entity;
use crate::tokens::Keyword;
use crate::types::CType;

impl Lowerer<'_> {
    #[inline]
    pub(crate) fn expression(&mut self) -> Result<Operand> {
        let mut operand = self.assignment()?;
        while self.eat(Punct::Comma)? {
            self.discard(operand)?;
            self.body.sequence_point = self.journal_length();
            let next = self.assignment()?;
            operand = if let Kind::Place(_) = next.kind { self.settle(next)? } else { next };
        }
        Ok(operand)
    }

    pub(crate) fn assignment(&mut self) -> Result<Operand> {
        self.nested(|this| {
            let start = this.start();
            let left = this.conditional()?;
            let TokenKind::Punct(sign) = this.token.kind else { return Ok(left) };
            let operator = match sign {
                Punct::Assign => None,
                Punct::PlusAssign => Some(Punct::Plus),
                Punct::MinusAssign => Some(Punct::Minus),
                Punct::StarAssign => Some(Punct::Star),
                Punct::SlashAssign => Some(Punct::Slash),
                Punct::PercentAssign => Some(Punct::Percent),
                Punct::AmpersandAssign => Some(Punct::Ampersand),
                Punct::PipeAssign => Some(Punct::Pipe),
                Punct::CaretAssign => Some(Punct::Caret),
                Punct::ShiftLeftAssign => Some(Punct::ShiftLeft),
                Punct::ShiftRightAssign => Some(Punct::ShiftRight),
                _ => return Ok(left),
            };
            this.advance()?;
            this.assignment_to(start, left, operator)
        })
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Result<Operand> {
        let test = self.binary(1)?;
        if self.eat(Punct::Question)? { self.choice(test) } else { Ok(test) }
    }

    /// Operators that bind at least as tightly as `weakest`.
    pub(super) fn binary(&mut self, weakest: u8) -> Result<Operand> {
        let start = self.start();
        let mut left = self.unary(start)?;
        while let TokenKind::Punct(operator) = self.token.kind
            && operator.precedence() >= weakest
        {
            self.advance()?;
            if matches!(operator, Punct::AndAnd | Punct::OrOr) {
                left = self.logical(operator, left)?;
                continue;
            }
            let (mut first, mark, middle) = (self.settle(left)?, self.code.mark(), self.start());
            let second = self.binary(operator.precedence() + 1)?;
            let mut second = self.settle(second)?;
            if self.has_effects_since(start) || !self.code.is_at(mark) {
                [first, second] = self.pair(
                    [Unsequenced::value(start, first), Unsequenced::value(middle, second)],
                    mark,
                )?;
            }
            left = self.operate(operator, first, second, self.since(first.span))?;
        }
        Ok(left)
    }

    /// Two settled operands, of which the first was complete at the mark.
    #[inline(never)]
    fn pair(&mut self, mut parts: [Unsequenced; 2], mark: Mark) -> Result<[Operand; 2]> {
        // An array's place is left as it is: saving its row would check a subscript too early.
        let is_array = matches!(parts[0].operand.kind, Kind::Place(_))
            && self.types.array(parts[0].operand.ty).is_some();
        if !self.order(&mut parts, None)? && !is_array {
            parts[0].operand = self.operand_at(mark, parts[0].operand);
        }
        Ok(parts.map(|part| part.operand))
    }

    pub(super) fn operand_of_prefix(&mut self) -> Result<Operand> {
        let start = self.start();
        self.nested(|this| this.unary(start))
    }

    #[inline]
    fn unary(&mut self, origin: Start) -> Result<Operand> {
        let operand = match self.token.kind {
            TokenKind::Punct(Punct::OpenParen) => {
                let start = self.token.span;
                self.advance()?;
                if self.at_declaration() {
                    return self.cast_expression(origin, start);
                }
                let is_block = self.token.is(Punct::OpenBrace);
                let inner = if is_block { self.statement_expression() } else { self.expression() }?;
                self.expect(Punct::CloseParen)?;
                Operand { span: self.since(start), ..inner }
            }
            TokenKind::Punct(punct) => return self.prefix(punct),
            _ => match self.keyword() {
                Some(Keyword::Sizeof | Keyword::Alignof) => return self.size_operator(),
                Some(Keyword::Extension) => {
                    return self.advance().and_then(|()| self.operand_of_prefix());
                }
                _ => self.primary()?,
            },
        };
        if self.at_postfix() { self.postfix(origin, operand) } else { Ok(operand) }
    }

    fn cast_expression(&mut self, origin: Start, start: wherefore_source::Span) -> Result<Operand> {
        let ty = self.type_name()?;
        self.expect(Punct::CloseParen)?;
        if self.token.is(Punct::OpenBrace) {
            let literal = self.compound_literal(ty, start)?;
            return self.postfix(origin, literal);
        }
        // `(void)argv;` is no use of the command line.
        if ty.is(CType::VOID)
            && matches!(self.scopes.ordinary.get(self.token.name), Some(Entity::Placeholder(_)))
            && self.peek()?.is(Punct::Semicolon)
        {
            return self.advance().map(|()| Operand::void(self.since(start)));
        }
        let operand = self.operand_of_prefix()?;
        self.explicit_cast(operand, ty, self.since(start))
    }

    fn prefix(&mut self, punct: Punct) -> Result<Operand> {
        use Punct::{Ampersand, Bang, Minus, MinusMinus, Plus, PlusPlus, Star, Tilde};
        let sign = self.token;
        if self.eat(Punct::AndAnd)? {
            self.identifier()?;
            let ty = self.types.pointer_to(CType::VOID);
            return Ok(self.unsupported_operand(
                "the address of a label",
                ty,
                self.since(sign.span),
            ));
        }
        if !matches!(punct, Ampersand | Bang | Minus | MinusMinus | Plus | PlusPlus | Star | Tilde)
        {
            return Err(self.expected("an expression"));
        }
        self.advance()?;
        let operand = self.operand_of_prefix()?;
        let span = self.since(sign.span);
        let mut result = match punct {
            Ampersand => self.address_of(operand, span),
            Star => self.dereference(operand, span),
            Bang => self.negation(operand, span),
            PlusPlus | MinusMinus => self.increment(operand, punct, false, span),
            _ => self.sign(punct, operand, span),
        }?;
        if sign.constant != Name::EMPTY
            && let Kind::Value(id) = &mut result.kind
            && let Some(value) = self.as_constant(*id)
        {
            *id = self.named_constant(sign.constant, value, self.type_of(*id));
        }
        Ok(result)
    }

    #[inline]
    fn at_postfix(&self) -> bool {
        use Punct::{Arrow, Dot, MinusMinus, OpenBracket, OpenParen, PlusPlus};
        matches!(
            self.token.kind,
            TokenKind::Punct(OpenBracket | OpenParen | Dot | Arrow | PlusPlus | MinusMinus)
        )
    }

    fn postfix(&mut self, start: Start, mut operand: Operand) -> Result<Operand> {
        while self.at_postfix()
            && let TokenKind::Punct(punct) = self.take()?.kind
        {
            operand = match punct {
                Punct::OpenBracket => self.subscript(start, operand)?,
                Punct::OpenParen => self.call(start, operand)?,
                Punct::Dot => self.member(operand)?,
                Punct::Arrow => {
                    let record = self.dereference(operand, operand.span)?;
                    self.member(record)?
                }
                _ => self.increment(operand, punct, true, self.since(operand.span))?,
            };
        }
        Ok(operand)
    }

    fn subscript(&mut self, start: Start, operand: Operand) -> Result<Operand> {
        let is_array = self.types.array(operand.ty).is_some();
        let left = if is_array { operand } else { self.settle(operand)? };
        let (mark, middle) = (self.code.mark(), self.start());
        let right = self.expression()?;
        let right = self.settle(right)?;
        self.expect(Punct::CloseBracket)?;
        let [left, right] = match self.has_effects_since(start) || !self.code.is_at(mark) {
            true => self.pair(
                [Unsequenced::location(start, left), Unsequenced::value(middle, right)],
                mark,
            )?,
            false => [left, right],
        };
        let swapped = self.types.integer(left.ty).is_some();
        let (array, index) = if swapped { (right, left) } else { (left, right) };
        let index = self.integer_value(index)?;
        let index = self.cast(index, Type::Index);
        self.element(array, index, self.since(operand.span))
    }
}
