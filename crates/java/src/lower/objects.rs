//! Objects and their classes: `new`, the choice of an overriding method, `instanceof` and casts.

use wherefore_program::{CompareOp, Expr, ExprId, Initial, Shape, Type, Variable};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::types::{BOOLEAN, Base, JavaType, Value};
use crate::survey::have_one_signature;
use crate::syntax::tree::{Access, ClassId, Method, MethodId, Name, NodeId, TypeName};
use crate::{Result, unsupported};

/// A method that a call may run, unless the library's, and the test for it. The last one has none.
type Case = (Option<MethodId>, Option<ExprId>);

impl Lowering<'_> {
    /// Whether the class has at most one object, so that its fields are globals.
    pub(super) fn is_sole(&self, class: ClassId) -> bool {
        self.survey.is_single[class as usize] && self.unit.class(class).constants.is_none()
    }

    pub(super) fn sole_instance(&mut self, class: ClassId) -> Result<Value> {
        let ty = self.class_type(class);
        if !self.survey.hierarchy.is_related[class as usize] {
            return Ok(Value { expr: self.symbol(self.unit.class(class).name), ty });
        }
        let made = self.survey.hierarchy.made_as(class).next().unwrap_or(class);
        if !self.sole_objects.contains_key(&made) {
            let shape = Shape::Array(self.record_shape(made)?.into(), Some(1));
            let initial = Initial::Cells(vec![(0, self.class_number(made))]);
            let object = Variable { initial, ..Variable::new("", Span::NONE, shape, None) };
            self.sole_objects.insert(made, self.program.variables.push(object));
        }
        Ok(Value { expr: self.program.address_of(self.sole_objects[&made]), ty })
    }

    fn class_number(&mut self, class: ClassId) -> ExprId {
        self.constant(i64::from(class) + 1, Type::I32).expr
    }

    fn record_shape(&self, class: ClassId) -> Result<Shape> {
        let (unit, mut fields) = (self.unit, Vec::new());
        if self.survey.hierarchy.is_related[class as usize] {
            fields.push((
                format!("${}", &unit.names[unit.class(class).name]),
                Shape::Scalar(Type::I32),
            ));
        }
        for field in self.record_fields(class) {
            let declaration = &unit.fields[field].declaration;
            let shape = Shape::Scalar(self.declared_type(declaration)?.stored());
            fields.push((unit.names[declaration.name].to_owned(), shape));
        }
        Ok(Shape::Record(fields.into()))
    }

    /// Before its constructor has run.
    pub(super) fn new_object(&mut self, class: ClassId, span: Span) -> Result<Value> {
        if self.unit.class(class).is_abstract {
            return Err(Diagnostic::error(span, "this class is abstract"));
        } else if self.is_sole(class) {
            return self.sole_instance(class);
        }
        let one = self.constant(1, Type::Index).expr;
        let object = self.allocate(self.class_type(class), self.record_shape(class)?, one, span);
        if self.survey.hierarchy.is_related[class as usize] {
            let (cell, number) =
                (self.add(Expr::Deref(object.expr), Type::I32), self.class_number(class));
            self.assign(cell, number, span);
        }
        Ok(object)
    }

    /// Whether an object, which is not null, is of just one of these classes.
    fn is_among(&mut self, object: Value, classes: &[ClassId]) -> Result<ExprId> {
        let mut found = self.constant(0, Type::Bool).expr;
        for &class in classes {
            let (left, right) = match self.is_sole(class) {
                true => (object.expr, self.sole_instance(class)?.expr),
                false => (self.add(Expr::Deref(object.expr), Type::I32), self.class_number(class)),
            };
            let is_this = self.compare(CompareOp::Equal, left, right);
            found = self.connect(false, found, is_this);
        }
        Ok(found)
    }

    /// Calls what the method is for the receiver, which has the type `class` and is not null.
    pub(super) fn dispatch(
        &mut self,
        class: ClassId,
        id: MethodId,
        receiver: Value,
        values: &[Value],
        span: Span,
    ) -> Result<Value> {
        let called = &self.unit.methods[id];
        let cases = match receiver.ty.base {
            _ if called.is_static || called.access == Access::Private => vec![(Some(id), None)],
            Base::Enum(own) => self.cases_of_enum(own, called, receiver, span)?,
            _ if self.survey.hierarchy.is_related[class as usize] => {
                self.cases_of_class(class, called, receiver)?
            }
            _ => vec![(Some(id), None)],
        };
        if cases[..] == [(Some(id), None)] {
            return self.call_method(id, Some(receiver), values, span);
        }
        let ty = self.result_type(id)?;
        let (result, end) =
            ((ty.base != Base::Void).then(|| self.temporary(ty).1), self.body.blocks.new_block());
        for &(method, condition) in &cases {
            let otherwise = condition.map(|condition| self.when(condition, Span::NONE));
            match method {
                Some(method) => self.call_override(method, (receiver, values), result, span)?,
                None => self.give_up("a method that only the library has for this object", span),
            }
            self.body.blocks.goto(end);
            otherwise.into_iter().for_each(|block| self.body.blocks.enter(block));
        }
        if cases.is_empty() {
            self.give_up("a call on an object of a class that the program never makes", span);
        }
        self.body.blocks.enter(end);
        Ok(result.unwrap_or_else(|| self.marker(Base::Void)))
    }

    fn cases_of_class(
        &mut self,
        class: ClassId,
        called: &Method,
        receiver: Value,
    ) -> Result<Vec<Case>> {
        let mut groups: Vec<(Option<MethodId>, Vec<ClassId>)> = Vec::new();
        for made in self.survey.hierarchy.made_as(class) {
            let method = self.survey.implementation(self.unit, made, called);
            match groups.iter_mut().find(|group| group.0 == method) {
                Some(group) => group.1.push(made),
                None => groups.push((method, vec![made])),
            }
        }
        let (last, mut cases) = (groups.pop(), Vec::new());
        for (method, classes) in groups {
            cases.push((method, Some(self.is_among(receiver, &classes)?)));
        }
        Ok(cases.into_iter().chain(last.map(|it| (it.0, None))).collect())
    }

    fn cases_of_enum(
        &mut self,
        class: ClassId,
        called: &Method,
        receiver: Value,
        span: Span,
    ) -> Result<Vec<Case>> {
        let (unit, mut cases) = (self.unit, Vec::new());
        for (id, method) in unit.methods.iter().enumerate().filter(|it| it.1.class == class) {
            if let Some(name) = method
                .constant
                .filter(|_| method.name == called.name && have_one_signature(method, called))
            {
                let constant = self.named_symbol(name);
                cases.push((
                    Some(id),
                    Some(self.compare(CompareOp::Equal, receiver.expr, constant)),
                ));
            }
        }
        match (self.survey.implementation(unit, class, called), cases.last_mut()) {
            (Some(id), _) if self.class_type(unit.methods[id].class) != receiver.ty => {
                return Err(unsupported(
                    span,
                    "a default method of an interface that an enum shares with others",
                ));
            }
            // Every constant has a body for it.
            (None, Some(last)) => last.1 = None,
            (method, _) => cases.push((method, None)),
        }
        Ok(cases)
    }

    fn call_override(
        &mut self,
        method: MethodId,
        (receiver, values): (Value, &[Value]),
        result: Option<Value>,
        span: Span,
    ) -> Result<()> {
        // A line for `parseInt` is known by its parameter's name, which may be another one here.
        let mut arguments = Vec::new();
        for (&value, parameter) in values.iter().zip(&self.unit.methods[method].parameters) {
            arguments.push(self.convert(value, self.declared_type(parameter)?, span)?);
        }
        let value = self.call_method(method, Some(receiver), &arguments, span)?;
        if let Some(result) = result {
            let value = self.convert(value, result.ty, span)?;
            self.assign(result.expr, value.expr, span);
        }
        Ok(())
    }

    /// Whether the value is null, and whether it otherwise is of the class.
    fn belongs_to(&mut self, value: Value, wanted: ClassId, span: Span) -> Result<[ExprId; 2]> {
        let JavaType { base: Base::Object(class), dimensions: 0 } = value.ty else {
            return Err(unsupported(
                span,
                format_args!("a test of the class of {}", self.describe(value.ty)),
            ));
        };
        let hierarchy = &self.survey.hierarchy;
        let (inside, outside): (Vec<_>, Vec<_>) =
            hierarchy.made_as(class).partition(|&it| hierarchy.is_a(it, wanted));
        let is_null = self.compare_with(CompareOp::Equal, value.expr, 0);
        let is_sure = outside.is_empty() && (hierarchy.is_a(class, wanted) || !inside.is_empty());
        Ok([
            is_null,
            if is_sure {
                self.constant(1, Type::Bool).expr
            } else {
                self.is_among(value, &inside)?
            },
        ])
    }

    /// `instanceof`, with the variable that it declares.
    pub(super) fn type_test(
        &mut self,
        operand: NodeId,
        class: Name,
        variable: Option<Name>,
        span: Span,
    ) -> Result<Value> {
        let ty = self.resolve(TypeName { name: class, dimensions: 0 }, span)?;
        let Base::Object(class) = ty.base else {
            return Err(unsupported(span, format_args!("`instanceof` {}", self.describe(ty))));
        };
        let mut value = self.value(operand)?;
        if let Some(name) = variable {
            // Here it stays in scope to the end of the block, where Java would mean the field.
            if self.unit.fields.iter().any(|field| field.declaration.name == name) {
                return Err(unsupported(span, "a pattern whose variable has the name of a field"));
            }
            let place = self.declare(name, span, ty);
            self.assign(place.expr, value.expr, span);
            value.expr = place.expr;
        }
        let [is_null, belongs] = self.belongs_to(value, class, span)?;
        let is_set = self.not(is_null);
        Ok(Value { expr: self.add(Expr::And(is_set, belongs), Type::Bool), ty: BOOLEAN })
    }

    pub(super) fn checked_cast(
        &mut self,
        operand: NodeId,
        class: ClassId,
        span: Span,
    ) -> Result<Value> {
        let (value, ty) = (self.value(operand)?, self.class_type(class));
        if !matches!(value.ty.base, Base::Object(_)) || self.extends(value.ty, ty) {
            return self.convert(value, ty, span);
        }
        let [is_null, belongs] = self.belongs_to(value, class, span)?;
        let fits = self.connect(false, is_null, belongs);
        let fails = self.not(fits);
        self.in_case(fails, |this| {
            this.needs_statements(operand);
            this.library_throws("ClassCastException", span);
        });
        Ok(Value { ty, ..value })
    }
}
