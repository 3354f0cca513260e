//! Variables.

use std::sync::Arc;

use wherefore_source::Span;

use crate::{ExprId, ProcId, Shape, Type};

#[derive(Clone, Debug)]
pub struct Variable {
    /// As in the source, so not unique. Names that a front end makes up start with `$`.
    pub name: String,
    pub span: Span,
    /// Where the block that declares it ends. It is `None` at file level.
    pub scope_end: Option<u32>,
    pub shape: Shape,
    /// The procedure that has one copy in each of its calls; `None` for globals and statics.
    pub owner: Option<ProcId>,
    /// Of a global. A local has no value until it is assigned.
    pub initial: Initial,
    /// Whether an [`crate::Expr::Address`] names it.
    pub address_taken: bool,
    /// Whether a write through a pointer faults, as for a literal or a `const` object.
    pub read_only: bool,
    /// The names by which its values are shown.
    pub enumeration: Option<Arc<Enumeration>>,
}

#[derive(Clone, Debug)]
pub enum Initial {
    /// Expressions over constants and addresses of globals, by rising offset. Other cells are 0.
    Cells(Vec<(u64, ExprId)>),
    /// Defined elsewhere: any value.
    Unknown,
}

#[derive(Debug)]
pub struct Enumeration {
    pub constants: Vec<(String, i64)>,
}

impl Variable {
    /// A variable that starts as zeros if it is global.
    pub fn new(name: impl Into<String>, span: Span, shape: Shape, owner: Option<ProcId>) -> Self {
        let initial = Initial::Cells(Vec::new());
        let name = name.into();
        Self {
            name,
            span,
            scope_end: None,
            shape,
            owner,
            initial,
            address_taken: false,
            read_only: false,
            enumeration: None,
        }
    }

    pub fn scalar_type(&self) -> Option<Type> {
        match self.shape {
            Shape::Scalar(ty) => Some(ty),
            _ => None,
        }
    }

    /// Whether a place lies between its declaration and the end of its block.
    pub fn is_in_scope_at(&self, place: Span) -> bool {
        self.span.start <= place.start && self.scope_end.is_none_or(|end| place.start < end)
    }

    /// Whether the front end made it up, so that people should not see it.
    pub fn is_temporary(&self) -> bool {
        self.name.starts_with('$')
    }
}
