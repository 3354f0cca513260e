//! Where runs start: the constructors, and then `main` or the function that the user has named.

use wherefore_program::{Action, BlockBuilder, Expr, InputSource, ProcId, Procedure, Terminator};
use wherefore_source::preprocess::Token;
use wherefore_source::{Diagnostic, Span, nearest_name};
use wherefore_system::Assumption;

use crate::Result;
use crate::declare::Body;
use crate::expression::Place;
use crate::functions::FunctionId;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, Length};

/// Its name, its type, and the length of the array as which it is declared.
pub(crate) type EntryParameter = (Option<Token>, Option<CType>, Option<Length>);

impl Lowerer<'_> {
    pub(crate) fn note_definition(
        &mut self,
        id: FunctionId,
        ty: CType,
        parameters: impl Iterator<Item = EntryParameter>,
    ) {
        self.linker.defined_types.insert(id, ty);
        if self.options.entry.as_ref() == Some(&self.functions.all[id].name) {
            self.linker.entry_parameters = parameters.collect();
        }
    }

    /// The one body of a name that an option gives.
    pub(crate) fn named_function(&self, option: &str, name: &str) -> Result<FunctionId> {
        let defined = || self.functions.all.iter().enumerate().filter(|it| it.1.body_seen);
        let mut namesakes = defined().filter(|it| it.1.name == name).map(|it| it.0);
        let error = |problem| Diagnostic::general(format!("{option}: {problem} `{name}`"));
        match (namesakes.next(), namesakes.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err(error("several files have a function")),
            _ => Err(match nearest_name(name, defined().map(|it| it.1.name.as_str())) {
                Some(other) => error("there is no body of a function")
                    .with_help(format!("the nearest name is `{other}`")),
                None => error("there is no body of a function"),
            }),
        }
    }

    /// Once all units are read.
    pub(crate) fn enter_program(&mut self) -> Result {
        for name in self.options.platform.scans.iter().chain(&self.options.platform.inits) {
            if self.functions.all.iter().any(|it| it.body_seen && it.name == *name) {
                self.named_function("--scan", name)?;
            }
        }
        for name in &self.options.interrupts {
            self.named_function("--interrupt", name)?;
            if name == self.options.entry.as_deref().unwrap_or("main") {
                return fail(Span::NONE, format!("--interrupt: runs start at `{name}`"));
            }
        }
        if let Some(name) = self.options.entry.as_deref().filter(|&name| name != "main") {
            let id = self.named_function("--entry", name)?;
            self.program.entry = Some(self.caller_of(id)?);
        } else if self.linker.foreign_mains > 1 && self.options.platform.scans.is_empty() {
            let definer = self.functions.all[self.named_function("--entry", "main")?].definer;
            if !definer.is_some_and(|it| it.is_in_main_unit) {
                return Err(Diagnostic::general("several files have a `main`")
                    .with_help("give the one with the `main` to check as the input"));
            }
        }
        self.run_constructors();
        self.list_handlers();
        Ok(())
    }

    fn is_called(&self, id: ProcId) -> bool {
        let mut actions = self.program.procedures.values().iter().flat_map(Procedure::actions);
        actions.any(|action| matches!(*action, Action::Call { callee, .. } if callee == id))
    }

    /// In the order of their priorities, and then as gcc has them if the main file comes first.
    fn run_constructors(&mut self) {
        let mut found = Vec::new();
        for function in self.functions.all.iter().filter(|it| it.body_seen) {
            if let (Some(priority), Some(definer), Some(callee)) =
                (function.constructor, function.definer, function.procedure)
            {
                let unit = (definer.unit + 1) % (self.linker.unit + 1);
                found.push((priority, unit, callee, definer.span));
            }
        }
        found.sort_unstable_by_key(|&(priority, unit, _, span)| (priority, unit, span));
        let Some(&(.., span)) = found.first() else { return };
        let mut code = BlockBuilder::default();
        for (.., callee, span) in found {
            if !self.program.procedures[callee].parameters.is_empty() {
                code.terminate(
                    Terminator::Unsupported("a constructor with parameters".into()),
                    span,
                );
                break;
            }
            code.push(Action::Call { callee, arguments: Box::default(), result: None }, span);
        }
        if self.program.entry.is_some_and(|entry| self.is_called(entry)) {
            self.obstruct(("a constructor in a program that calls its own entry".into(), span));
        }
        self.program.run_first(code, span);
    }

    /// A procedure without parameters that calls the function with any arguments.
    fn caller_of(&mut self, id: FunctionId) -> Result<ProcId> {
        let callee = self.procedure_of(id);
        let Procedure { span, ref parameters, .. } = self.program.procedures[callee];
        if parameters.is_empty() {
            return Ok(callee);
        }
        let signature = self.types.signature(self.linker.defined_types[&id]);
        let result = signature.as_ref().map_or(CType::INT, |it| it.result);
        if signature.is_some_and(|it| it.open && !it.parameters.is_empty()) {
            return fail(span, "runs cannot start at a function with variable arguments");
        }
        let caller = self.program.procedures.push(Procedure::default());
        self.body = Body { procedure: Some(caller), ..Body::default() };
        self.code = BlockBuilder::default();
        let mut arguments = Vec::new();
        if self.types.is_record(result) {
            let place = self.fresh_record(result, span)?;
            arguments.push(self.address(place));
        }
        for parameter in std::mem::take(&mut self.linker.entry_parameters) {
            arguments.push(self.any_argument(parameter, span)?);
        }
        self.code.push(Action::Call { callee, arguments: arguments.into(), result: None }, span);
        let locals = std::mem::take(&mut self.body).locals;
        let (name, blocks) = ("$entry".to_owned(), std::mem::take(&mut self.code).finish());
        self.program.procedures[caller] =
            Procedure { name, span, locals, blocks, ..Procedure::default() };
        Ok(caller)
    }

    fn holds_pointers(&self, ty: CType) -> bool {
        let element = self.types.innermost(ty);
        match self.types.record(element) {
            Some(record) => record.members.iter().any(|member| self.holds_pointers(member.ty)),
            None => self.types.pointee(element).is_some(),
        }
    }

    fn any_argument(
        &mut self,
        (name, ty, length): EntryParameter,
        span: Span,
    ) -> Result<wherefore_program::ExprId> {
        let (ty, span) = (ty.unwrap_or(CType::INT), name.map_or(span, |it| it.span));
        let name = name.map_or("", |it| self.text(it.name)).to_owned();
        let object = match (self.types.pointee(ty), length) {
            (Some(element), Some(length @ Length::Fixed(_))) => {
                self.types.array_of(element, length)
            }
            (Some(record), None) if self.types.is_record(record) => record,
            _ => ty,
        };
        let Some(shape) = self.types.shape(object).filter(|_| !self.holds_pointers(object)) else {
            let message = format!("--entry: nothing says what `{name}` may point to");
            return Err(Diagnostic::error(span, message).with_help(
                "write a function that sets it up and calls this one, and start there",
            ));
        };
        let variable = self.local(name.clone(), shape, span);
        self.types.describe(&mut self.program.variables[variable], object.unqualified());
        if self.types.scalar(object).is_none() {
            self.note_object(variable, object);
        }
        self.declare_object(variable, false, span);
        if let Some(cell) = self.types.scalar(object) {
            let target = self.node(Expr::Var(variable), cell);
            if cell != wherefore_program::Type::Opaque {
                self.code.push(
                    Action::Input { target, source: InputSource::Platform(name.into()) },
                    span,
                );
            }
            return Ok(target);
        }
        if !object.is(ty) {
            self.program.assumptions.insert(Assumption::EntryObject(name));
        }
        Ok(self.address(Place::variable(variable, self.zero)))
    }
}
