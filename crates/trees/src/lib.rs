//! Fault trees as input.
//!
//! `galileo` and `mef` read text into a [`FaultTree`], whose basic events have rates or `law`s. For
//! some of its elements, `lower` makes guarded commands of all that can influence them.
//!
//! Internal to Wherefore: the API may change in any release.

mod galileo;
mod law;
mod lower;
mod mef;
mod picture;
mod tree;

pub use galileo::read_galileo;
pub use lower::{Lowered, Purpose};
pub use mef::read_mef;
pub use tree::FaultTree;
