//! Explicit searches, over a store that loses nothing.
//!
//! `pipeline` is the breadth-first engine. `breadth` runs a [`wherefore_system::System`] on it to
//! fill a `graph`, which `depth` can do as well; `cycles` looks for lassos.
//!
//! Internal to Wherefore: the API may change in any release.

mod breadth;
mod cycles;
mod depth;
mod graph;
mod hints;
mod pipeline;
mod store;

pub use cycles::{CycleSearch, Witness};
pub use graph::{Exhausted, Graph, Order, Plan};
pub use pipeline::{Piece, Recorder, breadth_first};
pub use store::Store;
