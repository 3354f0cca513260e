//! Where reports go, and in which forms.

use std::path::PathBuf;

use wherefore_report::text::{self, Detail};
use wherefore_report::{Batch, Refusal};
use wherefore_source::Sources;
use wherefore_system::Verdict;

use super::console;
use crate::Error;
use crate::challenge::Sheet;
use crate::files::{check_writable, is_same_file};
use crate::job::Finished;
use crate::options::Options;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// Write the report as JSON; `-` puts it, and nothing else, on standard output
    #[arg(long, value_name = "PATH")]
    json: Option<PathBuf>,
    /// Write the report as one self-contained web page
    #[arg(long, value_name = "PATH")]
    html: Option<PathBuf>,
    /// Write what is violated or unknown as SARIF 2.1
    #[arg(long, value_name = "PATH")]
    sarif: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "PATH")]
    junit: Option<PathBuf>,
    /// Write the answers as a RERS submission: `index,yes|no,confidence`
    #[arg(long, value_name = "PATH")]
    submission: Option<PathBuf>,
    /// Write the submission in the later form, `problem,n,true|false`, with this number
    #[arg(long, value_name = "N", requires = "submission")]
    problem: Option<u32>,
    /// Exit with 3 if something holds with doubts
    #[arg(long)]
    strict: bool,
    /// Show every result with its whole trace
    #[arg(long, short)]
    verbose: bool,
    /// End with the verdict in SV-COMP's words: true, false(PROPERTY) or unknown
    #[arg(long)]
    sv_comp: bool,
}

impl Output {
    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.json, &self.html, &self.sarif, &self.junit, &self.submission].into_iter().flatten()
    }

    /// Refuses, before the work, options that the command would ignore, and paths that could not
    /// all be written after it. `others` are the command's own outputs.
    pub(super) fn prepare(
        &self,
        command: &str,
        inputs: &[&PathBuf],
        options: &Options,
        others: &[&PathBuf],
    ) -> Result<(), Error> {
        options.refuse_unused_by(command).map_err(Error::placeless)?;
        let exports = options.exports().map(|export| export.1);
        let paths: Vec<&PathBuf> =
            self.paths().chain(exports).chain(others.iter().copied()).collect();
        let read =
            || inputs.iter().copied().chain(&options.properties).chain(&options.rules.alphabet);
        for (index, path) in paths.iter().enumerate() {
            let shown = path.display();
            if paths[..index].contains(path) && path.as_os_str() != "/dev/null" {
                return Err(Error::general(format!("two outputs would go to {shown}")));
            } else if read().any(|input| is_same_file(input, path)) {
                return Err(Error::general(format!("cannot write {shown}: it is also an input")));
            } else if !console::is_standard_output(path) {
                check_writable(path).map_err(Error::placeless)?;
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, finished: Finished) -> Result<Verdict, Error> {
        self.write_all(vec![finished], Vec::new(), false)
    }

    /// Runs on each input in turn. One that fails does not stop the others, but decides the outcome.
    pub(super) fn run_each<T>(
        &self,
        inputs: Vec<(PathBuf, T)>,
        run: impl Fn(&PathBuf, T) -> Result<Finished, Error>,
    ) -> Result<Verdict, Error> {
        let (count, mut finished, mut refusals, mut is_internal) =
            (inputs.len(), Vec::new(), Vec::new(), false);
        if count > 1 && self.submission.is_some() {
            return Err(Error::general("--submission takes one input"));
        }
        for (path, task) in inputs {
            match run(&path, task) {
                Ok(one) => finished.push(one),
                Err(error) if count == 1 => return Err(error),
                Err(error) => {
                    console::complain(&error.to_string());
                    is_internal |= matches!(error, Error::Internal(_));
                    refusals.push(Refusal {
                        input: path.display().to_string(),
                        message: error.to_string(),
                    });
                }
            }
        }
        let (failures, verdict) = (refusals.len(), self.write_all(finished, refusals, false)?);
        let message = format!("{failures} of {count} inputs could not be checked");
        match failures {
            0 => Ok(verdict),
            _ => Err(if is_internal { Error::Internal(message) } else { Error::general(message) }),
        }
    }

    pub(super) fn write_all(
        &self,
        finished: Vec<Finished>,
        refusals: Vec<Refusal>,
        is_quiet: bool,
    ) -> Result<Verdict, Error> {
        let (reports, sources): (Vec<_>, Vec<_>) =
            finished.into_iter().map(|it| (it.report, it.sources)).unzip();
        let batch = Batch::new(reports, refusals);
        batch
            .reports
            .iter()
            .flat_map(|report| &report.warnings)
            .for_each(|warning| console::complain(warning));
        self.write_files(&batch, &sources)?;
        let is_shown = !is_quiet && !self.paths().any(|path| console::is_standard_output(path));
        for (index, report) in batch.reports.iter().enumerate().filter(|_| is_shown) {
            let summary =
                text::summary(report, if self.verbose { Detail::Full } else { Detail::Brief });
            console::print(&format!("{}{summary}", if index > 0 { "\n" } else { "" }))?;
            if self.sv_comp {
                console::print(&format!(
                    "SV-COMP verdict: {}\n",
                    crate::check::programs::verdict_word(report)
                ))?;
            }
        }
        let mut results = batch.reports.iter().flat_map(|report| &report.results);
        if self.strict && results.any(|result| !result.doubts.is_empty()) {
            return Ok(batch.verdict.max(Verdict::Unknown));
        }
        Ok(batch.verdict)
    }

    fn write_files(&self, batch: &Batch, sources: &[Sources]) -> Result<(), Error> {
        if let Some(path) = &self.json {
            batch.only().map_or_else(
                || console::write_json(path, batch),
                |report| console::write_json(path, report),
            )?;
        }
        if let Some(path) = &self.html {
            console::write(path, &wherefore_report::html(batch, sources))?;
        }
        if let Some(path) = &self.sarif {
            console::write_json(path, &wherefore_report::sarif(batch))?;
        }
        if let Some(path) = &self.junit {
            console::write(path, &wherefore_report::junit(batch))?;
        }
        if let Some((path, report)) = self.submission.as_ref().zip(batch.only()) {
            console::write(
                path,
                &Sheet::of_report(report).submission(self.problem).map_err(Error::general)?,
            )?;
        }
        Ok(())
    }
}
