//! What statements do, in the terms that decide whether their order matters.

use crate::{Action, ExprId, ProcId, Stream, Terminator, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// An expression is evaluated.
    Read(ExprId),
    /// A place is assigned.
    Write(ExprId),
    /// A place takes any value.
    Havoc(ExprId),
    /// A variable takes a call's result.
    Result(VarId),
    /// All that a pointer reaches takes any value.
    Clobber(ExprId),
    Free(ExprId),
    Call(ProcId),
    Output,
    Fail,
    Exit,
    /// A `goto`, `break` or `return` of the source.
    Jump,
}

impl Action {
    #[inline]
    pub fn for_each_effect(&self, mut visit: impl FnMut(Effect)) {
        self.for_each_operand(|operand| visit(Effect::Read(operand)));
        match *self {
            Self::Assign { target, .. } | Self::Allocate { target, .. } => {
                visit(Effect::Write(target))
            }
            Self::Input { target, .. } => visit(Effect::Havoc(target)),
            Self::Clobber { pointer } => visit(Effect::Clobber(pointer)),
            Self::Free { pointer } => visit(Effect::Free(pointer)),
            Self::Call { callee, result, .. } => {
                visit(Effect::Call(callee));
                result.into_iter().for_each(|variable| visit(Effect::Result(variable)));
            }
            Self::Print { stream: Stream::Output, .. } => visit(Effect::Output),
            _ => {}
        }
    }
}

impl Terminator {
    /// Apart from [`Effect::Jump`].
    #[inline]
    pub fn effect(&self) -> Option<Effect> {
        match self {
            Self::Fail(_) | Self::Fault(..) | Self::Unsupported(_) => Some(Effect::Fail),
            Self::Exit => Some(Effect::Exit),
            _ => self.operand().map(Effect::Read),
        }
    }
}
