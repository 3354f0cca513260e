//! Output, and the joining of strings that goes with it.

use wherefore_program::{Action, CompareOp, Piece, Stream, Terminator, Type};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::types::{Base, Value};
use crate::syntax::tree::{NodeId, NodeKind, Operator};
use crate::{Result, unsupported};

/// Stands for an exception's message that is put together at run time.
const UNKNOWN_MESSAGE: &str = "(message)";

impl Lowering<'_> {
    pub(super) fn print(
        &mut self,
        stream: Stream,
        method: &str,
        arguments: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let mut pieces = match (method, arguments) {
            ("flush", []) => return Ok(self.marker(Base::Void)),
            ("println", []) => Vec::new(),
            ("print" | "println", &[text]) => self.pieces(text, stream)?,
            ("printf" | "format", &[format, ref values @ ..]) => self.formatted(format, values)?,
            _ => return Err(unsupported(span, format_args!("this call of `{method}`"))),
        };
        if method == "println" {
            append(&mut pieces, Piece::Text("\n".into()));
        }
        self.body.blocks.push(Action::Print { stream, pieces: pieces.into() }, span);
        Ok(self.marker(Base::Void))
    }

    /// Evaluates arguments, such as an exception's, for their side effects alone.
    pub(super) fn discard(&mut self, nodes: &[NodeId]) -> Result<Value> {
        for &node in nodes {
            if self.has_effects(node) {
                self.pieces(node, Stream::Error)?;
            }
        }
        Ok(self.marker(Base::Void))
    }

    /// The text of a sum. Its operands are numbers to add until the first string.
    fn pieces(&mut self, id: NodeId, stream: Stream) -> Result<Vec<Piece>> {
        let (mut first, mut operands, mut nesting) = (id, Vec::new(), self.nesting);
        while let NodeKind::Binary(Operator::Add, left, right) = self.unit.node(first).kind {
            nesting.enter(self.span(right))?;
            operands.push(right);
            first = left;
        }
        operands.push(first);
        operands.reverse();
        let (mut pieces, mut sum) = (Vec::new(), None::<Value>);
        for (index, &node) in operands.iter().enumerate() {
            let text = self.known_text(node, stream)?;
            let value = text.is_none().then(|| self.value(node)).transpose()?;
            let value = value.map(|value| self.kept(value, &operands[index + 1..]));
            match value.filter(|value| pieces.is_empty() && value.ty.number().is_some()) {
                Some(value) => {
                    let add = |left| self.operate(id, Operator::Add, left, value);
                    sum = Some(sum.map_or(Ok(value), add)?);
                }
                None => {
                    for value in sum.take().into_iter().chain(value) {
                        append(&mut pieces, self.piece(value, node)?);
                    }
                    text.into_iter().for_each(|text| append(&mut pieces, Piece::Text(text)));
                }
            }
        }
        pieces.extend(sum.map(|sum| self.piece(sum, id)).transpose()?);
        Ok(pieces)
    }

    /// The text of a literal, or of a caught exception's message.
    fn known_text(&self, id: NodeId, stream: Stream) -> Result<Option<Box<str>>> {
        let asked = self.unit.plain_call(id).filter(|call| call.1 == "getMessage");
        let local = match self.unit.node(asked.map_or(id, |call| call.0)).kind {
            NodeKind::Text(text) => return Ok(Some(self.unit.names[text].into())),
            NodeKind::Name(name) => self.local(name).filter(|it| it.value.ty.is(Base::Exception)),
            _ => None,
        };
        match local.map(|local| local.message.filter(|_| asked.is_some())) {
            None => Ok(None),
            Some(Some(message)) => Ok(Some(self.unit.names[message].into())),
            Some(None) if stream == Stream::Error => Ok(Some(UNKNOWN_MESSAGE.into())),
            Some(None) => Err(unsupported(self.span(id), "an exception's text as an output")),
        }
    }

    fn piece(&mut self, mut value: Value, node: NodeId) -> Result<Piece> {
        let span = self.span(node);
        if let Base::Enum(class) | Base::Single(class) | Base::Object(class) = value.ty.base
            && let Some(name) = self.unit.names.find("toString")
            && self.survey.methods.contains_key(&(class, name))
        {
            if self.survey.exceptions.may_throw.contains(&name) {
                return Err(unsupported(span, "printing an object whose `toString` may throw"));
            }
            if self.may_be_null(node, value) {
                let is_null = self.compare_with(CompareOp::Equal, value.expr, 0);
                let rest = self.when(is_null, span);
                let construct = "printing a null object of a class that has a `toString`";
                self.body.blocks.terminate(Terminator::Unsupported(construct.into()), span);
                self.body.blocks.enter(rest);
            }
            value = self.invoke(class, name, Some(value), &[], span)?;
        }
        let (ty, base) = (value.ty.stored(), value.ty.base);
        if ty == Type::Pointer || matches!(base, Base::Void | Base::Single(_) | Base::Reader) {
            return Err(unsupported(span, format_args!("printing {}", self.describe(value.ty))));
        }
        // A named constant stays a value, so that the output can go by its name.
        Ok(if ty == Type::U16 { Piece::Character(value.expr) } else { Piece::Value(value.expr) })
    }

    fn formatted(&mut self, format: NodeId, nodes: &[NodeId]) -> Result<Vec<Piece>> {
        let span = self.span(format);
        let NodeKind::Text(format) = self.unit.node(format).kind else {
            return Err(unsupported(span, "a format that is not a literal"));
        };
        let (mut pieces, mut values) = (Vec::new(), self.values(nodes)?.into_iter().zip(nodes));
        let mut rest = &self.unit.names[format];
        while let Some((text, after)) = rest.split_once('%') {
            append(&mut pieces, Piece::Text(text.into()));
            let piece = match after.bytes().next() {
                Some(b'n') => Piece::Text("\n".into()),
                Some(b'%') => Piece::Text("%".into()),
                Some(letter @ (b'd' | b's' | b'b' | b'c')) => match values.next() {
                    Some((value, &node)) => {
                        let wanted = match letter {
                            b'b' => Some(Type::Bool),
                            b'c' => Some(Type::U16),
                            _ => None,
                        };
                        if wanted.is_some() && wanted != value.ty.primitive() {
                            return Err(unsupported(
                                self.span(node),
                                "%b or %c for a value of another type",
                            ));
                        }
                        self.piece(value, node)?
                    }
                    None => {
                        return Err(Diagnostic::error(span, "this format needs more arguments"));
                    }
                },
                _ => return Err(unsupported(span, "formats other than %d, %s, %b, %c and %n")),
            };
            append(&mut pieces, piece);
            rest = &after[1..];
        }
        append(&mut pieces, Piece::Text(rest.into()));
        Ok(pieces)
    }

    pub(super) fn joined_constants(
        &mut self,
        left: Value,
        right: Value,
        span: Span,
    ) -> Result<Value> {
        let mut text = String::new();
        for value in [left, right] {
            let is_plain = value.ty.is(Base::Text) || value.ty.primitive().is_some();
            match (self.constant_of(value).filter(|_| is_plain), value.ty.stored()) {
                (Some(code), Type::U16) => text.extend(char::from_u32(code as u32)),
                (Some(constant), ty) => text.push_str(&self.program.show(ty, constant)),
                (None, _) => {
                    return Err(unsupported(span, "joining strings, except to print them"));
                }
            }
        }
        let symbol = self.program.symbols.intern(&text);
        Ok(Value { ty: Base::Text.into(), ..self.constant(symbol, Type::Symbol) })
    }
}

fn append(pieces: &mut Vec<Piece>, piece: Piece) {
    match (pieces.last_mut(), &piece) {
        (Some(Piece::Text(last)), Piece::Text(text)) => *last = format!("{last}{text}").into(),
        _ => pieces.push(piece),
    }
}
