//! Expressions. Their side effects become statements, in Java's order from left to right.

use wherefore_program::{BlockId, Expr, ExprId, Type};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::input::Target;
use super::names::Owner;
use super::types::{BOOLEAN, Base, INT, JavaType, Value};
use crate::syntax::tree::{NodeId, NodeKind, Operator, Prefix, TypeName};
use crate::{Result, unsupported};

impl Lowering<'_> {
    pub(super) fn value(&mut self, id: NodeId) -> Result<Value> {
        let (kind, span) = (self.unit.node(id).kind, self.span(id));
        self.nesting.enter(span)?;
        let mut is_qualified = false;
        let value = match kind {
            NodeKind::Int(number) => self.constant(number.into(), Type::I32),
            NodeKind::Long(number) => self.constant(number, Type::I64),
            NodeKind::Character(code) => self.constant(code.into(), Type::U16),
            NodeKind::Boolean(truth) => self.constant(truth.into(), Type::Bool),
            NodeKind::Text(text) => Value { expr: self.symbol(text), ty: Base::Text.into() },
            NodeKind::Null => Value { ty: Base::Null.into(), ..self.constant(0, Type::Symbol) },
            NodeKind::This => self.this(self.body.class, span)?,
            NodeKind::Super => {
                let parent = self.survey.hierarchy.parents[self.body.class as usize];
                self.this_as(
                    parent.ok_or_else(|| unsupported(span, "`super` of this class"))?,
                    span,
                )?
            }
            NodeKind::InstanceOf(operand, class) => self.type_test(operand, class, None, span)?,
            NodeKind::Pattern(operand, class, name) => {
                self.type_test(operand, class, Some(name), span)?
            }
            NodeKind::Name(name) => self.variable(name, span)?,
            NodeKind::Member(outer, name) => {
                let owner = self.owner(outer)?;
                is_qualified = !matches!(owner, Owner::Value(_));
                let member = self.member(owner, outer, name, span)?;
                member.ok_or_else(|| self.unknown("field", name, span))?
            }
            NodeKind::Index(array, index) => self.element(array, index, false)?,
            NodeKind::Call(..) if let Some((reader, read)) = self.reads(id)? => {
                self.read_value(reader, read, span)?
            }
            NodeKind::Call(callee, arguments) => {
                self.call(id, callee, self.unit.list(arguments))?
            }
            NodeKind::New(class, arguments) => {
                self.create(class, self.unit.list(arguments), span)?
            }
            NodeKind::NewArray(ty, lengths) => self.new_array(ty, self.unit.list(lengths), span)?,
            NodeKind::Elements(_) => {
                return Err(Diagnostic::error(span, "these elements need an array type"));
            }
            NodeKind::Cast(ty, operand) => self.explicit_cast(ty, operand, span)?,
            NodeKind::Prefix(prefix, operand) => self.prefix(prefix, operand)?,
            NodeKind::Binary(operator, left, right) => self.binary(id, operator, left, right)?,
            NodeKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, span)?
            }
            NodeKind::Assign(operator, target, value) => {
                let place = self.assignment(id, operator, target, value, true)?;
                self.after_assignment(place, span)
            }
            NodeKind::Step { operator, target, is_postfix } => {
                let place = self.place(target, true)?;
                let before = is_postfix.then(|| self.snapshot(place, span));
                self.step(id, operator, place)?;
                before.unwrap_or(place)
            }
            NodeKind::Switch(switch) => self.switch_value(switch, span)?,
        };
        self.nesting.leave();
        if self.constant_of(value).is_some() && value.ty.may_be_constant() {
            let is = |node: NodeId| self.is_constant[node as usize];
            self.is_constant[id as usize] = match kind {
                NodeKind::Name(_) => true,
                NodeKind::Member(..) => is_qualified,
                NodeKind::Cast(_, a) | NodeKind::Prefix(_, a) => is(a),
                NodeKind::Binary(_, a, b) => is(a) && is(b),
                NodeKind::Conditional(a, b, c) => is(a) && is(b) && is(c),
                _ => kind.is_literal(),
            };
        }
        Ok(value)
    }

    fn after_assignment(&mut self, place: Value, span: Span) -> Value {
        match self.program.exprs[place.expr] {
            Expr::Var(_) => place,
            _ => self.snapshot(place, span),
        }
    }

    pub(super) fn value_as(&mut self, id: NodeId, ty: JavaType) -> Result<Value> {
        let span = self.span(id);
        if let NodeKind::Elements(elements) = self.unit.node(id).kind {
            return self.filled_array(ty, self.unit.list(elements), span);
        }
        let value = if ty.is(Base::Digits) { self.digits(id)? } else { self.value(id)? };
        self.convert(value, ty, span)
    }

    pub(super) fn condition(&mut self, id: NodeId) -> Result<ExprId> {
        Ok(self.value_as(id, BOOLEAN)?.expr)
    }

    /// Lowers an expression whose value is not used.
    pub(super) fn effect(&mut self, id: NodeId) -> Result<()> {
        match self.unit.node(id).kind {
            NodeKind::Assign(operator, target, value) => {
                self.assignment(id, operator, target, value, false).map(drop)
            }
            NodeKind::Step { operator, target, .. } => {
                let place = self.place(target, false)?;
                self.step(id, operator, place)
            }
            _ if let Some((reader, read)) = self.reads(id)? => {
                self.read(reader, read, Target::Nowhere, self.span(id))
            }
            _ => {
                let value = self.value(id)?;
                self.evaluated(id, value);
                Ok(())
            }
        }
    }

    /// A value that stays as it is while the `later` nodes are evaluated.
    pub(super) fn kept(&mut self, value: Value, later: &[NodeId]) -> Value {
        match later.iter().find(|&&node| self.has_effects(node)) {
            Some(&node) => self.snapshot(value, self.span(node)),
            None => value,
        }
    }

    pub(super) fn values(&mut self, nodes: &[NodeId]) -> Result<Vec<Value>> {
        let last_effect = nodes.iter().rposition(|&node| self.has_effects(node)).unwrap_or(0);
        let values = nodes.iter().enumerate().map(|(index, &node)| {
            let value = self.value(node)?;
            Ok(if index < last_effect { self.snapshot(value, self.span(node)) } else { value })
        });
        values.collect()
    }

    /// With `is_pinned`, it names the same cell whatever is assigned later.
    fn place(&mut self, id: NodeId, is_pinned: bool) -> Result<Value> {
        let (kind, span) = (self.unit.node(id).kind, self.span(id));
        let refusal = || Diagnostic::error(span, "this cannot be assigned to");
        let place = match kind {
            NodeKind::Index(array, _) if self.listed_enum(array)?.is_some() => {
                return Err(unsupported(
                    span,
                    "a change to the result of `values()` that nothing can see",
                ));
            }
            NodeKind::Index(array, index) => {
                let element = self.element(array, index, is_pinned)?;
                self.accesses.changed_arrays.insert(element.ty.base);
                return Ok(element);
            }
            NodeKind::Name(_) | NodeKind::Member(..) => self.value(id)?,
            _ => return Err(refusal()),
        };
        if !matches!(self.program.exprs[place.expr], Expr::Var(_) | Expr::Deref(_) | Expr::Cell(..))
        {
            return Err(refusal());
        }
        self.note_assignment(place, false);
        Ok(if is_pinned { self.pinned(place, span) } else { place })
    }

    fn pinned(&mut self, place: Value, span: Span) -> Value {
        let (through, ty) = match self.program.exprs[place.expr] {
            Expr::Deref(pointer) => (pointer, Base::Object(0)),
            Expr::Cell(_, index) => (index, Base::Primitive(Type::Index)),
            _ => return place,
        };
        let through = self.snapshot(Value { expr: through, ty: ty.into() }, span).expr;
        let pinned = match self.program.exprs[place.expr] {
            Expr::Cell(table, _) => Expr::Cell(table, through),
            _ => Expr::Deref(through),
        };
        Value { expr: self.add(pinned, place.ty.stored()), ..place }
    }

    fn assignment(
        &mut self,
        id: NodeId,
        operator: Option<Operator>,
        target: NodeId,
        value: NodeId,
        is_read_back: bool,
    ) -> Result<Value> {
        let span = self.span(id);
        if operator.is_none() {
            if let Some(place) = self.store_with_test(id, target, value)? {
                return Ok(place);
            } else if let Some(place) = self.store_element(target, value, span)? {
                return Ok(place);
            }
        }
        let mut place = self.place(target, is_read_back || self.has_effects(value))?;
        match operator {
            None => {
                if !matches!(self.unit.node(target).kind, NodeKind::Index(..)) {
                    self.note_assignment(place, true);
                }
                // The Program form evaluates the value first, and Java the way to the place.
                if self.program.exprs[place.expr].operands().any(|it| self.may_fault(it))
                    && !self.is_inert(value)
                {
                    place = self.pinned(place, span);
                }
                self.store(place, value, span)?;
            }
            Some(operator) => {
                let left = self.kept(place, &[value]);
                let right = self.value(value)?;
                self.update(id, operator, place, (left, right))?;
            }
        }
        Ok(place)
    }

    pub(super) fn store(&mut self, place: Value, value: NodeId, span: Span) -> Result<()> {
        if !self.read_into(place, value, span)? {
            let value = self.value_as(value, place.ty)?;
            self.assign(place.expr, value.expr, span);
        }
        Ok(())
    }

    fn step(&mut self, id: NodeId, operator: Operator, place: Value) -> Result<()> {
        let one = self.constant(1, Type::I32);
        self.update(id, operator, place, (place, one))
    }

    fn update(
        &mut self,
        id: NodeId,
        operator: Operator,
        place: Value,
        (left, right): (Value, Value),
    ) -> Result<()> {
        let result = self.operate(id, operator, left, right)?;
        let result = self.cast(result.expr, place.ty.stored());
        self.assign(place.expr, result, self.span(id));
        Ok(())
    }

    fn explicit_cast(&mut self, ty: TypeName, operand: NodeId, span: Span) -> Result<Value> {
        let ty = self.resolve(ty, span)?;
        if let JavaType { base: Base::Object(class), dimensions: 0 } = ty {
            return self.checked_cast(operand, class, span);
        }
        let Some(to) = ty.number() else { return self.value_as(operand, ty) };
        let value = self.value(operand)?;
        self.promoted(value, span)?;
        Ok(Value { expr: self.cast(value.expr, to), ty })
    }

    fn prefix(&mut self, prefix: Prefix, operand: NodeId) -> Result<Value> {
        if prefix == Prefix::Not {
            let condition = self.condition(operand)?;
            return Ok(Value { expr: self.not(condition), ty: BOOLEAN });
        }
        let value = self.value(operand)?;
        let ty = self.promoted(value, self.span(operand))?;
        Ok(self.unary(prefix, value, ty))
    }

    fn conditional(
        &mut self,
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
        span: Span,
    ) -> Result<Value> {
        let test = self.condition(condition)?;
        if self.has_effects(then) || self.has_effects(otherwise) {
            let other = self.when(test, self.span(condition));
            let first = (self.alternative(then)?, self.body.blocks.suspend());
            self.body.blocks.enter(other);
            let second = (self.alternative(otherwise)?, self.body.blocks.suspend());
            return self.merge(&[first, second], span);
        }
        let values = [self.alternative(then)?, self.alternative(otherwise)?];
        let ty = self.type_of_choice(&values);
        if ty.is(Base::Digits) {
            return Err(self.mismatch(ty, "a number", span));
        }
        let then = self.convert(values[0], ty, span)?.expr;
        let otherwise = self.convert(values[1], ty, span)?.expr;
        Ok(Value { expr: self.select(test, then, otherwise), ty })
    }

    /// One of the values of a choice. Only a constant expression may look like one to its type.
    pub(super) fn alternative(&mut self, node: NodeId) -> Result<Value> {
        let mut value = self.value(node)?;
        if value.ty == INT && self.constant_of(value).is_some() && !self.is_constant[node as usize]
        {
            let wide = self.cast(value.expr, Type::I64);
            value.expr = self.add(Expr::Cast(wide), Type::I32);
        }
        Ok(value)
    }

    pub(super) fn select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        match self.program.exprs.as_constant(condition) {
            Some(truth) => [otherwise, then][truth as usize],
            None => {
                self.add(Expr::Select { condition, then, otherwise }, self.program.exprs.ty(then))
            }
        }
    }

    /// An `int` constant takes the narrower type of the other values, if it fits.
    fn type_of_choice(&self, values: &[Value]) -> JavaType {
        let is_literal = |value: &&Value| value.ty == INT && self.constant_of(**value).is_some();
        let others = values.iter().filter(|value| !is_literal(value));
        let ty = others.map(|value| value.ty).reduce(|a, b| self.common_type(a, b)).unwrap_or(INT);
        let mut literals = values.iter().filter(is_literal).filter_map(|&it| self.constant_of(it));
        match ty.primitive() {
            Some(to) if to != Type::Bool && literals.any(|n| to.wrap(n) != n) => INT,
            Some(to) if values.iter().any(|value| value.ty != ty) => Base::Primitive(to).into(),
            _ => ty,
        }
    }

    /// Joins unfinished blocks, each with its value.
    pub(super) fn merge(&mut self, arms: &[(Value, Option<BlockId>)], span: Span) -> Result<Value> {
        let values: Vec<Value> = arms.iter().map(|arm| arm.0).collect();
        let (result, end) =
            (self.temporary(self.type_of_choice(&values)).1, self.body.blocks.new_block());
        for &(value, block) in arms {
            let Some(block) = block else { continue };
            self.body.blocks.enter(block);
            let value = self.convert(value, result.ty, span)?;
            self.assign(result.expr, value.expr, span);
            self.body.blocks.goto(end);
        }
        self.body.blocks.enter(end);
        Ok(result)
    }
}
