//! Each engine against the answers that generated systems have by construction.

use wherefore_generate::{Language, Settings, generate};
use wherefore_ltl::read_properties;
use wherefore_rules::{CheckOptions, Engine};
use wherefore_source::Sources;
use wherefore_system::Verdict;

use crate::Case;

fn agrees(seed: u64, options: CheckOptions) {
    let [arithmetic, hierarchy, arrays, counts, is_java] =
        [1, 2, 4, 8, 16].map(|bit| seed & bit != 0);
    let (counters, language) =
        (if counts { 2 } else { 0 }, if is_java { Language::Java } else { Language::C });
    let settings = Settings {
        seed,
        states: 12,
        arithmetic,
        hierarchy,
        arrays,
        counters,
        language,
        ..Settings::default()
    };
    let generated = generate(&settings).unwrap();
    let mut sources = Sources::default();
    let file = sources.add("properties", generated.properties.as_str());
    let listed =
        read_properties(&sources, file, &|_| wherefore_ltl::Sort::Foreign).unwrap().properties;
    let formulas: Vec<&str> = listed.iter().map(|property| sources.text(property.span)).collect();
    let findings = Case { options, ..Case::of(&generated.program, &formulas) }.check();
    for (id, expected) in &generated.answers {
        let finding = findings.iter().find(|finding| finding.id == *id).unwrap();
        assert_eq!(finding.verdict, Some(*expected), "seed {seed}: {finding:?}");
        assert_eq!(finding.trace.is_some(), *expected == Verdict::Violated);
    }
}

#[test]
fn all_engines_together_find_the_known_answers() {
    (0..32).for_each(|seed| agrees(seed, CheckOptions::default()));
}

#[test]
fn the_abstraction_alone_finds_them_and_its_certificates_pass() {
    let options = CheckOptions { engine: Some(Engine::Abstraction), certify: true };
    (32..64).for_each(|seed| agrees(seed, options.clone()));
}

#[test]
fn plain_search_alone_finds_them_without_arithmetic() {
    let options = CheckOptions { engine: Some(Engine::Search), certify: true };
    (64..96).step_by(2).for_each(|seed| agrees(seed, options.clone()));
}
