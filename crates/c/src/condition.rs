//! Conditions from outside the program, read as if they stood at the end of its file.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Bindings, BlockBuilder, Condition, ConditionRequest, ExprId, Mistake, Procedure, Program,
    Region, Summary, Terminator, VarId,
};
use wherefore_source::preprocess::{Name, Punct, Token, TokenKind};

use crate::declare::Body;
use crate::lowerer::Lowerer;
use crate::scope::Entity;
use crate::types::CType;

/// Variables that are out of scope at the end of the file, by name.
type Inner = FxHashMap<Name, Vec<Entity>>;

impl Lowerer<'_> {
    pub(crate) fn compile_conditions(&mut self, request: ConditionRequest) {
        if request.texts.is_empty() {
            return;
        }
        let mut inner = self.inner_variables(&(request.locals)(&self.program));
        self.bind_other_units(&mut inner);
        let is_value = |name: &Name| match self.scopes.ordinary.get(*name) {
            Some(Entity::Global(index)) => self.globals[index].variable.is_some(),
            other => matches!(other, Some(Entity::Constant(..))),
        };
        let names = self.scopes.ordinary.names().filter(is_value).chain(inner.keys().copied());
        self.program.conditions.names = names.map(|name| self.text(name).to_owned()).collect();
        for text in request.texts {
            self.scopes.open();
            let condition = self.outside_condition(text, &inner);
            self.scopes.close();
            self.program.conditions.by_text.insert(text.clone(), condition);
        }
        self.body = Body::default();
        // A condition may be the only user of an `extern` variable.
        self.complete_globals();
    }

    fn inner_variables(&self, locals: &[VarId]) -> Inner {
        let mut inner = Inner::default();
        for &(name, entity) in &self.scopes.inner_variables {
            let is_visible = match entity {
                Entity::Local(variable, _) => locals.contains(&variable),
                Entity::Global(index) => !self.globals[index].has_linkage,
                _ => false,
            };
            if !is_visible {
                continue;
            }
            let namesakes = inner.entry(name).or_default();
            // An initialiser binds its local a second time.
            namesakes.retain(|known| {
                !matches!((known, entity), (Entity::Local(a, _), Entity::Local(b, _)) if *a == b)
            });
            namesakes.push(entity);
        }
        inner
    }

    /// A name that the main unit lacks has its meaning in the others, if they agree on one.
    fn bind_other_units(&mut self, inner: &mut Inner) {
        let mut meanings = Inner::default();
        for &(name, entity) in &self.scopes.other_units {
            let is_same = |known: &Entity| match (*known, entity) {
                (Entity::Global(a), Entity::Global(b)) => a == b,
                (Entity::Function(a, _), Entity::Function(b, _)) => a == b,
                (Entity::Constant(a, _), Entity::Constant(b, _)) => a == b,
                _ => false,
            };
            let known = meanings.entry(name).or_default();
            if known.len() < 2 && !known.iter().any(is_same) {
                known.push(entity);
            }
        }
        for (name, entities) in meanings {
            match entities[..] {
                _ if self.scopes.ordinary.get(name).is_some() => {}
                [only] => self.scopes.ordinary.bind(name, only),
                _ => inner.entry(name).or_default().extend(entities),
            }
        }
    }

    fn outside_condition(&mut self, text: &str, inner: &Inner) -> Result<Condition, Mistake> {
        let other = |error: wherefore_source::Diagnostic| Mistake::Other(error.message().into());
        let tokens = self.preprocessor.expand_text(text).map_err(other)?;
        // Any text comes back in parentheses.
        let parentheses = self.preprocessor.expand_text("").map_err(other)?;
        let tokens = self.bind_names(&tokens, inner, &parentheses)?;
        let first_temporary = self.program.variables.len();
        (self.code, self.pending) = (BlockBuilder::default(), None);
        self.body = Body { volatile_cells: Some(Vec::new()), bypassed: true, ..Body::default() };
        self.token = Token::new(TokenKind::End, Name::EMPTY, self.previous);
        self.lookahead.clear();
        self.last_unsupported = None;
        let start = self.code.mark();
        self.replay(&tokens).map_err(other)?;
        let operand = self.expression().map_err(other)?;
        if self.token.kind != TokenKind::End {
            return Err(other(self.expected("an operator")));
        }
        let value = match self.types.integer(operand.ty) {
            Some(_) => self.integer_value(operand),
            None if self.types.float(operand.ty).is_some() => self.scalar(operand).map(|it| it.0),
            None if self.types.pointee(operand.ty).is_some() => self.truth(operand),
            None => return Err(Mistake::NotAValue),
        };
        let value = value.and_then(|value| self.check_depth().map(|()| value)).map_err(other)?;
        if let Some(what) = self.last_unsupported.take() {
            return Err(Mistake::Other(format!("{what} is not supported")));
        }
        let volatile_cells = self.body.volatile_cells.take().unwrap_or_default();
        if self.code.is_at(start) {
            return Ok(Condition { value, volatile_cells });
        }
        let mut condition = self.summarise(value, first_temporary).ok_or(Mistake::HasEffects)?;
        condition.volatile_cells.extend(volatile_cells);
        Ok(condition)
    }

    /// For a condition that calls: what its code comes to, if it only computes and reads inputs.
    fn summarise(&mut self, value: ExprId, first_temporary: usize) -> Option<Condition> {
        self.code.terminate(Terminator::Return(Some(value)), self.previous);
        let blocks = &std::mem::take(&mut self.code).finish();
        let is_private = &|_: &Program, it: VarId| it.index() >= first_temporary;
        let mut summary = Summary::new(&mut self.program, true);
        let region = Region { blocks, is_private, ends: &|_, _| None };
        let value = summary.of(&region, Procedure::ENTRY, Bindings::default())?;
        Some(Condition { value, volatile_cells: summary.volatile_cells })
    }

    /// If a condition may call the function of this name: whether it is an input that needs no
    /// parentheses. Observed functions are outputs, and those of the library no part of the program.
    fn callable(&self, name: Name) -> Option<bool> {
        let Some(Entity::Function(id, ty)) = self.scopes.ordinary.get(name) else { return None };
        let (function, signature) = (&self.functions.all[id], self.types.signature(ty)?);
        let is_input = self.program.boundary.prototypes.contains_key(&function.name);
        let is_callable = (is_input || (function.definition.is_some() && !function.is_standard))
            && self.types.integer(signature.result).is_some()
            && !self.options.platform.observed.contains(&function.name);
        is_callable.then_some(is_input && signature.parameters.is_empty())
    }

    /// Brings each name into scope, if it has just one meaning. Gives the tokens with all calls spelt out.
    fn bind_names(
        &mut self,
        tokens: &[Token],
        inner: &Inner,
        parentheses: &[Token],
    ) -> Result<Vec<Token>, Mistake> {
        let (mut is_member, mut spelt) = (false, Vec::new());
        for (at, &token) in tokens.iter().enumerate() {
            spelt.push(token);
            let is_name = token.kind == TokenKind::Identifier && self.keywords.of(token).is_none();
            let selects = token.is(Punct::Dot) || token.is(Punct::Arrow);
            if token.is(Punct::OpenBrace) {
                return Err(Mistake::HasEffects);
            } else if std::mem::replace(&mut is_member, selects)
                || !is_name
                || self.scopes.ordinary.get_here(token.name).is_some()
            {
                continue;
            }
            let is_called = tokens.get(at + 1).is_some_and(|it| it.is(Punct::OpenParen));
            match self.callable(token.name) {
                Some(_) if is_called => continue,
                Some(true) if !inner.contains_key(&token.name) => {
                    spelt.extend(parentheses);
                    continue;
                }
                _ => {}
            }
            let text = self.text(token.name).to_owned();
            // A library's function does not hide a variable that is called `index` or `time`.
            let outer = self.scopes.ordinary.get(token.name);
            let outer = outer.filter(|entity| !matches!(entity, Entity::Function(..)));
            let entity = match (outer, inner.get(&token.name).map_or(&[][..], Vec::as_slice)) {
                (Some(only), []) | (None, &[only]) => only,
                (None, []) if text == "true" || text == "false" => Entity::Constant(
                    self.constant((text == "true").into(), self.types.int()),
                    CType::INT,
                ),
                (None, []) => return Err(Mistake::UnknownName(text)),
                _ => return Err(Mistake::AmbiguousName(text)),
            };
            self.scopes.ordinary.bind(token.name, entity);
        }
        Ok(spelt)
    }
}
