//! Convex polyhedra over integer variables, in exact arithmetic.
//!
//! A polyhedron is a product of independent blocks of variables, and each block keeps both its
//! constraints and its generators. Only integer points count, so constraints are tightened.
//! An operation whose exact result would need over `MAX_GENERATORS` rows in one block gives a
//! larger polyhedron instead.
//!
//! Internal to Wherefore: the API may change in any release.

mod block;
mod cone;
mod hull;
mod linear;
mod polyhedron;
mod union;

pub use linear::{Constraint, Dimension, Linear};
pub use polyhedron::Polyhedron;
pub use union::Union;

const MAX_GENERATORS: usize = 400;
