//! Whether the null that a read gives at the end of the input is only ever tested for.

use rustc_hash::FxHashSet;
use wherefore_program::{BlockId, CompareOp, Expr, ExprId, Exprs, Procedure, Program, Terminator};

/// The last statement of `start` assigns the null.
pub(super) fn is_only_tested(program: &Program, procedure: &Procedure, start: BlockId) -> bool {
    let block = &procedure.blocks[start];
    let Some(line) = block.statements.last().and_then(|it| it.action.target()) else {
        return false;
    };
    if !matches!(program.exprs[line], Expr::Var(it) if program.variables[it].owner.is_some()) {
        return false;
    }
    let mut walk = Walk { exprs: &program.exprs, line, is_used: false };
    let (mut pending, mut seen) =
        (Vec::from_iter(block.terminator.successors()), FxHashSet::default());
    'blocks: while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        let block = &procedure.blocks[id];
        for statement in &block.statements {
            statement.action.for_each_operand(|operand| _ = walk.truth(operand));
            match statement.action.target() {
                Some(target) if target == line => continue 'blocks,
                Some(target) => _ = walk.truth(target),
                None => {}
            }
        }
        match (&block.terminator, block.terminator.operand().and_then(|it| walk.truth(it))) {
            (&Terminator::Branch { then, otherwise, .. }, Some(truth)) => {
                pending.push(if truth { then } else { otherwise });
            }
            (other, _) => pending.extend(other.successors()),
        }
    }
    !walk.is_used
}

struct Walk<'a> {
    exprs: &'a Exprs,
    line: ExprId,
    is_used: bool,
}

impl Walk<'_> {
    /// The value, if the null decides it. Notes any other use on the way.
    fn truth(&mut self, id: ExprId) -> Option<bool> {
        match self.exprs[id] {
            Expr::Compare(op, a, b)
                if [(a, b), (b, a)]
                    .iter()
                    .any(|&(a, b)| a == self.line && self.exprs.as_constant(b) == Some(0)) =>
            {
                Some(op == CompareOp::Equal)
            }
            Expr::Not(a) => self.truth(a).map(|truth| !truth),
            expr @ (Expr::And(a, b) | Expr::Or(a, b)) => {
                let deciding = Some(matches!(expr, Expr::Or(..)));
                let first = self.truth(a);
                let second = if first == deciding { first } else { self.truth(b) };
                second.filter(|_| first.is_some() || second == deciding)
            }
            expr => {
                self.is_used |= id == self.line;
                expr.operands().for_each(|operand| _ = self.truth(operand));
                None
            }
        }
    }
}
