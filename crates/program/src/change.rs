//! Puts other expressions into statements.

use crate::{Action, ExprId, Piece, Terminator};

impl Action {
    /// For those that [`Self::for_each_operand`] visits.
    pub fn change_operands(&mut self, mut change: impl FnMut(ExprId) -> ExprId) {
        let mut visit = |id: &mut ExprId| *id = change(*id);
        match self {
            Self::Assign { value: id, .. }
            | Self::Allocate { count: id, .. }
            | Self::Free { pointer: id }
            | Self::Clobber { pointer: id }
            | Self::Assume { condition: id } => visit(id),
            Self::Declare { lengths: ids, .. } | Self::Call { arguments: ids, .. } => {
                ids.iter_mut().for_each(visit);
            }
            Self::Print { pieces, .. } => {
                for piece in pieces {
                    match piece {
                        Piece::Text(_) | Piece::Unrendered => {}
                        Piece::Value(id)
                        | Piece::Formatted(id, _)
                        | Piece::Character(id)
                        | Piece::String(id) => visit(id),
                    }
                }
            }
            Self::Input { .. } | Self::Retire { .. } | Self::FindLeaks { .. } | Self::Reject => {}
        }
    }

    pub fn change_target(&mut self, change: impl FnOnce(ExprId) -> ExprId) {
        if let Self::Assign { target, .. }
        | Self::Input { target, .. }
        | Self::Allocate { target, .. } = self
        {
            *target = change(*target);
        }
    }
}

impl Terminator {
    pub fn change_operand(&mut self, change: impl FnOnce(ExprId) -> ExprId) {
        if let Self::Branch { condition: id, .. } | Self::Return(Some(id)) = self {
            *id = change(*id);
        }
    }
}
