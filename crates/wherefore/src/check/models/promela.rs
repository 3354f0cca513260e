//! Answers the properties of a Promela model.

use wherefore_explore::{CycleSearch, Graph, Order, Plan};
use wherefore_promela::{Demand, Ending, Promela, Property, Reduction, Search, Settings};
use wherefore_source::{Diagnostic, FileId};
use wherefore_system::{Failure, Finding, Flags, Halt, Stop, Trace, Warning};

use super::{note_progress, unconfirmed};
use crate::job::Job;
use crate::language::Language;
use crate::options::foreign::Kind;

/// Each formula first gets a search of this many states, so that a large one holds up no small one.
const FIRST_ROUND_STATES: usize = 200_000;
/// A breadth-first search that has come this far lets a short depth-first one look for deep errors.
const STATES_BEFORE_PROBE: usize = 2_000_000;
const PROBE_STATES: usize = 100_000;

/// Reads a model under the job's options.
pub(crate) fn read(
    job: &mut Job,
    file: FileId,
    ends_at_failure: bool,
) -> Result<Promela, Diagnostic> {
    job.options.refuse_foreign(Kind::Promela)?;
    let (include_dirs, defines) = (job.options.include_dirs.clone(), job.options.defines.clone());
    let settings = Settings { include_dirs, defines, ends_at_failure };
    let model = Promela::read(&mut job.sources, file, settings, &job.budget)?;
    job.read_as(Language::Promela, "model");
    model.warnings.iter().for_each(|warning| job.warn(warning));
    Ok(model)
}

/// The model's own properties, and then those that the options add.
pub(crate) fn properties(job: &mut Job, model: &Promela) -> Result<Vec<Property>, Diagnostic> {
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
            ));
        }
        properties.push(model.formula(id, span, &job.sources)?);
    }
    Ok(properties)
}

pub(super) fn check(job: &mut Job, file: FileId) -> Result<(), Failure> {
    let model = read(job, file, false)?;
    let all = properties(job, &model)?;
    let chosen = job.select(all, |property| &property.id)?;
    for property in &chosen {
        job.results.put(Finding {
            description: property.description.map(str::to_owned),
            formula: property.formula.clone(),
            location: job.place_on_disk(property.span),
            ..Finding::new(&property.id)
        });
    }
    let reduction =
        if job.options.models.no_reduction { Reduction::None } else { Reduction::OwnChannels };
    let mut checker = Checker { job, model: &model, reduction, size: (0, 0), limit: None };
    let (safety, others): (Vec<&Property>, Vec<&Property>) =
        chosen.iter().partition(|property| flag_of(property) != Flags::REFUTED);
    let mut searches: Vec<_> = [safety].into_iter().filter(|group| !group.is_empty()).collect();
    checker.limit = (chosen.len() > 1).then_some(FIRST_ROUND_STATES);
    for property in others {
        match checker.limit.map(|_| checker.answer(&[property])) {
            Some(Err(Failure::Stopped(Stop::Memory))) | None => searches.push(vec![property]),
            Some(outcome) => outcome?,
        }
    }
    checker.limit = None;
    // The memory that one search lacks may be enough for the next.
    let mut result = Ok(());
    for group in searches {
        match checker.answer(&group) {
            lack @ Err(Failure::Stopped(Stop::Memory)) if job.budget.check().is_ok() => {
                result = lack
            }
            outcome => outcome?,
        }
    }
    result
}

/// The flag of the states that violate it.
fn flag_of(property: &Property) -> Flags {
    match property.demand {
        Demand::Assertions => Flags::FAILURE,
        Demand::EndStates => Flags::DEADLOCK,
        _ => Flags::REFUTED,
    }
}

fn publish_violation(job: &Job, property: &Property, trace: Trace) {
    let finding = job.results.get(&property.id).unwrap_or_default();
    job.results.put(finding.violated(trace, "a trace, replayed on the unreduced model"));
}

struct Checker<'a> {
    job: &'a Job,
    model: &'a Promela,
    reduction: Reduction,
    /// The states and transitions of all searches so far.
    size: (u64, u64),
    /// The states after which a search gives up, as if it were out of memory.
    limit: Option<usize>,
}

/// How a search ended.
struct Outcome {
    halt: Option<Halt>,
    states: usize,
    progress: String,
    /// For each property, its violation, or why the run that was found is none.
    traces: Vec<Option<Result<Trace, String>>>,
}

