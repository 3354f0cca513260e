//! Allocation, and the `mem` functions on whole elements.

use wherefore_program::{Action, BinaryOp, CompareOp, Expr, ExprId, Shape, Type};
use wherefore_source::Span;

use super::Call;
use crate::Result;
use crate::expression::{Operand, Pending};
use crate::lowerer::Lowerer;
use crate::types::CType;

const UNTYPED: &str = " on memory whose type is not known here";

/// A run of elements that a `mem` function works on.
struct Region {
    start: ExprId,
    element: CType,
    shape: Shape,
    size: u64,
}

impl Lowerer<'_> {
    pub(super) fn size_argument(&mut self, argument: Operand) -> Result<ExprId> {
        self.convert(argument, CType::integer(self.types.size_type()))
    }

    pub(super) fn allocation(&mut self, call: &Call) -> Result<Operand> {
        let zeroed = call.name.ends_with("calloc");
        let (count, size) = if zeroed {
            let [count, size] = call.exactly()?;
            (self.size_argument(count)?, self.size_argument(size)?)
        } else {
            (self.size_argument(call.exactly::<1>()?[0])?, self.constant(1, self.types.size_type()))
        };
        let ty = self.types.pointer_to(CType::VOID);
        Ok(self.defer(Pending::Allocate { count, size, zeroed }, ty, call.span))
    }

    /// Emits the pending allocation, now that `pointer` says what the memory holds.
    pub(crate) fn allocate(&mut self, target: ExprId, pointer: CType, span: Span) {
        let Some(Pending::Allocate { count, size, zeroed }) = self.pending.take() else { return };
        let element = self.types.innermost(self.types.pointee(pointer).unwrap_or(CType::VOID));
        let layout = self.types.layout(element).filter(|layout| layout.size > 0);
        let (Some(shape), Some(layout)) = (self.types.shape(element), layout) else {
            return self.unsupported("the allocation of a type whose size is not known", span);
        };
        let count = if self.as_constant(size) == Some(1) {
            self.element_count(count, layout.size)
        } else {
            // The product in `calloc` does not wrap.
            let [count, size] = [count, size].map(|factor| self.cast(factor, Type::Index));
            let wanted = self.index(layout.size);
            match [count, size]
                .iter()
                .position(|&it| self.as_constant(it) == self.as_constant(wanted))
            {
                Some(at) => [size, count][at],
                None => {
                    let bytes = self.apply(BinaryOp::Multiply, count, size);
                    self.apply(BinaryOp::Divide, bytes, wanted)
                }
            }
        };
        self.code.push(Action::Allocate { target, element: Box::new(shape), count, zeroed }, span);
    }

    /// How many elements of a size fit into `bytes`, as an `Index`.
    fn element_count(&mut self, bytes: ExprId, size: u64) -> ExprId {
        let ty = self.type_of(bytes);
        let divisor = self.constant(size as i64, ty);
        let quotient = if size == 1 { bytes } else { self.apply(BinaryOp::Divide, bytes, divisor) };
        let quotient = self.cast(quotient, Type::Index);
        let Some(factor) = self.cofactor(bytes, size).filter(|_| size > 1) else { return quotient };
        let count = match self.program.exprs[factor] {
            Expr::Cast(inner) if self.type_of(inner).bits() <= ty.bits() => inner,
            _ => factor,
        };
        // The product is exact for these counts. For the others it wraps.
        let (least, greatest) = self.type_of(count).bounds();
        let limit = greatest.min(ty.bounds().1 / i128::from(size));
        let direct = self.cast(count, Type::Index);
        if least == 0 && limit == greatest {
            return direct;
        }
        let exact = self.within(count, 0, limit as i64);
        self.select(exact, direct, quotient)
    }

    /// The `n` of `n * size`.
    fn cofactor(&self, bytes: ExprId, size: u64) -> Option<ExprId> {
        let Expr::Binary(BinaryOp::Multiply, a, b) = self.program.exprs[bytes] else { return None };
        let is_size = |factor| self.as_number(factor) == Some(size.into());
        [(a, b), (b, a)].into_iter().find(|pair| is_size(pair.1)).map(|pair| pair.0)
    }

    pub(super) fn free(&mut self, call: &Call) -> Result<Operand> {
        let ty = self.types.pointer_to(CType::VOID);
        let pointer = self.convert(call.exactly::<1>()?[0], ty)?;
        self.code.push(Action::Free { pointer }, call.span);
        Ok(Operand::void(call.span))
    }

    fn region(&mut self, pointer: Operand) -> Result<Option<Region>> {
        let (start, ty) = self.scalar(pointer)?;
        let Some(element) = self.types.pointee(ty).map(|to| self.types.innermost(to)) else {
            return Ok(None);
        };
        let size = self.types.layout(element).map(|layout| layout.size).filter(|&size| size > 0);
        let start = self.saved(start, pointer.span);
        Ok(self.types.shape(element).zip(size).map(|(shape, size)| Region {
            start,
            element,
            shape,
            size,
        }))
    }

    /// The number of elements in `bytes`. The path ends unless they are whole.
    fn whole_elements(&mut self, call: &Call, bytes: Operand, size: u64) -> Result<ExprId> {
        let bytes = self.size_argument(bytes)?;
        let ty = self.type_of(bytes);
        if size > 1 && !(size.is_power_of_two() && self.cofactor(bytes, size).is_some()) {
            let (divisor, zero) = (self.constant(size as i64, ty), self.constant(0, ty));
            let remainder = self.apply(BinaryOp::Remainder, bytes, divisor);
            let is_whole = self.compare(CompareOp::Equal, remainder, zero);
            self.insist(is_whole, &format!("`{}` on part of an element", call.name), call.span);
        }
        let count = self.element_count(bytes, size);
        Ok(self.saved(count, call.span))
    }

    pub(super) fn at(&mut self, pointer: ExprId, cells: ExprId, ty: Type) -> ExprId {
        let address = self.moved(pointer, cells);
        self.node(Expr::Deref(address), ty)
    }

    fn start_of(&mut self, region: &Region, span: Span) -> Operand {
        Operand::value(region.start, self.types.pointer_to(CType::VOID), span)
    }

    pub(super) fn fill(&mut self, call: &Call) -> Result<Operand> {
        let ([pointer, byte, bytes], span) = (call.exactly()?, call.span);
        let Some(region) = self.region(pointer)? else { return Ok(self.refuse(call, UNTYPED)) };
        let byte = self.convert(byte, CType::integer(Type::U8))?;
        let is_zero = self.as_constant(byte) == Some(0);
        if !is_zero && self.types.integer(region.element).is_none_or(|ty| ty == Type::Bool) {
            return Ok(self.refuse(call, " with a byte other than 0 on anything but integers"));
        }
        let (byte, ones) =
            (self.cast(byte, Type::U64), self.constant(0x0101_0101_0101_0101, Type::U64));
        let pattern =
            if region.size == 1 { byte } else { self.apply(BinaryOp::Multiply, byte, ones) };
        let (pattern, count) =
            (self.saved(pattern, span), self.whole_elements(call, bytes, region.size)?);
        self.repeat(count, span, |this, counter| {
            let first = this.scaled(counter, region.element);
            this.each_cell(&region.shape, first, span, &|this, at, ty| {
                let value = if is_zero { this.constant(0, ty) } else { this.cast(pattern, ty) };
                let target = this.at(region.start, at, ty);
                this.assign(target, value, span);
            });
        });
        Ok(self.start_of(&region, span))
    }

    pub(super) fn copy_memory(&mut self, call: &Call) -> Result<Operand> {
        let ([to, from, bytes], span) = (call.exactly()?, call.span);
        let (Some(to), Some(from)) = (self.region(to)?, self.region(from)?) else {
            return Ok(self.refuse(call, UNTYPED));
        };
        if to.size != from.size || !self.types.overlay(to.element, from.element) {
            return Ok(self.refuse(call, " between different types"));
        }
        let count = self.whole_elements(call, bytes, to.size)?;
        let mut source = from.start;
        if call.name.ends_with("memmove") {
            // The regions may overlap, so the data goes by way of a buffer.
            let shape = Shape::Array(to.shape.clone().into(), None);
            let variable = self.temporary_object(shape, span);
            self.code
                .push(Action::Declare { variable, lengths: [count].into(), zeroed: false }, span);
            source = self.address(crate::expression::Place::variable(variable, self.zero));
            self.copy_elements(&to, (source, from.start), count, span);
        }
        self.copy_elements(&to, (to.start, source), count, span);
        Ok(self.start_of(&to, span))
    }

    fn copy_elements(
        &mut self,
        like: &Region,
        (to, from): (ExprId, ExprId),
        count: ExprId,
        span: Span,
    ) {
        self.repeat(count, span, |this, counter| {
            let first = this.scaled(counter, like.element);
            this.each_cell(&like.shape, first, span, &|this, at, ty| {
                let (target, value) = (this.at(to, at, ty), this.at(from, at, ty));
                this.assign(target, value, span);
            });
        });
    }
}
