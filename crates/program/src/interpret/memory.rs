//! Objects, their cells, and the encoding of pointers.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, Halt};
use crate::{DataModel, Program, Shape, Table, Type, VarId};

/// Cells beyond this many are kept in a map, so a huge array costs only what is used of it.
const DENSE_CELLS: u64 = 1 << 20;
/// So are cells this many times further out than the number of those in use, or a few writes could
/// take much memory between two looks at the budget.
const SPREAD: u64 = 16;

/// A cell. As a pointer value it is `(object << 32) + offset`; object 0 is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub object: u32,
    pub offset: i64,
}

impl Address {
    /// What a pointer holds before it is given a value. It may be copied, but not used.
    pub const UNSET: Self = Self { object: i32::MAX as u32, offset: 0 };

    pub fn from_pointer(pointer: i64) -> Self {
        let offset = i64::from(pointer as i32);
        Self { object: (pointer.wrapping_sub(offset) >> 32) as u32, offset }
    }

    /// `None` if the offset is too far from the object to be encoded.
    pub fn to_pointer(self) -> Option<i64> {
        Some((i64::from(self.object) << 32) + i64::from(i32::try_from(self.offset).ok()?))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// `None` for an allocated object.
    pub variable: Option<VarId>,
    /// How many calls were in progress when it was declared, with that of the entry.
    pub depth: u32,
    pub shape: Shape,
    pub length: u64,
    pub is_bytes: bool,
    /// The content of cells that were never written.
    blank: Option<i64>,
    dense: Vec<Option<i64>>,
    sparse: BTreeMap<u64, i64>,
}

impl Object {
    pub(super) fn new(variable: Option<VarId>, shape: Shape, length: u64, zeroed: bool) -> Self {
        let (dense, sparse) = Default::default();
        let (is_bytes, blank) = (shape.is_bytes(), zeroed.then_some(0));
        Self { variable, depth: 0, shape, length, is_bytes, blank, dense, sparse }
    }

    /// `None` if the cell has no value.
    #[inline]
    pub fn get(&self, offset: u64) -> Option<i64> {
        match self.dense.get(offset as usize) {
            Some(cell) => *cell,
            None => self.sparse.get(&offset).copied().or(self.blank),
        }
    }

    pub(super) fn set(&mut self, offset: u64, value: i64) {
        if offset as usize >= self.dense.len() {
            let used = (self.dense.len() + self.sparse.len()) as u64;
            if offset >= DENSE_CELLS.min(SPREAD * (used + SPREAD)) {
                self.sparse.insert(offset, value);
                return;
            }
            self.dense.resize(offset as usize + 1, self.blank);
            while let Some(entry) = self.sparse.first_entry().filter(|it| *it.key() <= offset) {
                let (offset, value) = entry.remove_entry();
                self.dense[offset as usize] = Some(value);
            }
        }
        self.dense[offset as usize] = Some(value);
    }

    /// The cells that were written, each after its offset.
    fn cells(&self) -> impl Iterator<Item = (u64, i64)> {
        let dense = (0..).zip(&self.dense).filter_map(|(offset, cell)| Some((offset, (*cell)?)));
        dense.chain(self.sparse.iter().map(|(&offset, &value)| (offset, value)))
    }

    /// The pointers in its typed cells, each after its offset.
    pub(super) fn pointers(&self) -> impl Iterator<Item = (u64, i64)> {
        self.cells().filter(|&(offset, _)| self.shape.cell_type(offset) == Type::Pointer)
    }

    /// Takes the value from every cell.
    pub(super) fn clobber(&mut self) {
        (self.blank, self.dense, self.sparse) = Default::default();
    }
}

/// What the number in a pointer may stand for instead of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Alias {
    /// An object, of which only the bytes from the first offset up to the second may be accessed.
    Member(u32, i64, i64),
    /// An address at which no object lies.
    Number(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// By number; `None` once an object's life is over.
    objects: Vec<Option<Box<Object>>>,
    /// Each variable's object in the innermost call of its owner, or 0.
    pub(super) homes: Table<VarId, u32>,
    /// Numbers of dead objects to which no pointer was ever made.
    reusable: Vec<u32>,
    pub(super) allocated: BTreeSet<u32>,
    pub(super) aliases: FxHashMap<u32, Alias>,
    alias_numbers: FxHashMap<Alias, u32>,
    /// The pointers that have been stored in bytes.
    stored: IndexSet<i64>,
    /// The addresses that objects have got, and the object and the size at each.
    pub(super) bases: FxHashMap<u32, u64>,
    pub(super) placed: BTreeMap<u64, (u32, u64)>,
    /// The objects whose addresses the program has converted to numbers.
    pub(super) exposed: FxHashSet<u32>,
}

impl Memory {
    pub(super) fn new(program: &Program) -> Self {
        Self { objects: vec![None], homes: program.variables.map(|_| 0), ..Self::default() }
    }

