//! Opening and closing files, either of which may fail. What is in a file is not modelled.

use wherefore_program::{Action, InputSource, Shape, Type};

use super::Call;
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;
use crate::types::CType;

impl Lowerer<'_> {
    pub(super) fn open_file(&mut self, call: &Call) -> Result<Operand> {
        if self.types.pointee(call.result).is_none() {
            return Ok(self.refuse(call, " without a declaration"));
        }
        self.discard_arguments(call.arguments)?;
        let (span, null) = (call.span, self.constant(0, Type::Pointer));
        let (handle, succeeds) =
            (self.temporary(Type::Pointer, span), self.temporary(Type::Bool, span));
        self.code.push(
            Action::Input { target: succeeds, source: InputSource::Volatile(call.name.into()) },
            span,
        );
        self.assign(handle, null, span);
        let (opened, end) = self.branch(succeeds, span);
        self.code.enter(opened);
        let (element, count) = (Box::new(Shape::Scalar(Type::Opaque)), self.index(1));
        self.code.push(Action::Allocate { target: handle, element, count, zeroed: true }, span);
        self.code.enter(end);
        Ok(Operand::value(handle, call.result, span))
    }

    pub(super) fn close_file(&mut self, call: &Call) -> Result<Operand> {
        let ([file], span) = (call.exactly()?, call.span);
        if !matches!(file.kind, Kind::Stream(_)) {
            self.free(call)?;
        }
        let fails = self.temporary(Type::Bool, span);
        self.code.push(
            Action::Input { target: fails, source: InputSource::Volatile(call.name.into()) },
            span,
        );
        let [end_of_file, zero] = [-1, 0].map(|it| self.constant(it, Type::I32));
        Ok(Operand::value(self.select(fails, end_of_file, zero), CType::INT, span))
    }
}
