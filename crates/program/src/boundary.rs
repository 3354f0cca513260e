//! What the source says about the code around it: the platform that calls it, and the functions
//! that it calls and does not define. Types are spelt as the program's language spells them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wherefore_source::Span;

use crate::{ExprId, Shape, VarId, Variable};

/// The names that the user has given. A front end describes these in the [`Boundary`].
#[derive(Clone, Debug, Default)]
pub struct Platform {
    /// The functions of which it calls one in each cycle.
    pub scans: Vec<String>,
    /// The functions that it calls once, in this order, before the first scan.
    pub inits: Vec<String>,
    /// The variables, or parts of them, that it sets before each scan.
    pub inputs: Vec<String>,
    /// The functions and variables whose calls and values are outputs.
    pub observed: Vec<String>,
}

impl Platform {
    pub fn calls(&self, function: &str) -> bool {
        self.scans.iter().chain(&self.inits).any(|name| name == function)
    }

    pub fn scans_with(&self, function: &str) -> bool {
        self.scans.iter().any(|name| name == function)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Boundary {
    /// By pointer parameter of a function that the platform calls.
    pub pointees: FxHashMap<VarId, Pointee>,
    /// By the place and the pointer of an [`crate::Action::Clobber`].
    pub handovers: FxHashMap<(Span, ExprId), Handover>,
    /// The functions that the code uses and that neither it nor the C library defines.
    pub prototypes: BTreeMap<String, Prototype>,
    /// The functions and cells that are observed, by lines such as `set_pin(3,1)` and `valve=0`.
    pub observed: BTreeSet<String>,
    /// The names of the functions, by their addresses from 1 on.
    pub functions: Vec<String>,
    /// How often the source declares each variable at file level.
    pub declarations: FxHashMap<VarId, u32>,
    /// For Java: the binary names of all classes. The first is the one that is run or scanned.
    pub classes: Vec<String>,
}

/// What the platform must supply for a pointer parameter.
#[derive(Clone, Debug)]
pub struct Pointee {
    /// It is not yet a variable of the program. It is `read_only` if the pointer is to `const`.
    pub object: Variable,
    /// The type of the object, or of its elements.
    pub spelling: Option<String>,
    /// For a struct that is passed by value: the function's own copy.
    pub copy: Option<VarId>,
    /// The same for each member that points to another kind of struct, by its offset.
    pub inner: Vec<(u64, Pointee)>,
}

/// A pointer that a function without a body gets.
#[derive(Clone, Debug)]
pub struct Handover {
    /// As in [`crate::InputSource::Function`], with `&` for each pointer.
    pub call: String,
    pub argument: usize,
    /// What the pointer's type says that it leads to.
    pub element: Option<Shape>,
    /// Whether the call itself takes the address, so that the type cannot be that of a first member.
    pub is_exact: bool,
    pub spelling: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Prototype {
    /// A pointer is `void *`. `None` for a type that has no name.
    pub parameters: Vec<Option<String>>,
    pub result: Option<String>,
    pub never_returns: bool,
}
