//! Which cells each pointer leads to, and which functions each function pointer names, whatever the
//! order of statements. It may miss some, so no verdict rests on it: its users fall back on a
//! refusal, or on more inputs.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wherefore_program::{
    Action, BinaryOp, Expr, ExprId, Initial, ProcId, Program, Site, Terminator, Type, VarId,
};

use crate::range::Range;

/// Beyond the end of every object. An index that is not known may get so far.
const FAR: i64 = 1 << 24;
/// After so many rounds, a pointer that still moves is taken to go anywhere.
const EXACT_ROUNDS: usize = 16;

pub(crate) type Places = BTreeMap<Site, Range>;

#[derive(Clone, Default, PartialEq)]
struct Value {
    /// A function pointer is a `U32`.
    numbers: BTreeSet<i64>,
    is_any_number: bool,
    pointees: Places,
}

impl Value {
    fn any_number() -> Self {
        Self { is_any_number: true, ..Self::default() }
    }

    fn add(&mut self, other: &Self) {
        self.numbers.extend(&other.numbers);
        self.is_any_number |= other.is_any_number;
        for (&site, &offsets) in &other.pointees {
            self.pointees.entry(site).and_modify(|it| *it = it.join(offsets)).or_insert(offsets);
        }
    }
}

pub(crate) struct Values<'a> {
    program: &'a Program,
    contents: FxHashMap<Site, Vec<(Range, Value)>>,
    rounds: usize,
    has_changed: bool,
}

fn start_of(site: Site) -> Places {
    [(site, Range::single(0))].into()
}

impl<'a> Values<'a> {
    pub(crate) fn new(program: &'a Program, entry: ProcId) -> Self {
        let contents = FxHashMap::default();
        let mut this = Self { program, contents, rounds: 0, has_changed: true };
        for (id, variable) in program.variables.iter() {
            let cells = |offsets| Places::from([(Site::Variable(id), offsets)]);
            match &variable.initial {
                Initial::Cells(given) => {
                    for &(offset, value) in given {
                        this.copy(&cells(Range::single(offset as i64)), value);
                    }
                }
                Initial::Unknown => {
                    this.store(&cells(Range::between(0, FAR)), &Value::any_number());
                }
            }
        }
        let used = program.call_order(entry);
        while std::mem::take(&mut this.has_changed) {
            used.iter().for_each(|&id| this.pass(id));
            this.rounds += 1;
        }
        this
    }

    fn pass(&mut self, id: ProcId) {
        let (program, variable) = (self.program, |id: VarId| start_of(Site::Variable(id)));
        for action in program.procedures[id].actions() {
            match *action {
                Action::Assign { target, value } => self.copy(&self.places(target), value),
                Action::Input { target, .. } if self.is_followed(target) => {
                    self.store(&self.places(target), &Value::any_number());
                }
                Action::Allocate { target, count, .. } => {
                    let pointees = start_of(Site::Heap(id, count, target));
                    self.store(&self.places(target), &Value { pointees, ..Value::default() });
                }
                Action::Call { callee, ref arguments, result } => {
                    let parameters = &program.procedures[callee].parameters;
                    for (&parameter, &argument) in parameters.iter().zip(arguments) {
                        self.copy(&variable(parameter), argument);
                    }
                    if let Some(result) = result {
                        self.store(&variable(result), &self.load(&start_of(Site::Result(callee))));
                    }
                }
                _ => {}
            }
        }
        for block in program.procedures[id].blocks.values() {
            if let Terminator::Return(Some(value)) = block.terminator {
                self.copy(&start_of(Site::Result(id)), value);
            }
        }
    }

    fn is_followed(&self, id: ExprId) -> bool {
        matches!(self.program.exprs.ty(id), Type::Pointer | Type::U32)
    }

    fn copy(&mut self, places: &Places, value: ExprId) {
        if self.is_followed(value) {
            self.store(places, &self.value(value));
        }
    }

    fn store(&mut self, places: &Places, value: &Value) {
        for (&site, &offsets) in places {
            let entries = self.contents.entry(site).or_default();
            let at = entries.iter().position(|it| it.0 == offsets).unwrap_or_else(|| {
                entries.push((offsets, Value::default()));
                entries.len() - 1
            });
            let (old, new) = (entries[at].1.clone(), &mut entries[at].1);
            new.add(value);
            for (site, offsets) in new.pointees.iter_mut().filter(|_| self.rounds > EXACT_ROUNDS) {
                if old.pointees.get(site).is_some_and(|before| before != offsets) {
                    let lo = if offsets.lo < old.pointees[site].lo { 0 } else { offsets.lo };
                    *offsets = Range::between(lo, FAR);
                }
            }
            self.has_changed |= old != *new;
        }
    }

    fn load(&self, places: &Places) -> Value {
        let mut found = Value::default();
        for (site, &offsets) in places {
            let entries = self.contents.get(site).into_iter().flatten();
            entries.filter(|it| it.0.may_meet(offsets)).for_each(|it| found.add(&it.1));
        }
        found
    }

    fn value(&self, id: ExprId) -> Value {
        let pointer = |pointees| Value { pointees, ..Value::default() };
        match self.program.exprs[id] {
            Expr::Const(number) => Value { numbers: [number].into(), ..Value::default() },
            Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_) => self.load(&self.places(id)),
            Expr::Address(variable) => pointer(start_of(Site::Variable(variable))),
            Expr::Offset(base, cells) => pointer(self.moved(self.pointees(base), cells)),
            Expr::Select { then, otherwise, .. } => {
                let mut both = self.value(then);
                both.add(&self.value(otherwise));
                both
            }
            _ => Value::any_number(),
        }
    }

    fn moved(&self, places: Places, cells: ExprId) -> Places {
        let by = self.index(cells);
        let moved = |(site, offsets): (Site, Range)| {
            Some((site, offsets.apply(BinaryOp::Add, Type::Index, by)?.clamp(0, FAR)?))
        };
        places.into_iter().filter_map(moved).collect()
    }

    fn index(&self, id: ExprId) -> Range {
        const ANY: Range = Range::between(0, FAR);
        let apply = |op, left: Range, right| {
            left.apply(op, Type::Index, right).and_then(|it| it.clamp(-FAR, FAR)).unwrap_or(ANY)
        };
        match self.program.exprs[id] {
            Expr::Const(value) => Range::single(value.clamp(-FAR, FAR)),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Multiply), left, right) => {
                apply(op, self.index(left), self.index(right))
            }
            Expr::RowMajor { row, width, column } => {
                let width = self.index(width);
                let column = self.index(column).clamp(0, width.hi.max(1) - 1).unwrap_or(ANY);
                apply(BinaryOp::Add, apply(BinaryOp::Multiply, self.index(row), width), column)
            }
            _ => ANY,
        }
    }

    /// The cells that a place may name. Offsets past an object's end say that the index is open.
    pub(crate) fn places(&self, place: ExprId) -> Places {
        match self.program.exprs[place] {
            Expr::Var(variable) => start_of(Site::Variable(variable)),
            Expr::Cell(variable, offset) => self.moved(start_of(Site::Variable(variable)), offset),
            Expr::Deref(pointer) => self.pointees(pointer),
            _ => Places::new(),
        }
    }

    pub(super) fn pointees(&self, pointer: ExprId) -> Places {
        self.value(pointer).pointees
    }

    pub(super) fn may_be(&self, id: ExprId, number: i64) -> bool {
        let value = self.value(id);
        value.is_any_number || value.numbers.contains(&number)
    }
}
