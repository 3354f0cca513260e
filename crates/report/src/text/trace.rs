//! A trace as a table of steps.

use std::path::Path;

use wherefore_system::{Choice, Step, Trace};

use super::{DIM, Detail, counted, plain, shortened, table};

/// A brief rendering keeps this many steps at each end.
const KEPT_STEPS: usize = 10;
/// Between them it keeps the steps that read an input, if there are at most this many.
const KEPT_INPUTS: usize = 8;
/// Of a step with more inputs than this, a brief rendering leaves out those that are 0.
const FEW_INPUTS: usize = 4;
const TEXT_WIDTH: usize = 44;
const CHANGES_WIDTH: usize = 72;

pub fn trace(trace: &Trace, detail: Detail) -> String {
    let count = trace.steps.len();
    let is_cut = detail == Detail::Brief && count > 2 * KEPT_STEPS + 2;
    let hidden = if is_cut { KEPT_STEPS..count - KEPT_STEPS } else { 0..0 };
    let reads = |index: &usize| !trace.steps[*index].inputs.is_empty();
    let keeps_inputs = hidden.clone().filter(reads).count() <= KEPT_INPUTS;
    let is_shown = |index: &usize| !hidden.contains(index) || keeps_inputs && reads(index);
    let shown: Vec<usize> = (0..count).filter(is_shown).collect();
    // For each row, the number of the steps before it.
    let mut before = vec![0_usize];
    trace
        .steps
        .iter()
        .for_each(|it| before.push(before[before.len() - 1].saturating_add(it.count())));
    let rows: Vec<_> = shown.iter().map(|&at| row(before[at], &trace.steps[at], detail)).collect();
    let last = before[count];
    let headings = ["step", "who", "input", "output", "line", "statement", "changes"];
    let mut table = table::lines(headings, &rows).into_iter();
    let mut lines: Vec<String> = table.next().filter(|_| count > 0).into_iter().collect();
    let aside = |text: &str| format!("  {DIM}{}{DIM:#}", plain(text));
    let mut next = 0;
    for (index, line) in shown.into_iter().zip(table) {
        if index > next {
            lines.push(aside(&format!(
                "... {}",
                counted((before[index] - before[next]) as u64, "more step")
            )));
        }
        lines.push(line);
        next = index + 1;
    }
    if trace.steps.iter().any(|step| step.inputs.iter().any(|it| is_left_out(step, it, detail))) {
        lines.push(aside("the inputs that are not shown are 0 or false"));
    }
    let breaking_step = trace.breaking_step.and_then(|row| before.get(row.saturating_add(1)));
    lines.extend(breaking_step.map(|step| format!("  step {step} breaks the formula")));
    match trace.loop_start {
        Some(start) if start >= count => lines.push(aside("the run stays in this state for ever")),
        Some(start) if before[start] + 1 == last => {
            lines.push(aside(&format!("step {last} repeats for ever")));
        }
        Some(start) => {
            lines.push(aside(&format!("steps {} to {last} repeat for ever", before[start] + 1)))
        }
        None => {}
    }
    for range in &trace.recurrent_set {
        let (name, min, max) = (&range.variable, range.min, range.max);
        lines.push(aside(&format!("  while {name} stays from {min} to {max}")));
    }
    lines.extend(trace.end.iter().map(|end| format!("  {}", plain(end))));
    lines.into_iter().map(|line| line + "\n").collect()
}

fn is_left_out(step: &Step, input: &Choice, detail: Detail) -> bool {
    let is_zero = ["=0", "=false"].iter().any(|end| input.name.ends_with(end));
    detail == Detail::Brief && step.inputs.len() > FEW_INPUTS && is_zero
}

fn row(before: usize, step: &Step, detail: Detail) -> [String; 7] {
    let cut = |text: &str, width| match detail {
        Detail::Brief => shortened(text, width),
        Detail::Full => text.to_owned(),
    };
    let visible = |name: &String| {
        if name.is_empty() || name.trim() != name { format!("{name:?}") } else { name.clone() }
    };
    let inputs = step.inputs.iter().filter(|input| !is_left_out(step, input, detail));
    let inputs: Vec<String> = inputs.map(|choice| visible(&choice.name)).collect();
    // The scope of the one who moves goes without saying.
    let is_foreign =
        |scope: &&String| step.actor.as_ref().is_none_or(|actor| !scope.starts_with(actor));
    let changes =
        step.changes.iter().map(|change| match change.scope.as_ref().filter(is_foreign) {
            Some(scope) => format!("{}({scope})={}", change.variable, change.value),
            None => format!("{}={}", change.variable, change.value),
        });
    let place = step.location.as_ref().map(|location| {
        let name = Path::new(&location.file).file_name().unwrap_or_default();
        format!("{}:{}", name.display(), location.line)
    });
    [
        match step.repeats {
            Some(repeats) => format!("{}-{}", before + 1, before.saturating_add(repeats)),
            None => (before + 1).to_string(),
        },
        step.actor.clone().unwrap_or_default(),
        inputs.join(", "),
        step.outputs.join(", "),
        place.unwrap_or_default(),
        match step.repeats {
            Some(repeats) => format!("hold for {}", counted(repeats as u64, "scan")),
            None => cut(step.text.as_deref().unwrap_or_default(), TEXT_WIDTH),
        },
        cut(&changes.collect::<Vec<_>>().join(" "), CHANGES_WIDTH),
    ]
}
