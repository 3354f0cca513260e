//! The part of Java's library that controllers use: input, strings, boxes and `Math`.

use wherefore_program::{Action, BinaryOp, CompareOp, InputSource, Terminator, Type};
use wherefore_source::Span;

use super::Lowering;
use super::names::Owner;
use super::types::{BOOLEAN, Base, INT, JavaType, Value};
use crate::syntax::tree::{Name, NodeId, NodeKind, Prefix};
use crate::{Result, unsupported};

/// What a method of a reader returns.
fn read_type(method: &str) -> Option<Base> {
    Some(match method {
        "readLine" | "nextLine" | "next" => Base::Text,
        "nextInt" => Base::Primitive(Type::I32),
        "nextLong" => Base::Primitive(Type::I64),
        "nextBoolean" => Base::Primitive(Type::Bool),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// What the node reads, if it is a call on a reader.
    fn reads(&mut self, id: NodeId) -> Result<Option<Base>> {
        let Some((reader, method)) = self.unit.plain_call(self.unit.untrimmed(id)) else {
            return Ok(None);
        };
        let Some(base) = read_type(method).filter(|_| !self.has_effects(reader)) else {
            return Ok(None);
        };
        let is_reader = matches!(self.owner(reader)?, Owner::Value(it) if it.ty.is(Base::Reader));
        Ok(is_reader.then_some(base))
    }

    /// The argument, if the node is a call of `Integer.parseInt`.
    fn parsed_text(&self, id: NodeId) -> Option<NodeId> {
        let NodeKind::Call(callee, arguments) = self.unit.node(id).kind else { return None };
        let NodeKind::Member(_, name) = self.unit.node(callee).kind else { return None };
        let is_parse =
            &self.unit.names[name] == "parseInt" && !self.survey.is_declared[name.index()];
        <[NodeId; 1]>::try_from(self.unit.list(arguments)).ok().filter(|_| is_parse).map(|it| it[0])
    }

    /// Reads straight into the place, so that the input has its name. Says whether it did.
    pub(super) fn read_into(&mut self, place: Value, value: NodeId, span: Span) -> Result<bool> {
        let is_direct = match self.parsed_text(value) {
            Some(text) => place.ty == INT && self.reads(text)? == Some(Base::Text),
            None => self.reads(value)?.is_some_and(|base| {
                place.ty.is(base) || (base == Base::Text && place.ty.is(Base::Digits))
            }),
        };
        if is_direct {
            let action = Action::Input { target: place.expr, source: InputSource::Stdin };
            self.body.blocks.push(action, span);
        }
        Ok(is_direct)
    }

    fn input(&mut self, ty: JavaType, source: InputSource, span: Span) -> Value {
        let result = self.temporary(ty).1;
        self.body.blocks.push(Action::Input { target: result.expr, source }, span);
        result
    }

    /// Lowers a string of which only the number is wanted.
    pub(super) fn digits(&mut self, id: NodeId) -> Result<Value> {
        match self.reads(id)? {
            Some(Base::Text) => {
                Ok(self.input(Base::Digits.into(), InputSource::Stdin, self.span(id)))
            }
            _ => self.value(self.unit.untrimmed(id)),
        }
    }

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
        if arguments.is_empty() {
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
            (Base::Digits, "isEmpty", []) => self.constant(0, Type::Bool),
            (Base::Digits, "trim", []) | (Base::Text, "toString", []) => receiver,
            (Base::Text, "trim", []) => {
                self.notes.trimmed.push((id, receiver.expr));
                receiver
            }
            (Base::Enum(_), "name" | "toString", []) => Value { ty: Base::Text.into(), ..receiver },
            (Base::Enum(class), "ordinal", []) => {
                Value { expr: self.ordinal(class, receiver.expr, Type::I32), ty: INT }
            }
            (Base::Enum(class), "compareTo", &[node]) => {
                let mut other = [self.value_as(node, receiver.ty)?];
                self.require_receiver(id, receiver, &mut other);
                self.require_non_null(node, other[0]);
                let [own, other] =
                    [receiver, other[0]].map(|it| self.ordinal(class, it.expr, Type::I32));
                Value { expr: self.compute(BinaryOp::Subtract, own, other), ty: INT }
            }
            (Base::Boxed(Type::Bool), "booleanValue", []) => boolean(receiver.expr),
            (Base::Boxed(_), "intValue", []) => {
                Value { expr: self.cast(receiver.expr, Type::I32), ty: INT }
            }
            (Base::Reader, _, []) if let Some(base) = read_type(method) => {
                self.input(base.into(), InputSource::Stdin, span)
            }
            (Base::Reader, "read", []) => self.input(INT, InputSource::StdinByte, span),
            (Base::Reader, "hasNext" | "hasNextLine" | "hasNextInt" | "ready", []) => {
                self.constant(1, Type::Bool)
            }
            (Base::Reader, "close", []) | (Base::Exception, "printStackTrace", []) => {
                self.marker(Base::Void)
            }
            (Base::Digits, ..) => return Err(self.mismatch(receiver.ty, "a number", span)),
            _ => {
                let class = self.describe(receiver.ty);
                return Err(unsupported(span, format_args!("the method `{method}` of {class}")));
            }
        })
    }

    fn equals(
        &mut self,
        id: NodeId,
        left: Value,
        right: Value,
    ) -> Result<wherefore_program::ExprId> {
        let is_same_type = left.ty == right.ty
            || (left.ty.primitive().is_some() && left.ty.primitive() == right.ty.primitive());
        if right.ty.is(Base::Digits) {
            return Err(self.mismatch(right.ty, "a string", self.span(id)));
        } else if !is_same_type {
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
            ("Integer", "parseInt", &[text]) => {
                Value { expr: self.value_as(text, Base::Digits.into())?.expr, ty: INT }
            }
            ("Integer", "valueOf", &[number]) => {
                self.value_as(number, Base::Boxed(Type::I32).into())?
            }
            ("Boolean", "valueOf", &[truth]) => {
                self.value_as(truth, Base::Boxed(Type::Bool).into())?
            }
            ("Math", "abs", [_]) | ("Math", "min" | "max" | "floorMod", [_, _]) => {
                let values = self.values(arguments)?;
                self.math(function, values[0], values[values.len() - 1], span)?
            }
            ("Arrays", "fill", [_, _]) => {
                let values = self.values(arguments)?;
                let [array, filler] = [values[0], values[1]].map(|it| self.snapshot(it, span));
                self.require_array(arguments[0], array);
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
            ("Thread", "sleep", [_]) => self.discard(arguments)?,
            ("Verifier", "nondetInt", []) => self.input(INT, nondeterministic(), span),
            ("Verifier", "nondetBoolean", []) => self.input(BOOLEAN, nondeterministic(), span),
            ("Verifier", "assume", &[condition]) => {
                let condition = self.condition(condition)?;
                self.body.blocks.push(Action::Assume { condition }, span);
                self.marker(Base::Void)
            }
            _ => return Err(unsupported(span, format_args!("the method `{class}.{function}`"))),
        })
    }

    fn math(&mut self, function: &str, first: Value, last: Value, span: Span) -> Result<Value> {
        let ty = self.promoted(first, span)?.max(self.promoted(last, span)?);
        let (a, b) = (self.cast(first.expr, ty), self.cast(last.expr, ty));
        let (condition, then, otherwise) = match function {
            "min" => (self.compare(CompareOp::Less, a, b), a, b),
            "max" => (self.compare(CompareOp::Less, a, b), b, a),
            "abs" => {
                let negated = self.unary(Prefix::Minus, first, ty).expr;
                (self.compare_with(CompareOp::Less, a, 0), negated, a)
            }
            _ if self.constant_of(last).is_some_and(|modulus| modulus > 0) => {
                let rest = self.compute(BinaryOp::Remainder, a, b);
                let raised = self.compute(BinaryOp::Add, rest, b);
                (self.compare_with(CompareOp::Less, rest, 0), raised, rest)
            }
            _ => return Err(unsupported(span, "`floorMod` by anything but a positive constant")),
        };
        Ok(Value { expr: self.select(condition, then, otherwise), ty: Base::Primitive(ty).into() })
    }
}
