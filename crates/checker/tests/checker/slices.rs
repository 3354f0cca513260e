//! A slice against the whole model, by listing both.

use std::collections::BTreeSet;

use wherefore_commands::{Commands, InitialStates, Interpreter};
use wherefore_system::{Budget, Successors};
use wherefore_testing::seeds;

use crate::case::Case;

/// The values that the kept variables take together. `None` if the model is invalid.
fn projection(model: &Commands, is_kept: &[bool]) -> Option<BTreeSet<Vec<i32>>> {
    let (interpreter, budget) = (Interpreter::new(model.clone()), Budget::unlimited());
    let (mut expander, mut out) = (interpreter.expander(&budget), Successors::default());
    InitialStates::new(model).list(&mut out, &budget).ok()?;
    let (mut seen, mut next) = (BTreeSet::new(), 0);
    while next < out.len() {
        let state = out.state(next).to_vec();
        if seen.insert(state.clone()) {
            expander.expand(&state, &mut out).ok()?;
        }
        next += 1;
    }
    let kept = |state: &Vec<u64>| {
        model.values(state).zip(is_kept).filter(|it| *it.1).map(|it| it.0).collect()
    };
    Some(seen.iter().map(kept).collect())
}

#[test]
fn a_slice_reaches_the_same_values_and_is_as_valid() {
    let (budget, mut smaller) = (Budget::unlimited(), 0);
    for seed in seeds(100) {
        let case = Case::random(seed);
        let instance = case.instance(&budget);
        let model = instance.model.interpreter().model();
        let slice =
            model.slice([seed as usize / 4 % model.variables.len()].into(), &budget).unwrap();
        let kept = &slice.is_kept;
        assert_eq!(projection(&slice.model, kept), projection(model, kept), "{}", case.text);
        smaller +=
            usize::from(kept.contains(&false) && slice.model.rules.len() < model.rules.len());
    }
    assert!(smaller * 10 > seeds(100).count(), "only {smaller} slices are smaller");
}
