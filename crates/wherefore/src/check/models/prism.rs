//! Answers the properties of a PRISM model, for each choice of its constants.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use wherefore_explore::{Graph, Plan};
use wherefore_markov::{ChoiceRows, DEFAULT_PRECISION, Matrix, Process, SMALLEST, Solver, Time};
use wherefore_prism::syntax::{Kind, ModelFile, PropertyFile, parse_model, parse_properties};
use wherefore_prism::{Constants, Experiment, Operator, Prism, Query, Type};
use wherefore_source::{Diagnostic, FileId};
use wherefore_system::{Finding, Flags, Location, Model, Value, Verdict};

use super::estimate::Estimate;
use super::queries::{Answer, Evaluator, Unanswered};
use super::{note_progress, unconfirmed};
use crate::error::Failure;
use crate::files::{check_writable, write_whole};
use crate::job::Job;
use crate::language::Language;

const DEADLOCKS: &str = "deadlocks";
/// The precision of the second attempt, when the first leaves a threshold or a difference in doubt.
const FINEST_PRECISION: f64 = 1e-14;

/// A model's text, and what is asked of it.
pub(crate) struct Study {
    pub(crate) file: ModelFile,
    pub(crate) experiment: Experiment,
    pub(crate) properties: PropertyFile,
}

/// A property by its id, with its index; the search for deadlocks has none.
type Asked = (String, Option<usize>);

impl Study {
    pub(crate) fn read(job: &mut Job, file: FileId) -> Result<Self, Diagnostic> {
        job.options.refuse_foreign(crate::options::foreign::Kind::Prism)?;
        let file = parse_model(&job.sources, job.sources.file(file).span())?;
        let mut spans = Vec::new();
        if let Some(path) = job.options.properties.clone() {
            let id = job.load(&path)?;
            spans.push(job.sources.file(id).span());
        }
        spans.extend(
            job.options.property.clone().iter().map(|text| job.add_text("--property", text)),
        );
        let mut properties = PropertyFile::default();
        for span in spans {
            let part = parse_properties(&job.sources, span)?;
            if part.properties.is_empty() && job.options.property.is_empty()
                || span.start == span.end
            {
                return Err(Diagnostic::error(span, "there is no property here"));
            }
            properties.properties.extend(part.properties);
            properties.definitions.constants.extend(part.definitions.constants);
            properties.definitions.formulas.extend(part.definitions.formulas);
            properties.definitions.labels.extend(part.definitions.labels);
        }
        job.read_as(Language::Prism, "model");
        Ok(Self { file, experiment: Experiment::parse(&job.options.models.constants)?, properties })
    }

    fn asked(&self) -> Result<Vec<Asked>, Diagnostic> {
        let mut asked: Vec<Asked> = Vec::new();
        for (index, property) in self.properties.properties.iter().enumerate() {
            let id = property
                .name
                .as_ref()
                .map_or_else(|| format!("property_{index}"), |name| name.text.clone());
            if asked.iter().any(|other| other.0 == id) {
                return Err(Diagnostic::error(
                    property.expression.span,
                    format!("two properties are named `{id}`"),
                ));
            }
            asked.push((id, Some(index)));
        }
        asked.extend(asked.is_empty().then(|| (DEADLOCKS.into(), None)));
        Ok(asked)
    }

    /// With ranges, an id names its point: `name[T=10]`.
    fn id_at(&self, id: &str, point: &Constants) -> String {
        let setting = |name: &String| format!("{name}={}", point.show(name).unwrap_or_default());
        let settings: Vec<String> = self.experiment.varied.iter().map(setting).collect();
        if settings.is_empty() { id.to_owned() } else { format!("{id}[{}]", settings.join(",")) }
    }

    pub(super) fn point_of_deadlocks(&self, id: &str) -> Option<&Constants> {
        self.experiment.points.iter().find(|point| self.id_at(DEADLOCKS, point) == id)
    }

    fn declare(&self, job: &Job, (id, index): &Asked, point: &Constants) {
        let mut finding = Finding::new(self.id_at(id, point));
        match index.map(|index| &self.properties.properties[index]) {
            None => finding.description = Some("some command is enabled in every state".into()),
            Some(property) => {
                let span = property.expression.span;
                finding.formula = Some(job.sources.excerpt(span, usize::MAX));
                finding.description = property.description.clone();
                let is_in_file = job.sources.position(span).is_some_and(|at| at.file.on_disk);
                finding.location = Location::of(span, &job.sources).filter(|_| is_in_file);
            }
        }
        job.results.put(finding);
    }
}

