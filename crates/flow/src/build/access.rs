//! Reads and writes of cells, with the checks that they need.

use std::sync::Arc;

use wherefore_program::interpret::Fault;
use wherefore_program::{Expr, ExprId, Site, Type};
use wherefore_smt::{Range, Term};

use super::objects::{Object, UNSET};
use super::{Builder, Value};
use crate::operators::{cast, in_range};

/// One of the cells that a place may name.
pub(super) struct Cell {
    pub(super) when: Term,
    pub(super) column: Value,
    ty: Type,
    pub(super) index: Vec<Term>,
    is_read_only: bool,
}

/// An offset in cells, with the rows and columns that it was computed from, if any.
pub(super) struct Offset {
    pub(super) cells: Term,
    pub(super) parts: Option<Box<(Offset, Term, Term)>>,
}

impl Offset {
    pub(super) fn plain(cells: Term) -> Self {
        Self { cells, parts: None }
    }
}

impl Builder<'_> {
    /// The objects that a pointer may lead to, each with the condition that it does and is alive.
    pub(super) fn pointees(&mut self, pointer: ExprId, value: Value) -> Vec<(Arc<Object>, Term)> {
        let sites = self.pointers.targets(pointer);
        let objects: Vec<_> = sites.into_iter().flat_map(|site| self.objects(site)).collect();
        let with_condition = |object: Arc<Object>| {
            let both = [self.flow.terms.equal(value.object, object.number), self.is_alive(&object)];
            (object, self.flow.terms.and(both))
        };
        objects.into_iter().map(with_condition).filter(|it| it.1 != Term::FALSE).collect()
    }

    pub(super) fn place(&mut self, place: ExprId) -> Vec<Cell> {
        let exprs = &self.subject.program.exprs;
        let whole =
            |this: &mut Self, id| vec![(this.objects(Site::Variable(id)).remove(0), Term::TRUE)];
        let (offset, objects) = match exprs[place] {
            Expr::Var(variable) => (Offset::plain(Term::ZERO), whole(self, variable)),
            Expr::Cell(variable, offset) => (self.offset(offset), whole(self, variable)),
            Expr::Deref(pointer) => {
                let value = self.operand(pointer);
                (Offset::plain(value.number), self.pointees(pointer, value))
            }
            _ => {
                self.insist(Term::FALSE, "an assignment to what is not a place");
                return Vec::new();
            }
        };
        self.cells(&objects, &offset, exprs.ty(place))
    }

    pub(super) fn cells(
        &mut self,
        objects: &[(Arc<Object>, Term)],
        offset: &Offset,
        ty: Type,
    ) -> Vec<Cell> {
        let (mut cells, mut valid, mut mistyped) = (Vec::new(), Vec::new(), Vec::new());
        for (object, when) in objects {
            let Some(layout) = &object.layout else {
                let elsewhere = self.flow.terms.not(*when);
                self.insist(elsewhere, "a struct with thousands of fields");
                continue;
            };
            let size = self.flow.terms.number(i128::from(layout.element_cells));
            let (element, within) = match object.lengths.is_empty() {
                true => (Offset::plain(Term::ZERO), offset.cells),
                false => (
                    Offset::plain(self.flow.terms.quotient(offset.cells, size)),
                    self.flow.terms.modulo(offset.cells, size),
                ),
            };
            let lengths: Vec<_> = object.lengths.iter().map(|&it| self.draft.get(it)).collect();
            let index = self.split(if size == Term::ONE { offset } else { &element }, &lengths);
            let terms = &mut self.flow.terms;
            let limits = index.iter().copied().zip(lengths).chain([(within, size)]);
            let inside: Vec<_> =
                limits.map(|(at, length)| terms.within(at, length)).chain([*when]).collect();
            let mut inside = terms.and(inside);
            if layout.columns.first().is_some_and(|column| column.ty == Type::Byte) {
                let covered = ty.bytes(self.subject.program.data_model);
                let (end, length) =
                    (terms.offset(offset.cells, i128::from(covered)), self.cell_count(object));
                let fits = self.flow.terms.at_most(end, length);
                inside = self.flow.terms.and([inside, fits]);
            }
            for (column, &variables) in layout.columns.iter().zip(&object.columns) {
                let terms = &mut self.flow.terms;
                let position = terms.offset(within, -i128::from(column.start));
                let count = terms.number(i128::from(column.count));
                let is_here = if layout.columns.len() == 1 {
                    Term::TRUE
                } else {
                    terms.within(position, count)
                };
                let when = terms.and([*when, is_here]);
                if column.ty == Type::Gap {
                    let elsewhere = terms.not(is_here);
                    inside = terms.and([inside, elsewhere]);
                } else if column.ty != Type::Byte && !ty.can_access(column.ty) {
                    mistyped.push(when);
                } else if when != Term::FALSE {
                    let index =
                        index.iter().copied().chain((column.count != 1).then_some(position));
                    cells.push(Cell {
                        when,
                        column: variables,
                        ty: column.ty,
                        index: index.collect(),
                        is_read_only: self.is_read_only(object.site),
                    });
                }
            }
            valid.push(inside);
        }
        let (valid, mistyped) = (self.flow.terms.or(valid), self.flow.terms.or(mistyped));
        self.require(valid, Fault::Bounds);
        let is_typed = self.flow.terms.not(mistyped);
        self.insist(is_typed, "an access through a pointer of another type");
        // After the checks, a sole candidate is the cell.
        if let [only] = &mut cells[..] {
            only.when = Term::TRUE;
        }
        cells
    }

    pub(super) fn require_writable(&mut self, cells: &[Cell]) {
        let read_only =
            self.flow.terms.or(cells.iter().filter(|it| it.is_read_only).map(|it| it.when));
        let is_writable = self.flow.terms.not(read_only);
        self.require(is_writable, Fault::Bounds);
    }

    /// A pointer that moves from `base` to the offset `to` must pass only over cells of one type.
    pub(super) fn insist_on_one_array(&mut self, pointer: ExprId, base: Value, to: Term, ty: Type) {
        for (object, when) in self.pointees(pointer, base) {
            let Some(layout) = &object.layout else { continue };
            let (terms, mut stays) = (&mut self.flow.terms, Vec::new());
            if layout.columns.iter().all(|column| ty.can_pass(column.ty)) {
                continue;
            }
            let size = terms.number(i128::from(layout.element_cells));
            let from = if object.lengths.is_empty() {
                base.number
            } else {
                terms.modulo(base.number, size)
            };
            let distance = terms.subtract(to, base.number);
            let to = terms.add(from, distance);
            for run in layout.columns.split(|column| !ty.can_pass(column.ty)) {
                let (Some(first), Some(last)) = (run.first(), run.last()) else { continue };
                let range =
                    Range::new(i128::from(first.start), i128::from(last.start + last.count));
                let both = [from, to].map(|offset| in_range(terms, offset, &range));
                stays.push(terms.and(both));
            }
            stays.extend([terms.is_zero(distance), terms.not(when)]);
            let stays = terms.or(stays);
            self.insist(stays, "a pointer that is moved out of its array");
        }
    }

    /// One index for each length. Division is the fallback when the source's rows are not the object's.
    fn split(&mut self, offset: &Offset, lengths: &[Term]) -> Vec<Term> {
        let Some((&last, outer @ [_, ..])) = lengths.split_last() else {
            return lengths.iter().map(|_| offset.cells).collect();
        };
        let row = Offset::plain(self.flow.terms.quotient(offset.cells, last));
        let mut index = self.split(&row, outer);
        index.push(self.flow.terms.modulo(offset.cells, last));
        if let Some((row, width, column)) = offset.parts.as_deref() {
            let fits = self.flow.terms.equal(*width, last);
            let direct = self.split(row, outer).into_iter().chain([*column]);
            index = direct.zip(index).map(|(a, b)| self.flow.terms.choose(fits, a, b)).collect();
        }
        index
    }

    pub(super) fn content(&mut self, variable: Term, index: &[Term]) -> Term {
        let current = self.draft.get(variable);
        if self.flow.terms.is_array(current) {
            self.flow.terms.read(current, index)
        } else {
            current
        }
    }

    pub(super) fn load(&mut self, cells: &[Cell], ty: Type) -> Value {
        let mut loaded = None;
        for cell in cells {
            let value = if cell.ty == Type::Byte {
                self.load_bytes(cell, ty)
            } else {
                self.load_cell(cell, ty)
            };
            loaded = Some(loaded.map_or(value, |others| self.choose(cell.when, value, others)));
        }
        loaded.unwrap_or(Value::integer(Term::ZERO))
    }

    fn load_cell(&mut self, cell: &Cell, ty: Type) -> Value {
        let [number, object] = cell.column.parts().map(|part| self.content(part, &cell.index));
        if ty == cell.ty {
            return Value { number, object };
        }
        Value { number: cast(&mut self.flow.terms, number, cell.ty, ty), object }
    }

    /// A value that is used, and not just copied.
    pub(super) fn operand(&mut self, id: ExprId) -> Value {
        let (value, unset) = (self.value(id), self.flow.terms.number(UNSET));
        let is_unset = self.flow.terms.equal(value.object, unset);
        let is_set = self.flow.terms.not(is_unset);
        self.insist(is_set, "the use of a pointer that has no value");
        value
    }

    pub(super) fn store(&mut self, cells: &[Cell], ty: Type, value: Value) {
        for cell in cells {
            if cell.ty == Type::Byte {
                self.store_bytes(cell, ty, value);
                continue;
            }
            let number = if ty == cell.ty {
                value.number
            } else {
                cast(&mut self.flow.terms, value.number, ty, cell.ty)
            };
            for (variable, new) in cell.column.parts().into_iter().zip([number, value.object]) {
                let (current, terms) = (self.draft.get(variable), &mut self.flow.terms);
                let changed = if terms.is_array(current) {
                    terms.write(current, &cell.index, new)
                } else {
                    new
                };
                let result = terms.choose(cell.when, changed, current);
                self.set(variable, result);
            }
        }
    }

    /// Where objects lie is open: one may start where another ends, or has been.
    pub(super) fn insist_on_comparable(&mut self, pointers: [(ExprId, Value); 2]) {
        let [a, b] = pointers.map(|pointer| pointer.1);
        let nulls = [a, b].map(|it| self.flow.terms.is_zero(it.object));
        let has_null = self.flow.terms.or(nulls);
        if has_null == Term::TRUE {
            return;
        }
        for ((pointer, value), other) in pointers.into_iter().zip([b, a]) {
            let (mut alive, mut at_end) = (vec![has_null], Vec::new());
            let sites = self.pointers.targets(pointer);
            let objects: Vec<_> = sites.into_iter().flat_map(|site| self.objects(site)).collect();
            for (object, when) in self.pointees(pointer, value) {
                let end = self.cell_count(&object);
                let is_at_end = self.flow.terms.equal(value.number, end);
                alive.push(when);
                at_end.push(self.flow.terms.and([when, is_at_end]));
            }
            if objects.iter().any(|object| object.life.is_some()) {
                let is_alive = self.flow.terms.or(alive);
                self.insist(is_alive, "a comparison with a dangling pointer");
            }
            let terms = &mut self.flow.terms;
            let (at_end, at_start) = (terms.or(at_end), terms.is_zero(other.number));
            let may_meet = terms.and([at_end, at_start]);
            let excuses = [has_null, terms.equal(a.object, b.object), terms.not(may_meet)];
            let is_fixed = terms.or(excuses);
            self.insist(is_fixed, "a comparison of one object's end with another");
        }
    }

    fn cell_count(&mut self, object: &Object) -> Term {
        let terms = &mut self.flow.terms;
        let size =
            terms.number(i128::from(object.layout.as_ref().map_or(0, |it| it.element_cells)));
        object.lengths.iter().fold(size, |all, &next| terms.multiply(all, self.draft.get(next)))
    }

    /// The number of cells in the object of a pointer.
    pub(super) fn length(&mut self, pointer: ExprId) -> Term {
        let value = self.operand(pointer);
        let (mut length, mut valid) = (Term::ZERO, Vec::new());
        for (object, when) in self.pointees(pointer, value) {
            let (own, terms) = (self.cell_count(&object), &mut self.flow.terms);
            length = terms.choose(when, own, length);
            valid.push(when);
            if object.layout.is_none() {
                let elsewhere = terms.not(when);
                self.insist(elsewhere, "a struct with thousands of fields");
            }
        }
        let valid = self.flow.terms.or(valid);
        self.require(valid, Fault::Bounds);
        length
    }
}
