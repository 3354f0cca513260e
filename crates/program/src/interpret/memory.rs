//! Objects, their cells, and the encoding of pointers.

use std::collections::BTreeMap;

use super::{Fault, Halt};
use crate::{Program, Shape, Table, Type, VarId};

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
    /// The content of cells that were never written.
    blank: Option<i64>,
    dense: Vec<Option<i64>>,
    sparse: BTreeMap<u64, i64>,
}

impl Object {
    pub(super) fn new(variable: Option<VarId>, shape: Shape, length: u64, zeroed: bool) -> Self {
        let (dense, sparse) = Default::default();
        Self { variable, depth: 0, shape, length, blank: zeroed.then_some(0), dense, sparse }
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

    /// The pointers that it holds, each after its offset.
    pub(super) fn pointers(&self) -> impl Iterator<Item = (u64, i64)> {
        let dense = (0..).zip(&self.dense).filter_map(|(offset, cell)| Some((offset, (*cell)?)));
        dense
            .chain(self.sparse.iter().map(|(&offset, &value)| (offset, value)))
            .filter(|&(offset, _)| self.shape.cell_type(offset) == Type::Pointer)
    }

    /// Takes the value from every cell.
    pub(super) fn clobber(&mut self) {
        (self.blank, self.dense, self.sparse) = Default::default();
    }
}

#[derive(Clone, Debug)]
pub struct Memory {
    /// By number; `None` once an object's life is over.
    objects: Vec<Option<Box<Object>>>,
    /// Each variable's object in the innermost call of its owner, or 0.
    pub(super) homes: Table<VarId, u32>,
    /// Numbers of dead objects to which no pointer was ever made.
    reusable: Vec<u32>,
}

impl Memory {
    pub(super) fn new(program: &Program) -> Self {
        Self { objects: vec![None], homes: program.variables.map(|_| 0), reusable: Vec::new() }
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
