//! Each condition of the definition of a cause.

use std::collections::BTreeSet;

use wherefore_explore::Order;
use wherefore_system::explanation::{Cause, Explanation};

use crate::model::Table;
use crate::oracle::{Listed, Pairs, counts, matches, pairs_of_cause, pairs_of_word};
use crate::{STEPS, explained};

const LENGTH: usize = 6;

/// How often the hard cases came up.
#[derive(Debug, Default)]
struct Met {
    splits: usize,
    absences: usize,
    repeats: usize,
    further: usize,
    incomplete: usize,
}

#[test]
fn causes_meet_the_definition_on_random_models() {
    let mut met = Met::default();
    for seed in 0..2000 {
        let model = Table::random(seed);
        let order = if seed % 5 == 0 { Order::Depth } else { Order::Breadth };
        let (explanation, traces) =
            (explained(&model, |question| question.order = order), model.traces(LENGTH));
        let check = || {
            assert!(explanation.causes.iter().all(|cause| cause.verified));
            if explanation.all_minimal_found {
                check_counts_and_order(&explanation, &traces, &mut met);
            }
            explanation
                .causes
                .iter()
                .for_each(|cause| check_absences(&model, cause, &traces, &mut met));
            check_completeness(&model, &explanation, &traces, &mut met);
            check_probabilities(&model, &explanation);
        };
        let formulas: Vec<&str> =
            explanation.causes.iter().map(|cause| cause.ascii.as_str()).collect();
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).is_ok(),
            "seed {seed}: {formulas:?}\n{model:?}"
        );
    }
    assert!(
        [met.splits, met.absences, met.repeats, met.further, met.incomplete]
            .iter()
            .all(|&count| count > 50),
        "{met:?}"
    );
}

fn check_counts_and_order(explanation: &Explanation, traces: &[Listed], met: &mut Met) {
    let bad: BTreeSet<[usize; 4]> =
        traces.iter().filter(|trace| trace.is_bad).map(|trace| counts(&trace.word)).collect();
    let is_minimal = |own: &&[usize; 4]| {
        !bad.iter().any(|other| other != *own && (0..4).all(|event| other[event] <= own[event]))
    };
    let expected: BTreeSet<[usize; 4]> = bad.iter().filter(is_minimal).copied().collect();
    let minimal =
        || explanation.causes.iter().filter(|cause| cause.minimal && cause.events.len() <= LENGTH);
    assert_eq!(
        minimal().map(|cause| counts(&cause.events.concat())).collect::<BTreeSet<_>>(),
        expected
    );
    for vector in expected {
        let orders = |is_bad| {
            traces
                .iter()
                .filter(move |it| it.is_bad == is_bad && counts(&it.word) == vector)
                .map(|it| pairs_of_word(&it.word))
        };
        let common = orders(true).reduce(|a, b| &a & &b).unwrap();
        let found: Vec<Pairs> = minimal()
            .filter(|cause| counts(&cause.events.concat()) == vector)
            .map(pairs_of_cause)
            .collect();
        if orders(false).any(|good| common.is_subset(&good)) {
            met.splits += 1;
            assert!(found.len() > 1 && found.iter().all(|order| common.is_subset(order)));
            assert!(orders(true).all(|trace| found.iter().any(|order| order.is_subset(&trace))));
        } else {
            assert_eq!(found, [common]);
        }
        met.repeats += usize::from(vector.iter().any(|&count| count > 1));
    }
}

fn check_absences(model: &Table, cause: &Cause, traces: &[Listed], met: &mut Met) {
    assert!(traces.iter().all(|trace| trace.is_bad || !matches(cause, &trace.word)));
    assert_eq!(model.good_match(cause), None);
    assert!(
        model.ends_in_hazard(&cause.example.events.concat())
            && matches(cause, &cause.example.events.concat())
    );
    for dropped in 0..cause.absent.len() {
        let mut weaker = cause.clone();
        weaker.absent.remove(dropped);
        assert!(model.good_match(&weaker).is_some(), "{:?} can be dropped", cause.absent[dropped]);
        met.absences += 1;
    }
}

fn check_completeness(model: &Table, explanation: &Explanation, traces: &[Listed], met: &mut Met) {
    let is_explained = |word: &str| explanation.causes.iter().any(|cause| matches(cause, word));
    let shortest = traces
        .iter()
        .filter(|it| it.ends_in_hazard && !is_explained(&it.word))
        .map(|it| it.word.len())
        .min();
    let example =
        explanation.unexplained.as_ref().map(|rest| rest.example.as_ref().unwrap().events.concat());
    assert_eq!(explanation.complete, example.is_none());
    assert_eq!(example.as_ref().map(String::len).filter(|&length| length <= LENGTH), shortest);
    assert!(example.is_none_or(|word| model.ends_in_hazard(&word) && !is_explained(&word)));
    for cause in explanation.causes.iter().filter(|cause| !cause.minimal) {
        let [own, extended] = [cause, &explanation.causes[cause.extends.unwrap()]]
            .map(|it| counts(&it.events.concat()));
        assert!((0..4).all(|event| extended[event] <= own[event]));
        met.further += 1;
    }
    met.incomplete += usize::from(!explanation.complete);
}

fn check_probabilities(model: &Table, explanation: &Explanation) {
    let Some(total) = explanation.probability.first() else { return };
    let agrees = |value: f64, accepts: &dyn Fn(&str) -> bool| {
        assert!((value - model.probability(0, "", STEPS, accepts)).abs() < 1e-9)
    };
    let matching =
        |word: &str| explanation.causes.iter().filter(|cause| matches(cause, word)).count();
    agrees(total.value, &|_| true);
    agrees(
        explanation.unexplained.as_ref().map_or(0.0, |rest| rest.probability[0].value),
        &|word| matching(word) == 0,
    );
    for cause in &explanation.causes {
        agrees(cause.probability[0].value, &|word| matches(cause, word));
        agrees(cause.probability[0].exclusive.unwrap(), &|word| {
            matches(cause, word) && matching(word) == 1
        });
    }
}

#[test]
fn a_limit_on_causes_gives_the_smallest_and_says_so() {
    let mut cut = 0;
    for model in (0..300).map(Table::random) {
        let sizes = |it: &Explanation| {
            it.causes
                .iter()
                .filter(|cause| cause.minimal)
                .map(|cause| cause.events.len())
                .collect::<Vec<_>>()
        };
        let (all, one) = (
            sizes(&explained(&model, |_| {})),
            explained(&model, |question| question.max_causes = 1),
        );
        assert_eq!(sizes(&one), Vec::from_iter(all.iter().copied().min()));
        assert_eq!((one.all_minimal_found, one.limit.is_none()), (all.len() <= 1, all.len() <= 1));
        cut += usize::from(all.len() > 1);
    }
    assert!(cut > 50);
}
