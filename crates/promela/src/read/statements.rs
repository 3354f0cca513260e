//! Statements.

use wherefore_source::{Diagnostic, Span};

use super::declarations::allocate;
use super::flow::{Label, Shape};
use super::tokens::spelled;
use super::{Class, Parsed, Reader, Token};
use crate::program::{Action, Exclusive, Expr, Operator, Place, Probe, Receive, Run, Send};

/// Whether a label marks an end, an acceptance or progress.
pub(super) fn is_special(label: &str) -> bool {
    ["end", "accept", "progress"].iter().any(|prefix| label.starts_with(prefix))
}

/// A statement starts its process first. That is right if it evaluates its `run` in any case, and
/// does not otherwise ask how many processes there are.
fn always_runs(action: &mut Action) -> bool {
    let (mut counts, mut is_conditional) = (0, false);
    for operand in action.operands() {
        operand.walk(&mut |part| match part {
            Expr::Probe(probe) if **probe == Probe::ProcessCount => counts += 1,
            Expr::If(_) | Expr::Binary(Operator::And | Operator::Or, _) => is_conditional = true,
            _ => {}
        });
    }
    counts == 1 && !is_conditional
}

impl Reader {
    fn is_at_sequence_end(&self) -> bool {
        matches!(&*self.peek(0).text, "}" | "::" | "fi" | "od" | "")
    }

    pub(super) fn sequence(&mut self) -> Parsed<()> {
        while self.accept(";") {}
        loop {
            self.nested(Self::guarded_statement)?;
            let after_brace = self
                .behind
                .last()
                .is_some_and(|last| matches!(&*last.text, "}" | "fi" | "od" | "else"));
            let mut is_apart = after_brace || self.peek(0).starts_line;
            while self.accept(";") || self.accept("->") {
                is_apart = true;
            }
            if self.is_at_sequence_end() {
                return Ok(());
            } else if !is_apart {
                return Err(self.expected("`;`"));
            }
        }
    }

    fn guarded_statement(&mut self) -> Parsed<()> {
        let (first, later) = (self.body().tail, self.body().nodes.len());
        self.statement()?;
        let mut nesting = self.nesting;
        while self.accept("unless") {
            nesting.enter(self.last_span())?;
            self.escape(first, later)?;
        }
        Ok(())
    }

    /// Reads labels, and says whether there were any, and whether one of them is special.
    fn labels(&mut self) -> Parsed<Option<bool>> {
        let mut found = None;
        while self.peek(0).is_name() && &*self.peek(1).text == ":" && !self.is_at_remote_variable()
        {
            let (name, body) = (self.next(), self.body());
            let expansion = body.expansions.last().map_or(0, |open| open.0);
            let namesakes = body.labels_by_name.entry(name.text.clone()).or_default();
            if namesakes.iter().any(|&other| body.labels[other].expansion == expansion) {
                return Err(Diagnostic::error(name.span, "this label is declared twice"));
            }
            namesakes.push(body.labels.len());
            found = found.max(Some(is_special(&name.text)));
            body.labels.push(Label { name, node: body.tail, expansion });
            self.next();
        }
        Ok(found)
    }

    fn is_at_remote_variable(&self) -> bool {
        let owner = self.proctype_named(&self.peek(0).text);
        let is_other = owner.is_some() && owner != self.body.as_ref().map(|body| body.proctype);
        let mut variables = self.program.variables.iter();
        is_other
            && variables
                .any(|known| known.owner == owner && known.member.name == *self.peek(2).text)
    }

    pub(super) fn statement(&mut self) -> Parsed<()> {
        let labelled = self.labels()?;
        let (token, last) = (self.peek(0).clone(), self.last_span());
        let (word, span) = (&*token.text, token.span);
        if labelled.is_some() && (self.is_at_sequence_end() || self.is_at(";")) {
            return self.step(Action::SKIP, "skip", last);
        }
        self.behind.drain(..self.behind.len().saturating_sub(1));
        match word {
            "if" | "do" => {
                self.next();
                self.expect("::")?;
                self.choice(word == "do", span, |reader, _| {
                    reader.sequence()?;
                    Ok(reader.accept("::")
                        || reader.expect(if word == "do" { "od" } else { "fi" }).map(|()| false)?)
                })
            }
            "{" => self.block("{", span),
            "atomic" | "d_step" if self.accept(word) => self.block(word, span),
            "for" if self.accept(word) => self.for_loop(span),
            "select" if self.accept(word) => self.select(span),
            "goto" | "break" => self.goto(labelled == Some(true)),
            "xr" | "xs" if self.peek(1).is_name() => self.exclusive(),
            _ if self.is_at_mtype_constants() => self.mtype_constants(),
            _ if self.is_at_declaration() => {
                let steps = self.declaration()?;
                steps
                    .into_iter()
                    .try_for_each(|(action, text, span)| self.finish(action, &text, span))
            }
            _ if self.inlines.contains_key(word) => self.call(None),
            _ => {
                let start = self.behind.len();
                let Some(action) = self.action()? else { return Ok(()) };
                self.finish(action, &spelled(&self.behind[start..]), span)
            }
        }
    }

