//! Small models whose answers follow from the language's definition.

use wherefore_promela::Reduction;

use crate::load;

/// Each runs to its end through assertions that hold.
const SELF_CHECKING: [&str; 14] = [
"typedef T { chan c }; byte fixed = 3; init { T t; t.c = 0; fixed == 3; assert(fixed > 2) }",
"chan c = [1] of { bit, bit }; init { bit b; if :: c?b :: else fi; assert(!b) }",
    "init { byte b = 255; short s = 32767; bit t; unsigned u : 3 = 7; b++; s++; t = 2; u++;
       assert(b == 0 && s == -32768 && t == 0 && u == 0 && -7 / 2 == -3 && -7 % 2 == -1 && 1 << 2 + 1 == 8) }",
    "mtype = { a, b }; mtype = { c }; mtype:size = { big }; init { assert(b == 1 && a == 2 && c == 3 && big == 1) }",
    "typedef In { byte v[2] = 7 }; typedef Out { In in[2]; short s = -1 }; chan c = [1] of { Out };
     init { Out p, q; p.in[1].v[0] = 3; c!p; c?q; assert(q.in[1].v[0] == 3 && q.in[1].v[1] == 7 && q.s == -1) }",
    "chan c = [3] of { byte, byte }; init { byte x; c!!2,0; c!!1,5; c!!1(4); c??2,x; c?<1,x>; assert(x == 4 && len(c) == 2);
       c?[1,4]; !c?[1,5]; c??[1,5]; c?_,eval(x); nempty(c) && nfull(c) }",
    "byte a[3] = { 4, 5, 6 }; init { byte i, sum; for (i in a) { sum = sum + a[i] }\n for (i : 1..2) { sum++ }\n assert(sum == 17) }",
    "inline twice(v) { byte t = v; again: t--; v++; if :: t > 0 -> goto again :: else fi }
     inline next(v) { return v + 1 }\n init { byte x = 2; twice(x); twice(x); x = next(x); assert(x == 9) }",
    "proctype Echo(chan back; byte n) { back!n + _pid }
     init { chan c = [0] of { byte }; byte p, v; p = run Echo(c, 5); c?v; assert(v == 5 + p); _nr_pr == 1 }",
    "init { byte x; { do :: x++ od } unless { x == 3 }; assert(x == 3); d_step { if :: x = 1 :: x = 2 fi }; assert(x == 1) }",
    "byte x; active proctype A() { timeout; assert(x == 2) }\n active proctype B() { x++; x++ }",
    "byte x; active proctype Low() { assert(x == 2) }\n active proctype High() priority 5 { x++; x++; end: false }",
    "byte x; active proctype A() provided (x == 2) { assert(x == 2 && !enabled(1)) }\n active proctype B() { x++; x++; end: false }",
    "active proctype A() { byte v; v = 3; end: false }\n init { A@end; assert(A[0]:v == 3)\n -1\n !false }",
];

#[test]
fn self_checking_models_pass_and_their_assertions_are_reached() {
    for text in SELF_CHECKING {
        let loaded = load(text);
        assert!(loaded.holds("assertions") && loaded.holds("end-states"), "{text}");
        assert!(!load(&text.replace("assert(", "assert(false && ")).holds("assertions"), "{text}");
    }
}

#[test]
fn the_braces_of_a_main_sequence_are_a_state_only_under_a_label() {
    // The counts are pan's.
    for (label, states) in [("", 9), ("L:", 10)] {
        let text = format!(
            "chan c = [1] of {{ bit }}; active proctype P() {{ byte x; top: x = 1;
             {label} {{ do :: c!0 :: break od; x > 0 }} unless {{ c?1 }}; x = x; goto top }}"
        );
        assert_eq!(load(&text).check("end-states", Reduction::None, false).states, states);
    }
}

#[test]
fn a_deadlock_names_the_line_of_the_statement_inside_an_inline() {
    let text = "bit free;\ninline take() {\n  free == 1\n}\ninit { skip;\n  take() }";
    let end = load(text).check("end-states", Reduction::None, false).violation.unwrap().end;
    assert!(end.as_ref().unwrap().contains("line 3"), "{end:?}");
}

