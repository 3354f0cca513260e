//! Pointers. Each is a word, its address, and a table says which object and offset that is.
//!
//! An object's own address is an input. Arithmetic and comparisons within an object are done on
//! the offsets, so that input reaches the solver only if a run really depends on it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wherefore_circuit::{Binary, Node};
use wherefore_program::DataModel;

use super::Words;
use crate::memory::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    /// Null, or any other number. The offset is that number.
    Number,
    /// Of a pointer that was never given a value.
    Unset,
    /// With the offsets between which it may be accessed, if the pointer is confined to a member.
    Object(ObjectId, Option<(Node, Node)>),
}

/// One of the cases of a pointer. Exactly one applies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) when: Node,
    pub(crate) base: Base,
    pub(crate) offset: Node,
}

/// Where an object lies.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) address: Node,
    /// The least that it may have, in its cells.
    pub(crate) size: u64,
    pub(crate) alignment: u64,
}

pub(crate) struct Addresses {
    pub(crate) model: DataModel,
    pub(crate) unset: Node,
    targets: FxHashMap<Node, Rc<[Target]>>,
    pub(crate) placements: FxHashMap<ObjectId, Placement>,
    /// The input that stands for each base, and the reverse.
    starts: FxHashMap<Base, Node>,
    pub(crate) bases: FxHashMap<Node, Base>,
}

impl Addresses {
    pub(super) fn new(model: DataModel, unset: Node, yes: Node, zero: Node) -> Self {
        let own = Target { when: yes, base: Base::Unset, offset: zero };
        let targets = FxHashMap::from_iter([(unset, Rc::from([own]))]);
        let (placements, starts, bases) = Default::default();
        Self { model, unset, targets, placements, starts, bases }
    }
}

impl Words {
    pub(crate) fn place(&mut self, object: ObjectId, size: u64, alignment: u64) {
        let address = self.start_of(Base::Object(object, None));
        self.addresses.placements.insert(object, Placement { address, size, alignment });
    }

    fn start_of(&mut self, base: Base) -> Node {
        if let Some(&known) = self.addresses.starts.get(&base) {
            return known;
        }
        let start = self.input(self.addresses.model.address_bits());
        self.addresses.starts.insert(base, start);
        self.addresses.bases.insert(start, base);
        start
    }

    /// The offset must fit into an address.
    pub(crate) fn pointer(&mut self, base: Base, offset: Node) -> Node {
        let width = self.addresses.model.address_bits();
        let low = self.graph.slice(offset, 0, width);
        let start = match base {
            Base::Number => return low,
            Base::Unset => return self.addresses.unset,
            Base::Object(..) => self.start_of(base),
        };
        let address = self.graph.add(start, low);
        if !self.is_address(address) {
            let fits = self.range(offset, true).lies_in(-1 << (width - 1), (1 << (width - 1)) - 1);
            let offset = if fits { offset } else { self.graph.sign_extend(low, 64) };
            self.addresses
                .targets
                .insert(address, [Target { when: self.yes, base, offset }].into());
        }
        address
    }

    pub(crate) fn pointer_to(&mut self, targets: &[Target]) -> Node {
        self.by_target(targets, |this, target| this.pointer(target.base, target.offset))
    }

    /// The word that the applying case gives.
    pub(crate) fn by_target(
        &mut self,
        targets: &[Target],
        mut word: impl FnMut(&mut Self, Target) -> Node,
    ) -> Node {
        let mut chosen = None;
        for &target in targets {
            let own = word(self, target);
            chosen = Some(chosen.map_or(own, |others| self.choose(target.when, own, others)));
        }
        chosen.expect("a target")
    }

    pub(crate) fn is_address(&self, word: Node) -> bool {
        self.addresses.targets.contains_key(&word)
    }

    pub(crate) fn targets(&mut self, pointer: Node) -> Rc<[Target]> {
        self.addresses.targets.get(&pointer).cloned().unwrap_or_else(|| {
            let offset = self.resize(pointer, 64, true);
            [Target { when: self.yes, base: Base::Number, offset }].into()
        })
    }

    pub(super) fn note_choice(&mut self, chosen: Node, condition: Node, cases: [Node; 2]) {
        if !cases.iter().any(|&it| self.is_address(it))
            || self.is_address(chosen)
            || cases.contains(&chosen)
        {
            return;
        }
        let [thens, otherwises] = cases.map(|it| self.targets(it));
        let mut all = Vec::with_capacity(thens.len().max(otherwises.len()));
        for then in &*thens {
            let other = otherwises.iter().find(|it| it.base == then.base);
            let when = self.graph.ite(condition, then.when, other.map_or(self.no, |it| it.when));
            let offset =
                other.map_or(then.offset, |it| self.graph.ite(condition, then.offset, it.offset));
            all.push(Target { when, offset, ..*then });
        }
        for other in otherwises.iter().filter(|it| thens.iter().all(|then| then.base != it.base)) {
            all.push(Target { when: self.graph.ite(condition, self.no, other.when), ..*other });
        }
        self.addresses.targets.insert(chosen, all.into());
    }