    pub(super) fn alias(&mut self, alias: Alias) -> u32 {
        *self.alias_numbers.entry(alias).or_insert_with(|| {
            let number = self.objects.len() as u32;
            self.objects.push(None);
            self.aliases.insert(number, alias);
            number
        })
    }

    /// The same cell, by the number of its object.
    #[inline]
    pub fn resolved(&self, address: Address) -> Address {
        match self.aliases.get(&address.object) {
            Some(&Alias::Member(object, ..)) => Address { object, ..address },
            _ => address,
        }
    }

    pub(super) fn window(&self, number: u32) -> Option<(i64, i64)> {
        let &Alias::Member(_, low, high) = self.aliases.get(&number)? else { return None };
        Some((low, high))
    }

    /// Whether pointers with this number are null, or were made from other numbers.
    pub(super) fn is_number(&self, number: u32) -> bool {
        number == 0 || matches!(self.aliases.get(&number), Some(Alias::Number(_)))
    }

    /// The cell for the lowest byte of a pointer.
    pub(super) fn store_pointer(&mut self, pointer: i64) -> i64 {
        (self.stored.insert_full(pointer).0 as i64 + 1) << 8
    }

    /// The pointer of which a byte is a part.
    pub fn pointer_in(&self, cell: i64) -> Option<i64> {
        self.stored.get_index((cell as usize >> 8).checked_sub(1)?).copied()
    }

    pub(super) fn whole_pointer(&self, cells: &[i64]) -> Option<i64> {
        let is_whole = (0..).zip(cells).all(|(at, &cell)| cell == cells[0] & !0xff | at);
        self.pointer_in(cells[0]).filter(|_| is_whole)
    }

    /// The objects to which an object's cells lead, be it as numbers.
    pub(super) fn pointees(&self, number: u32, model: DataModel) -> Vec<u32> {
        let Some(object) = self.object(number) else { return Vec::new() };
        let at_address = |address: u64| {
            let (&base, &(object, size)) = self.placed.range(..=address).next_back()?;
            (address - base <= size).then_some(object)
        };
        let of_pointer = |pointer| self.resolved(Address::from_pointer(pointer)).object;
        let pointee = |(offset, cell): (u64, i64)| match object.shape.cell_type(offset) {
            Type::Pointer => Some(of_pointer(cell)),
            Type::Byte if let Some(pointer) = self.pointer_in(cell) => Some(of_pointer(pointer)),
            Type::Byte => {
                let mut bytes = (offset..offset + Type::Pointer.bytes(model)).rev();
                at_address(bytes.try_fold(0, |high, at| Some(high << 8 | object.get(at)? as u64))?)
            }
            _ => at_address(cell as u64 & model.greatest_address()),
        };
        object.cells().filter_map(pointee).collect()
    }

    pub(super) fn create(&mut self, object: Object) -> u32 {
        let number = self.reusable.pop().unwrap_or_else(|| {
            self.objects.push(None);
            self.objects.len() as u32 - 1
        });
        self.objects[number as usize] = Some(Box::new(object));
        number
    }

    pub(super) fn destroy(&mut self, number: u32, may_be_pointed_to: bool) {
        if self.objects[number as usize].take().is_some() && !may_be_pointed_to {
            self.reusable.push(number);
        }
    }

    /// A variable's object, if it is in scope and was declared or assigned.
    pub fn home(&self, variable: VarId) -> Option<u32> {
        Some(self.homes[variable]).filter(|&number| number != 0)
    }

    #[inline]
    pub fn object(&self, number: u32) -> Option<&Object> {
        self.objects.get(number as usize)?.as_deref()
    }

    pub(super) fn object_mut(&mut self, number: u32) -> Option<&mut Object> {
        self.objects.get_mut(number as usize)?.as_deref_mut()
    }

    /// Past the numbers of dead objects too, to which pointers may remain.
    pub fn first_unused_number(&self) -> u32 {
        self.objects.len() as u32
    }

    /// The living objects with their numbers.
    pub fn objects(&self) -> impl Iterator<Item = (u32, &Object)> {
        (0..).zip(&self.objects).filter_map(|(number, object)| Some((number, object.as_deref()?)))
    }

    /// The object of a cell that may be accessed.
    #[inline]
    pub(super) fn checked(&self, address: Address) -> Result<&Object, Halt> {
        self.object(address.object)
            .filter(|object| (address.offset as u64) < object.length)
            .ok_or(Halt::Fault(Fault::Bounds))
    }

    /// `None` if there is no such cell or it has no value.
    pub fn get(&self, address: Address) -> Option<i64> {
        self.checked(address).ok()?.get(address.offset as u64)
    }
}