pub(super) fn check(job: &mut Job, file: FileId) -> Result<(), Failure> {
    job.options.models.csv.as_deref().map(check_writable).transpose()?;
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
pub(crate) struct Rows {
    time: Time,
    by_choice: Option<ChoiceRows>,
}

impl Rows {
    pub(crate) fn of(model: &Prism, graph: &Graph) -> Self {
        let time = if model.kind == Kind::Ctmc { Time::Continuous } else { Time::Discrete };
        let by_choice = || ChoiceRows::new(&graph.starts, &graph.choices);
        Self { time, by_choice: (model.kind == Kind::Mdp).then(by_choice) }
    }

    pub(crate) fn process<'a>(&'a self, graph: &'a Graph) -> Process<'a> {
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

fn conclude(
    finding: Finding,
    estimates: Answer<Vec<Estimate>>,
    of_type: Type,
    precision: f64,
) -> Result<Finding, Failure> {
    const TOO_CLOSE: &str = "a value is too close to its threshold to tell on which side it lies";
    let estimates = match estimates {
        Ok(estimates) => estimates,
        Err(Unanswered::TooClose) => return Ok(finding.unknown(TOO_CLOSE)),
        Err(Unanswered::Halted(halt)) => return Err(halt.into()),
    };
    let extreme = |operator| {
        let combine = |a, &b: &Estimate| Estimate::apply(operator, [a, b, Estimate::exact(0.0)]);
        estimates.iter().fold(estimates[0], combine)
    };
    let (least, most) = (extreme(Operator::Min), extreme(Operator::Max));
    if of_type == Type::Bool {
        let method = "an analysis of the whole model, with error bounds that decide each threshold";
        return Ok(match least {
            Estimate { low: 1.0, .. } => finding.holds(method),
            Estimate { high: 0.0, .. } => {
                Finding { verdict: Some(Verdict::Violated), ..finding.holds(method) }
            }
            _ => finding.unknown(TOO_CLOSE),
        });
    }
    let (Estimate { value, low, .. }, high) = (least, most.high);
    let error = Estimate { value, low, high }.relative_error();
    Ok(if value == f64::NEG_INFINITY || value.is_nan() {
        finding.unknown("the value is not a number")
    } else if error <= precision {
        let method = match error {
            0.0 => "an analysis of the whole model that needs no approximation".to_owned(),
            _ => format!(
                "a numerical solution with a relative error of at most {:.0e}",
                rounded_up(error)
            ),
        };
        let value = if value.is_infinite() { Value::Infinite } else { Value::Finite(value) };
        Finding { value: Some(value), relative_error: Some(error), method: Some(method), ..finding }
    } else if least.high < most.low {
        finding.unknown(format!(
            "the value ranges from {value} to {} over the initial states: ask for one, as with \
             filter(max, ..., \"init\")",
            most.value
        ))
    } else if low > 0.0 && value < SMALLEST {
        finding.unknown(format!("the value is above 0, but below {high:.0e}"))
    } else {
        finding.unknown(format!(
            "the value lies from {low:e} to {high:e}, which is wider than --precision allows"
        ))
    })
}

/// To one digit.
fn rounded_up(number: f64) -> f64 {
    let unit = 10f64.powf(number.log10().floor());
    (number / unit).ceil() * unit
}

fn write_table(job: &Job, study: &Study, asked: &[Asked], path: &Path) -> Result<(), Diagnostic> {
    // The apostrophe keeps a spreadsheet from reading a name as a formula.
    let heading = |name: &String| {
        let guard = if name.starts_with(['=', '+', '-', '@', '\t']) { "'" } else { "" };
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    };
    let varied = &study.experiment.varied;
    let headings: Vec<_> =
        varied.iter().chain(asked.iter().map(|asked| &asked.0)).map(heading).collect();
    let mut table = headings.join(",") + "\n";
    for point in &study.experiment.points {
        let cell = |(id, _): &Asked| {
            let finding = job.results.get(&study.id_at(id, point)).unwrap_or_default();
            match finding.value {
                Some(Value::Finite(value)) => format!("{value:?}"),
                Some(Value::Infinite) => "inf".into(),
                None => finding.verdict.unwrap_or(Verdict::Unknown).to_string(),
            }
        };
        let cells: Vec<_> = varied
            .iter()
            .filter_map(|name| point.show(name))
            .chain(asked.iter().map(cell))
            .collect();
        table += &(cells.join(",") + "\n");
    }
    write_whole(path, table.as_bytes())
}