    /// An operation on addresses as numbers, if their offsets can do.
    pub(super) fn on_addresses(&mut self, op: Binary, left: Node, right: Node) -> Option<Node> {
        use Binary::{Add, And, Eq, Or, Sub, Ult, Urem};
        let is_served = matches!(op, Add | Sub | And | Or | Urem | Eq | Ult);
        if !is_served || !(self.is_address(left) || self.is_address(right)) {
            return None;
        }
        let (lefts, rights) = (self.targets(left), self.targets(right));
        Some(self.by_target(&lefts, |this, a| {
            this.by_target(&rights, |this, b| {
                this.on_targets(op, a, b).unwrap_or_else(|| {
                    let [a, b] = [a, b].map(|it| this.pointer(it.base, it.offset));
                    this.graph.binary(op, a, b)
                })
            })
        }))
    }

    fn on_targets(&mut self, op: Binary, a: Target, b: Target) -> Option<Node> {
        use Binary::{Add, And, Eq, Or, Sub, Ult, Urem};
        let width = self.addresses.model.address_bits();
        let [first, second] = [a, b].map(|it| self.resize(it.offset, width, true));
        if self.is_address(first) || self.is_address(second) {
            return None;
        }
        match (op, a.base, b.base) {
            (_, Base::Number, Base::Number) => Some(self.binary(op, first, second)),
            (Add | And | Or | Eq, Base::Number, Base::Object(..)) => self.on_targets(op, b, a),
            (Sub | Eq, Base::Object(one, _), Base::Object(other, _)) if one == other => {
                Some(self.binary(op, first, second))
            }
            (Ult, Base::Object(one, _), Base::Object(other, _)) if one == other => {
                let (a_is_near, b_is_near) =
                    (self.is_near(one, a.offset), self.is_near(one, b.offset));
                let (are_near, by_offset) =
                    (self.and(a_is_near, b_is_near), self.binary(Binary::Slt, a.offset, b.offset));
                let [a, b] = [a, b].map(|it| self.pointer(it.base, it.offset));
                let by_address = self.graph.ult(a, b);
                Some(self.graph.ite(are_near, by_offset, by_address))
            }
            (Eq, Base::Object(object, _), Base::Number)
                if self.graph.as_constant(second) == Some(0) =>
            {
                (self.is_near(object, a.offset) == self.yes).then_some(self.no)
            }
            (Add | Sub | And | Or | Urem, Base::Object(object, _), Base::Number) => {
                let alignment = i128::from(self.addresses.placements[&object].alignment);
                let (range, is_constant) =
                    (self.range(second, true), self.graph.as_constant(second));
                let keeps_start = match op {
                    And if range.lies_in(0, alignment - 1) => false,
                    And if range.lies_in(-alignment, -1) => true,
                    Or if range.lies_in(0, alignment - 1) => true,
                    Urem if is_constant
                        .is_some_and(|it| it > 0 && (alignment as u128).is_multiple_of(it)) =>
                    {
                        false
                    }
                    Add | Sub => true,
                    And if range.lies_in(-i128::from(self.addresses.model.null_page()), -1) => {
                        return Some(self.rounded_down(a, second));
                    }
                    _ => return None,
                };
                let result = self.binary(op, first, second);
                let offset = self.resize(result, 64, true);
                Some(if keeps_start { self.pointer(a.base, offset) } else { result })
            }
            _ => None,
        }
    }

    /// An address under a mask that clears more low bits than its object is aligned to.
    fn rounded_down(&mut self, target: Target, mask: Node) -> Node {
        let (address, low_bits) = (self.pointer(target.base, target.offset), self.not(mask));
        let rest = self.graph.and(address, low_bits);
        let rest = self.resize(rest, 64, false);
        let offset = self.binary(Binary::Sub, target.offset, rest);
        self.pointer(target.base, offset)
    }

    /// Whether an offset is so near its object that the address is neither null nor wrapped.
    fn is_near(&mut self, object: ObjectId, offset: Node) -> Node {
        let margin = i128::from(self.addresses.model.null_page()) - 1;
        let size = i128::from(self.addresses.placements[&object].size);
        self.within_numbers(offset, -margin, size + margin)
    }
}
