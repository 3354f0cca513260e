//! Adds the notes, and for a diagnosis a chain of branches after each, with one for each row.
//!
//! After a search, the condition of a row is "it has fired, or an earlier one has and it would match
//! too". The first that is true is that of the row that fired, and each later one is an overlap.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, BinaryOp, Bindings, Block, BlockId, CompareOp, Expr, ExprId, ProcId, Procedure,
    Program, Region, Statement, Summary, Terminator, Type, VarId,
};
use wherefore_source::Span;

use super::access::Access;
use super::search::Search;
use super::{Tables, rows_of, width};

pub(super) struct Writer<'a> {
    program: &'a mut Program,
    pub(super) tables: Tables,
    has_tests: bool,
    /// For each indexed table, the procedure with its chain.
    chains: FxHashMap<VarId, ProcId>,
    /// One loop may search several tables. For the target of its edges, the note that now comes first.
    detours: FxHashMap<(ProcId, BlockId, BlockId), BlockId>,
}

fn statement(action: Action) -> Statement {
    Statement { action, span: Span::NONE }
}

impl<'a> Writer<'a> {
    pub(super) fn new(program: &'a mut Program, has_tests: bool) -> Self {
        let (tables, chains, detours) = Default::default();
        Self { program, tables, has_tests, chains, detours }
    }

    pub(super) fn write(&mut self, searches: &[Search], reads: &[Access]) {
        // Whether a row would match is read from the code as it was written.
        let matches = Vec::from_iter(searches.iter().map(|it| self.matches(it)));
        let mut insertions = Vec::new();
        for (search, matches) in searches.iter().zip(matches) {
            let ty = self.program.exprs.ty(search.anchor.address);
            let target = self.program.add_scalar("$row", None, ty);
            let value = self.address(&search.anchor);
            insertions.push((&search.anchor, vec![Action::Assign { target, value }]));
            self.note_matches(search, target, &matches);
        }
        for access in reads {
            let (target, address) = (self.note(access.table), self.address(access));
            let mut actions = vec![Action::Assign { target, value: self.offset(access, address) }];
            if self.has_tests {
                let callee = self.procedure(access.table);
                actions.push(Action::Call { callee, arguments: Box::default(), result: None });
            }
            insertions.push((access, actions));
        }
        insertions.sort_by_key(|it| Reverse(it.0.at));
        for (Access { procedure, block, at, .. }, actions) in insertions {
            let block = &mut self.program.procedures[*procedure].blocks[*block];
            let span = block.statements.get(*at).map_or(block.span, |it| it.span);
            let added = actions.into_iter().map(|action| Statement { action, span });
            block.statements.splice(at..at, added);
        }
    }

    fn note(&mut self, table: VarId) -> ExprId {
        if let Some(known) = self.tables.notes.iter().find(|it| it.1 == table) {
            return self.program.place_of(known.0);
        }
        let note = self.program.add_scalar("$row", None, Type::Index);
        self.tables.notes.push((VarId::from(self.program.variables.len() - 1), table));
        self.tables.rows.extend(rows_of(self.program, table));
        note
    }

    fn rows(&mut self, table: VarId) -> Vec<usize> {
        self.note(table);
        (0..self.tables.rows.len()).filter(|&it| self.tables.rows[it].table == table).collect()
    }

    fn index(&mut self, value: i64) -> ExprId {
        self.program.exprs.constant(value, Type::Index)
    }

    fn compare(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> ExprId {
        self.program.exprs.add(Expr::Compare(op, left, right), Type::Bool)
    }

    fn select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let ty = self.program.exprs.ty(then);
        self.program.exprs.add(Expr::Select { condition, then, otherwise }, ty)
    }

    fn pointer(&mut self, table: VarId, offset: i64) -> ExprId {
        let (start, offset) = (self.program.address_of(table), self.index(offset));
        self.program.exprs.add(Expr::Offset(start, offset), Type::Pointer)
    }

    /// The address, or else -1 or null where the access is not evaluated.
    fn address(&mut self, access: &Access) -> ExprId {
        let ty = self.program.exprs.ty(access.address);
        let none = self.program.exprs.constant(if ty == Type::Pointer { 0 } else { -1 }, ty);
        access.way.iter().rev().fold(access.address, |inner, &(condition, truth)| {
            let [then, otherwise] = if truth { [inner, none] } else { [none, inner] };
            self.select(condition, then, otherwise)
        })
    }

