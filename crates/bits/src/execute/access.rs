//! Reads and writes, with the checks that they need.

use wherefore_circuit::{Binary, Node};
use wherefore_program::interpret::Fault;
use wherefore_program::{Expr, ExprId, Type};
use wherefore_system::Stop;

use super::Executor;
use crate::Ending;
use crate::memory::{ObjectId, width_of};
use crate::tuning::{LISTED_OFFSETS, LOOP_PATIENCE, MANY_BYTE_OFFSETS, MANY_OFFSETS, MAX_OFFSETS};
use crate::words::{Base, Target};

/// One of the objects in which a place may lie.
pub(super) struct Spot {
    when: Node,
    object: ObjectId,
    offset: Node,
    /// The values that the offset may have after the checks, rising. There is at least one.
    offsets: Vec<u64>,
}

impl Executor<'_> {
    pub(super) fn place(&mut self, id: ExprId) -> Vec<Spot> {
        let targets = match self.program.exprs[id] {
            Expr::Var(variable) | Expr::Cell(variable, _) => {
                let cell = self.program.exprs[id].operands().next();
                let offset =
                    if let Some(cell) = cell { self.value(cell) } else { self.words.index(0) };
                let objects = match self.fixed_home(variable) {
                    Some(object) => vec![(self.words.yes, object)],
                    None => {
                        let pointer = self.address_of(variable);
                        self.objects_of(pointer)
                    }
                };
                let target =
                    |(when, object)| Target { when, base: Base::Object(object, None), offset };
                objects.into_iter().map(target).collect()
            }
            Expr::Deref(pointer) => self.moved(pointer, true),
            _ => Vec::new(),
        };
        if targets.is_empty() {
            self.end(Some(Ending::Unsupported));
        }
        self.locate(&targets, self.program.exprs.ty(id))
    }

    pub(super) fn locate(&mut self, targets: &[Target], ty: Type) -> Vec<Spot> {
        let mut spots = Vec::new();
        for &target in targets {
            self.only_if(target.when, |this| match target.base {
                Base::Object(object, window) => spots.extend(this.spot(target, object, window, ty)),
                Base::Number => {
                    // Only the interpreter can tell a member of null from another address.
                    let is_null = this.is_near_null(target.offset);
                    this.end_if(is_null, Some(Ending::Fault(Fault::Bounds)));
                    this.end(Some(Ending::Unsupported));
                }
                Base::Unset => this.end(Some(Ending::Unsupported)),
            });
        }
        if let [only] = &mut spots[..] {
            only.when = self.words.yes;
        }
        spots
    }

    fn spot(
        &mut self,
        target: Target,
        object: ObjectId,
        window: Option<(Node, Node)>,
        ty: Type,
    ) -> Option<Spot> {
        let (Target { when, offset, .. }, is_bytes) = (target, self.memory[object].is_bytes);
        let size = if is_bytes { ty.bytes(self.program.data_model) } else { 1 };
        let (is_gone, whole) =
            (self.is_gone(object), (self.words.index(0), self.memory[object].length));
        let (mut is_valid, mut range) =
            (self.words.not(is_gone), Some(self.words.range(offset, true)));
        for (low, high) in [whole].into_iter().chain(window) {
            let last = self.words.plus(high, -i128::from(size));
            let is_inside = self.words.within(offset, low, last);
            is_valid = self.words.and(is_valid, is_inside);
            range = range.and_then(|it| {
                it.between(self.words.range(low, true).low, self.words.range(last, true).high)
            });
        }
        let is_invalid = self.words.not(is_valid);
        let is_fixed = self.fixed_address(object).is_some();
        self.end_if(
            is_invalid,
            Some(if is_fixed { Ending::Unsupported } else { Ending::Fault(Fault::Bounds) }),
        );
        let Some(range) = range.filter(|_| is_valid != self.words.no && !self.is_dead) else {
            self.end(Some(Ending::Fault(Fault::Bounds)));
            return None;
        };
        let is_table = self.memory[object].is_read_only;
        let many = if is_bytes && !is_table { MANY_BYTE_OFFSETS } else { MANY_OFFSETS };
        let listed = if range.count() > many { self.list_offsets(offset) } else { Ok(None) };
        self.stop = self.stop.or(listed.as_ref().err().copied());
        let mut offsets = match listed.ok()? {
            Some(listed) => listed,
            None if range.count() <= MAX_OFFSETS => range.numbers().map(|it| it as u64).collect(),
            None => {
                self.lose_if(self.words.yes, "an index that may take very many values");
                return None;
            }
        };
        self.keep_typed(object, offset, ty, &mut offsets);
        (!offsets.is_empty()).then_some(Spot { when, object, offset, offsets })
    }

    /// Ends the runs that meet a cell of another type.
    fn keep_typed(&mut self, object: ObjectId, offset: Node, ty: Type, offsets: &mut Vec<u64>) {
        if self.memory[object].is_bytes {
            if ty == Type::Opaque {
                self.end(Some(Ending::Unsupported));
                offsets.clear();
            }
            return;
        }
        let mut wrong = [self.words.no; 2];
        offsets.retain(|&at| {
            let stored = self.memory[object].shape.cell_type(at);
            if !ty.can_access(stored) {
                let (is_here, kind) =
                    (self.words.is(offset, at), &mut wrong[usize::from(stored == Type::Gap)]);
                *kind = self.words.or(*kind, is_here);
            }
            ty.can_access(stored)
        });
        self.unsupported_if(wrong[0]);
        self.end_if(wrong[1], Some(Ending::Fault(Fault::Bounds)));
    }

    /// All values that an offset has in the runs that get here, if they are few.
    fn list_offsets(&mut self, offset: Node) -> Result<Option<Vec<u64>>, Stop> {
        let (mut conditions, mut found) = (vec![self.is_reached()], Vec::new());
        while found.len() <= LISTED_OFFSETS {
            match self.oracle.solve(&mut self.words, &conditions, LOOP_PATIENCE)? {
                None => break,
                Some(false) => {
                    found.sort_unstable();
                    return Ok(Some(found));
                }
                Some(true) => {
                    let value = self.oracle.value(&self.words, offset);
                    let is_it = self.words.graph.eq_constant(offset, value);
                    conditions.push(self.words.not(is_it));
                    found.push(value as u64);
                }
            }
        }
        Ok(None)
    }

    pub(super) fn require_writable(&mut self, spots: &[Spot]) {
        for spot in spots {
            if self.memory[spot.object].is_read_only {
                self.end_if(spot.when, Some(Ending::Fault(Fault::Bounds)));
            }
        }
    }

    pub(super) fn load(&mut self, spots: &[Spot], ty: Type) -> Node {
        let mut loaded = None;
        for spot in spots {
            let cases = Vec::from_iter(
                spot.offsets.iter().map(|&at| (at, self.load_at(spot.object, at, ty))),
            );
            let value = self.words.select(spot.offset, &cases);
            loaded =
                Some(loaded.map_or(value, |others| self.words.choose(spot.when, value, others)));
        }
        loaded.unwrap_or_else(|| self.words.number(width_of(ty, &self.words), 0))
    }

    fn load_at(&mut self, object: ObjectId, offset: u64, ty: Type) -> Node {
        if !self.memory[object].is_bytes {
            return self.cell(object, offset);
        }
        let covered = offset..offset + ty.bytes(self.program.data_model);
        let bytes = Vec::from_iter(
            covered.map(|at| self.memory.get(&self.state.cells, object, at, &mut self.words)),
        );
        let word = self.words.compose(&bytes, ty == Type::Pointer);
        let word = self.state.guard.narrowed(word, &self.words);
        self.words.graph.slice(word, 0, width_of(ty, &self.words))
    }

    pub(super) fn store(&mut self, spots: &[Spot], value: Node) {
        for spot in spots {
            if spot.offsets.len() > 1
                && self.memory[spot.object].is_bytes
                && self.words.is_address(value)
            {
                self.split_on(spot.offset);
            }
            let parts = if self.memory[spot.object].is_bytes {
                self.words.split(value)
            } else {
                vec![value]
            };
            let (first, last) = (spot.offsets[0], spot.offsets[spot.offsets.len() - 1]);
            // After the checks, these bits tell the offsets apart.
            let bits = self.words.index((1i128 << (64 - (first ^ last).leading_zeros())) - 1);
            let low = self.words.binary(Binary::And, spot.offset, bits);
            for &at in &spot.offsets {
                let own = self.words.index(at);
                let own = self.words.graph.and(own, bits);
                let is_here = self.words.equal(low, own);
                let when = self.words.and(spot.when, is_here);
                for (offset, &part) in (at..).zip(&parts) {
                    self.set_cell(when, spot.object, offset, part);
                }
            }
        }
    }
}
