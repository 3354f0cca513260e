//! Answers the properties of a PRISM model, for each choice of its constants.

mod conclusion;
mod estimate;
mod measures;
mod queries;
mod study;
mod table;

use std::collections::HashMap;

use rayon::prelude::*;
use wherefore_explore::{Graph, Plan};
use wherefore_markov::{ChoiceRows, DEFAULT_PRECISION, Matrix, Process, Solver, Time};
use wherefore_prism::syntax::Kind;
use wherefore_prism::{Constants, Prism, Query, Type};
use wherefore_source::FileId;
use wherefore_system::{Failure, Flags, Model, Verdict};

use super::{note_progress, unconfirmed};
use crate::job::Job;
use conclusion::conclude;
use queries::Evaluator;
use study::Asked;
pub(crate) use study::Study;
use table::write_table;

/// The precision of the second attempt, when the first leaves a threshold or a difference in doubt.
const FINEST_PRECISION: f64 = 1e-14;

pub(super) fn check(job: &mut Job, file: FileId) -> Result<(), Failure> {
    let study = Study::read(job, file)?;
    let asked = job.select(study.asked()?, |asked| &asked.0)?;
    for property in &asked {
        study.experiment.points.iter().for_each(|point| study.declare(job, property, point));
    }
    let outcome = check_points(job, &study, &asked);
    if let (Some(path), Ok(()) | Err(Failure::Stopped(_))) = (&job.options.models.csv, &outcome) {
        write_table(job, &study, &asked, path)?;
    }
    outcome
}

/// Builds one graph for all points that differ only in constants of the properties.
fn check_points(job: &Job, study: &Study, asked: &[Asked]) -> Result<(), Failure> {
    let used = Prism::new(&study.file, &study.experiment.points[0], &job.budget)?
        .used_constants()
        .to_vec();
    let (mut groups, mut places) = (Vec::<Vec<&Constants>>::new(), HashMap::new());
    for point in &study.experiment.points {
        let key: Vec<_> = used.iter().map(|name| point.show(name)).collect();
        let place = *places.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(point);
    }
    let chosen: Vec<usize> = asked.iter().filter_map(|asked| asked.1).collect();
    for points in groups {
        let model = Prism::new(&study.file, points[0], &job.budget)?;
        let (mut ids, mut queries) = (Vec::new(), Vec::new());
        for point in points {
            job.budget.check()?;
            ids.extend(asked.iter().map(|asked| study.id_at(&asked.0, point)));
            queries.extend(model.queries(&study.properties, &chosen, point)?);
        }
        let graph = explore(job, &model, &ids, &queries)?;
        match queries.is_empty() {
            true => ids.iter().try_for_each(|id| report_deadlocks(job, &model, &graph, id))?,
            false => answer_all(job, &model, &graph, &ids, &queries)?,
        }
    }
    Ok(())
}

fn explore(
    job: &Job,
    model: &Prism,
    ids: &[String],
    queries: &[(Query, Type)],
) -> Result<Graph, Failure> {
    let plan = Plan {
        edges: true,
        weights: !queries.is_empty(),
        events: queries
            .iter()
            .any(|(query, _)| query.reads_rewards(&|index| model.has_step_rewards(index))),
        choices: model.kind == Kind::Mdp,
        ..Plan::default()
    };
    let mut graph = Graph::default();
    let outcome = graph.explore(model, &plan, &job.budget);
    job.results.set_size(graph.states.len() as u64, graph.transitions);
    if outcome.is_err() {
        note_progress(job, ids.iter().map(String::as_str), &graph.progress());
    }
    outcome?;
    graph.states.close();
    let deadlocks = graph.flags.iter().filter(|flags| flags.contains(Flags::DEADLOCK)).count();
    let rows = Rows::of(model, &graph);
    let matrix = rows.process(&graph).matrix;
    // As in PRISM, steps of one row to one state count once, and a deadlock has a loop.
    let distinct = |targets: &mut Vec<u32>, row: usize| {
        matrix.targets(row).clone_into(targets);
        let is_first = |&index: &usize| !targets[..index].contains(&targets[index]);
        if targets.len() <= 16 {
            return (0..targets.len()).filter(is_first).count().max(1) as u64;
        }
        targets.sort_unstable();
        targets.chunk_by(|a, b| a == b).count() as u64
    };
    let counts =
        (0..matrix.row_count()).into_par_iter().with_min_len(1 << 14).map_init(Vec::new, distinct);
    job.results.set_size(graph.states.len() as u64, counts.sum());
    job.results.set_count("initial_states", graph.initial.into());
    job.results.set_count("deadlocks", deadlocks as u64);
    if deadlocks > 0 && !queries.is_empty() {
        job.remark(
            "in some states no command is enabled, and the model is taken to stay there; \
             a check without properties shows a way to one",
        );
    }
    Ok(graph)
}

