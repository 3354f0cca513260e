//! Circuits as files for other model checkers.
//!
//! The constraints of AIGER and BTOR2 bind the last state of a run too, which would hide dead ends,
//! and neither format has initial conditions. ABC takes a latch without an initial value to start
//! at zero. So all three become plain logic first, and a file needs no option to be read rightly.

mod aiger;
mod btor2;

use std::fmt::Write;

use rustc_hash::FxHashSet;
use wherefore_system::Failure;

use crate::Circuit;
use crate::cone::Images;

pub use aiger::aiger;
pub use btor2::btor2;

/// A circuit with the same violations at the same depths, in which every latch has an initial value
/// and every step is allowed. It notes in a latch that a run has broken a condition.
fn unconstrained(circuit: &Circuit) -> Result<Circuit, Failure> {
    circuit.validate()?;
    let from = &circuit.graph;
    let mut plain = Circuit::default();
    let mut images = Images::new(from);
    for input in &circuit.inputs {
        images.set(input.node, plain.input(&input.name, from.width(input.node)));
    }
    for latch in &circuit.latches {
        plain.latch(&latch.name, from.width(latch.node), latch.initial.or(Some(0)));
    }
    let yes = plain.graph.truth(true);
    let started = plain.latch("$started", 1, Some(0));
    plain.set_next(started, yes);
    let blocked = plain.latch("$blocked", 1, Some(0));
    for (index, latch) in circuit.latches.iter().enumerate() {
        let mut value = plain.latches[index].node;
        if latch.initial.is_none() {
            let first = plain.input(format!("{}$initial", latch.name), from.width(latch.node));
            value = plain.graph.ite(started, value, first);
        }
        images.set(latch.node, value);
    }
    images.copy(from, &from.support(circuit.roots()), &mut plain.graph);
    for (new, old) in plain.latches.iter_mut().zip(&circuit.latches) {
        new.next = images.of(old.next);
    }

    let graph = &mut plain.graph;
    let is_initial = graph.all(circuit.initial.iter().map(|&node| images.of(node)));
    let began_well = graph.or(started, is_initial);
    let unblocked = graph.not(blocked);
    let is_reached = graph.and(unblocked, began_well);
    let allowed = graph.all(circuit.constraints.iter().map(|&node| images.of(node)));
    let goes_on = graph.and(is_reached, allowed);
    let ends = graph.not(goes_on);
    plain.set_next(blocked, ends);
    for bad in &circuit.bad {
        let condition = plain.graph.and(is_reached, images.of(bad.condition));
        plain.add_bad(&bad.name, condition);
    }
    Ok(plain)
}

/// Makes a distinct symbol of each name, one that cannot end its line or begin a comment.
#[derive(Default)]
struct Symbols(FxHashSet<String>);

impl Symbols {
    /// Bytes that some reader would misread are written as `%20`.
    fn of(&mut self, name: &str) -> String {
        let mut symbol = String::new();
        for byte in name.bytes() {
            if byte.is_ascii_graphic() && !b";%".contains(&byte) {
                symbol.push(char::from(byte));
            } else {
                let _ = write!(symbol, "%{byte:02X}");
            }
        }
        while symbol.is_empty() || !self.0.insert(symbol.clone()) {
            let _ = write!(symbol, "${}", self.0.len());
        }
        symbol
    }
}
