//! The types of cells, and the shapes of the objects made from them.

use std::sync::Arc;

/// The widths of C's `int`, `long` and pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataModel {
    Ip16,
    Ilp32,
    #[default]
    Lp64,
}

impl DataModel {
    pub fn address_bits(self) -> u32 {
        match self {
            Self::Ip16 => 16,
            Self::Ilp32 => 32,
            Self::Lp64 => 64,
        }
    }

    pub fn greatest_address(self) -> u64 {
        u64::MAX >> (64 - self.address_bits())
    }

    /// No object of the program lies within so many bytes of null.
    pub fn null_page(self) -> u64 {
        if self == Self::Ip16 { 32 } else { 4096 }
    }

    /// What `malloc` promises.
    pub fn heap_alignment(self) -> u64 {
        if self == Self::Ip16 { 2 } else { u64::from(self.address_bits() / 4) }
    }
}

/// The type of a value. Every value is held in an `i64`: `U64` as its bit pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// 0 or 1. Conditions and comparisons have this type.
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    /// A count of cells or an offset. A mathematical integer: it neither wraps nor overflows.
    Index,
    /// An object and an offset in cells. The constant 0 is null.
    Pointer,
    /// A string or enum constant, by its number in [`crate::Symbols`]. The constant 0 is null.
    Symbol,
    /// A `float`, as its IEEE 754 bit pattern. Only a [`crate::FloatOp`] sees a number in it.
    F32,
    /// A `double`, likewise.
    F64,
    /// A cell that is not modelled, such as a `long double`. It holds a place and is never computed on.
    Opaque,
    /// A cell that keeps an array apart from the member beside it. Any access to it faults.
    Gap,
    /// A cell of an object that is kept as bytes. A wider place covers several, the lowest byte
    /// first. As a value it is only copied, and may be a part of a pointer.
    Byte,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 | Self::Symbol => 32,
            Self::F64 | Self::Byte => 64,
            Self::I64 | Self::U64 | Self::Index | Self::Pointer | Self::Opaque | Self::Gap => 64,
        }
    }

    /// How many cells a place of this type covers in an object of bytes.
    pub fn bytes(self, model: DataModel) -> u64 {
        match self {
            Self::Byte | Self::Opaque => 1,
            Self::Pointer => (model.address_bits() / 8).into(),
            _ => self.bits().div_ceil(8).into(),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Index)
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Pointer | Self::Symbol | Self::Opaque | Self::Gap | Self::Byte)
            && !self.is_float()
    }

    /// Whether it is an integer or a floating type.
    pub fn is_arithmetic(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether a place of this type may name a cell of type `stored`.
    pub fn can_access(self, stored: Self) -> bool {
        self == stored || (self.is_integer() && stored.is_integer() && self.bits() == stored.bits())
    }

    /// Whether a pointer with this [`crate::Exprs::confinement`] may pass over such a cell.
    pub fn can_pass(self, stored: Self) -> bool {
        match stored {
            Self::Gap => false,
            _ => self == Self::Gap || stored == Self::Byte || self.can_access(stored),
        }
    }

    /// A type of C that has the same values.
    pub fn in_c(self) -> &'static str {
        match self {
            Self::Bool => "_Bool",
            Self::I8 => "signed char",
            Self::U8 => "unsigned char",
            Self::I16 => "short",
            Self::U16 => "unsigned short",
            Self::I32 => "int",
            Self::U32 => "unsigned",
            Self::U64 => "unsigned long long",
            Self::F32 => "float",
            Self::F64 => "double",
            _ => "long long",
        }
    }

    /// The least and the greatest number of the type.
    pub fn bounds(self) -> (i128, i128) {
        let count = 1i128 << self.bits();
        if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    /// Whether every number of the other type is one of this type.
    pub fn includes(self, other: Self) -> bool {
        self.bounds().0 <= other.bounds().0 && other.bounds().1 <= self.bounds().1
    }

    /// The value of this type that has the low bits of `value`.
    #[inline]
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64 - self.bits();
        if self.is_signed() {
            (value << unused) >> unused
        } else {
            ((value << unused) as u64 >> unused) as i64
        }
    }

    /// The number that a value of this type stands for; for a floating type, its bits without a sign.
    #[inline]
    pub fn number(self, value: i64) -> i128 {
        if matches!(self, Self::U64 | Self::F64) {
            i128::from(value as u64)
        } else {
            i128::from(value)
        }
    }
}

