//! Statements, apart from `switch` and those that jump.

use wherefore_program::{BlockId, ErrorKind};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::faults::Ending;
use super::jumps::{Exit, Frame};
use super::names::Local;
use crate::Result;
use crate::syntax::tree::{Declaration, Loop, Name, NodeId, Statement, StatementKind};

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[Statement]) -> Result<()> {
        let outer = self.body.scope.len();
        let end = statements.last().map_or(0, |last| last.span.end);
        for statement in statements {
            self.statement(statement)?;
            self.separate_trimmed(statement, end)?;
        }
        self.body.scope.truncate(outer);
        Ok(())
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        self.labelled_statement(statement, None)
    }

    fn labelled_statement(&mut self, statement: &Statement, label: Option<Name>) -> Result<()> {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Expression(node) => self.effect(*node),
            StatementKind::Locals(locals) => locals.iter().try_for_each(|it| self.define(it)),
            StatementKind::InitialiseField(id) => {
                let place = self.field(*id, None, span)?;
                self.note_assignment(place, true);
                let value = self.unit.fields[*id].declaration.value;
                let value = value.filter(|_| self.constant_of(place).is_none());
                value.map_or(Ok(()), |value| self.store(place, value, span))
            }
            StatementKind::Block(statements) => self.block(statements),
            StatementKind::If(arms, otherwise) => self.if_chain(arms, otherwise.as_deref()),
            StatementKind::Loop(parts) => self.plain_loop(parts, label),
            StatementKind::ForEach(parts, array) => {
                self.for_each(&parts.0, *array, &parts.1, label)
            }
            StatementKind::Switch(switch) => self.switch_statement(*switch),
            StatementKind::Labelled(label, inner) => {
                let end = self.body.blocks.new_block();
                self.body.frames.push(Frame::Label(*label, end));
                self.labelled_statement(inner, Some(*label))?;
                self.body.frames.pop();
                self.body.blocks.enter(end);
                Ok(())
            }
            StatementKind::Break(label) => self.jump(*label, false, span),
            StatementKind::Continue(label) => self.jump(*label, true, span),
            StatementKind::Yield(value) => self.yield_value(*value, span),
            StatementKind::Return(value) => {
                let ty = self.result_type(self.body.method)?;
                let mut value = value.map(|value| self.value_as(value, ty)).transpose()?;
                if self.body.frames.iter().any(|frame| matches!(frame, Frame::Finally(_))) {
                    value = value.map(|value| self.snapshot(value, span));
                }
                self.leave(Exit::Return(value.map(|value| value.expr)), span);
                Ok(())
            }
            StatementKind::Throw(throw) => self.throw(*throw, span),
            StatementKind::Try(parts) => self.try_statement(parts, span),
            StatementKind::Assert(condition, message) => {
                let holds = self.condition(*condition)?;
                let fails = self.not(holds);
                let rest = self.when(fails, span);
                message.map_or(Ok(()), |message| self.discard_as(message, true))?;
                let class = "AssertionError";
                let kind = match self.is_watched(class) {
                    true => ErrorKind::Exception(class.into()),
                    false => ErrorKind::Assertion,
                };
                let error = self.error(kind, None, span);
                self.raise(class, Ending::Error(error), span);
                self.body.blocks.enter(rest);
                Ok(())
            }
        }
    }

    pub(super) fn define(&mut self, declaration: &Declaration) -> Result<()> {
        let Declaration { name, span, .. } = *declaration;
        let is_inferred = &self.unit.names[declaration.ty.name] == "var";
        let Some(node) = declaration.value else {
            let ty = self.declared_type(declaration)?;
            self.declare(name, span, ty);
            return Ok(());
        };
        let whole = span.to(self.span(node));
        let value = if is_inferred {
            self.value(node)?
        } else if declaration.is_final && !self.has_effects(node) {
            self.value_as(node, self.declared_type(declaration)?)?
        } else {
            let place = self.declare(name, span, self.declared_type(declaration)?);
            return self.store(place, node, whole);
        };
        if declaration.is_final && self.is_constant[node as usize] && value.ty.may_be_constant() {
            self.body.scope.push(Local { name, value, message: None });
        } else {
            let place = self.declare(name, span, value.ty);
            self.assign(place.expr, value.expr, whole);
        }
        Ok(())
    }

    fn if_chain(
        &mut self,
        arms: &[(NodeId, Statement)],
        otherwise: Option<&Statement>,
    ) -> Result<()> {
        let mut end = None;
        for (index, (condition, then)) in arms.iter().enumerate() {
            let test = self.condition(*condition)?;
            let next = self.when(test, self.span(*condition));
            self.statement(then)?;
            let is_last = otherwise.is_none() && index + 1 == arms.len();
            if !is_last && self.body.blocks.is_open() {
                let end = *end.get_or_insert_with(|| self.body.blocks.new_block());
                self.body.blocks.goto(end);
            }
            self.body.blocks.enter(next);
        }
        otherwise.map_or(Ok(()), |otherwise| self.statement(otherwise))?;
        end.into_iter().for_each(|end| self.body.blocks.enter(end));
        Ok(())
    }

    fn plain_loop(&mut self, parts: &Loop, label: Option<Name>) -> Result<()> {
        let outer = self.body.scope.len();
        parts.start.iter().try_for_each(|statement| self.statement(statement))?;
        self.accesses.looping.insert(self.body.method);
        let [head, body, next, end] = [(); 4].map(|()| self.body.blocks.new_block());
        self.body.blocks.goto(if parts.tests_first { head } else { body });
        self.body.blocks.enter(head);
        if let Some(condition) = parts.condition {
            let test = self.condition(condition)?;
            if self.program.exprs.as_constant(test) != Some(1) {
                self.body.blocks.branch(test, body, end, self.span(condition));
            }
        }
        self.body.blocks.enter(body);
        self.loop_body(&parts.body, label, [next, end])?;
        self.body.blocks.enter(next);
        self.block(&parts.updates)?;
        self.body.blocks.goto(head);
        self.body.blocks.enter(end);
        self.body.scope.truncate(outer);
        Ok(())
    }

    fn loop_body(
        &mut self,
        body: &Statement,
        label: Option<Name>,
        [next, end]: [BlockId; 2],
    ) -> Result<()> {
        self.body.frames.push(Frame::Loop { label, next, end });
        self.statement(body)?;
        self.body.frames.pop();
        Ok(())
    }

    fn for_each(
        &mut self,
        variable: &Declaration,
        array: NodeId,
        body: &Statement,
        label: Option<Name>,
    ) -> Result<()> {
        let (span, node, array) = (self.span(array), array, self.looked_at(array)?);
        self.require_array(node, array, span);
        let array = self.snapshot(array, span);
        self.for_each_cell(array, span, |this, cell, targets| {
            let is_inferred = &this.unit.names[variable.ty.name] == "var";
            let ty = if is_inferred { cell.ty } else { this.declared_type(variable)? };
            let value = this.convert(cell, ty, span)?;
            let outer = this.body.scope.len();
            let place = this.declare(variable.name, variable.span, ty);
            this.assign(place.expr, value.expr, span);
            this.loop_body(body, label, targets)?;
            this.body.scope.truncate(outer);
            Ok(())
        })
    }

    fn jump(&mut self, wanted: Option<Name>, continues: bool, span: Span) -> Result<()> {
        let found = self.body.frames.iter().enumerate().rev().find_map(|(depth, frame)| {
            let target = match *frame {
                Frame::Loop { label, next, .. } if continues => {
                    (wanted.is_none() || wanted == label).then_some(next)
                }
                _ if continues => None,
                Frame::Loop { end, .. } | Frame::Switch(end) => wanted.is_none().then_some(end),
                Frame::Label(label, end) => (wanted == Some(label)).then_some(end),
                _ => None,
            };
            target.map(|target| Exit::Jump { depth, target })
        });
        self.leave(found.ok_or_else(|| Diagnostic::error(span, "this jump has no target"))?, span);
        Ok(())
    }
}
