//! Tests a rule's guard before the call of its function, so that a row of such calls becomes a chain
//! of tests that the guard index can serve.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, Block, BlockId, Expr, ExprId, ProcId, Procedure, Program, Statement, Terminator, VarId,
};
use wherefore_source::Span;

/// A shorter row gains nothing from an index.
const MIN_CALLS: usize = 16;

/// A function that does nothing unless its first test succeeds.
#[derive(Clone, Copy)]
struct Guarded {
    condition: ExprId,
    span: Span,
    /// The constant that it returns otherwise.
    result: Option<ExprId>,
}

pub(super) fn hoist_guards(program: &mut Program) {
    let guarded = program.procedures.map(|procedure| guard_of(program, procedure));
    for caller in program.procedures.ids() {
        let is_simple = |program: &Program, statement: &Statement| match &statement.action {
            Action::Call { callee, arguments, result } => {
                guarded[*callee].is_some_and(|it| result.is_none() || it.result.is_some())
                    && arguments.iter().all(|&it| is_plain(program, it))
            }
            _ => false,
        };
        let statements =
            program.procedures[caller].blocks.values().iter().flat_map(|it| &it.statements);
        if statements.filter(|it| is_simple(program, it)).count() < MIN_CALLS {
            continue;
        }
        let reads = count_reads(program, caller);
        for block in program.procedures[caller].blocks.ids() {
            for at in (0..program.procedures[caller].blocks[block].statements.len()).rev() {
                let statement = &program.procedures[caller].blocks[block].statements[at];
                if let Action::Call { callee, .. } = statement.action
                    && let Some(guard) = guarded[callee].filter(|_| is_simple(program, statement))
                {
                    hoist(program, caller, (block, at), guard, &reads);
                }
            }
        }
    }
}

type Reads = FxHashMap<VarId, usize>;

fn count_reads(program: &Program, procedure: ProcId) -> Reads {
    let mut reads = Reads::default();
    let mut count = |root| {
        program.exprs.walk(root, &mut |_, expr| {
            if let Expr::Var(variable) = expr {
                *reads.entry(variable).or_default() += 1;
            }
        });
    };
    for block in program.procedures[procedure].blocks.values() {
        for action in block.statements.iter().map(|it| &it.action) {
            action.for_each_operand(&mut count);
            action.target().into_iter().for_each(&mut count);
        }
        block.terminator.operand().into_iter().for_each(&mut count);
    }
    reads
}

fn is_plain(program: &Program, id: ExprId) -> bool {
    match program.exprs[id] {
        Expr::Cast(operand) => is_plain(program, operand),
        other => matches!(other, Expr::Const(_) | Expr::Var(_) | Expr::Address(_)),
    }
}

fn guard_of(program: &Program, procedure: &Procedure) -> Option<Guarded> {
    let first = procedure.blocks.values().first().filter(|it| it.statements.is_empty())?;
    let Terminator::Branch { condition, otherwise, .. } = first.terminator else { return None };
    let Terminator::Return(result) = past_jumps(procedure, otherwise)?.terminator else {
        return None;
    };
    let mut must_stay = false;
    program.exprs.walk(condition, &mut |id, expr| {
        must_stay |= match expr {
            Expr::Offset(..) => program.exprs.confinement(id) != program.exprs.stride(id),
            Expr::Var(it) if procedure.parameters.contains(&it) => false,
            Expr::Var(it) | Expr::Cell(it, _) | Expr::Address(it) => {
                program.variables[it].owner.is_some()
            }
            _ => false,
        };
    });
    let is_constant = result.is_none_or(|it| program.exprs.as_constant(it).is_some());
    (is_constant && !must_stay).then_some(Guarded { condition, span: first.span, result })
}

/// The block that a few empty ones lead to, if it is empty too.
fn past_jumps(procedure: &Procedure, start: BlockId) -> Option<&Block> {
    let blocks =
        std::iter::successors(Some(&procedure.blocks[start]), |block| match block.terminator {
            Terminator::Goto(next) if block.statements.is_empty() => Some(&procedure.blocks[next]),
            _ => None,
        });
    blocks.take(4).last().filter(|block| block.statements.is_empty())
}

fn hoist(
    program: &mut Program,
    caller: ProcId,
    (block, at): (BlockId, usize),
    guard: Guarded,
    reads: &Reads,
) {
    let blocks = &mut program.procedures[caller].blocks;
    let after = blocks.split(block, at + 1);
    let call = blocks.split(block, at);
    let Statement { action: Action::Call { callee, arguments, result }, span } =
        blocks[call].statements[0].clone()
    else {
        unreachable!("the statement is a call");
    };
    let mut condition = guard.condition;
    for (&parameter, &argument) in program.procedures[callee].parameters.iter().zip(&arguments) {
        condition = program.exprs.substitute(condition, parameter, argument);
    }
    let otherwise = match result.zip(guard.result) {
        None => after,
        Some((variable, value)) => decided(program, caller, after, (variable, value))
            .filter(|_| reads.get(&variable) == Some(&1))
            .unwrap_or_else(|| {
                let action = Action::Assign { target: program.place_of(variable), value };
                let (statements, terminator) =
                    (vec![Statement { action, span }], Terminator::Goto(after));
                program.procedures[caller].blocks.push(Block {
                    statements,
                    terminator,
                    span: Span::NONE,
                })
            }),
    };
    let block = &mut program.procedures[caller].blocks[block];
    (block.terminator, block.span) =
        (Terminator::Branch { condition, then: call, otherwise }, guard.span);
}

/// Where the test of a call's result leads, if that is a temporary.
fn decided(
    program: &Program,
    caller: ProcId,
    after: BlockId,
    (result, value): (VarId, ExprId),
) -> Option<BlockId> {
    let block = &program.procedures[caller].blocks[after];
    let Terminator::Branch { condition, then, otherwise } = block.terminator else { return None };
    let is_tested = block.statements.is_empty() && program.variables[result].is_temporary();
    let truth = super::thread::value_given(
        &program.exprs,
        condition,
        (result, program.exprs.as_constant(value)?),
    )?;
    is_tested.then_some(if truth != 0 { then } else { otherwise })
}
