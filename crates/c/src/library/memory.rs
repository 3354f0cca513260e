//! Allocation, and the `mem` functions on whole elements.

use wherefore_program::interpret::Fault;
use wherefore_program::{
    Action, BinaryOp, CompareOp, Expr, ExprId, InputSource, Shape, Site, Type, VarId,
};
use wherefore_source::Span;
use wherefore_system::Assumption;

use super::Call;
use crate::Result;
use crate::expression::{Kind, Operand, Pending};
use crate::lowerer::Lowerer;
use crate::review::{Key, Question, Topic};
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
        let on_stack = call.name.ends_with("alloca").then_some(self.position);
        let mut fallible = on_stack.is_none().then_some(if zeroed { "calloc" } else { "malloc" });
        if fallible.take_if(|_| self.options.allocation_succeeds || self.options.sv_comp).is_some()
        {
            self.program.assumptions.insert(Assumption::AllocationSucceeds);
        }
        Ok(self.defer(Pending::Allocate { count, size, zeroed, fallible, on_stack }, ty, call.span))
    }

    /// Emits the pending allocation, now that `pointer` says what the memory holds.
    pub(crate) fn allocate(&mut self, target: ExprId, pointer: CType, span: Span) {
        let Some(Pending::Allocate { count, size, zeroed, fallible, on_stack }) =
            self.pending.take()
        else {
            return;
        };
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
        if let (Some(position), Some(owner), false) =
            (on_stack, self.body.procedure, self.options.sv_comp)
        {
            let (key, site) =
                (Key::at(Topic::Outlives, position), Site::Heap(owner, count, target));
            if self.answer(key).is_some() && self.program.entry != Some(owner) {
                self.unsupported("memory from `alloca` that a pointer may outlive", span);
            }
            self.ask(key, Question::Outlives { site, owner, mates: VarId(0)..VarId(u32::MAX) });
        }
        let allocation = Action::Allocate { target, element: Box::new(shape), count, zeroed };
        match fallible {
            Some(name) => self.try_to_allocate(name, allocation, target, span),
            None => self.code.push(allocation, span),
        }
    }

    /// Makes the allocation, or else stores null in its target.
    pub(super) fn try_to_allocate(
        &mut self,
        name: &str,
        allocation: Action,
        target: ExprId,
        span: Span,
    ) {
        let (succeeds, null) = (self.choose(name, span), self.constant(0, Type::Pointer));
        let ((made, failed), after) = (self.branch(succeeds, Span::NONE), self.code.new_block());
        self.code.enter(failed);
        allocation.for_each_operand(|count| self.evaluate(count, span));
        self.assign(target, null, span);
        self.set_errno(span);
        self.code.goto(after);
        self.code.enter(made);
        self.code.push(allocation, span);
        self.code.enter(after);
    }

    /// False if the text shows that two pointers lead to different objects.
    pub(super) fn may_overlap(&self, to: Operand, from: Operand) -> bool {
        let variable =
            |it: Operand| if let Kind::Address(place, _) = it.kind { place.home() } else { None };
        let are_apart = variable(to).zip(variable(from)).is_some_and(|(a, b)| a != b);
        !self.options.sv_comp && !are_apart && !matches!(from.kind, Kind::Text(_))
    }

    /// Two regions overlap if a cell of one is the first of the other. Each comes with the offset
    /// of a cell that was just accessed.
    pub(super) fn require_apart(
        &mut self,
        to: (ExprId, ExprId),
        from: (ExprId, ExprId),
        span: Span,
    ) {
        let [a, b] = [(to, from.0), (from, to.0)].map(|((start, offset), other)| {
            let cell = self.moved(start, offset);
            self.compare(CompareOp::NotEqual, cell, other)
        });
        let are_apart = self.connect(true, a, b);
        self.require(are_apart, Fault::Bounds, "the source and the target of a copy overlap", span);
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
        let key = Key::at(Topic::Frees, self.position);
        self.ask(key, Question::Frees(pointer));
        if self.answer(key).is_some() {
            let is_set = self.cast(pointer, Type::Bool);
            let is_null = self.not(is_set);
            self.insist(is_null, "`free` of what may be memory from `alloca`", call.span);
        }
        self.code.push(Action::Free { pointer }, call.span);
        Ok(Operand::void(call.span))
    }

    fn region(&mut self, pointer: Operand) -> Result<Option<Region>> {
        let (mut start, mut ty) = self.scalar(pointer)?;
        if self.types.pointee(ty).is_some_and(|it| it.is(CType::VOID))
            && let (Some(&uncast), Expr::Offset(inner, _)) =
                (self.uncast_types.get(&start), self.program.exprs[start])
        {
            (start, ty) = (inner, uncast);
        }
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

    pub(super) fn fill_with_inputs(&mut self, call: &Call) -> Result<Operand> {
        let ([pointer, bytes], span) = (call.exactly()?, call.span);
        let Some(region) = self.region(pointer)? else { return Ok(self.refuse(call, UNTYPED)) };
        let count = self.whole_elements(call, bytes, region.size)?;
        self.repeat(count, span, |this, counter| {
            let first = this.scaled(counter, region.element);
            this.each_cell(&region.shape, first, span, &|this, at, ty| {
                let (target, source) =
                    (this.at(region.start, at, ty), InputSource::Volatile(call.name.into()));
                match ty {
                    Type::Pointer => this.unsupported("a pointer from outside the program", span),
                    Type::Opaque => this.evaluate(target, span),
                    _ => this.code.push(Action::Input { target, source }, span),
                }
            });
        });
        Ok(Operand::void(span))
    }

    pub(super) fn copy_memory(&mut self, call: &Call) -> Result<Operand> {
        let ([to, from, bytes], span) = (call.exactly()?, call.span);
        let must_be_apart = call.name.ends_with("memcpy") && self.may_overlap(to, from);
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
            self.copy_elements(&to, (source, from.start), count, false, span);
        }
        self.copy_elements(&to, (to.start, source), count, must_be_apart, span);
        Ok(self.start_of(&to, span))
    }

    fn copy_elements(
        &mut self,
        like: &Region,
        (to, from): (ExprId, ExprId),
        count: ExprId,
        must_be_apart: bool,
        span: Span,
    ) {
        self.repeat(count, span, |this, counter| {
            let first = this.scaled(counter, like.element);
            this.each_cell(&like.shape, first, span, &|this, at, ty| {
                let (target, value) = (this.at(to, at, ty), this.at(from, at, ty));
                this.assign(target, value, span);
            });
            if must_be_apart {
                this.require_apart((to, first), (from, first), span);
            }
        });
    }
}
