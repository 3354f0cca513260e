//! Leaving a statement early: `break`, `return` and exceptions, through `catch` and `finally`.

use std::ops::RangeInclusive;

use wherefore_program::{
    Action, BlockId, CompareOp, ErrorId, ErrorKind, ErrorSite, ExprId, Terminator, Type,
};
use wherefore_source::Span;

use super::faults::Ending;
use super::types::{Base, INT, Value};
use super::{ERROR_FUNCTION, Lowering};
use crate::syntax::tree::{Catch, Name, NodeId, NodeKind, Statement, StatementKind, Try};
use crate::{Result, unsupported};

/// A statement around the current one.
pub(super) enum Frame {
    Loop {
        label: Option<Name>,
        next: BlockId,
        end: BlockId,
    },
    Switch(BlockId),
    /// A `switch` expression, with the values that it has yielded so far and their blocks.
    Choice(Vec<(Value, Option<BlockId>)>),
    Label(Name, BlockId),
    Handler(BlockId),
    /// The body of a `try` that closes a reader.
    Resource,
    Finally(Finally),
}

/// Its block is lowered once. `selector` says which of `exits` follows it.
pub(super) struct Finally {
    entry: BlockId,
    selector: ExprId,
    exits: Vec<Exit>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    /// Leaves the frames from `depth` on.
    Jump {
        depth: usize,
        target: BlockId,
    },
    Return(Option<ExprId>),
    Throw,
}

