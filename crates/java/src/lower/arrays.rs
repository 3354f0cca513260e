//! Arrays: pointers to allocated rows of cells.

use wherefore_program::{Action, BinaryOp, CompareOp, Expr, ExprId, Shape, Type};
use wherefore_source::Span;

use super::Lowering;
use super::types::{Base, INT, JavaType, Value};
use crate::syntax::tree::{NodeId, NodeKind, TypeName};
use crate::{Result, unsupported};

const OUTSIDE: &str = "ArrayIndexOutOfBoundsException";
const NEGATIVE: &str = "NegativeArraySizeException";

impl Lowering<'_> {
    pub(super) fn element(
        &mut self,
        array: NodeId,
        index: NodeId,
        is_pinned: bool,
    ) -> Result<Value> {
        let (row, position) = self.element_parts(array, index, is_pinned)?;
        self.checked_cell(array, row, position)
    }

    /// Lowers `array[index] = value` if the access needs tests, which come after the value.
    /// Gives the element.
    pub(super) fn store_element(
        &mut self,
        target: NodeId,
        value: NodeId,
        span: Span,
    ) -> Result<Option<Value>> {
        let NodeKind::Index(array, index) = self.unit.node(target).kind else { return Ok(None) };
        let is_tested = self.is_watched(OUTSIDE) || self.is_watched("NullPointerException");
        if !is_tested || self.listed_enum(array)?.is_some() {
            return Ok(None);
        }
        let (row, position) = self.element_parts(array, index, true)?;
        let ty = self.cell(row, position, span)?.ty;
        let held = self.temporary(ty).1;
        self.store(held, value, span)?;
        let place = self.checked_cell(array, row, position)?;
        self.accesses.changed_arrays.insert(ty.base);
        self.assign(place.expr, held.expr, span);
        Ok(Some(place))
    }

    fn element_parts(
        &mut self,
        array: NodeId,
        index: NodeId,
        is_pinned: bool,
    ) -> Result<(Value, ExprId)> {
        let (span, array) = (self.span(array), self.looked_at(array)?);
        let mut array = self.kept(array, &[index]);
        let mut index = self.value_as(index, INT)?;
        if is_pinned {
            (array, index) = (self.snapshot(array, span), self.snapshot(index, span));
        }
        Ok((array, index.expr))
    }

    fn checked_cell(&mut self, node: NodeId, array: Value, index: ExprId) -> Result<Value> {
        let span = self.span(node);
        let cell = self.cell(array, index, span)?;
        self.require_array(node, array, span);
        if self.is_watched(OUTSIDE) {
            let length = self.length(array);
            let is_below = self.compare_with(CompareOp::Less, index, 0);
            let is_above = self.compare(CompareOp::GreaterEqual, index, length);
            let is_outside = self.connect(false, is_below, is_above);
            self.test_fault(node, is_outside, OUTSIDE, span);
        }
        Ok(cell)
    }

    pub(super) fn length(&mut self, array: Value) -> ExprId {
        let length = self.add(Expr::Length(array.expr), Type::Index);
        self.cast(length, Type::I32)
    }

    pub(super) fn cell(&mut self, array: Value, index: ExprId, span: Span) -> Result<Value> {
        let ty = array.ty.element().ok_or_else(|| self.mismatch(array.ty, "an array", span))?;
        let index = self.cast(index, Type::Index);
        let pointer = self.add(Expr::Offset(array.expr, index), Type::Pointer);
        Ok(Value { expr: self.add(Expr::Deref(pointer), ty.stored()), ty })
    }

    pub(super) fn allocate(
        &mut self,
        ty: JavaType,
        element: Shape,
        count: ExprId,
        span: Span,
    ) -> Value {
        let (result, count) = (self.temporary(ty).1, self.cast(count, Type::Index));
        let (target, element) = (result.expr, Box::new(element));
        self.body.blocks.push(Action::Allocate { target, element, count, zeroed: true }, span);
        result
    }

    pub(super) fn filled_array(
        &mut self,
        ty: JavaType,
        nodes: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let element = ty.element().ok_or_else(|| self.mismatch(ty, "an array", span))?;
        let count = self.constant(nodes.len() as i64, Type::Index).expr;
        let array = self.allocate(ty, Shape::Scalar(element.stored()), count, span);
        for (index, &node) in (0..).zip(nodes) {
            let index = self.constant(index, Type::Index).expr;
            let place = self.cell(array, index, span)?;
            self.store(place, node, span)?;
        }
        Ok(array)
    }

    pub(super) fn new_array(
        &mut self,
        ty: TypeName,
        nodes: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let ty = self.resolve(ty, span)?;
        let mut lengths = Vec::new();
        for (value, &node) in self.values(nodes)?.into_iter().zip(nodes) {
            let value = self.evaluated(node, value);
            lengths.push(self.convert(value, INT, span)?.expr);
        }
        // Java tests every length, even that of rows of which there are none.
        for (index, (&length, &node)) in lengths.iter().zip(nodes).enumerate() {
            if index > 0 || self.is_watched(NEGATIVE) {
                let is_negative = self.compare_with(CompareOp::Less, length, 0);
                self.test_fault(node, is_negative, NEGATIVE, span);
            }
        }
        if matches!(ty.base, Base::Reader | Base::Exception) {
            return Err(unsupported(
                span,
                "an array of readers or exceptions without its elements",
            ));
        }
        if matches!(ty.base, Base::Boxed(_)) {
            return Err(unsupported(span, "an array of boxed values without its elements"));
        }
        let innermost = JavaType { dimensions: ty.dimensions - lengths.len() as u8, ..ty };
        self.notes.has_unset_cells |= innermost.is_reference();
        self.nested_array(ty, &lengths, span)
    }

    fn nested_array(&mut self, ty: JavaType, lengths: &[ExprId], span: Span) -> Result<Value> {
        let element = ty.element().unwrap_or(ty);
        let array = self.allocate(ty, Shape::Scalar(element.stored()), lengths[0], span);
        if lengths.len() > 1 {
            self.for_each_cell(array, span, |this, cell, _| {
                let row = this.nested_array(element, &lengths[1..], span)?;
                this.assign(cell.expr, row.expr, span);
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// `System.arraycopy`. It copies from the back if the elements move up, since the arrays may be one.
    pub(super) fn copy_elements(&mut self, id: NodeId, nodes: &[NodeId]) -> Result<Value> {
        let (span, mut values) = (self.span(id), self.values(nodes)?);
        for (at, value) in values.iter_mut().enumerate() {
            let own = if at == 0 || at == 2 { *value } else { self.convert(*value, INT, span)? };
            *value = self.snapshot(own, span);
        }
        let [from, start, to, goal, count] = values[..] else {
            unreachable!("there are five arguments")
        };
        if from.ty != to.ty || from.ty.dimensions == 0 {
            return Err(unsupported(span, "`arraycopy` between arrays of different types"));
        }
        self.require_array(nodes[0], from, span);
        self.require_array(nodes[2], to, span);
        let mut is_outside = self.compare_with(CompareOp::Less, count.expr, 0);
        for (array, first) in [(from, start.expr), (to, goal.expr)] {
            let length = self.length(array);
            let length = self.snapshot(Value { expr: length, ty: INT }, span).expr;
            let room = self.compute(BinaryOp::Subtract, length, first);
            let tests = [
                self.compare_with(CompareOp::Less, first, 0),
                self.compare(CompareOp::Less, room, count.expr),
            ];
            is_outside = tests.into_iter().fold(is_outside, |all, it| self.connect(false, all, it));
        }
        self.test_fault(id, is_outside, OUTSIDE, span);
        self.accesses.changed_arrays.insert(to.ty.base);
        self.count_up(count.expr, span, |this, index, _| {
            let one = this.constant(1, Type::I32).expr;
            let last = this.compute(BinaryOp::Subtract, count.expr, one);
            let mirrored = this.compute(BinaryOp::Subtract, last, index);
            let moves_up = this.compare(CompareOp::Less, start.expr, goal.expr);
            let index = this.select(moves_up, mirrored, index);
            let [source, target] =
                [start, goal].map(|it| this.compute(BinaryOp::Add, it.expr, index));
            let (source, target) = (this.cell(from, source, span)?, this.cell(to, target, span)?);
            this.assign(target.expr, source.expr, span);
            Ok(())
        })?;
        Ok(self.marker(Base::Void))
    }

    /// Makes a loop. `body` gets the cell, and the blocks for `continue` and `break`.
    pub(super) fn for_each_cell(
        &mut self,
        array: Value,
        span: Span,
        body: impl FnOnce(&mut Self, Value, [wherefore_program::BlockId; 2]) -> Result<()>,
    ) -> Result<()> {
        let length = self.length(array);
        self.count_up(length, span, |this, index, targets| {
            let cell = this.cell(array, index, span)?;
            body(this, cell, targets)
        })
    }

    /// The same, with an index that stays below `length`.
    fn count_up(
        &mut self,
        length: ExprId,
        span: Span,
        body: impl FnOnce(&mut Self, ExprId, [wherefore_program::BlockId; 2]) -> Result<()>,
    ) -> Result<()> {
        let index = self.temporary(INT).1.expr;
        let [zero, one] = [0, 1].map(|number| self.constant(number, Type::I32).expr);
        self.accesses.looping.insert(self.body.method);
        self.assign(index, zero, span);
        let [head, next] = [(); 2].map(|()| self.body.blocks.new_block());
        self.body.blocks.enter(head);
        let is_inside = self.compare(CompareOp::Less, index, length);
        let end = self.when(is_inside, span);
        body(self, index, [next, end])?;
        self.body.blocks.enter(next);
        let following = self.compute(BinaryOp::Add, index, one);
        self.assign(index, following, span);
        self.body.blocks.goto(head);
        self.body.blocks.enter(end);
        Ok(())
    }
}
