//! Engines that decide the bad conditions of a circuit with a SAT solver.
//!
//! A [`Problem`] is a circuit made ready once for all of them. [`Bounded`] finds shortest runs,
//! [`Induction`] adds the step of k-induction, and [`Ic3`] builds an inductive invariant.
//! [`Lemmas`] does that with predicates on words, and proves liveness too. Each is a
//! [`Search`], which works in turns and shares its effort between the conditions.
//!
//! No [`Outcome`] rests on an engine. A run is confirmed by the simulator on words. A proof is
//! [`Certified`] by `check`, which has its own encoding and its own solvers.
//!
//! Internal to Wherefore: the API may change in any release.

mod agenda;
mod bounded;
mod check;
mod effort;
mod ic3;
mod induction;
mod lemmas;
mod netlist;
mod problem;
mod queries;
mod solver;
mod tuning;
mod unroll;

use wherefore_circuit::Run;
use wherefore_system::{Budget, Failure};

pub use bounded::Bounded;
pub use check::Certified;
pub use ic3::Ic3;
pub use induction::Induction;
pub use lemmas::Lemmas;
pub use problem::Problem;
pub use queries::Queries;

#[derive(Clone, Debug)]
pub enum Outcome {
    /// A run that [`Run::confirm`] has accepted.
    Violated(Run),
    Holds(Certified),
}

pub trait Search {
    /// Works until one bad condition is decided, and gives its index. None means that nothing is
    /// left that this engine can do. A condition that `is_open` has refused once is left for good.
    ///
    /// After `Stop::Turn` the next call goes on, and each call gains ground however short the turn.
    /// `Stop::Memory` under a budget that still runs means that this engine has grown too large:
    /// drop it, and the others have its memory.
    fn advance(
        &mut self,
        is_open: &dyn Fn(usize) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, Outcome)>, Failure>;

    /// How far the work on a bad condition has come, in words for an `unknown`.
    fn progress(&self, bad: usize) -> String;
}

/// "1 step", "3,400 lemmas".
fn counted(count: usize, noun: &str) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}

#[test]
fn counts_are_grouped_by_thousands() {
    let words = [1, 999, 3400, 1_234_567].map(|count| counted(count, "step"));
    assert_eq!(words, ["1 step", "999 steps", "3,400 steps", "1,234,567 steps"]);
}
