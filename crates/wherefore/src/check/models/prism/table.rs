//! The results for ranges of constants, as CSV.

use std::path::Path;

use wherefore_source::Diagnostic;
use wherefore_system::{Answer, Value, Verdict};

use super::study::{Asked, Study};
use crate::job::Job;

pub(super) fn write_table(
    job: &Job,
    study: &Study,
    asked: &[Asked],
    path: &Path,
) -> Result<(), Diagnostic> {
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
            let entry = job.results.get(&study.id_at(id, point)).unwrap_or_default();
            match entry.answer {
                Answer::Value { value: Value::Finite(value), .. } => format!("{value:?}"),
                Answer::Value { value: Value::Infinite, .. } => "inf".into(),
                _ => entry.verdict().unwrap_or(Verdict::Unknown).to_string(),
            }
        };
        let cells: Vec<_> = varied
            .iter()
            .filter_map(|name| point.show(name))
            .chain(asked.iter().map(cell))
            .collect();
        table += &(cells.join(",") + "\n");
    }
    job.write(path, &table);
    Ok(())
}