impl Lowering<'_> {
    pub(super) fn leave(&mut self, exit: Exit, span: Span) {
        let (depth, mut terminator) = match exit {
            Exit::Jump { depth, target } => (depth, Terminator::Goto(target)),
            Exit::Return(value) => (0, Terminator::Return(value)),
            Exit::Throw => (0, Terminator::Return(None)),
        };
        let stops = |frame: &&Frame| match frame {
            Frame::Handler(_) => exit == Exit::Throw,
            _ => matches!(frame, Frame::Finally(_) | Frame::Resource),
        };
        if let Some(Frame::Resource) = self.body.frames[depth..].iter().rev().find(stops) {
            self.close_input();
        }
        for frame in self.body.frames[depth..].iter_mut().rev() {
            match frame {
                Frame::Handler(handler) if exit == Exit::Throw => {
                    terminator = Terminator::Goto(*handler);
                }
                Frame::Finally(Finally { entry, selector, exits }) => {
                    let number =
                        exits.iter().position(|&known| known == exit).unwrap_or_else(|| {
                            exits.push(exit);
                            exits.len() - 1
                        });
                    let value = self.program.exprs.constant(number as i64, Type::I32);
                    self.body.blocks.push(Action::Assign { target: *selector, value }, span);
                    terminator = Terminator::Goto(*entry);
                }
                _ => continue,
            }
            break;
        }
        self.body.blocks.terminate(terminator, span);
    }

    pub(super) fn error(&mut self, kind: ErrorKind, label: Option<String>, span: Span) -> ErrorId {
        self.program.errors.push(ErrorSite { kind, label, span })
    }

    pub(super) fn numbered_error(&mut self, arguments: &[NodeId], span: Span) -> Result<Value> {
        let label = match self.values(arguments)?[..] {
            [] => None,
            [number] if let Some(number) = self.constant_of(number) => {
                Some(format!("error_{number}"))
            }
            _ => return Err(unsupported(span, "an error whose number is not a constant")),
        };
        let error = self.error(ErrorKind::Call(ERROR_FUNCTION.into()), label, span);
        self.body.blocks.terminate(Terminator::Fail(error), span);
        Ok(self.marker(Base::Void))
    }

    pub(super) fn throw(&mut self, index: usize, span: Span) -> Result<()> {
        let (node, exceptions) = (self.unit.throws[index].value, &self.survey.exceptions);
        let NodeKind::New(name, arguments) = self.unit.node(node).kind else {
            let caught = self.value_as(node, Base::Exception.into())?;
            let is_null = self.compare_with(CompareOp::Equal, caught.expr, 0);
            self.in_case(is_null, |this| this.give_up("a `throw` of null", span));
            self.assign(self.thrown, caught.expr, span);
            self.leave(Exit::Throw, span);
            return Ok(());
        };
        let (class, arguments) = (&self.unit.names[name], self.unit.list(arguments));
        self.discard(arguments)?;
        self.survey.classes.get(&name).into_iter().for_each(|&own| self.need_class(own));
        let is_rejection = exceptions.is_rejection(class);
        let is_error = exceptions.may_escape[index] && !(is_rejection && self.screens_input(index));
        let error = is_error.then(|| {
            let label = arguments.first().and_then(|&message| self.constant_text(message));
            self.error(ErrorKind::Exception(class.to_owned()), label, span)
        });
        let ending =
            error.filter(|_| !is_rejection).map_or(Ending::Rejection(error), Ending::Error);
        self.raise(class, ending, span);
        Ok(())
    }

    /// Whether the loop of `main` starts with a read into a new variable, and then has this `throw`
    /// under a plain condition. Such a step cannot have had an effect.
    fn screens_input(&self, throw: usize) -> bool {
        let unit = self.unit;
        fn inside(statement: &Statement) -> &[Statement] {
            match &statement.kind {
                StatementKind::Block(statements) => statements,
                _ => std::slice::from_ref(statement),
            }
        }
        let Some(main) = self.survey.main.filter(|&main| main == self.body.method) else {
            return false;
        };
        unit.methods[main].body.iter().any(|statement| {
            let StatementKind::Loop(parts) = &statement.kind else { return false };
            let [first, second, ..] = inside(&parts.body) else { return false };
            let (StatementKind::Locals(locals), StatementKind::If(arms, _)) = (&first.kind, &second.kind) else {
                return false;
            };
            let read = locals[0].value.and_then(|value| unit.plain_call(value));
            parts.condition.is_none_or(|it| unit.node(it).kind.is_literal())
                && locals.len() == 1
                && read.is_some_and(|call| call.1 == "readLine" && !self.has_effects(call.0))
                && !self.has_effects(arms[0].0)
                && !self.is_watched("IllegalArgumentException")
                && matches!(inside(&arms[0].1), [Statement { kind: StatementKind::Throw(it), .. }] if *it == throw)
                && self.has_plain_arguments(unit.throws[throw].value)
        })
    }

    fn has_plain_arguments(&self, node: NodeId) -> bool {
        matches!(self.unit.node(node).kind, NodeKind::New(_, arguments)
            if self.unit.list(arguments).iter().all(|&it| !self.has_effects(it)))
    }

    fn constant_text(&mut self, node: NodeId) -> Option<String> {
        if let NodeKind::Text(text) = self.unit.node(node).kind {
            return Some(self.unit.names[text].to_owned());
        }
        // A message that cannot be lowered is no error, but the attempt may leave levels open.
        let nesting = self.nesting;
        let value = (!self.has_effects(node)).then(|| self.value(node).ok()).flatten();
        self.nesting = nesting;
        let symbol = self.constant_of(value.filter(|value| value.ty.is(Base::Text))?)?;
        Some(self.program.symbols.text(symbol).to_owned())
    }

    pub(super) fn try_statement(&mut self, parts: &Try, span: Span) -> Result<()> {
        let outer = self.body.scope.len();
        parts.resources.iter().try_for_each(|resource| self.define(resource))?;
        if self.body.scope[outer..].iter().any(|local| !local.value.ty.is(Base::Reader)) {
            return Err(unsupported(span, "a `try` resource that is not a reader"));
        }
        let [handler, entry, end] = [(); 3].map(|()| self.body.blocks.new_block());
        let done = Exit::Jump { depth: self.body.frames.len(), target: end };
        let outside = self.body.watchers.clone();
        if parts.finally.is_some() {
            let selector = self.temporary(INT).1.expr;
            self.body.frames.push(Frame::Finally(Finally { entry, selector, exits: Vec::new() }));
            self.body.watchers.sees_all = true;
        }
        let around_catches = self.body.watchers.clone();
        self.body.watchers.caught.extend(parts.catches.iter().flat_map(|catch| &catch.classes));
        self.body.frames.push(Frame::Handler(handler));
        self.body.frames.extend((!parts.resources.is_empty()).then_some(Frame::Resource));
        self.block(&parts.body)?;
        if !parts.resources.is_empty() {
            self.close_input();
            self.body.frames.pop();
        }
        self.body.watchers = around_catches;
        self.body.frames.pop();
        self.leave(done, Span::NONE);
        self.body.blocks.enter(handler);
        for catch in &parts.catches {
            let otherwise = self.catch(catch)?;
            self.leave(done, Span::NONE);
            self.body.blocks.enter(otherwise);
        }
        self.leave(Exit::Throw, Span::NONE);
        self.body.watchers = outside;
        if let Some(statements) = &parts.finally
            && let Some(Frame::Finally(finally)) = self.body.frames.pop()
        {
            self.finally(&finally, statements)?;
        }
        self.body.blocks.enter(end);
        self.body.scope.truncate(outer);
        Ok(())
    }

    /// Returns the block for the exceptions that it does not take.
    fn catch(&mut self, catch: &Catch) -> Result<BlockId> {
        let exceptions = &self.survey.exceptions;
        let classes: Vec<&str> = catch.classes.iter().map(|&name| &self.unit.names[name]).collect();
        let taken = exceptions.taken_by(&classes);
        let is_taken = self.thrown_is_among(&taken);
        let otherwise = self.when(is_taken, Span::NONE);
        self.mark_rejection(catch.span);
        let variable = self.declare(catch.variable, catch.span, Base::Exception.into());
        let mut faults = self.precautions.caught_faults.iter();
        let takes_fault = faults.any(|fault| classes.iter().any(|it| exceptions.is_a(fault, it)));
        let message = exceptions.common_message(&classes).filter(|_| !takes_fault);
        self.body.scope.last_mut().into_iter().for_each(|it| it.message = message);
        self.take_thrown(variable.expr);
        self.block(&catch.body)?;
        self.body.scope.pop();
        Ok(otherwise)
    }

    fn mark_rejection(&mut self, span: Span) {
        let is_rejection = self.thrown_is_among(&self.survey.exceptions.rejections());
        let rest = self.when(is_rejection, Span::NONE);
        self.body.blocks.push(Action::Reject, span);
        self.body.blocks.enter(rest);
    }

    pub(super) fn take_thrown(&mut self, into: ExprId) {
        let none = self.constant(0, Type::I32);
        self.assign(into, self.thrown, Span::NONE);
        self.assign(self.thrown, none.expr, Span::NONE);
    }

    fn thrown_is_among(&mut self, ranges: &[RangeInclusive<i64>]) -> ExprId {
        let mut result = self.constant(0, Type::Bool).expr;
        for range in ranges {
            let from = self.compare_with(CompareOp::GreaterEqual, self.thrown, *range.start());
            let to = self.compare_with(CompareOp::LessEqual, self.thrown, *range.end());
            let within = self.connect(true, from, to);
            result = self.connect(false, result, within);
        }
        result
    }

    fn finally(&mut self, finally: &Finally, statements: &[Statement]) -> Result<()> {
        self.body.blocks.enter(finally.entry);
        let pending = self.temporary(INT).1.expr;
        self.take_thrown(pending);
        self.block(statements)?;
        self.assign(self.thrown, pending, Span::NONE);
        for (number, &exit) in finally.exits.iter().enumerate().skip(1) {
            let is_this = self.compare_with(CompareOp::Equal, finally.selector, number as i64);
            let otherwise = self.when(is_this, Span::NONE);
            self.leave(exit, Span::NONE);
            self.body.blocks.enter(otherwise);
        }
        self.leave(finally.exits[0], Span::NONE);
        Ok(())
    }
}
