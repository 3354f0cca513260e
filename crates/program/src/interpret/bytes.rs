//! Objects that are rows of bytes, on which a place of any type may lie.
//!
//! A byte of a stored pointer keeps the pointer, so that copying it asks for no address. Such a
//! cell holds `(n + 1) << 8 | k` for byte `k` of the `n`th stored pointer.

use super::{Address, Environment, Event, Halt, Machine};
use crate::Type;

impl Machine<'_> {
    pub(super) fn is_bytes(&self, object: u32) -> bool {
        self.memory.object(object).is_some_and(|it| it.is_bytes)
    }

    /// The cells of a value. Those without a value get one from the environment.
    fn cells_of(
        &mut self,
        address: Address,
        ty: Type,
        world: &mut impl Environment,
    ) -> Result<Vec<i64>, Halt> {
        let offsets = (address.offset..).take(ty.bytes(self.program.data_model) as usize);
        offsets.map(|offset| self.load(Address { offset, ..address }, world)).collect()
    }

    pub(super) fn load_bytes(
        &mut self,
        address: Address,
        ty: Type,
        world: &mut impl Environment,
    ) -> Result<i64, Halt> {
        let cells = self.cells_of(address, ty, world)?;
        match ty {
            Type::Byte => return Ok(cells[0]),
            Type::Opaque => return Err(unmodelled_number()),
            Type::Pointer if let Some(pointer) = self.memory.whole_pointer(&cells) => {
                return Ok(pointer);
            }
            _ => {}
        }
        let mut number = 0;
        for &cell in cells.iter().rev() {
            let byte = match self.memory.pointer_in(cell) {
                Some(pointer) => self.address_number(pointer, world)? >> (8 * (cell & 0xff)),
                None => cell as u64,
            };
            number = number << 8 | byte & 0xff;
        }
        Ok(if ty == Type::Pointer { self.pointer_at(number) } else { ty.wrap(number as i64) })
    }

    pub(super) fn set_bytes(&mut self, address: Address, ty: Type, value: i64) -> Result<(), Halt> {
        if ty == Type::Opaque {
            return Err(unmodelled_number());
        }
        let stored = (ty == Type::Pointer && value != 0).then(|| self.memory.store_pointer(value));
        for at in 0..ty.bytes(self.program.data_model) as i64 {
            let cell = match stored {
                Some(tag) => tag | at,
                None if ty == Type::Byte => value,
                None => value >> (8 * at) & 0xff,
            };
            self.set_cell(Address { offset: address.offset + at, ..address }, cell);
        }
        Ok(())
    }

    /// Writes to a place of this type, in either kind of object.
    #[inline]
    pub(super) fn store(
        &mut self,
        address: Address,
        ty: Type,
        value: i64,
        world: &mut impl Environment,
    ) -> Result<(), Halt> {
        if !self.is_bytes(address.object) {
            self.write(address, value, world);
            return Ok(());
        }
        let value = ty.wrap(value);
        self.set_bytes(address, ty, value)?;
        self.tell(world, Event::WriteBytes { address, ty, value });
        Ok(())
    }
}

fn unmodelled_number() -> Halt {
    Halt::Unsupported("the bytes of a `long double`, complex or 128-bit number".into())
}
