//! Files as people save them give the results of clean ones.

use serde_json::Value;

use crate::Desk;

/// Each command, with the files that it reads.
const CHECKS: [(&str, &[&str]); 5] = [
    (
        "check examples/rules/lift.c --properties examples/rules/lift.ltl",
        &["examples/rules/lift.c", "examples/rules/lift.ltl"],
    ),
    ("check examples/rules/Lift.java", &["examples/rules/Lift.java"]),
    ("check examples/causes/railroad.pml", &["examples/causes/railroad.pml"]),
    (
        "check examples/models/pumps.sm --properties examples/models/pumps.csl --const N=2,T=1000",
        &["examples/models/pumps.sm", "examples/models/pumps.csl"],
    ),
    (
        "explain examples/causes/railroad.sm --hazard crash --within 60",
        &["examples/causes/railroad.sm"],
    ),
];

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(order).collect()
    };
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("spaces without a width", text.replace('\n', "\u{200B}\n\u{FEFF}").into()),
        ("Ctrl-Z", format!("{text}\x1A").into()),
        ("a byte-order mark", format!("\u{FEFF}{text}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("Latin-1 in a comment", [text.as_bytes(), b"// f\xFCr\n"].concat()),
        ("tabs", text.replace("    ", "\t").into()),
        ("no final newline", text.trim_end().into()),
        (
            "non-breaking spaces",
            text.replace(" = ", "\u{A0}=\u{A0}").replace("G ", "G\u{A0}").into(),
        ),
    ]
}

fn answers(desk: &Desk, line: &str) -> Vec<Value> {
    let outcome = desk.run(&format!("{line} --json -"));
    let report: Value = serde_json::from_str(&outcome.stdout)
        .unwrap_or_else(|_| panic!("{line}\n{}", outcome.stderr));
    let results = report["results"].as_array().unwrap().iter();
    results
        .flat_map(|result| ["id", "verdict", "value", "inputs"].map(|field| result[field].clone()))
        .chain([report["probability"].clone()])
        .collect()
}

#[test]
fn encodings_and_white_space_change_nothing() {
    let desk = Desk::new();
    for (line, files) in CHECKS {
        let (expected, texts) = (
            answers(&desk, line),
            Vec::from_iter(files.iter().map(|file| variants(&desk.read(file)))),
        );
        for index in 0..texts[0].len() {
            files
                .iter()
                .zip(&texts)
                .for_each(|(file, variants)| desk.write(file, &variants[index].1));
            assert_eq!(answers(&desk, line), expected, "{line} with {}", texts[0][index].0);
        }
    }
}

#[test]
fn a_literal_keeps_its_bytes_or_is_refused() {
    let desk = Desk::new();
    let program = |literal: &[u8]| {
        [b"#define SIZE \\\r\n 6 // six\rint main() { assert(sizeof \"", literal, b"\" == SIZE); }"]
            .concat()
    };
    desk.write("a.c", program("\u{A0}\u{200B}".as_bytes()));
    assert_eq!(desk.json("check a.c", 0)["results"][0]["id"], "assert:3");
    desk.write("a.c", program(b"f\xFCr"));
    assert!(desk.refusal("check a.c").contains("not UTF-8"));
    desk.write(
        "a.c",
        "int main() {}".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert!(desk.refusal("check a.c").contains("byte-order mark"));
}

#[test]
fn names_and_formulas_may_be_as_people_write_them() {
    let desk = Desk::new();
    desk.write("my lift.C", desk.read("examples/rules/lift.c"));
    let verdict = |formula: &str| {
        answers(&desk, &format!("check 'my lift.C' --only property_0 --property '{formula}'"))[1]
            .clone()
    };
    assert_eq!(verdict("□(“ALARM” → ¬MOTOR_STARTS W RESET)"), "holds");
    assert_eq!(verdict("□(door_open ∧ dwell ≥ 1 ⇒ ◇ ¬door_open)"), "violated");
    assert_eq!(verdict("𝐆(ALARM\u{200B} –> ¬MOTOR_STARTS 𝒲 RESET)"), "holds");
    assert_eq!(verdict("𝐆(dwell × 2 ⩾ −1)"), "holds");
    for (formula, expected) in [
        ("□¬crash", "violated"),
        ("□(crash\u{A0}⇔ train≥crossing∧train≤crossing ∧ car == crossing)", "holds"),
        ("□(train == near → ◇(train − 1≠near−1))", "violated"),
    ] {
        let line = "check examples/causes/railroad.pml --only property_0 --property";
        assert_eq!(answers(&desk, &format!("{line} '{formula}'"))[1], expected, "{formula}");
    }
    let query = |text: &str| {
        answers(&desk, &format!("check examples/causes/railroad.sm --property '{text}'"))
    };
    assert_eq!(
        query("P=? [ ◇≤60 “crash” ∧ ¬(gate≠0 ∨ car≥9) ]"),
        query("P=? [ F<=60 \"crash\" & !(gate!=0 | car>=9) ]")
    );
}
