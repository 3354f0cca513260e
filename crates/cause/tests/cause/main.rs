//! Causes of random models, against an oracle that lists traces and applies the definition.

mod definition;
mod logic;
mod model;
mod oracle;

use wherefore_cause::{Eol, Hazard, Naming, Question, explain};
use wherefore_explore::Order;
use wherefore_source::Sources;
use wherefore_system::explanation::Explanation;
use wherefore_system::{Budget, Results, Weights};

use model::Table;

/// The mission time, in steps, of models with probabilities.
const STEPS: usize = 5;

fn parse(text: &str) -> Result<Eol, String> {
    let mut sources = Sources::default();
    let file = sources.add("formula", text);
    Eol::parse(&sources, sources.file(file).span()).map_err(|error| error.message().to_owned())
}

fn explained(model: &Table, adjust: impl FnOnce(&mut Question)) -> Explanation {
    let (sources, results) = (Sources::default(), Results::default());
    let mut question = Question {
        model,
        sources: &sources,
        hazard: Hazard::Condition(Box::new(|state| Ok(model.is_hazard[state[0] as usize]))),
        title: "hazard".into(),
        naming: Naming::default(),
        order: Order::Breadth,
        times: Vec::from_iter((model.weights != Weights::None).then_some(Some(STEPS as f64))),
        max_causes: 8,
        max_further: 2,
        tolerance: 0.0,
        hypotheses: Vec::new(),
        wants_automata: false,
    };
    adjust(&mut question);
    if let Err(abort) = explain(&question, &Budget::unlimited(), &results) {
        panic!("{abort:?}\n{model:?}");
    }
    results.snapshot().explanation.unwrap()
}
