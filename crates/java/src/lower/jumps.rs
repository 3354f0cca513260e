//! Leaving a statement early: `break`, `return` and exceptions, through `catch` and `finally`.

use std::ops::RangeInclusive;

use wherefore_program::{
    Action, BlockId, CompareOp, ErrorId, ErrorKind, ErrorSite, ExprId, Terminator, Type,
};
use wherefore_source::Span;

use super::types::{Base, INT, Value};
use super::{ERROR_FUNCTION, Lowering};
use crate::survey::Fate;
use crate::syntax::tree::{Catch, Name, NodeId, NodeKind, Statement, Try};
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
        let NodeKind::New(class, arguments) = self.unit.node(node).kind else {
            let caught = self.value_as(node, Base::Exception.into())?;
            self.assign(self.thrown, caught.expr, span);
            self.leave(Exit::Throw, span);
            return Ok(());
        };
        let (class, arguments) = (&self.unit.names[class], self.unit.list(arguments));
        self.discard(arguments)?;
        let error = (!exceptions.is_rejection(class)).then(|| {
            let label = arguments.first().and_then(|&message| self.constant_text(message));
            self.error(ErrorKind::Exception(class.to_owned()), label, span)
        });
        if let Fate::Travels(number) = exceptions.fates[index] {
            self.escapes.extend(error.map(|error| (number, error)));
            let number = self.constant(number, Type::I32);
            self.assign(self.thrown, number.expr, span);
            self.leave(Exit::Throw, span);
        } else {
            self.body.blocks.terminate(error.map_or(Terminator::Exit, Terminator::Fail), span);
        }
        Ok(())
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

    /// A fault ends the run in the Program form, which is wrong if Java may catch it.
    pub(super) fn refuse_caught_fault(&mut self, faults: ExprId, class: &str, span: Span) {
        if self.program.exprs.as_constant(faults) != Some(0) {
            let rest = self.when(faults, span);
            let reason = format!("a {class} that may be caught");
            self.body.blocks.terminate(Terminator::Unsupported(reason.into()), span);
            self.body.blocks.enter(rest);
        }
    }

    pub(super) fn try_statement(&mut self, parts: &Try, span: Span) -> Result<()> {
        let outer = self.body.scope.len();
        parts.resources.iter().try_for_each(|resource| self.define(resource))?;
        if self.body.scope[outer..].iter().any(|local| !local.value.ty.is(Base::Reader)) {
            return Err(unsupported(span, "a `try` resource that is not a reader"));
        }
        let [handler, entry, end] = [(); 3].map(|()| self.body.blocks.new_block());
        let done = Exit::Jump { depth: self.body.frames.len(), target: end };
        if parts.finally.is_some() {
            let selector = self.temporary(INT).1.expr;
            self.body.frames.push(Frame::Finally(Finally { entry, selector, exits: Vec::new() }));
        }
        self.body.frames.push(Frame::Handler(handler));
        self.block(&parts.body)?;
        self.body.frames.pop();
        self.leave(done, Span::NONE);
        self.body.blocks.enter(handler);
        for catch in &parts.catches {
            let otherwise = self.catch(catch)?;
            self.leave(done, Span::NONE);
            self.body.blocks.enter(otherwise);
        }
        self.leave(Exit::Throw, Span::NONE);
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
        self.body
            .scope
            .last_mut()
            .into_iter()
            .for_each(|it| it.message = exceptions.common_message(&taken));
        self.take_thrown(variable.expr);
        self.block(&catch.body)?;
        self.body.scope.pop();
        Ok(otherwise)
    }

    pub(super) fn mark_rejection(&mut self, span: Span) {
        let is_rejection = self.thrown_is_among(&self.survey.exceptions.rejections());
        let rest = self.when(is_rejection, Span::NONE);
        self.body.blocks.push(Action::Reject, span);
        self.body.blocks.enter(rest);
    }

    fn take_thrown(&mut self, into: ExprId) {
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
