//! Text to a syntax tree.

mod declarations;
mod expressions;
mod lexer;
mod parser;
mod statements;
mod token;
pub(crate) mod tree;

pub(crate) use declarations::parse;

pub(crate) type Nesting = wherefore_source::Nesting<{ wherefore_program::MAX_EXPR_DEPTH }>;
