//! ABC reads the exported AIGER as the circuit is meant.

use std::process::Command;

use wherefore_circuit::{Circuit, export};
use wherefore_system::Budget;
use wherefore_testing::{has, seeds};

use crate::random::{circuit, distances};

/// What ABC prints for one command on each circuit.
fn abc(command: &str, circuits: &[Circuit]) -> Option<Vec<String>> {
    let directory = tempfile::tempdir().unwrap();
    let mut script = String::new();
    for (index, circuit) in circuits.iter().enumerate() {
        let file = export::aiger(circuit, &Budget::unlimited()).unwrap();
        std::fs::write(directory.path().join(format!("{index}.aig")), file).unwrap();
        script += &format!("echo CIRCUIT; read {index}.aig; {command}\n");
    }
    std::fs::write(directory.path().join("script"), script).unwrap();
    let output =
        Command::new("berkeley-abc").args(["-f", "script"]).current_dir(&directory).output();
    if !has("berkeley-abc", output.is_ok()) {
        return None;
    }
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let parts: Vec<String> = text.split("CIRCUIT").skip(1).map(String::from).collect();
    assert_eq!(parts.len(), circuits.len(), "{text}");
    Some(parts)
}

#[test]
fn pdr_agrees_with_listing_the_states() {
    let first_only = |whole: Circuit| Circuit { bad: whole.bad[..1].to_vec(), ..whole };
    let circuits: Vec<Circuit> = seeds(40).map(circuit).map(first_only).collect();
    for (text, circuit) in abc("pdr", &circuits).into_iter().flatten().zip(&circuits) {
        let verdict = if distances(circuit)[0].is_some() { "asserted" } else { "Property proved" };
        assert!(text.contains(verdict), "{text}{circuit:?}");
    }
}

#[test]
fn pdr_on_all_outputs_names_the_violated_ones() {
    let circuits: Vec<Circuit> = seeds(40).map(circuit).collect();
    for (text, circuit) in abc("pdr -a", &circuits).into_iter().flatten().zip(&circuits) {
        for (bad, distance) in distances(circuit).into_iter().enumerate() {
            let is_named = text.contains(&format!("Output {bad} was"));
            assert_eq!(is_named, distance.is_some(), "{text}{circuit:?}");
        }
        assert!(text.contains("Undecided = 0"), "{text}");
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
    for text in abc("pdr", &[circuit]).into_iter().flatten() {
        assert!(text.contains("asserted"), "{text}");
    }
}

#[test]
fn a_file_has_its_latches_its_bad_conditions_and_their_names() {
    let mut circuit = Circuit::default();
    let input = circuit.input("in put", 1);
    circuit.add_bad("seen", input);
    let file = export::aiger(&circuit, &Budget::unlimited()).unwrap();
    let expected =
        "aig 4 1 2 0 1 1\n1\n6\n8\n\x01\x05i0 in%20put\nl0 $started\nl1 $blocked\nb0 seen\n";
    assert_eq!(String::from_utf8(file).unwrap(), expected);
}
