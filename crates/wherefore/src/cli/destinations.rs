//! The files that one call writes. None may replace a file that was read or another output, and one
//! that cannot be written costs no other.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::console;
use crate::Error;
use crate::files::{Content, check_unread, check_writable, resolved};

/// How Wherefore's own outputs start. No input does.
const OPENINGS: [&str; 9] = [
    "{\n  \"format\"",
    "{\n  \"$schema\"",
    "<!DOCTYPE html>",
    "<?xml",
    "<svg",
    "digraph",
    "// The inputs of a PAND",
    "// The causes of",
    "- entry_type",
];

pub(super) struct Destinations {
    paths: Vec<PathBuf>,
    read: BTreeSet<PathBuf>,
    failures: Vec<Error>,
}

impl Destinations {
    /// Tries each path, so that no work is done for nothing.
    pub(super) fn new<'a>(
        paths: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self, Error> {
        let paths: Vec<PathBuf> = paths.into_iter().cloned().collect();
        let mut targets = BTreeSet::new();
        for path in &paths {
            let is_printed = console::is_standard_output(path);
            let target = resolved(if is_printed { Path::new("/dev/stdout") } else { path });
            if target != Path::new("/dev/null") && !targets.insert(target) {
                return Err(Error::general(format!("two outputs would go to {}", path.display())));
            } else if !is_printed {
                check_writable(path).map_err(Error::placeless)?;
            }
        }
        let mut this = Self { paths, read: BTreeSet::new(), failures: Vec::new() };
        this.note_read(inputs.into_iter().map(PathBuf::as_path))?;
        Ok(this)
    }

    /// Fails if an output would replace one of these files.
    pub(super) fn note_read<'a>(
        &mut self,
        files: impl Iterator<Item = &'a Path>,
    ) -> Result<(), Error> {
        let new: Vec<&Path> = files.filter(|&path| self.read.insert(path.to_owned())).collect();
        self.files()
            .try_for_each(|path| check_unread(path, new.iter().copied()))
            .map_err(Error::placeless)
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().filter(|path| !console::is_standard_output(path))
    }

    pub(super) fn prints(&self) -> bool {
        self.files().count() < self.paths.len()
    }

    fn check_unread(&self, path: &Path) -> Result<(), Error> {
        check_unread(path, self.read.iter().map(PathBuf::as_path)).map_err(Error::placeless)
    }

    pub(super) fn write(&mut self, path: &Path, content: Content) {
        let outcome = self.check_unread(path).and_then(|()| console::stream(path, content));
        self.failures.extend(outcome.err());
    }

    pub(super) fn fail(&mut self, failure: Error) {
        self.failures.push(failure);
    }

    /// After a refusal, removes what an earlier call has left, which would pass for this one's
    /// result. Any other file stays: it may be an input that was not read before the refusal.
    pub(super) fn remove_stale(&self) {
        for path in self.files().filter(|path| path.is_file() && self.check_unread(path).is_ok()) {
            let mut opening = Vec::new();
            let read =
                std::fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut opening));
            if read.is_ok() && OPENINGS.iter().any(|own| opening.starts_with(own.as_bytes())) {
                let _ = std::fs::remove_file(resolved(path));
            }
        }
    }

    /// Reports every write that has failed.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        let last = self.failures.pop();
        self.failures.iter().for_each(|failure| console::complain(&failure.to_string()));
        last.map_or(Ok(()), Err)
    }
}
