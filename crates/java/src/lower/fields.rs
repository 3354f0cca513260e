//! Where each field is kept, and what it is called.

use wherefore_program::{Expr, Shape, Type, VarId, Variable};
use wherefore_source::Span;

use super::Lowering;
use super::types::{Base, JavaType, Value};
use crate::syntax::tree::{ClassId, Field, FieldId, Method, NodeKind, Statement, StatementKind};
use crate::{Result, unsupported};

/// The most objects that the name of a field goes through.
const MAX_HOLDERS: usize = 8;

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

impl<'u> Lowering<'u> {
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

    pub(super) fn storage(&mut self, id: FieldId) -> Result<Storage> {
        if let Some(known) = self.fields[id] {
            return Ok(known);
        }
        let field = &self.unit.fields[id];
        let (declaration, span) = (&field.declaration, field.declaration.span);
        let ty = self.declared_type(declaration)?;
        let name = self.whole_name(id);
        if field.is_volatile && !self.survey.platform.scans.is_empty() && !self.is_supplied(id) {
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
            Base::Object(class) if !self.is_sole(class) => {
                self.notes.has_unset_cells |= is_unset && ty.is_reference();
                let before =
                    self.record_fields(class).into_iter().take_while(|&other| other != id).count();
                let offset = before + usize::from(self.survey.hierarchy.is_related[class as usize]);
                return Ok(*self.fields[id].insert(Storage::Cell(offset as i64, ty)));
            }
            _ => {}
        }
        let variable = Variable::new(ty.variable_name(name.clone()), span, shape, None);
        let is_scalar = variable.scalar_type().is_some();
        let variable = self.program.variables.push(variable);
        self.notes.unset.extend(is_unset.then_some(variable));
        self.note_possible_input(variable, ty, self.is_supplied(id));
        let storage = match is_scalar {
            true => Storage::Direct(Value { expr: self.add(Expr::Var(variable), ty.stored()), ty }),
            false => Storage::ByOrdinal(variable, ty),
        };
        if let Storage::Direct(line) = storage
            && ty.is(Base::Digits)
            && !self.is_supplied(id)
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

    pub(super) fn is_supplied(&self, field: FieldId) -> bool {
        let mut inputs =
            self.survey.platform.inputs.iter().map(|it| it.trim_start_matches("this."));
        inputs.any(|name| format!(".{}.", self.whole_name(field)).contains(&format!(".{name}.")))
    }

    /// With the fields that hold its object, if that exists once: `lift.motor.on`.
    fn whole_name(&self, id: FieldId) -> String {
        let unit = self.unit;
        let holders = std::iter::successors(Some(&unit.fields[id]), |field| self.holder_of(field));
        let mut parts =
            Vec::from_iter(holders.take(MAX_HOLDERS).map(|it| &unit.names[it.declaration.name]));
        parts.reverse();
        parts.join(".")
    }

    /// The field in which the class that makes the one object with this field keeps it.
    fn holder_of(&self, inner: &Field) -> Option<&'u Field> {
        let unit = self.unit;
        let made = self.survey.hierarchy.made_as(inner.class).next().unwrap_or(inner.class);
        let name = unit.class(made).name;
        let site = self
            .survey
            .uses
            .get(&name)
            .filter(|_| !inner.is_static && self.is_sole(inner.class))?
            .first()?;
        let maker = unit.methods[site.method as usize].class;
        unit.fields.iter().find(|Field { class, declaration, is_static, .. }| {
            let value = declaration.value.map(|node| unit.node(node).kind);
            *class == maker
                && maker != made
                && (*is_static || self.is_sole(maker))
                && (matches!(value, Some(NodeKind::New(it, _)) if it == name)
                    || declaration.ty.name == name && declaration.ty.dimensions == 0)
        })
    }

    /// The fields that the record of a class has, with those of its superclasses first.
    pub(super) fn record_fields(&self, class: ClassId) -> Vec<FieldId> {
        let owners = self.survey.hierarchy.ancestors[class as usize].iter().rev();
        owners.filter(|&&it| !self.is_sole(it)).flat_map(|&it| self.instance_fields(it)).collect()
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
