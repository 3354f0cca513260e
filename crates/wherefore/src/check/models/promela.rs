//! Answers the properties of a Promela model.

use wherefore_checker::Publisher;
use wherefore_explore::{CycleSearch, Exhausted, Graph, Order, Plan};
use wherefore_promela::{
    Demand, Ending, Promela, Property, Reduction, Search, Settings, Violation,
};
use wherefore_source::{Diagnostic, FileId, Sources};
use wherefore_system::{
    Answer, Assumption, Budget, Entry, Failure, Flags, Halt, Proof, Replayed, Stop, Trace,
};

use super::turns::{Turn, take_turns};
use super::{note_progress, unread};
use crate::job::Job;
use crate::language::Language;
use crate::options::foreign::Kind;

/// A short turn ends after this many states, so that a large search holds up no small one.
const FIRST_ROUND_STATES: usize = 200_000;
/// A breadth-first search that has come this far lets a short depth-first one look for deep errors.
const STATES_BEFORE_PROBE: usize = 2_000_000;
const PROBE_STATES: usize = 100_000;

/// Reads a model under the job's options.
pub(crate) fn read(job: &mut Job, file: FileId) -> Result<Promela, Failure> {
    job.options.refuse_foreign(Kind::Promela)?;
    let (include_dirs, defines) = (job.options.include_dirs.clone(), job.options.defines.clone());
    let model =
        Promela::read(&mut job.sources, file, Settings { include_dirs, defines }, &job.budget);
    let model = model.map_err(|error| unread(job, error))?;
    job.read_as(Language::Promela, "model");
    model.warnings.iter().for_each(|warning| job.warn(warning));
    Ok(model)
}

/// The model's own properties, and then those that the options add.
pub(crate) fn properties(job: &mut Job, model: &Promela) -> Result<Vec<Property>, Failure> {
    let (mut properties, cycles) = (model.properties.clone(), Property::non_progress());
    if job.options.models.non_progress || job.options.only.contains(&cycles.id) {
        properties.push(cycles);
    }
    for (index, text) in job.options.property.clone().iter().enumerate() {
        let (span, id) = (job.add_text("--property", text), format!("property_{index}"));
        if properties.iter().any(|other| other.id == id) {
            return Err(Diagnostic::error(
                span,
                format!("the model already has a property `{id}`"),
            )
            .into());
        }
        properties.push(model.formula(id, span, &job.sources).map_err(|error| unread(job, error))?);
    }
    Ok(properties)
}

pub(crate) fn invalid_statements() -> Assumption {
    Assumption::UncheckedFaults("invalid statement, which violates `assertions`".into())
}

/// A property with no answer yet.
pub(super) fn declared(job: &Job, property: &Property) -> Entry {
    Entry {
        description: property.description.map(str::to_owned),
        formula: property.formula.clone(),
        location: job.place_on_disk(property.span),
        ..Entry::new(&property.id)
    }
}

pub(super) fn check(job: &mut Job, file: FileId) -> Result<(), Failure> {
    let model = read(job, file)?;
    let all = properties(job, &model)?;
    let chosen = job.select(all, |property| &property.id)?;
    chosen.iter().for_each(|property| job.results.put(declared(job, property)));
    let reduction =
        if job.options.models.no_reduction { Reduction::None } else { Reduction::OwnChannels };
    let publisher = &job.publisher();
    let mut checker = Checker {
        job,
        model: &model,
        publisher,
        reduction,
        size: (0, 0),
        violated: Vec::new(),
        has_met_trespass: false,
    };
    let (safety, others): (Vec<&Property>, Vec<&Property>) =
        chosen.iter().partition(|property| flag_of(property) != Flags::REFUTED);
    let searches = [safety].into_iter().chain(others.into_iter().map(|property| vec![property]));
    let searches = searches.filter(|group| !group.is_empty()).collect();
    take_turns(&job.budget, searches, |group, turn| match checker.answer(group, turn) {
        Err(Failure::Input(error)) if let [only] = group[..] => {
            job.results.put(declared(job, only).unknown(publisher.in_place(&error)));
            Ok(())
        }
        outcome => outcome,
    })
}

/// The flag of the states that violate it.
fn flag_of(property: &Property) -> Flags {
    match property.demand {
        Demand::Assertions => Flags::FAILURE,
        Demand::EndStates => Flags::DEADLOCK,
        _ => Flags::REFUTED,
    }
}

pub(super) struct Run<'a>(pub &'a Promela, pub Violation);

impl Replayed for Run<'_> {
    fn steps(&self) -> usize {
        self.1.step_count()
    }

    fn trace(&self, sources: &Sources) -> Result<Trace, String> {
        self.0.trace_of(&self.1, sources)
    }
}

struct Checker<'a> {
    job: &'a Job,
    model: &'a Promela,
    publisher: &'a Publisher<'a>,
    reduction: Reduction,
    /// The states and transitions of all searches so far.
    size: (u64, u64),
    /// The ids of the properties whose violations are published.
    violated: Vec<String>,
    has_met_trespass: bool,
}

