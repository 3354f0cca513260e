//! Finds the constant tables whose rows are the rules of a controller, and has each step note the
//! row that fires.
//!
//! A table is searched by a loop, and then `search` finds where a row has matched. Or it is
//! indexed, and then each read fires its row. No step reads a note, so no verdict depends on one.
//! For a diagnosis, `chains` also gives each row a branch, which makes it a rule like any other.

mod access;
mod chains;
mod search;

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, BlockId, Expr, ExprId, Initial, Pointers, ProcId, Program, Shape, Site, Type, VarId,
};
use wherefore_source::Span;

use crate::tuning::MAX_TABLE_CELLS;
use access::{Access, Finder};
use chains::Writer;
use search::Search;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    /// Those that the initialisers spell out.
    pub(crate) rows: Vec<Row>,
    /// Each variable that takes the offset of a cell when its row fires, with the table.
    pub(crate) notes: Vec<(VarId, VarId)>,
    /// The row of each branch that stands for one.
    pub(crate) tests: FxHashMap<(ProcId, BlockId), usize>,
    /// The tables of which it is not known whether a later row would have matched too.
    pub(crate) unexamined: BTreeSet<String>,
    /// The arrays that look like tables of rules, and are written, too large or used in another way.
    pub(crate) ignored: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) span: Span,
    table: VarId,
    cells: Range<i64>,
    /// Whether it is meant to fire: it is not all zeros, nor the mark of the table's end.
    pub(crate) is_rule: bool,
    /// Whether its guard has effects or reads an input, and so is taken to be true of a rival.
    pub(crate) is_unsure: bool,
}

impl Tables {
    pub(crate) fn row_at(&self, table: VarId, offset: i64) -> Option<&Row> {
        self.rows.iter().find(|row| row.table == table && row.cells.contains(&offset))
    }

    /// `turns` are the heads of the loops whose rounds are steps.
    pub(super) fn find(
        program: &mut Program,
        (entry, turns): (ProcId, &[BlockId]),
        has_tests: bool,
    ) -> Self {
        let mut candidates = Vec::from_iter(program.initialisers.keys().copied());
        candidates.retain(|&id| may_hold_rules(program, id));
        if candidates.is_empty() {
            return Self::default();
        }
        let used = program.call_order(entry);
        let pointers = Pointers::new(program, &used);
        let mut written = BTreeSet::new();
        for action in used.iter().flat_map(|&id| program.procedures[id].actions()) {
            written.extend(action.target().map(|it| pointers.places(it)).unwrap_or_default());
        }
        let (mut searches, mut reads, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
        for table in candidates {
            let (finder, variable) =
                (Finder { program, pointers: &pointers, table }, &program.variables[table]);
            let is_fit = (variable.read_only || !written.contains(&Site::Variable(table)))
                && variable.shape.cells() <= Some(MAX_TABLE_CELLS);
            let (found, indexed) = finder.uses(&used, (entry, turns));
            if is_fit && !found.is_empty() {
                searches.extend(found);
            } else if is_fit && finder.is_indexed_for_rules(&indexed) {
                reads.extend(indexed);
            } else if !found.is_empty()
                || (program.initialisers[&table].has_functions
                    && used.iter().any(|&id| !finder.accesses(id).is_empty()))
            {
                ignored.push(variable.name.clone());
            }
        }
        let mut writer = Writer::new(program, has_tests);
        writer.write(&searches, &reads);
        Self { ignored, ..writer.tables }
    }
}

/// An array of structs, of arrays, of functions or of named constants.
fn may_hold_rules(program: &Program, id: VarId) -> bool {
    let variable = &program.variables[id];
    let Shape::Array(element, _) = &variable.shape else { return false };
    variable.shape.cells() > Some(1)
        && !variable.is_volatile_at(0)
        && (!matches!(**element, Shape::Scalar(_))
            || program.initialisers[&id].has_functions
            || has_names(program, id))
}

fn has_names(program: &Program, table: VarId) -> bool {
    let Initial::Cells(cells) = &program.variables[table].initial else { return false };
    program.variables[table].enumeration_at(0).is_some()
        || cells.iter().any(|cell| program.exprs.name(uncast(program, cell.1)).is_some())
}

fn uncast(program: &Program, id: ExprId) -> ExprId {
    if let Expr::Cast(operand) = program.exprs[id] { uncast(program, operand) } else { id }
}

/// The cells of one row.
fn width(program: &Program, table: VarId) -> i64 {
    program.variables[table].shape.element().cells().unwrap_or(1).max(1) as i64
}

fn rows_of(program: &Program, table: VarId) -> Vec<Row> {
    let (variable, width) = (&program.variables[table], width(program, table));
    let Initial::Cells(values) = &variable.initial else { return Vec::new() };
    let row = |first: i64| {
        let given = first as u64..(first + width) as u64;
        let span = *program.initialisers[&table].places.range(given.clone()).next()?.1;
        let path = variable.shape.cell_path(given.start);
        let name = format!("{}{}", variable.name, path.split('.').next().unwrap_or_default());
        let mut own = values.iter().filter(|cell| given.contains(&cell.0));
        let is_blank = own.all(|cell| program.exprs.as_constant(cell.1) == Some(0));
        // Where no function or field is left out, 0 is a state like any other.
        let is_rule = !is_blank || (width == 1 && !program.initialisers[&table].has_functions);
        Some(Row { name, span, table, cells: first..first + width, is_rule, is_unsure: false })
    };
    let count = variable.shape.cells().unwrap_or(0) as i64;
    (0..count).step_by(width as usize).filter_map(row).collect()
}

impl Finder<'_> {
    /// The loops that search the table, and its reads apart from those that just go through it.
    fn uses(&self, used: &[ProcId], main: (ProcId, &[BlockId])) -> (Vec<Search>, Vec<Access>) {
        let (mut searches, mut reads) = (Vec::new(), Vec::new());
        for &id in used {
            let mut own = self.accesses(id);
            if !own.is_empty() {
                let turns = if id == main.0 { main.1 } else { &[] };
                searches.extend(search::find(self, id, turns, &mut own));
                reads.extend(own.into_iter().filter(|it| it.is_read));
            }
        }
        (searches, reads)
    }

    /// Whether it gives functions to call, or a state to go to, and is no table of mere numbers.
    fn is_indexed_for_rules(&self, reads: &[Access]) -> bool {
        let program = self.program;
        let is_chosen = |it: &&Access| {
            let mut is_open = false;
            program.exprs.walk(it.address, &mut |_, expr| {
                is_open |= matches!(expr, Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_))
            });
            is_open
        };
        let gives_state = |access: &Access| {
            let block = &program.procedures[access.procedure].blocks[access.block];
            let (target, value) = match block.statements.get(access.at).map(|it| &it.action) {
                Some(&Action::Assign { target, value }) => (Some(target), Some(value)),
                Some(_) => (None, None),
                None => (None, block.terminator.operand()),
            };
            let mut feeds_back = false;
            program.exprs.walk(access.address, &mut |id, _| feeds_back |= Some(id) == target);
            let is_copy = value.is_some_and(|it| uncast(program, it) == access.whole);
            let is_number = !matches!(program.exprs.ty(access.whole), Type::Pointer | Type::Bool);
            is_copy && is_number && (feeds_back || has_names(program, self.table))
        };
        let has_functions = program.initialisers[&self.table].has_functions;
        reads.iter().filter(is_chosen).any(|it| has_functions || gives_state(it))
    }
}