#[test]
fn a_statement_without_meaning_is_a_failure_that_says_why() {
    let cases = [
        ("byte a[2]; init { byte i = 2; a[i] == 0 }", "index"),
        ("init { byte z; z = 1 / z }", "divided by zero"),
        ("init { chan c; c!1 }", "channel does not exist"),
        ("chan c = [1] of { bit }; init { c!1,1 }", "number of fields"),
        ("chan c = [0] of { bit }; init { c?[1] }", "cannot be polled"),
        ("init { byte x; d_step { x++; x == 0 } }", "blocks inside a d_step"),
    ];
    for (text, cause) in cases {
        let found = load(text).check("assertions", Reduction::OwnChannels, false);
        assert!(found.violation.unwrap().end.unwrap().contains(cause) && found.is_cut, "{text}");
    }
}

#[test]
fn an_endless_atomic_loop_is_noticed_but_a_long_one_is_not() {
    let is_cut = |body| {
        load(&format!("int i; init {{ atomic {{ {body} }} }}"))
            .check("end-states", Reduction::None, false)
            .is_cut
    };
    assert!(is_cut("do :: i = (i + 1) % 5000 od") && is_cut("do :: i = 1 :: i = 2 :: break od"));
    assert!(!is_cut("do :: i < 5000 -> if :: i++ :: i = i + 1 fi :: else -> break od"));
}

#[test]
fn fairness_rules_out_starvation_only_when_it_is_asked_for() {
    let loaded = load(
        "bit done, b; active proctype Busy() { do :: b = !b od }\n active proctype Once() { done = 1 }
         ltl finishes { <> done }",
    );
    let holds =
        |is_fair| loaded.check("finishes", Reduction::OwnChannels, is_fair).violation.is_none();
    assert!(!holds(false) && holds(true));
}

#[test]
fn a_run_that_ends_repeats_its_last_state_except_for_progress() {
    let loaded = load(
        "byte x; init { atomic { x = 1; x = 2 }; accept: false }
         ltl rests { <>[] (x == 2) } ltl moves { []<> (x == 0) } ltl unseen { [] (x != 1) } ltl step { X (x == 2) }
         never stays { do :: skip :: x == 2 -> break od; accept: do :: x == 2 od }
         never reaches { do :: x == 0 :: x == 2 -> break od }
         never asserts { do :: assert(x < 2) od }
         never blocks { x == 1 }",
    );
    let ids = [
        "rests",
        "moves",
        "unseen",
        "step",
        "acceptance",
        "non-progress",
        "stays",
        "reaches",
        "asserts",
        "blocks",
    ];
    assert_eq!(
        ids.map(|id| loaded.holds(id)),
        [true, false, true, true, false, true, false, false, false, true]
    );
}

#[test]
fn cycles_are_judged_by_their_labels() {
    let loaded = load("bit b; init { do :: b = !b; accept: skip :: b -> progress: skip od }");
    assert!(!loaded.holds("acceptance") && !loaded.holds("non-progress"));
    let loaded = load("bit b; init { accept: b = 1; do :: b = !b; progress: skip od }");
    assert!(loaded.holds("acceptance") && loaded.holds("non-progress"));
}

#[test]
fn a_trace_shows_messages_and_changes_and_only_its_own_run_is_a_violation() {
    let loaded = load(
        "mtype = { ping }; chan c = [0] of { mtype, byte };\nactive proctype A() { c!ping,7 }
         active proctype B() { byte v; c?ping,v; if :: skip -> false :: skip -> assert(v == 0) fi }",
    );
    let trace = loaded.check("assertions", Reduction::OwnChannels, false).violation.unwrap();
    let outputs: Vec<_> = trace.steps.iter().flat_map(|step| &step.outputs).collect();
    assert_eq!(outputs, ["c!ping,7", "c?ping,7"]);
    let (second, change) = (&trace.steps[1], &trace.steps[1].changes[0]);
    assert_eq!((second.actor.as_deref(), &*change.variable, &*change.value), (Some("B"), "v", "7"));
    assert_eq!(change.scope.as_deref(), Some("B"));
    let replay = |id, trace| {
        let outcome = loaded.model.replay(loaded.property(id), trace, false, &loaded.sources);
        outcome.ok().map(|violation| violation.is_some())
    };
    let [mut short, mut swapped] = [(); 2].map(|()| trace.clone());
    short.steps.pop();
    swapped.steps.swap(0, 2);
    assert_eq!(
        [replay("assertions", &trace), replay("non-progress", &trace)],
        [Some(true), Some(false)]
    );
    assert_eq!([replay("assertions", &short), replay("assertions", &swapped)], [Some(false), None]);
}

