//! Nothing is lost: no input, no finished result, and no output because of another.

use crate::Desk;

const FAILING: &str = "#include <assert.h>\n#include \"limit.h\"\nint input(void);\n\
                       int main(void) { assert(input() != LIMIT); }\n";
const HEADER: &str = "#define LIMIT 5\n";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("p.c", FAILING);
    desk.write("limit.h", HEADER);
    desk
}

#[test]
fn no_output_replaces_a_file_that_was_read() {
    let desk = desk();
    desk.write("broken.c", "#include \"limit.h\"\nint main(void) { return }");
    assert_eq!(desk.run("check p.c --json r.json").code, 1);
    for line in [
        "check p.c --junit limit.h",
        "check p.c --harness ./limit.h",
        "check broken.c --html limit.h",
        "check examples/rules/press.c p.c --sarif limit.h",
        "replay r.json --junit limit.h",
        "replay r.json --on examples/rules/press.c --junit p.c",
        "score r.json r.json --json r.json",
    ] {
        assert_eq!(desk.run(line).code, 2, "{line}");
        assert_eq!([desk.read("limit.h"), desk.read("p.c")], [HEADER, FAILING], "{line}");
    }
}

#[test]
fn two_spellings_of_one_output_are_refused() {
    let desk = desk();
    std::os::unix::fs::symlink(".", desk.path("here")).unwrap();
    for second in ["./out", "examples/../out", "here/out"] {
        let message = desk.refusal(&format!("check p.c --html out --harness {second}"));
        assert!(message.contains("two outputs"), "{message}");
    }
}

#[test]
fn a_failed_write_loses_no_other_output() {
    for failing in ["--html", "--harness"] {
        let desk = desk();
        let outcome =
            desk.run(&format!("check p.c {failing} /dev/full --json r.json --junit r.xml"));
        assert!(outcome.code == 2 && outcome.stderr.contains("/dev/full"), "{}", outcome.stderr);
        assert!(outcome.stdout.contains("violated"));
        assert!(
            desk.read("r.json").contains("violated") && desk.read("r.xml").contains("<failure")
        );
    }
}

#[test]
fn a_refused_input_leaves_no_earlier_report_behind() {
    let (desk, outputs) = (desk(), ["r.json", "r.html", "r.sarif", "r.xml", "w.yml"]);
    let line =
        "check p.c --json r.json --html r.html --sarif r.sarif --junit r.xml --witness w.yml";
    desk.write("p.c", "int main(void) { return 0; }");
    assert_eq!(desk.run(line).code, 0);
    assert!(outputs.iter().all(|name| desk.path(name).exists()));
    desk.write("p.c", "int main(void) { return }");
    desk.refusal(line);
    assert_eq!(outputs.iter().find(|name| desk.path(name).exists()), None);
}

#[test]
fn a_report_is_replayed_from_any_folder_and_after_lines_have_moved() {
    let desk = desk();
    std::fs::create_dir_all(desk.path("out/deep")).unwrap();
    let mut check = desk.command("check lift.c --properties lift.ltl --json ../../out/deep/r.json");
    assert_eq!(
        check.current_dir(desk.path("examples/rules")).output().unwrap().status.code(),
        Some(1)
    );
    assert_eq!(desk.run("replay out/deep/r.json").code, 1);

    assert_eq!(desk.run("check p.c --json r.json").code, 1);
    for (version, code) in [
        (format!("\n\n{FAILING}"), 1),
        (FAILING.replace("LIMIT", "6"), 0),
        (FAILING.replace("assert(", "input(); assert("), 3),
    ] {
        desk.write("p.c", &version);
        assert_eq!(desk.run("replay r.json").code, code, "{version}");
    }
}

#[test]
fn two_signals_at_once_still_give_the_report() {
    let desk = desk();
    desk.write("big.pml", "int a, b; active proctype P() { do :: a++ :: b++ od }");
    let binary = env!("CARGO_BIN_EXE_wherefore");
    let script = format!("timeout 1 {binary} check big.pml --memory 1G --json r.json; true");
    if crate::tool(&desk, &["timeout", "--version"], &["sh", "-c", &script]).is_some() {
        assert!(desk.read("r.json").contains("interrupted"));
    }
}

#[test]
fn sarif_keeps_to_the_rules_of_code_scanning() {
    let desk = desk();
    desk.write(
        "long.pml",
        "int n; active proctype P() { do :: n < 9000 -> n++ :: else -> break od; assert(0) }",
    );
    desk.write("idle.c", "int key(void); int puts(const char *);\nint main(void) { for (;;) if (key()) puts(\"on\"); }");
    for line in ["check long.pml", "check idle.c --property 'G F on'"] {
        let log: serde_json::Value =
            serde_json::from_str(&desk.run(&format!("{line} --sarif -")).stdout).unwrap();
        let (rule, result) =
            (&log["runs"][0]["tool"]["driver"]["rules"][0], &log["runs"][0]["results"][0]);
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|it| rule[it]["text"].is_string())
        );
        let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
        let mut places = flow.iter().map(|it| &it["location"]).chain([&result["locations"][0]]);
        assert!(places.all(|it| it["physicalLocation"]["region"]["startLine"].is_number()));
        assert!(flow.len() <= 10_000);
    }
}
