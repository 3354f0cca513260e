//! `!`, `&&`, `||` and `?:`. They stay expressions unless an operand has side effects.

use wherefore_program::{BlockId, Mark, Shape, Type};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;

use super::{Kind, Operand, Place};
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::types::CType;

/// Code that was cut out of line: its first and its last block.
type Detour = Option<(BlockId, BlockId)>;

impl Lowerer<'_> {
    /// Branches on an operand, and gives the empty blocks for true and for false.
    pub(crate) fn fork(&mut self, condition: Operand) -> Result<(BlockId, BlockId)> {
        if let Kind::Fork(then, otherwise) = condition.kind {
            return Ok((then, otherwise));
        }
        let truth = self.truth(condition)?;
        Ok(self.branch(truth, condition.span))
    }

    /// The operand as a `Bool` value or a fork.
    #[inline]
    fn condition(&mut self, operand: Operand) -> Result<Operand> {
        match operand.kind {
            Kind::Fork(..) => Ok(operand),
            _ => Ok(Operand::value(self.truth(operand)?, CType::INT, operand.span)),
        }
    }

    pub(super) fn negation(&mut self, operand: Operand, span: Span) -> Result<Operand> {
        let kind = match self.condition(operand)?.kind {
            Kind::Fork(then, otherwise) => Kind::Fork(otherwise, then),
            Kind::Value(truth) => Kind::Value(self.not(truth)),
            other => other,
        };
        Ok(Operand { kind, ty: CType::INT, span })
    }

    fn detour(&mut self, mark: Mark) -> Detour {
        (!self.code.is_at(mark)).then(|| self.code.cut(mark))
    }

    fn follow(&mut self, from: BlockId, detour: Detour) {
        self.code.enter(from);
        if let Some((first, last)) = detour {
            self.code.goto(first);
            self.code.enter(last);
        }
    }

    /// The rest of `&&` or `||`, after the operator.
    #[inline]
    pub(super) fn logical(&mut self, operator: Punct, left: Operand) -> Result<Operand> {
        let both = operator == Punct::AndAnd;
        let (left, mark) = (self.condition(left)?, self.code.mark());
        self.body.sequence_point = self.journal_length();
        let right = self.binary(operator.precedence() + 1)?;
        let (right, span) = (self.condition(right)?, self.since(left.span));
        if matches!(left.kind, Kind::Value(a) if self.as_constant(a) == Some(i64::from(!both))) {
            self.discard(right)?;
            self.detour(mark);
            return Ok(Operand { span, ..left });
        }
        if let (Kind::Value(a), Kind::Value(b), true) =
            (left.kind, right.kind, self.code.is_at(mark))
        {
            return Ok(Operand::value(self.connect(both, a, b), CType::INT, span));
        }
        let (then, otherwise) = self.fork(right)?;
        let (first, _) = self.code.cut(mark);
        let (left_true, left_false) = self.fork(left)?;
        self.code.suspend();
        let targets = if both { (first, otherwise) } else { (then, first) };
        for (block, target) in [(left_true, targets.0), (left_false, targets.1)] {
            self.code.enter(block);
            self.code.goto(target);
        }
        Ok(Operand { kind: Kind::Fork(then, otherwise), ty: CType::INT, span })
    }

    /// The rest of `?:`, after the question mark.
    pub(super) fn choice(&mut self, mut test: Operand) -> Result<Operand> {
        let omitted = self.token.is(Punct::Colon);
        if omitted {
            let (value, ty) = self.scalar(test)?;
            test = Operand::value(self.reusable(value, test.span), ty, test.span);
        }
        let (condition, mark) = (self.condition(test)?, self.code.mark());
        self.body.sequence_point = self.journal_length();
        let then = if omitted { test } else { self.expression()? };
        let (then, mut then_detour) = (self.arm(then)?, self.detour(mark));
        self.expect(Punct::Colon)?;
        let otherwise = self.nested(Self::conditional)?;
        let (otherwise, mut otherwise_detour) = (self.arm(otherwise)?, self.detour(mark));
        // The arm that is not taken does not keep the whole from being constant.
        match condition.kind {
            Kind::Value(truth) if self.as_constant(truth) == Some(0) => then_detour = None,
            Kind::Value(truth) if self.as_constant(truth) == Some(1) => otherwise_detour = None,
            _ => {}
        }
        let span = self.since(test.span);
        let ty = self.choice_type(then, otherwise, span)?;
        if let (Kind::Value(truth), None, None) = (condition.kind, then_detour, otherwise_detour)
            && self.types.scalar(ty).is_some()
        {
            let (a, b) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
            if self.detour(mark).is_none() {
                return Ok(Operand::value(self.select(truth, a, b), ty, span));
            }
        }
        let blocks = self.fork(condition)?;
        self.code.suspend();
        self.join_arms(
            [(blocks.0, then_detour, then), (blocks.1, otherwise_detour, otherwise)],
            ty,
            span,
        )
    }

    fn arm(&mut self, operand: Operand) -> Result<Operand> {
        let operand = self.settle(operand)?;
        Ok(Operand { ty: self.types.decayed(operand.ty), ..operand })
    }

    fn join_arms(
        &mut self,
        arms: [(BlockId, Detour, Operand); 2],
        ty: CType,
        span: Span,
    ) -> Result<Operand> {
        let unmodelled = arms.iter().find(|arm| matches!(arm.2.kind, Kind::Unmodelled(_)));
        let shape = self.types.shape(ty).filter(|_| unmodelled.is_none());
        let result = match (shape, unmodelled) {
            (Some(shape), _) => {
                let variable = match shape {
                    Shape::Scalar(_) => self.temporary_object(shape, span),
                    _ => self.temporary_of(ty, span)?,
                };
                Operand::place(Place::variable(variable, self.zero), ty, span)
            }
            (None, Some(arm)) => Operand { kind: arm.2.kind, ty, span },
            (None, None) => Operand::void(span),
        };
        let after = self.code.new_block();
        for (block, detour, mut value) in arms {
            self.follow(block, detour);
            if let Kind::Place(_) = result.kind {
                value = self.store(result, value, value.span)?;
            }
            self.discard(value)?;
            self.code.goto(after);
        }
        self.code.enter(after);
        self.settle(result)
    }

    fn choice_type(&mut self, a: Operand, b: Operand, span: Span) -> Result<CType> {
        let types = &self.types;
        if let (Some(a), Some(b)) = (types.integer(a.ty), types.integer(b.ty)) {
            return Ok(CType::integer(self.types.common(a, b)));
        }
        if let (Some(a), Some(b)) = (types.arithmetic(a.ty), types.arithmetic(b.ty)) {
            return Ok(self.types.floating(self.types.common(a, b)));
        }
        // The arm that ranks higher gives its type to the other.
        let rank = |arm: Operand| match (types.pointee(arm.ty), arm.kind) {
            _ if arm.ty.is(CType::VOID) => 5,
            (Some(_), Kind::Value(value)) if self.as_constant(value) == Some(0) => 2,
            (Some(to), _) => 3 + u8::from(to.is(CType::VOID)),
            (None, _) => u8::from(types.scalar(arm.ty) == Some(Type::Opaque)),
        };
        let ty = if rank(a) >= rank(b) { a.ty } else { b.ty };
        if !ty.is(CType::VOID) && !a.ty.is(b.ty) && (types.is_record(a.ty) || types.is_record(b.ty))
        {
            return fail(span, "the two sides of this `?:` differ in type");
        }
        Ok(ty.unqualified())
    }
}
