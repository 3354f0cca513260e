//! Finds the loop that reads input, and tells a rule system from an ordinary program.

use wherefore_program::{
    Action, Block, BlockId, ProcId, Procedure, Program, Table, Terminator, VarId,
};

use super::flow::reads_world;
use super::named::procedure_named;
use super::parameters::are_alike;

/// The outermost loop of a procedure that reads input; of several in a row, the last.
pub(crate) struct MainLoop {
    pub(crate) head: BlockId,
    body: Table<BlockId, bool>,
}

impl MainLoop {
    pub(crate) fn find(procedure: &Procedure, reads: impl Fn(&Block) -> bool) -> Option<Self> {
        let order = procedure.block_order(Procedure::ENTRY);
        let heads = procedure.loop_heads(&order);
        let mut predecessors = procedure.blocks.map(|_| Vec::new());
        for &block in &order {
            for next in procedure.blocks[block].terminator.successors() {
                predecessors[next].push(block);
            }
        }
        let (mut found, mut nested) = (None, procedure.blocks.map(|_| false));
        for &head in &order {
            if !heads[head] || nested[head] {
                continue;
            }
            let mut ahead = procedure.blocks.map(|_| false);
            procedure.block_order(head).into_iter().for_each(|block| ahead[block] = true);
            let (mut body, mut pending, mut has_input) = (ahead.map(|_| false), vec![head], false);
            while let Some(block) = pending.pop() {
                if ahead[block] && !std::mem::replace(&mut body[block], true) {
                    nested[block] = true;
                    has_input |= reads(&procedure.blocks[block]);
                    pending.extend(&predecessors[block]);
                }
            }
            if has_input {
                found = Some(Self { head, body });
            }
        }
        found
    }

    /// Whether the loop cannot be left before it has read an input.
    fn is_endless(&self, procedure: &Procedure, reads: impl Fn(&Block) -> bool) -> bool {
        let (mut seen, mut pending) = (self.body.map(|_| false), vec![self.head]);
        while let Some(id) = pending.pop() {
            let block = &procedure.blocks[id];
            if !self.body[id]
                && !matches!(block.terminator, Terminator::Fail(_) | Terminator::Fault(..))
            {
                return false;
            }
            if !std::mem::replace(&mut seen[id], true) && !reads(block) {
                pending.extend(block.terminator.successors());
            }
        }
        true
    }
}

/// Whether the program spends its life in a loop that reads an input and reacts to it.
pub fn is_rule_system(program: &Program) -> bool {
    let Some(entry) = program.entry else { return false };
    let reading = program.procedures_with(entry, reads_world);
    let reads = |block: &Block| reads_world(block) || block.callees().any(|callee| reading[callee]);
    let mut visited = program.procedures.map(|_| false);
    let mut owner = entry;
    while !std::mem::replace(&mut visited[owner], true) {
        let procedure = &program.procedures[owner];
        if let Some(main_loop) = MainLoop::find(procedure, reads) {
            if program.library_code.iter().any(|it| it.0 == owner && it.1.contains(&main_loop.head))
            {
                return false;
            }
            let interactive = program.procedures_with(owner, reads_standard_input)[owner];
            let outside = |(id, block): (BlockId, &Block)| !main_loop.body[id] && reads(block);
            let is_reactive =
                main_loop.is_endless(procedure, reads) && !procedure.blocks.iter().any(outside);
            return (interactive || is_reactive) && !computes_after(program, owner, &main_loop);
        }
        // The loop may be in the one procedure to which this one hands over.
        let called = procedure.blocks.values().iter().flat_map(wherefore_program::Block::callees);
        let readers: Vec<ProcId> = called.filter(|&callee| reading[callee]).collect();
        let only_hands_over =
            procedure.blocks.values().iter().all(|block| {
                !reads_world(block) && !matches!(block.terminator, Terminator::Fail(_))
            });
        match readers[..] {
            [callee] if only_hands_over => owner = callee,
            _ => break,
        }
    }
    false
}

/// The locals that formulas may mention: the parameters of the scan function, or else the variables
/// of the procedure with the main loop and of those that lead to it.
pub fn observable_locals(program: &Program, scans: &[String]) -> Vec<VarId> {
    if !scans.is_empty() {
        return scan_parameters(program, scans);
    }
    let Some(entry) = program.entry else { return Vec::new() };
    let reading = program.procedures_with(entry, reads_world);
    let reads = |block: &Block| reads_world(block) || block.callees().any(|callee| reading[callee]);
    let has_loop =
        |id: &ProcId| reading[*id] && MainLoop::find(&program.procedures[*id], reads).is_some();
    let Some(owner) = program.call_order(entry).into_iter().find(has_loop) else {
        return Vec::new();
    };
    let leading = program.procedures_with(entry, |block| block.callees().any(|it| it == owner));
    let hosts = program.procedures.iter().filter(|&(id, _)| id == owner || leading[id]);
    hosts.flat_map(|(_, host)| host.parameters.iter().chain(&host.locals)).copied().collect()
}

/// A parameter that several scans have alike is one input, and so counts once.
fn scan_parameters(program: &Program, scans: &[String]) -> Vec<VarId> {
    let pointee = |id: VarId| program.boundary.pointees.get(&id);
    let supplied = |id: VarId| pointee(id).map_or(&program.variables[id], |it| &it.object);
    let mut found: Vec<VarId> = Vec::new();
    for function in scans.iter().filter_map(|name| procedure_named(program, name).ok()) {
        for &id in &program.procedures[function].parameters {
            if !found.iter().any(|&known| are_alike(supplied(known), supplied(id))) {
                found.push(id);
            }
        }
    }
    found.into_iter().map(|id| pointee(id).and_then(|it| it.copy).unwrap_or(id)).collect()
}

fn reads_standard_input(block: &Block) -> bool {
    block.statements.iter().any(|statement| {
        matches!(&statement.action, Action::Input { source, .. } if source.is_standard_input())
    })
}

/// Whether the loop only gathers data for code after it, which has loops or checks of its own.
fn computes_after(program: &Program, owner: ProcId, main_loop: &MainLoop) -> bool {
    let fails = |block: &Block| matches!(block.terminator, Terminator::Fail(_));
    let failing = program.procedures_with(owner, fails);
    let procedure = &program.procedures[owner];
    let order = procedure.block_order(main_loop.head);
    let heads = procedure.loop_heads(&order);
    order.into_iter().filter(|&id| !main_loop.body[id]).any(|id| {
        let block = &procedure.blocks[id];
        let checks = matches!(block.terminator, Terminator::Branch { .. })
            && block.terminator.successors().any(|next| fails(&procedure.blocks[next]));
        heads[id] || checks || block.callees().any(|callee| failing[callee])
    })
}
