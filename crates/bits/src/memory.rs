//! Objects, and the cells of one state. A state holds only what was written, in a persistent map,
//! so a fork costs nothing and a merge as much as the two differ.

use imbl::GenericOrdMap;
use imbl::ordmap::DiffItem;
use imbl::shared_ptr::RcK;
use rustc_hash::FxHashMap;
use wherefore_circuit::{Node, Op};
use wherefore_program::{Shape, Type, VarId};

use crate::guard::Guard;
use crate::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub(crate) u32);

/// The offsets that say something about an object as a whole. This one has a [`Blank`].
pub(crate) const BLANK: u64 = u64::MAX;
/// Whether its life is over.
pub(crate) const IS_DEAD: u64 = BLANK - 1;
/// Whether its address has been converted to a number.
pub(crate) const IS_EXPOSED: u64 = BLANK - 2;

/// Says what the cells hold that were not written: a word that is a choice among constants.
/// 0 stands for zeros, and each other number for a fresh row of inputs.
pub(crate) type Blank = Node;
const BLANK_BITS: u32 = 32;

pub(crate) struct Object {
    /// `None` for an allocation.
    pub(crate) variable: Option<VarId>,
    pub(crate) shape: Shape,
    pub(crate) length: Node,
    pub(crate) is_bytes: bool,
    pub(crate) is_read_only: bool,
    /// When it comes to exist.
    pub(crate) birth: Node,
    /// Whether the call that owns it has returned, which it has in all states or in none.
    pub(crate) has_ended: bool,
    /// Whether it is always written before it is read.
    pub(crate) is_scratch: bool,
    /// Until a state has its own.
    pub(crate) blank: Blank,
    /// For static data, what stands in the place of the zeros.
    pub(crate) initial: FxHashMap<u64, Node>,
}

pub(crate) type Cells = GenericOrdMap<(ObjectId, u64), Node, RcK>;

#[derive(Clone)]
pub(crate) struct State {
    pub(crate) guard: Guard,
    pub(crate) cells: Cells,
}

impl State {
    /// Drops the cells of an object up to an offset.
    pub(crate) fn forget(&mut self, object: ObjectId, last: u64) {
        let keys = Vec::from_iter(self.cells.range((object, 0)..=(object, last)).map(|it| *it.0));
        for key in keys {
            self.cells.remove(&key);
        }
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) objects: Vec<Object>,
    blanks: u32,
    /// The inputs of each blank, by their offsets.
    pub(crate) unknown: FxHashMap<(u32, u64), Node>,
}

impl std::ops::Index<ObjectId> for Memory {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }
}

impl std::ops::IndexMut<ObjectId> for Memory {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }
}

pub(crate) fn width_of(ty: Type, words: &Words) -> u32 {
    match ty {
        Type::Pointer => words.addresses.model.address_bits(),
        Type::Byte => 8,
        _ => ty.bits(),
    }
}

impl Memory {
    pub(crate) fn blank(&mut self, zeroed: bool, words: &mut Words) -> Blank {
        self.blanks += 1;
        words.number(BLANK_BITS, if zeroed { 0 } else { self.blanks.into() })
    }

    pub(crate) fn get(
        &mut self,
        cells: &Cells,
        object: ObjectId,
        offset: u64,
        words: &mut Words,
    ) -> Node {
        cells.get(&(object, offset)).copied().unwrap_or_else(|| match offset {
            BLANK => self[object].blank,
            IS_DEAD | IS_EXPOSED => words.no,
            _ => {
                let blank = self.get(cells, object, BLANK, words);
                self.unwritten(blank, (object, offset), words, &mut FxHashMap::default())
            }
        })
    }

    fn unwritten(
        &mut self,
        blank: Blank,
        (object, offset): (ObjectId, u64),
        words: &mut Words,
        known: &mut FxHashMap<Blank, Node>,
    ) -> Node {
        let ty = self[object].shape.cell_type(offset);
        let width = width_of(ty, words);
        match words.graph.op(blank) {
            Op::Ite(..) if let Some(&value) = known.get(&blank) => value,
            Op::Ite(condition, then, otherwise) => {
                let [then, otherwise] =
                    [then, otherwise].map(|it| self.unwritten(it, (object, offset), words, known));
                *known.entry(blank).insert_entry(words.choose(condition, then, otherwise)).get()
            }
            Op::Constant(0) if let Some(&value) = self[object].initial.get(&offset) => value,
            Op::Constant(1..) if ty == Type::Pointer => words.addresses.unset,
            Op::Constant(number @ 1..) if ty != Type::Opaque => {
                *self.unknown.entry((number as u32, offset)).or_insert_with(|| words.input(width))
            }
            _ => words.number(width, 0),
        }
    }

    /// Also gives the condition that tells the first state from the second.
    pub(crate) fn merge(
        &mut self,
        first: &State,
        second: &State,
        words: &mut Words,
    ) -> (State, Node) {
        let (guard, is_first) = first.guard.join(&second.guard, words);
        let mut cells = first.cells.clone();
        for difference in first.cells.diff(&second.cells) {
            let (key, own, other) = match difference {
                DiffItem::Remove(key, own) => (*key, Some(*own), None),
                DiffItem::Add(key, other) => (*key, None, Some(*other)),
                DiffItem::Update { old, new } => (*old.0, Some(*old.1), Some(*new.1)),
            };
            let value = match (own, other) {
                (Some(only), None) | (None, Some(only)) if self[key.0].is_scratch && key.1 == 0 => {
                    only
                }
                _ => {
                    let own = own.unwrap_or_else(|| self.get(&first.cells, key.0, key.1, words));
                    let other =
                        other.unwrap_or_else(|| self.get(&second.cells, key.0, key.1, words));
                    words.choose(is_first, own, other)
                }
            };
            if Some(value) != own {
                cells.insert(key, value);
            }
        }
        (State { guard, cells }, is_first)
    }
}
