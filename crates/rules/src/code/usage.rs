//! How the code uses its values: what they are compared with, called, and computed into.
//!
//! Slots between which values are copied form a group and share a role.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wherefore_program::{BinaryOp, CompareOp, Program, Type};

use super::{Code, Guard, Node, Op, Part, Place, Slot, State, Term, TermId};
use crate::prepare::Start;
use crate::range::Range;
use crate::range::float_cuts;

/// A counter changes by at most this much at a time.
const MAX_COUNTER_STEP: u64 = 1000;

#[derive(Debug, Default)]
pub(crate) struct Role {
    /// Each starts a *cell*: a run of values that no comparison with a constant tells apart.
    pub(crate) cuts: Vec<i64>,
    /// The constants that it is tested to be equal to.
    pub(crate) points: BTreeSet<i64>,
    pub(crate) names: BTreeMap<i64, String>,
    /// Whether it is tested to be less or greater than a constant.
    pub(crate) is_ordered: bool,
    /// Whether it is computed with or printed, so that the values of one cell may act differently.
    pub(crate) is_computed_with: bool,
    /// Whether it can end up in the state.
    pub(crate) is_stored: bool,
    /// The types between which it is cast.
    types: BTreeSet<Type>,
}

#[derive(Debug)]
pub(crate) struct Usage {
    groups: Vec<Slot>,
    roles: FxHashMap<Slot, Role>,
    unused: Role,
    /// For each slot that is only ever reset or moved by small steps, those steps.
    pub(crate) counters: FxHashMap<Slot, Vec<u64>>,
}

impl Role {
    fn close_under_casts(&mut self) {
        let types = || self.types.iter().filter(|ty| !matches!(ty, Type::Index | Type::Bool));
        let ends = types().flat_map(|&ty| [0, Range::of_type(ty).hi.wrapping_add(1)]);
        let cuts: Vec<i64> = self.cuts.iter().copied().chain(ends).collect();
        self.cuts.extend(
            types().flat_map(|ty| cuts.iter().map(|&cut| ty.wrap(cut))).chain(cuts.iter().copied()),
        );
        let points: Vec<i64> =
            types().flat_map(|ty| self.points.iter().map(|&point| ty.wrap(point))).collect();
        self.points.extend(points);
    }
}

impl Usage {
    pub(crate) fn of(program: &Program, start: &Start, code: &Code, state: &State) -> Self {
        let groups = (0..code.layout.cells.len() as Slot).collect();
        let (roles, unused) = Default::default();
        let mut usage = Self { groups, roles, unused, counters: counters(code) };
        let mut computed = Vec::new();
        usage.group_copies(code, &mut computed);
        for slot in 0..usage.groups.len() {
            usage.groups[slot] = usage.find(slot as Slot);
        }
        computed.into_iter().for_each(|term| usage.note_computed(code, term));
        code.guards.iter().for_each(|&guard| usage.note_guard(code, guard));
        code.terms.iter().for_each(|&term| usage.note_term(code, term));
        for &op in &code.ops {
            if let Op::Store { place, .. } = op {
                usage.note_term(code, Term::Load(place));
            }
        }
        for part in code.prints.iter().flatten() {
            if let Part::Value(id, _) | Part::Formatted(id, ..) | Part::Character(id, _) = *part {
                usage.note_computed(code, id);
            }
        }
        state.slots.iter().for_each(|&slot| usage.role_mut(slot).is_stored = true);
        usage.note_names(program, start, code);
        for role in usage.roles.values_mut() {
            role.close_under_casts();
            role.cuts.retain(|&cut| cut != i64::MIN);
            role.cuts.sort_unstable();
            role.cuts.dedup();
        }
        usage
    }

    pub(crate) fn role(&self, slot: Slot) -> &Role {
        self.roles.get(&self.groups[slot as usize]).unwrap_or(&self.unused)
    }

    pub(crate) fn are_grouped(&self, first: Slot, second: Slot) -> bool {
        self.groups[first as usize] == self.groups[second as usize]
    }

    fn role_mut(&mut self, slot: Slot) -> &mut Role {
        self.roles.entry(self.groups[slot as usize]).or_default()
    }

    fn find(&mut self, mut slot: Slot) -> Slot {
        while self.groups[slot as usize] != slot {
            let grandparent = self.groups[self.groups[slot as usize] as usize];
            self.groups[slot as usize] = grandparent;
            slot = grandparent;
        }
        slot
    }

