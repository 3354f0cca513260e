//! The limit is on the whole process, so this test has one to itself.

use std::sync::Arc;

use wherefore_circuit::Circuit;
use wherefore_sat::{Bounded, Problem, Search};
use wherefore_system::{Budget, Failure, Limits, Stop};

#[test]
fn an_unrolling_stops_growing_before_the_process_is_over_its_limit() {
    let mut circuit = Circuit::default();
    let input = circuit.input("input", 32);
    let word = circuit.latch("word", 32, None);
    let product = circuit.graph.mul(word, input);
    circuit.set_next(word, product);
    // Each step adds a multiplier to the solver, and no search is needed.
    circuit.constraints.push(circuit.graph.ne(product, input));
    let never = circuit.graph.truth(false);
    circuit.add_bad("never", never);

    let budget = Budget::new(Limits { time: None, memory: Some(100 << 20) });
    let mut engine = Bounded::new(Arc::new(Problem::new(circuit, &budget).unwrap()));
    let stopped = engine.advance(&|_| true, &budget);
    assert!(matches!(stopped, Err(Failure::Stopped(Stop::Memory))), "{stopped:?}");
    assert!(budget.memory_left() > Some(0) && budget.check().is_ok());
    assert!(engine.progress(0).starts_with("no violation within"));
}
