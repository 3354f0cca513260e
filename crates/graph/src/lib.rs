//! Stored graphs, and the algorithms that more than one crate needs on them. Nodes are numbers
//! from 0. The algorithms ask for a node's arcs by callback, and none recurses.

mod arrays;
mod components;
mod dominators;
mod partition;
mod paths;

pub use arrays::{Edges, Rows};
pub use components::{Components, OUTSIDE};
pub use dominators::Dominators;
pub use partition::coarsest_partition;
pub use paths::{reverse_postorder, shortest_path};