    fn finish(&mut self, mut action: Action, text: &str, span: Span) -> Parsed<()> {
        if let Some(run) = self.run.take() {
            if action.may_block()
                && !matches!(&action, Action::Guard(it) if *it == Self::youngest_pid())
                || !always_runs(&mut action)
            {
                let message = "`run` is not supported in a condition, a message or a conditional part of an expression";
                return Err(Diagnostic::error(span, message));
            }
            let then = if action.may_block() { Action::SKIP } else { action };
            action = Action::Run(Box::new(Run { then, ..run }));
        }
        if self.body().is_claim
            && matches!(action, Action::Send(_) | Action::Receive(_) | Action::SetPriority(..))
        {
            return Err(Diagnostic::error(
                span,
                "a never claim can only watch channels and processes",
            ));
        }
        let is_true = matches!(&action, Action::Guard(Expr::Constant(value)) if *value != 0);
        self.step(if is_true { Action::SKIP } else { action }, text, span)
    }

    fn goto(&mut self, has_special_label: bool) -> Parsed<()> {
        let keyword = self.next();
        if has_special_label {
            // A process must be able to stand at such a label.
            self.step(Action::SKIP, &keyword.text, keyword.span)?;
        }
        if &*keyword.text == "break" {
            let outside = || Diagnostic::error(keyword.span, "this `break` is in no loop");
            let exit = *self.body().exits.last().ok_or_else(outside)?;
            return self.jump(exit, "break", keyword.span).map(drop);
        }
        let name = self.name()?;
        let node = self.append(&format!("goto {}", name.text), keyword.span, Shape::Jump)?;
        let body = self.body();
        body.gotos.push((name, node, body.expansions.iter().map(|open| open.0).collect()));
        Ok(())
    }

    fn exclusive(&mut self) -> Parsed<()> {
        let keyword = self.next();
        for channel in self.list(|reader| reader.reference()?.channel())? {
            let offset = allocate(&mut self.area().size, 1, keyword.span)?;
            let proctype = self.body().proctype as usize;
            self.program.proctypes[proctype].exclusive.push(Exclusive {
                channel,
                is_sender: &*keyword.text == "xs",
                offset,
            });
        }
        Ok(())
    }

    /// Reads the body of an inline in place of its call. `return` in it sets `result`.
    fn call(&mut self, result: Option<Place>) -> Parsed<()> {
        let name = self.next();
        let (inline, arguments) = (self.inlines[&*name.text].clone(), self.unread_arguments()?);
        if arguments.len() != inline.parameters.len() {
            let message = format!(
                "`{}` has {} parameters, but is given {}",
                name.text,
                inline.parameters.len(),
                arguments.len()
            );
            return Err(Diagnostic::error(name.span, message));
        }
        let mut tokens = Vec::new();
        for token in inline.body {
            match inline.parameters.iter().position(|parameter| **parameter == *token.text) {
                None => tokens.push(token),
                Some(index) => {
                    tokens.extend(arguments[index].iter().enumerate().map(|(at, argument)| Token {
                        span: token.span,
                        starts_line: at == 0 && token.starts_line,
                        after_space: if at == 0 { token.after_space } else { argument.after_space },
                        ..argument.clone()
                    }))
                }
            }
        }
        if tokens.len() > 1 << 22 {
            return Err(Diagnostic::error(
                name.span,
                "with its arguments written out, this inline is too large",
            ));
        }
        self.insert(tokens);
        let body = self.body();
        body.expansions.push((body.nodes.len(), result));
        self.block("{", name.span)?;
        self.body().expansions.pop();
        Ok(())
    }

    fn unread_arguments(&mut self) -> Parsed<Vec<Vec<Token>>> {
        self.expect("(")?;
        let (depth, mut arguments) = (self.brackets, vec![Vec::new()]);
        while !(self.brackets == depth && self.accept(")")) {
            if self.peek(0).class == Class::End {
                return Err(self.expected("`)`"));
            } else if self.brackets == depth && self.accept(",") {
                arguments.push(Vec::new());
            } else if let Some(last) = arguments.last_mut() {
                last.push(self.next());
            }
        }
        arguments.pop_if(|last| last.is_empty());
        Ok(arguments)
    }

