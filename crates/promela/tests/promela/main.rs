//! The front end and its reductions against Spin, against the plain search, and on fixed models.

mod against_spin;
mod diagnostics;
mod random;
mod reductions;
mod semantics;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wherefore_explore::{CycleSearch, Graph, Layers, Order, Plan};
use wherefore_ltl::Automaton;
use wherefore_promela::{Promela, Property, Reduced, Reduction, Settings};
use wherefore_source::{Diagnostic, Sources};
use wherefore_system::{Budget, Flags, Predicate, Replayed, Subject, Trace, Witness};
use wherefore_testing::seeds;

struct Loaded {
    text: String,
    sources: Sources,
    model: Promela,
}

struct Found {
    /// Replayed on the unreduced model.
    violation: Option<Trace>,
    states: usize,
    /// Whether some run ends at an invalid statement, or never leaves an atomic sequence.
    is_cut: bool,
    /// Whether an accept label inside an atomic sequence leaves a `holds` open.
    has_hidden_label: bool,
}

fn try_load(text: &str) -> Result<Loaded, (Diagnostic, Sources)> {
    let mut sources = Sources::default();
    let file = sources.add("model.pml", text);
    match Promela::read(&mut sources, file, Settings::default(), &Budget::unlimited()) {
        Ok(mut model) => {
            model.properties.push(Property::non_progress());
            Ok(Loaded { text: text.into(), sources, model })
        }
        Err(error) => Err((error, sources)),
    }
}

fn load(text: &str) -> Loaded {
    try_load(text).unwrap_or_else(|(error, sources)| panic!("{text}\n{}", error.render(&sources)))
}

impl Loaded {
    fn property(&self, id: &str) -> &Property {
        self.model.properties.iter().find(|property| property.id == id).unwrap()
    }

    /// A search for flags goes through all states, so that they can be counted.
    fn check(&self, id: &str, reduction: Reduction, is_fair: bool) -> Found {
        let (property, budget) = (self.property(id), Budget::unlimited());
        let subject = Arc::new(Reduced::new(&self.model, property, reduction, is_fair).unwrap());
        let mut layers = match property.demand.formula() {
            Some(formula) => {
                let automaton = Automaton::of_violations(formula, None, &budget).unwrap();
                Layers::product(subject.clone(), &automaton, false, &budget).unwrap()
            }
            None => Layers::none(subject.clone()),
        };
        if is_fair {
            layers = layers.fair(property.span);
        }
        let flag = property.demand.flag();
        let outcome = if layers.top().acceptance().is_some() {
            let mut cycles = CycleSearch::new(Order::Breadth);
            let witness = cycles.advance(layers.top(), usize::MAX, &budget);
            witness.map(|witness| (witness, cycles.graph().states.len()))
        } else {
            let mut graph = Graph::default();
            graph.explore(layers.top(), &Plan::default(), &budget).map(|()| {
                let last = graph.first_with(flag);
                (last.map(|state| Witness::finite(graph.path_to(state))), graph.states.len())
            })
        };
        if outcome.is_err() && subject.fallback().is_some() {
            return self.check(id, Reduction::PrivateSteps, is_fair);
        }
        let replayed = |witness| {
            let violation = subject.replay(flag, &layers.project(witness).unwrap(), &self.sources);
            let violation = violation.and_then(|it| it.ok_or_else(|| "no violation".into()));
            let trace = violation.and_then(|it| it.trace(&self.sources));
            trace.unwrap_or_else(|cause| panic!("{}\n{id} with {reduction:?}: {cause}", self.text))
        };
        let (witness, states) = outcome.unwrap();
        let gap = subject.reservations(flag, layers.coverage()).gap;
        Found {
            violation: witness.map(replayed),
            states,
            is_cut: subject.has_met_cut_run(),
            has_hidden_label: gap.is_some_and(|gap| gap.message().contains("accept label")),
        }
    }

    fn is_small(&self) -> bool {
        let (expanded, mut graph) = (AtomicUsize::new(0), Graph::default());
        let is_enough: Predicate<'_> =
            Box::new(|_| Ok(expanded.fetch_add(1, Ordering::Relaxed) > 2000));
        graph
            .explore(
                &self.model,
                &Plan { stop_at: Some(&is_enough), ..Plan::default() },
                &Budget::unlimited(),
            )
            .unwrap();
        graph.first_with(Flags::STOPPED).is_none()
    }

    fn holds(&self, id: &str) -> bool {
        let [plain, reduced] =
            [Reduction::None, Reduction::OwnChannels].map(|level| self.check(id, level, false));
        assert_eq!(plain.violation.is_none(), reduced.violation.is_none(), "{}", self.text);
        plain.violation.is_none()
    }
}
