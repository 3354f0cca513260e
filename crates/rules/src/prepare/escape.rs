//! Stops a step where a pointer may come to dangle. Steps give a local the same slots in every
//! call, so they cannot tell a dead local from a live one.

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, Block, Pointers, ProcId, Procedure, Program, Site, Statement, Terminator, Type, VarId,
};

/// Makes it unsupported to return from a procedure that may leave a pointer to its local behind.
pub(super) fn refuse_dangling_pointers(program: &mut Program, entry: ProcId) {
    for local in escaping_locals(program, entry) {
        let variable = &program.variables[local];
        let Some(owner) = variable.owner else { continue };
        let what = match variable.is_temporary() {
            true => "a pointer to a local that may outlive its function".to_owned(),
            false => format!("a pointer to `{}` that may outlive its function", variable.name),
        };
        for id in program.procedures[owner].blocks.ids() {
            let block = &program.procedures[owner].blocks[id];
            let (Terminator::Return(_), span) = (&block.terminator, block.span) else { continue };
            // A call keeps the graph as it is, so the main loop is still found.
            let terminator = Terminator::Unsupported(what.as_str().into());
            let blocks = [Block { statements: Vec::new(), terminator, span }].into_iter().collect();
            let callee = program.procedures.push(Procedure { blocks, ..Procedure::default() });
            let action = Action::Call { callee, arguments: Box::default(), result: None };
            program.procedures[owner].blocks[id].statements.push(Statement { action, span });
        }
    }
}

/// One local of each procedure that has any whose address may outlive a call.
fn escaping_locals(program: &Program, entry: ProcId) -> Vec<VarId> {
    let mortal_owner = |local: VarId| program.variables[local].owner.filter(|&id| id != entry);
    let mut variables = program.variables.iter();
    if !variables.any(|(id, variable)| variable.address_taken && mortal_owner(id).is_some()) {
        return Vec::new();
    }
    let used = program.call_order(entry);
    let pointers = Pointers::new(program, &used);
    let mut called = FxHashMap::default();
    let mut leads_to = |caller, callee| {
        called.entry(caller).or_insert_with(|| program.call_order(caller)).contains(&callee)
    };
    let mut escaping = Vec::new();
    for &procedure in &used {
        let body = &program.procedures[procedure];
        let stores = body.actions().filter_map(|action| match *action {
            Action::Assign { target, value } => Some((Some(target), value)),
            _ => None,
        });
        let returned = body.blocks.values().iter().filter_map(|it| it.terminator.operand());
        let copies = stores.chain(returned.map(|value| (None, value)));
        for (target, value) in copies.filter(|&(_, it)| program.exprs.ty(it) == Type::Pointer) {
            for site in pointers.targets(value) {
                let Site::Variable(local) = site else { continue };
                // A local whose owner is not running has escaped before, or the analysis is too coarse.
                let Some(owner) = mortal_owner(local).filter(|&id| leads_to(id, procedure)) else {
                    continue;
                };
                let outlives = |holder| {
                    let Site::Variable(holder) = holder else { return true };
                    let other = program.variables[holder].owner;
                    other.is_none_or(|other| other != owner && leads_to(other, owner))
                };
                let escapes = match target.map(|target| pointers.places(target)) {
                    Some(holders) => holders.is_empty() || holders.into_iter().any(outlives),
                    None => owner == procedure,
                };
                escaping.extend(escapes.then_some(local));
            }
        }
    }
    escaping.sort_by_key(|&local| mortal_owner(local));
    escaping.dedup_by_key(|local| mortal_owner(*local));
    escaping
}
