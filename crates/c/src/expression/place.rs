//! Places in memory: variables, elements, members and what pointers name.

use std::sync::Arc;

use wherefore_program::interpret::Fault;
use wherefore_program::{
    Action, BinaryOp, Expr, ExprId, Exprs, Initial, InputSource, Mark, PointerOp, Shape, Type,
    VarId, Variable,
};
use wherefore_source::Span;
use wherefore_source::preprocess::Name;

use super::{Kind, Operand};
use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::storage::{Subject, Usage};
use crate::types::{CType, FUNCTION_POINTER, Length, Member, Record};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    /// A variable as a whole.
    Whole(VarId),
    Within(VarId),
    Pointer(ExprId),
}

/// An access uses the offset `before + row * cells of the type`, which checks inner subscripts.
/// A pointer uses `unchecked`, the same number, since forming one never faults.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    base: Base,
    before: ExprId,
    row: ExprId,
    unchecked: ExprId,
    /// The width of a bit-field, or 0.
    pub(crate) bits: u8,
    /// What confines the pointer, if a subscript moves it.
    stride: Option<Type>,
    /// Whether `member` is an array.
    is_in_member_array: bool,
    /// The innermost member of a struct that it lies in, or the empty name.
    member: Name,
    /// Of the pointer that leads to it.
    usage: Usage,
    bytes: InBytes,
}

/// What only matters for a place in an object of bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct InBytes {
    /// The binary logarithm of what the pointer must be a multiple of.
    alignment: u8,
    first_bit: u8,
    is_in_union: bool,
    /// Whether it is an array that goes on to the end of the object.
    is_flexible: bool,
    /// The offset and the size of the member array that it lies in.
    window: Option<(ExprId, u32)>,
}

impl Place {
    #[inline]
    pub(crate) fn variable(variable: VarId, zero: ExprId) -> Self {
        Self::at(Base::Whole(variable), zero)
    }

    pub(crate) fn subject(self) -> Subject {
        self.home().map_or(self.usage.subject, Subject::Variable)
    }

    /// Whether it is a member of a struct, and no array.
    pub(crate) fn is_plain_member(self) -> bool {
        self.member != Name::EMPTY && !self.is_in_member_array
    }

    #[inline]
    fn at(base: Base, zero: ExprId) -> Self {
        let (stride, is_in_member_array, member) = (None, false, Name::EMPTY);
        Self {
            base,
            before: zero,
            row: zero,
            unchecked: zero,
            bits: 0,
            stride,
            is_in_member_array,
            member,
            usage: Usage::NONE,
            bytes: InBytes::default(),
        }
    }

    /// The variable that it lies in, unless a pointer leads to it.
    pub(crate) fn home(self) -> Option<VarId> {
        if let Base::Whole(variable) | Base::Within(variable) = self.base {
            Some(variable)
        } else {
            None
        }
    }

    #[inline]
    pub(crate) fn whole_variable(self) -> Option<VarId> {
        if let Base::Whole(variable) = self.base { Some(variable) } else { None }
    }

    pub(crate) fn constant_offset(self, exprs: &Exprs) -> Option<u64> {
        exprs.as_constant(self.unchecked)?.try_into().ok()
    }

    /// The expressions that its address is computed from.
    pub(super) fn address_parts(self) -> impl Iterator<Item = ExprId> {
        let pointer = if let Base::Pointer(pointer) = self.base { Some(pointer) } else { None };
        pointer.into_iter().chain([self.unchecked])
    }

    /// The same place by other expressions.
    fn moved_to(self, base: Base, offset: ExprId, zero: ExprId) -> Self {
        let bytes = InBytes { window: None, ..self.bytes };
        Self { base, before: offset, row: zero, unchecked: offset, bytes, ..self }
    }

    fn inner_base(self) -> Base {
        if let Base::Whole(variable) = self.base { Base::Within(variable) } else { self.base }
    }
}

