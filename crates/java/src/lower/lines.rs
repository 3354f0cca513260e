//! Lines that go to `Integer.parseInt`. Each is held as its number, and a second variable says
//! whether it is one.

use wherefore_program::{Action, CompareOp, ExprId, InputSource, Type};
use wherefore_source::Span;

use super::Lowering;
use super::input::{Method, Read, Target};
use super::types::{BOOLEAN, Base, INT, Value};
use crate::Result;
use crate::syntax::tree::NodeId;

#[derive(Clone, Copy)]
pub(super) enum Content {
    Null,
    Number,
    Blank,
    Other,
}

impl Lowering<'_> {
    /// The argument, if the node is a call of `Integer.parseInt`.
    pub(super) fn parsed_text(&self, id: NodeId) -> Option<NodeId> {
        let is_shadowed = |name| self.survey.classes.contains_key(&name);
        self.unit
            .parsed_text(id)
            .filter(|_| !self.unit.names.find("Integer").is_some_and(is_shadowed))
    }

    /// Lowers a string of which only the number is wanted.
    pub(super) fn digits(&mut self, id: NodeId) -> Result<Value> {
        match self.reads(id)? {
            Some((reader, read)) if read.method.result().is(Base::Text) => {
                let line = self.temporary(Base::Digits.into()).1;
                self.read(reader, read, Target::Place(line), self.span(id))?;
                Ok(line)
            }
            _ => self.value(id),
        }
    }

    pub(super) fn parse_int(&mut self, text: NodeId, span: Span) -> Result<Value> {
        if let Some((reader, read)) = self.reads(text)?
            && read.method.result().is(Base::Text)
        {
            let number = self.temporary(INT).1;
            self.read(reader, read, Target::Parsed(number), span)?;
            return Ok(number);
        }
        let line = self.value_as(text, Base::Digits.into())?;
        self.wanted.has_bad_lines |= self.is_caught("NumberFormatException");
        if self.precautions.input_ends || self.precautions.input_is_malformed || self.has_null_line
        {
            let is_number = self.has_content(line, Content::Number);
            let fails = self.not(is_number);
            self.in_case(fails, |this| this.library_throws("NumberFormatException", span));
        }
        Ok(Value { expr: line.expr, ty: INT })
    }

    /// Before a method is called on the line.
    pub(super) fn require_line(&mut self, node: NodeId, line: Value) {
        if !self.body.is_outside && (self.precautions.input_ends || self.has_null_line) {
            let (is_null, span) = (self.has_content(line, Content::Null), self.span(node));
            self.needs_statements(node);
            self.in_case(is_null, |this| this.library_throws("NullPointerException", span));
        }
    }

    /// A line without a second variable is the literal `null`, or comes from the platform.
    pub(super) fn content_of(&mut self, line: ExprId) -> ExprId {
        self.contents.get(&line).copied().unwrap_or_else(|| {
            let is_null = self.program.exprs.as_constant(line).is_some();
            self.constant(if is_null { Content::Null } else { Content::Number } as i64, Type::U8)
                .expr
        })
    }

    pub(super) fn has_content(&mut self, line: Value, content: Content) -> ExprId {
        let own = self.content_of(line.expr);
        self.compare_with(CompareOp::Equal, own, content as i64)
    }

    pub(super) fn set_content(&mut self, line: Value, content: Content) {
        if let Some(&target) = self.contents.get(&line.expr) {
            let value = self.constant(content as i64, Type::U8).expr;
            self.body.blocks.push(Action::Assign { target, value }, Span::NONE);
        }
    }

    pub(super) fn may_be_blank(&self, read: Read) -> bool {
        self.precautions.has_blank_lines && read.method != Method::Next
    }

    pub(super) fn set_bad_line(&mut self, line: Value, read: Read, span: Span) {
        let (zero, given) = (self.constant(0, Type::I32).expr, self.precautions);
        self.assign(line.expr, zero, span);
        let is_always_blank = self.may_be_blank(read) && !given.has_bad_lines;
        self.set_content(line, if is_always_blank { Content::Blank } else { Content::Other });
        if self.may_be_blank(read) && given.has_bad_lines {
            let has_text = self.input(BOOLEAN, InputSource::Choice("has_text".into()), span);
            let is_blank = self.not(has_text.expr);
            self.in_case(is_blank, |this| this.set_content(line, Content::Blank));
        }
    }
}
