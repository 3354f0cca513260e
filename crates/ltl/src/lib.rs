//! Linear temporal logic: formulas, property files, automata and the search for violating runs.
//!
//! A *valuation* is a `u64` whose bit `i` says whether the formula's atom `i` is true. What an atom
//! means is up to the caller.
//!
//! Internal to Wherefore: the API may change in any release.

mod automaton;
mod evaluate;
mod formula;
mod monitor;
mod parts;
mod search;
mod syntax;
mod translate;
mod tuning;

pub use automaton::{Automaton, Guard, Transition};
pub use evaluate::{holds_on_lasso, is_bad_prefix};
pub use formula::{Atom, Form, Formula, Logic};
pub use monitor::Monitor;
pub use search::{Edge, Lasso, LetterGraph, find_bad_prefix, find_lasso};
pub use syntax::{Property, PropertyFile, Sort, Sorts, parse, parse_typed, read_properties};
