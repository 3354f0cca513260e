//! `switch`, as a chain of tests that is made once all its cases are known.

use wherefore_program::{BlockId, CompareOp, Expr, ExprId, Type, VarId};
use wherefore_source::Span;
use wherefore_source::preprocess::Punct;

use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::tokens::Keyword;

pub(crate) struct Switch {
    ty: Type,
    cases: Vec<Case>,
    default: Option<BlockId>,
    /// The first variable that is declared inside it.
    first_variable: VarId,
}

struct Case {
    first: ExprId,
    last: ExprId,
    block: BlockId,
    span: Span,
}

impl Lowerer<'_> {
    pub(super) fn switch_statement(&mut self) -> Result {
        self.advance()?;
        self.expect(Punct::OpenParen)?;
        let operand = self.expression()?;
        self.expect(Punct::CloseParen)?;
        let value = self.integer_value(operand)?;
        let ty = self.types.promoted(self.type_of(value));
        let value = match self.program.exprs[value] {
            Expr::Cast(inner) if self.type_of(value).includes(self.type_of(inner)) => inner,
            _ => value,
        };
        let value = self.reusable(value, operand.span);
        let value = self.cast(value, ty);
        let (tests, after) = (self.code.current(), self.code.new_block());
        self.code.suspend();
        let outer = self.body.switch.replace(Switch {
            ty,
            cases: Vec::new(),
            default: None,
            first_variable: self.program.variables.len().into(),
        });
        let outer_break = self.body.break_target.replace(after);
        self.note_target(after);
        self.statement()?;
        self.code.goto(after);
        self.body.break_target = outer_break;
        if let Some(switch) = std::mem::replace(&mut self.body.switch, outer) {
            self.refuse_overlap(&switch.cases)?;
            self.code.enter(tests);
            self.dispatch(value, &switch.cases, switch.default.unwrap_or(after));
        }
        self.code.enter(after);
        Ok(())
    }

    fn dispatch(&mut self, value: ExprId, cases: &[Case], default: BlockId) {
        for (index, case) in cases.iter().enumerate() {
            let condition = match (self.as_constant(case.first), self.as_constant(case.last)) {
                (Some(first), Some(last)) if first != last => self.within(value, first, last),
                _ => self.compare(CompareOp::Equal, value, case.first),
            };
            let next = (index + 1 < cases.len()).then(|| self.code.new_block());
            self.program.cases.insert(case.span);
            self.code.branch(condition, case.block, next.unwrap_or(default), case.span);
            if let Some(next) = next {
                self.code.enter(next);
            }
        }
        self.code.goto(default);
    }

    fn refuse_overlap(&self, cases: &[Case]) -> Result {
        let range =
            |case: &Case| (self.as_number(case.first), self.as_number(case.last), case.span);
        let mut ranges: Vec<_> = cases.iter().map(range).collect();
        ranges.sort_unstable();
        match ranges.windows(2).find(|pair| pair[0].1 >= pair[1].0) {
            Some(pair) => fail(pair[1].2, "another case has the same value"),
            None => Ok(()),
        }
    }

    pub(super) fn case_label(&mut self) -> Result {
        let (is_default, start) = (self.keyword() == Some(Keyword::Default), self.take()?.span);
        let Some(&Switch { ty, first_variable, .. }) = self.body.switch.as_ref() else {
            return fail(start, "this is not inside a `switch`");
        };
        let mut range = None;
        if !is_default {
            let first = self.constant_expression()?;
            let last = if self.eat(Punct::Ellipsis)? { self.constant_expression()? } else { first };
            range = Some((self.cast(first, ty), self.cast(last, ty)));
        }
        let (body, span, skipped) =
            (self.code.new_block(), self.since(start), self.declared_since(first_variable));
        let mut block = body;
        if !skipped.is_empty() {
            block = self.code.new_block();
            self.way_past(block, skipped, body);
        }
        match (&mut self.body.switch, range) {
            (Some(switch), Some((first, last))) => {
                switch.cases.push(Case { first, last, block, span })
            }
            (Some(Switch { default: default @ None, .. }), None) => *default = Some(block),
            _ => return fail(span, "this `switch` already has a `default`"),
        }
        self.code.enter(body);
        self.expect(Punct::Colon)
    }
}
