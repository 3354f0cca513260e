//! Output, and the joining of strings that goes with it.

use wherefore_program::{Action, CompareOp, Piece, Stream, Type};
use wherefore_source::Span;

use super::Lowering;
use super::types::{Base, JavaType, Value};
use crate::syntax::tree::{ClassId, MethodId, NodeId, NodeKind, Operator};
use crate::{Result, unsupported};

/// Stands for an exception's message that is put together at run time.
pub(super) const UNKNOWN_MESSAGE: &str = "(message)";

/// An operand of `+`, or the sum so far.
enum Sum {
    Value(Value, NodeId),
    Text(Vec<Piece>),
}

impl Lowering<'_> {
    pub(super) fn print(
        &mut self,
        stream: Stream,
        method: &str,
        arguments: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let mut pieces = match (method, arguments) {
            ("flush", []) | ("println", []) => Vec::new(),
            ("print" | "println", &[text]) => self.pieces(text, stream)?,
            ("printf" | "format", &[format, ref values @ ..]) => {
                self.print_formatted(stream, format, values, span)?;
                Vec::new()
            }
            _ => return Err(unsupported(span, format_args!("this call of `{method}`"))),
        };
        if method == "println" {
            append(&mut pieces, Piece::Text("\n".into()));
        }
        self.emit_print(stream, pieces, span);
        Ok(self.marker(Base::Void))
    }

    pub(super) fn emit_print(&mut self, stream: Stream, mut pieces: Vec<Piece>, span: Span) {
        // A fault must come before any of the text.
        if pieces.iter().any(|it| matches!(*it, Piece::Character(code) if self.may_fault(code))) {
            self.keep_pieces(&mut pieces, span);
        }
        if !pieces.is_empty() {
            self.body.blocks.push(Action::Print { stream, pieces: pieces.into() }, span);
        }
    }

    /// Evaluates arguments, such as an exception's, for their effects and faults alone.
    pub(super) fn discard(&mut self, nodes: &[NodeId]) -> Result<Value> {
        for &node in nodes {
            self.discard_as(node, false)?;
        }
        Ok(self.marker(Base::Void))
    }

    pub(super) fn discard_as(&mut self, node: NodeId, is_text: bool) -> Result<()> {
        let name = self.unit.names.find("toString");
        if !name.is_some_and(|it| self.survey.is_declared[it.index()]) && self.is_inert(node) {
            return Ok(());
        }
        match self.sum(node, Stream::Error, &[])? {
            Sum::Value(value, _) if !is_text => drop(self.evaluated(node, value)),
            sum => {
                let mut pieces = self.text_of(sum, Stream::Error)?;
                pieces.retain(|it| it.operand().is_some_and(|value| self.may_fault(value)));
                self.keep_pieces(&mut pieces, self.span(node));
            }
        }
        Ok(())
    }

    fn pieces(&mut self, id: NodeId, stream: Stream) -> Result<Vec<Piece>> {
        let sum = self.sum(id, stream, &[])?;
        self.text_of(sum, stream)
    }

    fn text_of(&mut self, sum: Sum, stream: Stream) -> Result<Vec<Piece>> {
        Ok(match sum {
            Sum::Text(pieces) => pieces,
            Sum::Value(value, node) => vec![self.piece(value, node, stream)?],
        })
    }

    /// Its operands are numbers to add until the first string. `outer` are those that follow it.
    fn sum(&mut self, id: NodeId, stream: Stream, outer: &[NodeId]) -> Result<Sum> {
        let (mut first, mut operands, nesting) = (id, Vec::new(), self.nesting);
        while let NodeKind::Binary(Operator::Add, left, right) = self.unit.node(first).kind {
            self.nesting.enter(self.span(right))?;
            operands.push((first, right));
            first = left;
        }
        operands.reverse();
        let later: Vec<NodeId> =
            operands.iter().map(|it| it.1).chain(outer.iter().copied()).collect();
        let mut sum = match self.known_text(first, stream) {
            Some(piece) => Sum::Text(vec![piece]),
            None => Sum::Value(self.value(first)?, first),
        };
        for (index, &(whole, node)) in operands.iter().enumerate() {
            let span = self.span(node);
            if let Sum::Value(value, _) = sum
                && self.own_to_string(value.ty).is_some()
            {
                self.refuse_open_order(&later[index..], span);
                sum = Sum::Text(self.text_of(sum, stream)?);
            }
            // The operand may call a `toString`, which may change what came before.
            if self.has_effects(node) || self.runs_to_string {
                match &mut sum {
                    Sum::Value(value, _) => *value = self.snapshot(*value, span),
                    Sum::Text(pieces) => self.keep_pieces(pieces, span),
                }
            }
            let is_nested =
                matches!(self.unit.node(node).kind, NodeKind::Binary(Operator::Add, ..));
            let right =
                self.sum(node, stream, if is_nested { &later[index + 1..] } else { &[] })?;
            sum = match (sum, right) {
                (Sum::Value(a, _), Sum::Value(b, _))
                    if a.ty.number().and(b.ty.number()).is_some() =>
                {
                    Sum::Value(self.operate(whole, Operator::Add, a, b)?, whole)
                }
                (left, right) => {
                    if matches!(right, Sum::Value(it, _) if self.own_to_string(it.ty).is_some()) {
                        self.refuse_open_order(&later[index + 1..], span);
                    }
                    let mut pieces = self.text_of(left, stream)?;
                    self.text_of(right, stream)?.into_iter().for_each(|it| append(&mut pieces, it));
                    Sum::Text(pieces)
                }
            };
        }
        self.nesting = nesting;
        Ok(sum)
    }

    /// Compilers differ in whether `toString` runs before or after the operands that follow.
    fn refuse_open_order(&mut self, later: &[NodeId], span: Span) {
        let given = self.precautions;
        let matters = |&node: &NodeId| {
            given.to_string_writes && !self.unit.node(node).kind.is_literal()
                || given.to_string_reads && self.writes[node as usize]
        };
        if later.iter().any(matters) {
            self.give_up("a sum whose text depends on when `toString` is called", span);
        }
    }

    /// Has the pieces stay as they are now.
    fn keep_pieces(&mut self, pieces: &mut [Piece], span: Span) {
        for piece in pieces {
            if let Piece::Value(expr) | Piece::Character(expr) | Piece::Formatted(expr, _) = piece
                && !self.is_temporary(*expr)
            {
                let base = match self.program.exprs.ty(*expr) {
                    Type::Symbol => Base::Text,
                    ty => Base::Primitive(ty),
                };
                *expr = self.snapshot(Value { expr: *expr, ty: base.into() }, span).expr;
            }
        }
    }

    /// The text of a literal, or of a caught exception.
    fn known_text(&self, id: NodeId, stream: Stream) -> Option<Piece> {
        let asked = self.unit.plain_call(id).filter(|call| call.1 == "getMessage");
        let local = match self.unit.node(asked.map_or(id, |call| call.0)).kind {
            NodeKind::Text(text) if asked.is_none() => {
                return Some(Piece::Text(self.unit.names[text].into()));
            }
            NodeKind::Name(name) => {
                self.local(name).filter(|it| it.value.ty.is(Base::Exception))?
            }
            _ => return None,
        };
        Some(match local.message.filter(|_| asked.is_some()) {
            Some(message) => Piece::Text(self.unit.names[message].into()),
            None if stream == Stream::Error => Piece::Text(UNKNOWN_MESSAGE.into()),
            None => Piece::Unrendered,
        })
    }

    /// The class, and a `toString` of it or of a class whose objects it can stand for.
    pub(super) fn own_to_string(&self, ty: JavaType) -> Option<(ClassId, MethodId)> {
        let (Base::Enum(class) | Base::Single(class) | Base::Object(class)) = ty.base else {
            return None;
        };
        let name = self.unit.names.find("toString").filter(|_| ty.dimensions == 0)?;
        let classes = [class].into_iter().chain(self.survey.hierarchy.made_as(class));
        let mut methods = classes.flat_map(|it| self.survey.methods_of(self.unit, it, name));
        Some((class, methods.find(|&id| self.unit.methods[id].parameters.is_empty())?))
    }

    pub(super) fn piece(
        &mut self,
        mut value: Value,
        node: NodeId,
        stream: Stream,
    ) -> Result<Piece> {
        let span = self.span(node);
        if let Some((class, method)) = self.own_to_string(value.ty) {
            value = self.evaluated(node, value);
            if self.may_be_null(node, value) {
                let is_null = self.compare_with(CompareOp::Equal, value.expr, 0);
                let construct = "printing a null object of a class that has a `toString`";
                self.in_case(is_null, |this| this.give_up(construct, span));
            }
            value = self.dispatch(class, method, value, &[], span)?;
        }
        let (ty, given) = (value.ty.stored(), self.precautions);
        let has_text = value.ty.primitive().is_some()
            || ty == Type::Symbol && !matches!(value.ty.base, Base::Single(_));
        match value.ty.base {
            Base::Digits if given.input_ends || given.input_is_malformed || self.has_null_line => {
                Ok(Piece::Unrendered)
            }
            Base::Digits => Ok(Piece::Value(value.expr)),
            _ if ty == Type::U16 => Ok(Piece::Character(value.expr)),
            // A named constant stays a value, so that the output can go by its name.
            _ if has_text => Ok(Piece::Value(value.expr)),
            // `println` of a null `char[]` throws.
            base if stream == Stream::Error
                && ![Base::Void, Base::Primitive(Type::U16)].contains(&base) =>
            {
                self.evaluated(node, value);
                Ok(Piece::Unrendered)
            }
            _ => Err(unsupported(span, format_args!("printing {}", self.describe(value.ty)))),
        }
    }
}

pub(super) fn append(pieces: &mut Vec<Piece>, piece: Piece) {
    match (pieces.last_mut(), &piece) {
        (Some(Piece::Text(last)), Piece::Text(text)) => *last = format!("{last}{text}").into(),
        _ => pieces.push(piece),
    }
}
