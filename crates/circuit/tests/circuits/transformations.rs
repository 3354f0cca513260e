//! Slicing, specialising and ternary simulation keep the meaning of a circuit.

use fastrand::Rng;
use wherefore_circuit::{BitCircuit, Circuit, Run, Simulator, Specialiser, export};
use wherefore_system::{Budget, Failure, Limits, Stop};
use wherefore_testing::seeds;

use crate::random::{circuit, distances, explore, valuations};

#[test]
fn a_slice_is_violated_when_the_whole_is() {
    let budget = Budget::unlimited();
    let mut smaller = 0;
    for seed in seeds(200) {
        let whole = circuit(seed);
        let bits = BitCircuit::new(&whole, &budget).unwrap();
        for (bad, distance) in distances(&whole).into_iter().enumerate() {
            let slice = whole.sliced(&[bad]);
            assert_eq!(distances(&slice.circuit), [distance], "seed {seed}");
            smaller += usize::from(slice.latches.len() < whole.latches.len());
            let in_slice = |&bit: &usize| slice.latches.contains(&bits.latches[bit].word);
            assert!(bits.cone([bits.bad[bad]]).latches.iter().all(in_slice), "seed {seed}");

            let Circuit { graph, latches, inputs, .. } = &slice.circuit;
            let mut rng = Rng::with_seed(seed);
            let mut any = |node| rng.u128(..1 << graph.width(node));
            let initial = latches.iter().map(|it| it.initial.unwrap_or(any(it.node))).collect();
            let row = |_| inputs.iter().map(|input| any(input.node)).collect();
            let run = Run::new(initial, (0..=distance.unwrap_or(1)).map(row).collect());
            let in_whole = slice.widen(&run, &whole).confirm(&whole, bad, &budget);
            assert_eq!(run.confirm(&slice.circuit, 0, &budget).is_ok(), in_whole.is_ok());
        }
    }
    assert!(smaller > 0);
}

#[test]
fn a_specialised_step_is_the_step_under_that_input() {
    for seed in seeds(100) {
        let mut circuit = circuit(seed);
        let Some(selector) = circuit.inputs.first().map(|input| input.node) else { continue };
        let mut specialiser = Specialiser::new(&circuit, 0);
        for value in 0..1 << circuit.graph.width(selector) {
            let step = specialiser.specialise(&mut circuit, value, &Budget::unlimited()).unwrap();
            let new = [step.next, step.constraints, step.bad].concat();
            assert!(!circuit.graph.support(new.iter().copied())[selector.index()]);
            let mut old: Vec<_> = circuit.latches.iter().map(|latch| latch.next).collect();
            old.extend(&circuit.constraints);
            old.extend(circuit.bad.iter().map(|bad| bad.condition));
            explore(&circuit, |_, state| {
                let agree = old.iter().zip(&new).all(|(&a, &b)| state.value(a) == state.value(b));
                assert!(agree || state.value(selector) != value, "seed {seed}");
            });
        }
    }
}

#[test]
fn constant_latches_keep_their_values() {
    let budget = Budget::unlimited();
    let mut found = 0;
    for seed in seeds(300) {
        let circuit = circuit(seed);
        let bits = BitCircuit::new(&circuit, &budget).unwrap();
        let constants = bits.constant_latches(&budget).unwrap();
        found += constants.iter().flatten().count();
        explore(&circuit, |_, state| {
            for (latch, constant) in bits.latches.iter().zip(&constants) {
                let value = state.value(circuit.latches[latch.word].node) >> latch.bit & 1 == 1;
                assert_ne!(*constant, Some(!value), "seed {seed}");
            }
        });
    }
    assert!(found > 0);
}

#[test]
fn a_run_must_start_rightly_take_allowed_steps_and_end_badly() {
    let mut circuit = Circuit::default();
    let step = circuit.input("step", 2);
    let sum = circuit.latch("sum", 2, None);
    let next = circuit.graph.add(sum, step);
    circuit.set_next(sum, next);
    circuit.initial.push(circuit.graph.eq_constant(sum, 0));
    circuit.constraints.push(circuit.graph.eq_constant(step, 1));
    let two = circuit.graph.eq_constant(sum, 2);
    circuit.add_bad("two", two);
    let confirm = |first, inputs: &[u128]| {
        let run = Run::new(vec![first], inputs.iter().map(|&it| vec![it]).collect());
        run.confirm(&circuit, 0, &Budget::unlimited()).map_err(|failure| format!("{failure:?}"))
    };
    assert_eq!(confirm(0, &[1, 1, 3]), Ok(vec![vec![0], vec![1], vec![2]]));
    assert!(confirm(1, &[1, 1]).unwrap_err().contains("does not start"));
    assert!(confirm(0, &[2, 1]).unwrap_err().contains("cannot take step 1"));
    assert!(confirm(0, &[1, 1]).unwrap_err().contains("does not reach"));
    assert!(confirm(2, &[]).unwrap_err().contains("does not fit"));

    circuit.initial.push(circuit.constraints[0]);
    assert!(matches!(circuit.validate(), Err(Failure::Internal(_))));
}

