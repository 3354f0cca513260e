//! Tests for null, made where Java makes them, and only where the audit has found a need.

use wherefore_program::CompareOp;
use wherefore_source::Span;

use super::Lowering;
use super::types::{Base, Value};
use crate::Result;
use crate::syntax::tree::{NodeId, NodeKind};

impl Lowering<'_> {
    fn is_tested(&self, node: NodeId) -> bool {
        self.precautions.nullable.contains(&node)
    }

    /// Until the audit has looked at the node, the answer is no.
    pub(super) fn may_be_null(&mut self, node: NodeId, value: Value) -> bool {
        if value.ty.is_reference() && !self.is_tested(node) {
            self.notes.receivers.push((node, value.expr, self.body.method));
        }
        value.ty.is_reference() && self.is_tested(node)
    }

    pub(super) fn require_non_null(&mut self, node: NodeId, value: Value) {
        if !self.may_be_null(node, value) {
            return;
        }
        if self.body.is_outside {
            // A null string equals no text, and the fields of the one instance are always there.
            self.body.uses_null |= matches!(value.ty.base, Base::Enum(_));
            return;
        }
        let (is_null, span) = (self.compare_with(CompareOp::Equal, value.expr, 0), self.span(node));
        self.in_case(is_null, |this| this.library_throws("NullPointerException", span));
    }

    /// To use a null array is a fault like any access out of bounds.
    pub(super) fn require_array(&mut self, node: NodeId, array: Value, span: Span) {
        if self.is_watched("NullPointerException") && array.ty.dimensions > 0 {
            let is_null = self.compare_with(CompareOp::Equal, array.expr, 0);
            self.test_fault(node, is_null, "NullPointerException", span);
        }
    }

    /// The receiver of a call is tested after the arguments, which may fail first.
    pub(super) fn require_receiver(
        &mut self,
        call: NodeId,
        receiver: Value,
        arguments: &mut [Value],
    ) {
        let NodeKind::Call(callee, _) = self.unit.node(call).kind else { return };
        let NodeKind::Member(outer, _) = self.unit.node(callee).kind else { return };
        if self.is_tested(outer) && !self.body.is_outside {
            arguments.iter_mut().for_each(|it| *it = self.snapshot(*it, self.span(call)));
        }
        self.require_non_null(outer, receiver);
    }

    /// Lowers `object.field = value` if the object needs a test, which comes after the value.
    /// Gives the field.
    pub(super) fn store_with_test(
        &mut self,
        id: NodeId,
        target: NodeId,
        value: NodeId,
    ) -> Result<Option<Value>> {
        let NodeKind::Member(outer, name) = self.unit.node(target).kind else { return Ok(None) };
        if !self.is_tested(outer) {
            return Ok(None);
        }
        let (object, span) = (self.value(outer)?, self.span(id));
        let object = self.snapshot(object, span);
        let (Base::Enum(class) | Base::Single(class) | Base::Object(class)) = object.ty.base else {
            return Ok(None);
        };
        let field =
            self.survey.field_of(self.unit, class, name).filter(|_| object.ty.dimensions == 0);
        let Some(field) = field else { return Ok(None) };
        let place = self.field(field, Some(object), span)?;
        self.note_assignment(place, true);
        let held = self.temporary(place.ty).1;
        self.store(held, value, span)?;
        self.require_non_null(outer, object);
        self.assign(place.expr, held.expr, span);
        Ok(Some(place))
    }
}
