//! The results for ranges of constants, as CSV.

use std::path::Path;

use csv::{QuoteStyle, Writer, WriterBuilder};
use wherefore_system::{Answer, Value, Verdict};

use super::study::{Asked, Study};
use crate::job::Job;

pub(super) fn write_table(job: &Job, study: &Study, asked: &[Asked], path: &Path) {
    job.write(path, table(job, study, asked).expect("rows of one length, written to memory"));
}

fn table(job: &Job, study: &Study, asked: &[Asked]) -> Result<String, Box<dyn std::error::Error>> {
    // The apostrophe keeps a spreadsheet from reading a name as a formula, and the quotes keep it
    // from cutting one out at a semicolon.
    let heading = |name: &String| {
        let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        format!("{guard}{name}")
    };
    let varied = &study.experiment.varied;
    let mut head = WriterBuilder::new().quote_style(QuoteStyle::Always).from_writer(Vec::new());
    head.write_record(varied.iter().chain(asked.iter().map(|asked| &asked.0)).map(heading))?;
    let mut table = Writer::from_writer(head.into_inner()?);
    for point in &study.experiment.points {
        let cell = |(id, _): &Asked| {
            let entry = job.results.get(&study.id_at(id, point)).unwrap_or_default();
            match entry.answer {
                Answer::Value { value: Value::Finite(value), .. } => format!("{value:?}"),
                Answer::Value { value: Value::Infinite, .. } => "inf".into(),
                _ => entry.verdict().unwrap_or(Verdict::Unknown).to_string(),
            }
        };
        let constants = varied.iter().filter_map(|name| point.show(name));
        table.write_record(constants.chain(asked.iter().map(cell)))?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}
