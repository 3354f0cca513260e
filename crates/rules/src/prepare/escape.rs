//! Stops a step where a pointer may come to dangle. Steps give a local the same slots in every
//! call, so they cannot tell a dead local from a live one.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, Block, Expr, ExprId, ProcId, Procedure, Program, Statement, Terminator, Type, VarId,
};

use super::flow::call_order;

/// A local, or `None` for all globals and allocated objects together.
type Object = Option<VarId>;

/// A way in which a pointer travels.
#[derive(Clone, Copy)]
enum Transfer {
    Store { target: ExprId, value: ExprId },
    Argument { parameter: VarId, value: ExprId },
    Allocation(ExprId),
    Return(ExprId),
    Result { variable: VarId, callee: ProcId },
}

/// Where pointers may lead, whatever the order of the statements and the cell of an object.
struct Pointers<'a> {
    program: &'a Program,
    held: FxHashMap<Object, BTreeSet<Object>>,
    returned: FxHashMap<ProcId, BTreeSet<Object>>,
}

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
    let transfers = transfers(program, entry);
    let pointers = Pointers::of(program, &transfers);
    let mut called = FxHashMap::default();
    let mut leads_to = |caller, callee| {
        called.entry(caller).or_insert_with(|| call_order(program, caller)).contains(&callee)
    };
    let mut escaping = Vec::new();
    for &(procedure, transfer) in &transfers {
        let (Transfer::Store { value, .. } | Transfer::Return(value)) = transfer else { continue };
        for local in pointers.pointees(value).into_iter().flatten() {
            // A local whose owner is not running has escaped before, or the analysis is too coarse.
            let Some(owner) = mortal_owner(local).filter(|&id| leads_to(id, procedure)) else {
                continue;
            };
            let outlives = |holder: Object| {
                let other = holder.and_then(|id| program.variables[id].owner);
                other.is_none_or(|other| other != owner && leads_to(other, owner))
            };
            let escapes = match transfer {
                Transfer::Store { target, .. } => pointers.homes(target).into_iter().any(outlives),
                _ => owner == procedure,
            };
            escaping.extend(escapes.then_some(local));
        }
    }
    escaping.sort_by_key(|&local| mortal_owner(local));
    escaping.dedup_by_key(|local| mortal_owner(*local));
    escaping
}

fn transfers(program: &Program, entry: ProcId) -> Vec<(ProcId, Transfer)> {
    let is_pointer = |value: &ExprId| program.exprs.ty(*value) == Type::Pointer;
    let mut transfers = Vec::new();
    for id in call_order(program, entry) {
        let mut add = |transfer| transfers.push((id, transfer));
        for block in program.procedures[id].blocks.values() {
            for statement in &block.statements {
                match statement.action {
                    Action::Assign { target, value } if is_pointer(&value) => {
                        add(Transfer::Store { target, value });
                    }
                    Action::Call { callee, ref arguments, result } => {
                        let pairs = program.procedures[callee].parameters.iter().zip(arguments);
                        for (&parameter, &value) in pairs.filter(|pair| is_pointer(pair.1)) {
                            add(Transfer::Argument { parameter, value });
                        }
                        if let Some(variable) = result {
                            add(Transfer::Result { variable, callee });
                        }
                    }
                    Action::Allocate { target, .. } => add(Transfer::Allocation(target)),
                    _ => {}
                }
            }
            if let Some(value) = block.terminator.operand().filter(is_pointer) {
                add(Transfer::Return(value));
            }
        }
    }
    transfers
}

impl<'a> Pointers<'a> {
    fn of(program: &'a Program, transfers: &[(ProcId, Transfer)]) -> Self {
        let held = FxHashMap::from_iter([(None, BTreeSet::from([None]))]);
        let mut pointers = Self { program, held, returned: FxHashMap::default() };
        let size = |all: &Self| {
            all.held.values().chain(all.returned.values()).map(BTreeSet::len).sum::<usize>()
        };
        loop {
            let before = size(&pointers);
            transfers.iter().for_each(|&(procedure, transfer)| pointers.apply(procedure, transfer));
            if size(&pointers) == before {
                return pointers;
            }
        }
    }

    fn apply(&mut self, procedure: ProcId, transfer: Transfer) {
        let (holders, pointees) = match transfer {
            Transfer::Store { target, value } => (self.homes(target), self.pointees(value)),
            Transfer::Allocation(target) => (self.homes(target), [None].into()),
            Transfer::Argument { parameter, value } => {
                ([Some(parameter)].into(), self.pointees(value))
            }
            Transfer::Result { variable, callee } => {
                let returned = self.returned.get(&callee).cloned().unwrap_or_default();
                ([self.object(variable)].into(), returned)
            }
            Transfer::Return(value) => {
                let pointees = self.pointees(value);
                return self.returned.entry(procedure).or_default().extend(pointees);
            }
        };
        for holder in holders {
            self.held.entry(holder).or_default().extend(&pointees);
        }
    }

    fn object(&self, variable: VarId) -> Object {
        self.program.variables[variable].owner.map(|_| variable)
    }

    /// The objects in which a place may lie.
    fn homes(&self, place: ExprId) -> BTreeSet<Object> {
        match self.program.exprs[place] {
            Expr::Var(variable) | Expr::Cell(variable, _) => [self.object(variable)].into(),
            Expr::Deref(pointer) => self.pointees(pointer),
            _ => BTreeSet::new(),
        }
    }

    fn pointees(&self, pointer: ExprId) -> BTreeSet<Object> {
        match self.program.exprs[pointer] {
            Expr::Address(variable) => [self.object(variable)].into(),
            Expr::Offset(base, _) => self.pointees(base),
            Expr::Select { then, otherwise, .. } => {
                &self.pointees(then) | &self.pointees(otherwise)
            }
            _ => {
                let homes = self.homes(pointer);
                homes.iter().filter_map(|home| self.held.get(home)).flatten().copied().collect()
            }
        }
    }
}
