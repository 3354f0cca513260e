//! Jump threading after a read that can fail.
//!
//! Success and failure meet in the result of the read, and part again at the program's test of it.
//! Liveness would take the target of the read for unwritten after that test. So each way goes
//! straight through the tests that its constants decide.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, Block, BlockId, Expr, ExprId, Exprs, InputSource, Language, ProcId, Procedure, Program,
    Statement, Terminator, Type, VarId,
};

/// The most blocks that one way is followed through.
const MAX_BLOCKS: usize = 8;

pub(super) fn thread_results(program: &mut Program, entry: ProcId) {
    let procedure = &program.procedures[entry];
    let is_status = |action: &Action| {
        matches!(action, Action::Input { source: InputSource::StdinStatus { .. }, .. })
    };
    // In Java a failed read throws or writes its target, so there is nothing to gain.
    if program.language == Language::Java || !procedure.actions().any(is_status) {
        return;
    }
    let order = procedure.block_order(Procedure::ENTRY);
    let heads = procedure.loop_heads(&order);
    for id in order {
        if let Some((statements, target)) = shortcut(program, entry, id, |block| heads[block]) {
            let block = &mut program.procedures[entry].blocks[id];
            block.statements.extend(statements);
            block.terminator = Terminator::Goto(target);
        }
    }
}

/// The statements up to the last test that the block's constants decide, and where that leads.
fn shortcut(
    program: &Program,
    entry: ProcId,
    start: BlockId,
    is_head: impl Fn(BlockId) -> bool,
) -> Option<(Vec<Statement>, BlockId)> {
    let blocks = &program.procedures[entry].blocks;
    let (&Statement { action: Action::Assign { target, value }, .. }, &Terminator::Goto(mut next)) =
        (blocks[start].statements.last()?, &blocks[start].terminator)
    else {
        return None;
    };
    let Expr::Var(result) = program.exprs[target] else { return None };
    let constant =
        program.exprs.as_constant(value).filter(|_| program.variables[result].is_temporary())?;
    let mut known =
        Known { exprs: &program.exprs, values: [(result, constant)].into_iter().collect() };
    let (mut statements, mut best) = (Vec::new(), None);
    for _ in 0..MAX_BLOCKS {
        if is_head(next) || known.pass(&blocks[next]).is_none() {
            break;
        }
        statements.extend(blocks[next].statements.iter().cloned());
        match blocks[next].terminator {
            Terminator::Goto(target) => next = target,
            Terminator::Branch { condition, then, otherwise }
                if let Some(truth) = known.value(condition) =>
            {
                next = if truth != 0 { then } else { otherwise };
                best = Some((statements.clone(), next));
            }
            _ => break,
        }
    }
    best
}

/// The value of an expression, if that of one variable decides it.
pub(super) fn value_given(exprs: &Exprs, id: ExprId, known: (VarId, i64)) -> Option<i64> {
    Known { exprs, values: [known].into_iter().collect() }.value(id)
}

struct Known<'a> {
    exprs: &'a Exprs,
    values: FxHashMap<VarId, i64>,
}

impl Known<'_> {
    /// `None` if the block does more than copy what is known.
    fn pass(&mut self, block: &Block) -> Option<()> {
        for statement in &block.statements {
            match statement.action {
                Action::Assign { target, value }
                    if let Expr::Var(variable) = self.exprs[target] =>
                {
                    self.values.insert(variable, self.value(value)?);
                }
                Action::Declare { variable, .. } => {
                    self.values.remove(&variable);
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn value(&self, id: ExprId) -> Option<i64> {
        let ty = |id| self.exprs.ty(id);
        let number = |id| Some(Type::number(ty(id), self.value(id)?));
        Some(match self.exprs[id] {
            Expr::Const(value) => value,
            Expr::Var(variable) => *self.values.get(&variable)?,
            Expr::Cast(operand) => ty(id).wrap(self.value(operand)?),
            Expr::Compare(op, left, right) => op.holds(number(left)?, number(right)?).into(),
            Expr::Not(operand) => (self.value(operand)? == 0).into(),
            Expr::And(left, _) if self.value(left)? == 0 => 0,
            Expr::Or(left, _) if self.value(left)? != 0 => 1,
            Expr::And(_, right) | Expr::Or(_, right) => self.value(right)?,
            _ => return None,
        })
    }
}
