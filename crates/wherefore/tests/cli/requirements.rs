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

#[test]
fn an_input_function_has_a_value_whether_or_not_the_code_asks() {
    let desk = Desk::new();
    desk.write(
        "c.c",
        "_Bool hatch_open(void); int read_pin(int); volatile int port; _Bool rotor, slow, lamp[4];
         static int is_hot(int limit) { if (port > limit) return 1; return 0; }
         int main(void) { for (;;) {
             rotor = !hatch_open();
             if (rotor) slow = read_pin(7) > 500;
             for (int i = 0; i < 4; i++) lamp[i] = read_pin(i);
         } }",
    );
    for (formula, code) in [
        ("G (hatch_open -> X !rotor)", 0),
        ("G (!hatch_open() -> X !rotor)", 1),
        ("G (read_pin(7) > 500 && !hatch_open -> X slow)", 0),
        ("G (read_pin(7) > 500 -> X slow)", 1),
        ("G (read_pin(1 + 1) -> X lamp[2]) && G (!read_pin(3) -> X !lamp[3])", 0),
        ("G (read_pin(2) -> X lamp[3])", 1),
        ("G (is_hot(90) -> port > 80)", 0),
        ("G (is_hot(70) -> port > 80)", 1),
    ] {
        desk.json(&format!("check c.c --property '{formula}' --only property_0"), code);
    }
    desk.write(
        "d.c",
        "int pin(int), n; int count(void) { return n++; }\nvoid scan(void) { n = pin(1); }",
    );
    for formula in ["G pin(2)", "G pin(n)", "G count() < 3"] {
        let refusal = desk.refusal(&format!("check d.c --scan scan --property '{formula}'"));
        assert!(refusal.contains("a condition must not"), "{refusal}");
    }
}

#[test]
fn a_trace_shows_the_row_that_fired_and_a_finding_its_file() {
    let desk = Desk::new();
    desk.write("rows.h", "{ SHUT, 1, OPEN },\n{ OPEN, 2, SHUT },\n{ JAMMED, 2, SHUT },\n");
    desk.write(
        "door.c",
        "enum state { SHUT, OPEN, JAMMED } state;
         static const struct { enum state from; int event; enum state to; } moves[] = {
         #include \"rows.h\"
         };
         void scan(unsigned char event) {
             for (int i = 0; i < 3; i++)
                 if (moves[i].from == state && moves[i].event == event) { state = moves[i].to; return; }
         }",
    );
    let outcome = desk.run("check door.c --scan scan --property 'G state != OPEN'");
    let row = outcome.stdout.lines().find(|line| line.contains("moves[0]"));
    assert!(row.is_some_and(|row| row.contains("rows.h:1")), "{}", outcome.stdout);
    assert_eq!(
        ids(&desk.json("rules door.c --scan scan", 1), "violated"),
        "dead-rules dead:rows.h:3"
    );
}

#[test]
fn a_deadline_of_ten_thousand_scans_is_decided_either_way() {
    let desk = Desk::new();
    desk.write(
        "c.c",
        "int wait; _Bool fan;
         void scan(_Bool ask) { if (ask && !wait && !fan) wait = 10000; fan = wait && --wait == 0; }",
    );
    let check = |bound| {
        format!("check c.c --scan scan --only property_0 --property 'G (ask -> F[0,{bound}] fan)'")
    };
    desk.json(&check(10000), 0);
    let outcome = desk.run(&check(9999));
    assert!(outcome.stdout.contains("step 10000 breaks"), "{}", outcome.stdout);
}
