//! Text to formulas.

mod atom;
mod lexer;
mod lines;
mod parser;
mod properties;
mod shared_signs;
mod timed;

pub(crate) use parser::reads_as_atom;
pub use parser::{parse, parse_typed, refuse_timed};
pub use properties::{Property, PropertyFile, read_properties};
pub use shared_signs::{Sort, Sorts};
