//! Bad input gets an error with its place.

use crate::{random, try_load};

#[test]
fn refusals_name_the_cause_and_its_place() {
    let cases = [
        ("init { c_code { x++; } }", "embedded C", "c_code"),
        ("byte count; init { cuont++ }", "no variable", "cuont"),
        ("init { goto nowhere }", "no label", "nowhere"),
        ("init { skip; break }", "in no loop", "break"),
        ("byte x; init { x!1 }", "not a channel", "x"),
        ("byte x, x; init { skip }", "declared twice", "x"),
        ("byte n; byte a[n]; init { skip }", "must be a constant", "n"),
        ("init { L: goto L }", "loop with no statement", "goto"),
        ("inline f() { f() } init { f() }", "nested more than", "f"),
        ("proctype P() { skip } init { run P(1) }", "0 parameters", "P"),
        ("init { skip } ltl { <> init@gone }", "no such label", "gone"),
        ("init { pc_value(0) > 1 }", "not supported", "pc_value"),
        ("int a[1000000]; init { skip }", "more than", "a"),
        ("chan c; byte x; init { x = 1 + c }", "no arithmetic", "c"),
        ("chan c; init { c = 5 }", "variable's type", "5"),
        ("mtype:a = { p }; mtype:b = { q }; mtype:a v; init { v = q }", "variable's type", "q"),
        ("byte a[2]; init { a = 1 }", "needs an index", "a"),
        ("init { if :: else :: else fi }", "more than one `else`", "if"),
        ("init { goto L; d_step { skip; L: skip } }", "into a d_step", "L"),
        ("proctype P(byte a = 3) { skip } init { run P(1) }", "no initial value", "a"),
        ("typedef T { bit b, b }; init { skip }", "declared twice", "b"),
        ("inline f() { skip } inline f() { false } init { f() }", "declared twice", "f"),
        ("init { byte i; i++; byte a[2] = { i, i } }", "only constants", "a"),
        ("init { byte i; select(i : 5 .. 3) }", "range is empty", "select"),
        ("init { { bit t; skip }; { bit t; skip }; t = 1 }", "several blocks", "t"),
        ("proctype P() { skip } init { bit b; b = b && run P() }", "conditional part", "b"),
        ("init { skip skip }", "expected `;`", "skip"),
    ];
    let check = move || {
        for (text, cause, place) in cases {
            let Err((error, sources)) = try_load(text) else { panic!("{text} is accepted") };
            assert!(
                error.message().contains(cause) && sources.text(error.span) == place,
                "{}",
                error.render(&sources)
            );
        }
    };
    std::thread::Builder::new()
        .stack_size(wherefore_system::STACK_BYTES)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_model_with_a_piece_cut_out_is_read_or_refused_without_a_panic() {
    let mut refused = 0;
    for seed in 0..2000 {
        let (mut text, mut random) = (random::model(seed, false), fastrand::Rng::with_seed(seed));
        let start = random.usize(..text.len());
        text.replace_range(start..text.len().min(start + random.usize(1..30)), " ");
        refused += usize::from(try_load(&text).is_err());
    }
    assert!((1000..2000).contains(&refused), "{refused}");
}
