//! The public API. It wraps the inner types, so that those stay free to change.

mod report;
mod system;
mod task;

pub use report::{Cause, Outcome, Report, Verdict};
pub use system::{Clock, Step, System};
pub use task::Task;
