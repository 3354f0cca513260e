//! Follows a result of which C fixes only the sign, to see whether more than that is used.

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{Action, BlockId, Expr, ExprId, ProcId, Program, Terminator, VarId};

/// A variable that may hold the result before a statement of a block.
type Holder = (VarId, ProcId, BlockId, usize);

/// Where results come to be held.
#[derive(Default)]
pub(super) struct Stores {
    of_temporary: FxHashMap<VarId, Vec<Holder>>,
    of_call: FxHashMap<ProcId, Vec<Holder>>,
}

impl Stores {
    pub(super) fn new(program: &Program) -> Self {
        let mut stores = Self::default();
        for (owner, procedure) in program.procedures.iter() {
            for (id, block) in procedure.blocks.iter() {
                for (at, statement) in block.statements.iter().enumerate() {
                    let Some(variable) = written(program, &statement.action) else { continue };
                    let holder = (variable, owner, id, at + 1);
                    if program.variables[variable].is_temporary() {
                        stores.of_temporary.entry(variable).or_default().push(holder);
                    }
                    if let Action::Call { callee, .. } = statement.action {
                        stores.of_call.entry(callee).or_default().push(holder);
                    }
                }
            }
        }
        stores
    }
}

struct Search<'a> {
    program: &'a Program,
    stores: &'a Stores,
    seen: FxHashSet<Holder>,
    pending: Vec<Holder>,
    is_exact: bool,
}

/// Whether the value of this temporary, or a copy, may be used other than by comparing it with 0.
pub(super) fn is_used_exactly(program: &Program, stores: &Stores, result: VarId) -> bool {
    let (seen, pending) = Default::default();
    let mut search = Search { program, stores, seen, pending, is_exact: false };
    stores.of_temporary.get(&result).into_iter().flatten().for_each(|&it| search.copy(it));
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
            self.stores.of_call.get(&owner).into_iter().flatten().for_each(|&it| self.copy(it));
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
