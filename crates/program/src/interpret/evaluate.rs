//! The values of expressions, and the cells that places name.

use super::machine::Stray;
use super::{Address, Environment, Fault, Halt, Machine, arithmetic};
use crate::{CompareOp, Expr, ExprId, Piece, Type};

const BEYOND_MEMBER: &str = "it is outside an array that is a member of a struct";

impl Machine<'_> {
    /// The value of an expression in the current state.
    pub fn evaluate(&mut self, id: ExprId, world: &mut impl Environment) -> Result<i64, Halt> {
        let exprs = &self.program.exprs;
        Ok(match exprs[id] {
            Expr::Const(value) => value,
            Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_) => {
                let address = self.place(id, world)?;
                if self.is_bytes(address.object) {
                    return self.load_bytes(address, exprs.ty(id), world);
                }
                exprs.ty(id).wrap(self.load(address, world)?)
            }
            Expr::Address(variable) => pointer(Address { object: self.home(variable), offset: 0 })?,
            Expr::Offset(..) => pointer(self.address(id, world)?)?,
            Expr::Distance(to, from) => {
                let (to, from) = (self.address(to, world)?, self.address(from, world)?);
                let (to, from) = (self.memory.resolved(to), self.memory.resolved(from));
                if to.object != from.object {
                    return Err(Halt::Unsupported("the distance between two objects".into()));
                }
                to.offset.saturating_sub(from.offset)
            }
            Expr::Length(array) => {
                let address = self.address(array, world)?;
                let object = self.memory.resolved(address).object;
                self.memory.object(object).ok_or(Halt::Fault(Fault::Bounds))?.length as i64
            }
            Expr::Pointer(op, operand, size) => {
                let operands = (self.operand(operand, world)?, self.evaluate(size, world)?);
                self.pointer_operation(op, operands, world)?
            }
            Expr::RowMajor { row, width, column } => {
                let (row, width) = (self.evaluate(row, world)?, self.evaluate(width, world)?);
                let column = self.evaluate(column, world)?;
                if !(0..width).contains(&column) {
                    return Err(Halt::Fault(Fault::Bounds));
                }
                row.saturating_mul(width).saturating_add(column)
            }
            Expr::Cast(operand) => match (self.evaluate(operand, world)?, exprs.ty(operand)) {
                (..0, Type::U64) if exprs.ty(id) == Type::Index => i64::MAX,
                (value, _) => exprs.ty(id).wrap(value),
            },
            Expr::Unary(op, operand) => {
                let value = self.evaluate(operand, world)?;
                arithmetic::unary(op, exprs.ty(id), value, self.overflow).map_err(Halt::Fault)?
            }
            Expr::Binary(op, left, right) => {
                let values = (self.evaluate(left, world)?, self.evaluate(right, world)?);
                arithmetic::binary(op, exprs.ty(id), values, self.overflow).map_err(Halt::Fault)?
            }
            Expr::Compare(..) | Expr::Not(_) | Expr::And(..) | Expr::Or(..) => {
                i64::from(self.test(id, world)?)
            }
            Expr::Select { condition, then, otherwise } => {
                let chosen = if self.test(condition, world)? { then } else { otherwise };
                self.evaluate(chosen, world)?
            }
        })
    }

    /// A value that is used, and not just copied.
    #[inline]
    fn operand(&mut self, id: ExprId, world: &mut impl Environment) -> Result<i64, Halt> {
        let value = self.evaluate(id, world)?;
        if self.program.exprs.ty(id) == Type::Pointer
            && Address::from_pointer(value) == Address::UNSET
        {
            return Err(Halt::Unsupported("the use of a pointer that has no value".into()));
        }
        Ok(value)
    }

    pub(super) fn test(&mut self, id: ExprId, world: &mut impl Environment) -> Result<bool, Halt> {
        let exprs = &self.program.exprs;
        Ok(match exprs[id] {
            Expr::Compare(op, left, right) => {
                let ty = exprs.ty(left);
                let (left, right) = (self.operand(left, world)?, self.operand(right, world)?);
                if ty == Type::Pointer {
                    return Ok(self.are_equal([left, right], world)? == (op == CompareOp::Equal));
                }
                op.holds(ty.number(left), ty.number(right))
            }
            Expr::Not(operand) => !self.test(operand, world)?,
            Expr::And(left, right) => self.test(left, world)? && self.test(right, world)?,
            Expr::Or(left, right) => self.test(left, world)? || self.test(right, world)?,
            _ => self.operand(id, world)? != 0,
        })
    }

    /// The cell that a place names, after the check that it may be accessed.
    pub(super) fn place(
        &mut self,
        id: ExprId,
        world: &mut impl Environment,
    ) -> Result<Address, Halt> {
        let exprs = &self.program.exprs;
        let address = match exprs[id] {
            Expr::Var(variable) => return Ok(Address { object: self.home(variable), offset: 0 }),
            Expr::Cell(variable, offset) => {
                Address { offset: self.evaluate(offset, world)?, object: self.home(variable) }
            }
            Expr::Deref(pointer) => match self.moved(pointer, world)? {
                (address, None) => address,
                (_, Some(Type::Gap)) => return Err(self.fault(Fault::Bounds, BEYOND_MEMBER)),
                (_, Some(_)) => return Err(mistyped()),
            },
            _ => return Err(Halt::Unsupported("an assignment to what is not a place".into())),
        };
        self.check_access(address, exprs.ty(id))
    }

    /// Gives the cell by the number of its object.
    #[inline]
    fn check_access(&mut self, pointer: Address, ty: Type) -> Result<Address, Halt> {
        let address = self.memory.resolved(pointer);
        let Ok(object) = self.memory.checked(address) else { return Err(self.absent(address)) };
        if object.is_bytes {
            let end = address.offset.saturating_add(ty.bytes(self.program.data_model) as i64);
            if end as u64 > object.length {
                return Err(self.absent(Address { offset: end - 1, ..address }));
            }
            return match self.memory.window(pointer.object) {
                Some((low, high)) if address.offset < low || end > high => {
                    Err(self.fault(Fault::Bounds, BEYOND_MEMBER))
                }
                _ => Ok(address),
            };
        }
        let stored = object.shape.cell_type(address.offset as u64);
        if stored == Type::Gap {
            return Err(self.fault(Fault::Bounds, BEYOND_MEMBER));
        }
        if ty.can_access(stored) { Ok(address) } else { Err(mistyped()) }
    }

    #[cold]
    fn absent(&mut self, address: Address) -> Halt {
        let is_fixed = self.fixed_address(address.object).is_some();
        if is_fixed || (address.object != 0 && self.memory.is_number(address.object)) {
            return Halt::Unsupported("an access at an address where no object is known".into());
        }
        self.stray = Some(Stray::Absent(address));
        Halt::Fault(Fault::Bounds)
    }

    /// A pointer's value, with no limit on its offset.
    pub(super) fn address(
        &mut self,
        id: ExprId,
        world: &mut impl Environment,
    ) -> Result<Address, Halt> {
        match self.moved(id, world)? {
            (address, None) => Ok(address),
            _ => Err(Halt::Unsupported("a pointer that is moved out of its array".into())),
        }
    }

    /// A pointer's value, and the type of a cell that it should not have passed over.
    fn moved(
        &mut self,
        id: ExprId,
        world: &mut impl Environment,
    ) -> Result<(Address, Option<Type>), Halt> {
        let Expr::Offset(base, cells) = self.program.exprs[id] else {
            return Ok((Address::from_pointer(self.operand(id, world)?), None));
        };
        let base = self.address(base, world)?;
        let offset = base.offset.saturating_add(self.evaluate(cells, world)?);
        let foreign = self.program.exprs.confinement(id).and_then(|element| {
            let object = self.memory.object(base.object)?;
            let [from, to] = [base.offset, offset].map(|it| (it.max(0) as u64).min(object.length));
            object.shape.foreign_cell(from.min(to)..from.max(to), element)
        });
        Ok((Address { offset, ..base }, foreign))
    }

    pub(super) fn load(
        &mut self,
        address: Address,
        world: &mut impl Environment,
    ) -> Result<i64, Halt> {
        let object = self.memory.checked(address)?;
        if let Some(value) = object.get(address.offset as u64) {
            return Ok(value);
        }
        let ty = object.shape.cell_type(address.offset as u64);
        match ty {
            Type::Pointer => return pointer(Address::UNSET),
            Type::Opaque => return Ok(0),
            _ => {}
        }
        let is_chosen = ty.is_arithmetic() || ty == Type::Byte;
        let chosen = is_chosen.then(|| world.undefined(&self.memory, address, self.span));
        let Some(value) = chosen.flatten() else {
            let name = self.memory.name(self.program, address);
            return Err(Halt::Unsupported(format!("a read of `{name}`, which has no value")));
        };
        Ok(self.set_cell(address, if ty == Type::Byte { value & 0xff } else { value }))
    }

    fn character(&mut self, address: Address, world: &mut impl Environment) -> Result<u8, Halt> {
        let address = self.check_access(address, Type::U8)?;
        Ok(self.load(address, world)? as u8)
    }

    pub(super) fn render(
        &mut self,
        pieces: &[Piece],
        world: &mut impl Environment,
    ) -> Result<String, Halt> {
        let mut bytes = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => bytes.extend(text.bytes()),
                Piece::Value(id) => {
                    let value = self.evaluate(*id, world)?;
                    bytes.extend(self.program.show(self.program.exprs.ty(*id), value).bytes());
                }
                Piece::Formatted(id, format) => {
                    let value = self.evaluate(*id, world)?;
                    bytes.extend(format.render(self.program.exprs.ty(*id), value).bytes());
                }
                Piece::Unrendered => bytes.push(b'?'),
                Piece::Character(id) => {
                    let code = self.evaluate(*id, world)?;
                    Piece::push_character(&mut bytes, self.program.exprs.ty(*id), code);
                }
                Piece::String(id) => {
                    let mut address = self.address(*id, world)?;
                    while let byte @ 1.. = self.character(address, world)? {
                        bytes.push(byte);
                        address.offset += 1;
                    }
                }
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn mistyped() -> Halt {
    Halt::Unsupported("an access through a pointer of another type".into())
}

fn pointer(address: Address) -> Result<i64, Halt> {
    let too_far = || Halt::Unsupported("a pointer over 2^31 cells from its object".into());
    address.to_pointer().ok_or_else(too_far)
}
