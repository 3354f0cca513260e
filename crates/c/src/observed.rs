//! Makes the call of an observed function print a line, such as `set_pin(3,1)`.

use wherefore_program::{Action, ExprId, Piece, Shape, Stream, Type};
use wherefore_system::Assumption;

use crate::Result;
use crate::expression::{Kind, Operand, Place};
use crate::library::Call;
use crate::lowerer::Lowerer;
use crate::types::{CType, Signature};

/// Of a larger object, only the address is shown.
const MAX_SHOWN_CELLS: u64 = 64;

fn text(text: impl Into<Box<str>>) -> Piece {
    Piece::Text(text.into())
}

impl Lowerer<'_> {
    pub(crate) fn observe_call(&mut self, call: &Call, signature: &Signature) -> Result {
        if !self.options.platform.observed.iter().any(|name| name == call.name) {
            return Ok(());
        }
        self.program.boundary.observed.insert(call.name.to_owned());
        let mut pieces = vec![text(format!("\n{}(", call.name))];
        for (index, &argument) in call.arguments.iter().enumerate() {
            pieces.extend((index > 0).then(|| text(",")));
            let own = self.types.decayed(argument.ty);
            let ty = signature.parameters.get(index).copied().unwrap_or(own);
            pieces.extend(self.shown_argument(call, argument, ty)?);
        }
        pieces.push(text(")\n"));
        self.code.push(Action::Print { stream: Stream::Output, pieces: pieces.into() }, call.span);
        Ok(())
    }

    /// A truth value is shown as 0 or 1, like any other number.
    fn shown_number(&mut self, value: ExprId) -> Piece {
        let is_truth = self.type_of(value) == Type::Bool;
        Piece::Value(if is_truth { self.cast(value, Type::U8) } else { value })
    }

    fn shown_argument(&mut self, call: &Call, argument: Operand, ty: CType) -> Result<Vec<Piece>> {
        if self.types.arithmetic(ty).is_some() && self.types.arithmetic(argument.ty).is_some() {
            let value = self.convert(argument, ty)?;
            return Ok(vec![self.shown_number(value)]);
        }
        let shown = match argument.kind {
            Kind::Text(index) => {
                Some(vec![text(format!("{:?}", String::from_utf8_lossy(&self.texts[index])))])
            }
            Kind::Function(id) => Some(vec![text(self.functions.all[id].name.as_str())]),
            Kind::Place(place) => self.shown_content(place, argument.ty),
            Kind::Value(value) if self.types.is_opaque(argument.ty) => {
                self.evaluate(value, call.span);
                None
            }
            Kind::Value(value) if self.as_constant(value) == Some(0) => Some(vec![text("0")]),
            Kind::Address(place, target) => self.shown_address(call, place, target, ty),
            // Nothing says how many numbers a pointer to one leads to.
            Kind::Value(pointer) => match self.types.pointee(argument.ty) {
                Some(target) if self.types.is_record(target) => {
                    let is_set = self.cast(pointer, Type::Bool);
                    self.insist(is_set, "an observed argument that may be null", call.span);
                    let place = self.pointee(pointer, target, self.previous);
                    self.shown_content(place, target)
                }
                _ => None,
            },
            _ => None,
        };
        Ok(shown.unwrap_or_else(|| vec![Piece::Unrendered]))
    }

    fn shown_address(
        &mut self,
        call: &Call,
        place: Place,
        target: CType,
        parameter: CType,
    ) -> Option<Vec<Piece>> {
        let is_read = self.types.pointee(parameter).is_some_and(|it| it.is_const);
        let is_whole = place.whole_variable().is_some();
        if (self.types.is_record(target) || (is_read && is_whole))
            && let Some(content) = self.shown_content(place, target)
        {
            return Some(content);
        }
        let id = place.home()?;
        let offset = place.constant_offset(&self.program.exprs)?;
        // A buffer is shown whole, if the pointer is to its start.
        let global = self.globals.iter().find(|it| it.variable == Some(id));
        let shape = global.and_then(|it| self.types.shape(it.ty));
        let shape = shape.unwrap_or_else(|| self.program.variables[id].shape.clone());
        if matches!(shape, Shape::Array(..))
            && offset == 0
            && let Some(content) = self.shown_cells(place, target, &shape)
        {
            return Some(content);
        }
        self.program.assumptions.insert(Assumption::ContentNotObserved(call.name.to_owned()));
        let path = if is_whole { String::new() } else { shape.cell_path(offset) };
        Some(vec![text(format!("&{}{path}", self.program.variables[id].name))])
    }

    fn shown_content(&mut self, place: Place, ty: CType) -> Option<Vec<Piece>> {
        match self.types.shape(ty)? {
            Shape::Scalar(cell) if cell.is_arithmetic() && !ty.is_volatile => {
                let value = self.cell(place, ty);
                Some(vec![text("{"), self.shown_number(value), text("}")])
            }
            Shape::Scalar(_) => None,
            shape => self.shown_cells(place, ty, &shape),
        }
    }

    /// The cells from a place of type `ty` on, if they are few, and all numbers.
    fn shown_cells(&mut self, place: Place, ty: CType, shape: &Shape) -> Option<Vec<Piece>> {
        let count = shape.cells().filter(|&count| count <= MAX_SHOWN_CELLS)?;
        let cells = Vec::from_iter((0..count).filter(|&at| shape.cell_type(at) != Type::Gap));
        if self.types.has_volatile_part(ty)
            || self.types.reach(ty).functions
            || cells.iter().any(|&at| !shape.cell_type(at).is_arithmetic())
        {
            return None;
        }
        let mut pieces = vec![text("{")];
        for offset in cells {
            pieces.extend((pieces.len() > 1).then(|| text(",")));
            let at = self.index(offset);
            let value = self.cell_within(place, ty, at, shape.cell_type(offset));
            pieces.push(self.shown_number(value));
        }
        pieces.push(text("}"));
        Some(pieces)
    }
}
