//! The loops that look for a matching row, and where they have found one.
//!
//! A *cursor* moves by a constant in each round. A *key test* compares what the cursor's row holds
//! with something from outside. A row fires where, past such a test, the loop acts or is left.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_graph::Dominators;
use wherefore_program::{
    Action, BinaryOp, Block, BlockId, CompareOp, Expr, ExprId, ProcId, Procedure, Shape,
    Terminator, Type, VarId,
};

use super::access::{Access, Finder};
use super::{uncast, width};
use crate::prepare::is_failed_check;

pub(super) struct Search {
    /// The first use of the cursor's row in a round.
    pub(super) anchor: Access,
    pub(super) head: BlockId,
    pub(super) body: BTreeSet<BlockId>,
    /// The edges on which a row has matched, by their target.
    pub(super) firing: BTreeMap<BlockId, Vec<BlockId>>,
    /// If each round goes on to the next row, after its tests.
    pub(super) cursor: Option<VarId>,
    /// Whether the last row only marks the end.
    pub(super) has_sentinel: bool,
}

/// What a value depends on, as bits.
type Sources = u8;
const TABLE: Sources = 1;
const OUTSIDE: Sources = 2;
const CURSOR: Sources = 4;

struct Loop<'a> {
    finder: &'a Finder<'a>,
    procedure: &'a Procedure,
    dominators: &'a Dominators,
    /// In the order of the source, and so with the head first.
    blocks: Vec<BlockId>,
    /// Each with its step, and the block that takes it.
    cursors: FxHashMap<VarId, (i64, BlockId)>,
    /// Of the other variables that the loop writes.
    sources: FxHashMap<VarId, Sources>,
}

/// Also takes the accesses that follow a cursor out of the list.
pub(super) fn find(
    finder: &Finder,
    id: ProcId,
    turns: &[BlockId],
    accesses: &mut Vec<Access>,
) -> Vec<Search> {
    let procedure = &finder.program.procedures[id];
    let successors = |it: usize| procedure.blocks[BlockId::from(it)].terminator.successors();
    let dominators =
        &Dominators::new(procedure.blocks.len(), 0, |it| successors(it).map(BlockId::index));
    let order = procedure.block_order(Procedure::ENTRY);
    let mut predecessors = procedure.blocks.map(|_| Vec::new());
    order.iter().for_each(|&it| successors(it.index()).for_each(|to| predecessors[to].push(it)));
    let (heads, mut searches) = (procedure.loop_heads(&order), Vec::new());
    // Inner loops first.
    for &head in order.iter().rev().filter(|&&it| heads[it] && !turns.contains(&it)) {
        let is_inside = |it: &BlockId| dominators.dominates(head.index(), it.index());
        let mut pending = Vec::from_iter(predecessors[head].iter().copied().filter(is_inside));
        let mut body = BTreeSet::from([head]);
        while let Some(block) = pending.pop() {
            pending.extend(predecessors[block].iter().filter(|_| !body.contains(&block)));
            body.insert(block);
        }
        let blocks = order.iter().copied().filter(|it| body.contains(it)).collect();
        let (cursors, sources) = Default::default();
        let mut this = Loop { finder, procedure, dominators, blocks, cursors, sources };
        this.analyse();
        let follows = |it: &mut Access| body.contains(&it.block) && this.cursor_in(it).is_some();
        let own = Vec::from_iter(accesses.extract_if(.., follows));
        searches.extend(own.into_iter().next().and_then(|anchor| this.search(anchor, body)));
    }
    searches
}

