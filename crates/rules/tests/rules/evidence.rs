//! The checks of evidence refuse what is false.

use wherefore_rules::replay_stored;
use wherefore_system::{Budget, Trace, Verdict};

use crate::{Case, looping};

/// Why the last property's trace no longer shows that violation once it is spoilt.
fn refusal(case: &Case, spoil: impl Fn(&mut Trace)) -> String {
    let ((system, properties), mut trace) =
        (case.load(), case.check().pop().unwrap().trace.unwrap());
    let replay = |trace: &Trace| {
        let property = properties.last().unwrap();
        wherefore_report::Finding::from(
            replay_stored(&system, property, trace, &Budget::unlimited()).unwrap(),
        )
    };
    assert_eq!(replay(&trace).trace.as_ref(), Some(&trace));
    spoil(&mut trace);
    let finding = replay(&trace);
    match finding.verdict.unwrap() {
        Verdict::Holds => finding.method.unwrap(),
        Verdict::Unknown => finding.reason.unwrap(),
        Verdict::Violated => finding.description.unwrap(),
    }
}

#[test]
fn a_trace_must_reach_its_error() {
    let text = looping(
        "int n;",
        "if (input == 1) n++; if (input == 2) { early: assert(0); } if (n == 2) { late: assert(0); }",
    );
    let case = Case::of(&text, &[]);
    assert!(refusal(&case, |trace| _ = trace.steps.pop()).contains("does not violate"));
    assert!(
        refusal(&case, |trace| trace.steps[1].inputs[0].value = "2".into())
            .contains("now reaches early")
    );
    assert!(
        refusal(&case, |trace| trace.steps[0].inputs[0].value = "2".into())
            .contains("now reaches early")
    );
    assert!(
        refusal(&case, |trace| trace.steps[0].inputs[0].value = "x".into()).contains("cannot read")
    );
}

#[test]
fn a_lasso_must_come_back_and_violate_its_formula() {
    let text = looping(
        "int n;",
        "if (input == 1) n = (n + 1) % 3; if (input == 2 && n == 0) puts(\"26\");",
    );
    let case = Case::of(&text, &["G F iA -> F oZ"]);
    assert!(
        refusal(&case, |trace| trace.loop_start = Some(trace.steps.len() - 1))
            .contains("does not come back")
    );
    assert!(refusal(&case, |trace| trace.loop_start = Some(99)).contains("no step"));
    assert!(
        refusal(&case, |trace| trace
            .steps
            .iter_mut()
            .for_each(|it| it.inputs[0].value = "2".into()))
        .contains("no longer fails")
    );
}

#[test]
fn a_recurrent_set_must_be_entered_kept_and_uniform() {
    let text = looping("int x = 1;", "x = (x * 31 + 7) % 1000003; puts(x >= 0 ? \"25\" : \"26\");");
    let case = Case::of(&text, &["F oZ"]);
    assert!(refusal(&case, |trace| trace.recurrent_set[0].min = 900_000).contains("outside"));
    assert!(
        refusal(&case, |trace| trace.recurrent_set[0].max = 500_000).contains("does not come back")
    );
    assert!(refusal(&case, |trace| trace.recurrent_set[0].min = -100).contains("differs"));
    assert!(refusal(&case, |trace| trace.recurrent_set.clear()).contains("does not come back"));
}
