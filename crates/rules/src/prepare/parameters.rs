//! What the platform passes to the functions that it calls.
//!
//! A pointer leads to an object that the platform keeps. The cells of it that the program reads and
//! never writes are inputs; the others are outputs or state.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, Expr, ExprId, Initial, Piece, Pointee, ProcId, Program, Shape, Site, Type, VarId,
    Variable,
};
use wherefore_source::Diagnostic;
use wherefore_system::Assumption;

use super::named::{Cell, require_value};
use super::values::Values;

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
}

impl Supplies {
    pub(super) fn new(main: ProcId) -> Self {
        Self { main, all: Vec::new(), writable: Vec::new() }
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
        (parameter, Pointee { object, spelling, copy }): (VarId, Pointee),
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
            self.all.push(Supply { variable, passing, spelling });
            self.all[self.all.len() - 1].clone()
        });
        redirect_conditions(program, (parameter, copy), supply.variable);
        supply
    }

    /// The cells of objects that are inputs. The loop must have its calls by now.
    pub(super) fn input_cells(&self, program: &mut Program) -> Result<BTreeSet<Cell>, Diagnostic> {
        let objects = Vec::from_iter(self.all.iter().filter(|it| it.passing != Passing::Scalar));
        if objects.is_empty() {
            return Ok(BTreeSet::new());
        }
        let Uses { read, written, .. } =
            Uses::of(program, self.main, objects.iter().map(|it| it.variable).collect())?;
        let mut inputs = BTreeSet::new();
        for &(id, offset) in read.difference(&written) {
            let variable = &program.variables[id];
            // Any use of a number that is not modelled is refused, and a volatile read is an input.
            if !matches!(variable.shape.cell_type(offset), Type::Opaque | Type::Gap)
                && !variable.is_volatile_at(offset)
            {
                require_value(variable, offset, "input")?;
                inputs.insert((id, offset));
            }
        }
        for supply in objects.into_iter().filter(|it| it.passing == Passing::Pointer) {
            let name = program.variables[supply.variable].name.trim_start_matches('*').to_owned();
            let has_state = written.iter().any(|cell| cell.0 == supply.variable);
            program.assumptions.insert(Assumption::PlatformObject(name, has_state));
        }
        Ok(inputs)
    }
}

/// Makes conditions name the cells of the object themselves.
fn redirect_conditions(
    program: &mut Program,
    (parameter, copy): (VarId, Option<VarId>),
    object: VarId,
) {
    let mut conditions = std::mem::take(&mut program.conditions.by_text);
    let cells = program.variables[object].shape.cells().unwrap_or(0);
    let address = program.address_of(object);
    for condition in conditions.values_mut().flatten() {
        let (exprs, mut found) = (&program.exprs, Vec::new());
        exprs.walk(condition.value, &mut |id, expr| {
            let offset = match expr {
                Expr::Cell(variable, offset) if Some(variable) == copy => exprs.as_constant(offset),
                Expr::Deref(pointer) => match exprs[pointer] {
                    Expr::Var(it) if it == parameter => Some(0),
                    Expr::Offset(base, by) if exprs[base] == Expr::Var(parameter) => {
                        exprs.as_constant(by)
                    }
                    _ => None,
                },
                _ => None,
            };
            found.extend(offset.map(|it| (id, it as u64)).filter(|it| it.1 < cells));
        });
        let mut places = FxHashMap::default();
        for (id, offset) in found {
            let (place, ty) = (program.place_in(object, offset), program.exprs.ty(id));
            places.insert(id, program.exprs.add(program.exprs[place], ty));
        }
        let new = |id, expr| {
            places.get(&id).copied().or((expr == Expr::Var(parameter)).then_some(address))
        };
        for id in [&mut condition.value].into_iter().chain(&mut condition.volatile_cells) {
            *id = program.exprs.replace(*id, &new);
        }
    }
    program.conditions.by_text = conditions;
}

/// What the program and the conditions do with the cells of some objects.
struct Uses<'a> {
    program: &'a Program,
    values: Values<'a>,
    objects: Vec<VarId>,
    read: BTreeSet<Cell>,
    written: BTreeSet<Cell>,
    /// An object that is used as an array, though it is not declared as one.
    indexed: Option<VarId>,
}

impl<'a> Uses<'a> {
    fn of(program: &'a Program, main: ProcId, objects: Vec<VarId>) -> Result<Self, Diagnostic> {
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
