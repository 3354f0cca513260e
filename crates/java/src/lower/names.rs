//! What names stand for: locals, fields, enum constants and classes.

use wherefore_program::{Stream, Type};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::fields::Storage;
use super::types::{Base, INT, JavaType, Value};
use crate::survey::is_library_class;
use crate::syntax::tree::{ClassId, Name, NodeId, NodeKind};
use crate::{Result, unsupported};

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub name: Name,
    pub value: Value,
    /// For a caught exception: its message, if that is known.
    pub message: Option<Name>,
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
        self.unit.enclosing(self.body.class)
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
        for owner in self.static_imports(name) {
            let found = match owner {
                Owner::Class(class) => self.member_of(class, name, None, span)?,
                Owner::Library(class) => {
                    self.library_field(&self.unit.names[class], &self.unit.names[name])
                }
                Owner::Value(_) => None,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The classes from which the file may import a member of this name: first those that name it.
    pub(super) fn static_imports(&self, name: Name) -> Vec<Owner> {
        let imports = &self.unit.files[self.unit.class(self.body.class).file].imports;
        let imports = || imports.iter().filter(|it| it.is_static);
        let named = imports().filter_map(|it| match it.parts[..] {
            [.., class, member] if member == name && !it.is_wildcard => Some(class),
            _ => None,
        });
        let others =
            imports().filter(|it| it.is_wildcard).filter_map(|it| it.parts.last().copied());
        let owner = |class| {
            self.survey.classes.get(&class).map_or(Owner::Library(class), |&id| Owner::Class(id))
        };
        named.chain(others).map(owner).collect()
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
            Owner::Class(class) if &names[name] == "this" => {
                return self.this(class, span).map(Some);
            }
            Owner::Class(class) if &names[name] == "super" => {
                return match self.unit.class(class).is_interface {
                    true => self.this_as(class, span).map(Some),
                    false => Err(unsupported(span, "`super` of an outer class")),
                };
            }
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
                let field = self.survey.field_of(self.unit, class, name);
                let is_own = field.is_some_and(|it| !self.unit.fields[it].is_static);
                let value = match field.map(|it| self.storage(it)).transpose()? {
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
            "Character" => Type::U16,
            "Integer" => Type::I32,
            "Long" => Type::I64,
            _ => return None,
        };
        match name {
            "MIN_VALUE" => Some(self.constant(ty.bounds().0 as i64, ty)),
            "MAX_VALUE" => Some(self.constant(ty.bounds().1 as i64, ty)),
            "SIZE" => Some(self.constant(ty.bits().into(), Type::I32)),
            "BYTES" => Some(self.constant((ty.bits() / 8).into(), Type::I32)),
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
        let Some(id) = self.survey.field_of(self.unit, class, name) else {
            return Ok(self.enum_constant(class, name));
        };
        let is_inherited = self.unit.fields[id].class != class;
        let object = match object {
            None if is_inherited && matches!(self.storage(id)?, Storage::Cell(..)) => {
                Some(self.this(class, span)?)
            }
            _ => object,
        };
        self.field(id, object, span).map(Some)
    }

    /// `this`, as an object of one of its ancestors.
    pub(super) fn this_as(&mut self, ancestor: ClassId, span: Span) -> Result<Value> {
        let this = self.this(self.body.class, span)?;
        self.convert(this, self.class_type(ancestor), span)
    }

    pub(super) fn this(&mut self, class: ClassId, span: Span) -> Result<Value> {
        match self.body.this {
            Some(this) if self.body.class == class => Ok(this),
            Some(_) if self.is_sole(class) => self.sole_instance(class),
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
}
