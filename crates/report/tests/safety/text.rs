use unicode_width::UnicodeWidthStr;
use wherefore_report::text::{Detail, comparison, summary};
use wherefore_system::Count;
use wherefore_system::explanation::{Chance, Explanation};
use wherefore_system::safety::{CutSet, Measure, Safety};

use crate::plant::{HOSTILE, cause, exact, monitored, ordinary, plant};
use crate::{batch, folder, report, safety};

fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn shown(explanation: &Explanation, detail: Detail) -> String {
    unstyled(&summary(&report(explanation.clone()), detail))
}

/// Line breaks and alignment do not count.
#[track_caller]
fn says(text: &str, phrases: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(words.contains(phrase), "{phrase:?} is not in\n{text}");
    }
}

#[track_caller]
fn briefly_says(explanation: &Explanation, phrases: &[&str]) {
    says(&shown(explanation, Detail::Brief), phrases);
}

#[test]
fn a_plant_fits_one_screen_and_is_whole_in_full() {
    let folder = folder("text");
    for (name, explanation) in
        [("plant", ordinary()), ("hostile", plant(&HOSTILE).explanation), ("monitor", monitored())]
    {
        let brief = shown(&explanation, Detail::Brief);
        std::fs::write(folder.join(name), &brief).unwrap();
        assert!(brief.lines().count() <= 42, "{brief}");
        assert!(brief.lines().all(|line| line.width() <= 100), "{brief}");
        assert!(!summary(&report(explanation), Detail::Full).contains("\u{1b}[2J"));
    }
    let mut explanation = ordinary();
    briefly_says(
        &explanation,
        &[
            "within 1000 (exact)",
            "260 in all: 3 of size 1, 257 of size 2",
            "single points 3: tank_leaks, grid_loss:(s'=2), logic_solver_fails",
            "Fussell-Vesely = 1 - P0/P; risk reduction = P/P0; sensitivity = d ln P / d ln rate",
            "≈ is approximate, from the sum of the cut sets",
            "to improve halve the rate of",
        ],
    );
    let full = shown(&explanation, Detail::Full);
    let Safety { faults, listed, .. } = safety(&mut explanation);
    assert!(faults.iter().all(|fault| full.contains(&format!("{} (", fault.name))));
    assert!(listed.iter().all(|set| full.contains(&set.faults.join(", "))));
    assert!(!full.contains("unexplained") && !full.contains("too small"));
}

#[test]
fn a_sum_that_is_too_small_is_called_so() {
    briefly_says(
        &monitored(),
        &[
            "add up to 1.000e-6, which is 1.2% of the figure. This sum is 86 times too small",
            "With the further sets it is 100.0% of the figure",
            "1 1.00e-6 1.2% a_fails, b_fails in this order, unless prevented by a_repair",
            "1.1 8.50e-5 98.8% + monitor_fails, a_fails, b_fails",
            "100.0% infinite 0.900 a_fails (in a cut set of 2)",
            "monitor_fails (aggravates, latent)",
            "aggravating monitor_fails protecting trip_fails",
            "single points none",
        ],
    );
    says(&shown(&monitored(), Detail::Full), &["no a_repair between a_fails and b_fails"]);
}

#[test]
fn a_partial_sum_or_wide_bounds_are_not_taken_for_the_whole() {
    let mut explanation = monitored();
    safety(&mut explanation).cut_set_sum.as_mut().unwrap().complete = false;
    explanation.probability[0].at_most = Some(1e-3);
    briefly_says(
        &explanation,
        &["≈1.2% of the figure's lower bound. This sum leaves out the others", "1 1.00e-6 a_fails"],
    );
}

#[test]
fn a_set_with_two_orders_has_both() {
    let mut explanation = monitored();
    explanation.causes.push(cause(&["b_fails".into(), "a_fails".into()]));
    safety(&mut explanation).listed[0].causes.push(2);
    briefly_says(&explanation, &["in either order, unless prevented by a_repair or b_repair"]);
    explanation.causes[2].verified = false;
    briefly_says(
        &explanation,
        &["not verified: a_fails then b_fails, unless prevented by a_repair; ..."],
    );
}

