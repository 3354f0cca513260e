//! Random models against the oracle.

use std::collections::BTreeSet;

use wherefore_faults::{Method, Period, Question};
use wherefore_system::safety::{Basis, Halved, Measure};
use wherefore_testing::seeds;

use crate::oracle::{self, Asked, Set};
use crate::random::RandomModel;
use crate::{analysed, assert_close};

const MEASURES: [Measure; 4] = [Measure::Reach, Measure::At, Measure::Average, Measure::Frequency];

fn sorted(set: &[String]) -> Set {
    let mut set = set.to_vec();
    set.sort();
    set
}

fn asked(model: &RandomModel, seed: u64) -> Asked<'static> {
    let is_plain = |action: &crate::random::Action| !action.name.ends_with("_fails");
    let test = model
        .actions
        .iter()
        .position(is_plain)
        .filter(|_| (seed / 4).is_multiple_of(3))
        .map(|it| (it, 0.75));
    Asked { measure: MEASURES[seed as usize % 4], end: 2.0, test, scale: &|_| 1.0, least: &[] }
}

fn ask(question: &mut Question<'_>, model: &RandomModel, asked: Asked<'_>) {
    let period = |(action, period): (usize, f64)| Period {
        event: model.actions[action].name.clone(),
        period,
        first: period,
    };
    question.faults = model.patterns();
    question.measure = asked.measure;
    question.times = vec![Some(asked.end)];
    question.periods = Vec::from_iter(asked.test.map(period));
}

#[test]
fn cut_sets_and_the_factored_tree_are_those_of_brute_force() {
    let (mut sets, mut repeats) = (0, 0);
    for seed in seeds(400) {
        let model = RandomModel::new(seed, 1.0);
        let (text, expected) = (model.text(), oracle::cut_sets(&model));
        // Without a condition the states are listed, as for a model that has no commands.
        for has_condition in [true, false] {
            let (explanation, safety) = analysed(&text, |question| {
                question.faults = model.patterns();
                question.settings.listed = 1000;
                question.condition = question.condition.take().filter(|_| has_condition);
            });
            let found = BTreeSet::from_iter(explanation.cut_sets.iter().map(|set| sorted(set)));
            assert_eq!(found, expected, "seed {seed}\n{text}");
            assert_eq!(oracle::cut_sets_of_tree(&safety.tree), expected, "seed {seed}\n{text}");
            let sizes = (1..=expected.iter().map(Vec::len).max().unwrap_or(0))
                .map(|size| expected.iter().filter(|set| set.len() == size).count().to_string());
            assert_eq!(crate::counts(&safety), Vec::from_iter(sizes), "seed {seed}");
            assert!(
                explanation.all_minimal_found && explanation.causes.iter().all(|it| it.verified),
                "seed {seed}\n{text}"
            );
        }
        sets += expected.len();
        repeats += expected.iter().filter(|set| set.windows(2).any(|it| it[0] == it[1])).count();
    }
    println!("{sets} cut sets, {repeats} with repeats");
    assert!(sets > 0 && repeats > 0);
}

