//! Witnesses in SV-COMP's YAML format, version 2.0.

use std::time::SystemTime;

use serde_json::{Value, json};
use wherefore_program::{DataModel, Type};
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
        Some(run) => ("violation_sequence", segments(run, task)),
        None => {
            let arguments = outcomes
                .iter()
                .map(|it| if let Outcome::Holds(argument) = it { Some(argument) } else { None });
            let invariants =
                arguments.collect::<Option<Vec<_>>>()?.into_iter().flat_map(|it| &it.invariants);
            let mut entries: Vec<_> =
                invariants.filter_map(|it| loop_invariant(it, task.sources)).collect();
            entries.dedup();
            if entries.is_empty() {
                entries.extend(trivial_invariant(task));
            }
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

fn segments(run: &Run, task: Task<'_>) -> Vec<Value> {
    let sources = task.sources;
    let returned = |answer: &Answer| {
        let name = run.sources[answer.source? as usize].function()?;
        // The waypoint of a return is the call's closing parenthesis.
        let text = sources.text(answer.span);
        let start = text.find(name)?;
        let end = answer.span.start as usize + start + closing_parenthesis(&text[start..])?;
        let constraint = json!({"value": format!("\\result == {}", constant(answer.ty, answer.value)), "format": "acsl_expression"});
        Some(
            json!({"type": "function_return", "action": "follow", "constraint": constraint, "location": location(sources, end as u32)?}),
        )
    };
    let is_around = |it: &&Span| it.start <= run.end.start && run.end.end <= it.end;
    let statement = task.program.statements.iter().find(is_around).unwrap_or(&run.end);
    let target = location(sources, statement.start)
        .map(|it| json!({"type": "target", "action": "follow", "location": it}));
    let waypoints = run.answers.iter().filter_map(returned).take(MAX_WAYPOINTS).chain(target);
    waypoints.map(|waypoint| json!({"segment": [{"waypoint": waypoint}]})).collect()
}

fn closing_parenthesis(call: &str) -> Option<usize> {
    let mut depth = 0;
    call.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        byte == b')' && depth == 0
    })
}

/// A value as a constant of its type.
fn constant(ty: Type, value: i64) -> String {
    let suffix = match ty {
        Type::U32 => "U",
        Type::I64 => "LL",
        Type::U64 => "ULL",
        _ => "",
    };
    match ty.number(value) {
        _ if ty.is_float() => ty.float_in_c(value),
        // The negation of the least value does not fit the type.
        least if least == ty.bounds().0 && matches!(ty, Type::I32 | Type::I64) => {
            format!("({}{suffix} - 1)", least + 1)
        }
        number => format!("{number}{suffix}"),
    }
}

/// A set of invariants may not be empty, so a proof without any says `1` at the start of `main`.
fn trivial_invariant(task: Task<'_>) -> Option<Value> {
    let main = task.program.procedures[task.entry].span;
    let later = task.program.statements.iter().filter(|it| it.start > main.start);
    let place = location(task.sources, later.map(|it| it.start).min()?)?;
    Some(
        json!({"invariant": {"type": "location_invariant", "location": place, "value": "1", "format": "c_expression"}}),
    )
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
