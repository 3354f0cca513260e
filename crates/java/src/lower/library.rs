//! The part of Java's library that controllers use: readers, strings, boxes and `Math`.

use wherefore_program::{
    Action, BinaryOp, CompareOp, Expr, ExprId, InputSource, Piece, Stream, Terminator, Type,
};

use super::Lowering;
use super::input::{Method, Read};
use super::lines::Content;
use super::printing::UNKNOWN_MESSAGE;
use super::types::{BOOLEAN, Base, INT, Value};
use crate::survey::NEGATIVE_TIMEOUT;
use crate::syntax::tree::{Name, NodeId};
use crate::{Result, unsupported};

impl Lowering<'_> {
    pub(super) fn library_method(
        &mut self,
        id: NodeId,
        receiver: Value,
        method: &str,
        arguments: &[NodeId],
    ) -> Result<Value> {
        let span = self.span(id);
        let base = if receiver.ty.dimensions == 0 { receiver.ty.base } else { Base::Void };
        let boolean = |expr| Value { expr, ty: BOOLEAN };
        // These have no use for the value of the receiver.
        let is_handle = matches!(base, Base::Reader | Base::Exception);
        let receiver = if is_handle { self.evaluated(id, receiver) } else { receiver };
        if base == Base::Digits {
            self.require_line(id, receiver);
        } else if arguments.is_empty() {
            self.require_receiver(id, receiver, &mut []);
        }
        Ok(match (base, method, arguments) {
            (Base::Text | Base::Enum(_) | Base::Boxed(_), "equals", &[other]) => {
                let mut other = [self.value(other)?];
                self.require_receiver(id, receiver, &mut other);
                boolean(self.equals(id, receiver, other[0])?)
            }
            (Base::Text, "isEmpty", []) => {
                let empty = self.program.symbols.intern("");
                boolean(self.compare_with(CompareOp::Equal, receiver.expr, empty))
            }
            (Base::Digits, "isEmpty", []) => {
                self.wanted.has_blank_lines = true;
                boolean(self.has_content(receiver, Content::Blank))
            }
            (Base::Digits, "trim", []) | (Base::Text, "toString", []) => receiver,
            (Base::Text, "trim", []) => self.trimmed(receiver, span)?,
            (Base::Enum(_), "name" | "toString", []) => Value { ty: Base::Text.into(), ..receiver },
            (Base::Enum(class), "ordinal", []) => {
                let receiver = self.evaluated_for_ordinal(id, receiver);
                Value { expr: self.ordinal(class, receiver.expr, Type::I32), ty: INT }
            }
            (Base::Enum(class), "compareTo", &[node]) => {
                let mut other = [self.value_as(node, receiver.ty)?];
                self.require_receiver(id, receiver, &mut other);
                self.require_non_null(node, other[0]);
                let [own, other] = [receiver, other[0]].map(|it| {
                    let it = self.evaluated_for_ordinal(id, it);
                    self.ordinal(class, it.expr, Type::I32)
                });
                Value { expr: self.compute(BinaryOp::Subtract, own, other), ty: INT }
            }
            (Base::Boxed(Type::Bool), "booleanValue", []) => boolean(receiver.expr),
            (Base::Boxed(_), _, []) if let Some(ty) = unboxed_as(method) => {
                Value { expr: self.cast(receiver.expr, ty), ty: Base::Primitive(ty).into() }
            }
            (Base::Boxed(_), "compareTo", &[other]) => {
                let (receiver, other) =
                    (self.evaluated(id, receiver), self.value_as(other, receiver.ty)?);
                self.order_of(receiver.expr, other.expr)
            }
            (Base::Reader, _, []) if let Some(method) = Method::named(method) => {
                self.read_value(receiver, Read { method, is_trimmed: false }, span)?
            }
            (Base::Reader, "read", []) => self.read_byte(receiver, span),
            (Base::Reader, "hasNext" | "hasNextLine" | "hasNextInt", []) => {
                self.has_next(receiver, method == "hasNextInt", span)?
            }
            (Base::Reader, "ready", []) => {
                self.input(BOOLEAN, InputSource::Choice("ready".into()), span)
            }
            (Base::Reader, "close", []) => {
                self.close_input();
                self.marker(Base::Void)
            }
            (Base::Exception, "printStackTrace", []) => {
                let text = Piece::Text(format!("{UNKNOWN_MESSAGE}\n").into());
                self.emit_print(Stream::Error, vec![text], span);
                self.marker(Base::Void)
            }
            (Base::Digits, ..) => return Err(self.mismatch(receiver.ty, "a number", span)),
            _ => {
                let class = self.describe(receiver.ty);
                return Err(unsupported(span, format_args!("the method `{method}` of {class}")));
            }
        })
    }

    fn equals(&mut self, id: NodeId, left: Value, right: Value) -> Result<ExprId> {
        let is_same_type = left.ty == right.ty
            || (left.ty.primitive().is_some() && left.ty.primitive() == right.ty.primitive());
        if right.ty.is(Base::Digits) {
            return Err(self.mismatch(right.ty, "a string", self.span(id)));
        } else if !is_same_type {
            self.evaluated(id, left);
            self.evaluated(id, right);
            return Ok(self.constant(0, Type::Bool).expr);
        } else if left.ty.is(Base::Text) && self.constant_of(right).is_none() {
            self.notes.equalities.push((id, left.expr, right.expr));
        }
        Ok(self.compare(CompareOp::Equal, left.expr, right.expr))
    }

    pub(super) fn library_function(
        &mut self,
        id: NodeId,
        class: Name,
        function: &str,
        arguments: &[NodeId],
    ) -> Result<Value> {
        let (span, class) = (self.span(id), &self.unit.names[class]);
        let nondeterministic = || InputSource::Function(function.into());
        Ok(match (class, function, arguments) {
            ("Integer", "parseInt", &[text]) => self.parse_int(text, span)?,
            ("Integer", "valueOf", &[text])
                if self.reads(text)?.is_some_and(|it| it.1.method.result().is(Base::Text)) =>
            {
                Value { ty: Base::Boxed(Type::I32).into(), ..self.parse_int(text, span)? }
            }
            ("Integer", "valueOf", &[number]) => {
                self.value_as(number, Base::Boxed(Type::I32).into())?
            }
            ("Boolean", "valueOf", &[truth]) => {
                self.value_as(truth, Base::Boxed(Type::Bool).into())?
            }
            ("System", "currentTimeMillis" | "nanoTime", []) => {
                self.input(Base::Primitive(Type::I64).into(), nondeterministic(), span)
            }
            ("System", "arraycopy", [_, _, _, _, _]) => self.copy_elements(id, arguments)?,
            ("Objects", "requireNonNull", &[node, ref message @ ..]) if message.len() < 2 => {
                let value = self.value(node)?;
                let value = self.snapshot(value, span);
                self.discard(message)?;
                if !value.ty.is_reference() {
                    return Err(self.mismatch(value.ty, "an object", span));
                }
                self.require_non_null(node, value);
                value
            }
            ("Arrays", "fill", [_, _]) => {
                let values = self.values(arguments)?;
                let [array, filler] = [values[0], values[1]].map(|it| self.snapshot(it, span));
                self.require_array(arguments[0], array, span);
                self.accesses.changed_arrays.insert(array.ty.base);
                self.for_each_cell(array, span, |this, cell, _| {
                    let filler = this.convert(filler, cell.ty, span)?;
                    this.assign(cell.expr, filler.expr, span);
                    Ok(())
                })?;
                self.marker(Base::Void)
            }
            ("System", "exit", [_]) => {
                let nothing = self.discard(arguments)?;
                self.body.blocks.terminate(Terminator::Exit, span);
                nothing
            }
            ("Thread", "sleep", &[time]) => {
                let time = self.value_as(time, Base::Primitive(Type::I64).into())?;
                let time = match self.program.exprs[time.expr] {
                    Expr::Cast(narrow) => narrow,
                    _ => time.expr,
                };
                let is_negative = self.compare_with(CompareOp::Less, time, 0);
                self.in_case(is_negative, |this| this.library_throws(NEGATIVE_TIMEOUT, span));
                self.marker(Base::Void)
            }
            ("Verifier", "nondetInt", []) => self.input(INT, nondeterministic(), span),
            ("Verifier", "nondetBoolean", []) => self.input(BOOLEAN, nondeterministic(), span),
            ("Verifier", "assume", &[condition]) => {
                let condition = self.condition(condition)?;
                self.body.blocks.push(Action::Assume { condition }, span);
                self.marker(Base::Void)
            }
            _ => {
                let refusal = || unsupported(span, format_args!("the method `{class}.{function}`"));
                self.number_function(id, (class, function), arguments)?.ok_or_else(refusal)?
            }
        })
    }
}

fn unboxed_as(method: &str) -> Option<Type> {
    Some(match method {
        "byteValue" => Type::I8,
        "shortValue" => Type::I16,
        "charValue" => Type::U16,
        "intValue" => Type::I32,
        "longValue" => Type::I64,
        _ => return None,
    })
}
