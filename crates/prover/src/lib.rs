//! The engines that prove and refute properties of ordinary programs.
//!
//! [`prove`] lets them take turns on the cores. Whatever an engine finds is checked before it
//! counts: a run on the reference interpreter (`run`), invariants by SMT (`proof`).
//!
//! Internal to Wherefore: the API may change in any release.

mod board;
mod engine;
mod flow;
mod operators;
mod oracle;
mod proof;
mod run;
mod schedule;
mod symbolic;
mod task;
mod vacuity;

pub use engine::Engine;
pub use run::{Answer, Run, replay};
pub use schedule::{Defect, Settings, prove};
pub use task::{Argument, Doubt, Invariant, Outcome, Point, Property, Task};
pub use vacuity::{Vacuity, vacuities};
