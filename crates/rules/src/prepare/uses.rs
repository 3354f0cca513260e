//! Which cells of some objects the program and the conditions read, and which the program writes.

use std::collections::BTreeSet;

use wherefore_program::{Action, Expr, ExprId, Piece, ProcId, Program, Shape, Site, Type, VarId};
use wherefore_source::Diagnostic;

use super::named::Cell;
use super::values::Values;

pub(super) struct Uses<'a> {
    program: &'a Program,
    values: Values<'a>,
    objects: Vec<VarId>,
    pub(super) read: BTreeSet<Cell>,
    pub(super) written: BTreeSet<Cell>,
    /// An object that is used as an array, though it is not declared as one.
    indexed: Option<VarId>,
}

impl<'a> Uses<'a> {
    pub(super) fn of(
        program: &'a Program,
        main: ProcId,
        objects: Vec<VarId>,
    ) -> Result<Self, Diagnostic> {
        let (values, (read, written, indexed)) = (Values::new(program, main), Default::default());
        let mut this = Self { program, values, objects, read, written, indexed };
        for id in program.call_order(main) {
            for action in program.procedures[id].actions() {
                this.note_action(action);
            }
            let blocks = program.procedures[id].blocks.values().iter();
            blocks.filter_map(|it| it.terminator.operand()).for_each(|it| this.note_reads(it));
        }
        program.conditions.by_text.values().flatten().for_each(|it| this.note_reads(it.value));
        let Some(object) = this.indexed.map(|id| &program.variables[id]) else { return Ok(this) };
        let name = object.name.trim_start_matches('*');
        Err(Diagnostic::error(
            object.span,
            format!("`{name}` points to an array of unknown length"),
        )
        .with_help(format!("declare the parameter with its length, as in `{name}[8]`")))
    }

    fn note_action(&mut self, action: &Action) {
        action.for_each_operand(|operand| self.note_reads(operand));
        if let Some(target) = action.target() {
            self.program.exprs[target].operands().for_each(|it| self.note_reads(it));
            let cells = self.cells(target, false);
            self.written.extend(cells);
        }
        let Action::Print { pieces, .. } = action else { return };
        for piece in pieces {
            let Piece::String(text) = *piece else { continue };
            for site in self.values.pointees(text).into_keys() {
                let Some(id) = self.object_at(site) else { continue };
                let shape = &self.program.variables[id].shape;
                self.indexed = self.indexed.or(matches!(shape, Shape::Scalar(_)).then_some(id));
                let cells = 0..shape.cells().unwrap_or(0);
                self.read
                    .extend(cells.filter(|&at| shape.cell_type(at).bits() == 8).map(|at| (id, at)));
            }
        }
    }

    fn object_at(&self, site: Site) -> Option<VarId> {
        let Site::Variable(id) = site else { return None };
        self.objects.contains(&id).then_some(id)
    }

    fn note_reads(&mut self, root: ExprId) {
        let program = self.program;
        program.exprs.walk(root, &mut |id, _| {
            let cells = self.cells(id, true);
            self.read.extend(cells);
        });
    }

    /// An open index is taken to stay in the array in which it starts, unless all cells are wanted.
    fn cells(&mut self, place: ExprId, wants_all: bool) -> Vec<Cell> {
        let (exprs, mut found) = (&self.program.exprs, Vec::new());
        let is_subscript = matches!(exprs[place], Expr::Deref(it) if exprs.stride(it).is_some());
        for (site, offsets) in self.values.places(place) {
            let Some(id) = self.object_at(site) else { continue };
            let shape = &self.program.variables[id].shape;
            let count = shape.cells().unwrap_or(0) as i64;
            let is_open = offsets.hi >= count;
            let is_indexed = match shape {
                Shape::Scalar(_) => is_open && (is_subscript || !self.is_counted(place)),
                Shape::Record(_) => {
                    offsets.lo >= count
                        || (is_open && offsets.stride == count as u64 && !self.is_counted(place))
                            && array_around(shape, offsets.lo as u64).is_none()
                }
                Shape::Array(..) => false,
            };
            self.indexed = self.indexed.or(is_indexed.then_some(id));
            let end = match is_open && !wants_all {
                true => {
                    array_around(shape, offsets.lo as u64).map_or(offsets.lo + 1, |it| it as i64)
                }
                false => count,
            };
            let inside =
                offsets.clamp(0, end.min(count) - 1).into_iter().flat_map(|it| it.values());
            let inside = inside.map(|offset| (id, offset as u64));
            found.extend(inside.filter(|it| exprs.ty(place).can_access(shape.cell_type(it.1))));
        }
        found
    }

    /// Whether the offset is a counter that the front end has made up, as for `memset`.
    fn is_counted(&self, place: ExprId) -> bool {
        let (program, mut found) = (self.program, false);
        program.exprs.walk(place, &mut |id, expr| {
            found |= program.exprs.ty(id) == Type::Index
                && matches!(expr, Expr::Var(it) if program.variables[it].is_temporary());
        });
        found
    }
}

/// The end of the outermost array that has this cell.
fn array_around(shape: &Shape, offset: u64) -> Option<u64> {
    match shape {
        Shape::Array(..) => shape.cells(),
        _ => {
            let (_, field, within) = shape.field_at(offset)?;
            Some(offset - within + array_around(field, within)?)
        }
    }
}
