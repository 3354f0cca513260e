//! Calls of the file's own methods and constructors.

use wherefore_program::{Action, CompareOp, ProcId};
use wherefore_source::{Diagnostic, Span};

use super::jumps::Exit;
use super::names::Owner;
use super::types::{Base, JavaType, Value};
use super::{ERROR_FUNCTION, Lowering};
use crate::survey::is_library_class;
use crate::syntax::tree::{ClassId, Method, MethodId, Name, NodeId, NodeKind, Role, StatementKind};
use crate::{Result, unsupported};

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        id: NodeId,
        callee: NodeId,
        arguments: &[NodeId],
    ) -> Result<Value> {
        let (span, class) = (self.span(id), self.body.class);
        let (outer, name) = match self.unit.node(callee).kind {
            NodeKind::Name(name) => (None, name),
            NodeKind::Member(outer, name) => (Some(outer), name),
            NodeKind::This => {
                return self.invoke(class, self.unit.class(class).name, None, arguments, span);
            }
            _ => return self.construct_superclass(arguments, span),
        };
        let text = &self.unit.names[name];
        if text == ERROR_FUNCTION {
            if let Some(outer) = outer
                && let Owner::Value(receiver) = self.owner(outer)?
            {
                self.evaluated(outer, receiver);
            }
            return self.numbered_error(arguments, span);
        }
        let (survey, unit) = (self.survey, self.unit);
        let declares = |class: ClassId| {
            survey.is_declared[name.index()] && !survey.methods_of(unit, class, name).is_empty()
        };
        let Some(outer) = outer else {
            // A method that a class inherits hides those of the classes around it.
            let inherits = |class| match text {
                "toString" | "equals" | "hashCode" => true,
                "name" | "ordinal" | "compareTo" | "values" | "valueOf" => {
                    self.unit.class(class).constants.is_some()
                }
                _ => false,
            };
            let home = self.enclosing().find(|&class| declares(class) || inherits(class));
            if home.is_some_and(|home| home != class && !declares(home)) {
                return Err(unsupported(span, format_args!("`{text}` of an outer class")));
            }
            for owner in if home.is_none() { self.static_imports(name) } else { Vec::new() } {
                match owner {
                    Owner::Class(class) if declares(class) => {
                        return self.invoke(class, name, None, arguments, span);
                    }
                    Owner::Library(class) if is_library_class(&unit.names[class]) => {
                        return self.library_function(id, class, text, arguments);
                    }
                    _ => {}
                }
            }
            return match (home.filter(|&home| declares(home)), self.body.this) {
                (Some(class), _) => self.invoke(class, name, None, arguments, span),
                (None, Some(this)) if !matches!(text, "values" | "valueOf") => {
                    self.library_method(id, this, text, arguments)
                }
                (None, _) => self.enum_function(class, name, arguments, span),
            };
        };
        match self.owner(outer)? {
            Owner::Class(class) if declares(class) => {
                self.invoke(class, name, None, arguments, span)
            }
            Owner::Class(class) => self.enum_function(class, name, arguments, span),
            Owner::Library(class) => self.library_function(id, class, text, arguments),
            Owner::Value(receiver) => {
                let receiver = self.kept(receiver, arguments);
                match receiver.ty.base {
                    Base::Enum(class) | Base::Single(class) | Base::Object(class)
                        if receiver.ty.dimensions == 0 && declares(class) =>
                    {
                        let receiver = self.evaluated(outer, receiver);
                        let (method, mut values) =
                            self.resolve_call(class, name, arguments, span)?;
                        if !self.unit.methods[method].is_static {
                            self.require_receiver(id, receiver, &mut values);
                        }
                        match self.unit.node(outer).kind {
                            NodeKind::Super => {
                                self.call_method(method, Some(receiver), &values, span)
                            }
                            NodeKind::Member(_, word) if &unit.names[word] == "super" => {
                                self.call_method(method, Some(receiver), &values, span)
                            }
                            _ => {
                                self.observe_call(class, method, &values, span);
                                self.dispatch(class, method, receiver, &values, span)
                            }
                        }
                    }
                    Base::Writer(stream) => self.print(stream, text, arguments, span),
                    _ => self.library_method(id, receiver, text, arguments),
                }
            }
        }
    }

    fn enum_function(
        &mut self,
        class: ClassId,
        name: Name,
        arguments: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let is_enum = self.unit.class(class).constants.is_some();
        match (&self.unit.names[name], arguments) {
            ("values", []) if is_enum => self.all_constants(class, span),
            ("valueOf", &[text]) if is_enum => self.constant_by_name(class, text),
            _ => Err(self.unknown("method", name, span)),
        }
    }

    pub(super) fn invoke(
        &mut self,
        class: ClassId,
        name: Name,
        receiver: Option<Value>,
        nodes: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let (method, arguments) = self.resolve_call(class, name, nodes, span)?;
        self.observe_call(class, method, &arguments, span);
        let Method { role, is_static, .. } = self.unit.methods[method];
        let may_vary = self.survey.hierarchy.is_related[class as usize]
            || self.unit.class(class).constants.is_some();
        if matches!(role, Role::Method(_)) && !is_static && may_vary {
            let receiver = receiver.map_or_else(|| self.this(class, span), Ok)?;
            return self.dispatch(class, method, receiver, &arguments, span);
        }
        self.call_method(method, receiver, &arguments, span)
    }

    /// The method that is called, and its arguments.
    fn resolve_call(
        &mut self,
        class: ClassId,
        name: Name,
        nodes: &[NodeId],
        span: Span,
    ) -> Result<(MethodId, Vec<Value>)> {
        let values = self.values(nodes)?;
        let (method, parameters) = self.overload(class, name, &values, span)?;
        let mut arguments = Vec::with_capacity(values.len());
        for (value, ty) in values.into_iter().zip(parameters) {
            arguments.push(self.convert(value, ty, span)?);
        }
        Ok((method, arguments))
    }

    /// The most specific method that takes these values, with the types of its parameters.
    fn overload(
        &self,
        class: ClassId,
        name: Name,
        values: &[Value],
        span: Span,
    ) -> Result<(MethodId, Vec<JavaType>)> {
        let (unit, mut overloads) = (self.unit, self.survey.methods_of(self.unit, class, name));
        if overloads.len() > 1 {
            overloads.retain(|&id| self.survey.may_call(unit, self.body.class, &unit.methods[id]));
        }
        let is_subtype = |a: JavaType, b| a.is_subtype_of(b) || self.extends(a, b);
        let mut candidates = Vec::new();
        for &method in &overloads {
            let parameters = self.unit.methods[method].parameters.iter();
            let types = parameters.map(|it| self.declared_type(it)).collect::<Result<Vec<_>>>()?;
            if types.len() == values.len()
                && (overloads.len() == 1
                    || values
                        .iter()
                        .zip(&types)
                        .all(|(it, &ty)| it.ty.passes_as(ty) || self.extends(it.ty, ty)))
            {
                candidates.push((method, types));
            }
        }
        // Java looks at the methods that need boxing or unboxing only if there is no other.
        let is_strict = |it: &(MethodId, Vec<JavaType>)| {
            values.iter().zip(&it.1).all(|(value, &ty)| is_subtype(value.ty, ty))
        };
        if candidates.iter().any(is_strict) {
            candidates.retain(is_strict);
        }
        let mut best = candidates.iter().filter(|own| {
            candidates
                .iter()
                .all(|other| own.1.iter().zip(&other.1).all(|(&a, &b)| is_subtype(a, b)))
        });
        let name = &self.unit.names[name];
        match (best.next(), best.next()) {
            (Some(only), None) => Ok(only.clone()),
            _ if candidates.is_empty() => {
                Err(Diagnostic::error(span, format!("no `{name}` takes these arguments")))
            }
            _ => Err(unsupported(
                span,
                format_args!("this choice between the overloads of `{name}`"),
            )),
        }
    }

    pub(super) fn call_method(
        &mut self,
        id: MethodId,
        receiver: Option<Value>,
        values: &[Value],
        span: Span,
    ) -> Result<Value> {
        let method = &self.unit.methods[id];
        let mut arguments = Vec::with_capacity(values.len() + 1);
        if !method.is_static && !self.is_sole(method.class) {
            arguments.push(receiver.map_or_else(|| self.this(method.class, span), Ok)?.expr);
        }
        let is_scanned = self.survey.is_scanned(id);
        for value in values {
            if value.ty.is(Base::Digits) && !is_scanned {
                arguments.push(self.content_of(value.expr));
            }
            arguments.push(value.expr);
        }
        let ty = self.result_type(id)?;
        let result = (ty.base != Base::Void).then(|| self.temporary(ty));
        let (callee, arguments) = (ProcId::from(id), arguments.into());
        self.body
            .blocks
            .push(Action::Call { callee, arguments, result: result.map(|r| r.0) }, span);
        self.need(id);
        self.need_class(method.class);
        if self.may_throw.contains(&method.name) {
            let has_thrown = self.compare_with(CompareOp::NotEqual, self.thrown, 0);
            let returned = self.when(has_thrown, Span::NONE);
            self.leave(Exit::Throw, Span::NONE);
            self.body.blocks.enter(returned);
        }
        Ok(result.map_or_else(|| self.marker(Base::Void), |result| result.1))
    }

    pub(super) fn need(&mut self, method: MethodId) {
        if let Some(needs) = self.needs.get_mut(self.body.method)
            && needs.last() != Some(&method)
        {
            needs.push(method);
        }
    }

    pub(super) fn create(
        &mut self,
        class: Name,
        arguments: &[NodeId],
        span: Span,
    ) -> Result<Value> {
        let ty =
            self.resolve(crate::syntax::tree::TypeName { name: class, dimensions: 0 }, span)?;
        let (id, object) = match (ty.base, arguments) {
            (Base::Single(id) | Base::Object(id), _) => (id, self.new_object(id, span)?),
            (Base::Reader, &[node, ref options @ ..])
                if let source = self.value(node)?
                    && source.ty == ty =>
            {
                let is_plain = |&option: &NodeId| match self.unit.node(option).kind {
                    NodeKind::Int(size) => size > 0,
                    NodeKind::Text(name) | NodeKind::Member(_, name) => {
                        ["UTF-8", "UTF_8"].contains(&&self.unit.names[name])
                            && !self.has_effects(option)
                    }
                    _ => false,
                };
                if let Some(&option) = options.iter().find(|option| !is_plain(option)) {
                    let what = "an argument of a reader other than UTF-8 or a literal size";
                    return Err(unsupported(self.span(option), what));
                }
                let source = self.evaluated(node, source);
                if self.has_unset_reader {
                    let is_null = self.not(source.expr);
                    self.in_case(is_null, |this| this.library_throws("NullPointerException", span));
                }
                return Ok(self.marker(Base::Reader));
            }
            (Base::Reader, _) => return Err(unsupported(span, "input that is not `System.in`")),
            (Base::Exception, _) => return Err(unsupported(span, "an exception kept for later")),
            _ => return Err(unsupported(span, format_args!("`new` of {}", self.describe(ty)))),
        };
        self.invoke(id, class, Some(object), arguments, span)?;
        Ok(object)
    }

    /// Constructs the superclass and runs the initialisers of the fields, unless the constructor's first
    /// statement does, or hands over to another constructor.
    pub(super) fn initialise_instance(&mut self, constructor: &Method) -> Result<()> {
        let unit = self.unit;
        let called = constructor.body.first().and_then(|first| {
            let StatementKind::Expression(node) = first.kind else { return None };
            let NodeKind::Call(callee, _) = unit.node(node).kind else { return None };
            Some(unit.node(callee).kind)
        });
        match called {
            Some(NodeKind::This | NodeKind::Super) => Ok(()),
            _ => self.construct_superclass(&[], constructor.span).map(drop),
        }
    }

    /// `super(...)`, which the initialisers of the fields follow.
    fn construct_superclass(&mut self, arguments: &[NodeId], span: Span) -> Result<Value> {
        let (unit, class) = (self.unit, self.body.class);
        match self.survey.hierarchy.parents[class as usize] {
            Some(parent) => {
                let this = self.this_as(parent, span)?;
                self.invoke(parent, unit.class(parent).name, Some(this), arguments, span)?
            }
            None => self.discard(arguments)?,
        };
        let initialiser = unit.class(class).instance_initialiser;
        if !unit.methods[initialiser].body.is_empty() {
            self.call_method(initialiser, None, &[], span)?;
        }
        Ok(self.marker(Base::Void))
    }
}
