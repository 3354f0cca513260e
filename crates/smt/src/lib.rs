//! Formulas over bounded integers and arrays, and the connection to Z3, which is found at run time.
//!
//! Terms mean mathematical integers and are kept in a normal form. Each has a known range, so one
//! formula can go to the solver as integer arithmetic or, exactly, as bit-vectors.
//!
//! Internal to Wherefore: the API may change in any release.

mod library;
mod model;
mod print;
mod solver;
mod term;
mod tuning;

pub use library::{Missing, version};
pub use model::Model;
pub use solver::{Answer, Failure, Solver, Theory};
pub use term::{
    Comparison, Fold, Node, Range, Reduce, Reduction, Substitution, Term, Terms, Variable,
};
