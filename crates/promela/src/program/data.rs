//! Types, variables and channels, and where they lie.

use std::sync::Arc;

use wherefore_source::Span;

use super::{Expr, Place, Program};

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    /// With this many bits, fewer than 32.
    Unsigned(u8),
    Short,
    Int,
}

impl Cell {
    pub(crate) const BYTE: Self = Self::Unsigned(8);

    #[inline]
    pub(crate) fn size(self) -> u32 {
        match self {
            Self::Unsigned(..=8) => 1,
            Self::Unsigned(..=16) | Self::Short => 2,
            _ => 4,
        }
    }

    /// What is left of a value that is stored here.
    #[inline]
    pub(crate) fn cut(self, value: i32) -> i32 {
        match self {
            Self::Unsigned(bits) => value & !(-1 << bits),
            Self::Short => (value as i16).into(),
            Self::Int => value,
        }
    }

    #[inline]
    pub(crate) fn load(self, bytes: &[u8], at: u32) -> i32 {
        let at = at as usize;
        match self.size() {
            1 => bytes[at].into(),
            2 => self.cut(u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()),
            _ => bytes[at..at + 4].try_into().map_or(0, i32::from_le_bytes),
        }
    }

    #[inline]
    pub(crate) fn store(self, bytes: &mut [u8], at: u32, value: i32) {
        let (at, value) = (at as usize, self.cut(value).to_le_bytes());
        match self.size() {
            1 => bytes[at] = value[0],
            2 => bytes[at..at + 2].copy_from_slice(&value[..2]),
            _ => bytes[at..at + 4].copy_from_slice(&value),
        }
    }
}

/// How a number is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Number,
    Truth,
    Mtype(u32),
    Channel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Scalar(Cell, Meaning),
    Structure(usize),
}

/// A variable, or a field of a structure.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub name: String,
    pub span: Span,
    pub of_type: Type,
    pub length: Option<u32>,
    pub offset: u32,
    pub initial: Initial,
}

#[derive(Clone, Debug)]
pub(crate) enum Initial {
    Zero,
    Each(Expr),
    List(Vec<Expr>),
    Channel(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub member: Member,
    /// The proctype of a local one.
    pub owner: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Structure {
    pub name: String,
    pub fields: Vec<Member>,
    pub size: u32,
}

/// One number of a variable.
#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    pub name: String,
    pub offset: u32,
    pub cell: Cell,
    pub meaning: Meaning,
    /// Not a list.
    pub initial: Initial,
}

/// A buffer is its length, then its messages, then zeros. A rendezvous takes no room.
#[derive(Clone, Debug)]
pub(crate) struct ChannelKind {
    pub capacity: u32,
    pub length: Cell,
    /// Each with its offset in a message.
    pub fields: Vec<(u32, Cell, Meaning)>,
    pub message_size: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Channel {
    pub name: String,
    pub kind: u32,
    /// The offsets of the variable that first refers to it, and of its buffer.
    pub variable: u32,
    pub buffer: u32,
}

/// The globals, or a frame. What grows with its arrays is shared between copies of the program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Area {
    pub size: u32,
    pub leaves: Arc<Vec<Leaf>>,
    pub channels: Vec<Channel>,
    pub initial: Arc<Vec<(Place, Expr)>>,
    /// Variables that are dead from the start.
    pub clears: Vec<Extent>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub is_local: bool,
    pub offset: u32,
    pub size: u32,
}

impl Program {
    pub(crate) fn size_of(&self, of_type: Type) -> u32 {
        match of_type {
            Type::Scalar(cell, _) => cell.size(),
            Type::Structure(index) => self.structures[index].size,
        }
    }

    /// Appends the numbers of a member of something that lies at `base` and is called `prefix`.
    pub(crate) fn add_leaves(
        &self,
        member: &Member,
        prefix: &str,
        base: u32,
        leaves: &mut Vec<Leaf>,
        is_stopped: &dyn Fn() -> bool,
    ) {
        for index in (0..member.length.unwrap_or(1)).take_while(|_| !is_stopped()) {
            let suffix = member.length.map(|_| format!("[{index}]")).unwrap_or_default();
            let name = format!("{prefix}{}{suffix}", member.name);
            let offset = base + member.offset + index * self.size_of(member.of_type);
            match member.of_type {
                Type::Scalar(cell, meaning) => {
                    let initial = match &member.initial {
                        // As in Spin, the last value of a list also fills the rest of the array.
                        Initial::List(values) => {
                            Initial::Each(values[(index as usize).min(values.len() - 1)].clone())
                        }
                        other => other.clone(),
                    };
                    leaves.push(Leaf { name, offset, cell, meaning, initial });
                }
                Type::Structure(structure) => {
                    for field in &self.structures[structure].fields {
                        self.add_leaves(field, &format!("{name}."), offset, leaves, is_stopped);
                    }
                }
            }
        }
    }

    pub(crate) fn leaves_of(&self, of_type: Type) -> Vec<Leaf> {
        let (name, span, initial, mut leaves) =
            (String::new(), Span::NONE, Initial::Zero, Vec::new());
        self.add_leaves(
            &Member { name, span, of_type, length: None, offset: 0, initial },
            "",
            0,
            &mut leaves,
            &|| false,
        );
        leaves
    }
}
