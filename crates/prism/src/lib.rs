//! The PRISM language: models as systems, and the queries about them.
//!
//! [`syntax`] reads text into a tree. `build` resolves its names for one choice of [`Constants`]
//! into a [`Prism`] model, whose states are variables packed into words.
//!
//! Internal to Wherefore: the API may change in any release.

mod build;
mod constants;
mod events;
mod initial;
mod model;
mod observers;
mod query;
mod steps;
pub mod syntax;
mod term;

pub use constants::{Constants, Experiment};
pub use model::Prism;
pub use query::{Measure, Path, Query, Question, Window};
pub use term::{Operator, Term, Type};
