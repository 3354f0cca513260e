//! The `mem` functions: on whole elements where the types agree, and else on bytes.

use wherefore_program::interpret::Fault;
use wherefore_program::{Action, BinaryOp, CompareOp, Expr, ExprId, InputSource, Shape, Type};
use wherefore_source::Span;

use super::Call;
use crate::Result;
use crate::expression::{Kind, Operand, Place};
use crate::lowerer::Lowerer;
use crate::storage::Subject;
use crate::types::CType;

/// A pointer that a `mem` function is given.
#[derive(Clone, Copy)]
struct Argument {
    start: ExprId,
    pointee: CType,
    /// Whether the call works on whole elements of that type.
    is_whole: bool,
    span: Span,
}

/// A run of elements that a `mem` function works on.
struct Region {
    start: ExprId,
    element: CType,
    shape: Shape,
    size: u64,
    subject: Subject,
}

impl Lowerer<'_> {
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

    fn memory_argument(&mut self, pointer: Operand, bytes: ExprId) -> Result<Argument> {
        let (mut start, mut ty) = match pointer.kind {
            Kind::Address(place, _) => (self.address_for(place, bytes, pointer.span), pointer.ty),
            _ => self.scalar(pointer)?,
        };
        if self.types.pointee(ty).is_some_and(|it| it.is(CType::VOID))
            && let (Some(&uncast), Expr::Offset(inner, _)) =
                (self.uncast_types.get(&start), self.program.exprs[start])
        {
            (start, ty) = (inner, uncast);
        }
        if self.type_of(start) != Type::Pointer {
            let void = self.types.pointer_to(CType::VOID);
            (start, ty) = (self.convert(Operand::value(start, ty, pointer.span), void)?, void);
        }
        let pointee = self.types.innermost(self.types.pointee(ty).unwrap_or(CType::VOID));
        let size = self.types.shape(pointee).and(self.types.extent(pointee, true)).unwrap_or(0);
        let is_member = matches!(pointer.kind, Kind::Address(place, _) if place.is_plain_member());
        let is_whole = match self.as_number(bytes) {
            _ if size == 0 => false,
            // What follows a member is of any type.
            number if is_member => number == Some(size.into()),
            Some(_) => self.is_multiple(bytes, size),
            None => self.options.sv_comp || self.is_multiple(bytes, size),
        };
        if is_member && !is_whole {
            let usage = self.use_pointer(start, pointee, true, pointer.span);
            self.needs_bytes(usage.subject, pointer.span);
        }
        Ok(Argument {
            start: self.saved(start, pointer.span),
            pointee,
            is_whole,
            span: pointer.span,
        })
    }

    fn region(&mut self, Argument { mut start, pointee, is_whole, span }: Argument) -> Region {
        let element = if is_whole { pointee } else { CType::CHAR };
        start = self.cast_pointer(start, pointee, element, span);
        let usage = self.use_pointer(start, element, true, span);
        let typed = self.types.shape(element).zip(self.types.extent(element, true));
        let (element, (shape, size)) = match typed.filter(|_| !usage.is_bytes) {
            Some(typed) => (element, typed),
            None => (CType::CHAR, (Shape::Scalar(Type::Byte), 1)),
        };
        Region { start, element, shape, size, subject: usage.subject }
    }

    /// The number of elements in `bytes`. The path ends unless they are whole.
    fn whole_elements(&mut self, call: &Call, bytes: ExprId, size: u64) -> ExprId {
        let ty = self.type_of(bytes);
        if size > 1 && !(size.is_power_of_two() && self.cofactor(bytes, size).is_some()) {
            let (divisor, zero) = (self.constant(size as i64, ty), self.constant(0, ty));
            let remainder = self.apply(BinaryOp::Remainder, bytes, divisor);
            let is_whole = self.compare(CompareOp::Equal, remainder, zero);
            self.insist(is_whole, &format!("`{}` on part of an element", call.name), call.span);
        }
        let count = self.element_count(bytes, size);
        self.saved(count, call.span)
    }

    pub(super) fn at(&mut self, pointer: ExprId, cells: ExprId, ty: Type) -> ExprId {
        let address = self.moved(pointer, cells);
        self.node(Expr::Deref(address), ty)
    }

    fn start_of(&mut self, region: &Region, span: Span) -> Operand {
        Operand::value(region.start, self.types.pointer_to(CType::VOID), span)
    }

    /// Emits what `visit` makes for the offset and the type of each cell of so many elements.
    fn each_cell_of(
        &mut self,
        region: &Region,
        count: ExprId,
        span: Span,
        visit: &dyn Fn(&mut Self, ExprId, Type),
    ) {
        self.repeat(count, span, |this, counter| {
            let first = this.scaled(counter, region.element, false);
            this.each_cell(&region.shape, first, span, &|this, at, ty| {
                visit(this, at, if ty == Type::Byte { Type::U8 } else { ty });
            });
        });
    }

    pub(super) fn fill(&mut self, call: &Call) -> Result<Operand> {
        let ([pointer, byte, bytes], span) = (call.exactly()?, call.span);
        let (byte, bytes) =
            (self.convert(byte, CType::integer(Type::U8))?, self.size_argument(bytes)?);
        let (mut pointer, is_zero) =
            (self.memory_argument(pointer, bytes)?, self.as_constant(byte) == Some(0));
        pointer.is_whole &=
            is_zero || self.types.integer(pointer.pointee).is_some_and(|ty| ty != Type::Bool);
        let region = self.region(pointer);
        let (byte, ones) =
            (self.cast(byte, Type::U64), self.constant(0x0101_0101_0101_0101, Type::U64));
        let pattern =
            if region.size == 1 { byte } else { self.apply(BinaryOp::Multiply, byte, ones) };
        let (pattern, count) =
            (self.saved(pattern, span), self.whole_elements(call, bytes, region.size));
        self.each_cell_of(&region, count, span, &|this, at, ty| {
            let value = if is_zero { this.constant(0, ty) } else { this.cast(pattern, ty) };
            let target = this.at(region.start, at, ty);
            this.assign(target, value, span);
        });
        Ok(self.start_of(&region, span))
    }

    pub(super) fn fill_with_inputs(&mut self, call: &Call) -> Result<Operand> {
        let ([pointer, bytes], span) = (call.exactly()?, call.span);
        let bytes = self.size_argument(bytes)?;
        let pointer = self.memory_argument(pointer, bytes)?;
        let region = self.region(pointer);
        let count = self.whole_elements(call, bytes, region.size);
        self.each_cell_of(&region, count, span, &|this, at, ty| {
            let (target, source) =
                (this.at(region.start, at, ty), InputSource::Volatile(call.name.into()));
            match ty {
                Type::Pointer => this.unsupported("a pointer from outside the program", span),
                Type::Opaque => this.evaluate(target, span),
                _ => this.code.push(Action::Input { target, source }, span),
            }
        });
        Ok(Operand::void(span))
    }

    pub(super) fn copy_memory(&mut self, call: &Call) -> Result<Operand> {
        let ([to, from, bytes], span) = (call.exactly()?, call.span);
        let must_be_apart = call.name.ends_with("memcpy") && self.may_overlap(to, from);
        let bytes = self.size_argument(bytes)?;
        let (to, from) = (self.memory_argument(to, bytes)?, self.memory_argument(from, bytes)?);
        let is_whole = to.is_whole
            && from.is_whole
            && self.types.extent(to.pointee, true) == self.types.extent(from.pointee, true)
            && self.types.overlay(to.pointee, from.pointee);
        let [to, from] = [to, from].map(|it| self.region(Argument { is_whole, ..it }));
        self.tie(to.subject, from.subject);
        // Null counts as bytes, and must not decide how the other side is read.
        let like = if to.subject == Subject::Nothing { &from } else { &to };
        let count = self.whole_elements(call, bytes, like.size);
        let mut source = from.start;
        if call.name.ends_with("memmove") {
            // The regions may overlap, so the data goes by way of a buffer.
            let shape = Shape::Array(like.shape.clone().into(), None);
            let variable = self.temporary_object(shape, span);
            self.code
                .push(Action::Declare { variable, lengths: [count].into(), zeroed: false }, span);
            source = self.address(Place::variable(variable, self.zero));
            self.copy_elements(like, (source, from.start), count, false, span);
        }
        self.copy_elements(like, (to.start, source), count, must_be_apart, span);
        Ok(self.start_of(&to, span))
    }

    pub(super) fn copy_bytes(&mut self, to: ExprId, from: ExprId, count: ExprId, span: Span) {
        let (element, shape) = (CType::CHAR, Shape::Scalar(Type::Byte));
        let like = Region { start: to, element, shape, size: 1, subject: Subject::Nothing };
        self.copy_elements(&like, (to, from), count, false, span);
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
            let first = this.scaled(counter, like.element, false);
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
