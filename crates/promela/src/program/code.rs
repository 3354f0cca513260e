//! Expressions and actions, with their names resolved to offsets.

use super::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    /// As C computes it on 32 bits; `None` for a division by zero.
    #[inline(always)]
    pub(crate) fn of(self, a: i32, b: i32) -> Option<i32> {
        Some(match self {
            Self::And => (a != 0 && b != 0).into(),
            Self::Or => (a != 0 || b != 0).into(),
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::LessEqual => (a <= b).into(),
            Self::Greater => (a > b).into(),
            Self::GreaterEqual => (a >= b).into(),
            Self::ShiftLeft => a.wrapping_shl(b as u32),
            Self::ShiftRight => a.wrapping_shr(b as u32),
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide | Self::Remainder if b == 0 => return None,
            Self::Divide => a.wrapping_div(b),
            Self::Remainder => a.wrapping_rem(b),
        })
    }
}

/// A number in a variable, apart from the indices that are not constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub variable: u32,
    pub offset: u32,
    pub is_local: bool,
    pub cell: Cell,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    pub slot: Slot,
    pub indices: Vec<Index>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Index {
    pub value: Expr,
    pub length: u32,
    pub stride: u32,
}

#[derive(Clone, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Expr {
    Constant(i32),
    Slot(Slot),
    Element(Box<Place>),
    Binary(Operator, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Pid,
    /// Reads more of the state than variables.
    Probe(Box<Probe>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Probe {
    Timeout,
    ProcessCount,
    Last,
    NonProgress,
    /// Whether some process is at an accept label.
    Accepting,
    Enabled(Expr),
    Priority(Expr),
    Length(Expr),
    Full(Expr),
    Poll(Receive),
    AtLabel(Process, u32),
    /// A local variable of another process.
    Remote(Process, Place),
}

/// The process with this pid if it has this proctype, or else the first one that has.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Process {
    pub proctype: u32,
    pub pid: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Receive {
    pub channel: Expr,
    pub fields: Vec<Field>,
    /// `??`: any message may match, not just the first.
    pub is_random: bool,
    /// `?<..>`: the message stays.
    pub keeps: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field {
    Match(Expr),
    Store(Place),
    Ignore,
}

#[derive(Clone, Debug)]
pub(crate) struct Send {
    pub channel: Expr,
    pub values: Vec<Expr>,
    pub is_sorted: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub proctype: u32,
    pub arguments: Vec<Expr>,
    pub priority: u8,
    /// The statement in which the `run` stands.
    pub then: Action,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Action {
    /// Does nothing, unless one of these has no value.
    Evaluate(Vec<Expr>),
    Else,
    Guard(Expr),
    Assign(Place, Expr),
    /// With its number among the program's assertions, if it has one.
    Assert(Expr, Option<u32>),
    Send(Box<Send>),
    Receive(Box<Receive>),
    Run(Box<Run>),
    /// A pid and a priority, and whether that must be in range, as for `set_priority`.
    SetPriority(Box<[Expr; 2]>, bool),
    /// Removes the process, once all younger ones are gone.
    Exit,
}

impl Place {
    pub(crate) fn read(self) -> Expr {
        if self.indices.is_empty() { Expr::Slot(self.slot) } else { Expr::Element(Box::new(self)) }
    }

    fn index_values(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.indices.iter_mut().map(|index| &mut index.value)
    }
}

impl Receive {
    fn operands(&mut self) -> Vec<&mut Expr> {
        let mut operands = vec![&mut self.channel];
        for field in &mut self.fields {
            match field {
                Field::Match(value) => operands.push(value),
                Field::Store(place) => operands.extend(place.index_values()),
                Field::Ignore => {}
            }
        }
        operands
    }
}

impl Expr {
    pub(crate) fn binary(operator: Operator, left: Self, right: Self) -> Self {
        let folded = left.constant().zip(right.constant()).and_then(|(a, b)| operator.of(a, b));
        folded.map_or_else(|| Self::Binary(operator, Box::new([left, right])), Self::Constant)
    }

    pub(crate) fn not(self) -> Self {
        Self::binary(Operator::Equal, self, Self::Constant(0))
    }

    pub(crate) fn probe(probe: Probe) -> Self {
        Self::Probe(Box::new(probe))
    }

    #[inline]
    pub(crate) fn constant(&self) -> Option<i32> {
        if let Self::Constant(value) = *self { Some(value) } else { None }
    }

    pub(crate) fn may_fail(&self) -> bool {
        match self {
            Self::Constant(_) | Self::Slot(_) | Self::Pid => false,
            Self::Element(_)
            | Self::Probe(_)
            | Self::Binary(Operator::Divide | Operator::Remainder, _) => true,
            Self::Binary(_, operands) => operands.iter().any(Self::may_fail),
            Self::If(operands) => operands.iter().any(Self::may_fail),
        }
    }

    /// Calls `visit` for each part, the innermost first.
    pub(crate) fn walk(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        let operands: Vec<&mut Self> = match self {
            Self::Constant(_) | Self::Slot(_) | Self::Pid => Vec::new(),
            Self::Element(place) => place.index_values().collect(),
            Self::Binary(_, operands) => operands.iter_mut().collect(),
            Self::If(operands) => operands.iter_mut().collect(),
            Self::Probe(probe) => match &mut **probe {
                Probe::Enabled(a) | Probe::Priority(a) | Probe::Length(a) | Probe::Full(a) => {
                    vec![a]
                }
                Probe::Poll(receive) => receive.operands(),
                Probe::AtLabel(process, _) => process.pid.iter_mut().collect(),
                Probe::Remote(process, place) => {
                    process.pid.iter_mut().chain(place.index_values()).collect()
                }
                _ => Vec::new(),
            },
        };
        operands.into_iter().for_each(|operand| operand.walk(visit));
        visit(self);
    }
}

impl Action {
    pub(crate) const SKIP: Self = Self::Evaluate(Vec::new());

    pub(crate) fn may_block(&self) -> bool {
        !matches!(
            self,
            Self::Evaluate(_) | Self::Assign(..) | Self::Assert(..) | Self::SetPriority(..)
        )
    }

    /// The expressions that it evaluates.
    pub(crate) fn operands(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Else | Self::Exit => Vec::new(),
            Self::Evaluate(values) => values.iter_mut().collect(),
            Self::Guard(value) | Self::Assert(value, _) => vec![value],
            Self::Assign(place, value) => place.index_values().chain([value]).collect(),
            Self::Send(send) => send.values.iter_mut().chain([&mut send.channel]).collect(),
            Self::Receive(receive) => receive.operands(),
            Self::Run(run) => run.arguments.iter_mut().chain(run.then.operands()).collect(),
            Self::SetPriority(operands, _) => operands.iter_mut().collect(),
        }
    }

    /// The variables that it writes, in whole or in part.
    pub(crate) fn written(&self) -> Vec<u32> {
        let stored = |field: &Field| {
            if let Field::Store(place) = field { Some(place.slot.variable) } else { None }
        };
        match self {
            Self::Assign(place, _) => vec![place.slot.variable],
            Self::Receive(receive) => receive.fields.iter().filter_map(stored).collect(),
            Self::Run(run) => run.then.written(),
            _ => Vec::new(),
        }
    }
}
