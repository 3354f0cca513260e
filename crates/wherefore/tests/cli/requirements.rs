//! Requirements as engineers state them: with names, deadlines and the program's own words.

use crate::{Desk, ids};

const TIMING: &str =
    "examples/rules/boiler.c --scan scan --properties examples/rules/boiler-timing.ltl";

#[test]
fn a_name_is_the_id_in_every_report_and_option() {
    let desk = Desk::new();
    let outputs = "--junit r.xml --sarif r.sarif --json r.json";
    let only = "--only REQ-PURGE-1,REQ-FLAME-1";
    assert_eq!(desk.run(&format!("check {TIMING} {only} {outputs}")).code, 1);
    let report = serde_json::from_str(&desk.read("r.json")).unwrap();
    assert_eq!([ids(&report, "holds"), ids(&report, "violated")], ["REQ-PURGE-1", "REQ-FLAME-1"]);
    let junit = desk.read("r.xml");
    assert!(junit.contains("name=\"REQ-PURGE-1\"") && junit.contains("after the fan"), "{junit}");
    assert!(desk.read("r.sarif").contains("\"ruleId\": \"REQ-FLAME-1\""));
    assert_eq!(ids(&desk.json("replay r.json", 1), "violated"), "REQ-FLAME-1");

    desk.write("c.c", "_Bool on;\nvoid scan(_Bool go) { on = go; }");
    desk.write("c.ltl", "#R-1: it goes off\nG (on ->\n  F[0,2] !on)\n");
    let report = desk.json("explain c.c --scan scan --properties c.ltl --hazard R-1", 0);
    assert_eq!(report["causes"][0]["events"].as_array().unwrap().len(), 4, "{report}");
}

#[test]
fn a_name_that_is_taken_is_refused_with_its_line() {
    let desk = Desk::new();
    desk.write("c.c", "int a[2], i;\nvoid scan(_Bool go) { i = go; a[i] = 1; }");
    for (text, message) in [
        ("#R-1: x\nG i < 2\n#R-1: y\nG i < 3\n", "also has the name `R-1`"),
        ("G i < 2\n\n#bounds: y\nG i < 3\n", "has the id `bounds`"),
    ] {
        desk.write("c.ltl", text);
        let refusal = desk.refusal("check c.c --scan scan --properties c.ltl");
        assert!(refusal.contains(message) && refusal.contains("c.ltl:3"), "{refusal}");
    }
}

#[test]
fn a_model_refuses_what_counts_steps() {
    let desk = Desk::new();
    desk.write("m.pml", "bool a, b; active proctype p() { a = 1; b = 1 }");
    for formula in ["[] (a -> <>[0,3] b)", "G (a -> F[0,3] b)", "G (b -> O a)", "G (b -> a S b)"] {
        let refusal = desk.refusal(&format!("check m.pml --property '{formula}'"));
        assert!(refusal.contains("count steps"), "{refusal}");
    }
}