    fn unite(&mut self, slots: &[Slot]) {
        for pair in slots.windows(2) {
            let (first, second) = (self.find(pair[0]), self.find(pair[1]));
            self.groups[first.max(second) as usize] = first.min(second);
        }
    }

    /// A copy through an unknown pointer, or into a cell of another type, counts as computing.
    fn group_copies(&mut self, code: &Code, computed: &mut Vec<TermId>) {
        let mut slots = Vec::new();
        for &op in &code.ops {
            slots.clear();
            let value = match op {
                Op::Assign { slot, value } => {
                    slots.push(slot);
                    value
                }
                Op::Store { place, value } => {
                    slots.extend(code.slots_of(place).into_iter().flatten());
                    let is_plain = |&slot: &Slot| code.layout.cells[slot as usize].ty == place.ty;
                    if slots.is_empty() || !slots.iter().all(is_plain) {
                        computed.push(value);
                    }
                    value
                }
                _ => continue,
            };
            sources(code, value, &mut slots);
            self.unite(&slots);
        }
        code.shadows.iter().for_each(|&pair| self.unite(&[pair.0, pair.1]));
        for &term in &code.terms {
            if let Term::Load(place) = term {
                self.unite(&Vec::from_iter(code.slots_of(place).into_iter().flatten()));
            }
        }
        for &guard in &code.guards {
            if let Guard::Compare { left, right, .. } = guard {
                slots.clear();
                sources(code, left, &mut slots);
                sources(code, right, &mut slots);
                self.unite(&slots);
            }
        }
    }

    fn note_computed(&mut self, code: &Code, term: TermId) {
        let mut slots = Vec::new();
        sources(code, term, &mut slots);
        slots.into_iter().for_each(|slot| self.role_mut(slot).is_computed_with = true);
    }

    fn note_bounds(&mut self, slot: Slot, lo: i64, hi: i64) {
        let role = self.role_mut(slot);
        role.cuts.extend([lo, hi.wrapping_add(1)]);
        if lo == hi {
            role.points.insert(lo);
        } else {
            role.is_ordered = true;
        }
    }

    fn note_guard(&mut self, code: &Code, guard: Guard) {
        let (op, left, right) = match guard {
            Guard::Within { slot, lo, hi, .. } => return self.note_bounds(slot, lo, hi),
            Guard::Compare { op, left, right, .. } => (op, left, right),
            _ => return,
        };
        for (op, value, bound) in [(op, left, right), (op.mirrored(), right, left)] {
            let mut slots = Vec::new();
            sources(code, value, &mut slots);
            match (constants(code, bound), slots.first()) {
                (Some(constants), Some(&slot)) if is_plain_comparison(op, guard) => {
                    for constant in constants {
                        let (lo, hi, _) = crate::range::solutions(op, constant);
                        self.note_bounds(slot, lo, hi);
                    }
                }
                _ if constants(code, value).is_some() => {}
                _ => self.note_computed(code, value),
            }
        }
    }

    fn note_term(&mut self, code: &Code, term: Term) {
        let mut note_index = |index: TermId, length: Option<i64>| {
            if let (Some(slot), Some(length)) = (code.slot_read(Node::Term(index)), length) {
                self.note_bounds(slot, 0, length - 1);
            }
        };
        let operands = match term {
            Term::Const(_) | Term::Slot(_) | Term::Select { .. } => return,
            Term::Load(Place { base, offset, .. }) => {
                let object = code.constant(base).and_then(|base| code.layout.object_at(base));
                let cells = object.map(|(_, length, start)| i64::from(length) - start);
                note_index(offset, cells);
                if let Term::RowMajor { row, width, .. } = code.terms[offset as usize] {
                    note_index(
                        row,
                        cells.zip(code.constant(width)).and_then(|(n, w)| n.checked_div(w)),
                    );
                }
                [base, offset, offset]
            }
            Term::RowMajor { row, width, column } => {
                note_index(column, code.constant(width));
                [row, width, column]
            }
            Term::Cast { from, to, operand } => return self.note_cast(code, operand, [from, to]),
            Term::Binary(BinaryOp::Float(op), ty, a, b) if op.is_comparison() => {
                return self.note_thresholds(code, op.operand_type(ty), [a, b]);
            }
            Term::Length(a) => [a; 3],
            Term::Offset(a, b, _)
            | Term::Distance(a, b)
            | Term::Binary(_, _, a, b)
            | Term::Checked(_, _, a, b) => [a, b, b],
        };
        operands.into_iter().for_each(|operand| self.note_computed(code, operand));
    }

