//! What the platform passes to the functions that it calls.
//!
//! A pointer leads to an object that the platform keeps. The cells of it that the program reads and
//! never writes are inputs; the others are outputs or state. Such a cell that points to a struct
//! gets an object in turn.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_program::{
    Expr, ExprId, Exprs, Initial, Pointee, ProcId, Program, Shape, Type, VarId, Variable,
};
use wherefore_source::Diagnostic;
use wherefore_system::Assumption;

use super::named::{Cell, require_value};
use super::uses::Uses;

/// A variable that stands for one parameter, or for the same one of several functions.
#[derive(Clone, Debug)]
pub(crate) struct Supply {
    pub(crate) variable: VarId,
    pub(crate) passing: Passing,
    /// The type of an object, or of its elements.
    pub(crate) spelling: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Passing {
    Scalar,
    Record,
    Pointer,
}

pub(super) fn are_alike(a: &Variable, b: &Variable) -> bool {
    a.name == b.name
        && a.shape == b.shape
        && a.enumeration.as_ref().map(Arc::as_ptr) == b.enumeration.as_ref().map(Arc::as_ptr)
}

pub(super) struct Supplies {
    /// The procedure with the loop.
    main: ProcId,
    all: Vec<Supply>,
    /// The structs that are passed by a pointer through which they can be written.
    writable: Vec<VarId>,
    /// The pointers in objects that could get objects of their own,
    unlinked: FxHashMap<Cell, Pointee>,
    /// and those that have got one.
    pub(super) links: Vec<(Cell, Supply)>,
}

impl Supplies {
    pub(super) fn new(main: ProcId) -> Self {
        let (all, writable, unlinked, links) = Default::default();
        Self { main, all, writable, unlinked, links }
    }

    /// For each parameter of a function. Call it for the scans first: what is left for a function
    /// that runs before them has any one value for the whole run.
    pub(super) fn of(
        &mut self,
        program: &mut Program,
        function: ProcId,
        is_scan: bool,
    ) -> Result<Vec<Supply>, Diagnostic> {
        let mut own: Vec<Supply> = Vec::new();
        for parameter in program.procedures[function].parameters.clone() {
            let supply = match program.boundary.pointees.get(&parameter).cloned() {
                Some(pointee) => self.object(program, (parameter, pointee), &own, is_scan),
                None => self.scalar(program, parameter, is_scan)?,
            };
            own.push(supply);
        }
        Ok(own)
    }

    fn scalar(
        &mut self,
        program: &mut Program,
        parameter: VarId,
        is_scan: bool,
    ) -> Result<Supply, Diagnostic> {
        let like = program.variables[parameter].clone();
        if like.is_temporary() && like.scalar_type() == Some(Type::Pointer) {
            return Err(Diagnostic::error(like.span, "a scan cannot return a struct").with_help(
                "call it from a function of your own that keeps the result in a global",
            ));
        }
        require_value(&like, 0, "input").map_err(|error| match like.scalar_type() {
            Some(Type::Pointer) => {
                error.with_help("a pointer must lead to a complete type, or be declared as `a[8]`")
            }
            _ => error,
        })?;
        let known = self.all.iter().find(|it| are_alike(&program.variables[it.variable], &like));
        let supply = known.filter(|_| is_scan).cloned().unwrap_or_else(|| {
            let variable = match is_scan {
                true => Variable { owner: Some(self.main), address_taken: false, ..like },
                false => Variable { owner: None, initial: Initial::Unknown, ..like },
            };
            let variable = program.variables.push(variable);
            program.procedures[self.main].locals.extend(is_scan.then_some(variable));
            self.all.push(Supply { variable, passing: Passing::Scalar, spelling: None });
            self.all[self.all.len() - 1].clone()
        });
        // In a condition, a parameter stands for the input, whatever the function does to it.
        let copy = program.place_of(supply.variable);
        let conditions = program.conditions.by_text.values_mut().flatten();
        conditions.for_each(|it| it.value = program.exprs.substitute(it.value, parameter, copy));
        Ok(supply)
    }

    /// Functions share an object if they have one name for it, or if they can all write to a
    /// struct of its type, as the methods of one instance do.
    fn object(
        &mut self,
        program: &mut Program,
        (parameter, Pointee { object, spelling, copy, inner }): (VarId, Pointee),
        taken: &[Supply],
        is_scan: bool,
    ) -> Supply {
        let passing = if copy.is_some() { Passing::Record } else { Passing::Pointer };
        let is_writable =
            !object.read_only && copy.is_none() && matches!(object.shape, Shape::Record(_));
        let free =
            || self.all.iter().filter(|it| taken.iter().all(|own| own.variable != it.variable));
        let by_name = free().find(|it| are_alike(&program.variables[it.variable], &object));
        let by_type = free().find(|it| {
            is_writable
                && self.writable.contains(&it.variable)
                && it.spelling == spelling
                && program.variables[it.variable].shape == object.shape
        });
        let supply = by_name.or(by_type).cloned().unwrap_or_else(|| {
            let is_fixed = !is_scan && (object.read_only || copy.is_some());
            let initial = if is_fixed { Initial::Unknown } else { Initial::Cells(Vec::new()) };
            let variable = program.variables.push(Variable { read_only: false, initial, ..object });
            self.writable.extend(is_writable.then_some(variable));
            self.unlinked.extend(inner.into_iter().map(|(at, it)| ((variable, at), it)));
            self.all.push(Supply { variable, passing, spelling });
            self.all[self.all.len() - 1].clone()
        });
        let is_pointer = |exprs: &Exprs, id: ExprId| exprs[id] == Expr::Var(parameter);
        redirect_conditions(program, (&is_pointer, copy), supply.variable);
        supply
    }

