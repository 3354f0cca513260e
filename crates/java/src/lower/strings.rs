//! `trim`, and the joining of constants.

use wherefore_program::{CompareOp, Expr, Type};
use wherefore_source::Span;

use super::Lowering;
use super::names::Local;
use super::types::{Base, Value};
use crate::audit::Trimming;
use crate::syntax::tree::{NodeKind, Statement, StatementKind};
use crate::{Result, unsupported};

const MAX_TRIMMED_TEXTS: usize = 2000;

impl Lowering<'_> {
    pub(super) fn trimmed(&mut self, text: Value, span: Span) -> Result<Value> {
        let mut expr = text.expr;
        match &self.precautions.trimming {
            Trimming::Undecided => {
                self.notes.trimmed.push(expr);
                expr = self.add(Expr::Cast(expr), Type::Symbol);
            }
            Trimming::Invisible => {}
            Trimming::Table(pairs) if pairs.len() > MAX_TRIMMED_TEXTS => {
                return Err(unsupported(span, "`trim` in a program with so many strings"));
            }
            Trimming::Table(pairs) => {
                for (padded, bare) in pairs {
                    let [padded, bare] = [padded, bare].map(|it| self.program.symbols.intern(it));
                    let is_this = self.compare_with(CompareOp::Equal, text.expr, padded);
                    let bare = self.program.exprs.constant(bare, Type::Symbol);
                    expr = self.select(is_this, bare, expr);
                }
            }
        }
        Ok(Value { expr, ..text })
    }

    /// After `line = line.trim()`, the rest of the block uses a copy. So the audit, which ignores
    /// the order of statements, sees that it does not use the line as it was read.
    pub(super) fn separate_trimmed(&mut self, statement: &Statement, end: u32) -> Result<()> {
        let unit = self.unit;
        let assigned = |node| match unit.node(node).kind {
            NodeKind::Assign(_, target, value)
                if let NodeKind::Name(name) = unit.node(target).kind =>
            {
                Some((name, value))
            }
            _ => None,
        };
        let StatementKind::Expression(node) = statement.kind else { return Ok(()) };
        let Some((name, value)) = assigned(node) else { return Ok(()) };
        let text = unit.untrimmed(value);
        if text == value || !matches!(unit.node(text).kind, NodeKind::Name(it) if it == name) {
            return Ok(());
        }
        let mut later =
            (node + 1..unit.nodes.len() as u32).take_while(|&it| unit.node(it).span.end <= end);
        if let Some(local) = self.local(name).filter(|it| it.value.ty.is(Base::Text))
            && !later.any(|it| assigned(it).is_some_and(|it| it.0 == name))
        {
            let value = self.trimmed(local.value, statement.span)?;
            let value = self.snapshot(value, statement.span);
            self.body.scope.push(Local { value, ..local });
        }
        Ok(())
    }

    pub(super) fn joined_constants(&mut self, id: u32, left: Value, right: Value) -> Result<Value> {
        // Any other sum is a new object, which `==` would tell from the literal.
        let is_constant = matches!(self.unit.node(id).kind, NodeKind::Binary(_, a, b)
            if self.is_constant[a as usize] && self.is_constant[b as usize]);
        let mut text = String::new();
        for value in [left, right] {
            match (self.constant_of(value).filter(|_| is_constant), value.ty.stored()) {
                (Some(code), Type::U16) => text.extend(char::from_u32(code as u32)),
                (Some(constant), ty) => text.push_str(&self.program.show(ty, constant)),
                (None, _) => {
                    return Err(unsupported(
                        self.span(id),
                        "joining strings, except to print them",
                    ));
                }
            }
        }
        let symbol = self.program.symbols.intern(&text);
        Ok(Value { ty: Base::Text.into(), ..self.constant(symbol, Type::Symbol) })
    }
}