    fn note_thresholds(&mut self, code: &Code, ty: Type, [left, right]: [TermId; 2]) {
        for (value, bound) in [(left, right), (right, left)] {
            match code.slot_read(Node::Term(value)).zip(constants(code, bound)) {
                Some((slot, all)) => {
                    let role = self.role_mut(slot);
                    role.cuts.extend(all.into_iter().flat_map(|it| float_cuts(ty, it)));
                    role.is_ordered = true;
                }
                None => self.note_computed(code, value),
            }
        }
    }

    /// A cast that loses no bits keeps cells together, once they are cut in the terms of both types.
    fn note_cast(&mut self, code: &Code, operand: TermId, [from, to]: [Type; 2]) {
        let mut slots = Vec::new();
        sources(code, operand, &mut slots);
        for slot in slots {
            let role = self.role_mut(slot);
            role.types.extend([from, to]);
            role.is_computed_with |= to.bits() < from.bits() || to == Type::Index;
        }
    }

    fn note_names(&mut self, program: &Program, start: &Start, code: &Code) {
        for (slot, cell) in (0..).zip(&code.layout.cells) {
            let enumeration = cell.address.and_then(|at| {
                program.variables[start.variable_of(program, at.object)?]
                    .enumeration_at(at.offset as u64)
            });
            for (name, value) in enumeration.iter().flat_map(|known| &known.constants) {
                self.role_mut(slot).names.entry(*value).or_insert_with(|| name.clone());
            }
        }
        for &(slot, id) in &code.names {
            if let (Some(name), Some(value)) =
                (program.exprs.name(id), program.exprs.as_constant(id))
            {
                self.role_mut(slot).names.entry(value).or_insert_with(|| name.to_owned());
            }
        }
    }
}

/// Cuts are in the order of `i64`, which is not that of `U64`.
fn is_plain_comparison(op: CompareOp, guard: Guard) -> bool {
    matches!(op, CompareOp::Equal | CompareOp::NotEqual)
        || !matches!(guard, Guard::Compare { ty: Type::U64, .. })
}

/// The slots whose value a term may pass on unchanged.
fn sources(code: &Code, term: TermId, slots: &mut Vec<Slot>) {
    match code.terms[term as usize] {
        Term::Slot(slot) => slots.push(slot),
        Term::Cast { operand, .. } => sources(code, operand, slots),
        Term::Load(place) => slots.extend(code.slots_of(place).into_iter().flatten().take(1)),
        Term::Select { then, otherwise, .. } => {
            sources(code, then, slots);
            sources(code, otherwise, slots);
        }
        _ => {}
    }
}

/// The values of a term that can only give constants, such as a column of a table.
fn constants(code: &Code, term: TermId) -> Option<Vec<i64>> {
    match code.terms[term as usize] {
        Term::Const(value) => Some(vec![value]),
        Term::Load(place) => {
            let cells = code.slots_of(place)?.map(|slot| &code.layout.cells[slot as usize]);
            cells
                .map(|cell| Some(place.ty.wrap(cell.initial.filter(|_| cell.is_constant)?)))
                .collect()
        }
        Term::Select { then, otherwise, .. } => {
            Some([constants(code, then)?, constants(code, otherwise)?].concat())
        }
        _ => None,
    }
}

fn counters(code: &Code) -> FxHashMap<Slot, Vec<u64>> {
    let mut steps = FxHashMap::<Slot, Option<Vec<u64>>>::default();
    for &op in &code.ops {
        let Op::Assign { slot, value } = op else { continue };
        if code.constant(value).is_none()
            && let Some(known) = steps.entry(slot).or_insert(Some(Vec::new()))
        {
            match counter_steps(code, slot, value) {
                Some(more) => known.extend(more),
                None => _ = steps.insert(slot, None),
            }
        }
    }
    steps.into_iter().filter_map(|(slot, steps)| Some((slot, steps?))).collect()
}

/// The amounts by which `value` differs from the slot, if they are all small constants.
fn counter_steps(code: &Code, slot: Slot, value: TermId) -> Option<Vec<u64>> {
    match code.terms[value as usize] {
        Term::Cast { operand, .. } => counter_steps(code, slot, operand),
        Term::Binary(BinaryOp::Add | BinaryOp::Subtract, _, left, right)
        | Term::Checked(BinaryOp::Add | BinaryOp::Subtract, _, left, right)
            if code.slot_read(Node::Term(left)) == Some(slot) =>
        {
            let steps = constants(code, right)?.into_iter().map(i64::unsigned_abs);
            steps.map(|step| (step <= MAX_COUNTER_STEP).then_some(step)).collect()
        }
        _ => None,
    }
}
