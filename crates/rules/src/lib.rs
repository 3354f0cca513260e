//! Rule systems: programs that spend their life in a loop that reads an input and reacts to it.
//!
//! `prepare` finds the loop, `code` compiles a step, and `step` runs it on numbers or on ranges.
//! `search` and `abstraction` build graphs, which `rounds` hands to the `questions`. A path becomes
//! a `witness`, and nothing is reported before `evidence` has confirmed it.
//!
//! Internal to Wherefore: the API may change in any release.

mod abstraction;
mod alphabet;
mod code;
mod evidence;
mod graph;
mod prepare;
mod questions;
mod range;
mod rounds;
mod search;
mod step;
mod system;
mod witness;

pub use alphabet::Mapping;
pub use prepare::{Scan, is_rule_system};
pub use questions::{
    CheckOptions, Property, Requirement, RuleModel, check, diagnose, diff, mealy_machine,
    replay_inputs, replay_stored,
};
pub use rounds::Engine;
pub use system::{RuleSystem, Settings};
