//! The analysis against brute force on random models, and against closed forms.

mod cases;
mod oracle;
mod random;
mod seeded;

use wherefore_cause::Hazard;
use wherefore_faults::{Question, Settings, analyse};
use wherefore_prism::syntax::parse_model;
use wherefore_prism::{Constants, Prism};
use wherefore_source::Sources;
use wherefore_system::explanation::Explanation;
use wherefore_system::safety::{Measure, Safety};
use wherefore_system::{Budget, Failure, Model, Results};

/// The hazard is the label `top`, and the faults are `*_fails`.
fn attempt(text: &str, adjust: impl FnOnce(&mut Question<'_>)) -> Result<Explanation, Failure> {
    let (mut sources, budget, results) =
        (Sources::default(), Budget::unlimited(), Results::default());
    let [file, top] = [text, "\"top\""].map(|text| {
        let file = sources.add("test", text);
        sources.file(file).span()
    });
    let model = Prism::new(&parse_model(&sources, file)?, &Constants::default(), &budget)?;
    let mut question = Question {
        model: &model,
        sources: &sources,
        hazard: &Hazard::Condition(model.condition(top, &sources)?),
        commands: Some(model.commands()),
        condition: Some(model.term(top, &sources)?),
        tree: None,
        inputs_of: None,
        title: "top".into(),
        faults: vec!["*_fails".into()],
        renamed: Vec::new(),
        ruled_out: Vec::new(),
        periods: Vec::new(),
        times: Vec::new(),
        measure: Measure::Reach,
        settings: Settings::default(),
    };
    adjust(&mut question);
    analyse(&question, &budget, &results).outcome?;
    Ok(results.take().explanation.unwrap())
}

fn analysed(text: &str, adjust: impl FnOnce(&mut Question<'_>)) -> (Explanation, Safety) {
    let mut explanation =
        attempt(text, adjust).unwrap_or_else(|failure| panic!("{failure:?}\n{text}"));
    assert_eq!(explanation.limit, None, "{text}");
    let safety = explanation.safety.take().unwrap();
    (explanation, safety)
}

fn counts(safety: &Safety) -> Vec<String> {
    safety.cut_set_counts.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, share: f64, context: &str) {
    assert!(
        (found - expected).abs() <= share * expected.abs(),
        "{found:e} for {expected:e}: {context}"
    );
}