/// How a search ended.
struct Outcome {
    halt: Option<Halt>,
    exhausted: Option<Exhausted>,
    progress: String,
    /// For each property, that its violation is published, or why the run that was found is none.
    found: Vec<Option<Result<(), Failure>>>,
}

impl Checker<'_> {
    /// Answers properties that share one search.
    fn answer(&mut self, properties: &[&Property], turn: &Turn<'_>) -> Result<(), Failure> {
        let properties: Vec<&Property> =
            properties.iter().copied().filter(|it| !self.violated.contains(&it.id)).collect();
        let Some(&first) = properties.first() else { return Ok(()) };
        let (is_formula, mut ends_early) = (matches!(first.demand, Demand::Temporal(_)), true);
        let (limit, budget) = (turn.is_short.then_some(FIRST_ROUND_STATES), turn.budget());
        if is_formula {
            note_progress(
                self.job,
                [first.id.as_str()].into_iter(),
                "the formula's automaton was not finished",
            );
        }
        loop {
            let mut search = Search::new(
                self.model,
                first,
                self.reduction,
                self.job.options.models.fair,
                budget,
            )?;
            search.ends_early = ends_early;
            let earlier = self.size;
            let mut outcome = match search.needs_cycles() {
                true => self.find_cycle(&search, first, limit, budget),
                false => self.find_flags(&search, &properties, limit, budget),
            };
            if outcome.halt == Some(Stop::Interrupted.into()) && search.has_met_trespass() {
                // Another process uses or watches a channel that one has declared its own.
                (self.reduction, self.has_met_trespass) = (Reduction::PrivateSteps, true);
            } else if is_formula && ends_early && matches!(outcome.found[0], Some(Err(_))) {
                // Not every run that refutes a formula shows that on its face, but a lasso does.
                ends_early = false;
            } else {
                if turn.is_short && outcome.halt == Some(Stop::Memory.into()) {
                    outcome.halt = Some(Stop::Time.into());
                }
                if outcome.halt == Some(Stop::Time.into()) {
                    self.size = earlier;
                }
                return self.report(&search, &properties, outcome);
            }
            self.size = earlier;
        }
    }

    fn publish(
        &mut self,
        property: &Property,
        found: Result<Violation, String>,
    ) -> Result<(), Failure> {
        const METHOD: &str = "a trace, replayed on the unreduced model";
        if !self.violated.contains(&property.id) {
            let run = found.map(|violation| Some(Run(self.model, violation)));
            self.publisher.found(declared(self.job, property), METHOD, run)?;
            self.violated.push(property.id.clone());
        }
        Ok(())
    }

    fn count(&mut self, states: usize, transitions: u64) {
        self.size = (self.size.0 + states as u64, self.size.1 + transitions);
        self.job.results.set_size(self.size.0, self.size.1);
    }

    fn find_flags(
        &mut self,
        search: &Search<'_>,
        properties: &[&Property],
        limit: Option<usize>,
        budget: &Budget,
    ) -> Outcome {
        let (job, order) = (self.job, self.job.options.models.order());
        let mut traces: Vec<_> = properties.iter().map(|_| None).collect();
        // Searches for the properties that have no trace yet, and says whether to go on.
        let mut explore = |graph: &mut Graph, order, limit| -> Result<bool, Halt> {
            loop {
                let open = properties.iter().zip(&traces).filter(|(_, it)| Option::is_none(it));
                let Some(goal) = open.map(|(property, _)| flag_of(property)).reduce(|a, b| a | b)
                else {
                    return Ok(false);
                };
                let plan = Plan { order, goal: Some(goal), limit, ..Plan::default() };
                let outcome = graph.explore(search, &plan, budget);
                let mut has_found = false;
                for (property, trace) in
                    properties.iter().zip(&mut traces).filter(|(_, trace)| trace.is_none())
                {
                    let Some(state) = graph.first_with(flag_of(property)) else { continue };
                    let path = graph.path_to(state);
                    let evidence = search.evidence(property, &path, Ending::Flagged, &job.sources);
                    // A large search can be too slow to wind up after a limit, so this cannot wait.
                    let published = self.publish(property, evidence);
                    (*trace, has_found) = (Some(published), true);
                }
                outcome?;
                if graph.is_complete() || !has_found {
                    return Ok(!graph.is_complete());
                }
            }
        };
        let mut graph = Graph::default();
        let mut is_open = match (limit, order) {
            (None, Order::Breadth) => explore(&mut graph, order, Some(STATES_BEFORE_PROBE)),
            (limit, _) => explore(&mut graph, order, limit),
        };
        if is_open == Ok(true) && limit.is_some() {
            is_open = Err(Stop::Memory.into());
        } else if is_open == Ok(true) {
            is_open = explore(&mut Graph::default(), Order::Depth, Some(PROBE_STATES));
        }
        if is_open == Ok(true) {
            is_open = explore(&mut graph, order, None);
        }
        self.count(graph.states.len(), graph.transitions);
        Outcome {
            halt: is_open.err(),
            exhausted: graph.exhausted(),
            progress: graph.progress(),
            found: traces,
        }
    }

    fn find_cycle(
        &mut self,
        search: &Search<'_>,
        property: &Property,
        limit: Option<usize>,
        budget: &Budget,
    ) -> Outcome {
        let job = self.job;
        let mut cycles = CycleSearch::new(search, budget);
        cycles.limit = limit.unwrap_or(usize::MAX);
        let found = cycles.run(search.all_marks());
        self.count(cycles.states.len(), cycles.transitions);
        let trace = found.as_ref().ok().and_then(Option::as_ref).map(|witness| {
            let states: Vec<&[u64]> = witness.states.iter().map(Vec::as_slice).collect();
            let ending = witness
                .loop_start
                .map_or(Ending::Flagged, |start| Ending::Loop(start, &witness.steps));
            self.publish(property, search.evidence(property, &states, ending, &job.sources))
        });
        Outcome {
            halt: found.err(),
            exhausted: cycles.exhausted(),
            progress: cycles.progress(),
            found: vec![trace],
        }
    }

    fn report(
        &self,
        search: &Search<'_>,
        properties: &[&Property],
        outcome: Outcome,
    ) -> Result<(), Failure> {
        for (property, found) in properties.iter().zip(outcome.found) {
            match found {
                Some(published) => published?,
                None if let Some(exhausted) = outcome.exhausted => {
                    self.job.results.put(self.without_violation(property, search, exhausted))
                }
                None => {
                    note_progress(self.job, [property.id.as_str()].into_iter(), &outcome.progress)
                }
            }
        }
        outcome.halt.map_or(Ok(()), |halt| Err(halt.into()))
    }

    /// The answer after a complete search.
    fn without_violation(
        &self,
        property: &Property,
        search: &Search<'_>,
        exhausted: Exhausted,
    ) -> Entry {
        const DIVERGENCE: &str = "an atomic sequence or a d_step can loop for ever";
        let (job, needs_cycles) = (self.job, search.needs_cycles());
        let at = |span, text: &str| self.publisher.in_place(&Diagnostic::warning(span, text));
        let mut entry = declared(job, property);
        if let Some(label) = search.hidden_accept_label() {
            return entry.unknown(at(label, "this accept label is inside an atomic sequence or a d_step, where cycles are not looked for"));
        } else if search.has_met_divergence() && needs_cycles {
            return entry.unknown(format!("{DIVERGENCE}; all other runs satisfy the property"));
        } else if search.has_met_divergence() {
            entry.doubts.push(format!("{DIVERGENCE}, and then nothing else moves"));
        }
        if search.has_met_invalid_statement() {
            entry.assume(&invalid_statements());
        }
        if job.options.models.fair && needs_cycles {
            entry.assume(&Assumption::WeakFairness);
        }
        entry.doubts.extend(property.doubts.iter().map(|doubt| self.publisher.in_place(doubt)));
        let triggers = search.unmet_triggers().into_iter();
        entry
            .doubts
            .extend(triggers.map(|trigger| format!("the trigger `{trigger}` never occurs")));
        if matches!(property.demand, Demand::Assertions) {
            let unreached = search.unreached_assertions().into_iter();
            entry.doubts.extend(unreached.map(|span| at(span, "no run reaches this assertion")));
            if self.has_met_trespass {
                entry.doubts.push(
                    "an `xr` or `xs` is false: another process uses or watches its channel".into(),
                );
            }
        }
        let reduction = if search.reorders() { " that partial-order reduction leaves" } else { "" };
        entry.answered(Answer::Holds(Proof::of(&exhausted).qualified(reduction)))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use wherefore_system::{Budget, Limits, Replayed, Trace, Verdict};

    use super::*;
    use crate::job::Request;
    use crate::options::Options;

    #[test]
    fn a_violation_is_published_while_the_search_goes_on() {
        const ENDLESS: &str = "int n; active proctype P() { do :: n++ :: break od; false }";
        let work = |job: &mut Job| {
            let (results, budget) = (job.results.clone(), job.budget.clone());
            std::thread::spawn(move || {
                while budget.check().is_ok() {
                    if results.get("end-states").is_some_and(|it| it.is_answered()) {
                        budget.cancel();
                    }
                    std::thread::yield_now();
                }
            });
            let file = job.sources.add("endless.pml", ENDLESS);
            check(job, file)
        };
        let request = Request {
            command: "check",
            input: Path::new("endless.pml"),
            options: &Options::default(),
            budget: Budget::new(Limits { time: None, memory: Some(500 << 20) }),
        };
        let report = request.run(work, &mut ()).unwrap().report;
        let [assertions, end_states] = &report.results[..] else { panic!("two properties") };
        assert_eq!(end_states.verdict, Some(Verdict::Violated));
        assert!(assertions.reason.as_ref().unwrap().starts_with("interrupted"));
    }
}