/// What a graph lacks to be a Markov process.
struct Rows {
    time: Time,
    by_choice: Option<ChoiceRows>,
}

impl Rows {
    fn of(model: &Prism, graph: &Graph) -> Self {
        let time = if model.kind == Kind::Ctmc { Time::Continuous } else { Time::Discrete };
        let by_choice = || ChoiceRows::new(&graph.starts, &graph.choices);
        Self { time, by_choice: (model.kind == Kind::Mdp).then(by_choice) }
    }

    fn process<'a>(&'a self, graph: &'a Graph) -> Process<'a> {
        let matrix =
            Matrix { starts: &graph.starts, columns: &graph.targets, values: &graph.weights };
        Process::new(matrix, self.time, self.by_choice.as_ref())
    }
}

fn report_deadlocks(job: &Job, model: &Prism, graph: &Graph, id: &str) -> Result<(), Failure> {
    let finding = job.results.get(id).unwrap_or_default();
    job.results.put(match graph.first_with(Flags::DEADLOCK) {
        None => finding.holds(format!("a search of all {} states", graph.expanded)),
        Some(state) => {
            let trace = model.trace(&graph.path_to(state), &[], &job.sources);
            let trace =
                trace.and_then(|trace| model.replay_deadlock(&trace, &job.sources).map(|()| trace));
            let mut trace = trace.map_err(|cause| unconfirmed(id, &cause))?;
            trace.end = Some("no command is enabled".into());
            finding.violated(trace, "a shortest trace, replayed on the model")
        }
    });
    Ok(())
}

fn answer_all(
    job: &Job,
    model: &Prism,
    graph: &Graph,
    ids: &[String],
    queries: &[(Query, Type)],
) -> Result<(), Failure> {
    let (rows, precision) =
        (Rows::of(model, graph), job.options.models.precision.unwrap_or(DEFAULT_PRECISION));
    let process = rows.process(graph);
    let evaluator = |precision| {
        let solver = Solver::new(process, precision, &job.budget);
        Evaluator { model, graph, process, solver, series: Vec::new() }
    };
    let (mut first, mut second) = (evaluator(precision), evaluator(FINEST_PRECISION));
    queries.iter().for_each(|(query, _)| first.expect(query));
    for (id, (query, of_type)) in ids.iter().zip(queries) {
        let finding = job.results.get(id).unwrap_or_default();
        let attempt = |evaluator: &mut Evaluator<'_>| {
            let estimates = evaluator.values(query, &Vec::from_iter(0..graph.initial));
            conclude(finding.clone(), estimates, *of_type, precision)
        };
        let answer = attempt(&mut first).and_then(|answer| match answer.verdict {
            Some(Verdict::Unknown) => attempt(&mut second),
            _ => Ok(answer),
        });
        if answer.is_err() {
            let progress =
                format!("all {} states were found, but the value was not reached", graph.expanded);
            note_progress(job, [id.as_str()].into_iter(), &progress);
        }
        job.results.put(answer?);
    }
    Ok(())
}
