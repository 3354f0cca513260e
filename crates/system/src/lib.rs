//! What all engines share: the budget they run under, and the verdicts and traces they produce.
//!
//! Internal to Wherefore: the API may change in any release.

mod assumption;
mod budget;
pub mod explanation;
mod failure;
mod finding;
mod memory;
mod results;
mod trace;
mod transitions;

pub use assumption::Assumption;
pub use budget::{Budget, Limits, Stop};
pub use failure::Failure;
pub use finding::{Finding, Value, Verdict, Warning};
pub use memory::default_memory_limit;
pub use results::{Collected, Results, Statistics};
pub use trace::{Change, Choice, Location, Step, Trace, VariableRange};
pub use transitions::{
    Event, Expander, Flags, Halt, Label, Model, Predicate, SILENT, Successors, System, Weights,
    significant,
};

/// The stack of every thread that walks input: enough for the deepest nesting that parsers accept.
pub const STACK_BYTES: usize = 256 << 20;