    /// Gives a pointer in an object an object to point to.
    fn link(&mut self, program: &mut Program, cell: Cell) {
        let Some(Pointee { object, spelling, inner, .. }) = self.unlinked.remove(&cell) else {
            return;
        };
        let variable = program.variables.push(Variable { read_only: false, ..object });
        let address = program.address_of(variable);
        if let Initial::Cells(cells) = &mut program.variables[cell.0].initial {
            cells.push((cell.1, address));
            cells.sort_unstable();
        }
        let is_pointer = |exprs: &Exprs, id: ExprId| matches!(exprs[id], Expr::Cell(it, at) if it == cell.0 && exprs.as_constant(at) == Some(cell.1 as i64));
        redirect_conditions(program, (&is_pointer, None), variable);
        self.unlinked.extend(inner.into_iter().map(|(at, it)| ((variable, at), it)));
        self.all.push(Supply { variable, passing: Passing::Pointer, spelling });
        self.links.push((cell, self.all[self.all.len() - 1].clone()));
    }

    /// The object, and those that its pointers lead to.
    pub(super) fn reached_from(&self, object: VarId) -> Vec<VarId> {
        let inner = self.links.iter().filter(|it| it.0.0 == object);
        [object].into_iter().chain(inner.flat_map(|it| self.reached_from(it.1.variable))).collect()
    }

    fn objects(&self) -> impl Iterator<Item = &Supply> {
        self.all.iter().filter(|it| it.passing != Passing::Scalar)
    }

    /// The cells of objects that are inputs. The loop must have its calls by now.
    pub(super) fn input_cells(
        &mut self,
        program: &mut Program,
    ) -> Result<BTreeSet<Cell>, Diagnostic> {
        if self.objects().next().is_none() {
            return Ok(BTreeSet::new());
        }
        let Uses { read, written, .. } =
            Uses::of(program, self.main, self.objects().map(|it| it.variable).collect())?;
        let is_open = |cell: &&Cell| {
            self.unlinked.contains_key(cell)
                && matches!(program.variables[cell.0].initial, Initial::Cells(_))
        };
        let pointers = Vec::from_iter(read.difference(&written).filter(is_open).copied());
        if !pointers.is_empty() {
            pointers.into_iter().for_each(|cell| self.link(program, cell));
            return self.input_cells(program);
        }
        let mut inputs = BTreeSet::new();
        for &(id, offset) in read.difference(&written) {
            let variable = &program.variables[id];
            // Any use of a number that is not modelled is refused, and a volatile read is an input.
            if !matches!(variable.shape.cell_type(offset), Type::Opaque | Type::Gap)
                && !variable.is_volatile_at(offset)
                && self.links.iter().all(|it| it.0 != (id, offset))
            {
                require_value(variable, offset, "input")?;
                inputs.insert((id, offset));
            }
        }
        for supply in self.objects().filter(|it| it.passing == Passing::Pointer) {
            let name = program.variables[supply.variable].name.trim_start_matches('*').to_owned();
            let has_state = written.iter().any(|cell| cell.0 == supply.variable);
            program.assumptions.insert(Assumption::PlatformObject(name, has_state));
        }
        Ok(inputs)
    }
}

/// Whether an expression is the pointer to some object.
type PointerTest<'a> = &'a dyn Fn(&Exprs, ExprId) -> bool;

/// Makes conditions name the cells of the object themselves.
fn redirect_conditions(
    program: &mut Program,
    (is_pointer, copy): (PointerTest, Option<VarId>),
    object: VarId,
) {
    let mut conditions = std::mem::take(&mut program.conditions.by_text);
    let cells = program.variables[object].shape.cells().unwrap_or(0);
    let address = program.address_of(object);
    for condition in conditions.values_mut().flatten() {
        let (exprs, mut found, mut places) = (&program.exprs, Vec::new(), FxHashMap::default());
        exprs.walk(condition.value, &mut |id, expr| {
            places.extend(is_pointer(exprs, id).then_some((id, address)));
            let offset = match expr {
                Expr::Cell(variable, offset) if Some(variable) == copy => exprs.as_constant(offset),
                Expr::Deref(pointer) => match exprs[pointer] {
                    _ if is_pointer(exprs, pointer) => Some(0),
                    Expr::Offset(base, by) if is_pointer(exprs, base) => exprs.as_constant(by),
                    _ => None,
                },
                _ => None,
            };
            found.extend(offset.map(|it| (id, it as u64)).filter(|it| it.1 < cells));
        });

        for (id, offset) in found {
            let (place, ty) = (program.place_in(object, offset), program.exprs.ty(id));
            places.insert(id, program.exprs.add(program.exprs[place], ty));
        }
        let new = |id, _| places.get(&id).copied();
        for id in [&mut condition.value].into_iter().chain(&mut condition.volatile_cells) {
            *id = program.exprs.replace(*id, &new);
        }
    }
    program.conditions.by_text = conditions;
}
