//! What names stand for: locals, fields, enum constants and classes.

use wherefore_program::{Expr, Shape, Stream, Type, VarId, Variable};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::types::{Base, INT, JavaType, Value};
use crate::survey::is_library_class;
use crate::syntax::tree::{
    ClassId, FieldId, Method, Name, NodeId, NodeKind, Statement, StatementKind,
};
use crate::{Result, unsupported};

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub name: Name,
    pub value: Value,
    /// For a caught exception: its message, if that is known.
    pub message: Option<Name>,
}

#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// A constant or a global.
    Direct(Value),
    /// A global array with a cell for each constant of the enum.
    ByOrdinal(VarId, JavaType),
    /// The cell of a record at this offset.
    Cell(i64, JavaType),
}

impl Storage {
    pub(super) fn ty(self) -> JavaType {
        match self {
            Self::Direct(Value { ty, .. }) | Self::ByOrdinal(_, ty) | Self::Cell(_, ty) => ty,
        }
    }
}

/// What stands before a dot.
pub(super) enum Owner {
    Value(Value),
    Class(ClassId),
    /// A class or package that the file does not define.
    Library(Name),
}

impl<'u> Lowering<'u> {
    pub(super) fn declare(&mut self, name: Name, span: Span, ty: JavaType) -> Value {
        let (variable, value) = self.new_local(self.unit.names[name].to_owned(), span, ty);
        let local = Local { name, value, message: None };
        self.body.scope.push(local);
        self.declared.push((variable, local));
        value
    }

    pub(super) fn local(&self, name: Name) -> Option<Local> {
        self.body.scope.iter().rev().find(|local| local.name == name).copied()
    }

