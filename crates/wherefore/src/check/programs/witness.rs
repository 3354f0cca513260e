//! Witnesses in SV-COMP's YAML format, version 2.0.

use std::time::SystemTime;

use serde_json::{Value, json};
use wherefore_program::{DataModel, InputSource};
use wherefore_prover::{Answer, Invariant, Outcome, Point, Run, Task};
use wherefore_source::{Sources, Span};

use crate::job::Job;

/// Validators choke on longer sequences. A witness may leave the later inputs open.
const MAX_WAYPOINTS: usize = 5000;

/// Of the violation if there is one, or else of the proofs. `None` if something is unknown.
pub(super) fn of(
    job: &Job,
    task: Task<'_>,
    run: Option<&Run>,
    outcomes: &[Outcome],
) -> Option<String> {
    let (kind, content) = match run {
        Some(run) => ("violation_sequence", segments(run, task.sources)),
        None => {
            let arguments = outcomes
                .iter()
                .map(|it| if let Outcome::Holds(argument) = it { Some(argument) } else { None });
            let invariants =
                arguments.collect::<Option<Vec<_>>>()?.into_iter().flat_map(|it| &it.invariants);
            let mut entries: Vec<_> =
                invariants.filter_map(|it| loop_invariant(it, task.sources)).collect();
            entries.dedup();
            ("invariant_set", entries)
        }
    };
    serde_saphyr::to_string(
        &json!([{"entry_type": kind, "metadata": metadata(job, task), "content": content}]),
    )
    .ok()
}

fn metadata(job: &Job, task: Task<'_>) -> Value {
    let path = job.input.display().to_string();
    let hash = task
        .sources
        .files()
        .find(|file| file.path == job.input)
        .and_then(|file| file.sha256.clone());
    let specification = job.options.programs.specification.as_ref();
    json!({
        "format_version": "2.0",
        "uuid": uuid::Uuid::new_v4().to_string(),
        "creation_time": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "producer": {"name": "Wherefore", "version": env!("CARGO_PKG_VERSION")},
        "task": {
            "input_files": [&path],
            "input_file_hashes": {&path: hash},
            "specification": specification.map_or("no assertion fails and no fault happens", |it| it.text.trim()),
            "data_model": if task.program.data_model == DataModel::Ilp32 { "ILP32" } else { "LP64" },
            "language": "C",
        },
    })
}

fn location(sources: &Sources, offset: u32) -> Option<Value> {
    let position = sources.position(Span::new(offset, offset + 1))?;
    Some(
        json!({"file_name": position.file.path.display().to_string(), "line": position.line, "column": position.column}),
    )
}

fn segments(run: &Run, sources: &Sources) -> Vec<Value> {
    let returned = |answer: &Answer| {
        let InputSource::Function(name) = &run.sources[answer.source? as usize] else {
            return None;
        };
        // The waypoint of a return is the call's closing parenthesis.
        let text = sources.text(answer.span);
        let start = text.find(&**name)?;
        let end = answer.span.start as usize + start + text[start..].find(')')?;
        let constraint = json!({"value": format!("\\result == {}", answer.ty.number(answer.value)), "format": "acsl_expression"});
        Some(
            json!({"type": "function_return", "action": "follow", "constraint": constraint, "location": location(sources, end as u32)?}),
        )
    };
    let target = location(sources, run.end.start)
        .map(|it| json!({"type": "target", "action": "follow", "location": it}));
    let waypoints = run.answers.iter().filter_map(returned).take(MAX_WAYPOINTS).chain(target);
    waypoints.map(|waypoint| json!({"segment": [{"waypoint": waypoint}]})).collect()
}

/// Only for an invariant that holds before the condition of a `while` or `for`.
fn loop_invariant(invariant: &Invariant, sources: &Sources) -> Option<Value> {
    let formula = invariant.plain.as_ref().filter(|_| invariant.point == Point::Loop)?;
    let file = sources.position(invariant.span)?.file.span();
    let before = sources
        .text(Span::new(file.start, invariant.span.start))
        .trim_end_matches(|it: char| it == '(' || it.is_whitespace());
    let keyword = match before.strip_suffix(';') {
        None => before.strip_suffix("while")?.len(),
        Some(start) => {
            let statement = start.rfind([';', '{', '}']).map_or(0, |at| at + 1);
            let mut fors = start[statement..].rmatch_indices("for").map(|it| statement + it.0);
            fors.find(|&at| {
                start[at + 3..].trim_start().starts_with('(')
                    && !start[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_')
            })?
        }
    };
    let location = location(sources, file.start + keyword as u32)?;
    Some(
        json!({"invariant": {"type": "loop_invariant", "location": location, "value": formula, "format": "c_expression"}}),
    )
}
