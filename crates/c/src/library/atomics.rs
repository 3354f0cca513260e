//! Atomic operations, and the switching off of interrupts. There is one thread, so an operation
//! is atomic if no handler runs within it.

use wherefore_program::{Expr, ExprId, Shape, Type, Variable};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;

use super::{Call, Model};
use crate::Result;
use crate::expression::Operand;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, integer_of};

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "__disable_irq" | "__disable_interrupt" | "__builtin_avr_cli" => {
            |this, call| Ok(this.mask_interrupts(true, call.span))
        }
        "__enable_irq" | "__enable_interrupt" | "__builtin_avr_sei" => {
            |this, call| Ok(this.mask_interrupts(false, call.span))
        }
        "__get_PRIMASK" => |this, call| {
            let mask = this.interrupt_mask();
            Ok(Operand::value(this.saved(mask, call.span), CType::integer(Type::U32), call.span))
        },
        "__set_PRIMASK" => |this, call| {
            let value = this.convert(call.exactly::<1>()?[0], CType::integer(Type::U32))?;
            let lowest = this.with_constant(wherefore_program::BinaryOp::BitAnd, value, 1);
            let (mask, value) = (this.interrupt_mask(), this.cast(lowest, Type::Bool));
            this.program.interrupts.is_switched = true;
            this.assign(mask, value, call.span);
            Ok(Operand::void(call.span))
        },
        "__atomic_thread_fence"
        | "__atomic_signal_fence"
        | "__sync_synchronize"
        | "__NOP"
        | "__WFI"
        | "__WFE"
        | "__DSB"
        | "__DMB"
        | "__ISB"
        | "__no_operation" => |this, call| this.no_effect(call),
        _ if name.starts_with("__atomic_") || name.starts_with("__sync_") => {
            |this, call| this.atomic_operation(call)
        }
        _ => return None,
    })
}

/// The operator of `fetch_add`, `xor_and_fetch` and their kin, and whether it gives the old value.
fn update_of(name: &str) -> Option<(Punct, bool)> {
    let after = name.strip_prefix("fetch_and_").or_else(|| name.strip_prefix("fetch_"));
    let before = || name.strip_suffix("_and_fetch").or_else(|| name.strip_suffix("_fetch"));
    let operator = match after.or_else(before)? {
        "add" => Punct::Plus,
        "sub" => Punct::Minus,
        "and" => Punct::Ampersand,
        "or" => Punct::Pipe,
        "xor" => Punct::Caret,
        _ => return None,
    };
    Some((operator, after.is_some()))
}