    /// The current class, then those around it.
    pub(super) fn enclosing(&self) -> impl Iterator<Item = ClassId> + use<'u> {
        let unit = self.unit;
        std::iter::successors(Some(self.body.class), move |&class| unit.class(class).outer)
    }

    fn lookup(&mut self, name: Name, span: Span) -> Result<Option<Value>> {
        if let Some(local) = self.local(name) {
            return Ok(Some(local.value));
        }
        for class in self.enclosing() {
            if let Some(value) = self.member_of(class, name, None, span)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    pub(super) fn variable(&mut self, name: Name, span: Span) -> Result<Value> {
        self.lookup(name, span)?.ok_or_else(|| self.unknown("variable", name, span))
    }

    pub(super) fn unknown(&self, kind: &str, name: Name, span: Span) -> Diagnostic {
        Diagnostic::error(span, format!("there is no {kind} `{}` here", &self.unit.names[name]))
    }

    pub(super) fn owner(&mut self, node: NodeId) -> Result<Owner> {
        let span = self.span(node);
        let name = match self.unit.node(node).kind {
            NodeKind::Name(name) => match self.lookup(name, span)? {
                Some(value) => return Ok(Owner::Value(value)),
                None => name,
            },
            NodeKind::Member(outer, name) => {
                self.nesting.enter(span)?;
                let owner = self.owner(outer)?;
                self.nesting.leave();
                if matches!(owner, Owner::Library(_)) && self.is_other_class(outer, name) {
                    let name = &self.unit.names[name];
                    return Err(unsupported(span, format_args!("a second class called `{name}`")));
                }
                match self.member(owner, outer, name, span)? {
                    Some(value) => return Ok(Owner::Value(value)),
                    None => name,
                }
            }
            _ => return self.looked_at(node).map(Owner::Value),
        };
        Ok(self.survey.classes.get(&name).map_or(Owner::Library(name), |&id| Owner::Class(id)))
    }

    /// Whether the class of this package is not the one that its simple name stands for.
    fn is_other_class(&self, mut package: NodeId, name: Name) -> bool {
        while let NodeKind::Member(outer, _) = self.unit.node(package).kind {
            package = outer;
        }
        let is_own = self.survey.classes.contains_key(&name);
        match self.unit.node(package).kind {
            NodeKind::Name(first) if &self.unit.names[first] == "java" => is_own,
            _ => !is_own && is_library_class(&self.unit.names[name]),
        }
    }

    /// `None` if the name can only be that of a class or a package.
    pub(super) fn member(
        &mut self,
        owner: Owner,
        node: NodeId,
        name: Name,
        span: Span,
    ) -> Result<Option<Value>> {
        let names = &self.unit.names;
        let value = match owner {
            Owner::Class(class) => return self.member_of(class, name, None, span),
            Owner::Library(class) => return Ok(self.library_field(&names[class], &names[name])),
            Owner::Value(value) => value,
        };
        let found = match value.ty.base {
            _ if value.ty.dimensions > 0 => (&names[name] == "length").then(|| {
                self.require_array(node, value, span);
                Value { expr: self.length(value), ty: INT }
            }),
            Base::Enum(class) | Base::Single(class) | Base::Object(class) => {
                let field = self.survey.fields.get(&(class, name));
                let is_own = field.is_some_and(|&it| !self.unit.fields[it].is_static);
                let value = match field.map(|&it| self.storage(it)).transpose()? {
                    Some(Storage::Cell(..)) => value,
                    Some(Storage::ByOrdinal(..)) => self.evaluated_for_ordinal(node, value),
                    _ => self.evaluated(node, value),
                };
                if is_own {
                    self.require_non_null(node, value);
                }
                self.member_of(class, name, Some(value), span)?
            }
            _ => None,
        };
        found.map(Some).ok_or_else(|| self.unknown("field", name, span))
    }

    fn library_field(&mut self, class: &str, name: &str) -> Option<Value> {
        let ty = match class {
            "System" => {
                let base = match name {
                    "in" => Base::Reader,
                    "out" => Base::Writer(Stream::Output),
                    "err" => Base::Writer(Stream::Error),
                    _ => return None,
                };
                return Some(self.marker(base));
            }
            "Boolean" if matches!(name, "TRUE" | "FALSE") => {
                let truth = self.constant((name == "TRUE").into(), Type::Bool);
                return Some(Value { ty: Base::Boxed(Type::Bool).into(), ..truth });
            }
            "Byte" => Type::I8,
            "Short" => Type::I16,
            "Integer" => Type::I32,
            "Long" => Type::I64,
            _ => return None,
        };
        match name {
            "MIN_VALUE" => Some(self.constant(ty.bounds().0 as i64, ty)),
            "MAX_VALUE" => Some(self.constant(ty.bounds().1 as i64, ty)),
            _ => None,
        }
    }

    /// A value of which only the type matters.
    pub(super) fn marker(&mut self, base: Base) -> Value {
        Value { ty: base.into(), ..self.constant(1, Type::Bool) }
    }

    fn member_of(
        &mut self,
        class: ClassId,
        name: Name,
        object: Option<Value>,
        span: Span,
    ) -> Result<Option<Value>> {
        match self.survey.fields.get(&(class, name)) {
            Some(&field) => self.field(field, object, span).map(Some),
            None => Ok(self.enum_constant(class, name)),
        }
    }

    pub(super) fn field(
        &mut self,
        id: FieldId,
        object: Option<Value>,
        span: Span,
    ) -> Result<Value> {
        let class = self.unit.fields[id].class;
        let storage = self.storage(id)?;
        if !matches!(storage, Storage::Direct(value) if self.constant_of(value).is_some()) {
            self.need_class(class);
            self.accesses.fields.entry((self.body.method, id)).or_insert(span);
            if storage.ty().dimensions == 0 && matches!(storage.ty().base, Base::Boxed(_)) {
                self.accesses.boxes.push((self.body.method, id, span));
            }
        }
        let (expr, ty) = match storage {
            Storage::Direct(value) => return Ok(value),
            Storage::ByOrdinal(table, ty) => {
                let object = object.map_or_else(|| self.this(class, span), Ok)?;
                if self.body.is_outside {
                    return Ok(Value { expr: self.chosen_cell(class, object.expr, table, ty), ty });
                }
                (Expr::Cell(table, self.ordinal(class, object.expr, Type::Index)), ty)
            }
            Storage::Cell(offset, ty) => {
                let object = object.map_or_else(|| self.this(class, span), Ok)?;
                let offset = self.program.exprs.constant(offset, Type::Index);
                (Expr::Deref(self.add(Expr::Offset(object.expr, offset), Type::Pointer)), ty)
            }
        };
        Ok(Value { expr: self.add(expr, ty.stored()), ty })
    }

    pub(super) fn this(&mut self, class: ClassId, span: Span) -> Result<Value> {
        match self.body.this {
            Some(this) if self.body.class == class => Ok(this),
            Some(_) if self.survey.is_single[class as usize] => Ok(self.sole_instance(class)),
            Some(_) => {
                Err(unsupported(span, "an inner class that uses one of several outer objects"))
            }
            None => Err(Diagnostic::error(span, "static code has no `this`")),
        }
    }

    pub(super) fn need_class(&mut self, class: ClassId) {
        if class != self.body.class {
            self.need(self.unit.class(class).static_initialiser);
        }
    }

    pub(super) fn storage(&mut self, id: FieldId) -> Result<Storage> {
        if let Some(known) = self.fields[id] {
            return Ok(known);
        }
        let (unit, field) = (self.unit, &self.unit.fields[id]);
        let (declaration, span) = (&field.declaration, field.declaration.span);
        let ty = self.declared_type(declaration)?;
        let name = &unit.names[declaration.name];
        if field.is_volatile
            && !self.survey.platform.scans.is_empty()
            && !self.is_supplied(declaration.name)
        {
            return Err(unsupported(span, "a `volatile` field that another thread may use")
                .with_help("if it is an input, name it with --scan-inputs"));
        }
        if let Some(value) = self.constant_field(id, ty)? {
            return Ok(*self.fields[id].insert(Storage::Direct(value)));
        }
        let is_unset = !declaration.is_final && declaration.value.is_none() && !self.is_set(id);
        if is_unset && ty.dimensions == 0 && matches!(ty.base, Base::Boxed(_)) {
            return Err(unsupported(span, "a boxed field without an initial value"));
        }
        self.has_unset_reader |= is_unset && ty.is(Base::Reader);
        if ty.is(Base::Digits) && !field.is_static && !self.survey.is_single[field.class as usize] {
            return Err(unsupported(span, "a line for `parseInt` in a field of several objects"));
        }
        let mut shape = Shape::Scalar(ty.stored());
        match self.class_type(field.class).base {
            _ if field.is_static => {}
            Base::Enum(class) => {
                shape = Shape::Array(shape.into(), Some(self.constants(class).len() as u64));
            }
            Base::Object(class) => {
                self.notes.has_unset_cells |= is_unset && ty.is_reference();
                let offset = self.instance_fields(class).take_while(|&other| other != id).count();
                return Ok(*self.fields[id].insert(Storage::Cell(offset as i64, ty)));
            }
            _ => {}
        }
        let variable = Variable::new(ty.variable_name(name.to_owned()), span, shape, None);
        let is_scalar = variable.scalar_type().is_some();
        let variable = self.program.variables.push(variable);
        self.notes.unset.extend(is_unset.then_some(variable));
        self.note_possible_input(variable, ty, self.is_supplied(declaration.name));
        let storage = match is_scalar {
            true => Storage::Direct(Value { expr: self.add(Expr::Var(variable), ty.stored()), ty }),
            false => Storage::ByOrdinal(variable, ty),
        };
        if let Storage::Direct(line) = storage
            && ty.is(Base::Digits)
            && !self.is_supplied(declaration.name)
        {
            let content =
                Variable::new(format!("${name}"), Span::NONE, Shape::Scalar(Type::U8), None);
            let content = Expr::Var(self.program.variables.push(content));
            let content = self.add(content, Type::U8);
            self.contents.insert(line.expr, content);
            self.has_null_line = true;
        }
        Ok(*self.fields[id].insert(storage))
    }

    pub(super) fn is_supplied(&self, field: Name) -> bool {
        self.survey.platform.inputs.iter().any(|name| *name == self.unit.names[field])
    }

    pub(super) fn instance_fields(
        &self,
        class: ClassId,
    ) -> impl Iterator<Item = FieldId> + use<'u> {
        let fields = self.unit.fields.iter().enumerate();
        fields.filter(move |(_, field)| field.class == class && !field.is_static).map(|it| it.0)
    }

    /// The value of a constant variable. Any other final field can be seen before it is set.
    fn constant_field(&mut self, id: FieldId, ty: JavaType) -> Result<Option<Value>> {
        let field = &self.unit.fields[id];
        let declaration = &field.declaration;
        let Some(node) = declaration
            .value
            .filter(|&n| declaration.is_final && ty.may_be_constant() && !self.has_effects(n))
        else {
            return Ok(None);
        };
        let this = (!field.is_static).then(|| self.receiver_stand_in(field.class));
        let method = self.unit.methods.len();
        let inside = super::Body { method, class: field.class, this, ..super::Body::default() };
        let outside = std::mem::replace(&mut self.body, inside);
        let value = self.value_as(node, ty);
        self.body = outside;
        let name = &self.unit.names[declaration.name];
        Ok(self.constant_of(value?).filter(|_| self.is_constant[node as usize]).map(|number| {
            Value { expr: self.program.exprs.named_constant(name, number, ty.stored()), ty }
        }))
    }

    /// For `this`, in an expression that is only asked whether it is constant.
    fn receiver_stand_in(&mut self, class: ClassId) -> Value {
        let ty = self.class_type(class);
        Value { expr: self.add(Expr::Cast(self.thrown), ty.stored()), ty }
    }

    /// Whether each constructor assigns the field in a statement of its own.
    fn is_set(&self, id: FieldId) -> bool {
        let (unit, field) = (self.unit, &self.unit.fields[id]);
        let name = field.declaration.name;
        let assigns = |method: &Method, statement: &Statement| {
            let StatementKind::Expression(node) = statement.kind else { return false };
            let NodeKind::Assign(None, target, _) = unit.node(node).kind else { return false };
            match unit.node(target).kind {
                NodeKind::Name(it) => {
                    it == name && method.parameters.iter().all(|it| it.name != name)
                }
                NodeKind::Member(owner, it) => {
                    it == name && matches!(unit.node(owner).kind, NodeKind::This)
                }
                _ => false,
            }
        };
        let constructors = &self.survey.methods[&(field.class, unit.class(field.class).name)];
        !field.is_static
            && constructors.iter().map(|&id| &unit.methods[id]).all(|method| {
                // Any other statement may return, or declare a local of that name.
                let mut plain = method
                    .body
                    .iter()
                    .take_while(|it| matches!(it.kind, StatementKind::Expression(_)));
                plain.any(|statement| assigns(method, statement))
            })
    }
}
