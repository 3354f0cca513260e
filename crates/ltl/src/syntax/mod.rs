//! Text to formulas.

mod atom;
mod lexer;
mod parser;
mod properties;
mod shared_signs;

pub(crate) use parser::reads_as_atom;
pub use parser::{parse, parse_typed};
pub use properties::{Property, PropertyFile, read_properties};
pub use shared_signs::{Sort, Sorts};
