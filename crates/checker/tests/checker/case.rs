//! A PRISM model with queries, and its check.

use wherefore_checker::queries::{Ask, Instance, Only, Settings, Study};
use wherefore_checker::{Publisher, Symbolic};
use wherefore_prism::syntax::{ModelFile, PropertyFile, parse_model, parse_properties};
use wherefore_prism::{Constants, Prism};
use wherefore_source::Sources;
use wherefore_system::{Budget, Collected, Entry, Failure, Results, Stop};

use crate::random_models::Writer;

const QUERIES: usize = 8;
/// Bounded checking never ends where there is no violation, and k-induction need not.
const WORK_LIMIT: u64 = 100_000_000;

pub(crate) struct Case {
    sources: Sources,
    model: ModelFile,
    properties: PropertyFile,
    pub text: String,
    pub asks_for_deadlocks: bool,
}

impl Case {
    pub(crate) fn new(model: &str, queries: &[String]) -> Self {
        let mut sources = Sources::default();
        let texts = [model.to_owned(), queries.join(";\n")];
        let [model, properties] = texts.each_ref().map(|text| {
            let file = sources.add("test", text.as_str());
            sources.file(file).span()
        });
        let (model, properties) = (
            parse_model(&sources, model).unwrap(),
            parse_properties(&sources, properties).unwrap(),
        );
        Self { sources, model, properties, text: texts.join("\n"), asks_for_deadlocks: true }
    }

    pub(crate) fn random(seed: u64) -> Self {
        let mut writer = Writer::new(seed);
        Self::new(&writer.model(), &[(); QUERIES].map(|()| writer.query(1)))
    }

    /// The queries by their numbers, and then the search for deadlocks.
    pub(crate) fn instance(&self, budget: &Budget) -> Instance {
        let (constants, count) = (Constants::default(), self.properties.properties.len());
        let model = Prism::new(&self.model, &constants, budget).unwrap();
        let questions =
            model.queries(&self.properties, &Vec::from_iter(0..count), &constants).unwrap();
        let questions = questions
            .into_iter()
            .map(Some)
            .chain(self.asks_for_deadlocks.then_some(None))
            .enumerate();
        let asks = questions.map(|(index, question)| vec![Ask { id: index.to_string(), question }]);
        Instance { model: Box::new(model), asks: asks.collect() }
    }

    /// `None` if the model is refused.
    pub(crate) fn check(&self, engine: Option<Only>) -> Option<Collected> {
        let is_endless =
            matches!(engine, Some(Only::Symbolic(Symbolic::Bounded | Symbolic::Induction)));
        self.check_until(engine, |_, budget| is_endless && budget.work() > WORK_LIMIT)
    }

    pub(crate) fn check_until(
        &self,
        engine: Option<Only>,
        is_enough: impl Fn(&Results, &Budget) -> bool,
    ) -> Option<Collected> {
        let (results, budget) = (Results::default(), Budget::unlimited());
        let properties = self.properties.properties.len() + usize::from(self.asks_for_deadlocks);
        (0..properties).for_each(|index| results.put(Entry::new(index.to_string())));
        let settings = Settings { precision: None, engine, is_alone: false };
        let study =
            Study { instances: 1, properties, load: &|_| Ok(self.instance(&budget)), settings };
        let outcome = std::thread::scope(|scope| {
            let check =
                scope.spawn(|| study.check(&Publisher::new(&results, &self.sources, &budget)));
            while !check.is_finished() && !is_enough(&results, &budget) {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            budget.cancel();
            check.join().unwrap()
        });
        match outcome {
            Ok(()) | Err(Failure::Stopped(Stop::Interrupted)) => Some(results.take()),
            Err(Failure::Input(_)) => None,
            Err(failure) => panic!("{engine:?}: {failure:?}\n{}", self.text),
        }
    }
}
