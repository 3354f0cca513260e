//! Proofs about whole arrays of any size, each beside a planted bug that must be found.

use std::time::Duration;

use wherefore_prover::{Engine, Outcome};

use crate::{Subject, has_z3};

/// The program holds with the first text for `BUG`, and fails with the second.
#[track_caller]
fn check(body: &str, [right, wrong]: [&str; 2]) {
    let outcome = |part, engine| {
        let text = format!(
            "int any(void); int main() {{ int n = any(); if (n < 2 || n > 9999) return 0; {} }}",
            body.replace("BUG", part)
        );
        Subject::new(&text)
            .only("assert")
            .prove(engine, Duration::from_secs(120))
            .unwrap()
            .remove(0)
    };
    if has_z3() {
        let proved = outcome(right, Some(Engine::Induction));
        assert!(matches!(proved, Outcome::Holds(_)), "{proved:?} for {body}");
        assert!(matches!(outcome(wrong, None), Outcome::Violated(..)), "{body}");
    }
}

#[test]
fn a_reduction_survives_a_rotation() {
    for step in ["r += a[i] > 3", "r ^= a[i]", "r |= a[i]", "if (a[i] > r) r = a[i]"] {
        let reduce = format!("r = 0; for (int i = 0; i < n; i++) {step};");
        let body = format!(
            "int a[n], r; for (int i = 0; i < n; i++) a[i] = any(); {reduce} int before = r;
            int first = a[0]; for (int i = 0; i < n - 1; i++) a[i] = a[i + 1]; a[n - 1] = BUG;
            {reduce} assert(r == before);"
        );
        check(&body, ["first", "0"]);
    }
}

#[test]
fn a_running_total_is_the_sum_of_a_matrix() {
    let body = "int a[n][n]; long long total = 0, sum = 0;
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { a[i][j] = any(); total += a[i][j]; }
        for (int i = 0; i < n; i++) for (int j = BUG; j < n; j++) sum += a[i][j];
        assert(sum == total);";
    check(body, ["0", "1"]);
}

#[test]
fn three_dimensions_are_filled() {
    let nest =
        "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)";
    let body = format!("int a[n][n][n]; {nest} a[i][j][k] = BUG; {nest} assert(a[i][j][k] == j);");
    check(&body, ["j", "k"]);
}

#[test]
fn a_string_is_copied_up_to_its_end() {
    let body = "char from[n], to[n]; for (int i = 0; i < n; i++) from[i] = any(); from[n - 1] = 0;
        int i = 0; for (; from[i]; i++) to[i] = from[i]; to[i] = BUG;
        for (int k = 0; k < n; k++) { assert(to[k] == from[k]); if (!from[k]) break; }";
    check(body, ["0", "1"]);
}

#[test]
fn the_end_of_a_search_outlasts_its_counter() {
    let body = "char from[n], to[n]; int i; for (i = 0; i < n; i++) from[i] = any();
        for (i = 0; i < BUG && from[i]; i++) to[i] = from[i];
        for (i = 0; i < n && from[i]; i++) assert(to[i] == from[i]);";
    check(body, ["n", "n - 1"]);
}
