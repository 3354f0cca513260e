//! Text to formulas.

mod atom;
mod lexer;
mod parser;
mod properties;

pub use parser::parse;
pub(crate) use parser::reads_as_atom;
pub use properties::{Property, PropertyFile, read_properties};
