//! `wherefore replay`.

use std::path::{Path, PathBuf};

use wherefore_report::Report;
use wherefore_source::Sources;
use wherefore_system::Verdict;

use super::console;
use super::output::Output;
use crate::Error;
use crate::options::Options;

/// Check the traces of a stored report again, or run a rule system on given inputs
#[derive(clap::Args)]
pub(super) struct Replay {
    /// A JSON report of `check`; or, with inputs, a rule system
    file: PathBuf,
    /// The inputs, by name or value
    #[arg(value_name = "INPUT", allow_negative_numbers = true)]
    listed: Vec<String>,
    /// The inputs, with commas or spaces between them; `-` reads them from standard input
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, conflicts_with = "listed")]
    inputs: Option<String>,
    /// Replay the report on this file, not on the one that it names
    #[arg(long, value_name = "FILE", conflicts_with_all = ["listed", "inputs"])]
    on: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
}

impl Replay {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        self.output.check_paths()?;
        let finished = if let Some(inputs) = self.typed_inputs()? {
            console::run("replay", &self.file, &self.options, move |job| {
                crate::replay::typed(job, &inputs)
            })?
        } else {
            let report = read_report(&self.file)?;
            let options = self.options.over(&report.provenance.options).map_err(Error::general)?;
            let input = self.on.unwrap_or_else(|| report.provenance.input.clone().into());
            console::run("replay", &input, &options, move |job| crate::replay::stored(job, report))?
        };
        self.output.write(&finished)?;
        Ok(finished.report.verdict)
    }

    fn typed_inputs(&self) -> Result<Option<Vec<String>>, Error> {
        let text = match self.inputs.as_deref() {
            Some("-") => std::io::read_to_string(std::io::stdin())
                .map_err(|cause| Error::general(format!("cannot read standard input: {cause}")))?,
            Some(text) => text.to_owned(),
            None if self.listed.is_empty() => return Ok(None),
            None => self.listed.join(" "),
        };
        let words = text.split(|c: char| c.is_whitespace() || ",[]".contains(c));
        Ok(Some(words.filter(|word| !word.is_empty()).map(str::to_owned).collect()))
    }
}

fn read_report(path: &Path) -> Result<Report, Error> {
    let mut sources = Sources::default();
    let file = sources.load(path).map_err(|error| Error::Input(error.render(&sources)))?;
    let refuse = |why: String| Error::general(format!("cannot replay {}: {why}", path.display()));
    let text = &sources.file(file).text;
    if !text.trim_start().starts_with('{') {
        return Err(refuse(
            "it is not a JSON report; to run a program, give it inputs with --inputs".into(),
        ));
    }
    let report = Report::from_json(text).map_err(refuse)?;
    match report.provenance.command.as_str() {
        "check" | "replay" => Ok(report),
        other => Err(refuse(format!("it is a report of `{other}`, not of `check`"))),
    }
}
