//! The traces and the source lines that the page's script shows.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use maud::{Markup, html};
use wherefore_source::Sources;
use wherefore_system::Trace;

use crate::text::shortened;

/// A file up to this size is included whole; of a larger one, this many lines around each step.
const WHOLE_BYTES: usize = 200_000;
const CONTEXT: u32 = 12;
const LINE_WIDTH: usize = 400;

#[derive(Default)]
pub(super) struct Data<'a> {
    traces: Vec<&'a Trace>,
}

impl<'a> Data<'a> {
    /// The place in which the script shows a trace.
    pub(super) fn viewer(&mut self, trace: &'a Trace) -> Markup {
        self.traces.push(trace);
        html! { div.viewer data-trace=(self.traces.len() - 1) { noscript { "The trace needs JavaScript; the JSON report has it too." } } }
    }

    /// Writes JSON in which nothing can end the script element.
    pub(super) fn write(&self, sources: &[Sources], out: &mut dyn Write) -> io::Result<()> {
        let mut wanted = BTreeMap::<&str, BTreeSet<u32>>::new();
        for place in self
            .traces
            .iter()
            .flat_map(|trace| &trace.steps)
            .filter_map(|step| step.location.as_ref())
        {
            wanted.entry(&place.file).or_default().insert(place.line);
        }
        let files = wanted.iter().filter_map(|(path, lines)| {
            let file = sources
                .iter()
                .flat_map(Sources::files)
                .find(|file| file.path.display().to_string() == *path)?;
            let is_near = |number: u32| {
                file.text.len() <= WHOLE_BYTES
                    || lines
                        .range(number.saturating_sub(CONTEXT)..=number + CONTEXT)
                        .next()
                        .is_some()
            };
            let kept = (1..)
                .zip(file.lines())
                .filter(|line| is_near(line.0))
                .map(|(number, line)| (number, shortened(line.0, LINE_WIDTH)));
            Some((path, kept.collect::<BTreeMap<u32, String>>()))
        });
        let content = Content {
            traces: &self.traces,
            files: files.map(|(path, lines)| (*path, lines)).collect(),
        };
        Ok(serde_json::to_writer(WithoutTags(out), &content)?)
    }
}

#[derive(serde::Serialize)]
struct Content<'a> {
    traces: &'a [&'a Trace],
    files: Vec<(&'a str, BTreeMap<u32, String>)>,
}

/// Escapes `<`, which JSON has only in strings.
struct WithoutTags<'a>(&'a mut dyn Write);

impl Write for WithoutTags<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for (index, part) in bytes.split(|&byte| byte == b'<').enumerate() {
            if index > 0 {
                self.0.write_all(b"\\u003c")?;
            }
            self.0.write_all(part)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
