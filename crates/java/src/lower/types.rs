//! Java's types, and the conversions between them.

use wherefore_program::{Expr, ExprId, Stream, Type};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use crate::syntax::tree::{ClassId, Declaration, MethodId, Role, TypeName};
use crate::{Result, unsupported};

const PRIMITIVES: [(&str, &str, Type); 6] = [
    ("boolean", "Boolean", Type::Bool),
    ("byte", "Byte", Type::I8),
    ("short", "Short", Type::I16),
    ("char", "Character", Type::U16),
    ("int", "Integer", Type::I32),
    ("long", "Long", Type::I64),
];

/// What a class such as `Integer` holds.
pub(super) fn primitive_of(class: &str) -> Option<Type> {
    PRIMITIVES.iter().find(|known| known.1 == class).map(|known| known.2)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    Void,
    Null,
    Primitive(Type),
    /// Never null.
    Boxed(Type),
    Text,
    /// A line of input that goes to `Integer.parseInt`, held as its number.
    Digits,
    Enum(ClassId),
    /// The one instance of a class: a symbol, since its fields are globals.
    Single(ClassId),
    /// A pointer to a record. In a hierarchy, its first cell has the number of its class.
    Object(ClassId),
    /// Standard input, in any wrapping.
    Reader,
    Writer(Stream),
    /// What a `catch` took, by its number.
    Exception,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct JavaType {
    pub base: Base,
    pub dimensions: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub expr: ExprId,
    pub ty: JavaType,
}

pub(super) const BOOLEAN: JavaType = JavaType { base: Base::Primitive(Type::Bool), dimensions: 0 };
pub(super) const INT: JavaType = JavaType { base: Base::Primitive(Type::I32), dimensions: 0 };

impl From<Base> for JavaType {
    fn from(base: Base) -> Self {
        Self { base, dimensions: 0 }
    }
}

impl JavaType {
    pub(super) fn stored(self) -> Type {
        match self.base {
            _ if self.dimensions > 0 => Type::Pointer,
            Base::Primitive(ty) | Base::Boxed(ty) => ty,
            Base::Digits | Base::Exception => Type::I32,
            Base::Null | Base::Text | Base::Enum(_) | Base::Single(_) => Type::Symbol,
            Base::Object(_) => Type::Pointer,
            Base::Void | Base::Reader | Base::Writer(_) => Type::Bool,
        }
    }

    pub(super) fn is(self, base: Base) -> bool {
        self == base.into()
    }

    /// Whether it can be null.
    pub(super) fn is_reference(self) -> bool {
        matches!(self.stored(), Type::Symbol | Type::Pointer)
    }

    /// Whether a constant expression can have this type.
    pub(super) fn may_be_constant(self) -> bool {
        self.dimensions == 0 && matches!(self.base, Base::Primitive(_) | Base::Text)
    }

    /// Whether it is this type or a wider primitive, so that no boxing or unboxing is needed.
    pub(super) fn is_subtype_of(self, wanted: Self) -> bool {
        let is_boxed = |ty: Self| ty.dimensions == 0 && matches!(ty.base, Base::Boxed(_));
        self == wanted || !is_boxed(self) && !is_boxed(wanted) && self.widens_to(wanted)
    }

    /// Whether a method with such a parameter takes it. A box takes only its own primitive.
    pub(super) fn passes_as(self, wanted: Self) -> bool {
        match wanted.base {
            Base::Boxed(ty) if wanted.dimensions == 0 => {
                self.is(Base::Null) || self.primitive() == Some(ty)
            }
            _ => self.widens_to(wanted),
        }
    }

    pub(super) fn primitive(self) -> Option<Type> {
        match self.base {
            Base::Primitive(ty) | Base::Boxed(ty) if self.dimensions == 0 => Some(ty),
            _ => None,
        }
    }

    pub(super) fn number(self) -> Option<Type> {
        self.primitive().filter(|&ty| ty != Type::Bool)
    }

    pub(super) fn element(self) -> Option<Self> {
        Some(Self { dimensions: self.dimensions.checked_sub(1)?, ..self })
    }

    /// Marks as made up the variables whose values mean nothing to a reader.
    pub(super) fn variable_name(self, name: String) -> String {
        match self.base {
            Base::Reader | Base::Writer(_) | Base::Single(_) | Base::Exception => {
                format!("${name}")
            }
            _ => name,
        }
    }

    /// Whether a value of this type can be passed where `wanted` is expected.
    pub(super) fn widens_to(self, wanted: Self) -> bool {
        match (self.number(), wanted.number()) {
            (Some(from), Some(to)) => from == to || (from.bits() < to.bits() && to != Type::U16),
            _ if self.is(Base::Null) => wanted.is_reference(),
            _ => {
                self == wanted
                    || (self.primitive().is_some() && self.primitive() == wanted.primitive())
            }
        }
    }
}

impl Lowering<'_> {
    pub(super) fn resolve(&self, ty: TypeName, span: Span) -> Result<JavaType> {
        let name = &self.unit.names[ty.name];
        let base = if self.survey.exceptions.is_a(name, "Throwable") {
            Base::Exception
        } else if let Some(&class) = self.survey.classes.get(&ty.name) {
            self.class_type(class).base
        } else if let Some(known) = PRIMITIVES.iter().find(|known| known.0 == name) {
            Base::Primitive(known.2)
        } else if let Some(known) = PRIMITIVES.iter().find(|known| known.1 == name) {
            Base::Boxed(known.2)
        } else {
            match name {
                "void" => Base::Void,
                "String" => Base::Text,
                "Scanner" | "BufferedReader" | "InputStreamReader" | "InputStream" => Base::Reader,
                "float" | "double" | "Float" | "Double" => {
                    return Err(unsupported(span, "floating-point numbers"));
                }
                _ => return Err(unsupported(span, format_args!("the type `{name}`"))),
            }
        };
        Ok(JavaType { base, dimensions: ty.dimensions })
    }

    pub(super) fn declared_type(&self, declaration: &Declaration) -> Result<JavaType> {
        let ty = self.resolve(declaration.ty, declaration.span)?;
        let is_parsed = ty.is(Base::Text) && self.survey.parsed.contains(&declaration.name);
        Ok(if is_parsed { Base::Digits.into() } else { ty })
    }

    pub(super) fn class_type(&self, class: ClassId) -> JavaType {
        match self.unit.class(class).constants {
            Some(_) => Base::Enum(class),
            None if let Some(only) = self.survey.enums[class as usize] => Base::Enum(only),
            None if self.survey.hierarchy.is_related[class as usize] => Base::Object(class),
            None if self.survey.is_single[class as usize] => Base::Single(class),
            None => Base::Object(class),
        }
        .into()
    }

    pub(super) fn result_type(&self, method: MethodId) -> Result<JavaType> {
        match self.unit.methods[method].role {
            Role::Method(ty) => self.resolve(ty, self.unit.methods[method].span),
            _ => Ok(Base::Void.into()),
        }
    }

    pub(super) fn describe(&self, ty: JavaType) -> String {
        let spelling = |ty| PRIMITIVES.iter().find(|known| known.2 == ty).unwrap_or(&PRIMITIVES[5]);
        let base = match ty.base {
            Base::Void => "void",
            Base::Null => "null",
            Base::Primitive(ty) => spelling(ty).0,
            Base::Boxed(ty) => spelling(ty).1,
            Base::Text | Base::Digits => "String",
            Base::Enum(class) | Base::Single(class) | Base::Object(class) => {
                &self.unit.names[self.unit.class(class).name]
            }
            Base::Reader => "Reader",
            Base::Writer(_) => "PrintStream",
            Base::Exception => "Exception",
        };
        format!("`{base}{}`", "[]".repeat(ty.dimensions.into()))
    }

    pub(super) fn mismatch(&self, found: JavaType, wanted: &str, span: Span) -> Diagnostic {
        if found.is(Base::Digits) {
            return unsupported(span, "a line of input that is used both as a number and as text");
        }
        Diagnostic::error(span, format!("expected {wanted}, found {}", self.describe(found)))
    }

    /// Whether a class is, extends or implements another, or the elements of two arrays do.
    pub(super) fn extends(&self, own: JavaType, wanted: JavaType) -> bool {
        matches!((own.base, wanted.base), (Base::Object(a) | Base::Enum(a), Base::Object(b))
        if own.dimensions == wanted.dimensions && self.survey.hierarchy.is_a(a, b))
    }

    /// As an assignment converts.
    pub(super) fn convert(&mut self, value: Value, ty: JavaType, span: Span) -> Result<Value> {
        let fits = |to: Type| self.constant_of(value).is_some_and(|n| to.wrap(n) == n);
        let expr = match (value.ty.number(), ty.number()) {
            _ if value.ty == ty => value.expr,
            (Some(_), Some(to)) if value.ty.widens_to(ty) || fits(to) => self.cast(value.expr, to),
            _ if value.ty.is(Base::Null) && (value.ty.widens_to(ty) || ty.is(Base::Digits)) => {
                self.program.exprs.constant(0, ty.stored())
            }
            _ if value.ty.widens_to(ty) => value.expr,
            _ if self.extends(value.ty, ty) => match (value.ty.base, ty.dimensions) {
                (Base::Object(_), 0) => value.expr,
                (Base::Object(_), _) => {
                    return Err(unsupported(
                        span,
                        "an array of a subclass as one of its superclass",
                    ));
                }
                _ => {
                    return Err(unsupported(
                        span,
                        "an enum constant as a value of an interface that others implement too",
                    ));
                }
            },
            _ if value.ty.is(Base::Null) && matches!(ty.base, Base::Boxed(_)) => {
                return Err(unsupported(span, "null as a boxed number or `Boolean`"));
            }
            _ if ty.is(Base::Digits) => {
                return Err(unsupported(span, "`parseInt` of anything but a line just read"));
            }
            _ => return Err(self.mismatch(value.ty, &self.describe(ty), span)),
        };
        Ok(Value { expr, ty })
    }

    pub(super) fn cast(&mut self, expr: ExprId, to: Type) -> ExprId {
        match self.program.exprs.as_constant(expr) {
            _ if self.program.exprs.ty(expr) == to => expr,
            Some(number) => self.program.exprs.constant(to.wrap(number), to),
            None => self.add(Expr::Cast(expr), to),
        }
    }

    /// The type of an expression that gives one of two values.
    pub(super) fn common_type(&self, first: JavaType, second: JavaType) -> JavaType {
        if let (Base::Object(a), Base::Object(b), 0, 0) =
            (first.base, second.base, first.dimensions, second.dimensions)
        {
            return self.survey.hierarchy.common(a, b).map_or(first, |it| Base::Object(it).into());
        }
        match (first.widens_to(second), second.widens_to(first)) {
            (true, false) => second,
            (false, false) if first.number().is_some() && second.number().is_some() => INT,
            _ => first,
        }
    }
}
