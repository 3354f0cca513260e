//! Cuts statements into single accesses to shared data, and calls the handlers after each.

use wherefore_source::Span;

use super::Meetings;
use crate::{Action, Expr, ExprId, ProcId, Program, Statement, Type};

struct Splitter<'a> {
    program: &'a mut Program,
    meetings: &'a Meetings,
    owner: ProcId,
    dispatcher: ProcId,
    statements: Vec<Statement>,
    span: Span,
}

impl Program {
    pub(super) fn split_at_meetings(
        &mut self,
        owner: ProcId,
        meetings: &Meetings,
        dispatcher: ProcId,
    ) {
        let mut blocks = std::mem::take(&mut self.procedures[owner].blocks);
        let mut splitter = Splitter {
            program: self,
            meetings,
            owner,
            dispatcher,
            statements: Vec::new(),
            span: Span::NONE,
        };
        for id in Vec::from_iter(blocks.ids()) {
            let block = &mut blocks[id];
            std::mem::take(&mut block.statements).into_iter().for_each(|it| splitter.statement(it));
            splitter.span = block.span;
            block.terminator.change_operand(|operand| splitter.value(operand, None));
            block.statements = std::mem::take(&mut splitter.statements);
        }
        self.procedures[owner].blocks = blocks;
    }
}

impl Splitter<'_> {
    fn statement(&mut self, Statement { mut action, span }: Statement) {
        let mut meets = match action {
            Action::Declare { variable, .. } | Action::Retire { variable } => {
                self.meetings.locals.contains(&variable)
            }
            // The lives of its locals have ended.
            Action::Call { callee, .. } => self
                .meetings
                .locals
                .iter()
                .any(|&it| self.program.variables[it].owner == Some(callee)),
            _ => false,
        };
        action.for_each_effect(|effect| meets |= self.meetings.stores.contains(&effect));
        self.span = span;
        action.change_operands(|operand| self.value(operand, None));
        action.change_target(|target| self.parts(target, None));
        self.statements.push(Statement { action, span });
        if meets {
            self.pause();
        }
    }

    fn pause(&mut self) {
        let action =
            Action::Call { callee: self.dispatcher, arguments: Box::default(), result: None };
        self.statements.push(Statement { action, span: Span::NONE });
    }

    /// Evaluates it now, if the guard holds.
    fn saved(&mut self, mut value: ExprId, guard: Option<ExprId>) -> ExprId {
        let ty = self.program.exprs.ty(value);
        if let Some(condition) = guard {
            let otherwise = self.program.exprs.constant(0, ty);
            value = self.program.exprs.add(Expr::Select { condition, then: value, otherwise }, ty);
        }
        let target = self.program.add_scalar("$loaded", Some(self.owner), ty);
        self.statements
            .push(Statement { action: Action::Assign { target, value }, span: self.span });
        target
    }

    fn loads(&self, id: ExprId) -> bool {
        let mut found = false;
        self.program.exprs.walk(id, &mut |id, _| found |= self.meetings.loads.contains(&id));
        found
    }

    /// The expression over copies of the shared data that it reads, if the guard holds.
    fn value(&mut self, id: ExprId, guard: Option<ExprId>) -> ExprId {
        let rebuilt = self.parts(id, guard);
        if !self.meetings.loads.contains(&id) {
            return rebuilt;
        }
        let copy = self.saved(rebuilt, guard);
        self.pause();
        copy
    }

    /// The same, but that a place stays a place.
    fn parts(&mut self, id: ExprId, guard: Option<ExprId>) -> ExprId {
        let (expr, ty) = (self.program.exprs[id], self.program.exprs.ty(id));
        let rebuilt = match expr {
            Expr::And(left, right) if self.loads(right) => {
                let (left, [holds, _]) = self.test(left, guard);
                Expr::And(left, self.value(right, Some(holds)))
            }
            Expr::Or(left, right) if self.loads(right) => {
                let (left, [_, fails]) = self.test(left, guard);
                Expr::Or(left, self.value(right, Some(fails)))
            }
            Expr::Select { condition, then, otherwise }
                if self.loads(then) || self.loads(otherwise) =>
            {
                let (condition, [holds, fails]) = self.test(condition, guard);
                let (then, otherwise) =
                    (self.value(then, Some(holds)), self.value(otherwise, Some(fails)));
                Expr::Select { condition, then, otherwise }
            }
            _ => {
                let operands =
                    Vec::from_iter(expr.operands().map(|it| (it, self.value(it, guard))));
                return self.program.with_operands(id, &operands);
            }
        };
        self.program.exprs.add(rebuilt, ty)
    }

    /// A condition's value, and the guards of what follows if it holds and if it fails.
    fn test(&mut self, condition: ExprId, guard: Option<ExprId>) -> (ExprId, [ExprId; 2]) {
        let condition = self.value(condition, guard);
        let holds = self.saved(condition, guard);
        let exprs = &mut self.program.exprs;
        let fails = exprs.add(Expr::Not(holds), Type::Bool);
        (
            holds,
            [holds, guard.map_or(fails, |guard| exprs.add(Expr::And(guard, fails), Type::Bool))],
        )
    }
}
