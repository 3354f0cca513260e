//! Decision diagrams for a hazard over the states of parts, and for families of cut sets.
//!
//! They have a `table` of their own, since the package in `wherefore-diagrams` has neither many-valued
//! terminals nor the operations on minimal sets, and cannot be interrupted.

mod family;
mod listing;
mod scopes;
mod structure;
mod table;

pub(crate) use family::{Families, Family};
pub(crate) use scopes::{Scope, Scopes};
pub(crate) use structure::{Atoms, Structure, Trend};
pub(crate) use table::Node;
