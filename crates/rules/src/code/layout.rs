//! Gives every cell a slot.

use wherefore_program::interpret::{Address, Fault};
use wherefore_program::{BlockId, ProcId, Program, Type};
use wherefore_source::{Diagnostic, Span};

use super::writes::Writes;
use super::{End, Pc, Place, RESUME, Slot};
use crate::prepare::Start;

/// The most cells that the variables of a rule system may have together.
pub(crate) const MAX_CELLS: u64 = 1 << 22;

/// The blocks that steps can run, by procedure, callers first.
pub(super) type StepBlocks = [(ProcId, Vec<BlockId>)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub(crate) ty: Type,
    /// `None` for a slot that the compiler made up.
    pub(crate) address: Option<Address>,
    /// `None` if it has no value at the start.
    pub(crate) initial: Option<i64>,
    pub(crate) is_constant: bool,
    pub(crate) is_addressable: bool,
    pub(crate) is_read_only: bool,
    /// Whether the front end has made it up, and so writes it before it reads it.
    pub(crate) is_temporary: bool,
    /// Whether it outlives a step: it is not the local of a called procedure.
    pub(crate) persists: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) cells: Vec<Cell>,
    /// The first slot and the length of each object, by number.
    objects: Vec<Option<(Slot, u32)>>,
}

impl Layout {
    pub(super) fn new(
        program: &Program,
        start: &Start,
        blocks: &StepBlocks,
    ) -> Result<Self, Diagnostic> {
        let mut layout = Self::default();
        let resume = layout.add_scratch(Type::U32);
        debug_assert_eq!(resume, RESUME);
        let owned = blocks.iter().flat_map(|(id, _)| {
            program.procedures[*id].parameters.iter().chain(&program.procedures[*id].locals)
        });
        let existing = start.memory.objects().map(|(number, _)| number);
        for number in existing.chain(owned.map(|&variable| start.object_of(variable))) {
            layout.add_object(program, start, number, blocks[0].0)?;
        }
        Writes::new(program, start, blocks).mark(&mut layout, blocks);
        Ok(layout)
    }

    fn add_object(
        &mut self,
        program: &Program,
        start: &Start,
        object: u32,
        entry: ProcId,
    ) -> Result<(), Diagnostic> {
        self.objects.resize(self.objects.len().max(object as usize + 1), None);
        let (None, Some(shape)) = (self.objects[object as usize], start.shape_of(program, object))
        else {
            return Ok(());
        };
        let variable = start.variable_of(program, object).map(|id| &program.variables[id]);
        let length = shape.cells().unwrap_or(0);
        if length.saturating_add(self.cells.len() as u64) > MAX_CELLS {
            let message = format!("a rule system's variables may have at most {MAX_CELLS} cells");
            return Err(Diagnostic::error(variable.map_or(Span::NONE, |v| v.span), message));
        }
        self.objects[object as usize] = Some((self.cells.len() as Slot, length as u32));
        self.cells.extend((0..length).map(|offset| {
            let address = Address { object, offset: offset as i64 };
            let initial = start.memory.get(address);
            Cell {
                ty: shape.cell_type(offset),
                address: Some(address),
                initial,
                is_constant: initial.is_some(),
                is_addressable: variable.is_none_or(|variable| variable.address_taken),
                is_temporary: variable.is_some_and(|variable| variable.is_temporary()),
                is_read_only: variable.is_some_and(|variable| variable.read_only),
                persists: variable.and_then(|v| v.owner).is_none_or(|owner| owner == entry),
            }
        }));
        Ok(())
    }

    pub(super) fn add_scratch(&mut self, ty: Type) -> Slot {
        let (is_constant, is_addressable, persists) = (false, false, false);
        let initial = Some(0);
        self.cells.push(Cell {
            ty,
            address: None,
            initial,
            is_constant,
            is_addressable,
            is_read_only: false,
            is_temporary: true,
            persists,
        });
        self.cells.len() as Slot - 1
    }

    /// The first slot and the length of a pointer's object, and the pointer's offset in it.
    #[inline]
    pub(crate) fn object_at(&self, pointer: i64) -> Option<(Slot, u32, i64)> {
        let address = Address::from_pointer(pointer);
        let (first, length) = (*self.objects.get(address.object as usize)?)?;
        Some((first, length, address.offset))
    }

    /// The slot that an access reaches, or how the operation at `pc` ends the step.
    #[inline]
    pub(crate) fn locate(&self, pointer: i64, offset: i64, ty: Type, pc: Pc) -> Result<Slot, End> {
        let slot = self.object_at(pointer).and_then(|(first, length, start)| {
            let offset = u32::try_from(start.checked_add(offset)?).ok()?;
            (offset < length).then(|| first + offset)
        });
        let slot = slot.ok_or(End::Fault(Fault::Bounds, pc))?;
        self.admits(slot, ty, pc).map(|()| slot)
    }

    #[inline]
    fn admits(&self, slot: Slot, ty: Type, pc: Pc) -> Result<(), End> {
        match self.cells[slot as usize].ty {
            stored if ty.can_access(stored) => Ok(()),
            Type::Gap => Err(End::Fault(Fault::Bounds, pc)),
            _ => Err(End::Unknown(pc)),
        }
    }

    /// The type of the first cell that a confined pointer passes and may not, if it moves so far.
    #[inline]
    pub(crate) fn foreign_cell(
        &self,
        pointer: i64,
        by: i64,
        confinement: Option<Type>,
    ) -> Option<Type> {
        let (element, (first, length, start)) = (confinement?, self.object_at(pointer)?);
        let [from, to] = [start, start.saturating_add(by)]
            .map(|offset| first as usize + offset.clamp(0, length.into()) as usize);
        let mut passed = self.cells[from.min(to)..from.max(to)].iter().map(|cell| cell.ty);
        passed.find(|&stored| !element.can_pass(stored))
    }

    /// [`Self::locate`], with the further checks that the place asks for.
    #[inline]
    pub(crate) fn reach(
        &self,
        place: Place,
        pointer: i64,
        offset: i64,
        pc: Pc,
    ) -> Result<Slot, End> {
        match self.foreign_cell(pointer, offset, place.confinement) {
            None => {}
            Some(Type::Gap) => return Err(End::Fault(Fault::Bounds, pc)),
            Some(_) => return Err(End::Unknown(pc)),
        }
        let slot = self.locate(pointer, offset, place.ty, pc)?;
        if place.needs_writable && self.cells[slot as usize].is_read_only {
            return Err(End::Fault(Fault::Bounds, pc));
        }
        Ok(slot)
    }
}
