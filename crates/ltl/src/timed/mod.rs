//! Makes a plain formula of a timed one, so that a bound costs a counter and no states of an automaton.
//!
//! The atoms of the plain formula are *signals*, which an [`Observer`] computes from the word so far.
//! Each past subformula is a signal. `goals` pushes the negations inward. Under an outermost `G`,
//! `failures` mostly turns the bounded future into the past as well. What is left, `rewrite` reads
//! against timers, and for those the observer must *guess* when to start them.

mod failures;
mod goals;
mod observer;
mod rewrite;
mod signals;
mod since;

use wherefore_source::Diagnostic;

use crate::Formula;
pub use observer::{Moment, Observer, Register, Words};

#[derive(Clone, Debug)]
pub struct Untimed {
    /// Its atoms are the observer's outputs.
    pub formula: Formula,
    /// There is none if the formula was not timed, and so is as it was.
    pub observer: Option<Observer>,
}

impl Untimed {
    /// A word satisfies the formula just if, with some guesses, it satisfies this one.
    pub fn for_models(formula: &Formula) -> Result<Self, Diagnostic> {
        Self::new(formula, true)
    }

    /// A word violates the formula just if, with some guesses, it violates this one. The same goes
    /// for being a bad prefix.
    pub fn for_violations(formula: &Formula) -> Result<Self, Diagnostic> {
        Self::new(formula, false)
    }

    fn new(formula: &Formula, truth: bool) -> Result<Self, Diagnostic> {
        if !formula.is_timed() {
            return Ok(Self { formula: formula.clone(), observer: None });
        }
        rewrite::untimed(formula, truth)
    }
}