#[test]
fn a_deep_graph_needs_no_stack() {
    let budget = Budget::unlimited();
    let mut circuit = Circuit::default();
    let leaves = [circuit.input("a", 1), circuit.latch("b", 1, Some(0))];
    let chain =
        (0..40_000).fold(leaves[0], |chain, at| circuit.graph.xor(chain, leaves[(at + 1) % 2]));
    circuit.set_next(leaves[1], chain);
    circuit.add_bad("deep", chain);
    let bits = BitCircuit::new(&circuit.sliced(&[0]).circuit, &budget).unwrap();
    assert_eq!(bits.constant_latches(&budget), Ok(vec![None]));
    assert!(export::btor2(&circuit, &budget).unwrap().lines().count() > 40_000);
    for row in valuations(&circuit.graph, leaves.into_iter()) {
        let mut simulator = Simulator::new(&circuit);
        simulator.evaluate(&row[1..], &row[..1]);
        assert_eq!(simulator.value(chain), row[0]);
    }
}

#[test]
fn blasting_keeps_the_limit_on_memory() {
    let mut circuit = Circuit::default();
    let word = circuit.latch("word", 128, None);
    let next = (0..10_000).fold(word, |power, _| circuit.graph.mul(power, word));
    circuit.set_next(word, next);
    let budget = Budget::new(Limits { time: None, memory: Some(100 << 20) });
    assert!(matches!(BitCircuit::new(&circuit, &budget), Err(Failure::Stopped(Stop::Memory))));
}

#[test]
fn event_driven_simulation_gives_the_values_of_plain_simulation() {
    for seed in seeds(300) {
        let (circuit, mut rng) = (circuit(seed), fastrand::Rng::with_seed(seed));
        let mut plain = wherefore_circuit::Simulator::new(&circuit);
        let mut events = wherefore_circuit::EventSimulator::new(&circuit, circuit.graph.nodes());
        let (mut state, mut inputs) =
            (vec![0; circuit.latches.len()], vec![0; circuit.inputs.len()]);
        for _ in 0..40 {
            if rng.u32(..8) == 0 {
                state.fill_with(|| rng.u128(..));
                events.set_state(state.clone());
            }
            if let Some(input) = rng.choice(0..inputs.len()) {
                inputs[input] = rng.u128(..);
                events.set_input(input, inputs[input]);
            }
            plain.evaluate(&state, &inputs);
            assert!(
                circuit.graph.nodes().all(|it| plain.value(it) == events.value(it)),
                "seed {seed}"
            );
            assert_eq!(events.step(), plain.successor().is_some(), "seed {seed}");
            state = plain.successor().unwrap_or(state);
        }
    }
}

#[test]
fn sums_and_differences_keep_their_values_when_they_are_regrouped() {
    for seed in seeds(300) {
        let (mut circuit, mut rng) = (Circuit::default(), fastrand::Rng::with_seed(seed));
        let inputs = [rng.u8(..), rng.u8(..), rng.u8(..2), rng.u8(..2)];
        let leaves = [8, 8, 1, 1].map(|width| circuit.input("x", width));
        let graph = &mut circuit.graph;
        let mut words =
            vec![(leaves[0], inputs[0]), (leaves[1], inputs[1]), (graph.constant(8, 0), 0)];
        for _ in 0..16 {
            let [(a, x), (b, y)] = [(); 2].map(|()| words[rng.usize(..words.len())]);
            let (step, choice) = (rng.u8(..), rng.usize(2..4));
            let constant = graph.constant(8, step.into());
            words.push(match rng.u8(..5) {
                0 => (graph.add(a, constant), x.wrapping_add(step)),
                1 => (graph.add(a, b), x.wrapping_add(y)),
                2 => (graph.ite(leaves[choice], a, b), if inputs[choice] == 1 { x } else { y }),
                _ => (graph.sub(a, b), x.wrapping_sub(y)),
            });
        }
        let mut simulator = wherefore_circuit::Simulator::new(&circuit);
        simulator.evaluate(&[], &inputs.map(u128::from));
        assert!(
            words.iter().all(|&(node, value)| simulator.value(node) == value.into()),
            "seed {seed}"
        );
    }
}