impl Loop<'_> {
    fn analyse(&mut self) {
        let program = self.finder.program;
        let has_functions = program.initialisers[&self.finder.table].has_functions;
        let statements = self.blocks.iter().flat_map(|&block| {
            self.procedure.blocks[block].statements.iter().map(move |it| (block, &it.action))
        });
        let writes = statements.filter_map(|(block, it)| Some((self.written(it)?, block, it)));
        let writes = Vec::from_iter(writes);
        for &(variable, block, action) in &writes {
            match self.step(variable, action) {
                Some(step) => _ = self.cursors.insert(variable, (step, block)),
                None => _ = self.sources.insert(variable, 0),
            }
        }
        loop {
            let before = self.sources.clone();
            for &(variable, _, action) in &writes {
                let mut sources = match action {
                    Action::Assign { .. } => 0,
                    _ if has_functions => OUTSIDE | TABLE,
                    _ => OUTSIDE,
                };
                action.for_each_operand(|it| {
                    let is_handed = matches!(action, Action::Call { .. });
                    let is_row = is_handed && self.finder.leads_into_table(it);
                    sources |= if is_row { TABLE } else { self.sources_of(it) };
                });
                self.sources.entry(variable).and_modify(|it| *it |= sources);
            }
            if self.sources == before {
                return;
            }
        }
    }

    fn written(&self, action: &Action) -> Option<VarId> {
        match (action, action.target().map(|it| self.finder.program.exprs[it])) {
            (Action::Call { result, .. }, _) => *result,
            (_, Some(Expr::Var(variable) | Expr::Cell(variable, _))) => Some(variable),
            _ => None,
        }
    }

    /// By how much the action moves the variable.
    fn step(&self, variable: VarId, action: &Action) -> Option<i64> {
        let (program, &Action::Assign { value, .. }) = (self.finder.program, action) else {
            return None;
        };
        let (old, by, sign) = match program.exprs[uncast(program, value)] {
            Expr::Binary(BinaryOp::Add, old, by) | Expr::Offset(old, by) => (old, by, 1),
            Expr::Binary(BinaryOp::Subtract, old, by) => (old, by, -1),
            _ => return None,
        };
        let by = program.exprs.as_constant(uncast(program, by))?.checked_mul(sign);
        by.filter(|_| program.exprs[uncast(program, old)] == Expr::Var(variable))
    }

    fn sources_of(&self, id: ExprId) -> Sources {
        let expr = self.finder.program.exprs[id];
        let own = match expr {
            _ if self.finder.address_of_read(id).is_some() => return TABLE,
            Expr::Var(it) if self.cursors.contains_key(&it) => CURSOR,
            Expr::Var(it) | Expr::Cell(it, _) => self.sources.get(&it).copied().unwrap_or(OUTSIDE),
            Expr::Deref(_) => OUTSIDE,
            _ => 0,
        };
        expr.operands().fold(own, |all, it| all | self.sources_of(it))
    }

    /// The cursor that an address is made of by arithmetic alone.
    fn cursor_in(&self, access: &Access) -> Option<VarId> {
        let (exprs, mut pending) = (&self.finder.program.exprs, vec![access.address]);
        while let Some(id) = pending.pop() {
            match exprs[id] {
                Expr::Var(it) if self.cursors.contains_key(&it) => return Some(it),
                Expr::Cell(..) | Expr::Deref(_) => {}
                other => pending.extend(other.operands()),
            }
        }
        None
    }

    /// Whether a block's condition has a test for equality or truth on just these sources.
    fn tests(&self, block: BlockId, wanted: Sources) -> bool {
        let (exprs, mut found) = (&self.finder.program.exprs, false);
        if let Terminator::Branch { condition, .. } = self.procedure.blocks[block].terminator {
            exprs.walk(condition, &mut |id, expr| {
                let is_test = match expr {
                    Expr::Compare(op, ..) => matches!(op, CompareOp::Equal | CompareOp::NotEqual),
                    Expr::Var(_) => exprs.ty(id) == Type::Bool,
                    _ => false,
                };
                found |= is_test && self.sources_of(id) & !CURSOR == wanted;
            });
        }
        found
    }

    fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        self.dominators.dominates(upper.index(), lower.index())
    }

    fn search(&self, anchor: Access, body: BTreeSet<BlockId>) -> Option<Search> {
        let (blocks, all) = (&self.procedure.blocks, self.blocks.iter().copied());
        let is_key =
            |&it: &BlockId| self.dominates(anchor.block, it) && self.tests(it, TABLE | OUTSIDE);
        let keys = Vec::from_iter(all.clone().filter(is_key));
        let is_past_key =
            |it: BlockId| keys.iter().any(|&key| key != it && self.dominates(key, it));
        let read_later = self.read_outside(&body);
        let acting =
            all.clone().filter(|&it| is_past_key(it) && self.acts(&blocks[it], &read_later));
        let acting = acting.map(BlockId::index).reduce(|a, b| self.dominators.common(a, b));
        let acting = acting.map(BlockId::from);
        if acting.is_some_and(|it| !is_past_key(it)) {
            return None;
        }
        let mut firing = BTreeMap::<BlockId, Vec<BlockId>>::new();
        for from in all.clone().filter(|&it| acting.is_none_or(|act| !self.dominates(act, it))) {
            let Block { terminator, .. } = &blocks[from];
            let is_bound = terminator.operand().is_some_and(|it| self.sources_of(it) & CURSOR != 0);
            let may_match = keys.contains(&from) || (is_past_key(from) && !is_bound);
            for to in terminator.successors() {
                let is_exit = !body.contains(&to) && !is_failed_check(blocks, from, to);
                if Some(to) == acting || (may_match && is_exit) {
                    firing.entry(to).or_default().push(from);
                }
            }
        }
        let first_test = all.clone().find(|&it| blocks[it].terminator.successors().count() > 1)?;
        let has_sentinel = self.tests(first_test, TABLE)
            && blocks[first_test].terminator.successors().any(|it| !body.contains(&it));
        let cursor = self.cursor_in(&anchor).filter(|cursor| {
            let (program, (step, moving)) = (self.finder.program, self.cursors[cursor]);
            let is_pointer = program.variables[*cursor].scalar_type() == Some(Type::Pointer);
            let shape = &program.variables[anchor.table].shape;
            let is_flat = matches!(shape, Shape::Array(row, _) if **row == *shape.element());
            is_flat
                && step == if is_pointer { width(program, anchor.table) } else { 1 }
                && firing.values().flatten().all(|&it| !self.dominates(moving, it))
        });
        let head = self.blocks[0];
        (!firing.is_empty()).then_some(Search { anchor, head, body, firing, cursor, has_sentinel })
    }

    fn read_outside(&self, body: &BTreeSet<BlockId>) -> FxHashSet<VarId> {
        let mut read = FxHashSet::default();
        let mut visit = |root| {
            self.finder.program.exprs.walk(root, &mut |_, expr| {
                if let Expr::Var(it) | Expr::Cell(it, _) | Expr::Address(it) = expr {
                    read.insert(it);
                }
            });
        };
        for (_, block) in self.procedure.blocks.iter().filter(|it| !body.contains(&it.0)) {
            block.statements.iter().for_each(|it| it.action.for_each_operand(&mut visit));
            block.terminator.operand().into_iter().for_each(&mut visit);
        }
        read
    }

    /// Whether it does something that outlasts the loop.
    fn acts(&self, block: &Block, read_later: &FxHashSet<VarId>) -> bool {
        let lasts = |it: VarId| {
            let variable = &self.finder.program.variables[it];
            !self.cursors.contains_key(&it)
                && !variable.is_temporary()
                && (variable.owner.is_none() || read_later.contains(&it))
        };
        block.statements.iter().any(|statement| match statement.action {
            Action::Assign { .. } | Action::Call { .. } => {
                self.written(&statement.action).is_none_or(lasts)
            }
            Action::Print { .. } => true,
            _ => false,
        })
    }
}
