//! Bad input gets its place and its cause, and never a panic.

use wherefore_program::interpret::{Halt, transcript};

use crate::lower;

#[test]
fn a_message_has_the_line_and_the_cause() {
    let mut unclear = Vec::new();
    for (text, cause) in [
        ("int main() { return x; }", "`x`"),
        ("int main() { int a = 1 return a; }", "expected `;`"),
        ("int main() { goto nowhere; }", "`nowhere`"),
        ("int main() { break; }", "not inside a loop"),
        ("int main() { 1 = 2; }", "assign"),
        ("struct s { int a; } v; int main() { return v.b; }", "`b`"),
        ("int f(int a) { return a; } int main() { return f(1, 2); }", "argument"),
        ("int main() { switch (1) { case 1: case 1:; } }", "case"),
        ("int main() { int a; int a; }", "`a`"),
        ("int main() { /* open", "comment"),
        ("#include \"absent.h\"", "absent.h"),
        ("#if 1", "`#endif`"),
        ("#error stop here", "stop here"),
    ] {
        let message = lower(&format!("\n{text}\n")).err().unwrap_or_default();
        unclear.extend(
            (!message.contains("test.c:2:") || !message.lines().next().unwrap().contains(cause))
                .then(|| format!("{text}\n{message}")),
        );
    }
    assert!(unclear.is_empty(), "{}", unclear.join("\n"));
}

#[test]
fn what_is_not_modelled_ends_the_run_by_name() {
    for (body, construct) in [
        ("long double d = 1.5; return d > 1;", "long double"),
        ("return atexit(0);", "`atexit`"),
        ("return *(char *)main;", "function"),
        ("union { long double d; char c; } u; u.d = 1; return u.c;", "long double"),
    ] {
        let halt = transcript(&lower(&format!("int main() {{ {body} }}")).unwrap(), &[]).halt;
        assert!(
            matches!(&halt, Halt::Unsupported(what) if what.contains(construct)),
            "{body}: {halt:?}"
        );
    }
}

#[test]
fn nesting_has_a_limit() {
    let deep = 2 * wherefore_c::MAX_NESTING;
    let message =
        lower(&format!("int x = {}1{};", "(".repeat(deep), ")".repeat(deep))).unwrap_err();
    assert!(message.lines().next().unwrap().contains("nest"), "{message}");
}

#[test]
fn damaged_programs_cause_no_panic() {
    let (rng, mut refused) = (&mut fastrand::Rng::with_seed(1), 0);
    for text in [include_str!("programs/control.c"), include_str!("programs/memory.c")].repeat(400)
    {
        let mut words: Vec<_> = text.split_inclusive(|it: char| !it.is_alphanumeric()).collect();
        let (at, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
        words[at] = if rng.bool() { "" } else { words[other] };
        refused += usize::from(lower(&words.concat()).is_err());
    }
    assert!((100..800).contains(&refused), "{refused}");
}
