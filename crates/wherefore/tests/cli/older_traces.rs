//! Traces of release 0.1, whose steps had fewer inputs than they have now.

use serde_json::{Value, json};

use crate::{Desk, ids};

const SOME_SCANS_READ: &str = "#include <assert.h>
extern unsigned char sense(void);
unsigned char wait, hits;
void scan(void) {
    if (wait < 2) { wait++; assert(hits < 2); return; }
    wait = 0;
    if (sense() == 7) hits++;
}
";

const STUB_STORES: &str = "#include <assert.h>
extern unsigned char sense(void); extern void sample(unsigned char *);
struct { unsigned char mode, raw; } ctl; unsigned char hits;
void scan(void) {
    sample(&ctl.raw); if (sense() == 7 && ctl.raw == 0) hits++; assert(hits < 2);
}
";

fn violation(id: &str, inputs: &[&str]) -> Value {
    let step = |input| json!({"inputs": [{"name": input, "value": input}]});
    json!({"id": id, "verdict": "violated", "trace": {"steps": Vec::from_iter(inputs.iter().map(step))}})
}

fn store(desk: &Desk, options: Value, results: &[Value]) {
    let report = json!({
        "format": 1, "verdict": "violated", "version": "0.1.0", "command": "check", "input": "a.c",
        "language": "c", "read_as": "rules", "options": options, "files": [], "results": results,
        "statistics": {"states": 2, "transitions": 4, "seconds": 0.01},
    });
    desk.write("a.json", report.to_string());
}

#[test]
fn scans_that_read_nothing_are_added() {
    let (desk, formula) = (Desk::new(), "G F (hits == 1)");
    let mut lasso = violation("property_0", &["0"]);
    (lasso["formula"], lasso["trace"]["loop_start"]) = (formula.into(), 0.into());
    store(
        &desk,
        json!({"scan": "scan", "property": [formula]}),
        &[violation("assert:5", &["7", "7"]), lasso],
    );
    desk.write("a.c", SOME_SCANS_READ);
    assert_eq!(ids(&desk.json("replay a.json", 1), "violated"), "assert:5 property_0");
    desk.write("a.c", SOME_SCANS_READ.replace("hits++", "hits = 1"));
    assert_eq!(ids(&desk.json("replay a.json", 1), "holds"), "assert:5");
}

#[test]
fn what_a_function_without_a_body_stores_is_zero() {
    let desk = Desk::new();
    store(&desk, json!({"scan": "scan"}), &[violation("assert:5", &["7", "7"])]);
    desk.write("a.c", STUB_STORES);
    let report = desk.json("replay a.json", 1);
    assert_eq!(report["results"][0]["inputs"].as_array().unwrap().len(), 4, "{report}");
    assert!(report["results"][0]["warnings"].to_string().contains("missing values are 0"));
}

#[test]
fn members_that_are_no_longer_inputs_are_dropped() {
    let desk = Desk::new();
    let inputs = [("ctl.mode", "3"), ("ctl.raw", "0"), ("sense", "7")];
    let inputs =
        inputs.map(|(name, value)| json!({"name": format!("{name}={value}"), "value": value}));
    let mut stored = violation("assert:5", &[]);
    stored["trace"]["steps"] = json!([{"inputs": inputs}, {"inputs": inputs}]);
    store(&desk, json!({"scan": "scan"}), &[stored]);
    desk.write("a.c", STUB_STORES);
    let read = json!(["ctl.raw=0", "sense=7", "ctl.raw=0", "sense=7"]);
    assert_eq!(desk.json("replay a.json", 1)["results"][0]["inputs"], read);
}

#[test]
fn a_trace_of_this_version_is_taken_as_it_is() {
    let desk = Desk::new();
    desk.write("a.c", SOME_SCANS_READ);
    assert_eq!(desk.run("check a.c --scan scan --json a.json").code, 1);
    desk.write("a.c", SOME_SCANS_READ.replace("hits++", "hits = 1"));
    assert_eq!(desk.json("replay a.json", 0)["results"][0]["warnings"], Value::Null);
}
