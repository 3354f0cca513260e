//! Promela, with the semantics of Spin 6.5.
//!
//! `read` turns text into a `program`: an automaton for each proctype, over variables laid out in
//! bytes. `run` gives it its steps, `reduce` makes them fewer, and `evidence` replays what a search
//! has found on the program as it was read.
//!
//! Internal to Wherefore: the API may change in any release.

mod evidence;
mod model;
mod program;
mod property;
mod read;
mod reduce;
mod run;
mod search;

pub use evidence::Violation;
pub use model::{Promela, Settings};
pub use property::{Demand, Property, Temporal};
pub use reduce::Reduction;
pub use search::{Ending, Search};
