//! The front end and its reductions against Spin, against the plain search, and on fixed models.

mod against_spin;
mod diagnostics;
mod random;
mod reductions;
mod semantics;

use std::sync::atomic::{AtomicUsize, Ordering};

use wherefore_explore::{CycleSearch, Graph, Plan};
use wherefore_promela::{Demand, Ending, Promela, Property, Reduction, Search, Settings};
use wherefore_source::{Diagnostic, Sources};
use wherefore_system::{Budget, Flags, Predicate, Trace};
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
        let mut search = Search::new(&self.model, property, reduction, is_fair, &budget).unwrap();
        search.ends_early = !matches!(property.demand, Demand::Temporal(_));
        let evidence = |states: &[&[u64]], ending: Ending<'_>| {
            let violation = search.evidence(property, states, ending, &self.sources);
            let trace = violation.and_then(|it| self.model.trace_of(&it, &self.sources));
            trace.unwrap_or_else(|cause| panic!("{}\n{id} with {reduction:?}: {cause}", self.text))
        };
        let outcome = if search.needs_cycles() {
            let mut cycles = CycleSearch::new(&search, &budget);
            let violation = cycles.run(search.all_marks()).map(|witness| {
                let witness = witness?;
                let ending = witness
                    .loop_start
                    .map_or(Ending::Flagged, |at| Ending::Loop(at, &witness.steps));
                Some(evidence(
                    &witness.states.iter().map(Vec::as_slice).collect::<Vec<_>>(),
                    ending,
                ))
            });
            violation.map(|violation| (violation, cycles.states.len()))
        } else {
            let flag = match property.demand {
                Demand::Assertions => Flags::FAILURE,
                Demand::EndStates => Flags::DEADLOCK,
                _ => Flags::REFUTED,
            };
            let mut graph = Graph::default();
            graph.explore(&search, &Plan::default(), &budget).map(|()| {
                let violation = graph
                    .first_with(flag)
                    .map(|state| evidence(&graph.path_to(state), Ending::Flagged));
                (violation, graph.states.len())
            })
        };
        if outcome.is_err() && search.has_met_trespass() {
            return self.check(id, Reduction::PrivateSteps, is_fair);
        }
        let (violation, states) = outcome.unwrap();
        Found {
            violation,
            states,
            is_cut: search.has_met_invalid_statement() || search.has_met_divergence(),
            has_hidden_label: search.hidden_accept_label().is_some(),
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
