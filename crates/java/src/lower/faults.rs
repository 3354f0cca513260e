//! Failures: where they end the run, and that none is lost with a value that is not used.

use rustc_hash::FxHashSet;
use wherefore_program::interpret::Fault;
use wherefore_program::{Action, BinaryOp, ErrorId, ErrorKind, Expr, ExprId, Terminator, Type};
use wherefore_source::Span;

use super::Lowering;
use super::jumps::Exit;
use super::types::{Base, Value};
use crate::survey::{NEGATIVE_TIMEOUT, NUMBERS_PER_CLASS};
use crate::syntax::tree::{NodeId, NodeKind, Operator};

/// How a run ends in an exception that nothing catches.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Error(ErrorId),
    /// It turns the input down if the step had no effect. Otherwise it is this error, or an exit.
    Rejection(Option<ErrorId>),
    Fault(Fault, &'static str),
}

impl Lowering<'_> {
    pub(super) fn is_caught(&self, class: &str) -> bool {
        self.survey.exceptions.is_caught(self.unit, &self.body.watchers, class)
    }

    /// Whether other code may run after such an exception here.
    pub(super) fn is_watched(&self, class: &str) -> bool {
        self.body.watchers.sees_all || self.is_caught(class)
    }

    pub(super) fn raise(&mut self, class: &str, ending: Ending, span: Span) {
        if !self.is_watched(class) {
            return self.end_run(ending, span);
        }
        let place = self.escapes.len() as i64;
        if place >= NUMBERS_PER_CLASS {
            return self.give_up("a program with so many exceptions", span);
        }
        let number = self.survey.exceptions.first_number(class) + place;
        self.escapes.push((number, ending, span));
        if !self.may_throw.contains(&self.unit.methods[self.body.method].name) {
            self.wanted.throwers.insert(self.body.method);
        }
        let number = self.constant(number, Type::I32);
        self.assign(self.thrown, number.expr, span);
        self.leave(Exit::Throw, span);
    }

    pub(super) fn end_run(&mut self, ending: Ending, span: Span) {
        let terminator = match ending {
            Ending::Error(error) => Terminator::Fail(error),
            Ending::Fault(fault, cause) => Terminator::Fault(fault, cause),
            Ending::Rejection(error) => {
                self.body.blocks.push(Action::Reject, span);
                error.map_or(Terminator::Exit, Terminator::Fail)
            }
        };
        self.body.blocks.terminate(terminator, span);
    }

    /// An exception of the library. Its property has the name of its class.
    pub(super) fn library_throws(&mut self, class: &str, span: Span) {
        let name = if class == NEGATIVE_TIMEOUT { "IllegalArgumentException" } else { class };
        let error = self.error(ErrorKind::Exception(name.into()), Some(name.into()), span);
        let is_rejection = self.survey.exceptions.is_rejection(class);
        let ending =
            if is_rejection { Ending::Rejection(Some(error)) } else { Ending::Error(error) };
        match class {
            "NullPointerException" | "ArithmeticException" | "ClassCastException" => {
                self.fault(class, ending, span)
            }
            _ => self.raise(class, ending, span),
        }
    }

    /// An exception of the virtual machine, whose message is not known.
    fn fault(&mut self, class: &str, ending: Ending, span: Span) {
        if self.is_caught(class) {
            self.wanted.caught_faults.insert(class.to_owned());
        }
        self.raise(class, ending, span);
    }

    pub(super) fn give_up(&mut self, construct: &str, span: Span) {
        self.body.blocks.terminate(Terminator::Unsupported(construct.into()), span);
    }

    /// Adds the code of `then` for the case of the condition. That is no rule of the program.
    pub(super) fn in_case(&mut self, condition: ExprId, then: impl FnOnce(&mut Self)) {
        if self.program.exprs.as_constant(condition) != Some(0) {
            let rest = self.when(condition, Span::NONE);
            then(self);
            self.body.blocks.enter(rest);
        }
    }

    /// Tests for a fault of the node, which the Program form would have later or would end at.
    pub(super) fn test_fault(&mut self, node: NodeId, faults: ExprId, class: &str, span: Span) {
        let ending = match class {
            "ArithmeticException" => Ending::Fault(Fault::Division, "the divisor is 0"),
            "NullPointerException" => Ending::Fault(Fault::Bounds, "the array is null"),
            "NegativeArraySizeException" => Ending::Fault(Fault::Bounds, "the length is negative"),
            _ => Ending::Fault(Fault::Bounds, "the index is outside the array"),
        };
        self.in_case(faults, |this| {
            this.needs_statements(node);
            this.fault(class, ending, span);
        });
    }

    pub(super) fn needs_statements(&mut self, node: NodeId) {
        if !self.has_effects(node) && !self.body.is_outside {
            self.wanted.impure.insert(node);
        }
    }

    pub(super) fn may_fault(&self, expr: ExprId) -> bool {
        self.faults_or_uses(expr, &FxHashSet::default())
    }

    fn faults_or_uses(&self, expr: ExprId, texts: &FxHashSet<ExprId>) -> bool {
        let (exprs, mut pending) = (&self.program.exprs, vec![expr]);
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            match exprs[id] {
                Expr::Deref(_) | Expr::Length(_) => return true,
                Expr::Var(_) if texts.contains(&id) => return true,
                Expr::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, by)
                    if exprs.as_constant(by).is_none_or(|by| by == 0) =>
                {
                    return true;
                }
                other => pending.extend(other.operands().filter(|&it| seen.insert(it))),
            }
        }
        false
    }

    /// Has the faults of the node's value happen now, since the value may not be used.
    pub(super) fn evaluated(&mut self, node: NodeId, value: Value) -> Value {
        if self.body.is_outside
            || value.ty.is(Base::Void)
            || !self.faults_or_uses(value.expr, &self.body.lines)
        {
            return value;
        }
        self.needs_statements(node);
        self.snapshot(value, self.span(node))
    }

    /// Whether the node has only names, literals and operators that cannot fail.
    pub(super) fn is_inert(&self, node: NodeId) -> bool {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match self.unit.node(node).kind {
                NodeKind::Binary(Operator::Divide | Operator::Remainder, ..) => return false,
                NodeKind::Binary(_, a, b) => pending.extend([a, b]),
                NodeKind::Conditional(a, b, c) => pending.extend([a, b, c]),
                NodeKind::Cast(ty, _) if self.survey.classes.contains_key(&ty.name) => {
                    return false;
                }
                NodeKind::Prefix(_, a) | NodeKind::Cast(_, a) => pending.push(a),
                NodeKind::Name(_) | NodeKind::This => {}
                kind if kind.is_literal() => {}
                _ => return false,
            }
        }
        true
    }
}