impl Lowerer<'_> {
    /// The place of the `Bool` that keeps handlers from running.
    fn interrupt_mask(&mut self) -> ExprId {
        let mask = Variable::new("$masked", Span::NONE, Shape::Scalar(Type::Bool), None);
        let variables = &mut self.program.variables;
        let mask = *self.program.interrupts.mask.get_or_insert_with(|| variables.push(mask));
        self.node(Expr::Var(mask), Type::Bool)
    }

    pub(crate) fn mask_interrupts(&mut self, is_masked: bool, span: Span) -> Operand {
        self.program.interrupts.is_switched = true;
        let (mask, value) = (self.interrupt_mask(), self.constant(is_masked.into(), Type::Bool));
        self.assign(mask, value, span);
        Operand::void(span)
    }

    pub(crate) fn atomically(
        &mut self,
        span: Span,
        operation: impl FnOnce(&mut Self) -> Result<Operand>,
    ) -> Result<Operand> {
        let journal = self.code.journal.take();
        let mask = self.interrupt_mask();
        let was_masked = self.saved(mask, span);
        let is_masked = self.constant(1, Type::Bool);
        self.assign(mask, is_masked, span);
        // The mask ends as it began, so it has no bearing on the order of operands.
        self.code.journal = journal;
        let result = operation(self).and_then(|result| self.fixed(result))?;
        let journal = self.code.journal.take();
        self.assign(mask, was_masked, span);
        self.code.journal = journal;
        Ok(result)
    }

    /// `target` is a place, and `value` is settled.
    pub(crate) fn update_atomically(
        &mut self,
        target: Operand,
        (operator, yields_old): (Punct, bool),
        value: Operand,
        span: Span,
    ) -> Result<Operand> {
        let value = self.fixed(value)?;
        self.atomically(span, |this| {
            let old = this.fixed(target)?;
            let new = this.operate(operator, old, value, span)?;
            let stored = this.store(target, new, span)?;
            if yields_old { this.discard(stored).map(|()| old) } else { Ok(stored) }
        })
    }

    fn assigned(&mut self, target: Operand, value: Operand, span: Span) -> Result<Operand> {
        let stored = self.store(target, value, span)?;
        self.discard(stored).map(|()| Operand::void(span))
    }

    fn atomic_operation(&mut self, call: &Call) -> Result<Operand> {
        let (name, span) =
            (call.name.trim_start_matches("__atomic_").trim_start_matches("__sync_"), call.span);
        let Some((&pointer, rest)) = call.arguments.split_first() else {
            return fail(span, format!("`{}` needs arguments", call.name));
        };
        let rest = rest.iter().map(|&it| self.fixed(it)).collect::<Result<Vec<_>>>()?;
        let target = match self.types.pointee(pointer.ty).and_then(|it| self.types.scalar(it)) {
            Some(_) => self.dereference(pointer, span)?,
            None => return Ok(self.refuse(call, " with these arguments")),
        };
        let [zero, one] = [0, 1].map(|it| self.int_constant(it, span));
        let exchange = |this: &mut Self, value| {
            this.atomically(span, |this| {
                let old = this.fixed(target)?;
                this.assigned(target, value, span).map(|_| old)
            })
        };
        match (name, &rest[..]) {
            ("load", &[result, _]) => {
                let (value, result) = (self.fixed(target)?, self.dereference(result, span)?);
                self.assigned(result, value, span)
            }
            ("store", &[value, _]) => {
                let value = self.dereference(value, span)?;
                self.assigned(target, value, span)
            }
            ("exchange", &[value, result, _]) => {
                let value = self.dereference(value, span)?;
                let (old, result) = (exchange(self, value)?, self.dereference(result, span)?);
                self.assigned(result, old, span)
            }
            ("load_n", [_]) => self.fixed(target),
            ("store_n", &[value, _]) => self.assigned(target, value, span),
            ("clear", [_]) | ("lock_release", []) => self.assigned(target, zero, span),
            ("exchange_n", &[value, _]) | ("lock_test_and_set", &[value]) => exchange(self, value),
            ("test_and_set", [_]) => {
                let old = exchange(self, one)?;
                Ok(Operand::value(self.truth(old)?, CType::integer(Type::Bool), span))
            }
            ("compare_exchange_n" | "compare_exchange", &[expected, value, is_weak, _, _]) => {
                let value =
                    if name.ends_with("_n") { value } else { self.dereference(value, span)? };
                let expected = self.dereference(expected, span)?;
                let may_fail = self.constant_operand(is_weak) != Some(0);
                self.compare_and_swap([target, expected, value], may_fail, span, |this, old| {
                    this.assigned(expected, old, span)
                })
            }
            ("bool_compare_and_swap", &[expected, value]) => {
                self.compare_and_swap([target, expected, value], false, span, |_, old| Ok(old))
            }
            ("val_compare_and_swap", &[expected, value]) => self.atomically(span, |this| {
                let old = this.fixed(target)?;
                this.compare_and_swap([target, expected, value], false, span, |_, old| Ok(old))?;
                Ok(old)
            }),
            (_, &[value, ..])
                if let (Some(update), Some(ty)) =
                    (update_of(name), self.types.integer(target.ty)) =>
            {
                // These wrap, whatever the sign.
                let bits = CType::integer(integer_of(ty.bits(), false).unwrap_or(ty));
                let wide =
                    CType::integer(integer_of(self.types.promoted(ty).bits(), false).unwrap_or(ty));
                let value = Operand::value(self.convert(value, bits)?, wide, span);
                self.update_atomically(target, update, value, span)
            }
            _ => {
                self.has_guessed_type = true;
                Ok(self.refuse(call, " with these arguments"))
            }
        }
    }

    /// Gives whether it has stored. If not, `fail` gets the value that it has found.
    fn compare_and_swap(
        &mut self,
        [target, expected, value]: [Operand; 3],
        may_fail: bool,
        span: Span,
        fail: impl FnOnce(&mut Self, Operand) -> Result<Operand>,
    ) -> Result<Operand> {
        self.atomically(span, |this| {
            let (old, ty) = (this.fixed(target)?, target.ty.unqualified());
            let expected = Operand::value(this.convert(expected, ty)?, ty, span);
            let is_equal = this.operate(Punct::EqualEqual, old, expected, span)?;
            let mut succeeds = this.truth(is_equal)?;
            if may_fail {
                let is_usual = this.choose("weak exchange", span);
                succeeds = this.connect(true, succeeds, is_usual);
            }
            let (succeeds, after) = (this.saved(succeeds, span), this.code.new_block());
            let (stores, fails) = this.branch(succeeds, Span::NONE);
            this.code.enter(stores);
            this.assigned(target, value, span)?;
            this.code.goto(after);
            this.code.enter(fails);
            fail(this, old)?;
            this.code.enter(after);
            Ok(Operand::value(succeeds, CType::integer(Type::Bool), span))
        })
    }
}