impl Checker<'_> {
    /// Answers properties that share one search.
    fn answer(&mut self, properties: &[&Property]) -> Result<(), Failure> {
        let mut ends_early = true;
        loop {
            let mut search = Search::new(
                self.model,
                properties[0],
                self.reduction,
                self.job.options.models.fair,
            )?;
            search.ends_early = ends_early;
            let earlier = self.size;
            let outcome = match search.needs_cycles() {
                true => self.find_cycle(&search, properties[0]),
                false => self.find_flags(&search, properties),
            };
            let is_formula = matches!(properties[0].demand, Demand::Temporal(_));
            if outcome.halt == Some(Stop::Interrupted.into()) && search.has_met_trespass() {
                // Another process uses or watches a channel that one has declared its own.
                self.reduction = Reduction::PrivateSteps;
            } else if is_formula && ends_early && matches!(outcome.traces[0], Some(Err(_))) {
                // Not every run that refutes a formula shows that on its face, but a lasso does.
                ends_early = false;
            } else {
                if self.limit.is_some() && outcome.halt.is_some() {
                    self.size = earlier;
                }
                return self.report(&search, properties, outcome);
            }
            self.size = earlier;
        }
    }

    fn count(&mut self, states: usize, transitions: u64) {
        self.size = (self.size.0 + states as u64, self.size.1 + transitions);
        self.job.results.set_size(self.size.0, self.size.1);
    }

    fn find_flags(&mut self, search: &Search<'_>, properties: &[&Property]) -> Outcome {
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
                let outcome = graph.explore(search, &plan, &job.budget);
                let mut has_found = false;
                for (property, trace) in
                    properties.iter().zip(&mut traces).filter(|(_, trace)| trace.is_none())
                {
                    let Some(state) = graph.first_with(flag_of(property)) else { continue };
                    let path = graph.path_to(state);
                    let evidence = search.evidence(property, &path, Ending::Flagged, &job.sources);
                    // A large search can be too slow to wind up after a limit, so this cannot wait.
                    if let Ok(found) = &evidence {
                        publish_violation(job, property, found.clone());
                    }
                    (*trace, has_found) = (Some(evidence), true);
                }
                outcome?;
                if graph.is_complete() || !has_found {
                    return Ok(!graph.is_complete());
                }
            }
        };
        let mut graph = Graph::default();
        let mut is_open = match (self.limit, order) {
            (None, Order::Breadth) => explore(&mut graph, order, Some(STATES_BEFORE_PROBE)),
            (limit, _) => explore(&mut graph, order, limit),
        };
        if is_open == Ok(true) && self.limit.is_some() {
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
            states: graph.states.len(),
            progress: graph.progress(),
            traces,
        }
    }

    fn find_cycle(&mut self, search: &Search<'_>, property: &Property) -> Outcome {
        let job = self.job;
        let mut cycles = CycleSearch::new(search, &job.budget);
        cycles.limit = self.limit.unwrap_or(usize::MAX);
        let found = cycles.run(search.all_marks());
        self.count(cycles.states.len(), cycles.transitions);
        let trace = found.as_ref().ok().and_then(Option::as_ref).map(|witness| {
            let states: Vec<&[u64]> = witness.states.iter().map(Vec::as_slice).collect();
            let ending = witness
                .loop_start
                .map_or(Ending::Flagged, |start| Ending::Loop(start, &witness.steps));
            search.evidence(property, &states, ending, &job.sources)
        });
        Outcome {
            halt: found.err(),
            states: cycles.states.len(),
            progress: cycles.progress(),
            traces: vec![trace],
        }
    }

    fn report(
        &self,
        search: &Search<'_>,
        properties: &[&Property],
        outcome: Outcome,
    ) -> Result<(), Failure> {
        for (property, trace) in properties.iter().zip(outcome.traces) {
            let finding = self.job.results.get(&property.id).unwrap_or_default();
            match trace {
                Some(Ok(trace)) => publish_violation(self.job, property, trace),
                Some(Err(cause)) => return Err(unconfirmed(&property.id, &cause)),
                None if outcome.halt.is_none() => {
                    self.job.results.put(self.holds(finding, search, outcome.states))
                }
                None => {
                    note_progress(self.job, [property.id.as_str()].into_iter(), &outcome.progress)
                }
            }
        }
        outcome.halt.map_or(Ok(()), |halt| Err(halt.into()))
    }

    fn holds(&self, mut finding: Finding, search: &Search<'_>, states: usize) -> Finding {
        const DIVERGENCE: &str = "an atomic sequence or a d_step can loop for ever";
        if search.has_met_divergence() {
            if search.needs_cycles() {
                return finding
                    .unknown(format!("{DIVERGENCE}; all other runs satisfy the property"));
            }
            finding.warnings.push(Warning::new(DIVERGENCE));
        }
        if search.has_met_invalid_statement() {
            finding.warnings.push(Warning::new(
                "some runs end at an invalid statement, and were followed only that far: see `assertions`",
            ));
        }
        if self.job.options.models.fair && search.needs_cycles() {
            finding.assumptions.push("a process that stays able to move does move".into());
        }
        let reduction = if search.reorders() { " that partial-order reduction leaves" } else { "" };
        finding.holds(format!("a search of all {states} states{reduction}"))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use wherefore_system::{Budget, Limits, Verdict};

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
        let report = request.run(work, &mut |_| {}).unwrap().report;
        let [assertions, end_states] = &report.results[..] else { panic!("two properties") };
        assert_eq!(end_states.verdict, Some(Verdict::Violated));
        assert!(assertions.reason.as_ref().unwrap().starts_with("interrupted"));
    }
}
