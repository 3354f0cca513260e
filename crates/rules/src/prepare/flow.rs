//! Orders and loops of control-flow graphs and of the call graph.

use wherefore_program::{
    Action, Block, BlockId, ErrorId, ErrorKind, InputSource, ProcId, Procedure, Program, Table,
    Terminator,
};

/// The nodes that `start` reaches, each before its successors unless a cycle forbids it.
pub(crate) fn reverse_postorder<Next: Iterator<Item = usize>>(
    count: usize,
    start: usize,
    successors: impl Fn(usize) -> Next,
) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    let mut stack = vec![(start, successors(start))];
    seen[start] = true;
    while let Some((node, unvisited)) = stack.last_mut() {
        if let Some(next) = unvisited.find(|&next| !std::mem::replace(&mut seen[next], true)) {
            stack.push((next, successors(next)));
        } else {
            order.push(*node);
            stack.pop();
        }
    }
    order.reverse();
    order
}

/// The blocks that `start` reaches, in reverse postorder, which follows the source.
pub(crate) fn block_order(procedure: &Procedure, start: BlockId) -> Vec<BlockId> {
    let blocks = procedure.blocks.values();
    let successors = |block: usize| blocks[block].terminator.successors().rev().map(BlockId::index);
    let order = reverse_postorder(blocks.len(), start.index(), successors);
    order.into_iter().map(BlockId::from).collect()
}

/// Which blocks are the target of an edge that goes back in `order`. Every cycle has one.
pub(crate) fn loop_heads(procedure: &Procedure, order: &[BlockId]) -> Table<BlockId, bool> {
    let (mut passed, mut heads) =
        (procedure.blocks.map(|_| false), procedure.blocks.map(|_| false));
    for &block in order {
        passed[block] = true;
        for next in procedure.blocks[block].terminator.successors() {
            heads[next] |= passed[next];
        }
    }
    heads
}

pub(crate) fn callees(block: &Block) -> impl Iterator<Item = ProcId> {
    block.statements.iter().filter_map(|statement| match statement.action {
        Action::Call { callee, .. } => Some(callee),
        _ => None,
    })
}

/// The procedures that `entry` may call, callers first. A call that goes back is recursive.
pub(crate) fn call_order(program: &Program, entry: ProcId) -> Vec<ProcId> {
    let procedures = program.procedures.values();
    let called = |caller: usize| {
        procedures[caller].blocks.values().iter().flat_map(callees).map(ProcId::index)
    };
    let order = reverse_postorder(procedures.len(), entry.index(), called);
    order.into_iter().map(ProcId::from).collect()
}

/// Which procedures have a block with the property, or call one that has.
pub(crate) fn procedures_with(
    program: &Program,
    entry: ProcId,
    property: impl Fn(&Block) -> bool,
) -> Table<ProcId, bool> {
    let mut marked = program.procedures.map(|_| false);
    for procedure in call_order(program, entry).into_iter().rev() {
        let mut blocks = program.procedures[procedure].blocks.values().iter();
        marked[procedure] =
            blocks.any(|block| property(block) || callees(block).any(|callee| marked[callee]));
    }
    marked
}

/// A choice of the library, such as whether allocation fails, is no input to react to.
pub(crate) fn reads_world(block: &Block) -> bool {
    block.statements.iter().any(|statement| {
        matches!(&statement.action, Action::Input { source, .. } if !matches!(source, InputSource::Choice(_)))
    })
}

pub(crate) fn reads_input(block: &Block) -> bool {
    block.statements.iter().any(|statement| matches!(statement.action, Action::Input { .. }))
}

/// The plain assertions that a block's test can lead to. An error with a label is meant to be out
/// of reach, so it is not among them.
pub(crate) fn tested_assertions<'a>(
    program: &'a Program,
    procedure: ProcId,
    block: BlockId,
) -> impl Iterator<Item = ErrorId> + 'a {
    let blocks = &program.procedures[procedure].blocks;
    let is_test = matches!(blocks[block].terminator, Terminator::Branch { .. });
    let targets = blocks[block].terminator.successors().filter(move |_| is_test);
    targets
        .filter_map(|next| match blocks[next].terminator {
            Terminator::Fail(error) => Some(error),
            _ => None,
        })
        .filter(|&error| {
            program.errors[error].label.is_none()
                && program.errors[error].kind == ErrorKind::Assertion
        })
}

pub(crate) fn guarded_assertions(program: &Program) -> Vec<ErrorId> {
    let blocks = program
        .procedures
        .iter()
        .flat_map(|(id, it)| it.blocks.ids().map(move |block| (id, block)));
    blocks.flat_map(|(procedure, block)| tested_assertions(program, procedure, block)).collect()
}

/// Whether a path leads from a block to itself without passing one that is avoided.
pub(super) fn comes_back(
    program: &Program,
    procedure: ProcId,
    start: BlockId,
    is_avoided: impl Fn(BlockId) -> bool,
) -> bool {
    let blocks = &program.procedures[procedure].blocks;
    let (mut seen, mut pending) = (blocks.map(|_| false), vec![start]);
    while let Some(block) = pending.pop() {
        if is_avoided(block) || std::mem::replace(&mut seen[block], true) {
            continue;
        } else if blocks[block].terminator.successors().any(|next| next == start) {
            return true;
        }
        pending.extend(blocks[block].terminator.successors());
    }
    false
}
