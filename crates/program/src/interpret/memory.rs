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

    /// The pointers that it holds.
    pub(super) fn pointers(&self) -> impl Iterator<Item = i64> {
        let dense = (0..).zip(&self.dense).filter_map(|(offset, cell)| Some((offset, (*cell)?)));
        dense
            .chain(self.sparse.iter().map(|(&offset, &value)| (offset, value)))
            .filter(|&(offset, _)| self.shape.cell_type(offset) == Type::Pointer)
            .map(|(_, pointer)| pointer)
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

    /// The cell as source text. An allocated object goes by a variable that points to it.
    pub fn name(&self, program: &Program, address: Address) -> String {
        let Some(object) = self.object(address.object) else { return "<invalid>".into() };
        let path = object.shape.cell_path(address.offset.max(0) as u64);
        match object.variable {
            Some(variable) => format!("{}{path}", program.variables[variable].name),
            None => match self.holder_of(program, address.object) {
                Some(holder) => format!("{holder}{path}"),
                None => format!("object{}{path}", address.object),
            },
        }
    }

    pub(super) fn why_absent(&self, program: &Program, address: Address) -> String {
        let Some(object) = self.object(address.object) else {
            let what = if address.object == 0 { "is null" } else { "is dangling" };
            return format!("the pointer {what}");
        };
        let name = object.variable.map(|id| program.variables[id].name.as_str());
        let name = name.or_else(|| self.holder_of(program, address.object)).unwrap_or("an object");
        format!("cell {} of {name}, which has {}", address.offset, object.length)
    }

    fn holder_of<'p>(&self, program: &'p Program, number: u32) -> Option<&'p str> {
        let start = Address { object: number, offset: 0 }.to_pointer();
        self.objects().find_map(|(_, object)| {
            let variable = &program.variables[object.variable?];
            let holds = object.shape == Shape::Scalar(Type::Pointer) && object.get(0) == start;
            (holds && !variable.is_temporary()).then_some(variable.name.as_str())
        })
    }

    /// A value of this cell as people would write it.
    pub fn show(&self, program: &Program, address: Address, value: i64) -> String {
        let Some(object) = self.object(address.object) else { return value.to_string() };
        let enumeration = object.variable.and_then(|id| program.variables[id].enumeration.as_ref());
        let constants = enumeration.iter().flat_map(|enumeration| &enumeration.constants);
        if let Some((name, _)) = constants.into_iter().find(|constant| constant.1 == value) {
            return name.clone();
        }
        match object.shape.cell_type(address.offset.max(0) as u64) {
            Type::Pointer if value == 0 => "null".into(),
            Type::Pointer if Address::from_pointer(value) == Address::UNSET => "unset".into(),
            Type::Pointer => format!("&{}", self.name(program, Address::from_pointer(value))),
            ty => program.show(ty, value),
        }
    }
}
