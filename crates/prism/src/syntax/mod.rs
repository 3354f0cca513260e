//! Models and properties as they are written. Every part has its span.

mod expressions;
mod lexer;
mod models;
mod parser;
mod properties;
mod tree;

pub use models::parse_model;
pub use properties::{parse_expression, parse_properties};
pub use tree::*;
