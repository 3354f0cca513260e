//! Explicit searches of a [`wherefore_system::System`], over a store that loses nothing.
//!
//! Internal to Wherefore: the API may change in any release.

mod breadth;
mod cycles;
mod depth;
mod graph;
mod memory;
mod store;

pub use cycles::{CycleSearch, Witness};
pub use graph::{Graph, Order, Plan};
pub use store::Store;
