//! Where a report goes, and in which forms.

use std::path::PathBuf;

use wherefore_report::text::{self, Detail};
use wherefore_source::Sources;

use super::console;
use crate::Error;
use crate::challenge::Sheet;
use crate::job::Finished;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// Write the report as JSON; `-` puts it, and nothing else, on standard output
    #[arg(long, value_name = "PATH")]
    json: Option<PathBuf>,
    /// Write the answers as a RERS submission: `index,yes|no,confidence`
    #[arg(long, value_name = "PATH")]
    submission: Option<PathBuf>,
    /// Write the submission in the later form, `problem,n,true|false`, with this number
    #[arg(long, value_name = "N", requires = "submission")]
    problem: Option<u32>,
    /// Show every result with its whole trace
    #[arg(long, short)]
    verbose: bool,
    /// End with the verdict in SV-COMP's words: true, false(PROPERTY) or unknown
    #[arg(long)]
    sv_comp: bool,
}

impl Output {
    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.json.iter().chain(&self.submission)
    }

    pub(super) fn check_paths(&self) -> Result<(), Error> {
        let mut files = self.paths().filter(|path| !console::is_standard_output(path));
        files
            .try_for_each(|path| crate::files::check_writable(path))
            .map_err(|error| Error::Input(error.render(&Sources::default())))
    }

    pub(super) fn write(&self, finished: &Finished) -> Result<(), Error> {
        let report = &finished.report;
        report.warnings.iter().for_each(|warning| console::complain(warning));
        if let Some(path) = &self.json {
            console::write_json(path, report)?;
        }
        if let Some(path) = &self.submission {
            console::write(
                path,
                &Sheet::of_report(report).submission(self.problem).map_err(Error::general)?,
            )?;
        }
        if self.paths().any(|path| console::is_standard_output(path)) {
            return Ok(());
        }
        let detail = if self.verbose { Detail::Full } else { Detail::Brief };
        console::print(&text::summary(report, detail))?;
        if self.sv_comp {
            console::print(&format!(
                "SV-COMP verdict: {}\n",
                crate::check::programs::verdict_word(report)
            ))?;
        }
        Ok(())
    }
}