    /// The offset of an address in the table, or else -1.
    fn offset(&mut self, access: &Access, address: ExprId) -> ExprId {
        let none = self.index(-1);
        if self.program.exprs.ty(address) != Type::Pointer {
            return address;
        } else if access.is_certain {
            let null = self.program.exprs.constant(0, Type::Pointer);
            let is_null = self.compare(CompareOp::Equal, address, null);
            let distance = Expr::Distance(address, self.program.address_of(access.table));
            let distance = self.program.exprs.add(distance, Type::Index);
            return self.select(is_null, none, distance);
        }
        let cells = self.program.variables[access.table].shape.cells().unwrap_or(0) as i64;
        (0..cells).rev().fold(none, |otherwise, offset| {
            let cell = self.pointer(access.table, offset);
            let (is_it, offset) =
                (self.compare(CompareOp::Equal, address, cell), self.index(offset));
            self.select(is_it, offset, otherwise)
        })
    }

    /// For each row, when the search would stop there if it went on. `None` if that is not asked.
    fn matches(&mut self, search: &Search) -> Vec<Option<ExprId>> {
        let Access { table, procedure, .. } = search.anchor;
        let rows = self.rows(table);
        // A search compares the zeros of a row too.
        rows.iter().for_each(|&row| self.tables.rows[row].is_rule = true);
        if let Some(&last) = rows.last().filter(|_| search.has_sentinel) {
            self.tables.rows[last].is_rule = false;
        }
        let Some(cursor) = search.cursor.filter(|_| self.has_tests) else {
            self.tables.unexamined.insert(self.program.variables[table].name.clone());
            return vec![None; rows.len()];
        };
        let blocks = &self.program.procedures[procedure].blocks.clone();
        let ends = &|from, to| match search.firing.get(&to) {
            Some(sources) if sources.contains(&from) => Some(true),
            _ => (to == search.head || !search.body.contains(&to)).then_some(false),
        };
        let is_private = &|program: &Program, it: VarId| {
            it == cursor || program.variables[it].owner == Some(procedure)
        };
        let each = |&row: &usize| {
            let known = Bindings::from_iter([((cursor, 0), self.cursor_at(search, cursor, row))]);
            let fallback = Some(self.program.exprs.constant(1, Type::Bool));
            let mut summary = Summary::new(self.program, false);
            summary.fallback = fallback;
            let matches = summary.of(&Region { blocks, is_private, ends }, search.head, known);
            let (is_unsure, own) = (summary.has_fallen_back, &mut self.tables.rows[row]);
            own.is_unsure |= is_unsure;
            // A last row that takes whatever is left is like an `else`.
            let is_default = rows.last() == Some(&row) && matches == fallback && !is_unsure;
            matches.filter(|_| own.is_rule && !is_default)
        };
        rows.iter().map(each).collect()
    }

    /// The value of the cursor in the round for a row.
    fn cursor_at(&mut self, search: &Search, cursor: VarId, row: usize) -> ExprId {
        let (table, now) = (search.anchor.table, self.program.place_of(cursor));
        let (first, ty) = (self.tables.rows[row].cells.start, self.program.exprs.ty(now));
        if ty == Type::Pointer {
            return self.pointer(table, first);
        }
        let width = width(self.program, table);
        if is_plain_index(self.program, search.anchor.address, cursor) {
            return self.program.exprs.constant(ty.wrap(first / width), ty);
        }
        // The cursor need not count from the table's first row.
        let (note, number, width) =
            (self.note(table), self.index(first / width), self.index(width));
        let exprs = &mut self.program.exprs;
        let fired = exprs.add(Expr::Binary(BinaryOp::Divide, note, width), Type::Index);
        let ahead = exprs.add(Expr::Binary(BinaryOp::Subtract, number, fired), Type::Index);
        let ahead = exprs.add(Expr::Cast(ahead), ty);
        exprs.add(Expr::Binary(BinaryOp::Add, now, ahead), ty)
    }

