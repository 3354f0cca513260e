//! Submissions and their marks.

use serde_json::json;

use crate::Desk;

#[test]
fn a_submission_has_the_known_answers_with_full_confidence() {
    let desk = Desk::new();
    desk.run("generate g.c --errors 10 --properties 5");
    desk.run("check g.c --properties g-properties.txt --submission s.csv --json r.json");
    let known = desk.read("g-answers.csv");
    let rows = known.lines().skip(1).map(|row| {
        let (id, verdict) = row.split_once(',').unwrap();
        let (kind, number) = id.split_once('_').unwrap();
        let (offset, yes) = if kind == "ltl" { (61, "holds") } else { (0, "violated") };
        format!(
            "{},{},9\n",
            number.parse::<u32>().unwrap() + offset,
            if verdict == yes { "yes" } else { "no" }
        )
    });
    assert_eq!(desk.read("s.csv"), rows.collect::<String>());
    assert_eq!(desk.json("score r.json s.csv", 0)["score"], 15 * 9);
    assert_eq!(desk.json("score s.csv g-answers.csv", 0)["score"], 15 * 9);
    desk.run("check g.c --submission later.csv --problem 12");
    assert!(desk.read("later.csv").starts_with("12,0,"));
    assert_eq!(desk.json("score later.csv later.csv", 0)["right"], 10);
}

#[test]
fn a_wrong_answer_loses_twice_its_confidence() {
    let desk = Desk::new();
    desk.write("answers.csv", "index;answer;confidence\n0;yes;9\n1;yes;4\n2;no;0\n61;no;3\n");
    desk.write("prose.txt", "error_0 reachable via input sequence\n[A]\nAll other errors unreachable\nFormula: F oZ\nFormula is not satisfied!\n");
    let expected = json!({"score": 9 - 8 + 3, "maximum": 36, "right": 2, "wrong": ["error_1"], "unanswered": 1, "unmarked": 0});
    assert_eq!(desk.json("score answers.csv prose.txt", 1), expected);
    desk.write("sheet.csv", "Is it reachable?\n;0;yes;9;\n;1;yes;4;\n;;;;\n;2;no;0;\n;61;no;3;\n");
    assert_eq!(desk.json("score sheet.csv prose.txt", 1), expected);
    for (rows, place) in [
        ("0,yes,9\n1,yes,10", ":2"),
        ("O,yes,9\n1,yes,9", ":1"),
        ("0,yes,9\n1,yes,", ":2"),
        ("0,yes,\n1,no,", ":1"),
        ("error_0,holds.\nerror_1,holds", ":1"),
    ] {
        desk.write("bad.csv", rows);
        assert!(desk.refusal("score bad.csv prose.txt").contains(&format!("bad.csv{place}")));
    }
}
