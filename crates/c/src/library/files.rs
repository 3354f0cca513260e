//! Opening and closing files, either of which may fail. What is in a file is not modelled.

use wherefore_program::interpret::Fault;
use wherefore_program::{Action, CompareOp, ExprId, InputSource, Shape, Type};
use wherefore_source::Span;

use super::Call;
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;
use crate::types::CType;

/// The position of the stream among a function's arguments, unless it may be null.
fn stream_argument(name: &str) -> Option<usize> {
    Some(match name {
        "fclose" | "fprintf" | "fscanf" | "getc" | "fgetc" | "feof" | "ferror" | "fseek"
        | "ftell" | "rewind" | "setbuf" | "setvbuf" => 0,
        "fputs" | "fputc" | "putc" | "ungetc" => 1,
        "fgets" => 2,
        "fread" | "fwrite" => 3,
        _ => return None,
    })
}

impl Lowerer<'_> {
    pub(super) fn require_stream(&mut self, call: &Call) -> Result {
        let stream = stream_argument(call.name).and_then(|at| call.arguments.get(at));
        if let Some(&stream) = stream.filter(|it| matches!(it.kind, Kind::Value(_))) {
            let is_open = self.truth(stream)?;
            self.require(is_open, Fault::Bounds, "the stream is null", call.span);
        }
        Ok(())
    }

    pub(super) fn may_set_errno(&mut self, span: Span) {
        if let Some(errno) = self.errno(span) {
            let (code, is_set) = self.error_code(span);
            let value = self.select(is_set, code, errno);
            self.assign(errno, value, span);
        }
    }

    pub(super) fn set_errno(&mut self, span: Span) {
        if let Some(errno) = self.errno(span) {
            let ((code, is_set), least) =
                (self.error_code(span), self.constant(1, self.types.int()));
            let value = self.select(is_set, code, least);
            self.assign(errno, value, span);
        }
    }

    /// Any number, and whether it is the code of an error.
    fn error_code(&mut self, span: Span) -> (ExprId, ExprId) {
        let (target, zero) =
            (self.temporary(self.types.int(), span), self.constant(0, self.types.int()));
        self.code.push(
            Action::Input { target, source: InputSource::Volatile("error code".into()) },
            span,
        );
        (target, self.compare(CompareOp::Greater, target, zero))
    }

    pub(super) fn open_file(&mut self, call: &Call) -> Result<Operand> {
        if self.types.pointee(call.result).is_none() {
            return Ok(self.refuse(call, " without a declaration"));
        }
        for &argument in call.arguments.iter().filter(|it| !matches!(it.kind, Kind::Text(_))) {
            let string = self.string_argument(argument)?;
            self.measure(string, call.span);
        }
        let handle = self.temporary(Type::Pointer, call.span);
        let (element, count) = (Box::new(Shape::Scalar(Type::Opaque)), self.index(1));
        let allocation = Action::Allocate { target: handle, element, count, zeroed: true };
        self.program.automatic_allocations.insert((handle, call.span));
        self.try_to_allocate(call.name, allocation, handle, call.span);
        Ok(Operand::value(handle, call.result, call.span))
    }

    pub(super) fn close_file(&mut self, call: &Call) -> Result<Operand> {
        let ([file], span) = (call.exactly()?, call.span);
        if !matches!(file.kind, Kind::Stream(_)) {
            self.free(call)?;
        }
        let succeeds = self.choose(call.name, span);
        let [end_of_file, zero] = [-1, 0].map(|it| self.constant(it, self.types.int()));
        Ok(Operand::value(self.select(succeeds, zero, end_of_file), CType::INT, span))
    }
}