#[test]
fn a_process_has_its_variables_from_its_start_to_its_end() {
    let loaded = load(
        "proctype W(byte n) { n++ } init { byte n = 1; run W(4); _nr_pr == 1; n++; assert(false) }",
    );
    let trace = loaded.check("assertions", Reduction::None, false).violation.unwrap();
    let changes = trace.steps.iter().flat_map(|step| &step.changes);
    let changes: Vec<_> = changes.map(|it| (it.scope.as_deref().unwrap(), &*it.value)).collect();
    assert_eq!(changes, [("W[1]", "4"), ("W[1]", "5"), ("init", "2")]);
    assert_eq!(trace.steps[2].ended_scopes, ["W[1]"]);
}

#[test]
fn a_safety_violation_ends_at_the_step_that_breaks_the_formula() {
    let loaded = load(
        "byte x; init { byte y; do :: x = (x + 1) % 4; y = 1; y = 0 od } ltl f { [] (x < 2) && []<> (x == 0) }",
    );
    for reduction in [Reduction::None, Reduction::OwnChannels] {
        let trace = loaded.check("f", reduction, false).violation.unwrap();
        assert_eq!((trace.steps.len(), trace.breaking_step, trace.loop_start), (4, Some(3), None));
    }
}

/// The verdicts are pan's, but for the labels at the start of a block, which Spin refuses.
#[test]
fn the_corners_of_the_language_are_as_in_spin() {
    let cases = [
        (
            "byte x; proctype P() priority 5 { x = 1 } init { run P(); assert(x) }",
            "assertions",
            false,
        ),
        (
            "byte x; proctype P() { x = 1 } init { run P() priority 3; assert(x) }",
            "assertions",
            true,
        ),
        ("proctype P() { skip } init { assert(run P() + 1 == 2) }", "assertions", true),
        ("init { set_priority(0, 0) }", "assertions", false),
        (
            "init { set_priority(5, 2); _priority = 0; assert(get_priority(7) == 0) }",
            "assertions",
            true,
        ),
        (
            "typedef J { byte r = 3 }; proctype W(J j) { assert(!j.r) } init { J j; j.r = 0; run W(j) }",
            "assertions",
            true,
        ),
        ("active D_proctype P() { byte x; if :: x == 0 :: x = 2 fi }", "assertions", false),
        ("active D_proctype P() { byte x; if :: x == 0 :: x == 1 :: else fi }", "assertions", true),
        (
            "chan c = [0] of { bit }; active proctype A() { c!1 } init { bit b; c?<b> }",
            "assertions",
            false,
        ),
        ("proctype P() { end: false } init { end: do :: run P() od }", "assertions", false),
        ("bit p = 1, q; init { d_step { p = 0; q = 1 } } ltl f { [] p U q }", "f", false),
        ("byte i, a[2]; init { i = 2 } ltl f { [] (i < 2 -> a[i] == 0) }", "f", true),
        (
            "bit x; init { x = 1 } never { do :: atomic { !x; x } -> break :: skip od }",
            "never",
            true,
        ),
        ("bit x; init { x = 1; accept: end: !x }", "acceptance", false),
        ("bit x; init { x = 1; atomic { end: !x; x = 0 } }", "end-states", true),
        ("inline f() { L: skip } init { skip; f() } ltl g { [] !init@L }", "g", false),
    ];
    for (text, id, holds) in cases {
        assert_eq!(load(text).holds(id), holds, "{text}");
    }
}
