//! The grammar of statements.

use super::parser::Parser;
use super::token::Kind;
use super::tree::{
    Case, Catch, Guard, GuardId, Loop, Name, NodeId, NodeKind, Operator, Statement, StatementKind,
    Switch, Throw, Try,
};
use crate::{Diagnostic, Result, unsupported};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect(Kind::OpenBrace, "`{`")?;
        let mut statements = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }

    pub(super) fn statement(&mut self) -> Result<Statement> {
        let start = self.token.span;
        self.nesting.enter(start)?;
        let first = self.token.kind;
        let kind = match first {
            Kind::OpenBrace => StatementKind::Block(self.block()?),
            Kind::If => self.if_chain()?,
            Kind::While | Kind::Do | Kind::For => self.any_loop()?,
            Kind::Switch => StatementKind::Switch(self.switch(false)?),
            Kind::Try => self.try_statement()?,
            Kind::Class | Kind::Enum | Kind::Interface => {
                return Err(unsupported(start, "local classes"));
            }
            Kind::Modifier => return Err(self.misplaced_modifier()),
            Kind::Name if self.ahead()() == Kind::Colon => {
                let label = self.name()?;
                self.advance();
                StatementKind::Labelled(label, Box::new(self.statement()?))
            }
            _ => {
                let Statement { kind, span } = self.simple_statement()?;
                self.expect(Kind::Semicolon, "`;`")?;
                self.nesting.leave();
                return Ok(Statement { kind, span });
            }
        };
        self.nesting.leave();
        Ok(Statement { kind, span: self.since(start) })
    }

    fn misplaced_modifier(&self) -> Diagnostic {
        match &self.unit.names[self.token.name()] {
            "synchronized" => unsupported(self.token.span, "threads and `synchronized`"),
            _ => self.unexpected("a statement or `}`"),
        }
    }

    /// One that ends with a semicolon, without it.
    fn simple_statement(&mut self) -> Result<Statement> {
        let start = self.token.span;
        let kind = if self.at(Kind::Semicolon) {
            StatementKind::Block(Vec::new())
        } else if self.eat(Kind::Break) {
            StatementKind::Break(self.label())
        } else if self.eat(Kind::Continue) {
            StatementKind::Continue(self.label())
        } else if self.eat(Kind::Return) {
            StatementKind::Return(self.expression_before(Kind::Semicolon)?)
        } else if self.eat(Kind::Throw) {
            let value = self.expression()?;
            self.unit.throws.push(Throw { value, method: self.method, guard: self.guard });
            StatementKind::Throw(self.unit.throws.len() - 1)
        } else if self.eat(Kind::Assert) {
            let condition = self.expression()?;
            let message = self.eat(Kind::Colon).then(|| self.expression()).transpose()?;
            StatementKind::Assert(condition, message)
        } else if self.at_word("yield") && !matches!(self.ahead()(), Kind::Assign(_) | Kind::Dot) {
            self.advance();
            StatementKind::Yield(self.expression()?)
        } else if self.at_declaration() {
            let (modifiers, ty) = (self.modifiers()?, self.type_name()?);
            StatementKind::Locals(self.declarators(ty, modifiers)?)
        } else {
            StatementKind::Expression(self.effect()?)
        };
        Ok(Statement { kind, span: self.since(start) })
    }

    fn effect(&mut self) -> Result<NodeId> {
        let id = self.expression()?;
        let node = self.unit.node(id);
        match node.kind {
            NodeKind::Assign(..)
            | NodeKind::Step { .. }
            | NodeKind::Call(..)
            | NodeKind::New(..) => Ok(id),
            _ if !self.at(Kind::Semicolon) => Err(self.unexpected("`;`")),
            _ => Err(Diagnostic::error(node.span, "this expression is not a statement")),
        }
    }

    fn label(&mut self) -> Option<Name> {
        self.at(Kind::Name).then(|| self.advance().name())
    }

    fn expression_before(&mut self, end: Kind) -> Result<Option<NodeId>> {
        (!self.at(end)).then(|| self.expression()).transpose()
    }

    fn at_declaration(&mut self) -> bool {
        if !self.at(Kind::Name) {
            return matches!(self.token.kind, Kind::Primitive | Kind::Final | Kind::At);
        }
        let mut next = self.ahead();
        loop {
            match next() {
                Kind::Dot if next() == Kind::Name => {}
                Kind::OpenBracket => return next() == Kind::CloseBracket,
                kind => return matches!(kind, Kind::Name | Kind::Operator(Operator::Less)),
            }
        }
    }

    fn parenthesised(&mut self) -> Result<NodeId> {
        self.expect(Kind::Open, "`(`")?;
        let inner = self.expression()?;
        self.expect(Kind::Close, "`)`")?;
        Ok(inner)
    }

    fn if_chain(&mut self) -> Result<StatementKind> {
        let mut arms = Vec::with_capacity(1);
        while self.eat(Kind::If) {
            arms.push((self.parenthesised()?, self.statement()?));
            if !self.eat(Kind::Else) {
                return Ok(StatementKind::If(arms, None));
            }
        }
        Ok(StatementKind::If(arms, Some(Box::new(self.statement()?))))
    }

    fn any_loop(&mut self) -> Result<StatementKind> {
        let was_in_loop = std::mem::replace(&mut self.in_loop, true);
        let plain = |condition, tests_first, body| {
            let (start, updates, condition) = (Vec::new(), Vec::new(), Some(condition));
            StatementKind::Loop(Box::new(Loop { start, condition, tests_first, body, updates }))
        };
        let kind = match self.advance().kind {
            Kind::While => plain(self.parenthesised()?, true, self.statement()?),
            Kind::Do => {
                let body = self.statement()?;
                self.expect(Kind::While, "`while`")?;
                let condition = self.parenthesised()?;
                self.expect(Kind::Semicolon, "`;`")?;
                plain(condition, false, body)
            }
            _ => self.for_loop()?,
        };
        self.in_loop = was_in_loop;
        Ok(kind)
    }

    fn for_loop(&mut self) -> Result<StatementKind> {
        self.expect(Kind::Open, "`(`")?;
        let mut start = self.separated(Kind::Comma, Self::simple_statement)?;
        if let [Statement { kind: StatementKind::Locals(variables), .. }] = &mut start[..]
            && variables.len() == 1
            && self.eat(Kind::Colon)
        {
            let array = self.expression()?;
            self.expect(Kind::Close, "`)`")?;
            let parts = (variables.remove(0), self.statement()?);
            return Ok(StatementKind::ForEach(Box::new(parts), array));
        }
        self.expect(Kind::Semicolon, "`;`")?;
        let condition = self.expression_before(Kind::Semicolon)?;
        self.expect(Kind::Semicolon, "`;`")?;
        let mut updates = Vec::new();
        if !self.at(Kind::Close) {
            updates = self.separated(Kind::Comma, Self::simple_statement)?;
        }
        self.expect(Kind::Close, "`)`")?;
        let body = self.statement()?;
        Ok(StatementKind::Loop(Box::new(Loop {
            start,
            condition,
            tests_first: true,
            body,
            updates,
        })))
    }

    pub(super) fn switch(&mut self, has_value: bool) -> Result<usize> {
        self.advance();
        let selector = self.parenthesised()?;
        self.expect(Kind::OpenBrace, "`{`")?;
        let mut cases = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            let (is_default, mut labels) = (self.eat(Kind::Default), Vec::new());
            if !is_default {
                self.expect(Kind::Case, "`case`, `default` or `}`")?;
                labels = self.separated(Kind::Comma, Self::expression)?;
            }
            cases.push(Case { labels, is_default, body: self.case_body(has_value)? });
        }
        self.unit.switches.push(Switch { selector, cases });
        Ok(self.unit.switches.len() - 1)
    }

    fn case_body(&mut self, has_value: bool) -> Result<Vec<Statement>> {
        let (mut body, span) = (Vec::new(), self.token.span);
        if !self.eat(Kind::Arrow) {
            self.expect(Kind::Colon, "`:` or `->`")?;
            while !matches!(self.token.kind, Kind::Case | Kind::Default | Kind::CloseBrace) {
                body.push(self.statement()?);
            }
        } else if has_value && !matches!(self.token.kind, Kind::OpenBrace | Kind::Throw) {
            let value = self.expression()?;
            self.expect(Kind::Semicolon, "`;`")?;
            let span = self.unit.node(value).span;
            body.push(Statement { kind: StatementKind::Yield(value), span });
        } else {
            body.push(self.statement()?);
            body.extend(
                (!has_value).then_some(Statement { kind: StatementKind::Break(None), span }),
            );
        }
        Ok(body)
    }

    fn enter_guard(&mut self) -> GuardId {
        self.unit.guards.push(Guard { outer: self.guard, ..Guard::default() });
        *self.guard.insert(self.unit.guards.len() as GuardId - 1)
    }

    fn try_statement(&mut self) -> Result<StatementKind> {
        self.advance();
        let (mut resources, mut catches) = (Vec::new(), Vec::new());
        if self.eat(Kind::Open) {
            while !self.eat(Kind::Close) {
                resources.push(self.variable()?);
                self.eat(Kind::Semicolon);
            }
        }
        let outside = self.guard;
        let (outer, inner) = (self.enter_guard(), self.enter_guard());
        let body = self.block()?;
        self.guard = Some(outer);
        while self.eat(Kind::Catch) {
            self.expect(Kind::Open, "`(`")?;
            self.modifiers()?;
            let start = self.token.span;
            let classes = self.separated(Kind::Operator(Operator::BitOr), Self::class_name)?;
            let (variable, span) = (self.name()?, self.since(start));
            self.expect(Kind::Close, "`)`")?;
            self.unit.guards[inner as usize].caught.extend(&classes);
            catches.push(Catch { classes, variable, span, body: self.block()? });
        }
        self.guard = outside;
        let finally = self.eat(Kind::Finally).then(|| self.block()).transpose()?;
        self.unit.guards[outer as usize].is_finally = finally.is_some();
        Ok(StatementKind::Try(Box::new(Try { resources, body, catches, finally })))
    }
}
