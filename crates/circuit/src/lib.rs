//! A transition system over words, as data, and the same system over bits.
//!
//! A [`Circuit`] names its inputs, latches and conditions in one [`Graph`] of expressions. The
//! [`Simulator`] is its meaning. The faster [`EventSimulator`] confirms the [`Run`]s that engines
//! find. Most work on a [`BitCircuit`], whose [`Aig`] comes from bit-blasting.
//! [`export`] writes files for other tools.
//!
//! ```
//! use wherefore_circuit::{Circuit, Run};
//! use wherefore_system::Budget;
//!
//! let mut circuit = Circuit::default();
//! let step = circuit.input("step", 4);
//! let count = circuit.latch("count", 4, Some(0));
//! let sum = circuit.graph.add(count, step);
//! circuit.set_next(count, sum);
//! let nine = circuit.graph.eq_constant(count, 9);
//! let bad = circuit.add_bad("nine", nine);
//!
//! let run = Run::new(vec![0], vec![vec![4], vec![5], vec![0]]);
//! assert!(run.confirm(&circuit, bad, &Budget::unlimited()).is_ok());
//! ```
//!
//! Internal to Wherefore: the API may change in any release.

mod aig;
mod bits;
mod blast;
mod blaster;
mod build;
mod circuit;
mod cone;
mod copy;
mod events;
pub mod export;
mod float;
mod graph;
mod run;
mod simulate;
mod specialise;
mod ternary;
mod tuning;
mod word;
mod words;

pub use aig::{Aig, Gate, Lit};
pub use bits::{BitCircuit, InputBit, LatchBit};
pub use blaster::Blaster;
pub use circuit::{Bad, Circuit, Input, Lasso, Latch, Selector};
pub use cone::{Cone, Slice};
pub use copy::Copier;
pub use events::EventSimulator;
pub use graph::{Binary, Graph, MAX_WIDTH, Node, Op};
pub use run::Run;
pub use simulate::Simulator;
pub use specialise::{Specialised, Specialiser};
pub use tuning::EVALUATION_WORK;
pub use word::{mask, signed};
pub use words::{Hints, Kind, Measure, Words};
