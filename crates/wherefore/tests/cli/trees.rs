//! Fault trees as input.

use serde_json::{Value, json};

use crate::{Desk, script};

const BRAKES: &str = "examples/trees/brakes.dft";
const OVERFILL: &str = "examples/trees/overfill.xml";

fn figure(report: &Value) -> f64 {
    report["probability"][0]["value"].as_f64().unwrap()
}

fn seeded(module: &str, name: &str, count: u64) {
    let seeds = wherefore_testing::seeds(count);
    let [first, end] = [seeds.start, seeds.end].map(|it| it.to_string());
    let arguments = [env!("CARGO_BIN_EXE_wherefore"), &first, &end];
    if let Some(printed) = script(&Desk::new(), module, name, &arguments) {
        assert!(printed.contains(&format!("{} trees agree", seeds.count())), "{printed}");
    }
}

#[test]
fn no_static_tree_differs_from_scram() {
    if wherefore_testing::has_tool("scram") {
        seeded("json", "static_trees.py", 40);
    }
}

#[test]
fn no_dynamic_tree_differs_from_storm_or_a_simulator() {
    seeded("stormpy", "dynamic_trees.py", 40);
}

#[test]
fn an_exported_tree_has_the_same_cut_sets() {
    let desk = Desk::new();
    let sets = |line: &str| {
        let sets = desk.json(line, 0)["cut_sets"].clone();
        let mut sets: Vec<Vec<String>> = serde_json::from_value(sets).unwrap();
        sets.iter_mut().for_each(|set| set.sort());
        sets.sort();
        sets
    };
    let model = "examples/safety/cooling.sm --hazard no_cooling --faults '*_fails'";
    for input in [BRAKES, model] {
        let first = sets(&format!("explain {input} --within 100 --mef t.xml --galileo t.dft"));
        assert_eq!(sets("explain t.xml"), first);
        assert_eq!(sets("explain t.dft"), first);
    }
}

#[test]
fn a_gate_as_a_dependent_fails_without_its_inputs() {
    let desk = Desk::new();
    let tree = "toplevel g; g and a b; d fdep t g; a lambda=1; b lambda=1; t lambda=0.5;";
    desk.write("tree.dft", tree);
    let both = (-1f64).exp_m1().powi(2);
    let report = desk.json("explain tree.dft --within 1", 0);
    assert!((figure(&report) - (1.0 - (1.0 - both) * (-0.5f64).exp())).abs() < 1e-6);
    assert_eq!(report["cut_set_counts"], json!([1, 1]));
    let without = desk.json("explain tree.dft --within 1 --without t", 0);
    assert!((figure(&without) - both).abs() < 1e-6);
    let event = desk.json("explain tree.dft --within 1 --hazard a", 0);
    assert!((figure(&event) + (-1f64).exp_m1()).abs() < 1e-6);
}

#[test]
fn an_importance_over_shared_triggers_agrees_with_ruling_the_event_out() {
    let desk = Desk::new();
    let each = |text: &str| String::from_iter((0..8).map(|at| text.replace('#', &at.to_string())));
    let units = each(
        "u# and l# r#; l# wsp a# s#; r# wsp b# s#; a# lambda=0.1; b# lambda=0.1; s# lambda=0.2 dorm=0.1;",
    );
    let (top, left, right) = (each(" u#"), each(" a#"), each(" b#"));
    let supplies = format!("f fdep x{left}; g fdep y{right}; x lambda=0.05; y lambda=0.3;");
    desk.write("tree.dft", format!("toplevel t; t or{top}; {units} {supplies}"));
    let report = desk.json("explain tree.dft --within 1", 0);
    assert!(report["probability_method"].as_str().unwrap().contains("not proven"));
    for event in ["x", "y", "a0"] {
        let without = desk.json(&format!("explain tree.dft --within 1 --without {event}"), 0);
        let share = report["importance"][event]["fussell_vesely"].as_f64().unwrap();
        assert!((1.0 - figure(&without) / figure(&report) - share).abs() < 2e-5, "{event}");
    }
}

#[test]
fn check_has_the_mean_time_to_failure_and_gates_as_labels() {
    let desk = Desk::new();
    desk.write("tree.dft", "toplevel g; g csp a b; a lambda=2; b lambda=4 dorm=0;");
    let value = |options: &str| {
        let report = desk.json(&format!("check tree.dft {options}"), 0);
        report["results"][0]["value"].as_f64().unwrap()
    };
    assert!((value("") - 0.75).abs() < 1e-6);
    assert!((value("--property 'P=? [ F<=1 \"a\" ]'") + (-2f64).exp_m1()).abs() < 1e-6);
}

