//! Formulas of Event Order Logic and of LTL mean what their causes do.

use wherefore_ltl::holds_on_lasso;
use wherefore_source::Sources;

use crate::model::Table;
use crate::oracle::matches;
use crate::{explained, parse};

#[test]
fn a_printed_cause_is_read_back_as_a_hypothesis_with_the_same_figures() {
    for model in (0..400).map(Table::random) {
        let first = explained(&model, |_| {});
        let Some(all) = first
            .causes
            .iter()
            .map(|cause| format!("({})", cause.formula))
            .reduce(|a, b| format!("{a} ∨ {b}"))
        else {
            continue;
        };
        let texts = first.causes.iter().map(|cause| &cause.ascii).chain([&all]);
        let tested = explained(&model, |question| {
            question.hypotheses = texts.map(|text| parse(text).unwrap()).collect()
        })
        .hypotheses;
        assert!(tested.iter().all(|hypothesis| hypothesis.sufficient == Some(true)), "{all}");
        assert_eq!(tested[first.causes.len()].complete, first.complete, "{all}");
        for (cause, hypothesis) in first.causes.iter().zip(tested) {
            assert!(
                cause
                    .probability
                    .iter()
                    .zip(hypothesis.probability)
                    .all(|(a, b)| (a.value - b.value).abs() < 1e-9),
                "{}",
                cause.formula
            );
        }
    }
}

#[test]
fn the_ltl_of_a_cause_holds_on_just_the_words_that_match_it() {
    let (rng, mut matched) = (&mut fastrand::Rng::with_seed(1), 0);
    for cause in (0..300).flat_map(|seed| explained(&Table::random(seed), |_| {}).causes) {
        let (Some(text), mut sources) = (&cause.ltl, Sources::default()) else { continue };
        let file = sources.add("formula", text);
        let formula = wherefore_ltl::parse(&sources, sources.file(file).span()).unwrap();
        for _ in 0..20 {
            let word: String = (0..rng.usize(..10)).map(|_| rng.char('a'..='d')).collect();
            let valuation = |event| {
                formula
                    .atoms()
                    .iter()
                    .position(|atom| atom.text.starts_with(event))
                    .map_or(0, |bit| 1 << bit)
            };
            let holds =
                holds_on_lasso(&formula, &word.chars().map(valuation).collect::<Vec<_>>(), &[0]);
            assert_eq!(holds, matches(&cause, &word), "{text} on {word}");
            matched += usize::from(holds);
        }
    }
    assert!(matched > 500);
}

#[test]
fn both_spellings_are_read_and_printed() {
    for (ascii, unicode) in [
        (
            "(a . b*3) & (b#2 .< (!c & !\"x:(y'=1)\") .> d)",
            "(a ◁ b×3) ∧ (b#2 ◁< (¬c ∧ ¬\"x:(y'=1)\") ◁> d)",
        ),
        ("(a .[ !b) | (!b .] a#2-4) | !c", "(a ◁[ ¬b) ∨ (¬b ◁] a#2-4) ∨ ¬c"),
    ] {
        assert_eq!(
            (parse(unicode).unwrap().to_ascii(), parse(ascii).unwrap().to_unicode()),
            (ascii.into(), unicode.into())
        );
    }
    for (text, expected) in [
        ("a .< b .> c", "only absences"),
        ("a . ", "expected an event"),
        ("a b", "an operator"),
        ("a*0", "a number"),
        (&"(".repeat(200), "levels"),
    ] {
        assert!(parse(text).unwrap_err().contains(expected), "{text}");
    }
}