#[test]
fn exact_figures_and_importance_are_those_of_brute_force() {
    let mut compared = 0;
    for seed in seeds(120) {
        let model = RandomModel::new(seed, 0.3);
        let (text, asked) = (model.text(), asked(&model, seed));
        let (explanation, safety) = analysed(&text, |question| ask(question, &model, asked));
        let (context, nominal) = (format!("seed {seed}\n{text}"), oracle::figure(&model, asked));
        assert_close(explanation.probability[0].value, nominal, 1e-6, &context);
        for set in safety.listed.iter().take(4) {
            let only = |name: &str| f64::from(set.faults.iter().any(|it| it == name));
            let expected =
                oracle::figure(&model, Asked { scale: &only, least: &set.faults, ..asked });
            assert_close(
                set.probability[0].value,
                expected,
                1e-6,
                &format!("{:?} {context}", set.faults),
            );
        }
        let assert_near = |found: f64, expected: f64, what: &str| {
            assert!(
                (found - expected).abs() < 2e-4 * expected.abs().max(1.0),
                "{found} for {expected}: {what} {context}"
            );
        };
        for fault in safety.faults.iter().map(|it| &it.name).filter(|_| nominal > 0.0) {
            let ratio = |factor: f64| {
                let scale = |name: &str| if name == fault { factor } else { 1.0 };
                oracle::figure(&model, Asked { scale: &scale, ..asked }) / nominal
            };
            let importance = safety.importance.get(fault).cloned().unwrap_or_default();
            let saves =
                safety.improvements.iter().find(|it| it.event == *fault).map_or(0.0, |it| it.saves);
            assert_eq!(importance.basis, Basis::Exact);
            assert_near(importance.fussell_vesely, 1.0 - ratio(0.0), fault);
            assert_near(importance.sensitivity, (ratio(1.00001) - 1.0) * 1e5, fault);
            assert_near(saves, 1.0 - ratio(0.5), fault);
            compared += 1;
        }
        for improvement in safety.improvements.iter().filter(|it| it.halved == Halved::Period) {
            let test = asked.test.map(|(action, period)| (action, period / 2.0));
            assert_near(
                improvement.saves,
                1.0 - oracle::figure(&model, Asked { test, ..asked }) / nominal,
                "the period",
            );
        }
    }
    println!("{compared} faults");
    assert!(compared > 0);
}

#[test]
fn bounds_enclose_the_figure() {
    let mut partial = 0;
    for seed in seeds(120).filter(|seed| seed % 4 != 3) {
        let model = RandomModel::new(seed, 0.05);
        let (text, asked) = (model.text(), asked(&model, seed));
        let (explanation, _) = analysed(&text, |question| {
            ask(question, &model, asked);
            question.settings.method = Some(Method::Bounds);
            question.settings.accuracy = 0.5;
        });
        let (chance, expected) = (explanation.probability[0], oracle::figure(&model, asked));
        assert!(
            chance.value <= expected * 1.000_001 && expected <= chance.upper() * 1.000_001,
            "{chance:?} {expected} seed {seed}\n{text}"
        );
        partial += usize::from(chance.at_most.is_some());
    }
    println!("{partial} with states left out");
    assert!(partial > 0);
}

#[test]
fn intervals_cover_the_figure_as_often_as_they_claim() {
    let (mut figures, mut shares) = (Vec::new(), Vec::new());
    for seed in seeds(160) {
        let (method, rarity) = if seed % 5 == 0 {
            (Method::PlainSimulation, 0.5)
        } else {
            (Method::Simulation, [0.1, 1e-3, 1e-5][seed as usize % 3])
        };
        let model = RandomModel::new(seed, rarity);
        let (text, asked) = (model.text(), asked(&model, seed));
        let expected = oracle::figure(&model, asked);
        if expected < if method == Method::Simulation { 1e-30 } else { 0.01 } {
            continue;
        }
        let (explanation, safety) = analysed(&text, |question| {
            ask(question, &model, asked);
            (question.settings.method, question.settings.accuracy, question.settings.seed) =
                (Some(method), 0.05, seed);
        });
        let [low, high] = explanation.probability[0].interval.unwrap();
        assert!(
            low - (high - low) <= expected && expected <= high + (high - low),
            "{low:e} to {high:e} for {expected:e}, seed {seed}\n{text}"
        );
        figures.push((low..=high).contains(&expected));
        for (fault, [low, high]) in
            safety.importance.iter().filter_map(|it| Some((it.0, it.1.interval?)))
        {
            let without =
                oracle::figure(&model, Asked { scale: &|name| f64::from(name != fault), ..asked });
            shares.push((low - 1e-3..=high + 1e-3).contains(&(1.0 - without / expected)));
        }
    }
    for covered in [figures, shares] {
        let (count, missed) =
            (covered.len() as f64, covered.iter().filter(|it| !**it).count() as f64);
        println!("{missed} of {count} intervals miss");
        assert!(count > 0.0 && missed <= 0.05 * count + 3.0 * (0.05 * count).sqrt());
    }
}