    fn note_matches(&mut self, search: &Search, address: ExprId, matches: &[Option<ExprId>]) {
        let Access { table, procedure, .. } = search.anchor;
        let (target, value) = (self.note(table), self.offset(&search.anchor, address));
        for (&written, sources) in &search.firing {
            let edge = (procedure, search.head, written);
            let to = self.detours.get(&edge).copied().unwrap_or(written);
            let next = if self.has_tests { self.chain(procedure, table, matches, to) } else { to };
            let statements = vec![statement(Action::Assign { target, value })];
            let blocks = &mut self.program.procedures[procedure].blocks;
            let noting = blocks.push(Block {
                statements,
                terminator: Terminator::Goto(next),
                span: Span::NONE,
            });
            sources.iter().for_each(|&from| blocks[from].terminator.redirect(to, noting));
            self.detours.insert(edge, noting);
        }
    }

    fn procedure(&mut self, table: VarId) -> ProcId {
        if let Some(&known) = self.chains.get(&table) {
            return known;
        }
        let mut procedure = Procedure { name: "$rows".into(), ..Procedure::default() };
        let empty = Block {
            statements: Vec::new(),
            terminator: Terminator::Return(None),
            span: Span::NONE,
        };
        let [entry, exit] = [empty.clone(), empty].map(|block| procedure.blocks.push(block));
        let id = self.program.procedures.push(procedure);
        let first = self.chain(id, table, &[], exit);
        self.program.procedures[id].blocks[entry].terminator = Terminator::Goto(first);
        self.chains.insert(table, id);
        id
    }

    /// Gives the first test. All ways lead on to `after`.
    fn chain(
        &mut self,
        procedure: ProcId,
        table: VarId,
        matches: &[Option<ExprId>],
        after: BlockId,
    ) -> BlockId {
        let (note, mut next) = (self.note(table), after);
        for (at, row) in self.rows(table).into_iter().enumerate().rev() {
            let (cells, span) = (self.tables.rows[row].cells.clone(), self.tables.rows[row].span);
            let mut condition = self.is_within(note, cells.start, cells.end);
            if let Some(&Some(matches)) = matches.get(at).filter(|_| cells.start > 0) {
                let is_later = self.is_within(note, 0, cells.start);
                let exprs = &mut self.program.exprs;
                let is_rival = exprs.add(Expr::And(is_later, matches), Type::Bool);
                condition = exprs.add(Expr::Or(condition, is_rival), Type::Bool);
            }
            // Branches that do the same would be one rule.
            let statements = vec![statement(Action::Assign { target: note, value: note })];
            let blocks = &mut self.program.procedures[procedure].blocks;
            let then = blocks.push(Block {
                statements,
                terminator: Terminator::Goto(after),
                span: Span::NONE,
            });
            let terminator = Terminator::Branch { condition, then, otherwise: next };
            next = blocks.push(Block { statements: Vec::new(), terminator, span });
            self.tables.tests.insert((procedure, next), row);
        }
        next
    }

    fn is_within(&mut self, value: ExprId, first: i64, end: i64) -> ExprId {
        let (first, end) = (self.index(first), self.index(end));
        let above = self.compare(CompareOp::GreaterEqual, value, first);
        let below = self.compare(CompareOp::Less, value, end);
        self.program.exprs.add(Expr::And(above, below), Type::Bool)
    }
}

/// Whether an address is that of `table[cursor]`, or of a field there.
fn is_plain_index(program: &Program, address: ExprId, cursor: VarId) -> bool {
    let is_fixed = |id| matches!(program.exprs[id], Expr::Const(_) | Expr::Address(_));
    match program.exprs[address] {
        Expr::Var(variable) => variable == cursor,
        Expr::Binary(BinaryOp::Multiply, index, by) => {
            is_fixed(by) && program.exprs[super::uncast(program, index)] == Expr::Var(cursor)
        }
        Expr::Cast(inner) => is_plain_index(program, inner, cursor),
        Expr::Binary(BinaryOp::Add, a, b) | Expr::Offset(a, b) => [(a, b), (b, a)]
            .iter()
            .any(|it| is_fixed(it.0) && is_plain_index(program, it.1, cursor)),
        _ => false,
    }
}
