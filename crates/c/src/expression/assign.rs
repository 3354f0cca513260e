//! Assignments, increments and copies of structs.

use wherefore_program::{Action, BinaryOp, Expr, ExprId, Shape, Type};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;

use super::{Kind, Operand, Pending, Place, Start, Unsequenced};
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, integer_of};

/// Longer arrays are gone through by a loop.
const MAX_UNROLLED_CELLS: u64 = 16;

impl Lowerer<'_> {
    fn writable(&self, target: Operand) -> Result<Place> {
        match target.kind {
            Kind::Place(_) if target.ty.is_const => fail(target.span, "this is `const`"),
            Kind::Place(place) if self.types.array(target.ty).is_none() => Ok(place),
            _ => fail(target.span, "this cannot be assigned to"),
        }
    }

    /// The rest of an assignment, after its sign. `operator` is that of a compound one.
    pub(super) fn assignment_to(
        &mut self,
        start: Start,
        target: Operand,
        operator: Option<Punct>,
    ) -> Result<Operand> {
        let (mut place, mut mark, middle) =
            (self.writable(target)?, self.code.mark(), self.start());
        let mut value = self.assignment()?;
        let span = self.since(target.span);
        if self.has_effects_since(middle) && self.types.scalar(target.ty).is_some() {
            let cell = self.cell(place, target.ty);
            if self.changes_target(cell, middle) {
                value = self.settle(value)?;
                self.unsupported(
                    "two changes of one object with no sequence point between them",
                    span,
                );
            }
        }
        if place.whole_variable().is_none() && self.has_effects_since(start) {
            if self.allocates(value, target.ty) && self.is_rearranged(start) {
                value = Operand::value(self.convert(value, target.ty)?, target.ty, value.span);
            }
            let mut parts =
                [Unsequenced::location(start, target), Unsequenced::value(middle, value)];
            if self.order(&mut parts, None)? {
                (place, value, mark) =
                    (self.writable(parts[0].operand)?, parts[1].operand, self.code.mark());
            }
        }
        let moves = place.address_parts().any(|part| !self.is_stable(part));
        // A pending input changes nothing that the target's address depends on.
        let harmless = matches!(self.pending, Some(Pending::Input(_) | Pending::Allocate { .. }));
        if operator.is_some() || (moves && !harmless) {
            value = self.settle(value)?;
        }
        let place = self.place_at(mark, place, target.ty, span);
        let target = Operand { kind: Kind::Place(place), ..target };
        if let Some(operator) = operator {
            if target.ty.is_atomic {
                return self.update_atomically(target, (operator, false), value, span);
            }
            let current = self.settle(target)?;
            value = self.operate(operator, current, value, span)?;
        }
        self.store(target, value, span)
    }

    pub(crate) fn store(&mut self, target: Operand, value: Operand, span: Span) -> Result<Operand> {
        let (Kind::Place(place), ty) = (target.kind, target.ty.unqualified()) else {
            return fail(target.span, "this cannot be assigned to");
        };
        if self.types.is_record(ty) {
            self.object_shape(ty, span)?;
            let value = self.settle(value)?;
            let source = self.record_place(value, ty)?;
            return Ok(Operand::place(self.copy(place, source, ty, span), ty, span));
        }
        let cell = self.cell(place, ty);
        // The value of the assignment is read back, so the write must not move its own target.
        let reads_cells =
            |part| self.contains(part, |_, it| matches!(it, Expr::Cell(..) | Expr::Deref(_)));
        let rereadable =
            place.bits == 0 && !self.is_field(cell) && !place.address_parts().any(reads_cells);
        if rereadable
            && matches!(value.kind, Kind::Pending)
            && self.store_directly(cell, ty, value, span)
        {
            return Ok(self.defer(Pending::Stored(cell), ty, span));
        }
        let value = self.convert(value, ty)?;
        let value = self.fit_bit_field(value, place.bits);
        Ok(self.defer(
            Pending::Assign { target: cell, value },
            result_type(place, ty, self.types.int()),
            span,
        ))
    }

    /// Makes a pending action write its value straight into the target, if it can.
    fn store_directly(&mut self, target: ExprId, ty: CType, value: Operand, span: Span) -> bool {
        if self.allocates(value, ty) {
            self.allocate(target, ty, span);
            return true;
        }
        let cell = self.types.scalar(ty);
        let alike = ty.is(value.ty)
            || self.types.integer(ty).is_some_and(|it| Some(it) == self.types.integer(value.ty));
        let action = match (self.pending.take(), self.program.exprs[target]) {
            (Some(Pending::Input(source)), _) if alike => {
                self.read_input(target, source, span);
                return true;
            }
            (Some(Pending::Call { callee, arguments, result }), Expr::Var(variable))
                if alike && result == cell =>
            {
                Action::Call { callee, arguments, result: Some(variable) }
            }
            (other, _) => {
                self.pending = other;
                return false;
            }
        };
        self.code.push(action, span);
        true
    }

    pub(super) fn increment(
        &mut self,
        target: Operand,
        sign: Punct,
        yields_old: bool,
        span: Span,
    ) -> Result<Operand> {
        let (place, ty) = (self.writable(target)?, target.ty.unqualified());
        let operator = if sign == Punct::PlusPlus { Punct::Plus } else { Punct::Minus };
        if target.ty.is_atomic {
            let one = self.int_constant(1, span);
            return self.update_atomically(target, (operator, yields_old), one, span);
        }
        let (current, one) = (self.settle(target)?, self.int_constant(1, span));
        let value = self.operate(operator, current, one, span)?;
        let value = self.convert(value, ty)?;
        let (value, cell) = (self.fit_bit_field(value, place.bits), self.cell(place, ty));
        if yields_old && (target.ty.is_volatile || self.may_be_raced(cell)) {
            self.assign(cell, value, span);
            return Ok(current);
        }
        let pending = if yields_old {
            Pending::Increment { target: cell, value }
        } else {
            Pending::Assign { target: cell, value }
        };
        Ok(self.defer(pending, result_type(place, ty, self.types.int()), span))
    }

    /// What a bit-field of this width keeps of a value.
    pub(crate) fn fit_bit_field(&mut self, value: ExprId, bits: u8) -> ExprId {
        let ty = self.type_of(value);
        if bits == 0 || u32::from(bits) >= ty.bits() {
            return value;
        }
        let unsigned = integer_of(self.types.promoted(ty).bits(), false).unwrap_or(Type::U64);
        let unused = self.constant((unsigned.bits() - u32::from(bits)).into(), Type::I32);
        let value = self.cast(value, unsigned);
        let top = self.apply(BinaryOp::ShiftLeft, value, unused);
        let top = self.cast(top, if ty.is_signed() { self.types.promoted(ty) } else { unsigned });
        let kept = self.apply(BinaryOp::ShiftRight, top, unused);
        self.cast(kept, ty)
    }

    /// Copies a struct, and gives the place of the copy.
    pub(crate) fn copy(&mut self, to: Place, from: Place, ty: CType, span: Span) -> Place {
        let (to, from) = (self.pinned(to, ty, span), self.pinned(from, ty, span));
        self.tie(to.subject(), from.subject());
        let shape = match self.lies_in_bytes(to) {
            true => self.size_in_bytes(ty, span).map(|size| Shape::bytes(Some(size))),
            false => self.types.shape(ty),
        };
        if let Some(shape) = shape {
            self.each_cell(&shape, self.zero, span, &|this, at, cell| {
                let target = this.cell_within(to, ty, at, cell);
                let value = this.cell_within(from, ty, at, cell);
                this.assign(target, value, span);
            });
        }
        to
    }

    /// Emits what `visit` makes for the offset and type of each cell of a shape that is at `start`.
    pub(crate) fn each_cell(
        &mut self,
        shape: &Shape,
        start: ExprId,
        span: Span,
        visit: &dyn Fn(&mut Self, ExprId, Type),
    ) {
        let cells = shape.cells().unwrap_or(0);
        match shape {
            _ if *shape.element() == Shape::Scalar(Type::Gap) => {}
            Shape::Scalar(ty) => visit(self, start, *ty),
            Shape::Array(element, Some(length)) if cells > MAX_UNROLLED_CELLS => {
                let (length, size) = (self.index(*length), self.index(cells / length));
                self.repeat(length, span, |this, counter| {
                    let within = this.apply(BinaryOp::Multiply, counter, size);
                    let start = this.apply(BinaryOp::Add, start, within);
                    this.each_cell(element, start, span, visit);
                });
            }
            Shape::Array(..) => {
                for cell in (0..cells).filter(|&cell| shape.cell_type(cell) != Type::Gap) {
                    let within = self.index(cell);
                    let at = self.apply(BinaryOp::Add, start, within);
                    visit(self, at, shape.cell_type(cell));
                }
            }
            Shape::Record(fields) => {
                let mut cell = 0;
                for (_, field) in fields.iter() {
                    let within = self.index(cell);
                    let at = self.apply(BinaryOp::Add, start, within);
                    self.each_cell(field, at, span, visit);
                    cell += field.cells().unwrap_or(0);
                }
            }
        }
    }
}

/// A narrow bit-field takes part in arithmetic as an `int`.
fn result_type(place: Place, ty: CType, int: Type) -> CType {
    if (1..int.bits()).contains(&place.bits.into()) { CType::INT } else { ty }
}