impl Lowerer<'_> {
    /// The place of this type that a pointer names.
    pub(crate) fn pointee(&mut self, pointer: ExprId, ty: CType, span: Span) -> Place {
        self.reached_by(pointer, ty, false, span)
    }

    fn reached_by(&mut self, pointer: ExprId, ty: CType, moves: bool, span: Span) -> Place {
        let usage = self.use_pointer(pointer, ty, moves, span);
        let alignment =
            self.align_of(ty).filter(|_| usage.may_be_misaligned).unwrap_or(1).ilog2() as u8;
        let bytes = InBytes { alignment, ..InBytes::default() };
        Place { usage, bytes, ..Place::at(Base::Pointer(pointer), self.zero) }
    }

    /// A part of a variable that is kept as bytes.
    pub(crate) fn place_in_bytes(&mut self, variable: VarId, byte: u64, bits: (u8, u8)) -> Place {
        let (before, bytes) =
            (self.index(byte), InBytes { first_bit: bits.0, ..InBytes::default() });
        Place {
            before,
            unchecked: before,
            bits: bits.1,
            bytes,
            ..Place::at(Base::Within(variable), self.zero)
        }
    }

    #[inline]
    pub(crate) fn lies_in_bytes(&self, place: Place) -> bool {
        place.home().map_or(place.usage.is_bytes, |variable| self.is_bytes(variable))
    }

    fn offset(&mut self, place: Place, ty: CType) -> ExprId {
        if place.row == self.zero {
            return place.before;
        }
        let rows = self.scaled(place.row, ty, self.lies_in_bytes(place));
        self.apply(BinaryOp::Add, place.before, rows)
    }

    /// The expression for a place of scalar type.
    #[inline]
    pub(crate) fn cell(&mut self, place: Place, ty: CType) -> ExprId {
        let scalar = self.types.scalar(ty).unwrap_or(Type::Opaque);
        match place.base {
            _ if self.lies_in_bytes(place) => self.cell_on_bytes(place, ty, scalar),
            Base::Whole(variable) => self.program.exprs.add(Expr::Var(variable), scalar),
            _ => self.cell_within(place, ty, self.zero, scalar),
        }
    }

    fn cell_on_bytes(&mut self, place: Place, ty: CType, scalar: Type) -> ExprId {
        if place.bits > 0 {
            let first = place.bytes.first_bit;
            let offsets = 0..u64::from((first + place.bits).div_ceil(8));
            let bytes = Vec::from_iter(offsets.map(|at| {
                let at = self.index(at);
                self.cell_within(place, ty, at, Type::U8)
            }));
            return self.bit_field(bytes, first, place.bits, scalar);
        }
        if scalar == FUNCTION_POINTER && self.types.pointee(ty).is_some() {
            let number = self.cell_within(place, ty, self.zero, self.types.size_type());
            return self.function_field(number);
        }
        self.cell_within(place, ty, self.zero, scalar)
    }

    /// The cell at an offset within an array or struct of type `ty`.
    pub(crate) fn cell_within(
        &mut self,
        place: Place,
        ty: CType,
        at: ExprId,
        cell: Type,
    ) -> ExprId {
        let start = self.offset(place, ty);
        let offset = self.apply(BinaryOp::Add, start, at);
        let expr = match place.base {
            Base::Whole(variable) | Base::Within(variable) => Expr::Cell(variable, offset),
            Base::Pointer(pointer) if let Some(stride) = place.stride => {
                Expr::Deref(self.strode(pointer, offset, stride))
            }
            Base::Pointer(pointer) if place.bytes.alignment > 0 => {
                let aligned =
                    self.pointer_operation(PointerOp::Aligned, pointer, 1 << place.bytes.alignment);
                Expr::Deref(self.moved(aligned, offset))
            }
            Base::Pointer(pointer) => Expr::Deref(self.moved(pointer, offset)),
        };
        let id = self.node(expr, cell);
        if place.member != Name::EMPTY
            && !place.bytes.is_in_union
            && self.types.scalar(ty).is_some()
        {
            self.members.insert(id, place.member);
        }
        id
    }

    pub(crate) fn address(&mut self, place: Place) -> ExprId {
        if place.is_in_member_array && !self.options.sv_comp {
            self.pointed_members.insert(self.text(place.member).to_owned());
        }
        let start = match place.base {
            Base::Whole(variable) | Base::Within(variable) => {
                self.program.variables[variable].address_taken = true;
                self.node(Expr::Address(variable), Type::Pointer)
            }
            Base::Pointer(pointer) if let Some(cell) = place.stride => {
                return self.strode(pointer, place.unchecked, cell);
            }
            Base::Pointer(pointer) => pointer,
        };
        let Some((offset, size)) = place.bytes.window else {
            return self.moved(start, place.unchecked);
        };
        let member = self.moved(start, offset);
        let confined = self.pointer_operation(PointerOp::Confine, member, size.into());
        let within = self.apply(BinaryOp::Subtract, place.unchecked, offset);
        if offset == place.unchecked { confined } else { self.moved(confined, within) }
    }

    /// The address for an access to so many bytes. The test that they lie in the member is made
    /// here, since fewer engines can follow a confined pointer.
    pub(crate) fn address_for(&mut self, mut place: Place, bytes: ExprId, span: Span) -> ExprId {
        if let Some((start, size)) = place.bytes.window.take() {
            let (first, bytes) = (
                self.apply(BinaryOp::Subtract, place.unchecked, start),
                self.cast(bytes, Type::Index),
            );
            let first = if start == place.unchecked { self.zero } else { first };
            let end = self.apply(BinaryOp::Add, first, bytes);
            let [starts, ends] = [first, end].map(|it| self.within(it, 0, size.into()));
            let fits = self.connect(true, starts, ends);
            self.require(
                fits,
                Fault::Bounds,
                "it is outside an array that is a member of a struct",
                span,
            );
        }
        self.address(place)
    }

    /// Uses a place as a value.
    #[inline]
    pub(super) fn read(&mut self, place: Place, ty: CType, span: Span) -> Result<Operand> {
        let Some(scalar) = self.types.scalar(ty) else {
            return self.read_aggregate(place, ty, span);
        };
        let mut value = self.cell(place, ty);
        if ty.is_volatile {
            value = self.read_volatile(place, value, span);
        } else if self.constant_context && ty.is_const {
            value = self.initial_value(value).unwrap_or(value);
        } else if self.may_be_raced(value) {
            value = self.saved(value, span);
        }
        if (1..scalar.bits()).contains(&place.bits.into()) && !self.lies_in_bytes(place) {
            // A cell that was never written may hold any value of its type.
            let count = 1i128 << place.bits;
            let least = if scalar.is_signed() { -count / 2 } else { 0 };
            let fits = self.within(value, least as i64, (least + count - 1) as i64);
            let zero = self.constant(0, scalar);
            value = self.select(fits, value, zero);
        }
        if (1..self.types.int().bits()).contains(&place.bits.into()) {
            return Ok(Operand::value(self.cast(value, self.types.int()), CType::INT, span));
        }
        if place.bits > 0 && u32::from(place.bits) < scalar.bits() {
            self.unsupported(
                "arithmetic on a bit-field that is as wide as an `int`, or wider",
                span,
            );
        }
        Ok(Operand::value(value, ty.unqualified(), span))
    }

    fn read_aggregate(&mut self, place: Place, ty: CType, span: Span) -> Result<Operand> {
        if ty.is(CType::VOID) {
            return Ok(Operand::void(span));
        }
        if self.types.array(ty).is_none() {
            if self.types.has_volatile_part(ty) {
                self.unsupported("a copy of a struct with volatile data", span);
            }
            return Ok(Operand::place(place, ty, span));
        }
        let first = self.element(Operand::place(place, ty, span), self.zero, span)?;
        self.address_of(first, span)
    }

    fn read_volatile(&mut self, place: Place, cell: ExprId, span: Span) -> ExprId {
        let name = match place.base {
            // No hardware knows where a local is.
            Base::Whole(it) | Base::Within(it) if self.program.variables[it].owner.is_some() => {
                return cell;
            }
            Base::Whole(variable) | Base::Within(variable) => {
                &self.program.variables[variable].name
            }
            Base::Pointer(_) => "memory",
        };
        let (source, ty) = (InputSource::Volatile(name.into()), self.type_of(cell));
        if let Some(cells) = &mut self.body.volatile_cells {
            cells.push(cell);
            return cell;
        }
        if !ty.is_arithmetic() {
            self.unsupported("a read of volatile data that is not a number", span);
            return cell;
        }
        self.evaluate(cell, span);
        let target = self.temporary(ty, span);
        self.program.volatile_reads.insert(target, cell);
        self.code.push(Action::Input { target, source }, span);
        self.fit_bit_field(target, place.bits)
    }

    /// The place as it was at a mark, whatever the code since then does.
    pub(super) fn place_at(&mut self, mark: Mark, place: Place, ty: CType, span: Span) -> Place {
        if self.code.is_at(mark) || place.address_parts().all(|part| self.is_stable(part)) {
            return place;
        }
        let offset = self.offset(place, ty);
        let offset = self.value_at(mark, offset, span);
        let base = match place.base {
            Base::Pointer(pointer) => Base::Pointer(self.value_at(mark, pointer, span)),
            other => other,
        };
        place.moved_to(base, offset, self.zero)
    }

    /// The place with its address computed now, for code that writes several cells.
    pub(crate) fn pinned(&mut self, place: Place, ty: CType, span: Span) -> Place {
        let offset = self.offset(place, ty);
        let offset = self.saved(offset, span);
        let base = match place.base {
            Base::Pointer(it) if !self.is_stable(it) => Base::Pointer(self.saved(it, span)),
            other => other,
        };
        place.moved_to(base, offset, self.zero)
    }

    pub(super) fn address_of(&mut self, operand: Operand, span: Span) -> Result<Operand> {
        let kind = match operand.kind {
            Kind::Place(place) if place.bits == 0 => Kind::Address(place, operand.ty),
            Kind::Text(text) => Kind::Address(self.text_place(text, span), operand.ty),
            Kind::Function(_) => return Ok(operand),
            _ => return fail(operand.span, "this has no address"),
        };
        Ok(Operand { kind, ty: self.types.pointer_to(operand.ty), span })
    }

    pub(super) fn text_place(&mut self, text: usize, span: Span) -> Place {
        let bytes = self.texts[text].clone();
        Place::variable(self.text_object(text, &bytes, span), self.zero)
    }

    /// The object of a text, which may be one that is yet to be read.
    pub(super) fn text_object(&mut self, text: usize, bytes: &[u8], span: Span) -> VarId {
        if let Some(&variable) = self.literals.get(&text) {
            return variable;
        }
        let codes: Vec<_> = bytes.iter().map(|&byte| i64::from(byte as i8)).collect();
        let variable = self.literal_object(&codes, Type::I8, span);
        self.literals.insert(text, variable);
        variable
    }

    pub(super) fn literal_object(&mut self, codes: &[i64], unit: Type, span: Span) -> VarId {
        let shape = Shape::Array(Arc::new(Shape::Scalar(unit)), Some(codes.len() as u64 + 1));
        let values = codes.iter().map(|&code| self.constant(code, unit));
        let initial = Initial::Cells((0..).zip(values).collect());
        let variable =
            Variable { initial, read_only: true, ..Variable::new("$string", span, shape, None) };
        let id = self.program.variables.push(variable);
        let ty = self.types.array_of(CType::integer(unit), Length::Fixed(codes.len() as u64 + 1));
        self.note_object(id, ty);
        id
    }

    pub(crate) fn dereference(&mut self, pointer: Operand, span: Span) -> Result<Operand> {
        let pointer = self.settle(pointer)?;
        match pointer.kind {
            Kind::Address(place, ty) => return Ok(Operand::place(place, ty, span)),
            Kind::Function(_) => return Ok(pointer),
            _ => {}
        }
        let (value, ty) = self.scalar(pointer)?;
        match self.types.pointee(ty) {
            Some(to) if self.types.is_function(to) => Ok(Operand::value(value, ty, span)),
            Some(to) => Ok(Operand::place(self.pointee(value, to, span), to, span)),
            None => fail(pointer.span, "expected a pointer"),
        }
    }

    /// The element at an `Index` of an array, or from a settled pointer.
    pub(super) fn element(
        &mut self,
        array: Operand,
        column: ExprId,
        span: Span,
    ) -> Result<Operand> {
        let (Kind::Place(place), Some((ty, length))) = (array.kind, self.types.array(array.ty))
        else {
            let (pointer, ty) = self.scalar(array)?;
            let Some(ty) = self.types.pointee(ty).filter(|&to| self.types.shape(to).is_some())
            else {
                return fail(array.span, "expected an array, or a pointer to data of known size");
            };
            let mut place = self.reached_by(pointer, ty, true, span);
            if !place.usage.is_bytes {
                self.check_jump(pointer, column, ty, span);
                place.stride = self.stride_over(ty);
            }
            (place.row, place.unchecked) = (column, self.scaled(column, ty, place.usage.is_bytes));
            return Ok(Operand::place(place, ty, span));
        };
        let row = match (place.base, self.length(length)) {
            (Base::Whole(_), _) | (_, None) => column,
            _ if place.bytes.is_flexible => column,
            (_, Some(width)) => self.row_major(place.row, width, column),
        };
        let cells = self.scaled(column, ty, self.lies_in_bytes(place));
        let unchecked = self.apply(BinaryOp::Add, place.unchecked, cells);
        let bytes = InBytes { is_flexible: false, ..place.bytes };
        Ok(Operand::place(
            Place { base: place.inner_base(), row, unchecked, bytes, ..place },
            ty,
            span,
        ))
    }

    fn row_major(&mut self, row: ExprId, width: ExprId, column: ExprId) -> ExprId {
        match (self.as_constant(width), self.as_constant(column)) {
            (Some(length), Some(at)) if (0..length).contains(&at) => {
                let rows = self.apply(BinaryOp::Multiply, row, width);
                self.apply(BinaryOp::Add, rows, column)
            }
            _ => self.node(Expr::RowMajor { row, width, column }, Type::Index),
        }
    }

    /// Reads a member's name, and gives the indices that lead to it.
    pub(crate) fn named_member(&mut self, ty: CType) -> Result<Vec<usize>> {
        let name = self.identifier()?;
        self.types.member_path(ty, name.name).map_or_else(
            || match self.types.record(ty) {
                Some(_) => {
                    fail(name.span, format!("there is no member `{}`", self.text(name.name)))
                }
                None => fail(name.span, "only a struct or union that is defined has members"),
            },
            Ok,
        )
    }

    pub(super) fn member(&mut self, record: Operand) -> Result<Operand> {
        let path = self.named_member(record.ty)?;
        self.member_along(record, path, self.since(record.span))
    }

    pub(super) fn member_along(
        &mut self,
        record: Operand,
        path: Vec<usize>,
        span: Span,
    ) -> Result<Operand> {
        let mut ty = record.ty;
        let mut place = self.record_place(record, ty)?;
        for index in path {
            let Some(record) = self.types.record(ty) else { break };
            place = self.member_place(place, ty, (&record, index), span);
            ty = record.members[index].ty.qualified_like(ty);
        }
        Ok(Operand::place(place, ty, span))
    }

    /// Whether a member is an array that may be longer than it is declared.
    fn is_flexible(&self, place: Place, member: Member, is_last: bool) -> bool {
        match self.types.array(member.ty) {
            Some((_, Length::Fixed(0))) => true,
            Some((_, Length::Fixed(1))) => {
                is_last && place.home().is_none() && !self.options.sv_comp
            }
            _ => false,
        }
    }

    fn member_place(
        &mut self,
        place: Place,
        ty: CType,
        (record, index): (&Record, usize),
        span: Span,
    ) -> Place {
        let (member, in_bytes) = (record.members[index], self.lies_in_bytes(place));
        let is_flexible = self.is_flexible(place, member, index + 1 == record.members.len());
        if (!record.modelled || is_flexible) && !in_bytes {
            self.needs_bytes(place.subject(), span);
        }
        if in_bytes {
            self.size_in_bytes(ty, span);
        }
        let start = self.offset(place, ty);
        let cell = self.index(if in_bytes { member.byte } else { member.cell });
        let before = self.apply(BinaryOp::Add, start, cell);
        let unchecked = if start == place.unchecked {
            before
        } else {
            self.apply(BinaryOp::Add, place.unchecked, cell)
        };
        let is_array = !record.is_union && self.types.array(member.ty).is_some();
        let is_confined = in_bytes && is_array && !is_flexible && !self.options.sv_comp;
        let size = self.types.extent(member.ty, true).and_then(|it| u32::try_from(it).ok());
        let bytes = InBytes {
            alignment: place.bytes.alignment,
            first_bit: member.first_bit,
            is_in_union: place.bytes.is_in_union || !record.modelled,
            is_flexible,
            window: size.filter(|_| is_confined).map(|size| (unchecked, size)),
        };
        Place {
            base: place.inner_base(),
            before,
            row: self.zero,
            unchecked,
            bits: member.bits,
            is_in_member_array: is_array,
            member: if record.is_union { Name::EMPTY } else { member.name },
            bytes,
            ..place
        }
    }

    /// Where a struct or union of type `ty` is.
    pub(crate) fn record_place(&mut self, operand: Operand, ty: CType) -> Result<Place> {
        match operand.kind {
            Kind::Place(place) if operand.ty.is(ty) => Ok(place),
            _ => fail(operand.span, "this is not of the struct or union type that is needed"),
        }
    }
}
