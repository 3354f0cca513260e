//! ABC reads the exported AIGER as the circuit is meant.

use std::process::Command;

use wherefore_circuit::{Circuit, Justice, export};
use wherefore_system::Budget;
use wherefore_testing::{has, seeds};

use crate::random::{circuit, distances};

/// For each circuit, whether `pdr` finds its one bad condition violated.
fn violated(circuits: &[Circuit]) -> Option<Vec<bool>> {
    let directory = tempfile::tempdir().unwrap();
    let mut script = String::new();
    for (index, circuit) in circuits.iter().enumerate() {
        let file = export::aiger(circuit, &Budget::unlimited()).unwrap();
        std::fs::write(directory.path().join(format!("{index}.aig")), file).unwrap();
        script += &format!("read {index}.aig; pdr\n");
    }
    std::fs::write(directory.path().join("script"), script).unwrap();
    let output =
        Command::new("berkeley-abc").args(["-f", "script"]).current_dir(&directory).output();
    if !has("berkeley-abc", output.is_ok()) {
        return None;
    }
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let is_verdict =
        |line: &&str| line.contains("was asserted") || line.contains("Property proved");
    let verdicts: Vec<bool> =
        text.lines().filter(is_verdict).map(|it| it.contains("asserted")).collect();
    assert_eq!(verdicts.len(), circuits.len(), "{text}");
    Some(verdicts)
}

#[test]
fn pdr_agrees_with_listing_the_states() {
    let mut circuits = Vec::new();
    let mut expected = Vec::new();
    for seed in seeds(40) {
        let whole = circuit(seed);
        for (bad, distance) in whole.bad.iter().zip(distances(&whole)) {
            circuits.push(Circuit { bad: vec![bad.clone()], ..whole.clone() });
            expected.push((seed, distance.is_some()));
        }
    }
    for (verdict, (seed, expected)) in violated(&circuits).into_iter().flatten().zip(expected) {
        assert_eq!(verdict, expected, "seed {seed}");
    }
}

#[test]
fn no_name_breaks_the_file() {
    let mut circuit = Circuit::default();
    let names = ["a\nc\n", "", "", "$blocked", "é ;\0", "x"];
    let inputs = names.map(|name| circuit.input(name, 1));
    let latches = names.map(|name| circuit.latch(name, 1, None));
    let all = circuit.graph.all(inputs.into_iter().chain(latches));
    circuit.add_bad("x", all);
    assert_ne!(violated(&[circuit]), Some(vec![false]));
}

#[test]
fn justice_follows_the_bad_conditions_with_its_sizes_first() {
    let mut circuit = Circuit::default();
    let input = circuit.input("in put", 1);
    circuit.justice.push(Justice { name: "often".into(), conditions: vec![input] });
    let file = export::aiger(&circuit, &Budget::unlimited()).unwrap();
    let expected =
        "aig 3 1 2 0 0 0 0 1\n1\n6\n2\n2\n7\ni0 in%20put\nl0 $started\nl1 $blocked\nj0 often\n";
    assert_eq!(String::from_utf8(file).unwrap(), expected);
}