#[test]
fn the_quantiles_of_a_uniform_probability_are_found_again_by_the_seed() {
    let desk = Desk::new();
    desk.write("gate.xml", mef("<event name='a'/>", ""));
    desk.write(
        "data.xml",
        "<opsa-mef><model-data><define-basic-event name='a'><uniform-deviate><float value='0.2'/>
        <float value='0.6'/></uniform-deviate></define-basic-event></model-data></opsa-mef>",
    );
    let report = |seed| desk.json(&format!("explain gate.xml --link data.xml --seed {seed}"), 0);
    let (first, again, other) = (report(1), report(1), report(2));
    assert!((figure(&first) - 0.4).abs() < 1e-12);
    assert_eq!(first["uncertainty"], again["uncertainty"]);
    assert_ne!(first["uncertainty"], other["uncertainty"]);
    let quantiles: Vec<(f64, f64)> =
        serde_json::from_value(first["uncertainty"]["quantiles"].clone()).unwrap();
    assert_eq!(quantiles.len(), 5);
    assert!(quantiles.iter().all(|(share, value)| (0.2 + 0.4 * share - value).abs() < 0.01));
}

fn mef(formula: &str, data: &str) -> String {
    format!(
        "<opsa-mef><define-fault-tree name='t'>\n<define-gate name='g'>{formula}</define-gate>\n\
         {data}</define-fault-tree></opsa-mef>"
    )
}

#[test]
fn a_bad_tree_is_refused_with_its_line() {
    let desk = Desk::new();
    let refused = |name: &str, text: &str, line: u32, cause: &str| {
        desk.write(name, text);
        let message = desk.refusal(&format!("explain {name} --within 1"));
        assert!(message.contains(&format!("{name}:{line}:")), "{message}");
        assert!(message.contains(cause), "{message}");
    };
    for (rest, cause) in [
        ("g or g a; a lambda=1;", "cycle"),
        ("g or b;", "not defined"),
        ("g lambda=1; g lambda=2;", "twice"),
        ("g prob=1.5;", "from 0 to 1"),
        ("g lambda=0,5;", "decimal comma"),
        ("param x; g pand a b; a lambda=x; b lambda=1;", "must be static"),
        ("g lambda=1 cov=0.9;", "`cov` is not supported"),
    ] {
        refused("t.dft", &format!("toplevel g;\n{rest}"), 2, cause);
    }
    let event = |law: &str| format!("<define-basic-event name='a'>{law}</define-basic-event>");
    for (data, cause) in [
        (event("<float value='1.5'/>"), "0 to 1"),
        (event("<float value='0,5'/>"), "decimal comma"),
        (event("<float value='1'/>").repeat(2), "twice"),
        ("<define-substitution name='s'/>".into(), "define-substitution"),
        ("<define-extern-library name='l' path='l'/>".into(), "never loaded"),
    ] {
        refused("t.xml", &mef("<event name='a'/>", &data), 3, cause);
    }
    refused("t.xml", &mef("<gate name='g'/>", ""), 2, "cycle");
    refused("t.xml", &mef("<gate name='h'/>", ""), 2, "not defined");
    refused("t.xml", &mef(&"<not>".repeat(600), ""), 2, "nested");
    let entity = "<!DOCTYPE opsa-mef [<!ENTITY x SYSTEM 't.dft'>]>";
    refused("t.xml", &format!("{entity}{}", mef("&x;", "")), 1, "never read");
}

#[test]
fn a_tree_as_people_save_it_gives_the_same_result() {
    let desk = Desk::new();
    let result = |name: &str| {
        let report = desk.json(&format!("explain {name} --within 8760"), 0);
        (figure(&report), report["cut_sets"].clone())
    };
    let text = desk.read(BRAKES).replace('"', "").replace("e-", "E-").replace(" pand ", "\tPAND\t");
    desk.write("saved.dft", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(result("saved.dft"), result(BRAKES));

    let text = desk.read(OVERFILL).replace("logic", "Lüfter").replace('\n', "\r\n");
    desk.write("clean.xml", &text);
    let latin = text.replace("UTF-8", "ISO-8859-1");
    desk.write("latin.xml", Vec::from_iter(latin.chars().map(|it| it as u8)));
    let wide = format!("\u{feff}{}", text.replace("UTF-8", "UTF-16"));
    desk.write("wide.xml", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(result("latin.xml"), result("clean.xml"));
    assert_eq!(result("wide.xml"), result("clean.xml"));
}
