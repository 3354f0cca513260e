//! The integer types as C spells them, and their widths on the target.
//!
//! A type that the text spells is distinct from others of its width, as `long` is from
//! `long long`. The result of arithmetic has just a width and a sign: [`CType::integer`].

use wherefore_program::{DataModel, Type};
use wherefore_source::preprocess::IntegerLiteral;

use super::{CType, TypeKind, Types, integer_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rank {
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

const RANKS: [Rank; 5] = [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong];

impl CType {
    pub(crate) const CHAR: Self = Self::plain(Self::VOID.id + 1);
    pub(crate) const INT: Self = Self::spelt(Rank::Int, true);

    pub(crate) const fn spelt(rank: Rank, signed: bool) -> Self {
        Self::plain(Self::CHAR.id + 1 + 2 * rank as u32 + signed as u32)
    }
}

fn spelt_integers() -> impl Iterator<Item = CType> {
    (CType::CHAR.id..=CType::spelt(Rank::LongLong, true).id).map(CType::plain)
}

impl Types {
    /// They follow `void` in the table.
    pub(super) fn add_spelt_integers(&mut self, char_is_unsigned: bool) {
        debug_assert_eq!(self.kinds.len(), CType::CHAR.id as usize);
        self.kinds.push((TypeKind::Integer(self.of_rank(Rank::Char, !char_is_unsigned)), 0));
        for rank in RANKS {
            for signed in [false, true] {
                self.kinds.push((TypeKind::Integer(self.of_rank(rank, signed)), 0));
            }
        }
    }

    pub(crate) fn of_rank(&self, rank: Rank, signed: bool) -> Type {
        let bits = match (rank, self.model) {
            (Rank::Char, _) => 8,
            (Rank::Short, _) | (Rank::Int, DataModel::Ip16) => 16,
            (Rank::LongLong, _) | (Rank::Long, DataModel::Lp64) => 64,
            (Rank::Int | Rank::Long, _) => 32,
        };
        integer_of(bits, signed).unwrap_or(Type::I32)
    }

    #[inline]
    pub(crate) fn int(&self) -> Type {
        if self.model == DataModel::Ip16 { Type::I16 } else { Type::I32 }
    }

    /// The type in which C computes on a value of this one.
    #[inline]
    pub(crate) fn promoted(&self, ty: Type) -> Type {
        ty.max(self.int())
    }

    /// The same for a pair of numbers. `Type` is ordered as C ranks them.
    #[inline]
    pub(crate) fn common(&self, left: Type, right: Type) -> Type {
        self.promoted(left.max(right))
    }

    pub(crate) fn difference_type(&self) -> Type {
        if self.model == DataModel::Ip16 { Type::I16 } else { self.long(true) }
    }

    pub(crate) fn long_double_size(&self) -> u64 {
        match self.model {
            DataModel::Ip16 => 8,
            DataModel::Ilp32 => 12,
            DataModel::Lp64 => 16,
        }
    }

    /// The first type that an integer constant fits.
    pub(crate) fn of_literal(&self, literal: IntegerLiteral) -> CType {
        let allowed = |&(_, signed): &(Rank, bool)| match signed {
            true => !literal.unsigned,
            false => literal.unsigned || !literal.decimal,
        };
        let fits = |&(rank, signed): &(Rank, bool)| {
            i128::from(literal.value) <= self.of_rank(rank, signed).bounds().1
        };
        let ranks = RANKS[Rank::Int as usize + literal.longs..].iter();
        let first =
            ranks.flat_map(|&rank| [(rank, true), (rank, false)]).filter(allowed).find(fits);
        let (rank, signed) = first.unwrap_or((Rank::LongLong, false));
        CType::spelt(rank, signed)
    }

    pub(crate) fn long(&self, signed: bool) -> Type {
        self.of_rank(Rank::Long, signed)
    }

    pub(crate) fn size_type(&self) -> Type {
        if self.model == DataModel::Ip16 { Type::U16 } else { self.long(false) }
    }

    /// Whether C takes the two for the same type. `None` if that depends on a spelling that is lost.
    pub(crate) fn are_compatible(&self, a: CType, b: CType) -> Option<bool> {
        if (a.is_const, a.is_volatile) != (b.is_const, b.is_volatile) {
            return Some(false);
        }
        match (self.kind(a), self.kind(b)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.are_compatible(a, b),
            (TypeKind::Array(x, _), TypeKind::Array(y, _)) if self.agree(a, b) => {
                self.are_compatible(x, y)
            }
            (TypeKind::Enum(_), TypeKind::Enum(_)) => Some(a.is(b)),
            (TypeKind::Function(_), TypeKind::Function(_)) => a.is(b).then_some(true),
            // Several types that are not modelled have the same size.
            (TypeKind::Opaque(16), TypeKind::Opaque(16)) => None,
            _ if let (Some(x), Some(y)) = (self.integer(a), self.integer(b)) => {
                let is_spelt = |ty: CType| spelt_integers().any(|it| it.is(ty));
                let spellings = spelt_integers().filter(|&it| self.integer(it) == Some(x));
                match x == y {
                    true if is_spelt(a) && is_spelt(b) => Some(a.is(b)),
                    true => (spellings.count() <= 1).then_some(true),
                    false => Some(false),
                }
            }
            _ => Some(a.is(b)),
        }
    }
}