#[test]
fn a_figure_has_its_measure_its_certainty_and_its_band() {
    let bounds = Chance { at_most: Some(1.000_000_1e-3), sil: Some(2), ..exact(9.999_999e-4) };
    let (interval, confidence) = (Some([2.0e-8, 2.2e-8]), Some(0.95));
    let estimate = Chance { interval, confidence, sil: Some(3), ..exact(2.1e-8) };
    let with = |measure, chance| Explanation {
        measure,
        probability: vec![chance],
        probability_method: Some("by luck".into()),
        ..monitored()
    };
    briefly_says(
        &with(Measure::Average, bounds),
        &[
            "PFDavg 9.99999e-4 to 1.00001e-3 averaged over 1000 (proven bounds), in the band of SIL 2 by its upper end",
        ],
    );
    let rate = [
        "PFH",
        "(an estimate: 2.000e-8 to 2.200e-8 at 95% confidence)",
        "SIL 3",
        "unit of time is the hour",
        "method by luck",
    ];
    briefly_says(&with(Measure::Frequency, estimate), &rate);
    briefly_says(&Explanation { safety: None, ..with(Measure::Frequency, estimate) }, &rate);
    briefly_says(
        &with(Measure::At, exact(0.25)),
        &["unavailability 0.250000 at time 1000 (exact)"],
    );
}

#[test]
fn what_is_missing_is_never_shown_as_none() {
    let mut cut_short = Explanation {
        limit: Some("out of time".into()),
        safety: Some(Safety::default()),
        ..Explanation::default()
    };
    briefly_says(
        &cut_short,
        &["stopped out of time", "cut sets not known", "single points not known"],
    );
    safety(&mut cut_short).cut_set_counts = [0, 80_000_000_000].map(Count::Small).into();
    safety(&mut cut_short).complete_up_to = Some(1);
    briefly_says(
        &cut_short,
        &[
            "80,000,000,000 of size 2. Complete up to size 1; larger ones may be missing",
            "single points none",
        ],
    );
    let broken = Safety { listed: vec![CutSet::default()], ..Safety::default() };
    let broken =
        Explanation { safety: Some(broken), all_minimal_found: true, ..Explanation::default() };
    let text = shown(&broken, Detail::Brief);
    assert!(text.contains("fails with no fault") && !text.contains("none"), "{text}");
}

#[test]
fn without_probabilities_faults_are_ranked_by_their_cut_sets() {
    let mut explanation = Explanation { probability: Vec::new(), ..ordinary() };
    let safety = safety(&mut explanation);
    (safety.importance, safety.improvements, safety.cut_set_sum) = Default::default();
    safety.listed.iter_mut().for_each(|set| set.probability.clear());
    let text = shown(&explanation, Detail::Brief);
    says(&text, &["faults by their smallest cut set", "tank_leaks (single point)"]);
    assert!(!text.contains('%') && !text.contains("Fussell"), "{text}");
}

#[test]
fn designs_are_compared_in_aligned_columns() {
    assert_eq!(comparison(&batch([monitored()])), None);
    let design = |name: &str, value, sil| Explanation {
        design: vec![name.into()],
        measure: Measure::Average,
        probability: vec![Chance { sil: Some(sil), ..exact(value) }],
        ..monitored()
    };
    let partial = Explanation { all_minimal_found: false, ..design("周期=2", 0.2, 0) };
    assert_eq!(
        unstyled(&comparison(&batch([design("T=1", 2e-4, 3), partial])).unwrap()),
        "Comparison of the PFDavg averaged over 1000
  hazard  design  figure    SIL   single points  cut sets    most important fault
  both    T=1     2.000e-4  3     0              1           a_fails (100.0%)
  both    周期=2  0.2000    none  not known      at least 1  a_fails (100.0%)
"
    );
}
