//! Follows a result of which C fixes only the sign, to see whether more than that is used.

use rustc_hash::FxHashSet;
use wherefore_program::{Action, BlockId, Expr, ExprId, ProcId, Program, Terminator, VarId};

/// A variable that may hold the result before a statement of a block.
type Holder = (VarId, ProcId, BlockId, usize);

struct Search<'a> {
    program: &'a Program,
    seen: FxHashSet<Holder>,
    pending: Vec<Holder>,
    is_exact: bool,
}

/// Whether the value of this temporary, or a copy, may be used other than by comparing it with 0.
pub(super) fn is_used_exactly(program: &Program, result: VarId) -> bool {
    let (seen, pending) = Default::default();
    let mut search = Search { program, seen, pending, is_exact: false };
    search.after_each(|action| written(program, action) == Some(result));
    while let Some(holder) = search.pending.pop().filter(|_| !search.is_exact) {
        search.follow(holder);
    }
    search.is_exact
}

fn written(program: &Program, action: &Action) -> Option<VarId> {
    match (action, action.target().map(|it| program.exprs[it])) {
        (Action::Call { result, .. }, _) => *result,
        (_, Some(Expr::Var(variable))) => Some(variable),
        _ => None,
    }
}

impl Search<'_> {
    fn visit(&mut self, holder: Holder) {
        if self.seen.insert(holder) {
            self.pending.push(holder);
        }
    }

    /// The result is copied to a variable. It is not followed beyond the private ones.
    fn copy(&mut self, holder: Holder) {
        let variable = &self.program.variables[holder.0];
        self.is_exact |= variable.owner.is_none() || variable.address_taken;
        self.visit(holder);
    }

    /// These actions store the result.
    fn after_each(&mut self, stores: impl Fn(&Action) -> bool) {
        for (owner, procedure) in self.program.procedures.iter() {
            for (id, block) in procedure.blocks.iter() {
                for (at, statement) in block.statements.iter().enumerate() {
                    if stores(&statement.action)
                        && let Some(variable) = written(self.program, &statement.action)
                    {
                        self.copy((variable, owner, id, at + 1));
                    }
                }
            }
        }
    }

    fn follow(&mut self, (variable, owner, id, start): Holder) {
        let program = self.program;
        let block = &program.procedures[owner].blocks[id];
        for (at, statement) in block.statements.iter().enumerate().skip(start) {
            let (action, target) = (&statement.action, written(program, &statement.action));
            match *action {
                Action::Assign { value, .. } if let Some(target) = target => {
                    if self.yields(value, variable) {
                        self.copy((target, owner, id, at + 1));
                    }
                }
                Action::Call { callee, ref arguments, .. } => {
                    let parameters = &program.procedures[callee].parameters;
                    for (&parameter, &argument) in parameters.iter().zip(arguments) {
                        if self.yields(argument, variable) {
                            self.copy((parameter, callee, BlockId::default(), 0));
                        }
                    }
                }
                Action::Print { .. } | Action::Assume { .. } => {
                    action.for_each_operand(|it| _ = self.yields(it, variable));
                }
                _ => {
                    action.for_each_operand(|it| self.compute(it, variable));
                    if let Some(place) = action.target().filter(|_| target.is_none()) {
                        self.compute(place, variable);
                    }
                }
            }
            if target == Some(variable) {
                return;
            }
        }
        if block.terminator.operand().is_some_and(|it| self.yields(it, variable))
            && matches!(block.terminator, Terminator::Return(_))
        {
            self.after_each(|it| matches!(*it, Action::Call { callee, .. } if callee == owner));
        }
        block.terminator.successors().for_each(|next| self.visit((variable, owner, next, 0)));
    }

    /// The expression's exact value matters.
    fn compute(&mut self, id: ExprId, variable: VarId) {
        let is_result = self.yields(id, variable);
        self.is_exact |= is_result;
    }

    /// Whether the expression's value may be the variable's. Notes the exact uses inside it.
    fn yields(&mut self, id: ExprId, variable: VarId) -> bool {
        let exprs = &self.program.exprs;
        let is_zero = |it| exprs.as_constant(it) == Some(0);
        let tests_signs = match exprs[id] {
            Expr::Var(it) => return it == variable,
            Expr::Cast(operand) if exprs.ty(id).includes(exprs.ty(operand)) => {
                return self.yields(operand, variable);
            }
            Expr::Select { condition, then, otherwise } => {
                self.yields(condition, variable);
                return self.yields(then, variable) | self.yields(otherwise, variable);
            }
            Expr::Compare(_, left, right) => is_zero(left) || is_zero(right),
            expr => matches!(expr, Expr::Not(_) | Expr::And(..) | Expr::Or(..)),
        };
        for operand in exprs[id].operands() {
            let is_result = self.yields(operand, variable);
            self.is_exact |= is_result && !tests_signs;
        }
        false
    }
}
