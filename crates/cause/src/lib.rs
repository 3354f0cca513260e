//! Causality checking: the minimal ordered events that bring a hazard about, and how likely each is.
//!
//! In the `search`, `explore` grows a `graph` of events, and `counts` follows it with the minimal
//! count vectors of bad traces. `order` finds their orders, and `absence` what must not happen in
//! between; both ask a `probe` for good traces that a `pattern` matches. The `product` with the
//! patterns' `monitor`s shows what is left unexplained and gives each `probability`. `explain`
//! drives all this, and `present` turns it into plain data.
//!
//! Internal to Wherefore: the API may change in any release.

mod absence;
mod counts;
mod eol;
mod explain;
mod explore;
mod graph;
mod monitor;
mod order;
mod pattern;
mod present;
mod probability;
mod probe;
mod product;
mod reduce;
mod safety;
mod search;
mod vocabulary;
mod watch;

pub use eol::Eol;
pub use explain::{Question, UNFINISHED, explain};
pub use explore::Hazard;
pub use vocabulary::Naming;
pub use watch::{Valuation, Watched};

/// Gives each value a number, in the order of their first appearance.
struct Interner<T> {
    values: Vec<T>,
    numbers: rustc_hash::FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: Default::default() }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Interner<T> {
    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.values[number as usize]
    }
}

/// Why no explanation was finished.
#[derive(Debug)]
pub enum Abort {
    Halted(wherefore_system::Halt),
    /// The model does not confirm a trace.
    Evidence(String),
}

impl<T: Into<wherefore_system::Halt>> From<T> for Abort {
    fn from(halt: T) -> Self {
        Self::Halted(halt.into())
    }
}