/// How an object's cells are typed and named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(Type),
    /// A length of `None` is known only at run time, from [`crate::Action::Declare`].
    Array(Arc<Shape>, Option<u64>),
    /// Named fields, in order. None of them has a run-time length.
    Record(Arc<[(String, Shape)]>),
}

impl Shape {
    /// That of an object which is kept as bytes.
    pub fn bytes(size: Option<u64>) -> Self {
        Self::Array(Arc::new(Self::Scalar(Type::Byte)), size)
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self.element(), Self::Scalar(Type::Byte))
    }

    /// The number of cells, unless it is known only at run time.
    pub fn cells(&self) -> Option<u64> {
        match self {
            Self::Scalar(_) => Some(1),
            Self::Array(element, length) => Some(element.cells()?.saturating_mul((*length)?)),
            Self::Record(fields) => fields
                .iter()
                .try_fold(0u64, |sum, field| Some(sum.saturating_add(field.1.cells()?))),
        }
    }

    /// What is left when all outer array dimensions are taken off.
    pub fn element(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.element(),
            _ => self,
        }
    }

    pub fn cell_type(&self, offset: u64) -> Type {
        match self.element() {
            Self::Scalar(ty) => *ty,
            record => match record.field_at(offset % record.cells().unwrap_or(1).max(1)) {
                Some((_, field, within)) => field.cell_type(within),
                None => Type::Opaque,
            },
        }
    }

    /// The type of the first cell in a range that a pointer confined to `ty` may not pass.
    pub fn foreign_cell(&self, cells: std::ops::Range<u64>, ty: Type) -> Option<Type> {
        let mut offset = cells.start;
        while offset < cells.end {
            let (stored, alike) = self.run_at(offset);
            if !ty.can_pass(stored) {
                return Some(stored);
            }
            offset = offset.saturating_add(alike);
        }
        None
    }

    /// A cell's type, and how many cells from it on belong to the same scalar or array of scalars.
    fn run_at(&self, offset: u64) -> (Type, u64) {
        let record = match self.element() {
            Self::Scalar(ty) => {
                return (*ty, self.cells().unwrap_or(u64::MAX).saturating_sub(offset).max(1));
            }
            record => record,
        };
        let field = record.field_at(offset % record.cells().unwrap_or(1).max(1));
        field.map_or((Type::Opaque, 1), |(_, field, within)| field.run_at(within))
    }

    /// The source text that selects a cell, such as `[2].head`. Rows of run-time length count as
    /// one dimension.
    pub fn cell_path(&self, offset: u64) -> String {
        match self {
            Self::Scalar(_) => String::new(),
            Self::Array(element, _) => match element.cells() {
                Some(0) | None => element.cell_path(offset),
                Some(size) => format!("[{}]{}", offset / size, element.cell_path(offset % size)),
            },
            Self::Record(_) => self
                .field_at(offset)
                .map(|(name, field, within)| format!(".{name}{}", field.cell_path(within)))
                .unwrap_or_default(),
        }
    }

    /// The member of a record, or of an array's element, that has a cell, and the offset in it.
    pub(crate) fn member_at(&self, offset: u64) -> Option<(&str, &Self, u64)> {
        let record = self.element();
        record.field_at(offset % record.cells()?.max(1))
    }

    pub fn field_at(&self, mut offset: u64) -> Option<(&str, &Self, u64)> {
        let Self::Record(fields) = self else { return None };
        for (name, field) in fields.iter() {
            match offset.checked_sub(field.cells()?) {
                Some(rest) => offset = rest,
                None => return Some((name, field, offset)),
            }
        }
        None
    }
}