    /// Gives nothing for the call of an inline, which has added its own statements.
    fn action(&mut self) -> Parsed<Option<Action>> {
        let token = self.peek(0).clone();
        let word = &*token.text;
        Ok(Some(match word {
            _ if self.is_at_variable() => return self.action_on_variable(),
            "else" if self.accept(word) => Action::Else,
            "assert" if self.accept(word) => self.assertion(token.span)?,
            "printf" | "printm" if self.accept(word) => {
                Action::Evaluate(self.between("(", ")", Self::printed)?)
            }
            "set_priority" if self.accept(word) => {
                let operands =
                    self.between("(", ")", |reader| reader.list(Self::expression))?.try_into();
                let operands = operands.map_err(|_| {
                    Diagnostic::error(token.span, "this takes a pid and a priority")
                })?;
                Action::SetPriority(Box::new(operands), true)
            }
            "_" | "_priority"
                if &*self.peek(1).text == "=" && self.accept(word) && self.accept("=") =>
            {
                match word {
                    "_" => Action::Evaluate(vec![self.expression()?]),
                    _ => Action::SetPriority(Box::new([Expr::Pid, self.expression()?]), false),
                }
            }
            "return" if self.accept(word) => {
                let result = self.body().expansions.last().and_then(|open| open.1.clone());
                let stray = || {
                    Diagnostic::error(token.span, "`return` needs an inline whose call is assigned")
                };
                Action::Assign(result.ok_or_else(stray)?, self.expression()?)
            }
            _ => Action::Guard(self.expression()?),
        }))
    }

    fn assertion(&mut self, span: Span) -> Parsed<Action> {
        let condition = self.expression()?;
        // `assert(false)` says that it is never reached.
        if condition.constant() == Some(0) || self.body().is_claim {
            return Ok(Action::Assert(condition, None));
        }
        self.program.assertions.push(span);
        Ok(Action::Assert(condition, Some(self.program.assertions.len() as u32 - 1)))
    }

    /// Nothing is printed, so only the arguments that may have no value are kept.
    fn printed(&mut self) -> Parsed<Vec<Expr>> {
        let argument = |reader: &mut Self| match reader.peek(0).class {
            Class::String => {
                reader.next();
                Ok(Vec::new())
            }
            _ => reader.sent(),
        };
        let mut values = self.list(argument)?.concat();
        values.retain(Expr::may_fail);
        Ok(values)
    }

    fn action_on_variable(&mut self) -> Parsed<Option<Action>> {
        let reference = self.reference()?;
        let is_poll = (1..3)
            .find(|&at| &*self.peek(at).text != "?")
            .is_some_and(|at| &*self.peek(at).text == "[");
        Ok(Some(if self.accept("=") {
            if self.inlines.contains_key(&*self.peek(0).text) {
                return self.call(Some(reference.scalar()?)).map(|()| None);
            }
            self.check_value_for(&reference)?;
            Action::Assign(reference.scalar()?, self.expression()?)
        } else if self.is_at("++") || self.is_at("--") {
            let change = if &*self.next().text == "++" { 1 } else { -1 };
            Self::change(reference.scalar()?, change)
        } else if self.continues_with("!") && self.accept("!") {
            let (channel, is_sorted) = (reference.channel()?, self.accept_adjacent("!"));
            Action::Send(Box::new(Send { channel, is_sorted, values: self.message(Self::sent)? }))
        } else if !is_poll && self.accept("?") {
            let (channel, is_random, keeps) =
                (reference.channel()?, self.accept_adjacent("?"), self.accept("<"));
            let fields = self.message(Self::received)?;
            keeps.then(|| self.expect(">")).transpose()?;
            Action::Receive(Box::new(Receive { channel, fields, is_random, keeps }))
        } else {
            let first = self.value_of(reference)?;
            Action::Guard(self.rest_of_expression(first, 0)?)
        }))
    }

    pub(super) fn change(place: Place, by: i32) -> Action {
        Action::Assign(place.clone(), Expr::binary(Operator::Add, place.read(), Expr::Constant(by)))
    }

    /// Reads something, and also gives its text.
    pub(super) fn with_text<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, String, Span)> {
        let (start, span) = (self.behind.len(), self.peek(0).span);
        let value = read(self)?;
        if self.run.is_some() {
            return Err(Diagnostic::error(span, "`run` cannot stand here"));
        }
        Ok((value, spelled(&self.behind[start..]), span))
    }
}
