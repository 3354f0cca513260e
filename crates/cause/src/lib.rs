//! Causality checking: the minimal ordered events that bring a hazard about, and how likely each is.
//!
//! In the `search`, `explore` grows a `graph` of events, and `counts` follows it with the minimal
//! count vectors of bad traces. `order` finds their orders, and `absence` what must not happen in
//! between; both ask a `probe` for good traces that a `pattern` matches. The `product` with the
//! patterns' `monitor`s shows what is left unexplained and gives each `probability`. `explain`
//! drives all this, and `present` turns it into plain data. Without a graph, a `sample` of runs has to do.
//!
//! Internal to Wherefore: the API may change in any release.

mod absence;
mod counts;
mod describe;
mod eol;
mod explain;
mod explore;
mod graph;
mod interner;
mod monitor;
mod order;
mod pattern;
mod present;
mod probability;
mod probe;
mod product;
mod reduce;
mod safety;
mod sample;
mod search;
mod tuning;
mod vocabulary;

pub use describe::plain_cause;
pub use eol::Eol;
pub use explain::{Explained, Known, NoCause, Question, UNFINISHED, explain};
pub use explore::Hazard;
pub use sample::explanation_of_runs;
pub use vocabulary::{Naming, fits};
