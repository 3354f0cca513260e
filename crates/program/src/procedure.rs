//! Procedures as control-flow graphs.

use wherefore_source::Span;

use crate::interpret::Fault;
use crate::{
    BlockId, ErrorId, ExprId, InputSource, NumberFormat, ProcId, Shape, Table, Type, VarId,
};

#[derive(Clone, Debug, Default)]
pub struct Procedure {
    pub name: String,
    pub span: Span,
    /// Scalars only: front ends pass records by address and copy them.
    pub parameters: Vec<VarId>,
    /// All other variables that it owns.
    pub locals: Vec<VarId>,
    pub result: Option<Type>,
    /// Execution starts at [`Procedure::ENTRY`]. Blocks that nothing leads to may remain.
    pub blocks: Table<BlockId, Block>,
}

impl Procedure {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.blocks.values().iter().flat_map(|block| &block.statements).map(|it| &it.action)
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub terminator: Terminator,
    /// Of the terminator: a branch's condition, a `return`, an assertion.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub span: Span,
}

/// Each `target` is a place (see [`crate::Expr`]) of the type that is stored in it.
#[derive(Clone, Debug)]
pub enum Action {
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// The environment chooses any value of the target's type.
    Input {
        target: ExprId,
        source: InputSource,
    },
    /// A local comes into scope: its cells are zeros, or else have no value. `lengths` has one
    /// `Index` for each dimension of its shape that is known only at run time, outermost first.
    Declare {
        variable: VarId,
        lengths: Box<[ExprId]>,
        zeroed: bool,
    },
    /// A local's block is left: every pointer to it dangles from here on. A front end may leave
    /// this out where no pointer can outlive the block.
    Retire {
        variable: VarId,
    },
    /// Makes an object of `count` (an `Index`) elements and stores a pointer to it. Never fails.
    Allocate {
        target: ExprId,
        element: Box<Shape>,
        count: ExprId,
        zeroed: bool,
    },
    Free {
        pointer: ExprId,
    },
    /// Every cell of the pointer's object, if it is not null, and of the objects that it reaches,
    /// loses its value: what an undefined function may do to its arguments. Read-only objects
    /// keep theirs.
    Clobber {
        pointer: ExprId,
    },
    /// Faults if no pointer leads to an allocated object, from a global or, if they count, from a
    /// local.
    FindLeaks {
        locals_count: bool,
    },
    /// `result` is a scalar variable of the callee's result type.
    Call {
        callee: ProcId,
        arguments: Box<[ExprId]>,
        result: Option<VarId>,
    },
    /// Ends the run quietly unless the condition is true.
    Assume {
        condition: ExprId,
    },
    Print {
        stream: Stream,
        pieces: Box<[Piece]>,
    },
    /// Marks the path on which a rule system turns an input down. It does nothing else. As the last
    /// statement before the end of a run, it says that the run ends for that reason alone.
    Reject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    Output,
    Error,
}

/// A part of what is printed.
#[derive(Clone, Debug)]
pub enum Piece {
    Text(Box<str>),
    /// An integer in decimal, a `Bool` as `true` or `false`, a `Symbol` as its text.
    Value(ExprId),
    Formatted(ExprId, NumberFormat),
    /// Text that is not worked out, such as that of a pointer. It is shown as `?`.
    Unrendered,
    /// An integer as the character with that code.
    Character(ExprId),
    /// A pointer to 8-bit cells, as the text up to the first zero.
    String(ExprId),
}

impl Piece {
    /// Appends what [`Self::Character`] prints: a 16-bit code as UTF-8, any other as one byte.
    pub fn push_character(bytes: &mut Vec<u8>, ty: Type, code: i64) {
        match char::from_u32(code as u32) {
            Some(character) if ty == Type::U16 => bytes.extend(character.to_string().bytes()),
            _ => bytes.push(code as u8),
        }
    }

    pub fn operand(&self) -> Option<ExprId> {
        match *self {
            Self::Text(_) | Self::Unrendered => None,
            Self::Value(id) | Self::Formatted(id, _) | Self::Character(id) | Self::String(id) => {
                Some(id)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Goto(BlockId),
    /// A `switch` is a chain of these. `&&` and `||` stay in one condition unless an operand has
    /// side effects.
    Branch {
        condition: ExprId,
        then: BlockId,
        otherwise: BlockId,
    },
    /// `None` from a procedure with a result leaves the caller's variable without a value.
    Return(Option<ExprId>),
    /// The run ends in an error.
    Fail(ErrorId),
    /// The run ends in a fault that the front end has tested for. The text gives the cause.
    Fault(Fault, &'static str),
    /// The run ends quietly: `exit`, `abort`.
    Exit,
    /// The source has a construct here that the Program form cannot express, so nothing is known
    /// about a run that gets this far. The text names the construct.
    Unsupported(Box<str>),
}

impl Terminator {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        let targets = match *self {
            Self::Goto(target) => [Some(target), None],
            Self::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            _ => [None, None],
        };
        targets.into_iter().flatten()
    }

    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let targets = match self {
            Self::Goto(target) => [Some(target), None],
            Self::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            _ => [None, None],
        };
        targets.into_iter().flatten()
    }

    pub fn redirect(&mut self, from: BlockId, to: BlockId) {
        self.successors_mut().filter(|it| **it == from).for_each(|target| *target = to);
    }

    pub fn operand(&self) -> Option<ExprId> {
        match *self {
            Self::Branch { condition, .. } => Some(condition),
            Self::Return(value) => value,
            _ => None,
        }
    }
}

impl Action {
    /// The place that is written, apart from a call's result.
    pub fn target(&self) -> Option<ExprId> {
        match *self {
            Self::Assign { target, .. }
            | Self::Input { target, .. }
            | Self::Allocate { target, .. } => Some(target),
            _ => None,
        }
    }

    /// Calls `visit` on each expression whose value is used, apart from those inside the target.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        match self {
            Self::Assign { value: id, .. }
            | Self::Allocate { count: id, .. }
            | Self::Free { pointer: id }
            | Self::Clobber { pointer: id }
            | Self::Assume { condition: id } => visit(*id),
            Self::Declare { lengths: ids, .. } | Self::Call { arguments: ids, .. } => {
                ids.iter().copied().for_each(visit);
            }
            Self::Print { pieces, .. } => pieces.iter().filter_map(Piece::operand).for_each(visit),
            Self::Input { .. } | Self::Retire { .. } | Self::FindLeaks { .. } | Self::Reject => {}
        }
    }
}
