//! `wherefore score`.

use std::fmt::Write;
use std::path::PathBuf;

use wherefore_source::Sources;
use wherefore_system::Verdict;

use super::console;
use crate::Error;
use crate::challenge::{Marks, Sheet};

/// Mark answers to a RERS problem: each earns its confidence if right, and loses twice that if wrong
#[derive(clap::Args)]
pub(super) struct Score {
    /// A submission, or a JSON report of `check`
    answers: PathBuf,
    /// The solution, as CSV or in the organisers' prose
    solution: PathBuf,
    /// Write the marks as JSON; `-` puts them, and nothing else, on standard output
    #[arg(long, value_name = "PATH")]
    json: Option<PathBuf>,
}

impl Score {
    pub(super) fn run(self) -> Result<Verdict, Error> {
        super::destinations::Destinations::new(&self.json, [&self.answers, &self.solution])?;
        let mut sources = Sources::default();
        let mut read = |path: &PathBuf| {
            let sheet = sources.load(path).and_then(|file| Sheet::read(&sources, file));
            sheet.map_err(|error| Error::Input(error.render(&sources)))
        };
        let marks =
            Marks::new(&read(&self.answers)?, &read(&self.solution)?).map_err(Error::general)?;
        if let Some(path) = &self.json {
            console::stream(path, &|out| console::json(&marks, out))?;
        }
        if !self.json.as_deref().is_some_and(console::is_standard_output) {
            let mut text = String::new();
            marks.wrong.iter().for_each(|id| _ = writeln!(text, "wrong: {id}"));
            let Marks { right, unanswered, unmarked, score, maximum, .. } = marks;
            let _ = write!(
                text,
                "{right} right, {} wrong, {unanswered} not answered",
                marks.wrong.len()
            );
            text.extend((unmarked > 0).then(|| format!(", {unmarked} not in the solution")));
            console::print(&format!("{text}\nscore: {score} of {maximum}\n"))?;
        }
        Ok(if marks.wrong.is_empty() { Verdict::Holds } else { Verdict::Violated })
    }
}
