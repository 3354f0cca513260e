//! `switch`, as a statement and as an expression.

use wherefore_program::{BlockId, CompareOp, Terminator};
use wherefore_source::{Diagnostic, Span};

use super::Lowering;
use super::jumps::Frame;
use super::types::{Base, Value};
use crate::syntax::tree::{NodeId, NodeKind};
use crate::{Result, unsupported};

impl Lowering<'_> {
    pub(super) fn switch_statement(&mut self, switch: usize) -> Result<()> {
        let end = self.body.blocks.new_block();
        self.body.frames.push(Frame::Switch(end));
        self.cases(switch, end)?;
        self.body.frames.pop();
        self.body.blocks.enter(end);
        Ok(())
    }

    pub(super) fn switch_value(&mut self, switch: usize, span: Span) -> Result<Value> {
        let unmatched = self.body.blocks.new_block();
        self.body.frames.push(Frame::Choice(Vec::new()));
        self.cases(switch, unmatched)?;
        self.body.blocks.enter(unmatched);
        let reason = "a `switch` expression that gives no value";
        self.body.blocks.terminate(Terminator::Unsupported(reason.into()), span);
        match self.body.frames.pop() {
            Some(Frame::Choice(arms)) if !arms.is_empty() => self.merge(&arms, span),
            _ => Err(Diagnostic::error(span, format!("this is {reason}"))),
        }
    }

    pub(super) fn yield_value(&mut self, node: NodeId, span: Span) -> Result<()> {
        let arm = (self.alternative(node)?, self.body.blocks.suspend());
        for frame in self.body.frames.iter_mut().rev() {
            match frame {
                Frame::Choice(arms) => {
                    arms.push(arm);
                    return Ok(());
                }
                Frame::Finally(_) | Frame::Resource => {
                    return Err(unsupported(span, "`yield` through `finally`"));
                }
                _ => {}
            }
        }
        Err(Diagnostic::error(span, "this `yield` is in no `switch` expression"))
    }

    fn cases(&mut self, switch: usize, unmatched: BlockId) -> Result<()> {
        let switch = &self.unit.switches[switch];
        let selector = self.value(switch.selector)?;
        if selector.ty.is(Base::Digits) {
            return Err(self.mismatch(selector.ty, "a number", self.span(switch.selector)));
        }
        let has_labels = switch.cases.iter().any(|case| !case.labels.is_empty());
        let selector =
            if has_labels { selector } else { self.evaluated(switch.selector, selector) };
        self.require_non_null(switch.selector, selector);
        let (mut bodies, mut default) = (Vec::new(), unmatched);
        for case in &switch.cases {
            let body = self.body.blocks.new_block();
            bodies.push(body);
            default = if case.is_default { body } else { default };
            for &label in &case.labels {
                let constant = self.case_label(label, selector)?;
                let matches = self.compare(CompareOp::Equal, selector.expr, constant.expr);
                let next = self.body.blocks.new_block();
                self.program.cases.insert(self.span(label));
                self.body.blocks.branch(matches, body, next, self.span(label));
                self.body.blocks.enter(next);
            }
        }
        self.body.blocks.goto(default);
        let outer = self.body.scope.len();
        for (case, body) in switch.cases.iter().zip(bodies) {
            self.body.blocks.enter(body);
            case.body.iter().try_for_each(|statement| self.statement(statement))?;
        }
        self.body.scope.truncate(outer);
        Ok(())
    }

    fn case_label(&mut self, label: NodeId, selector: Value) -> Result<Value> {
        let span = self.span(label);
        let value = match (selector.ty.base, self.unit.node(label).kind) {
            (Base::Enum(class), NodeKind::Name(name)) => self
                .enum_constant(class, name)
                .ok_or_else(|| self.unknown("enum constant", name, span))?,
            _ => self.value_as(label, selector.ty)?,
        };
        let refusal = || Diagnostic::error(span, "a `case` needs a constant");
        self.constant_of(value).map(|_| value).ok_or_else(refusal)
    }
}
